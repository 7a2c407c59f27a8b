/* The text report reads top down: what the capture is, what is wrong, then the detail. */
#include <errno.h>

#include "text.h"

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
        roce_text_time(page, troubled->ranking->count > 0 ? troubled : busiest);
    }
}

static void write_sections(struct page *page, const struct roce_report *report,
                           const struct listing *lists)
{
    roce_text_capture(page, report);
    roce_text_no_rdma(page, report);
    roce_text_selection(page, report);
    roce_text_findings(page, report);
    write_connections(page, lists);
    if (!roce_text_storage(page, report))
        page->printer->error = ENOMEM;
    roce_text_pauses(page, report);
    roce_text_ecn(page, &lists[LIST_CONGESTED]);
    roce_text_dcbx(page, report);
    roce_text_verbs(page, report);
}

void roce_report_text(struct roce_printer *printer, const struct roce_report *report)
{
    struct roce_ranking_request requests[LIST_COUNT] = {
        [LIST_BUSIEST] = {.order = report->order ? report->order : &roce_order_bytes},
        [LIST_TROUBLED] = {.order = &roce_order_trouble, .skip_zero = true},
        [LIST_CONGESTED] = {.order = &by_congestion, .skip_zero = true},
    };
    if (!roce_rank_scope(&report->scope, roce_text_top(report), requests, LIST_COUNT)) {
        printer->error = ENOMEM;
        return;
    }
    struct listing lists[LIST_COUNT];
    for (size_t i = 0; i < LIST_COUNT; i++)
        lists[i] = (struct listing){report, &requests[i].ranking};

    struct page page = {.printer = printer, .color = report->color};
    write_sections(&page, report, lists);
    for (size_t i = 0; i < LIST_COUNT; i++)
        roce_ranking_free(&requests[i].ranking);
}
