#include "series/series.h"

#include <stdlib.h>

struct roce_series *roce_series_create(enum roce_series_depth depth,
                                       const struct roce_selection *selection)
{
    struct roce_series *series = calloc(1, sizeof *series);
    if (!series || depth < ROCE_SERIES_PACKETS)
        return series;
    series->tracer = roce_tracer_create(selection);
    if (series->tracer)
        return series;
    free(series);
    return NULL;
}

void roce_series_destroy(struct roce_series *series)
{
    if (series)
        roce_tracer_destroy(series->tracer);
    free(series);
}

void roce_series_add(struct roce_series *series, const struct roce_engine *engine,
                     const struct roce_packet *packet, const struct roce_verdict *verdict)
{
    if (packet->kind == ROCE_KIND_PAUSE) {
        roce_pause_log_add(&series->pauses, &series->timeline, packet, verdict);
        return;
    }
    if (verdict->flags & ROCE_VERDICT_DUPLICATE)
        return;
    if (packet->kind == ROCE_KIND_TRANSPORT || verdict->framing.flags & ROCE_FRAMING_IWARP)
        roce_timeline_count(&series->timeline, packet, verdict);
    if (!series->tracer || !verdict->flow)
        return;

    struct point points[POINTS_PER_PACKET];
    size_t count = roce_points_of(packet, verdict, points);
    for (size_t i = 0; i < count; i++)
        roce_tracer_add(series->tracer, engine, verdict->flow, &points[i]);
}

void roce_series_note(struct roce_series *series, const struct roce_occurrence *occurrence)
{
    if (series->tracer)
        roce_tracer_note(series->tracer, occurrence);
}

void roce_series_finish(struct roce_series *series, const struct roce_engine *engine,
                        const struct roce_scope *scope)
{
    series->engine = engine;
    roce_pause_log_finish(&series->pauses, &series->timeline);
    roce_timeline_sort(&series->timeline);
    if (series->tracer) {
        series->out_of_memory = !roce_feature_connections(series, scope);
    } else {
        /* A table has a row for each empty bucket too; the page fills those in by itself. */
        roce_timeline_fit(&series->timeline);
    }
}
