/* The errors of a job's log, by what the capture shows of them. */
#include "internal.h"
#include "report/json.h"
#include "wording/log.h"

static void write_address(struct roce_printer *printer, const char *key,
                          const struct roce_address *address)
{
    roce_json_address(printer, key, roce_log_knows(address) ? address : NULL);
}

static void write_end(struct roce_printer *printer, const char *key, const struct roce_log_end *end)
{
    roce_json_object(printer, key);
    roce_json_string(printer, "host", *end->host ? end->host : NULL);
    write_address(printer, "address", &end->address);
    roce_json_nonzero(printer, "qpn", end->first_qpn == end->last_qpn ? end->first_qpn : 0);
    roce_json_end_object(printer);
}

static void write_match(struct roce_printer *printer, const struct roce_log_match *match)
{
    const struct roce_log_error *error = match->error;

    roce_print_char(printer, '\n');
    roce_json_object(printer, NULL);
    roce_json_string(printer, "file", error->file);
    roce_json_uint(printer, "line", error->line);
    roce_json_uint(printer, "count", error->count);
    roce_json_name(printer, "program", roce_log_program_id(error->program));
    roce_json_string(printer, "device", *error->device ? error->device : NULL);
    write_end(printer, "local", &error->local);
    write_end(printer, "remote", &error->remote);
    write_address(printer, "setup_peer", &error->setup_peer);
    roce_json_string(printer, "summary", roce_log_error_text(error).text);
    roce_json_name(
        printer, "finding",
        match->finding == ROCE_FINDING_KIND_COUNT ? NULL : roce_finding_name(match->finding).text);
    roce_json_uint(printer, "connection_total", match->connection_total);
    roce_json_array(printer, "connections");
    for (uint32_t i = 0; i < ROCE_MIN(match->connection_total, ROCE_LOG_CONNECTIONS); i++)
        roce_json_uint(printer, NULL, match->connections[i]);
    roce_json_end_array(printer);
    roce_json_end_object(printer);
}

/* Its place among the causes that are written. */
static int64_t index_of(const struct roce_report *report, const struct roce_cause *cause)
{
    int64_t index = 0;

    for (size_t i = 0; cause && i < report->fabric->cause_count; i++) {
        if (!roce_scope_has_cause(&report->scope, &report->fabric->causes[i]))
            continue;
        if (&report->fabric->causes[i] == cause)
            return index;
        index++;
    }
    return ROCE_UNKNOWN;
}

static void write_answer(struct roce_printer *printer, const struct roce_report *report,
                         const struct roce_log_answer *answer)
{
    const struct roce_log_match *first = answer->matches;
    struct roce_sentence advice = roce_log_advice(answer);

    roce_print_char(printer, '\n');
    roce_json_object(printer, NULL);
    roce_json_name(printer, "outcome", roce_log_outcome_id(first->outcome));
    roce_json_known(printer, "status", first->error->status);
    roce_json_known(printer, "cause", index_of(report, first->cause));
    roce_json_string(printer, "title", roce_log_title(report->log, answer).text);
    roce_json_string(printer, "summary", roce_log_summary(report->log, answer).text);
    roce_json_string(printer, "advice", *advice.text ? advice.text : NULL);
    roce_json_uint(printer, "error_total", answer->match_count);
    roce_json_array(printer, "errors");
    for (size_t i = 0; i < answer->match_count && (!report->top || i < report->top); i++)
        write_match(printer, &answer->matches[i]);
    roce_json_end_array(printer);
    roce_json_end_object(printer);
}

void roce_json_log(struct roce_printer *printer, const struct roce_report *report)
{
    if (!report->log) {
        roce_json_null(printer, "log");
        return;
    }

    const struct roce_log_contents *log = report->log->log;
    roce_json_object(printer, "log");
    roce_json_uint(printer, "files", log->file_count);
    roce_json_uint(printer, "lines", log->line_count);
    roce_json_uint(printer, "failures", log->failures);
    roce_json_uint(printer, "failures_left_out", log->failures_left_out);
    roce_json_uint(printer, "flushes", log->flushes);
    roce_json_string(printer, "summary", roce_log_overview(log).text);
    roce_json_array(printer, "answers");
    for (size_t i = 0; i < report->log->count; i++)
        write_answer(printer, report, &report->log->answers[i]);
    roce_json_end_array(printer);
    roce_json_end_object(printer);
}
