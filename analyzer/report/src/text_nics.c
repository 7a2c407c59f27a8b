/* What the adapters counted, beside what the capture shows. */
#include <errno.h>

#include "base/end.h"
#include "nic_sections.h"
#include "report/contents.h"
#include "report/nics.h"
#include "text.h"

#define BRIEF_ADAPTERS 3
#define NAMED_ADAPTERS 3

typedef bool nic_test(const struct roce_nic_view *view);

static bool has_difference(const struct roce_nic_view *view)
{
    return view->nic->dumps > 1;
}

static bool has_one_dump(const struct roce_nic_view *view)
{
    return !has_difference(view);
}

static bool is_untied(const struct roce_nic_view *view)
{
    return !view->has_host;
}

static bool is_outside(const struct roce_nic_view *view)
{
    bool has_counted = false;

    for (enum roce_nic_event event = 0; event < ROCE_NIC_EVENT_COUNT; event++)
        has_counted |= view->nic->counts[event] > 0;
    return view->has_host && has_counted && view->coverage == ROCE_COVERAGE_NONE;
}

static bool is_undated(const struct roce_nic_view *view)
{
    return has_difference(view) && !view->nic->interval_ns && view->coverage != ROCE_COVERAGE_SAME;
}

static bool is_apart(const struct roce_nic_view *view)
{
    return view->coverage == ROCE_COVERAGE_APART;
}

static bool was_reset(const struct roce_nic_view *view)
{
    return view->nic->was_reset;
}

static bool has_wrapped(const struct roce_nic_view *view)
{
    return view->nic->wraps > 0;
}

static bool was_cut(const struct roce_nic_view *view)
{
    return view->nic->was_cut;
}

static bool counts_pauses(const struct roce_nic_view *view)
{
    return view->nic->counts[ROCE_NIC_PAUSES_SENT] >= 0 ||
           view->nic->counts[ROCE_NIC_PAUSING_NS] >= 0;
}

static bool is_selected(const struct roce_report *report, const struct roce_nic_view *view)
{
    const struct roce_selection *selection = report->scope.selection;

    return !selection->host_count ||
           (view->has_host && roce_selection_has_host(selection, &view->host));
}

static size_t count_nics(const struct roce_report *report, nic_test *test)
{
    size_t count = 0;

    for (size_t i = 0; report->fabric && i < report->fabric->nic_count; i++)
        count += is_selected(report, &report->fabric->nics[i]) &&
                 (!test || test(&report->fabric->nics[i]));
    return count;
}

size_t roce_count_dumps(const struct roce_inputs *inputs)
{
    size_t count = 0;

    for (size_t i = 0; i < inputs->file_count; i++)
        count += inputs->files[i].format && strcmp(inputs->files[i].format, "counters") == 0;
    return count;
}

bool roce_counts_all_pauses(const struct roce_report *report)
{
    const struct roce_fabric *fabric = report->fabric;
    bool all = fabric && fabric->host_count > 0;

    for (size_t i = 0; all && i < fabric->host_count; i++)
        all = fabric->hosts[i].nic && counts_pauses(fabric->hosts[i].nic) &&
              !is_apart(fabric->hosts[i].nic);
    return all;
}

void roce_text_counters_clear(struct page *page, const struct roce_report *report, bool has_notes)
{
    if (!count_nics(report, NULL))
        roce_page_add(
            page, "The dumps hold no counter %sthat bears on RDMA; docs/counters.md lists those.",
            report->fabric->nic_count ? "of the selected hosts " : "");
    else if (!count_nics(report, has_difference))
        roce_page_add(page, "One dump cannot tell what is wrong now. Take another, and give both.");
    else
        roce_page_add(page, "Nothing %s was found in the counters.",
                      has_notes ? "serious" : "wrong");
    roce_page_headline(page,
                       count_nics(report, has_difference) && roce_inputs_complete(&report->inputs)
                           ? ROCE_STYLE_GOOD
                           : ROCE_STYLE_WARNING);
    if (count_nics(report, has_difference))
        roce_page_text(page, NULL,
                       "Counters do not show a slow link, a collision on an uplink, or a "
                       "rank that is late. A capture or sFlow would.");
}

