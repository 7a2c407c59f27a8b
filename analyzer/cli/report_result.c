#include "report_result.h"

static void join_windows(struct roce_window_view *sum, const struct points *points)
{
    *sum = points->analyses[0]->view;
    for (size_t i = 1; i < points->count; i++)
        roce_capture_counts_add(&sum->whole, &points->analyses[i]->view.whole);
}

static struct roce_scope find_scope(struct report_result *result, const struct points *points,
                                    const struct settings *settings)
{
    if (!window_narrows(&settings->window))
        return roce_scope_of(result->fabric->snapshot, &settings->selection);
    if (points->count == 1)
        return points->analyses[0]->scope;
    join_windows(&result->window, points);
    return roce_scope_of_window(result->fabric->snapshot, &settings->selection, &result->window);
}

static void list_point_series(struct report_result *result, const struct points *points)
{
    struct roce_report *report = &result->report;

    report->point_series = result->point_series;
    for (size_t i = 0; i < points->count && report->point_series_count < ROCE_SERIES_POINTS; i++) {
        const struct analysis *analysis = points->analyses[i];

        if (!analysis || !analysis->series)
            continue;
        roce_series_finish(analysis->series, &analysis->scope);
        result->point_series[report->point_series_count++] =
            (struct roce_point_series){(uint32_t)i, analysis->scope, analysis->series};
    }
}

/* False if memory is short. */
static bool finish_series(struct report_result *result, const struct points *points,
                          const struct request *request)
{
    struct roce_series *series =
        points->count == 1 && points->analyses[0] ? points->analyses[0]->series : NULL;

    if (!series) {
        list_point_series(result, points);
        series = result->empty_series =
            roce_series_create(request->depth, &request->graphed, &request->settings->decode);
        if (result->report.point_series_count < points->count)
            notice("%zu of the %zu points have no series over time: summaries have none, nor do "
                   "points after the first %d",
                   points->count - result->report.point_series_count, points->count,
                   ROCE_SERIES_POINTS);
    }
    if (series)
        roce_series_finish(series, &result->report.scope);
    result->series = series;
    return series != NULL;
}

bool report_result_make(struct report_result *result, const struct points *points,
                        const struct given_dumps *dumps, const struct request *request)
{
    struct roce_report *report = &result->report;

    report->fabric = result->fabric =
        roce_fabric_with_nics(points->all, points->count, dumps->nics, dumps->nic_count);
    report->inputs = points->inputs;
    if (result->fabric)
        report->scope = find_scope(result, points, request->settings);
    if (report->scope.window && !report_window_lies_in_capture(report->scope.window)) {
        conclude_inputs(&points->inputs); /* the reason may be that the capture ended early */
        return false;
    }
    if (result->fabric &&
        (request->depth == ROCE_SERIES_NONE || finish_series(result, points, request)))
        return true;
    fail("out of memory");
    return false;
}

void report_result_free(struct report_result *result)
{
    roce_series_destroy(result->empty_series);
    roce_fabric_free(result->fabric);
}
