/* The series as their formats read them. */
#ifndef ROCE_REPORT_SERIES_INTERNAL_H
#define ROCE_REPORT_SERIES_INTERNAL_H

#include "report/series.h"
#include "series/pause_log.h"
#include "series/tracer.h"

#define GRAPHS         48
#define RANKED_ROWS    300 /* of the most troubled connections, and of the busiest */
#define NAMED_ROWS     100
#define FEATURED_LIMIT (2 * RANKED_ROWS + NAMED_ROWS)

/* A connection that the page lists. */
struct featured {
    size_t index;              /* in the snapshot */
    const struct trace *trace; /* or NULL, if it gets no graph */
};

struct roce_series {
    struct tracer *tracer; /* NULL for a timeline alone */
    const struct roce_engine *engine;
    const struct roce_decode_options *decode;
    bool out_of_memory;
    size_t featured_count;
    struct featured featured[FEATURED_LIMIT]; /* the most wanted first */
    struct pause_log pauses;
    struct timeline timeline;
};

/* Fills `featured`, and drains the tracer. False if memory is short. */
bool roce_feature_connections(struct roce_series *series, const struct roce_scope *scope);

#endif
