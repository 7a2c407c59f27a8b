/* The series as their formats read them. */
#ifndef ROCE_REPORT_SERIES_INTERNAL_H
#define ROCE_REPORT_SERIES_INTERNAL_H

#include "report/series.h"
#include "series/pause_log.h"
#include "series/tracer.h"

#define GRAPHS         48
#define RANKED_ROWS    200 /* of those that lost most time, that had most mishaps, and the busiest */
#define NAMED_ROWS     100
#define FEATURED_LIMIT (3 * RANKED_ROWS + NAMED_ROWS)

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

/* The order of the page's table: the worst finding decides, and then the resends and NAKs. */
uint64_t roce_mishap_score(const struct roce_connection *connection);

/* Fills `featured`, and drains the tracer. False if memory is short. */
bool roce_feature_connections(struct roce_series *series, const struct roce_scope *scope);

#endif
