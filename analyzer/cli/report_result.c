#include "report_result.h"

#include "interrupt.h"
#include "paths.h"
#include "shortage.h"

/* With fewer, the arrays for the fabric take too little memory to be worth making room for. */
#define MANY_CONNECTIONS 50000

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

static void add_series(struct report_result *result, uint32_t point,
                       const struct analysis *analysis)
{
    if (!analysis || !analysis->series)
        return;
    roce_series_finish(analysis->series, &analysis->scope);
    result->point_series[result->report.point_series_count++] =
        (struct roce_point_series){point, analysis->scope, analysis->series};
}

static bool has_series(const struct report_result *result, uint32_t point)
{
    for (size_t i = 0; i < result->report.point_series_count; i++)
        if (result->point_series[i].point == point)
            return true;
    return false;
}

/* Which points matter shows only once all are read. If this fails, the point has no series. */
static void reread(struct report_result *result, struct reading *reading, uint32_t point,
                   const struct points *points, const struct request *request)
{
    struct request again = *request;

    again.is_for_series = true;
    for (size_t place = 0; place < points->outcome_count; place++) {
        const struct reading *first = &points->outcomes[place].reading;
        const struct group *group = &request->groups->all[place];

        for (size_t i = 0; i < first->point_count; i++)
            if (first->analyses[i] == points->analyses[point] &&
                can_be_reread(group->paths, group->count) &&
                reading_run(reading, &again, place, request->settings->threads))
                add_series(result, point, reading->analyses[i]);
    }
}

static void list_point_series(struct report_result *result, const struct points *points,
                              const struct request *request)
{
    const struct roce_fabric *fabric = result->fabric;
    struct roce_report *report = &result->report;

    report->point_series = result->point_series;
    for (uint32_t i = 0; i < points->count && report->point_series_count < ROCE_SERIES_POINTS; i++)
        add_series(result, i, points->analyses[i]);
    for (size_t i = 0; i < ROCE_MIN(fabric->cause_count, ROCE_SERIES_CAUSES); i++) {
        const struct roce_cause *cause = &fabric->causes[i];

        if (cause->point_count && !has_series(result, cause->points[0]) && !was_interrupted())
            reread(result, &result->rereadings[i], cause->points[0], points, request);
    }
}

/* False if memory is short. */
static bool finish_series(struct report_result *result, const struct points *points,
                          const struct request *request)
{
    struct roce_series *series =
        points->count == 1 && points->analyses[0] ? points->analyses[0]->series : NULL;

    if (!series) {
        list_point_series(result, points, request);
        series = result->empty_series =
            roce_series_create(request->depth, &request->graphed, &request->settings->decode);
        if (result->report.point_series_count < points->count)
            notice("%zu of the %zu points have no series over time: summaries have none, nor do "
                   "points after the first %d but those of the worst causes",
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

    if (points->count && points->all->snapshot->connection_count >= MANY_CONNECTIONS)
        return_freed_memory();
    report->fabric = result->fabric = roce_fabric_with_nics(
        points->all, points->count, dumps->nics, dumps->nic_count, points->inputs.ignored);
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

bool report_result_answer(struct report_result *result, const struct roce_log *log)
{
    if (!log)
        return true;
    result->report.log = result->log =
        roce_answer_log(roce_log_contents(log), &result->report.scope, result->fabric);
    if (!result->log)
        fail("out of memory");
    return result->log != NULL;
}

void report_result_free(struct report_result *result)
{
    for (size_t i = 0; i < ROCE_SERIES_CAUSES; i++)
        reading_discard(&result->rereadings[i]);
    roce_log_answers_free(result->log);
    roce_series_destroy(result->empty_series);
    roce_fabric_free(result->fabric);
}
