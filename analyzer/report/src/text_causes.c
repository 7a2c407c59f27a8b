/* One cause: what is wrong and where, since when, what it cost, what to do, and what shows it. */
#include <inttypes.h>

#include "base/end.h"
#include "report/wording.h"
#include "text.h"

#define CONNECTIONS_SHOWN 6

static void write_title(struct page *page, const struct roce_report *report,
                        const struct roce_cause *cause)
{
    struct roce_sentence place = roce_cause_place(report->fabric, cause);
    bool is_finding = cause->kind == ROCE_CAUSE_FINDING && !cause->counted.is_basis;

    roce_page_add(page, "%s  %s%s%s  [%s]", roce_severity_mark(cause->severity),
                  roce_cause_title(report->fabric, cause).text, *place.text ? " " : "", place.text,
                  is_finding ? roce_finding_name(cause->finding).text : roce_cause_id(cause));
}

static void write_cost(struct page *page, const struct roce_cause *cause)
{
    struct roce_sentence cost = roce_cause_cost(cause);
    if (*cost.text)
        roce_page_text(page, "Cost", "%s", cost.text);
}

static size_t count_explainers(const struct roce_fabric *fabric, enum roce_finding_kind kind)
{
    size_t count = 0;
    for (size_t i = 0; i < fabric->cause_count; i++)
        count += roce_findings_have(fabric->causes[i].explains, kind);
    return count;
}

/* A finding's figures are for all of its causes together, so one that is shared has none here. */
static void write_explained(struct page *page, const struct roce_report *report,
                            const struct roce_cause *cause, roce_finding_set kinds)
{
    const struct roce_snapshot *snapshot = report->scope.snapshot;
    const char *label = "Explains";

    for (const struct roce_finding *it = snapshot->findings;
         it < ROCE_END(snapshot->findings, snapshot->finding_count); it++) {
        if (!roce_findings_have(kinds, it->kind) || !roce_findings_have(cause->explains, it->kind))
            continue;
        roce_page_add(page, "%s [%s]", roce_placed_heading(report, it).text,
                      roce_finding_name(it->kind).text);
        if (count_explainers(report->fabric, it->kind) > 1)
            roce_page_add(page, ", in part");
        else if (it->connection_total > 1)
            roce_page_add(page, ", %s", roce_plural(it->connection_total, "connection").text);
        roce_page_end(page, label);
        label = "";
    }
}

static bool is_of_cause(const struct roce_cause *cause, const struct roce_occurrence *occurrence)
{
    if (roce_is_of_pauses(occurrence))
        return occurrence->facts.pause.mac == cause->evidence.mac && cause->evidence.mac;
    for (uint32_t i = 0; i < cause->connection_count; i++)
        if (cause->connections[i] == occurrence->connection)
            return true;
    return false;
}

/* The first occurrence of the worst finding, among those that are certainly this cause's. */
static const struct roce_occurrence *example_of(const struct roce_report *report,
                                                const struct roce_cause *cause)
{
    const struct roce_snapshot *snapshot = report->scope.snapshot;

    for (const struct roce_finding *finding = snapshot->findings;
         finding < ROCE_END(snapshot->findings, snapshot->finding_count); finding++) {
        for (size_t i = 0; i < finding->occurrence_count; i++) {
            const struct roce_occurrence *it = &finding->occurrences[i];
            if (roce_findings_have(cause->explains, it->kind) && it->frames[0] &&
                is_of_cause(cause, it) && roce_scope_has_occurrence(&report->scope, it))
                return it;
        }
    }
    return NULL;
}

static void write_evidence(struct page *page, const struct roce_report *report,
                           const struct roce_cause *cause)
{
    size_t shown = ROCE_MIN(cause->connection_count, CONNECTIONS_SHOWN);
    const struct roce_occurrence *example = example_of(report, cause);

    if (shown > 0)
        roce_page_add(page, cause->connection_total == 1 ? "connection " : "connections ");
    for (size_t i = 0; i < shown; i++)
        roce_page_item(page, "%" PRIu32, cause->connections[i]);
    if (shown > 0 && shown < cause->connection_total)
        roce_page_add(page, " and %s more", roce_count_text(cause->connection_total - shown).text);
    if (example) {
        roce_page_add(page, "%s", shown > 0 ? "; " : "");
        roce_page_frames(page, report, example);
    }
    if (example && example->connection && cause->connection_total > 1)
        roce_page_add(page, " (connection %" PRIu32 ")", example->connection);
    roce_page_end(page, "Evidence");
}

static const struct roce_finding *own_finding(const struct roce_report *report,
                                              const struct roce_cause *cause)
{
    const struct roce_snapshot *snapshot = report->scope.snapshot;

    for (size_t i = 0; cause->kind == ROCE_CAUSE_FINDING && i < snapshot->finding_count; i++)
        if (snapshot->findings[i].kind == cause->finding)
            return cause->counted.is_basis ? NULL : &snapshot->findings[i];
    return NULL;
}

static uint32_t nearest_point(const struct roce_fabric *fabric, const struct roce_cause *cause)
{
    const struct roce_host_view *host =
        cause->has_host ? roce_fabric_host(fabric, &cause->host) : NULL;

    if (host && host->point != ROCE_NO_POINT)
        return host->point;
    return cause->point_count ? cause->points[0] : 0;
}

void roce_text_cause(struct page *page, const struct roce_report *report,
                     const struct roce_cause *cause)
{
    const struct roce_finding *own = own_finding(report, cause);
    roce_finding_set others = roce_findings_all();

    write_title(page, report, cause);
    roce_page_headline(page, roce_severity_style(cause->severity));
    roce_page_text(page, NULL, "%s", roce_cause_summary(report->fabric, cause).text);
    roce_page_since(page, report, cause->since_ns, nearest_point(report->fabric, cause));
    /* The summary of a finding that was seen more than once has its cost already. */
    if (!own || own->occurrence_total == 1)
        write_cost(page, cause);
    roce_page_text(page, "What to do", "%s", roce_cause_advice(report->fabric, cause).text);
    if (own)
        roce_findings_remove(&others, own->kind);
    write_explained(page, report, cause, others);
    if (own)
        roce_text_finding_evidence(page, report, own);
    else
        write_evidence(page, report, cause);
}

void roce_text_cause_line(struct page *page, const struct roce_report *report,
                          const struct roce_cause *cause)
{
    write_title(page, report, cause);
    roce_page_end_styled(page, NULL, roce_severity_style(cause->severity));
}
