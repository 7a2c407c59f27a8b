/* What the selection covers, and what is wrong. */
#include <inttypes.h>

#include "report/contents.h"
#include "report/wording.h"
#include "text.h"

#define OCCURRENCES_SHOWN        3 /* but all that were kept, for a single connection */
#define CONNECTION_NUMBERS_SHOWN 12

static void add_selection(struct page *page, const struct roce_selection *selection)
{
    for (size_t i = 0; i < selection->host_count; i++)
        roce_page_add(page, "--host %s ", roce_prefix_text(&selection->hosts[i]).text);
    for (size_t i = 0; i < selection->qp_count; i++) {
        const struct roce_qp_name *name = &selection->qps[i];
        roce_page_add(page, "--qp ");
        if (name->has_address)
            roce_page_add(page, "%s/", roce_address_text(&name->address).text);
        roce_page_add(page, "%" PRIu32 " ", name->qpn);
    }
    for (size_t i = 0; i < selection->number_count; i++)
        roce_page_add(page, "--connection %" PRIu32 " ", selection->numbers[i]);
}

void roce_text_selection(struct page *page, const struct roce_report *report)
{
    const struct roce_scope *scope = &report->scope;
    if (!roce_selection_narrows(scope->selection))
        return;

    roce_page_heading(page, "Selection");
    add_selection(page, scope->selection);
    roce_page_text(page, NULL, "matches %s of the %s listed.",
                   scope->connection_count ? roce_count_text(scope->connection_count).text : "none",
                   roce_plural(scope->snapshot->connection_count, "connection").text);
    if (scope->connection_count == 0 && scope->selection->qp_count > 0)
        roce_page_text(page, NULL,
                       "A QP number from a log may be in hex, which needs 0x in front. A packet "
                       "names only the QP that it goes to, so try the peer's number too.");
    roce_page_text(page, NULL,
                   "It narrows the connections and which findings are shown. The figures above, "
                   "those in a finding's summary, the pauses, the ECN totals and the verb mix are "
                   "still of the whole %s.",
                   scope->window ? "window" : "capture");
}

static void add_frames(struct page *page, const uint64_t *frames, size_t limit)
{
    for (size_t i = 0; i < limit && frames[i]; i++)
        roce_page_item(page, "%" PRIu64, frames[i]);
}

static void write_occurrence(struct page *page, const struct roce_report *report,
                             const struct roce_finding *finding,
                             const struct roce_occurrence *occurrence, const char *label)
{
    if (occurrence->time_ns >= 0)
        roce_page_item(page, "%s", roce_offset_text(report, occurrence->time_ns).text);
    if (occurrence->connection)
        roce_page_item(page, "connection %" PRIu32, occurrence->connection);
    if (occurrence->frames[0]) {
        roce_page_item(page, occurrence->frames[1] ? "frames " : "frame ");
        add_frames(page, occurrence->frames, ROCE_OCCURRENCE_FRAMES);
    }
    roce_page_end(page, label);

    /* The summary of a lone occurrence has said this already. */
    page->margin += PAGE_MARGIN;
    if (finding->occurrence_total > 1)
        roce_page_text(page, "", "%s", roce_occurrence_detail(occurrence).text);
    page->margin -= PAGE_MARGIN;
}

