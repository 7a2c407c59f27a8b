/* Results of capture files. */
#include <stdlib.h>
#include <unistd.h>

#include "feeding.h"

#define LOSSY LAB "write_drops.sender-side.pcap"

static struct roce_analysis *analyse(const char *path, struct roce_analysis_options options)
{
    options.size = sizeof options;
    struct roce_analysis *analysis = roce_analysis_open(&path, 1, &options, NULL);
    cr_assert(analysis && roce_analysis_finish(analysis, NULL));
    return analysis;
}

static int64_t number_with(const char *path, struct roce_analysis_options options, const char *key)
{
    struct roce_analysis *analysis = analyse(path, options);
    int64_t number = roce_record_number(roce_analysis_summary(analysis), key);
    roce_analysis_free(analysis);
    return number;
}

Test(results, findings_and_connections)
{
    struct roce_analysis *analysis = analyse(LOSSY, (struct roce_analysis_options){0});
    const struct roce_record *summary = roce_analysis_summary(analysis);
    const struct roce_record *finding = roce_record_item(summary, "findings", 0);

    cr_expect_str_eq(roce_record_text(finding, "id"), "packet-loss");
    cr_expect_eq(roce_record_number(finding, "count"), 3);
    cr_expect_eq(roce_record_real(finding, "count"), 3.0);
    cr_expect_eq(roce_record_number(roce_record_item(finding, "connections", 0), ""), 1);
    cr_expect_null(roce_record_item(summary, "findings", roce_record_count(summary, "findings")));

    cr_assert_eq(roce_analysis_connection_count(analysis), 1);
    const struct roce_record *connection = roce_analysis_connection(analysis, 0, NULL);
    cr_expect_eq(roce_record_count(connection, "ends"), 2);
    cr_expect_str_eq(roce_record_text(connection, "ends.1.address"), "192.0.2.2");
    cr_expect_eq(roce_record_number(connection, "ends.0.nak_sequence"), 3);
    cr_expect_eq(roce_record_number(connection, "ends.0.read_latency.p99_ns"), ROCE_NO_VALUE);
    roce_analysis_free(analysis);
}

Test(results, paths_that_name_no_number)
{
    static const char *const paths[] = {
        "",
        "totals",
        "totals.nothing",
        "totals.packets.more",
        "totals..packets",
        "findings.0.id",
        "findings.first.count",
        "findings.-0.count",
        "findings.99999999999999999999999.count",
        "connections.0.id",
        "totals.a_key_that_is_longer_than_any_that_the_report_has_or_is_ever_likely_to_have",
    };
    struct roce_analysis *analysis = analyse(LOSSY, (struct roce_analysis_options){0});

    for (size_t i = 0; i < sizeof paths / sizeof *paths; i++)
        cr_expect_eq(roce_record_number(roce_analysis_summary(analysis), paths[i]),
                     ROCE_NO_SUCH_NAME, "%s", paths[i]);
    cr_expect_eq(roce_record_number(NULL, "count"), ROCE_NO_VALUE);
    cr_expect_null(roce_record_text(NULL, "id"));
    roce_analysis_free(analysis);
}

Test(results, options_change_them)
{
    typedef struct roce_analysis_options options;
    const char *tail = LAB "lost_tail.sender-side.pcap.zst";

    cr_expect_eq(number_with(LOSSY, (options){.filter = "src 192.0.2.2"}, "totals.payload_bytes"),
                 0);
    cr_expect_eq(number_with(LOSSY, (options){.ignore = "timeout,packet-loss"}, "findings.0.count"),
                 ROCE_NO_SUCH_NAME);
    cr_expect_gt(
        number_with(LAB "many_qps_srq.pcap.zst", (options){.max_connections = 1}, "totals.evicted"),
        0);
    cr_expect_gt(number_with(tail, (options){0}, "totals.timeouts"), 0);
    cr_expect_eq(number_with(tail, (options){.min_timeout_ns = 60000000000}, "totals.timeouts"), 0);
}

