/* What was asked for with --host, --qp or --connection, and what that leaves out. */
#include <inttypes.h>

#include "report/wording.h"
#include "text.h"

#define CAUSES_NAMED 4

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

static void write_matches(struct page *page, const struct listing *listing)
{
    const struct roce_scope *scope = &listing->report->scope;
    struct roce_connection connection;

    add_selection(page, scope->selection);
    roce_page_add(page, "matches %s of the %s listed",
                  scope->connection_count ? roce_count_text(scope->connection_count).text : "none",
                  roce_plural(scope->snapshot->connection_count, "connection").text);
    if (scope->connection_count == 1) {
        roce_scope_connection(scope, listing->ranking->ranks[0].index, &connection);
        roce_page_add(page, ": number %" PRIu32 ", between %s and %s", connection.number,
                      roce_end_text(&connection, 0).text, roce_end_text(&connection, 1).text);
    }
    roce_page_text(page, NULL, ".");
    if (scope->connection_count == 0 && scope->selection->qp_count > 0)
        roce_page_text(page, NULL,
                       "A QP number from a log may be in hex, which needs 0x in front. A packet "
                       "names only the QP that it goes to, so try the peer's number too.");
}

static void write_not_selected(struct page *page, const struct roce_report *report)
{
    const struct roce_scope *scope = &report->scope;
    const struct roce_fabric *fabric = report->fabric;
    roce_finding_set elsewhere = {0};
    size_t count = 0;

    for (size_t i = 0; fabric && i < fabric->cause_count; i++) {
        const struct roce_cause *cause = &fabric->causes[i];
        if (cause->kind != ROCE_CAUSE_FINDING && cause->severity > ROCE_SEVERITY_INFO &&
            !roce_scope_has_cause(scope, cause) && count++ < CAUSES_NAMED)
            roce_page_item(page, "%s %s", roce_cause_id(cause),
                           roce_cause_place(fabric, cause).text);
    }
    if (count > CAUSES_NAMED)
        roce_page_item(page, "%s", roce_plural(count - CAUSES_NAMED, "other cause").text);
    for (size_t i = 0; i < scope->snapshot->finding_count; i++)
        if (!roce_scope_has_finding(scope, &scope->snapshot->findings[i]))
            roce_findings_add(&elsewhere, scope->snapshot->findings[i].kind);
    roce_page_finding_names(page, elsewhere);
    roce_page_end(page, "Not selected");
}

void roce_text_selection(struct page *page, const struct listing *listing)
{
    const struct roce_report *report = listing->report;
    const struct roce_scope *scope = &report->scope;
    if (!roce_selection_narrows(scope->selection))
        return;

    roce_page_heading(page, "Selection");
    write_matches(page, listing);
    write_not_selected(page, report);
    if (scope->connection_count == scope->snapshot->connection_count)
        return;
    roce_page_add(page,
                  "The figures of a cause, a finding or a host, and all totals, are still of "
                  "the whole %s.",
                  scope->window ? "window" : "capture");
    roce_page_end_styled(page, NULL, ROCE_STYLE_FAINT);
}
