/*
 * Prints what the library says of a capture, for comparing with the program.
 *
 *     library_retell text|json FILE [N]       the report, after N packets one by one
 *     library_retell packets FILE NAME...     each packet, with these parts of its verdict
 *     library_retell numbers FILE PATH...     these numbers of the summary and of each connection
 */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include <rocescope/rocescope.h>

static const char *or_none(const char *text)
{
    return text ? text : "None";
}

static void print_packets(struct roce_analysis *analysis, char **names)
{
    for (struct roce_pkt *pkt; (pkt = roce_analysis_next(analysis)); putchar('\n')) {
        const struct roce_raw_frame *frame = roce_pkt_frame(pkt);
        printf("%" PRIu64 " %" PRId64 " %u %u %s %s %d %d %d %d %s", frame->number, frame->time_ns,
               frame->wire_length, frame->captured_length, or_none(roce_pkt_source(pkt)),
               or_none(roce_pkt_destination(pkt)), roce_pkt_source_qp(pkt), roce_pkt_dest_qp(pkt),
               roce_pkt_opcode(pkt), roce_pkt_psn(pkt), or_none(roce_pkt_relation(pkt)));
        for (char **name = names; *name; name++)
            printf(" %" PRId64, roce_pkt_verdict(pkt, *name));
    }
}

static void print_numbers(const struct roce_record *record, char **paths)
{
    for (; *paths; paths++) {
        int64_t whole = roce_record_number(record, *paths);
        if (whole == ROCE_NO_SUCH_NAME)
            printf("%.3f ", roce_record_real(record, *paths));
        else
            printf("%" PRId64 " ", whole);
    }
    putchar('\n');
}

static bool retell(struct roce_analysis *analysis, const char *mode, char **names,
                   struct roce_error *error)
{
    if (strcmp(mode, "packets") == 0) {
        print_packets(analysis, names);
        return roce_analysis_finish(analysis, error);
    }
    bool is_report = strcmp(mode, "numbers") != 0;
    for (long left = is_report && *names ? strtol(*names, NULL, 10) : 0; left > 0; left--)
        roce_analysis_next(analysis);
    if (!roce_analysis_finish(analysis, error))
        return false;
    if (is_report)
        return roce_analysis_report(analysis, mode, stdout, error);
    print_numbers(roce_analysis_summary(analysis), names);
    for (size_t i = 0; i < roce_analysis_connection_count(analysis); i++)
        print_numbers(roce_analysis_connection(analysis, i, error), names);
    return true;
}

int main(int argc, char **argv)
{
    struct roce_error error = {.message = "expected a mode and a file"};
    struct roce_analysis_options options = {.size = sizeof options, .threads = 3};
    struct roce_analysis *analysis =
        argc < 3 ? NULL : roce_analysis_open((const char *const *)argv + 2, 1, &options, &error);

    bool done = analysis && retell(analysis, argv[1], argv + 3, &error);
    if (!done)
        fprintf(stderr, "%s\n", error.message);
    roce_analysis_free(analysis);
    return !done;
}