Test(results, iwarp_has_its_kind_and_fields)
{
    const char *path = LAB "iwarp_write_crc.pcap.zst";
    struct roce_analysis *analysis = roce_analysis_open(&path, 1, NULL, NULL);
    int64_t segments = 0;
    int64_t messages = 0;

    for (struct roce_pkt *pkt; (pkt = roce_analysis_next(analysis));) {
        uint64_t opcode;
        segments += roce_pkt_kind(pkt) == ROCE_PKT_IWARP;
        messages += roce_pkt_field_number(pkt, "roce.rdmap.opcode", 0, &opcode) == 0;
    }
    cr_assert(roce_analysis_finish(analysis, NULL));
    cr_expect_gt(messages, 0);
    cr_expect_eq(segments,
                 roce_record_number(roce_analysis_summary(analysis), "capture.carriers.iWARP"));
    roce_analysis_free(analysis);
}

/* Opens a copy of LOSSY, which is cut to `length` before or after that. */
static struct roce_analysis *open_cut(off_t length, bool afterwards)
{
    char path[] = "/tmp/rocescope-library-XXXXXX";
    char block[4096];
    int fd = mkstemp(path);
    FILE *original = fopen(LOSSY, "rb");
    cr_assert(fd >= 0 && original);
    for (size_t size; (size = fread(block, 1, sizeof block, original));)
        cr_assert_eq(write(fd, block, size), (ssize_t)size);
    fclose(original);

    cr_assert(afterwards || ftruncate(fd, length) == 0);
    struct roce_analysis *analysis = roce_analysis_open(&(const char *){path}, 1, NULL, NULL);
    cr_assert(analysis && ftruncate(fd, length) == 0);
    close(fd);
    unlink(path);
    memset(path, 0, sizeof path); /* the library has its own copy */
    return analysis;
}

Test(results, a_file_that_is_cut_keeps_what_was_read)
{
    roce_catch_truncation();
    for (int afterwards = 0; afterwards < 2; afterwards++) {
        struct roce_analysis *analysis = open_cut(50000, afterwards);
        struct roce_error error;

        expect_error(roce_analysis_finish(analysis, &error), &error, ROCE_ERROR_INCOMPLETE,
                     "rocescope-library-");
        const struct roce_record *summary = roce_analysis_summary(analysis);
        cr_expect_gt(roce_record_number(summary, "capture.packets"), 0);
        cr_expect_eq(roce_record_number(summary, "capture.complete"), 0);
        roce_analysis_free(analysis);
    }
}

Test(results, reports_that_cannot_be_written)
{
    struct roce_analysis *analysis = analyse(LOSSY, (struct roce_analysis_options){0});
    FILE *full = fopen("/dev/full", "w");
    struct roce_error error;

    cr_assert(full);
    expect_error(roce_analysis_report(analysis, "xml", full, &error), &error, ROCE_ERROR_USAGE,
                 "'xml'");
    expect_error(roce_analysis_report(analysis, "text", full, &error), &error, ROCE_ERROR_OUTPUT,
                 "No space");
    fclose(full);
    roce_analysis_free(analysis);
}

Test(results, causes_and_what_they_explain)
{
    struct roce_analysis *analysis =
        analyse(LAB "../congestion/pfc_storm.pcap",
                (struct roce_analysis_options){.link_speed_bps = 100000000000});
    const struct roce_record *cause = roce_analysis_cause(analysis, 0);
    size_t count = roce_record_count(cause, "explains");

    cr_assert_eq(roce_analysis_cause_count(analysis), 1);
    cr_expect_str_eq(roce_record_text(cause, "id"), "pfc-storm");
    cr_expect_str_eq(roce_record_text(cause, "host"), "192.0.2.2");
    cr_expect_str_eq(roce_record_text(roce_analysis_explained(analysis, 0, 0), "id"), "pfc-storm");
    cr_expect_not_null(roce_analysis_explained(analysis, 0, count - 1));
    cr_expect_null(roce_analysis_explained(analysis, 0, count));
    cr_expect_null(roce_analysis_cause(analysis, 1));
    cr_expect_null(roce_analysis_explained(analysis, 1, 0));
    roce_analysis_free(analysis);
}

Test(results, no_causes_before_the_end_or_without_frames)
{
    struct roce_analysis *analysis = roce_analysis_new(NULL, NULL);

    cr_expect_eq(roce_analysis_cause_count(analysis), 0);
    cr_expect_null(roce_analysis_cause(analysis, 0));
    cr_expect_null(roce_analysis_explained(analysis, 0, 0));
    cr_assert(roce_analysis_finish(analysis, NULL));
    cr_expect_eq(roce_analysis_cause_count(analysis), 0);
    cr_expect_str_eq(roce_record_text(roce_analysis_summary(analysis), "points.0.name"), "capture");
    roce_analysis_free(analysis);
}
