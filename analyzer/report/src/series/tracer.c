#include "series/tracer.h"

#include <stdlib.h>

#include "base/prefetch.h"

#define NAMED_PER_FINDING 4
#define NAMED_PER_POINT   24
#define CNPS_PER_MISHAP   64 /* CNPs are routine, and mostly break ties */

/* A connection's number falls when earlier halves pair, so it is looked up anew this often. */
#define NUMBER_PERIOD (TRACER_DELAY / 2)

struct tracer *roce_tracer_create(const struct roce_selection *selection)
{
    struct tracer *tracer = calloc(1, sizeof *tracer);

    if (!tracer || !roce_candidates_init(&tracer->candidates)) {
        free(tracer);
        return NULL;
    }
    tracer->selection = selection;
    return tracer;
}

void roce_tracer_destroy(struct tracer *tracer)
{
    if (tracer)
        roce_candidates_destroy(&tracer->candidates);
    free(tracer);
}

static struct candidate *find(const struct tracer *tracer, roce_flow flow)
{
    uint32_t slot;

    return flow ? candidate_of(&tracer->candidates, flow, &slot) : NULL;
}

/* The guess is wrong after a collision, a pairing or an eviction. */
static inline struct candidate *candidate_in_line(const struct tracer *tracer, size_t at)
{
    const struct slab *slab = &tracer->candidates.slab;
    roce_flow flow = tracer->line[at].flow;
    struct candidate *guess = slab->slots ? slab_at(slab, tracer->slots[at]) : NULL;

    return guess && candidate_has(guess, flow) ? guess : find(tracer, flow);
}

/* Each kind of trouble has a quota, of which `used` is gone. */
static void name_candidate(struct tracer *tracer, struct candidate *candidate, uint8_t *used,
                           uint8_t quota)
{
    if (candidate->scores[MERIT_NAMED] || *used == quota || tracer->named_count == TOP_K_SIZE)
        return;
    ++*used;
    tracer->named_count++;
    candidate->scores[MERIT_NAMED] = 1;
}

static void note_opening(struct tracer *tracer, roce_flow flow,
                         const struct roce_opened_event *opened)
{
    const struct roce_selection *selection = tracer->selection;
    struct candidate *candidate = roce_candidates_unite(&tracer->candidates, flow, 0);

    if (!candidate)
        return;
    candidate->host_selected |= roce_selection_has_host(selection, &opened->source) ||
                                roce_selection_has_host(selection, &opened->destination);
    candidate->qp_selected |=
        roce_selection_has_end(selection, opened->transport, &opened->destination, opened->qpn);
}

static void note_occurrence(struct tracer *tracer, const struct roce_occurrence *occurrence)
{
    struct candidate *candidate = find(tracer, occurrence->flow);

    if (!candidate)
        return;

    uint64_t *trouble = &candidate->scores[MERIT_TROUBLE];

    name_candidate(tracer, candidate, &tracer->named_by_finding[occurrence->kind],
                   NAMED_PER_FINDING);
    if (occurrence->severity >= ROCE_SEVERITY_WARNING)
        *trouble = ROCE_MAX(*trouble, (uint64_t)occurrence->severity << SEVERITY_SHIFT |
                                          (*trouble & COUNT_MASK));
}

void roce_tracer_follow(struct tracer *tracer, const struct roce_event *event)
{
    switch (event->kind) {
    case ROCE_EVENT_OPENED:
        note_opening(tracer, event->flow, &event->opened);
        break;
    case ROCE_EVENT_PAIRED:
        roce_candidates_unite(&tracer->candidates, event->flow, event->peer);
        break;
    case ROCE_EVENT_WITHDRAWN:
        roce_candidates_forget(&tracer->candidates, event->flow);
        break;
    case ROCE_EVENT_EVICTED:
        roce_candidates_forget(&tracer->candidates, event->evicted->flows[0]);
        break;
    case ROCE_EVENT_OCCURRENCE:
        note_occurrence(tracer, event->occurrence);
        break;
    default:
        break;
    }
}

