/*
 * The reader of summaries, and all that trusts its checks. An input is a summary, or else its
 * lines, which are then compressed here: a fuzzer would never get past the checksum.
 */
#include <ctype.h>
#include <zstd.h>

#include "report/series.h"
#include "summaries.h"

#define MARK "R*M\x18\x12\0\0\0rocescope summary\n"

static struct roce_summary *read_as_lines(const uint8_t *data, size_t size)
{
    size_t start = sizeof MARK - 1;
    size_t room = ZSTD_compressBound(size);
    char *bytes = malloc(start + room);

    REQUIRE(bytes);
    memcpy(bytes, MARK, start);
    size_t packed = ZSTD_compress(bytes + start, room, data, size, 1);
    REQUIRE(!ZSTD_isError(packed));

    struct roce_summary *summary = read_as_summary(bytes, start + packed);
    free(bytes);
    return summary;
}

/* What was read must be written, and read again, without a change. */
static void check_rewriting(const struct roce_summary *summary)
{
    size_t size;
    size_t second_size;
    char *bytes = write_as_summary(summary->points, summary->point_count, &size);
    struct roce_summary *again = read_as_summary(bytes, size);

    REQUIRE(again);
    char *second = write_as_summary(again->points, again->point_count, &second_size);
    REQUIRE(second_size == size && memcmp(bytes, second, size) == 0);
    free(second);
    roce_summary_free(again);
    free(bytes);
}

static void write_reports(struct roce_report report)
{
    static const struct roce_selection selections[] = {{0}, {.number_count = 1, .numbers = {1}}};
    static struct roce_printer printer;
    const struct roce_writer *table;
    char discarded[1];

    roce_printer_to_string(&printer, discarded, sizeof discarded);
    for (size_t i = 0; i < ROCE_COUNT(selections); i++) {
        report.scope = roce_scope_of(report.fabric->snapshot, &selections[i]);
        roce_report_text(&printer, &report);
        roce_report_json(&printer, &report);
        for (size_t j = 0; (table = roce_csv_table_at(j)); j++) {
            if (table->needs == ROCE_SERIES_NONE)
                table->write(&printer, &report, NULL);
        }
    }
}

static void report_on(const struct roce_summary *summary)
{
    struct roce_point *points = calloc(summary->point_count, sizeof *points);

    REQUIRE(points);
    for (size_t i = 0; i < summary->point_count; i++)
        points[i] = summary->points[i].point;

    struct roce_fabric *fabric = roce_fabric_new(points, summary->point_count);
    REQUIRE(fabric);
    write_reports((struct roce_report){.fabric = fabric, .inputs = summary->points[0].inputs});
    roce_fabric_free(fabric);
    free(points);
}

/* libFuzzer has the first, and calls the second. */
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room) __attribute__((weak));
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);

/* Changes to single bytes seldom turn a number into one at the edge of its range. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
    static const char *const edges[] = {"-1",
                                        "0",
                                        "1",
                                        "255",
                                        "65535",
                                        "16777215",
                                        "2147483647",
                                        "4294967295",
                                        "1000000000000000000",
                                        "4611686018427387903",
                                        "9223372036854775807"};
    const char *edge = edges[seed / 4 % ROCE_COUNT(edges)];
    size_t length = strlen(edge);
    size_t start = size ? seed / 64 % size : 0;

    while (start < size && !(isdigit(data[start]) && start && strchr(":[,", data[start - 1])))
        start++;
    size_t end = start;
    while (end < size && isdigit(data[end]))
        end++;
    if (seed % 4 == 0 || start == end || size + length > room)
        return LLVMFuzzerMutate(data, size, room);
    memmove(data + start + length, data + end, size - end);
    for (size_t i = 0; i < length; i++)
        data[start + i] = (uint8_t)edge[i];
    return size - (end - start) + length;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct roce_summary *summary =
        size && data[0] == MARK[0] ? read_as_summary(data, size) : read_as_lines(data, size);

    if (!summary)
        return 0;
    check_rewriting(summary);
    report_on(summary);
    roce_summary_free(summary);
    return 0;
}
