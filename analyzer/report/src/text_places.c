/* The hosts and the points, with the load of each direction of their links. */
#include <errno.h>
#include <stdlib.h>

#include "base/end.h"
#include "sampling.h"
#include "text.h"

#define BRIEF_HOSTS  4
#define BRIEF_POINTS 3

/* Timestamps make a full link seem a little fuller. Far beyond that, the speed is not its own. */
#define MOST_USE_PERCENT 105

static struct roce_text use_text(int64_t rate, int64_t speed)
{
    if (rate < 0 || speed <= 0 || (double)rate * 100 > (double)speed * MOST_USE_PERCENT)
        return (struct roce_text){"-"};
    return roce_share_text((uint64_t)ROCE_MIN(rate, speed), (uint64_t)speed);
}

static void load_cells(struct table *table, const struct roce_load *load, int64_t speed)
{
    roce_cell(table, roce_rate_text(load->mean_rate).text);
    roce_cell(table, use_text(load->mean_rate, speed).text);
}

/* "100G", as --link-speed takes it. */
static struct roce_phrase speed_text(int64_t speed)
{
    return speed > 0 ? roce_phrase("%gG", (double)speed / 1e9) : roce_phrase("-");
}

static size_t row_limit(const struct roce_report *report, size_t if_brief)
{
    return report->brief ? if_brief : roce_text_top(report);
}

static void host_rows(struct table *table, const void *context)
{
    const struct listing *listing = context;
    const struct roce_report *report = listing->report;

    for (size_t i = 0; i < listing->ranking->count; i++) {
        const struct roce_host_view *it = &report->fabric->hosts[listing->ranking->ranks[i].index];
        const char *point = roce_point_name(report, it->point);

        roce_cell_styled(table, roce_severity_style(it->severity),
                         roce_address_text(&it->address).text);
        roce_cell_name(table, !point && it->port ? it->port->name : point);
        roce_cell(table, speed_text(it->speed).text);
        load_cells(table, &it->sent, it->speed);
        load_cells(table, &it->received, it->speed);
        roce_cell(table, it->counters.unknown & ROCE_METRIC_BIT(retransmitted_packets)
                             ? "-"
                             : roce_count_text(it->counters.retransmitted_packets).text);
        roce_cell(table, roce_count_text(it->xoff_sent).text);
    }
}

void roce_text_places_heading(struct page *page, const char *noun,
                              const struct roce_ranking *ranking)
{
    if (ranking->count == ranking->offered)
        roce_page_heading(page, "%s", noun);
    else
        roce_page_heading(page, "%s (%s of %s, the troubled and the busiest first)", noun,
                          roce_count_text(ranking->count).text,
                          roce_count_text(ranking->offered).text);
}

void roce_text_hosts(struct page *page, const struct roce_report *report)
{
    static const struct column columns[] = {
        {"Host", COLUMN_LEFT | COLUMN_YIELDS},
        {"Point", COLUMN_LEFT | COLUMN_OPTIONAL},
        {"Link", COLUMN_OPTIONAL | COLUMN_SPARE},
        {"Sent", 0},
        {"Use", COLUMN_OPTIONAL},
        {"Received", 0},
        {"Use", COLUMN_OPTIONAL},
        {"Resent", COLUMN_OPTIONAL},
        {"XOFF", COLUMN_OPTIONAL},
    };
    const struct roce_fabric *fabric = report->fabric;
    struct roce_ranking ranking;
    if (!fabric || fabric->host_count == 0)
        return;
    if (!roce_ranking_init(&ranking,
                           ROCE_MIN(fabric->host_count, row_limit(report, BRIEF_HOSTS)))) {
        page->printer->error = ENOMEM;
        return;
    }
    for (size_t i = 0; i < fabric->host_count; i++)
        if (roce_selection_has_host(report->scope.selection, &fabric->hosts[i].address))
            roce_ranking_offer(&ranking, roce_host_score(&fabric->hosts[i]), i);
    roce_ranking_sort(&ranking);
    if (ranking.count > 0) {
        roce_text_places_heading(page,
                                 report->scope.snapshot->totals.counters.estimated
                                     ? "Hosts, with estimated rates"
                                     : "Hosts",
                                 &ranking);
        roce_table(page, columns, ROCE_COUNT(columns), host_rows,
                   &(struct listing){report, &ranking});
    }
    roce_ranking_free(&ranking);
}

static struct roce_phrase clock_text(const struct roce_fabric *fabric,
                                     const struct roce_point_view *view)
{
    int64_t offset = view->clock_offset_ns;

    if (!roce_point_has_clock(fabric, view))
        return roce_phrase("-");
    if (view == &fabric->points[view->reference])
        return roce_phrase("base");
    return roce_phrase("%c%s", offset < 0 ? '-' : '+',
                       roce_duration_text(offset < 0 ? -offset : offset).text);
}

static void point_rows(struct table *table, const void *context)
{
    static const struct roce_load none = {.mean_rate = ROCE_UNKNOWN};
    const struct listing *listing = context;
    const struct roce_fabric *fabric = listing->report->fabric;

    for (size_t i = 0; i < listing->ranking->count; i++) {
        const struct roce_point_view *it = &fabric->points[listing->ranking->ranks[i].index];
        const struct roce_capture_counts *capture = &it->point->snapshot->capture;
        bool is_split = it->direction_count == 2;

        roce_cell_name(table, it->point->name);
        roce_cell(table, it->has_host ? roce_address_text(&it->host).text : "-");
        roce_cell(table, clock_text(fabric, it).text);
        roce_cell(table, speed_text(it->speed).text);
        load_cells(table, is_split ? &it->directions[0] : &none, it->speed);
        load_cells(table, is_split ? &it->directions[1] : &none, it->speed);
        roce_cell(table, is_split ? "-" : roce_rate_text(it->directions[0].mean_rate).text);
        roce_cell(table, roce_count_text(it->xoff).text);
        roce_cell(table, roce_count_text(capture->dropped_packets + capture->mirror_drops).text);
    }
}