static void score(struct tracer *tracer, size_t at)
{
    struct candidate *candidate = candidate_in_line(tracer, at);
    const struct point *point = &tracer->line[at].point;

    if (!candidate)
        return;
    candidate->scores[MERIT_BYTES] += tracer->lengths[at % TRACER_BLOCK];
    /* The CNP for a first mark may pass before its flow is known to belong to a connection. */
    if (ROCE_UNLIKELY(point->is_marked))
        name_candidate(tracer, candidate, &tracer->named_by_point[POINT_CNP], NAMED_PER_POINT);
    if (ROCE_LIKELY(point->kind < POINT_CNP))
        return;
    candidate->scores[MERIT_TROUBLE] += point_is_trouble(point) ? CNPS_PER_MISHAP : 1;
    /* Findings list the episodes that began first, and an occurrence comes only when one ends. */
    name_candidate(tracer, candidate, &tracer->named_by_point[point->kind], NAMED_PER_POINT);
}

static bool check_selection(const struct tracer *tracer, struct candidate *candidate)
{
    uint32_t period = 1 + (uint32_t)(tracer->released / NUMBER_PERIOD);

    if (!candidate->host_selected || !candidate->qp_selected || candidate->rejected_in == period)
        return false;
    if (!tracer->selection->number_count ||
        roce_selection_has_number(
            tracer->selection, roce_engine_connection_number(tracer->engine, candidate->flows[0])))
        return true;
    candidate->rejected_in = period;
    return false;
}

static inline void release_oldest(struct tracer *tracer, bool may_challenge)
{
    size_t at = tracer->released++ % TRACER_DELAY;
    struct delayed *delayed = &tracer->line[at];
    struct candidate *candidate = candidate_in_line(tracer, at);

    if (!candidate)
        return;
    if (may_challenge && candidate_clears_bar(&tracer->candidates, candidate) &&
        check_selection(tracer, candidate))
        roce_candidates_challenge(&tracer->candidates, candidate);
    if (candidate->trace) {
        delayed->point.side = delayed->flow == candidate->flows[1];
        roce_trace_add(candidate->trace, &delayed->point);
    }
}

/* Each loop asks for the memory that the next will read. */
static void score_block(struct tracer *tracer, size_t first)
{
    const struct candidates *candidates = &tracer->candidates;
    const struct table *table = &candidates->by_flow;

    for (size_t at = first; at < first + TRACER_BLOCK; at++)
        roce_prefetch(&table->entries[hash_of_flow(tracer->line[at].flow) & table->mask]);
    for (size_t at = first; at < first + TRACER_BLOCK; at++)
        if (table_guess(table, hash_of_flow(tracer->line[at].flow), &tracer->slots[at]))
            roce_prefetch(slab_at(&candidates->slab, tracer->slots[at]));
    for (size_t at = first; at < first + TRACER_BLOCK; at++)
        score(tracer, at);
}

static void release_block(struct tracer *tracer, size_t first)
{
    const struct slab *slab = &tracer->candidates.slab;

    for (size_t at = first; slab->slots && at < first + TRACER_BLOCK; at++) {
        roce_prefetch(&tracer->line[at]);
        roce_prefetch(slab_at(slab, tracer->slots[at]));
    }
    for (size_t i = 0; i < TRACER_BLOCK; i++)
        release_oldest(tracer, true);
}

void roce_tracer_advance(struct tracer *tracer)
{
    if (tracer->added > 0)
        score_block(tracer, (tracer->added - TRACER_BLOCK) % TRACER_DELAY);
    if (tracer->added >= TRACER_DELAY)
        release_block(tracer, tracer->released % TRACER_DELAY);
}

bool roce_tracer_covers(const struct tracer *tracer, const struct roce_connection *connection)
{
    const struct candidate *candidate = find(tracer, connection->flows[0]);

    return !tracer->released || (candidate && candidate->trace) ||
           connection->first_frame >= tracer->line[tracer->released % TRACER_DELAY].point.frame;
}

const struct trace *roce_tracer_adopt(struct tracer *tracer,
                                      const struct roce_connection *connection)
{
    struct candidate *candidate =
        roce_candidates_unite(&tracer->candidates, connection->flows[0], connection->flows[1]);

    if (!candidate)
        return NULL;
    roce_candidates_give_trace(&tracer->candidates, candidate);
    return candidate->trace;
}

void roce_tracer_drain(struct tracer *tracer)
{
    while (tracer->released < tracer->added)
        release_oldest(tracer, false);
    for (size_t i = 0; i < tracer->candidates.traces_used; i++)
        roce_trace_finish(&tracer->candidates.traces[i]);
}