/* Names those that it is true of, unless that is all of several. */
static void write_caveat(struct page *page, const struct roce_report *report, nic_test *test,
                         const char *label, const char *text)
{
    const size_t count = count_nics(report, test);
    const bool is_all = count == count_nics(report, NULL);
    size_t named = 0;

    if (!count)
        return;
    for (size_t i = 0; !is_all && i < report->fabric->nic_count && named < NAMED_ADAPTERS; i++) {
        const struct roce_nic_view *view = &report->fabric->nics[i];

        if (is_selected(report, view) && test(view) && ++named)
            roce_page_item(page, "%s", roce_nic_name(view).text);
    }
    if (named && named < count)
        roce_page_add(page, " and %s more", roce_count_text(count - named).text);
    roce_page_add(page, "%s%s", named ? ": " : "", text);
    roce_page_end(page, label);
}

static void write_caveats(struct page *page, const struct roce_report *report)
{
    write_caveat(
        page, report, has_one_dump, "One dump",
        "totals since boot, which say nothing of the present. Dumps are paired by the "
        "addresses in them, by names such as node3.before.txt and node3.after.txt, or by --point.");
    write_caveat(
        page, report, is_undated, "No dates",
        "without a line from date -Ins before each dump, nothing says how often this happens.");
    write_caveat(page, report, was_reset, "Reset",
                 "counters fell, as after a reboot, so the counts are lower bounds.");
    write_caveat(page, report, has_wrapped, "Wrapped",
                 "a 32-bit counter wrapped, which is made up for.");
    write_caveat(page, report, was_cut, "Cut short",
                 "a dump ends in the middle, so its last number is left out.");
    if (!roce_has_analysed(report->scope.snapshot))
        return;
    write_caveat(page, report, is_apart, "Other time",
                 "the dumps were not taken around the capture.");
    write_caveat(page, report, is_outside, "No traffic", "the capture has none of this address.");
    write_caveat(
        page, report, is_untied, "Not tied",
        "nothing says which host of the capture this is. Add the output of ip -br addr and "
        "rdma link to a dump, or give --point ADDRESS=BEFORE,AFTER.");
}

static void write_extent(struct page *page, const struct roce_report *report)
{
    const struct roce_fabric *fabric = report->fabric;
    int64_t least_ns = INT64_MAX;
    int64_t most_ns = 0;
    size_t agreeing = 0;
    size_t compared = 0;

    for (const struct roce_nic_view *it = fabric->nics;
         it < ROCE_END(fabric->nics, fabric->nic_count); it++) {
        if (!is_selected(report, it))
            continue;
        least_ns = it->nic->interval_ns ? ROCE_MIN(least_ns, it->nic->interval_ns) : least_ns;
        most_ns = ROCE_MAX(most_ns, it->nic->interval_ns);
        for (enum roce_nic_event event = 0; event < ROCE_NIC_FIRST_WORK; event++) {
            compared += roce_nic_agrees(it, event) >= 0;
            agreeing += roce_nic_agrees(it, event) > 0;
        }
    }
    roce_page_add(page, "%s, from %s", roce_count_text(count_nics(report, NULL)).text,
                  roce_plural(roce_count_dumps(&report->inputs), "file").text);
    if (most_ns && strcmp(roce_duration_text(least_ns).text, roce_duration_text(most_ns).text) != 0)
        roce_page_add(page, "; %s to %s between the dumps", roce_duration_text(least_ns).text,
                      roce_duration_text(most_ns).text);
    else if (most_ns)
        roce_page_add(page, "; %s between the dumps", roce_duration_text(most_ns).text);
    if (compared && agreeing == compared)
        roce_page_add(page, "; the capture agrees wherever it can tell");
    else if (compared)
        roce_page_add(page, "; the capture differs in %s of %s",
                      roce_count_text(compared - agreeing).text,
                      roce_plural(compared, "count").text);
    roce_page_end(page, "Adapters");
}

