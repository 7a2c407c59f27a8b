/* The answer: the causes and the findings that none explains, worst first, or the all-clear. */
#include "base/end.h"
#include "nic_sections.h"
#include "report/contents.h"
#include "report/wording.h"
#include "text.h"

/* A brief report has room for this many in full, and for a line on each of a few more. */
#define TOLD_IN_FULL   3
#define TOLD_IN_A_LINE 8

struct verdict {
    struct page *page;
    const struct roce_report *report;
    size_t count;           /* of the causes and findings so far */
    roce_finding_set named; /* under a cause */
    roce_finding_set told;  /* in full */
};

static size_t cause_count(const struct roce_report *report)
{
    return report->fabric ? report->fabric->cause_count : 0;
}

enum room {
    ROOM_IN_FULL,
    ROOM_FOR_A_LINE,
    ROOM_NONE,
};

static enum room take_room(struct verdict *verdict)
{
    size_t before = verdict->count++;

    if (!verdict->report->brief || before < TOLD_IN_FULL)
        return ROOM_IN_FULL;
    if (before == TOLD_IN_FULL)
        roce_page_heading(verdict->page, "Also wrong");
    return before < TOLD_IN_FULL + TOLD_IN_A_LINE ? ROOM_FOR_A_LINE : ROOM_NONE;
}

/* Those that the job's log points to have a turn of their own, before all others. */
static void tell_causes(struct verdict *verdict, enum roce_severity severity, bool of_log)
{
    const struct roce_report *report = verdict->report;

    for (size_t i = 0; i < cause_count(report); i++) {
        const struct roce_cause *cause = &report->fabric->causes[i];
        if (cause->severity != severity || !roce_scope_has_cause(&report->scope, cause) ||
            roce_log_points_to(report->log, cause) != of_log)
            continue;
        enum room room = take_room(verdict);
        if (room == ROOM_IN_FULL)
            roce_text_cause(verdict->page, report, cause);
        else if (room == ROOM_FOR_A_LINE)
            roce_text_cause_line(verdict->page, report, cause);
        if (cause->kind == ROCE_CAUSE_FINDING && !cause->counted.is_basis)
            roce_findings_add(&verdict->told, cause->finding);
    }
}

static void tell_findings(struct verdict *verdict, enum roce_severity severity)
{
    const struct roce_report *report = verdict->report;
    const struct roce_snapshot *snapshot = report->scope.snapshot;

    for (const struct roce_finding *it = snapshot->findings;
         it < ROCE_END(snapshot->findings, snapshot->finding_count); it++) {
        if (it->severity != severity || roce_findings_have(verdict->named, it->kind) ||
            !roce_scope_has_finding(&report->scope, it))
            continue;
        enum room room = take_room(verdict);
        if (room == ROOM_IN_FULL)
            roce_text_unexplained(verdict->page, report, it);
        else if (room == ROOM_FOR_A_LINE)
            roce_text_finding_line(verdict->page, report, it);
        roce_findings_add(&verdict->told, it->kind);
    }
}

/* What is merely possible explains nothing away. */
static roce_finding_set explained(const struct roce_report *report)
{
    roce_finding_set kinds = {0};

    for (size_t i = 0; i < cause_count(report); i++) {
        const struct roce_cause *cause = &report->fabric->causes[i];
        if (cause->severity > ROCE_SEVERITY_INFO && roce_scope_has_cause(&report->scope, cause))
            roce_findings_merge(&kinds, cause->explains);
    }
    return kinds;
}

static bool is_note(const struct roce_report *report, const struct roce_cause *cause)
{
    return cause->severity == ROCE_SEVERITY_INFO && roce_scope_has_cause(&report->scope, cause);
}

static bool has_notes(const struct roce_report *report)
{
    for (size_t i = 0; i < cause_count(report); i++)
        if (is_note(report, &report->fabric->causes[i]))
            return true;
    return roce_scope_severity(&report->scope) == ROCE_SEVERITY_INFO;
}

