/* The text report reads top down: what is wrong, where, what the capture is, then the detail. */
#include <errno.h>

#include "jobs.h"
#include "nic_sections.h"
#include "report/contents.h"
#include "sampling.h"
#include "text.h"

#define BRIEF_CONNECTIONS 4

enum list {
    LIST_BUSIEST,
    LIST_TROUBLED,
    LIST_CONGESTED,
    LIST_COUNT,
};

static uint64_t congestion_score(const struct roce_connection *connection)
{
    uint64_t score = 0;
    for (size_t end = 0; end < ROCE_COUNT(connection->ends); end++)
        score += connection->ends[end].counters.ecn_ce + connection->ends[end].counters.cnp;
    return score;
}

static const struct roce_order by_congestion = {.name = "congestion", .score = congestion_score};

static void write_connections(struct page *page, const struct listing *lists)
{
    const struct listing *busiest = &lists[LIST_BUSIEST];
    const struct listing *troubled = &lists[LIST_TROUBLED];

    if (busiest->ranking->offered == 1) {
        roce_text_connection(page, busiest->report, busiest->ranking->ranks[0].index);
    } else if (busiest->ranking->offered > 1) {
        roce_text_troubled(page, troubled);
        roce_text_busiest(page, busiest);
        if (!busiest->report->brief)
            roce_text_time(page, troubled->ranking->count > 0 ? troubled : busiest);
    }
}

static void write_detail(struct page *page, const struct roce_report *report,
                         const struct listing *lists)
{
    if (!roce_text_queues(page, report))
        page->printer->error = ENOMEM;
    roce_text_pauses(page, report);
    roce_text_ecn(page, &lists[LIST_CONGESTED]);
    roce_text_dcbx(page, report);
    roce_text_verbs(page, report);
}

/* Why nothing was analysed is the answer then, and what the capture holds is the evidence. */
static void write_unanalysed(struct page *page, const struct roce_report *report,
                             const struct listing *lists)
{
    roce_text_capture(page, report);
    roce_text_trust(page, report);
    roce_text_no_rdma(page, report);
    roce_text_ports(page, report);
    roce_text_selection(page, &lists[LIST_BUSIEST]);
    roce_text_findings(page, report, roce_text_verdict(page, report).findings);
    roce_text_counters(page, report);
    write_detail(page, report, lists);
}

static void write_counters_alone(struct page *page, const struct roce_report *report)
{
    roce_text_verdict(page, report);
    roce_text_counters(page, report);
}

static void write_more(struct page *page, const struct roce_report *report)
{
    page->is_apart = true;
    page->margin = 0;
    roce_page_add(page, "-v adds each finding in full, the connections, %spauses and congestion.",
                  report->scope.snapshot->queue_count ? "storage queues, " : "");
    roce_page_end_styled(page, NULL, ROCE_STYLE_FAINT);
}

static void write_sections(struct page *page, const struct roce_report *report,
                           const struct listing *lists)
{
    bool narrows = roce_selection_narrows(report->scope.selection);
    bool by_host = report->scope.selection->host_count > 0;

    roce_text_selection(page, &lists[LIST_BUSIEST]);
    if (by_host)
        roce_text_hosts(page, report);
    struct told told = roce_text_verdict(page, report);
    roce_text_rules(page, report);
    if (!roce_text_targets(page, report))
        page->printer->error = ENOMEM;
    if (narrows)
        write_connections(page, lists);
    bool is_of_job = (!report->brief || !narrows || by_host) && roce_text_jobs(page, report);
    if (!report->brief || !(narrows || is_of_job)) {
        if (!by_host)
            roce_text_hosts(page, report);
        roce_text_points(page, report);
        roce_text_ports(page, report);
    }
    roce_text_counters(page, report);
    roce_text_capture(page, report);
    if (!told.trust)
        roce_text_trust(page, report);
    if (report->brief) {
        write_more(page, report);
        return;
    }
    roce_text_findings(page, report, told.findings);
    if (!narrows)
        write_connections(page, lists);
    write_detail(page, report, lists);
}

void roce_report_text(struct roce_printer *printer, const struct roce_report *report)
{
    struct roce_ranking_request requests[LIST_COUNT] = {
        [LIST_BUSIEST] = {.order = report->order ? report->order : &roce_order_bytes},
        [LIST_TROUBLED] = {.order = &roce_order_trouble, .skip_zero = true},
        [LIST_CONGESTED] = {.order = &by_congestion, .skip_zero = true},
    };
    size_t rows = report->brief ? BRIEF_CONNECTIONS : roce_text_top(report);
    if (!roce_rank_scope(&report->scope, rows, requests, LIST_COUNT)) {
        printer->error = ENOMEM;
        return;
    }
    struct listing lists[LIST_COUNT];
    for (size_t i = 0; i < LIST_COUNT; i++)
        lists[i] = (struct listing){report, &requests[i].ranking};

    struct page page = {.printer = printer, .color = report->color, .width = report->width};
    struct roce_report in_full = *report;
    in_full.brief = false;
    roce_text_log(&page, report);
    if (roce_has_analysed(report->scope.snapshot))
        write_sections(&page, report, lists);
    else if (report->fabric && !report->fabric->point_count)
        write_counters_alone(&page, report);
    else
        write_unanalysed(&page, &in_full, lists);
    for (size_t i = 0; i < LIST_COUNT; i++)
        roce_ranking_free(&requests[i].ranking);
}