/* Returns how many were shown. */
static size_t write_occurrences(struct page *page, const struct roce_report *report,
                                const struct roce_finding *finding)
{
    bool in_full =
        roce_selection_narrows(report->scope.selection) && report->scope.connection_count == 1;
    size_t usual = finding->severity == ROCE_SEVERITY_INFO ? 1 : OCCURRENCES_SHOWN;
    size_t limit = report->top ? report->top : in_full ? SIZE_MAX : usual;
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

static void write_frames(struct page *page, const struct roce_finding *finding)
{
    add_frames(page, finding->frames, finding->frame_count);
    if (finding->frame_count == ROCE_FINDING_FRAMES)
        roce_page_item(page, "...");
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

static void write_title(struct page *page, const struct roce_finding *finding)
{
    static const char *const marks[] = {
        [ROCE_SEVERITY_NONE] = "",
        [ROCE_SEVERITY_INFO] = "INFO",
        [ROCE_SEVERITY_WARNING] = "WARNING",
        [ROCE_SEVERITY_ERROR] = "ERROR",
    };
    roce_page_add(page, "%s  %s  [%s]", marks[finding->severity],
                  roce_finding_heading(finding).text, roce_finding_name(finding->kind).text);
    roce_page_end_styled(page, NULL, roce_severity_style(finding->severity));
}

static void write_finding(struct page *page, const struct roce_report *report,
                          const struct roce_finding *finding)
{
    const struct roce_finding_type *type = &roce_finding_types[finding->kind];

    roce_page_blank(page);
    write_title(page, finding);
    page->margin += PAGE_MARGIN;
    roce_page_text(page, NULL, "%s", roce_finding_summary(finding).text);
    size_t shown = write_occurrences(page, report, finding);
    bool shown_all = shown > 0 && shown == finding->occurrence_total;
    if (!shown_all)
        write_frames(page, finding);
    if (!shown_all || !finding->occurrences[0].connection || finding->connection_count > shown)
        write_connection_numbers(page, finding);
    if (type->status)
        roce_page_text(page, "In the logs", "Work completion status %d, %s, at the requester.",
                       type->status, type->status_name);

    roce_page_text(page, "What to do", "%s", roce_finding_advice(finding).text);
    if (roce_finding_counters(finding->kind))
        roce_page_text(page, "NIC counters", "%s", roce_finding_counters(finding->kind));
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

/* Claims no more than was looked at. */
static void write_all_clear(struct page *page, const struct roce_report *report, bool has_notes)
{
    const struct roce_scope *scope = &report->scope;
    bool narrows = roce_selection_narrows(scope->selection);

    if (narrows && scope->connection_count == 0) {
        roce_page_text(page, NULL, "There is no connection to judge.");
    } else if (roce_has_untimed_pauses(scope->snapshot)) {
        roce_page_add(page, "There are pauses, and whether they did harm cannot be judged without "
                            "the link's speed. Run again with it, as in --link-speed 100G.");
        roce_page_end_styled(page, NULL, ROCE_STYLE_WARNING);
    } else if (roce_has_analysed(scope->snapshot)) {
        roce_page_add(page, "Nothing %s was found%s%s.", has_notes ? "serious" : "wrong",
                      narrows         ? " in the selection"
                      : scope->window ? " in the window"
                                      : "",
                      roce_findings_any(report->inputs.ignored) ? ", with some checks ignored"
                                                                : "");
        roce_page_end_styled(page, NULL, ROCE_STYLE_GOOD);
    }
}

void roce_text_findings(struct page *page, const struct roce_report *report)
{
    const struct roce_scope *scope = &report->scope;
    const struct roce_snapshot *snapshot = scope->snapshot;
    if (snapshot->finding_count == 0 && !roce_has_analysed(snapshot))
        return;

    size_t counts[ROCE_SEVERITY_ERROR + 1] = {0};
    roce_finding_set elsewhere = {0};
    for (size_t i = 0; i < snapshot->finding_count; i++) {
        if (roce_scope_has_finding(scope, &snapshot->findings[i]))
            counts[snapshot->findings[i].severity]++;
        else
            roce_findings_add(&elsewhere, snapshot->findings[i].kind);
    }
    write_heading(page, counts);
    if (roce_scope_severity(scope) < ROCE_SEVERITY_WARNING)
        write_all_clear(page, report, counts[ROCE_SEVERITY_INFO] > 0);
    roce_page_finding_names(page, elsewhere);
    roce_page_end(page, "Not selected");
    roce_page_finding_names(page, report->inputs.ignored);
    roce_page_end(page, "Ignored");

    for (size_t i = 0; i < snapshot->finding_count; i++)
        if (roce_scope_has_finding(scope, &snapshot->findings[i]))
            write_finding(page, report, &snapshot->findings[i]);
}