/* Claims no more than was looked at. */
static void write_all_clear(struct page *page, const struct roce_report *report)
{
    const struct roce_scope *scope = &report->scope;
    bool narrows = roce_selection_narrows(scope->selection);
    bool is_complete = roce_inputs_complete(&report->inputs);

    if (!roce_has_analysed(scope->snapshot) && roce_count_dumps(&report->inputs)) {
        roce_text_counters_clear(page, report, has_notes(report));
    } else if (narrows && scope->connection_count == 0) {
        roce_page_heading(page, "There is no connection to judge.");
    } else if (roce_has_untimed_pauses(scope->snapshot)) {
        roce_page_add(page, "There are pauses, and whether they did harm cannot be judged without "
                            "the link's speed. Run again with it, as in --link-speed 100G.");
        roce_page_headline(page, ROCE_STYLE_WARNING);
    } else if (roce_has_analysed(scope->snapshot)) {
        roce_page_add(page, "Nothing %s was found%s%s.", has_notes(report) ? "serious" : "wrong",
                      narrows         ? " in the selection"
                      : scope->window ? " in the window"
                      : !is_complete  ? " in what could be read"
                      : report->log   ? " in the capture"
                                      : "",
                      roce_findings_any(report->inputs.ignored) ? ", with some checks ignored"
                                                                : "");
        roce_page_headline(page, is_complete ? ROCE_STYLE_GOOD : ROCE_STYLE_WARNING);
    }
}

static void write_possible(struct verdict *verdict)
{
    const struct roce_report *report = verdict->report;
    size_t count = 0;

    for (size_t i = 0; i < cause_count(report); i++) {
        const struct roce_cause *cause = &report->fabric->causes[i];
        bool is_told = roce_findings_any(roce_findings_common(cause->explains, verdict->told));
        if (!is_note(report, cause) || (report->brief && is_told))
            continue;
        if (!report->brief)
            roce_text_cause(verdict->page, report, cause);
        else if (count < TOLD_IN_FULL)
            roce_page_text(verdict->page, count ? "" : "Possible", "%s [%s]: %s",
                           roce_cause_title(report->fabric, cause).text, roce_cause_id(cause),
                           roce_cause_summary(report->fabric, cause).text);
        count++;
    }
    if (report->brief && count > TOLD_IN_FULL)
        roce_page_text(verdict->page, "", "... and %zu more.", count - TOLD_IN_FULL);
}

/* With nothing worse to tell, there is room to say what they are. */
static void write_notes(struct verdict *verdict)
{
    const struct roce_scope *scope = &verdict->report->scope;
    const char *label = "Notes";

    for (const struct roce_finding *it = scope->snapshot->findings;
         it < ROCE_END(scope->snapshot->findings, scope->snapshot->finding_count); it++) {
        if (it->severity != ROCE_SEVERITY_INFO || roce_findings_have(verdict->named, it->kind) ||
            !roce_scope_has_finding(scope, it))
            continue;
        roce_page_add(verdict->page, "%s [%s]", roce_placed_heading(verdict->report, it).text,
                      roce_finding_name(it->kind).text);
        if (verdict->count == 0)
            roce_page_add(verdict->page, ": %s", roce_finding_summary(it).text);
        roce_page_end(verdict->page, label);
        label = "";
    }
}

static void write_rest(struct verdict *verdict)
{
    const struct roce_snapshot *snapshot = verdict->report->scope.snapshot;
    bool is_brief = verdict->report->brief;
    size_t room = TOLD_IN_FULL + TOLD_IN_A_LINE;

    if (is_brief && verdict->count > room)
        roce_page_text(verdict->page, NULL, "... and %zu more.", verdict->count - room);
    verdict->page->is_apart = verdict->count > 0;
    write_possible(verdict);
    if (is_brief)
        write_notes(verdict);
    if (is_brief && verdict->count > 0 && roce_has_untimed_pauses(snapshot) &&
        !(snapshot->withheld & ROCE_WITHHELD_SHARES) &&
        !roce_findings_have(verdict->told, ROCE_FINDING_PFC_PAUSE))
        roce_page_text(verdict->page, "Pauses", "cannot be judged in full without --link-speed");
    roce_page_finding_names(verdict->page, verdict->report->inputs.ignored);
    roce_page_end(verdict->page, "Ignored");
}

struct told roce_text_verdict(struct page *page, const struct roce_report *report)
{
    struct verdict verdict = {page, report, .named = explained(report)};

    for (enum roce_severity it = ROCE_SEVERITY_ERROR; it > ROCE_SEVERITY_INFO; it--)
        tell_causes(&verdict, it, true);
    for (enum roce_severity it = ROCE_SEVERITY_ERROR; it > ROCE_SEVERITY_INFO; it--) {
        tell_causes(&verdict, it, false);
        tell_findings(&verdict, it);
    }
    bool is_clear = verdict.count == 0;
    if (is_clear)
        write_all_clear(page, report);
    bool has_caveats = is_clear && roce_has_analysed(report->scope.snapshot);
    if (has_caveats) {
        roce_text_trust(page, report);
        if (report->brief)
            roce_text_hidden_pauses(page, report, "Pauses");
    }
    write_rest(&verdict);
    return (struct told){verdict.told, has_caveats};
}
