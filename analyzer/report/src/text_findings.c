/* Findings in full: where each happened, and what to check. */
#include <inttypes.h>

#include "base/end.h"
#include "report/wording.h"
#include "text.h"

#define OCCURRENCES_SHOWN        3 /* but all that were kept, for a single connection */
#define CONNECTION_NUMBERS_SHOWN 12

/* The sentences of an occurrence know a pause's sender only by its MAC address. */
static void add_pauser(struct page *page, const struct roce_report *report,
                       const struct roce_occurrence *occurrence)
{
    if (!roce_is_of_pauses(occurrence))
        return;
    struct roce_pause_row row = {.source = occurrence->facts.pause.mac, .point = occurrence->point};
    const struct roce_address *host = roce_pause_host(report, &row);
    if (host)
        roce_page_item(page, "sent by %s", roce_address_text(host).text);
}

static void write_occurrence(struct page *page, const struct roce_report *report,
                             const struct roce_finding *finding,
                             const struct roce_occurrence *occurrence, const char *label)
{
    /* The summary and its time speak for a lone occurrence, and in brief for the first of many. */
    bool stands_out = finding->occurrence_total > 1 &&
                      (!report->brief || roce_selection_narrows(report->scope.selection));

    if (occurrence->time_ns >= 0 && (stands_out || !report->brief))
        roce_page_item(page, "%s", roce_offset_text(report, occurrence->time_ns).text);
    if (occurrence->connection)
        roce_page_item(page, "connection %" PRIu32, occurrence->connection);
    roce_page_frames(page, report, occurrence);
    add_pauser(page, report, occurrence);
    roce_page_end(page, label);

    page->margin += PAGE_MARGIN;
    if (stands_out)
        roce_page_text(page, "", "%s", roce_occurrence_detail(occurrence).text);
    page->margin -= PAGE_MARGIN;
}

/* Returns how many were shown. */
static size_t write_occurrences(struct page *page, const struct roce_report *report,
                                const struct roce_finding *finding)
{
    bool in_full =
        roce_selection_narrows(report->scope.selection) && report->scope.connection_count == 1;
    size_t usual = report->brief || finding->severity == ROCE_SEVERITY_INFO ? 1 : OCCURRENCES_SHOWN;
    size_t limit = report->top ? report->top : in_full && !report->brief ? SIZE_MAX : usual;
    size_t shown = 0;

    for (size_t i = 0; i < finding->occurrence_count && shown < limit; i++) {
        if (!roce_scope_has_occurrence(&report->scope, &finding->occurrences[i]))
            continue;
        write_occurrence(page, report, finding, &finding->occurrences[i], shown++ ? "" : "Where");
    }
    if (shown > 0 && shown < finding->occurrence_total)
        roce_page_text(page, "", "... and %s more in the capture, the last at %s.",
                       roce_count_text(finding->occurrence_total - shown).text,
                       roce_offset_text(report, finding->last_ns).text);
    return shown;
}

static void write_frames(struct page *page, const struct roce_report *report,
                         const struct roce_finding *finding)
{
    struct finding_frames frames = roce_finding_frames(report, finding);
    if (frames.count == 0)
        return;
    for (size_t i = 0; i < frames.count; i++)
        roce_page_item(page, "%" PRIu64, frames.numbers[i]);
    if (frames.count == ROCE_FINDING_FRAMES)
        roce_page_item(page, "...");
    roce_page_point(page, frames.point);
    roce_page_end(page, "Frames");
}

static void write_connection_numbers(struct page *page, const struct roce_finding *finding)
{
    size_t shown = ROCE_MIN(finding->connection_count, CONNECTION_NUMBERS_SHOWN);
    for (size_t i = 0; i < shown; i++)
        roce_page_item(page, "%" PRIu32, finding->connections[i]);
    if (shown < finding->connection_count)
        roce_page_add(page, " and %s more",
                      roce_count_text(finding->connection_count - shown).text);
    roce_page_end(page, shown == 1 ? "Connection" : "Connections");
}