static bool is_named_by_cause(const struct roce_fabric *fabric, size_t point)
{
    for (const struct roce_cause *it = fabric->causes;
         it < ROCE_END(fabric->causes, fabric->cause_count); it++)
        for (uint32_t i = 0; i < it->point_count; i++)
            if (it->points[i] == point && it->severity > ROCE_SEVERITY_INFO)
                return true;
    return false;
}

/* The table of hosts has the loads of their points, so a brief report leaves those out. */
static void rank_points(const struct roce_report *report, struct roce_ranking *ranking)
{
    const struct roce_fabric *fabric = report->fabric;

    for (size_t i = 0; i < fabric->point_count; i++) {
        const struct roce_point_view *it = &fabric->points[i];
        bool is_named = is_named_by_cause(fabric, i);
        uint64_t bytes = ROCE_MAX(it->directions[0].wire_bytes, it->directions[1].wire_bytes);

        if (!it->point->snapshot->port_count &&
            (!report->brief || (!it->has_host && (bytes || it->xoff))))
            roce_ranking_offer(ranking, roce_place_score(2U * is_named + (it->xoff > 0), bytes), i);
    }
    roce_ranking_sort(ranking);
}

void roce_text_points(struct page *page, const struct roce_report *report)
{
    static const struct column columns[] = {
        {"Point", COLUMN_LEFT | COLUMN_YIELDS},
        {"Host", COLUMN_LEFT | COLUMN_OPTIONAL},
        {"Clock", 0},
        {"Link", COLUMN_OPTIONAL | COLUMN_SPARE},
        {"One way", COLUMN_OPTIONAL},
        {"Use", COLUMN_OPTIONAL},
        {"Other way", COLUMN_OPTIONAL},
        {"Use", COLUMN_OPTIONAL},
        {"All ways", COLUMN_OPTIONAL},
        {"XOFF", COLUMN_OPTIONAL},
        {"Missed", COLUMN_OPTIONAL},
    };
    struct roce_ranking ranking;
    if (!roce_has_points(report))
        return;
    if (!roce_ranking_init(
            &ranking, ROCE_MIN(report->fabric->point_count, row_limit(report, BRIEF_POINTS)))) {
        page->printer->error = ENOMEM;
        return;
    }
    rank_points(report, &ranking);
    if (ranking.count > 0) {
        roce_text_places_heading(page, report->brief ? "Points in the fabric" : "Points", &ranking);
        roce_table(page, columns, ROCE_COUNT(columns), point_rows,
                   &(struct listing){report, &ranking});
    }
    roce_ranking_free(&ranking);
}

static void add_load(struct page *page, const struct roce_load *load, int64_t speed)
{
    struct roce_text use = use_text(load->mean_rate, speed);

    roce_page_add(page, "%s", roce_rate_text(load->mean_rate).text);
    if (*use.text != '-')
        roce_page_add(page, " (%s)", use.text);
}

void roce_text_load(struct page *page, const struct roce_report *report)
{
    const struct roce_snapshot *snapshot = report->scope.snapshot;
    const struct roce_point_view *view = report->fabric ? report->fabric->points : NULL;
    int64_t rate = roce_rate(snapshot->capture.bytes, roce_capture_duration(snapshot));

    if (roce_has_points(report) || rate <= 0 || roce_has_only_samples(snapshot))
        return;
    if (view && view->has_host) {
        roce_page_text(page, "Taken at", "the link of %s; of other hosts it shows only a part",
                       roce_address_text(&view->host).text);
    } else if (!view || view->direction_count == 1 || !report->fabric->host_count) {
        roce_page_text(page, "Load", "%s, in all directions together", roce_rate_text(rate).text);
    } else if (report->fabric->host_count > 2 || view->speed > 0) {
        add_load(page, &view->directions[0], view->speed);
        roce_page_add(page, " one way, and ");
        add_load(page, &view->directions[1], view->speed);
        roce_page_add(page, " the other");
        if (view->speed > 0)
            roce_page_add(page, ", on a link of %s", speed_text(view->speed).text);
        roce_page_end(page, "Load");
    }
}

void roce_text_clocks(struct page *page, const struct roce_report *report)
{
    const struct roce_fabric *fabric = report->fabric;
    const struct roce_point_view *furthest = NULL;
    size_t references = 0;

    for (size_t i = 0; roce_has_points(report) && i < fabric->point_count; i++) {
        const struct roce_point_view *it = &fabric->points[i];
        if (!it->has_clock || it->reference == i)
            references += it->point->snapshot->capture.rdma_packets > 0;
        else if (!furthest || llabs(it->clock_offset_ns) > llabs(furthest->clock_offset_ns))
            furthest = it;
    }
    if (furthest)
        roce_page_add(page, "aligned by shared packets; %s is furthest from %s, at %s%s",
                      furthest->point->name, fabric->points[furthest->reference].point->name,
                      clock_text(fabric, furthest).text, references > 1 ? "; " : "");
    if (references > 1)
        roce_page_add(page, "not aligned between %zu groups of points that share no packet",
                      references);
    roce_page_end(page, "Clocks");
}