/* A brief report leaves to the capture the marks and CNPs that it shows. */
static bool is_listed(const struct roce_report *report, const struct roce_nic_view *view,
                      enum roce_nic_event event)
{
    if (!roce_nic_has_event(view, event) || !is_selected(report, view))
        return false;
    return !report->brief ||
           (event < ROCE_NIC_FIRST_WORK && !(roce_is_of_ecn(event) && view->seen[event] > 0 &&
                                             view->coverage == ROCE_COVERAGE_SAME));
}

static bool has_rows(const struct roce_report *report, const struct roce_nic_view *view)
{
    for (enum roce_nic_event event = 0; event < ROCE_NIC_EVENT_COUNT; event++)
        if (is_listed(report, view, event))
            return true;
    return false;
}

static void rows(struct table *table, const void *context)
{
    const struct listing *listing = context;
    const struct roce_report *report = listing->report;

    for (size_t i = 0; i < listing->ranking->count; i++) {
        const struct roce_nic_view *view = &report->fabric->nics[listing->ranking->ranks[i].index];
        const struct roce_nic *nic = view->nic;

        for (enum roce_nic_event event = 0; event < ROCE_NIC_EVENT_COUNT; event++) {
            const char *remark = roce_nic_remark(report->fabric, view, event);
            const bool is_total = nic->counts[event] < 0;

            if (!is_listed(report, view, event))
                continue;
            roce_cell_name(table, roce_nic_name(view).text);
            roce_cell(table, roce_nic_event_title(event));
            roce_cell(table, roce_nic_value_text(event, nic->counts[event]).text);
            roce_cell(table,
                      roce_nic_value_text(event, is_total ? ROCE_UNKNOWN : view->seen[event]).text);
            roce_cell(
                table,
                roce_nic_value_text(event, is_total ? nic->totals[event] : ROCE_UNKNOWN).text);
            roce_cell(table, remark ? remark : roce_nic_agrees(view, event) > 0 ? "agrees" : "-");
        }
    }
}

static void write_table(struct page *page, const struct roce_report *report)
{
    static const struct column columns[] = {
        {"Adapter", COLUMN_LEFT | COLUMN_YIELDS},
        {"Event", COLUMN_LEFT},
        {"Counted", COLUMN_OPTIONAL},
        {"Captured", COLUMN_OPTIONAL},
        {"Since boot", COLUMN_OPTIONAL},
        {"Comparison", COLUMN_LEFT | COLUMN_OPTIONAL | COLUMN_SPARE},
    };
    const struct roce_fabric *fabric = report->fabric;
    const size_t limit =
        report->brief && fabric->point_count ? BRIEF_ADAPTERS : roce_text_top(report);
    struct roce_ranking ranking;

    if (!roce_ranking_init(&ranking, ROCE_MIN(fabric->nic_count, limit))) {
        page->printer->error = ENOMEM;
        return;
    }
    for (size_t i = 0; i < fabric->nic_count; i++)
        if (has_rows(report, &fabric->nics[i]))
            roce_ranking_offer(&ranking, roce_nic_score(fabric, &fabric->nics[i]), i);
    roce_ranking_sort(&ranking);
    if (ranking.count > 0)
        roce_table(page, columns, ROCE_COUNT(columns), rows, &(struct listing){report, &ranking});
    else if (count_nics(report, has_difference))
        roce_page_text(page, "Counted", "no error or pause");
    if (ranking.count < ranking.offered)
        roce_page_text(page, NULL, "... and %s; --top all lists them.",
                       roce_plural(ranking.offered - ranking.count, "more adapter").text);
    roce_ranking_free(&ranking);
}

void roce_text_counters(struct page *page, const struct roce_report *report)
{
    if (!report->fabric || !roce_count_dumps(&report->inputs))
        return;
    roce_page_heading(page, "Counters");
    write_table(page, report);
    write_extent(page, report);
    write_caveats(page, report);
    if (!report->fabric->point_count)
        roce_text_inputs(page, report);
}
