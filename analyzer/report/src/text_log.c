/* What was asked with --log: the errors of the job, each with what the capture shows of it. */
#include <inttypes.h>

#include "text.h"
#include "wording/log.h"

#define BRIEF_ANSWERS 4
#define BRIEF_ERRORS  2 /* under each answer */

static void write_error(struct page *page, const struct roce_report *report,
                        const struct roce_log_error *error, const char *label)
{
    if (report->log->log->file_count > 1)
        roce_page_add(page, "%s, ", error->file);
    roce_page_text(page, label, "line %" PRIu64 ", %s", error->line,
                   roce_log_error_text(error).text);
}

static void write_alike(struct page *page, const struct roce_report *report,
                        const struct roce_log_answer *answer)
{
    size_t shown =
        ROCE_MIN(answer->match_count, report->brief ? BRIEF_ERRORS : roce_text_top(report));

    for (size_t i = 1; i < shown; i++)
        write_error(page, report, answer->matches[i].error, i == 1 ? "Likewise" : "");
    if (shown < answer->match_count)
        roce_page_text(page, shown == 1 ? "Likewise" : "", "... and %s more.",
                       roce_count_text(answer->match_count - shown).text);
}

static void write_answer(struct page *page, const struct roce_report *report,
                         const struct roce_log_answer *answer)
{
    const struct roce_log_match *match = answer->matches;
    struct roce_sentence advice = roce_log_advice(answer);
    const bool has_failed = match->outcome == ROCE_LOG_FAILED;

    page->is_apart = true;
    if (match->outcome == ROCE_LOG_FLUSHED) {
        roce_page_text(page, NULL, "%s", roce_log_summary(report->log, answer).text);
        return;
    }
    roce_page_add(page, "%s%s", has_failed ? "Why: " : "",
                  roce_log_title(report->log, answer).text);
    if (has_failed && match->cause && match->cause->kind != ROCE_CAUSE_FINDING)
        roce_page_add(page, "  [%s]", roce_cause_id(match->cause));
    else if (has_failed)
        roce_page_add(page, "  [%s]", roce_finding_name(match->finding).text);
    roce_page_end_styled(page, NULL, has_failed ? ROCE_STYLE_ERROR : ROCE_STYLE_WARNING);
    write_error(page, report, match->error, "In the log");
    roce_page_text(page, "Answer", "%s", roce_log_summary(report->log, answer).text);
    if (*advice.text)
        roce_page_text(page, "What to do", "%s", advice.text);
    write_alike(page, report, answer);
}

void roce_text_log(struct page *page, const struct roce_report *report)
{
    const struct roce_log_answers *log = report->log;
    if (!log)
        return;

    size_t shown = ROCE_MIN(log->count, report->brief ? BRIEF_ANSWERS : roce_text_top(report));
    shown += shown + 1 == log->count && log->answers[shown].matches->outcome == ROCE_LOG_FLUSHED;
    roce_page_heading(page, "The job's log");
    roce_page_text(page, NULL, "%s", roce_log_overview(log->log).text);
    for (size_t i = 0; i < shown; i++)
        write_answer(page, report, &log->answers[i]);
    page->is_apart = shown < log->count;
    roce_page_left_out(page, shown, log->count);
}
