/* Pauses and DCBX: what the link itself was doing. */
#include <errno.h>
#include <inttypes.h>

#include "nic_sections.h"
#include "text.h"

static void pause_rows(struct table *table, const void *context)
{
    const struct listing *listing = context;
    for (size_t i = 0; i < listing->ranking->count; i++) {
        const struct roce_pause_row *row =
            &listing->report->scope.snapshot->pauses[listing->ranking->ranks[i].index];
        bool timed = row->paused_ns >= 0 && row->observed_ns > 0;
        const struct roce_address *host = roce_pause_host(listing->report, row);

        roce_cell(table, (host ? roce_address_text(host) : roce_mac_text(row->source)).text);
        roce_cell_name(table, roce_point_name(listing->report, row->point));
        roce_cell(table, row->priority == ROCE_PRIORITY_ALL ? "all"
                                                            : roce_number_text(row->priority).text);
        roce_cell(table, roce_count_text(row->xoff).text);
        roce_cell(table, roce_count_text(row->xon).text);
        roce_cell(table, roce_count_text(row->quanta).text);
        roce_cell(table, roce_duration_text(row->paused_ns).text);
        roce_cell(table,
                  timed ? roce_share_text((uint64_t)row->paused_ns, (uint64_t)row->observed_ns).text
                        : "-");
        roce_cell(table, roce_duration_text(row->longest_ns).text);
        roce_cell(table, row->direction_known ? roce_count_text(row->ignored_packets).text : "-");
    }
}

static void explain_pauses(struct page *page, const struct roce_snapshot *snapshot)
{
    bool undirected = false;
    for (size_t i = 0; i < snapshot->pause_count; i++)
        undirected |= !snapshot->pauses[i].direction_known && snapshot->pauses[i].xoff > 0;

    roce_page_add(
        page,
        "With XOFF, a port that is short of buffer stops its neighbour; XON lets that resume.");
    roce_page_end_styled(page, NULL, ROCE_STYLE_FAINT);
    if (roce_has_untimed_pauses(snapshot) && !(snapshot->withheld & ROCE_WITHHELD_SHARES))
        roce_page_text(
            page, NULL,
            "A quantum is the time of 512 bits on the link; --link-speed turns quanta into time.");
    if (undirected && snapshot->capture.rdma_packets > 0)
        roce_page_text(page, NULL,
                       "Where no data frame carries a sender's MAC address, as with a switch port, "
                       "the capture may not show which direction was paused.");
}

static void write_pause_table(struct page *page, const struct roce_report *report)
{
    static const struct column columns[] = {
        {"Sender", COLUMN_LEFT | COLUMN_YIELDS},
        {"Point", COLUMN_LEFT | COLUMN_OPTIONAL},
        {"Priority", 0},
        {"XOFF", 0},
        {"XON", COLUMN_SPARE},
        {"Quanta", 0},
        {"Paused", 0},
        {"Share", 0},
        {"Longest", COLUMN_SPARE},
        {"Sent anyway", COLUMN_OPTIONAL},
    };
    const struct roce_snapshot *snapshot = report->scope.snapshot;
    struct roce_ranking ranking;
    if (!roce_ranking_init(&ranking, ROCE_MIN(snapshot->pause_count, roce_text_top(report)))) {
        page->printer->error = ENOMEM;
        return;
    }
    for (size_t i = 0; i < snapshot->pause_count; i++) {
        const struct roce_pause_row *row = &snapshot->pauses[i];
        roce_ranking_offer(&ranking, row->paused_ns < 0 ? row->quanta : (uint64_t)row->paused_ns,
                           i);
    }
    roce_ranking_sort(&ranking);
    roce_table(page, columns, ROCE_COUNT(columns), pause_rows, &(struct listing){report, &ranking});
    roce_page_left_out(page, ranking.count, ranking.offered);
    roce_ranking_free(&ranking);
    explain_pauses(page, snapshot);
}

static bool is_over_ethernet(const struct roce_capture_counts *capture)
{
    return capture->rdma_packets > capture->carriers[ROCE_CARRIER_INFINIBAND];
}

void roce_text_hidden_pauses(struct page *page, const struct roce_report *report, const char *label)
{
    const struct roce_snapshot *snapshot = report->scope.snapshot;

    if (snapshot->totals.pause_frames == 0 && roce_counts_all_pauses(report))
        roce_page_text(page, label, "No PFC frames visible, but every host's adapter counts them.");
    else if (snapshot->totals.pause_frames == 0 && is_over_ethernet(&snapshot->capture))
        roce_page_text(page, label,
                       "No PFC frames visible. That does not prove that there were none: adapters "
                       "and most mirror ports keep them out of captures%s. To be sure, read the "
                       "switch's PFC counters, or rx_prioN_pause and tx_prioN_pause in ethtool -S.",
                       report->inputs.filter ? ", and so may the filter" : "");
}