static void add_title(struct page *page, const struct roce_report *report,
                      const struct roce_finding *finding)
{
    roce_page_add(page, "%s  %s  [%s]", roce_severity_mark(finding->severity),
                  roce_placed_heading(report, finding).text, roce_finding_name(finding->kind).text);
}

void roce_text_finding_line(struct page *page, const struct roce_report *report,
                            const struct roce_finding *finding)
{
    add_title(page, report, finding);
    roce_page_end_styled(page, NULL, roce_severity_style(finding->severity));
}

void roce_text_finding_evidence(struct page *page, const struct roce_report *report,
                                const struct roce_finding *finding)
{
    const struct roce_finding_type *type = &roce_finding_types[finding->kind];
    size_t shown = write_occurrences(page, report, finding);
    bool shown_all = shown > 0 && shown == finding->occurrence_total;

    if (!shown_all && !report->brief)
        write_frames(page, report, finding);
    if (!shown_all || !finding->occurrences[0].connection || finding->connection_count > shown)
        write_connection_numbers(page, finding);
    if (type->status)
        roce_page_text(page, "In the logs", "Work completion status %d, %s, at the requester.",
                       type->status, type->status_name);
    if (roce_finding_counters(finding->kind))
        roce_page_text(page, "NIC counters", "%s", roce_finding_counters(finding->kind));
}

void roce_text_unexplained(struct page *page, const struct roce_report *report,
                           const struct roce_finding *finding)
{
    add_title(page, report, finding);
    roce_page_headline(page, roce_severity_style(finding->severity));
    roce_page_text(page, NULL, "%s", roce_finding_summary(finding).text);
    roce_page_since(page, report, finding->first_ns, finding->worst.point);
    roce_page_text(page, "What to do", "%s", roce_finding_advice(finding).text);
    roce_text_finding_evidence(page, report, finding);
}

static void write_finding(struct page *page, const struct roce_report *report,
                          const struct roce_finding *finding)
{
    roce_page_blank(page);
    roce_text_finding_line(page, report, finding);
    page->margin += PAGE_MARGIN;
    roce_page_text(page, NULL, "%s", roce_finding_summary(finding).text);
    roce_page_text(page, "What to do", "%s", roce_finding_advice(finding).text);
    roce_text_finding_evidence(page, report, finding);
    page->margin -= PAGE_MARGIN;
}

static void write_heading(struct page *page, const size_t *counts)
{
    static const char *const nouns[] = {
        [ROCE_SEVERITY_INFO] = "note",
        [ROCE_SEVERITY_WARNING] = "warning",
        [ROCE_SEVERITY_ERROR] = "error",
    };
    struct roce_phrase tally = {""};
    for (size_t severity = ROCE_SEVERITY_ERROR; severity >= ROCE_SEVERITY_INFO; severity--)
        if (counts[severity])
            tally = roce_phrase("%s%s %s", tally.text, *tally.text ? "," : ":",
                                roce_plural(counts[severity], nouns[severity]).text);
    roce_page_heading(page, "Findings%s", tally.text);
}

void roce_text_findings(struct page *page, const struct roce_report *report, roce_finding_set told)
{
    const struct roce_snapshot *snapshot = report->scope.snapshot;
    size_t counts[ROCE_SEVERITY_ERROR + 1] = {0};
    roce_finding_set due = {0};

    for (const struct roce_finding *it = snapshot->findings;
         it < ROCE_END(snapshot->findings, snapshot->finding_count); it++) {
        if (roce_findings_have(told, it->kind) || !roce_scope_has_finding(&report->scope, it))
            continue;
        counts[it->severity]++;
        roce_findings_add(&due, it->kind);
    }
    if (roce_findings_any(due))
        write_heading(page, counts);
    for (size_t i = 0; i < snapshot->finding_count; i++)
        if (roce_findings_have(due, snapshot->findings[i].kind))
            write_finding(page, report, &snapshot->findings[i]);
}
