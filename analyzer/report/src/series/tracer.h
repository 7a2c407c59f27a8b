/*
 * Decides, in one pass, which connections' packets to keep. Every packet waits in a delay line,
 * so that when its fate is decided, the engine already knows what happened next: the run-up to a
 * loss is kept although it looked healthy at the time. A capture that fits the line loses nothing.
 *
 * A connection is traced while it holds a seat, which a clearly better one can take from it.
 */
#ifndef ROCE_REPORT_TRACER_H
#define ROCE_REPORT_TRACER_H

#include "report/selection.h"
#include "series/trace.h"

#define TRACER_DELAY (1 << 18) /* packets */

struct tracer;

/* NULL if memory is short. */
struct tracer *roce_tracer_create(const struct roce_selection *selection);
void roce_tracer_destroy(struct tracer *tracer);

void roce_tracer_add(struct tracer *tracer, const struct roce_engine *engine, roce_flow flow,
                     const struct point *point);
void roce_tracer_note(struct tracer *tracer, const struct roce_occurrence *occurrence);

/* Whether the connection is traced, or still has all its packets in the delay line. */
bool roce_tracer_covers(const struct tracer *tracer, const struct roce_connection *connection);

/* After the last packet: the trace that roce_tracer_drain() will complete, or NULL if none is left.
 */
const struct trace *roce_tracer_adopt(struct tracer *tracer,
                                      const struct roce_connection *connection);
void roce_tracer_drain(struct tracer *tracer);

#endif
