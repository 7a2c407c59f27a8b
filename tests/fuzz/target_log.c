/* The reader of a job's log, and the report on what it finds. An input is the text of a log. */
#include "fuzz.h"
#include "report/report.h"

static struct roce_log *read_in_pieces(const uint8_t *data, size_t size, size_t piece)
{
    struct roce_log *log = roce_log_new();

    REQUIRE(log);
    roce_log_begin(log, "job.log");
    for (size_t at = 0; at < size; at += piece)
        roce_log_feed(log, (const char *)data + at, ROCE_MIN(piece, size - at));
    roce_log_end(log);
    return log;
}

static void write_reports(const struct roce_log_contents *contents, char *text, size_t size)
{
    static const struct roce_selection everything;
    static struct roce_snapshot empty;
    static struct roce_printer printer;
    static struct roce_host_view no_hosts;
    const struct roce_fabric fabric = {.snapshot = &empty, .hosts = &no_hosts};
    struct roce_report report = {.scope = roce_scope_of(&empty, &everything)};
    struct roce_log_answers *answers = roce_answer_log(contents, &report.scope, &fabric);
    uint64_t times = 0;

    REQUIRE(answers);
    for (size_t i = 0; i < answers->count; i++)
        times += answers->answers[i].times;
    REQUIRE(times + contents->failures_left_out <= contents->failures + contents->flushes);
    REQUIRE(times + contents->failures_left_out >= contents->failures);
    report.log = answers;
    report.fabric = &fabric;
    roce_printer_to_string(&printer, text, size);
    roce_report_text(&printer, &report);
    roce_report_json(&printer, &report);
    roce_printer_flush(&printer);
    roce_log_answers_free(answers);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static char texts[2][1 << 16];
    const size_t pieces[] = {size, 7};

    for (size_t i = 0; i < ROCE_COUNT(pieces); i++) {
        struct roce_log *log = read_in_pieces(data, size, pieces[i]);

        write_reports(roce_log_contents(log), texts[i], sizeof texts[i]);
        roce_log_free(log);
    }
    require_same_text("whole", texts[0], "in pieces", texts[1]);
    REQUIRE(!strchr(texts[0], '\033'));
    return 0;
}
