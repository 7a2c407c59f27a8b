/* The series of each point that has any. The page shows one such view at a time. */
#include <errno.h>
#include <stdlib.h>

#include "html/html.h"
#include "internal.h"

/* The timelines of all points together have at most so many buckets. */
#define SHARED_BUCKETS ((size_t)4 * TIMELINE_BUCKETS)

/* A point numbers its connections by itself, and may have their ends the other way round. */
struct graphed {
    const struct trace *trace;
    struct roce_connection own;
    bool is_found;
    bool is_reversed;
    size_t index; /* in the report's snapshot */
};

static bool is_same_end(const struct roce_end *own, const struct roce_end *merged, bool iwarp)
{
    bool same_number =
        iwarp ? own->source_port == merged->source_port : own->qpn < 0 || own->qpn == merged->qpn;
    return same_number && roce_address_equal(&own->address, &merged->address);
}

static void try_match(struct graphed *it, const struct roce_connection *merged, size_t index)
{
    bool iwarp = it->own.transport == ROCE_TRANSPORT_IWARP;

    for (unsigned first = 0; first < 2 && !it->is_found; first++) {
        it->is_found = it->own.transport == merged->transport &&
                       is_same_end(&it->own.ends[0], &merged->ends[first], iwarp) &&
                       is_same_end(&it->own.ends[1], &merged->ends[!first], iwarp);
        it->is_reversed = first;
        it->index = index;
    }
}

/* Fills up to GRAPHS, and returns how many. */
static size_t list_graphed(const struct roce_report *report, const struct roce_point_series *view,
                           struct graphed *graphed)
{
    const struct roce_series *series = view->series;
    bool is_merged = view->scope.snapshot != report->scope.snapshot;
    struct roce_connection merged;
    size_t count = 0;

    for (size_t i = 0; i < series->featured_count && count < GRAPHS; i++) {
        const struct featured *it = &series->featured[i];
        if (!it->trace)
            continue;
        graphed[count] = (struct graphed){it->trace, .is_found = !is_merged, .index = it->index};
        roce_scope_connection(&view->scope, it->index, &graphed[count++].own);
    }
    for (size_t i = 0; is_merged && i < report->scope.snapshot->connection_count; i++) {
        roce_scope_connection(&report->scope, i, &merged);
        for (size_t j = 0; j < count && roce_selection_matches(report->scope.selection, &merged);
             j++)
            try_match(&graphed[j], &merged, i);
    }
    return count;
}

/* A view's connections may be in no other list of the page, so each graph brings its own. */
static void write_graph(struct roce_printer *printer, const struct roce_report *report,
                        const struct roce_point_series *view, const struct graphed *it)
{
    struct roce_connection listed;
    struct roce_connection drawn = it->own;

    roce_scope_connection(&report->scope, it->index, &listed);
    for (size_t end = 0; end < ROCE_COUNT(drawn.flows); end++)
        drawn.flows[end] = it->own.flows[end != it->is_reversed];
    roce_json_object(printer, NULL);
    roce_json_uint(printer, "packets", roce_connection_counters(&it->own).packets);
    roce_json_raw(printer, "connection", "");
    roce_json_listed_connection(printer, report, it->index, &listed);
    roce_html_graph(printer, view->series, &drawn, it->trace);
    roce_json_end_object(printer);
}

static void write_graphs(struct html_element *element, const struct roce_report *report,
                         const struct roce_point_series *view, size_t budget)
{
    struct roce_printer *printer = &element->printer;
    struct graphed *graphed = calloc(GRAPHS, sizeof *graphed);
    if (!graphed) {
        printer->error = ENOMEM;
        return;
    }
    size_t count = list_graphed(report, view, graphed);
    roce_json_array(printer, "graphs");
    for (size_t i = 0; i < count && html_length(element) <= budget; i++)
        if (graphed[i].is_found)
            write_graph(printer, report, view, &graphed[i]);
    roce_json_end_array(printer);
    free(graphed);
}

static void write_timeline(struct roce_printer *printer, const struct timeline *timeline,
                           size_t most_buckets)
{
    if (timeline->count <= most_buckets) {
        roce_html_timeline(printer, timeline);
        return;
    }
    struct timeline *wider = malloc(sizeof *wider);
    if (!wider) {
        printer->error = ENOMEM;
        return;
    }
    *wider = *timeline;
    roce_timeline_thin(wider, most_buckets);
    roce_html_timeline(printer, wider);
    free(wider);
}

void roce_html_views(struct html_element *element, const struct roce_report *report,
                     const struct roce_series *series, size_t budget)
{
    struct roce_printer *printer = &element->printer;
    const struct roce_point_series lone = {0, report->scope, series};
    const struct roce_point_series *views =
        report->point_series_count ? report->point_series : &lone;
    size_t count = ROCE_MAX(report->point_series_count, 1);

    roce_json_array(printer, "views");
    for (size_t i = 0; i < count; i++) {
        const struct timeline *timeline = &views[i].series->timeline;
        size_t used = ROCE_MIN(html_length(element), budget);

        if (views[i].series->out_of_memory)
            printer->error = ENOMEM;
        roce_json_object(printer, NULL);
        roce_json_known(printer, "point",
                        report->point_series_count ? (int64_t)views[i].point : ROCE_UNKNOWN);
        roce_html_start(printer, timeline);
        roce_html_pauses(printer, &views[i].series->pauses, roce_html_origin(timeline));
        write_timeline(printer, timeline, SHARED_BUCKETS / count);
        write_graphs(element, report, &views[i], used + (budget - used) / (count - i));
        roce_json_end_object(printer);
    }
    roce_json_end_array(printer);
}