void roce_text_pauses(struct page *page, const struct roce_report *report)
{
    const struct roce_snapshot *snapshot = report->scope.snapshot;
    if (snapshot->totals.pause_frames == 0 && !is_over_ethernet(&snapshot->capture))
        return;

    roce_page_heading(page, "Pauses (PFC)");
    if (snapshot->pause_count > 0)
        write_pause_table(page, report);
    else if (snapshot->totals.pause_frames > 0)
        roce_page_text(page, NULL, "%s, with no priority enabled.",
                       roce_plural(snapshot->totals.pause_frames, "pause frame").text);
    roce_text_hidden_pauses(page, report, NULL);
}

static void write_pfc(struct page *page, const struct roce_dcbx *dcbx)
{
    if (!dcbx->has_pfc)
        return;
    int count = __builtin_popcount(dcbx->pfc_enabled);
    roce_page_add(page, count == 0   ? "off"
                        : count == 1 ? "on for priority "
                                     : "on for priorities ");
    for (unsigned priority = 0; priority < ROCE_PRIORITIES; priority++)
        if (dcbx->pfc_enabled >> priority & 1)
            roce_page_item(page, "%u", priority);
    if (dcbx->pfc_willing)
        roce_page_add(page, "; willing to take its partner's setting");
    roce_page_end(page, "PFC");
}

static void add_class(struct page *page, const struct roce_dcbx_ets *ets, unsigned group)
{
    if (!memchr(ets->class_of_priority, (int)group, ROCE_PRIORITIES))
        return;
    if (group == ROCE_DCBX_STRICT_GROUP)
        roce_page_item(page, "strict");
    else if (ets->algorithm_of_class[group] == ROCE_DCBX_ALGORITHM_ETS)
        roce_page_item(page, "%u%%", ets->percent_of_class[group]);
    else
        roce_page_item(page, "%s", roce_ets_algorithm_name(ets->algorithm_of_class[group]));
    roce_page_add(page, " for priority");
    for (unsigned priority = 0; priority < ROCE_PRIORITIES; priority++)
        if (ets->class_of_priority[priority] == group)
            roce_page_add(page, " %u", priority);
}

static void write_ets(struct page *page, const struct roce_dcbx_ets *ets, bool cee,
                      const char *label)
{
    if (!ets->present)
        return;
    for (unsigned group = 0; group < ROCE_PRIORITIES; group++)
        add_class(page, ets, group);
    if (cee)
        add_class(page, ets, ROCE_DCBX_STRICT_GROUP);
    if (page->length == 0)
        roce_page_add(page, "no priority is assigned to a class");
    roce_page_end(page, label);
}

static void write_applications(struct page *page, const struct roce_dcbx *dcbx)
{
    for (size_t i = 0; i < dcbx->application_count; i++) {
        const struct roce_dcbx_application *it = &dcbx->applications[i];
        roce_page_item(page, "%s ", roce_selector_name(it->selector));
        roce_page_add(page, it->selector == ROCE_DCBX_ETHERTYPE ? "0x%04x" : "%u", it->value);
        roce_page_add(page, " on priority %u", it->priority);
    }
    roce_page_end(page, "Applications");
}

void roce_text_dcbx(struct page *page, const struct roce_report *report)
{
    const struct roce_snapshot *snapshot = report->scope.snapshot;
    size_t shown = ROCE_MIN(snapshot->dcbx_count, roce_text_top(report));
    if (shown == 0)
        return;

    roce_page_heading(page, "What the link partners announce (DCBX)");
    for (const struct roce_dcbx_row *row = snapshot->dcbx; row < snapshot->dcbx + shown; row++) {
        roce_page_add(page, "%s, in frame %" PRIu64, roce_mac_text(row->source).text, row->frame);
        roce_page_point(page, roce_dcbx_point_name(report, (size_t)(row - snapshot->dcbx)));
        roce_page_text(page, NULL, "%s", row->dcbx.cee ? " (CEE)" : "");
        page->margin += PAGE_MARGIN;
        write_pfc(page, &row->dcbx);
        write_ets(page, &row->dcbx.ets, row->dcbx.cee, "Bandwidth");
        write_ets(page, &row->dcbx.ets_recommendation, false, "Recommends");
        write_applications(page, &row->dcbx);
        page->margin -= PAGE_MARGIN;
    }
    roce_page_left_out(page, shown, snapshot->dcbx_count);
}
