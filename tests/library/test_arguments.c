/* Sized structs from older and newer callers, and wrong arguments. */
#include <stdlib.h>

#include "base/macros.h"
#include "feeding.h"

/* Programs that are built already depend on these. */
#if UINTPTR_MAX == UINT64_MAX
#define AT(type, member, offset)                                                                   \
    _Static_assert(offsetof(struct type, member) == (offset), #member " has moved")
AT(roce_error, message, 4);
AT(roce_analysis_options, filter, 8);
AT(roce_analysis_options, ignore, 16);
AT(roce_analysis_options, dscp_to_prio, 24);
AT(roce_analysis_options, udp_ports, 32);
AT(roce_analysis_options, udp_port_count, 40);
AT(roce_analysis_options, max_connections, 48);
AT(roce_analysis_options, skip_crc, 52);
AT(roce_analysis_options, link_speed_bps, 56);
AT(roce_analysis_options, min_timeout_ns, 64);
AT(roce_analysis_options, pause_reaction_ns, 72);
AT(roce_analysis_options, storm_ns, 80);
AT(roce_raw_frame, data, 8);
AT(roce_raw_frame, captured_length, 16);
AT(roce_raw_frame, wire_length, 20);
AT(roce_raw_frame, link_type, 24);
AT(roce_raw_frame, interface, 28);
AT(roce_raw_frame, time_ns, 32);
AT(roce_raw_frame, number, 40);
AT(roce_raw_frame, drops, 48);
#endif
_Static_assert(sizeof(struct roce_error) == 1024, "struct roce_error never grows");

#define SPEED UINT64_C(25000000000)

static int64_t speed_taken(const struct roce_analysis_options *options)
{
    struct roce_analysis *analysis = roce_analysis_new(options, NULL);
    cr_assert(analysis && roce_analysis_finish(analysis, NULL));
    int64_t speed = roce_record_number(roce_analysis_summary(analysis), "capture.link_speed_bps");
    roce_analysis_free(analysis);
    return speed;
}

Test(sizes, a_shorter_struct_is_read_only_to_its_size)
{
    size_t speed_at = offsetof(struct roce_analysis_options, link_speed_bps);
    struct roce_analysis_options whole = {.link_speed_bps = SPEED};

    for (whole.size = sizeof(size_t); whole.size <= sizeof whole; whole.size += sizeof(uint64_t)) {
        int64_t expected = whole.size > speed_at ? (int64_t)SPEED : ROCE_NO_VALUE;
        void *exact = malloc(whole.size); /* for the sanitizer to guard */
        cr_assert(exact);
        cr_expect_eq(speed_taken(memcpy(exact, &whole, whole.size)), expected);
        cr_expect_eq(speed_taken(&whole), expected);
        free(exact);
    }
}

Test(sizes, a_longer_struct_passes_unless_an_unknown_member_is_set)
{
    struct {
        struct roce_analysis_options known;
        uint64_t later[2];
    } options = {.known = {.size = sizeof options, .link_speed_bps = SPEED}};
    struct roce_error error;

    cr_expect_eq(speed_taken(&options.known), (int64_t)SPEED);
    options.later[1] = 1;
    expect_error(roce_analysis_new(&options.known, &error), &error, ROCE_ERROR_USAGE,
                 "does not know");
}

Test(sizes, frames_may_be_shorter_and_longer_too)
{
    struct roce_analysis *analysis = roce_analysis_new(NULL, NULL);
    struct roce_error error;
    struct {
        struct roce_raw_frame known;
        uint64_t later;
    } frame = {.known = {.size = offsetof(struct roce_raw_frame, number), .number = 70}};

    cr_expect_eq(roce_pkt_frame(roce_analysis_feed(analysis, &frame.known, NULL))->number, 1);
    frame.known.size = sizeof frame;
    cr_expect_eq(roce_pkt_frame(roce_analysis_feed(analysis, &frame.known, NULL))->number, 70);
    frame.later = 1;
    expect_error(roce_analysis_feed(analysis, &frame.known, &error), &error, ROCE_ERROR_USAGE,
                 "does not know");
    roce_analysis_free(analysis);
}

Test(arguments, wrong_options_are_named)
{
    static const int8_t priorities[64] = {[26] = 8};
    static const uint16_t ports[17] = {0};
    const size_t size = sizeof(struct roce_analysis_options);
    const struct {
        struct roce_analysis_options options;
        const char *words;
    } cases[] = {
        {{.size = 0}, "sizeof"},
        {{.size = sizeof(size_t) + 1}, "sizeof"},
        {{.size = SIZE_MAX - 7}, "sizeof"},
        {{size, .filter = "udp"}, "only to files"},
        {{size, .ignore = "low-entropy, loss"}, "'loss'"},
        {{size, .dscp_to_prio = priorities}, "[26] is 8"},
        {{size, .udp_ports = ports, .udp_port_count = 17}, "at most 16"},
        {{size, .udp_ports = ports, .udp_port_count = 1}, "udp_ports[0]"},
        {{size, .udp_port_count = 1}, "udp_ports[0]"},
        {{size, .link_speed_bps = 100}, "link_speed_bps"},
        {{size, .min_timeout_ns = UINT64_MAX}, "min_timeout_ns"},
        {{size, .pause_reaction_ns = UINT64_MAX}, "pause_reaction_ns"},
        {{size, .storm_ns = UINT64_MAX}, "storm_ns"},
    };
    for (size_t i = 0; i < ROCE_COUNT(cases); i++) {
        struct roce_error error;
        expect_error(roce_analysis_new(&cases[i].options, &error), &error, ROCE_ERROR_USAGE,
                     cases[i].words);
        cr_expect_null(roce_analysis_new(&cases[i].options, NULL));
    }
}

Test(arguments, wrong_frames_are_refused_and_not_counted)
{
    const size_t size = sizeof(struct roce_raw_frame);
    const struct {
        struct roce_raw_frame frame;
        const char *words;
    } cases[] = {
        {{size, .captured_length = 1}, "data"},
        {{size, "", .captured_length = UINT32_MAX}, "captured_length"},
        {{size, "ab", .captured_length = 2, .wire_length = 1}, "wire_length"},
        {{size, .link_type = 65537}, "link_type"},
        {{size, .interface = 1024}, "interface"},
        {{size, .time_ns = -1}, "time_ns"},
        {{size, .time_ns = INT64_MAX}, "time_ns"},
        {{size, .number = UINT64_MAX}, "number"},
    };
    struct roce_analysis *analysis = roce_analysis_new(NULL, NULL);
    struct roce_error error;

    for (size_t i = 0; i < ROCE_COUNT(cases); i++)
        expect_error(roce_analysis_feed(analysis, &cases[i].frame, &error), &error,
                     ROCE_ERROR_USAGE, cases[i].words);
    cr_assert(roce_analysis_finish(analysis, NULL));
    cr_expect_eq(roce_record_number(roce_analysis_summary(analysis), "capture.packets"), 0);
    roce_analysis_free(analysis);
}

Test(arguments, unusable_files_and_filters)
{
    struct roce_analysis_options options = {sizeof options, .filter = "udp prot 1"};
    const char *paths[] = {LAB "cm_rping.pcap", LAB "no\033such", NULL};
    struct roce_error error;

    expect_error(roce_analysis_open(paths, 0, NULL, &error), &error, ROCE_ERROR_USAGE,
                 "no capture");
    expect_error(roce_analysis_open(paths, 3, NULL, &error), &error, ROCE_ERROR_USAGE, "NULL");
    expect_error(roce_analysis_open(paths, 2, NULL, &error), &error, ROCE_ERROR_INPUT,
                 "no\\x1bsuch");
    expect_error(roce_analysis_open(paths, 1, &options, &error), &error, ROCE_ERROR_INPUT,
                 "udp prot 1");
}

Test(arguments, calls_out_of_turn)
{
    const char *path = LAB "cm_rping.pcap";
    struct roce_analysis *fed = roce_analysis_new(NULL, NULL);
    struct roce_analysis *read = roce_analysis_open(&path, 1, NULL, NULL);
    struct roce_raw_frame frame = {.size = sizeof frame};
    struct roce_error error;

    cr_expect_null(roce_analysis_next(fed));
    expect_error(roce_analysis_feed(read, &frame, &error), &error, ROCE_ERROR_USAGE, "reads files");
    cr_expect_null(roce_analysis_summary(read));
    cr_expect_eq(roce_analysis_connection_count(read), 0);
    expect_error(roce_analysis_connection(read, 0, &error), &error, ROCE_ERROR_USAGE, "not called");
    expect_error(roce_analysis_report(read, "json", stdout, &error), &error, ROCE_ERROR_USAGE,
                 "not called");

    cr_assert(roce_analysis_finish(fed, NULL) && roce_analysis_finish(read, NULL));
    cr_expect_null(roce_analysis_next(read));
    expect_error(roce_analysis_feed(fed, &frame, &error), &error, ROCE_ERROR_USAGE, "finished");
    expect_error(roce_analysis_finish(fed, &error), &error, ROCE_ERROR_USAGE, "already");
    expect_error(roce_analysis_connection(fed, 0, &error), &error, ROCE_ERROR_USAGE, "there are 0");
    roce_analysis_free(fed);
    roce_analysis_free(read);
    roce_analysis_free(NULL);
}
