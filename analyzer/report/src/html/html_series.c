/* The series as columns of numbers. Times and counters are differences, which are short. */
#include "base/end.h"
#include "html/html.h"

static void write_signed(struct roce_printer *printer, const char *key, int64_t value)
{
    roce_json_raw(printer, key, value < 0 ? "-" : "");
    roce_json_uint(printer, NULL, value < 0 ? -(uint64_t)value : (uint64_t)value);
}

int64_t roce_html_origin(const struct timeline *timeline)
{
    if (timeline->count == 0)
        return 0;
    return bucket_start(timeline, &timeline->buckets[roce_timeline_main_run(timeline).first]);
}

void roce_html_start(struct roce_printer *printer, const struct timeline *timeline)
{
    write_signed(printer, "start_ns", roce_html_origin(timeline));
}

static void write_column(struct roce_printer *printer, const struct timeline *timeline,
                         enum timeline_column column)
{
    size_t end = timeline->count;
    while (end > 0 && timeline->buckets[end - 1].values[column] == 0)
        end--;
    if (end == 0)
        return;
    roce_json_array(printer, roce_column_name(column).text);
    for (size_t i = 0; i < end; i++)
        roce_json_uint(printer, NULL, timeline->buckets[i].values[column]);
    roce_json_end_array(printer);
}

void roce_html_timeline(struct roce_printer *printer, const struct timeline *timeline)
{
    struct bucket_run run = roce_timeline_main_run(timeline);
    int64_t previous = timeline->buckets[run.first].number;

    roce_json_object(printer, "timeline");
    write_signed(printer, "origin_ns", roce_html_origin(timeline));
    write_signed(printer, "width_ns", timeline->width_ns);
    roce_json_uint(printer, "main_first", run.first);
    roce_json_uint(printer, "main_end", run.end);
    roce_json_array(printer, "steps");
    for (size_t i = 0; i < timeline->count; i++) {
        write_signed(printer, NULL, timeline->buckets[i].number - previous);
        previous = timeline->buckets[i].number;
    }
    roce_json_end_array(printer);
    roce_json_object(printer, "columns");
    for (enum timeline_column column = 0; column < TIMELINE_COLUMNS; column++)
        write_column(printer, timeline, column);
    roce_json_end_object(printer);
    roce_json_end_object(printer);
}

void roce_html_pauses(struct roce_printer *printer, const struct pause_log *log, int64_t origin_ns)
{
    roce_json_object(printer, "stretches");
    roce_json_uint(printer, "total", log->total);
    write_signed(printer, "shortest_ns", log->shortest_ns);
    roce_json_array(printer, "priority_start_length");
    for (const struct pause_stretch *it = log->stretches; it < ROCE_END(log->stretches, log->count);
         it++) {
        roce_json_uint(printer, NULL, it->priority);
        write_signed(printer, NULL, it->start_ns - origin_ns);
        write_signed(printer, NULL, it->end_ns - it->start_ns);
    }
    roce_json_end_array(printer);
    roce_json_end_object(printer);
}

/* Four numbers each: steps of time, frame and PSN, then kind * 8 + CE * 4 + response * 2 + end. */
static void write_points(struct roce_printer *printer, const struct trace *trace, bool swapped,
                         int64_t origin_ns)
{
    struct point previous = {.time_ns = origin_ns};

    roce_json_array(printer, "points");
    for (const struct point *it = trace->points; it < ROCE_END(trace->points, trace->count); it++) {
        write_signed(printer, NULL, it->time_ns - previous.time_ns);
        write_signed(printer, NULL, (int64_t)(it->frame - previous.frame));
        write_signed(printer, NULL, (int64_t)it->psn - previous.psn);
        roce_json_uint(printer, NULL,
                       it->kind * 8U + it->is_marked * 4U + it->is_response * 2U +
                           (it->side != swapped));
        previous = *it;
    }
    roce_json_end_array(printer);
}

/* Three numbers for each bucket in use: from, to and how many. */
static void write_histogram(struct roce_printer *printer, const struct roce_engine *engine,
                            roce_flow flow, enum roce_latency_kind kind)
{
    struct roce_histogram histogram;
    bool known = roce_engine_histogram(engine, flow, kind, &histogram);

    roce_json_array(printer, kind == ROCE_LATENCY_ACK ? "ack_latency" : "read_latency");
    for (unsigned i = 0; known && i < ROCE_LATENCY_BUCKETS; i++) {
        if (histogram.buckets[i] == 0)
            continue;
        write_signed(printer, NULL, roce_histogram_bucket_start(i));
        write_signed(printer, NULL, roce_histogram_bucket_start(i + 1));
        roce_json_uint(printer, NULL, histogram.buckets[i]);
    }
    roce_json_end_array(printer);
}

void roce_html_graph(struct roce_printer *printer, const struct roce_series *series,
                     const struct roce_connection *connection, const struct trace *trace)
{
    roce_json_object(printer, "offered"); /* in the order of the kinds' numbers */
    for (enum point_kind kind = 0; kind < POINT_KINDS; kind++)
        roce_json_uint(printer, roce_point_kind_name(kind), trace->offered[kind]);
    roce_json_end_object(printer);
    write_points(printer, trace, trace->flows[0] != connection->flows[0],
                 roce_html_origin(&series->timeline));
    roce_json_array(printer, "ends");
    for (size_t end = 0; end < 2; end++) {
        roce_json_object(printer, NULL);
        for (enum roce_latency_kind kind = 0; kind < ROCE_LATENCY_KINDS; kind++)
            write_histogram(printer, series->engine, connection->flows[end], kind);
        roce_json_end_object(printer);
    }
    roce_json_end_array(printer);
}
