/*
 * Decides, in one pass, which connections' packets to keep. A packet counts for its connection as
 * it enters a delay line, and is kept if that is among the top K when it leaves. So the run-up to a
 * loss is kept although it looked healthy at the time. A capture that fits the line loses nothing.
 */
#ifndef ROCE_REPORT_TRACER_H
#define ROCE_REPORT_TRACER_H

#include "report/selection.h"
#include "series/candidates.h"

#define TRACER_DELAY (1 << 18) /* packets */

/* Packets enter and leave in blocks, in whose loops the waits for memory overlap. */
#define TRACER_BLOCK 256

struct delayed {
    roce_flow flow;
    struct point point;
};

struct tracer {
    const struct roce_selection *selection;
    const struct roce_engine *engine; /* only for connections' numbers */
    uint64_t added;
    uint64_t released;
    size_t named_count;
    uint8_t named_by_finding[ROCE_FINDING_KIND_COUNT];
    uint8_t named_by_point[POINT_KINDS];
    uint32_t lengths[TRACER_BLOCK]; /* of the packets that are not yet scored */
    struct delayed line[TRACER_DELAY];
    uint32_t slots[TRACER_DELAY]; /* where each packet's candidate probably is */
    struct candidates candidates;
};

/* NULL if memory is short. */
struct tracer *roce_tracer_create(const struct roce_selection *selection);
void roce_tracer_destroy(struct tracer *tracer);

/* Scores the newest block, and releases the oldest if the line is full. */
void roce_tracer_advance(struct tracer *tracer);

/* The caller fills the point in where it lies, since a copy costs more than all else here. */
static inline struct point *tracer_add(struct tracer *tracer, roce_flow flow, uint32_t length)
{
    if (ROCE_UNLIKELY(tracer->added % TRACER_BLOCK == 0))
        roce_tracer_advance(tracer);
    tracer->lengths[tracer->added % TRACER_BLOCK] = length;

    struct delayed *newest = &tracer->line[tracer->added++ % TRACER_DELAY];

    newest->flow = flow;
    return &newest->point;
}

/* The events about connections that roce_tracer_follow() takes. */
#define TRACER_EVENTS                                                                              \
    (ROCE_EVENT_BIT(ROCE_EVENT_OPENED) | ROCE_EVENT_BIT(ROCE_EVENT_PAIRED) |                       \
     ROCE_EVENT_BIT(ROCE_EVENT_WITHDRAWN) | ROCE_EVENT_BIT(ROCE_EVENT_EVICTED) |                   \
     ROCE_EVENT_BIT(ROCE_EVENT_OCCURRENCE))

void roce_tracer_follow(struct tracer *tracer, const struct roce_event *event);

/* Whether the connection is traced, or still has all its packets in the delay line. */
bool roce_tracer_covers(const struct tracer *tracer, const struct roce_connection *connection);

/* After the last packet: the trace that roce_tracer_drain() completes, or NULL if none is left. */
const struct trace *roce_tracer_adopt(struct tracer *tracer,
                                      const struct roce_connection *connection);
void roce_tracer_drain(struct tracer *tracer);

#endif
