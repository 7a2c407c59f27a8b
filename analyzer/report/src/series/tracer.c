#include "series/tracer.h"

#include <stddef.h>
#include <stdlib.h>

#include "base/macros.h"
#include "report/ranking.h"

#define SEATS             128 /* in each league */
#define RIVALS            8   /* seats that one challenge looks at */
#define NAMED_PER_FINDING 4
#define NAMED_PER_POINT   24
#define NAMED_FLOWS       ((size_t)2 * SEATS)
#define INDEX_BITS        12
#define REVIEW_BITS       16
#define SEVERITY_SHIFT    60
#define CNPS_PER_MISHAP   64 /* CNPs are routine, and mostly break ties */

/* Half of the delay, so that each review sees well ahead of the packets that it decides on. */
#define REVIEW_PERIOD (TRACER_DELAY / 2)

/* A review costs as much as several packets, and a fabric may have a new flow in every one. */
#define HEALTHY_REVIEWS (REVIEW_PERIOD / 8)

enum league {
    LEAGUE_NAMED, /* the first with each kind of trouble, which findings link to */
    LEAGUE_TROUBLED,
    LEAGUE_BUSY,
    LEAGUES,
};

/* Some are left for roce_tracer_adopt(), even if each seat has a trace of its own. */
#define TRACES ((size_t)(LEAGUES + 1) * SEATS)

struct holder {
    unsigned leagues; /* a bit for each in which it has a seat */
    struct trace trace;
};

struct seat {
    struct holder *holder;
    uint64_t score; /* when last looked at; scores only grow */
};

struct review {
    roce_flow flow;
    uint32_t period;
    bool saw_trouble;
};

struct delayed {
    roce_flow flow;
    struct point point;
};

struct tracer {
    const struct roce_selection *selection;
    uint64_t added;
    size_t healthy_reviews; /* in this period */
    size_t hand;            /* where the next challenge starts */
    size_t named_count;
    roce_flow named[NAMED_FLOWS];
    uint8_t named_by_finding[ROCE_FINDING_KIND_COUNT];
    uint8_t named_by_point[POINT_KINDS];
    struct seat seats[LEAGUES][SEATS];
    size_t holders_used;
    size_t free_count;
    struct holder *free[TRACES];
    struct entry {
        roce_flow flow;
        struct holder *holder;
    } index[1 << INDEX_BITS];
    struct review reviews[1 << REVIEW_BITS]; /* a cache; a miss costs only another review */
    struct delayed line[TRACER_DELAY];
    struct holder holders[TRACES];
};

struct tracer *roce_tracer_create(const struct roce_selection *selection)
{
    struct tracer *tracer = calloc(1, sizeof *tracer);
    if (tracer)
        tracer->selection = selection;
    return tracer;
}

void roce_tracer_destroy(struct tracer *tracer)
{
    free(tracer);
}

static size_t hash_of(roce_flow flow, unsigned bits)
{
    return flow * UINT64_C(0x9E3779B97F4A7C15) >> (64 - bits);
}

static size_t position_of(const struct tracer *tracer, roce_flow flow)
{
    size_t at = hash_of(flow, INDEX_BITS);
    while (tracer->index[at].flow && tracer->index[at].flow != flow)
        at = (at + 1) % ROCE_COUNT(tracer->index);
    return at;
}

static struct holder *holder_of(const struct tracer *tracer, roce_flow flow)
{
    return tracer->index[position_of(tracer, flow)].holder;
}

static void enter(struct tracer *tracer, struct holder *holder, roce_flow flow)
{
    if (flow)
        tracer->index[position_of(tracer, flow)] = (struct entry){flow, holder};
}

static void remove_entry(struct tracer *tracer, roce_flow flow)
{
    size_t at = position_of(tracer, flow);
    tracer->index[at] = (struct entry){0};
    /* Those behind it in the same cluster may have been pushed past it. */
    for (;;) {
        at = (at + 1) % ROCE_COUNT(tracer->index);
        struct entry moved = tracer->index[at];
        if (!moved.flow)
            return;
        tracer->index[at] = (struct entry){0};
        enter(tracer, moved.holder, moved.flow);
    }
}

static void release(struct tracer *tracer, struct holder *holder)
{
    for (size_t league = 0; holder->leagues && league < LEAGUES; league++)
        for (size_t i = 0; i < SEATS; i++)
            if (tracer->seats[league][i].holder == holder)
                tracer->seats[league][i] = (struct seat){0};
    for (size_t side = 0; side < 2; side++)
        if (holder->trace.flows[side])
            remove_entry(tracer, holder->trace.flows[side]);
    memset(holder, 0, offsetof(struct holder, trace.points));
    tracer->free[tracer->free_count++] = holder;
}

static struct holder *open_trace(struct tracer *tracer, const struct roce_connection *connection)
{
    struct holder *holder = tracer->free_count ? tracer->free[--tracer->free_count]
                                               : &tracer->holders[tracer->holders_used++];
    for (size_t side = 0; side < 2; side++) {
        holder->trace.flows[side] = connection->flows[side];
        enter(tracer, holder, connection->flows[side]);
    }
    return holder;
}

/* The connection's trace, if any. Its halves may have been paired since that was opened. */
static struct holder *unite(struct tracer *tracer, const struct roce_connection *connection)
{
    struct holder *first = holder_of(tracer, connection->flows[0]);
    struct holder *second = holder_of(tracer, connection->flows[1]);
    if (first == second || !connection->flows[1])
        return first;

    bool first_stays = first && (!second || first->trace.count >= second->trace.count);
    struct holder *stays = first_stays ? first : second;
    if (first && second)
        release(tracer, first_stays ? second : first);

    size_t free_side = stays->trace.flows[0] == connection->flows[first_stays ? 0 : 1];
    if (stays->trace.flows[free_side])
        remove_entry(tracer, stays->trace.flows[free_side]);
    stays->trace.flows[free_side] = connection->flows[first_stays ? 1 : 0];
    enter(tracer, stays, stays->trace.flows[free_side]);
    return stays;
}

/* An episode that is still under way has no severity yet, so mishaps count without one. */
static uint64_t trouble_score(const struct roce_connection *connection)
{
    struct roce_counters sum = roce_connection_counters(connection);
    uint64_t mishaps = sum.retransmitted_packets + sum.nak_sequence + sum.nak_rnr + sum.nak_fatal +
                       sum.out_of_order_packets + sum.icrc_bad;
    uint64_t severity = connection->severity >= ROCE_SEVERITY_WARNING ? connection->severity : 0;
    return severity << SEVERITY_SHIFT | ROCE_MIN(mishaps * CNPS_PER_MISHAP + sum.cnp, UINT32_MAX);
}

static bool is_named(const struct tracer *tracer, roce_flow flow)
{
    for (size_t i = 0; i < tracer->named_count; i++)
        if (tracer->named[i] == flow)
            return true;
    return false;
}

/* False if the flow has been named before, or its kind's quota is used up. */
static bool name_flow(struct tracer *tracer, roce_flow flow, uint8_t *used, uint8_t quota)
{
    if (!flow || *used == quota || tracer->named_count == NAMED_FLOWS || is_named(tracer, flow))
        return false;
    ++*used;
    tracer->named[tracer->named_count++] = flow;
    return true;
}

static uint64_t score_in(const struct tracer *tracer, enum league league,
                         const struct roce_connection *connection)
{
    if (league == LEAGUE_TROUBLED)
        return trouble_score(connection);
    if (league == LEAGUE_BUSY)
        return roce_order_score(&roce_order_bytes, connection);
    return is_named(tracer, connection->flows[0]) || is_named(tracer, connection->flows[1]);
}

/* A narrow lead is not worth the history that the loser has gathered. */
static bool beats(uint64_t score, uint64_t rival)
{
    return score > rival + rival % (UINT64_C(1) << SEVERITY_SHIFT) / 4;
}

/* A seat that is free, or that has been freed for this score; else NULL. */
static struct seat *win_seat(struct tracer *tracer, const struct roce_engine *engine,
                             enum league league, uint64_t score)
{
    size_t rivals = league == LEAGUE_NAMED ? SEATS : RIVALS;
    struct seat *weakest = NULL;
    for (size_t i = 0; i < rivals; i++) {
        struct seat *seat = &tracer->seats[league][(tracer->hand + i) % SEATS];
        if (!weakest || seat->score < weakest->score)
            weakest = seat;
    }
    tracer->hand += RIVALS - 1;
    if (!weakest->holder)
        return weakest;
    if (!beats(score, weakest->score))
        return NULL;

    struct roce_connection rival;
    struct holder *holder = weakest->holder;
    bool exists = roce_engine_connection(engine, holder->trace.flows[0], &rival);
    weakest->score = exists ? score_in(tracer, league, &rival) : 0;
    if (!beats(score, weakest->score))
        return NULL;
    *weakest = (struct seat){0};
    holder->leagues &= ~(1U << league);
    if (!holder->leagues)
        release(tracer, holder);
    return weakest;
}

static void review(struct tracer *tracer, const struct roce_engine *engine, roce_flow flow)
{
    struct roce_connection connection;
    if (!roce_engine_connection(engine, flow, &connection) ||
        !roce_selection_matches(tracer->selection, &connection))
        return;

    struct holder *holder = unite(tracer, &connection);
    for (enum league league = 0; league < LEAGUES; league++) {
        uint64_t score = score_in(tracer, league, &connection);
        if (score == 0 || (holder && holder->leagues >> league & 1))
            continue;
        struct seat *seat = win_seat(tracer, engine, league, score);
        if (!seat)
            continue;
        if (!holder)
            holder = open_trace(tracer, &connection);
        holder->leagues |= 1U << league;
        *seat = (struct seat){holder, score};
    }
}

/* Each flow once a period, and once more at its first trouble. */
static bool review_is_due(struct tracer *tracer, const struct delayed *oldest)
{
    struct review *last = &tracer->reviews[hash_of(oldest->flow, REVIEW_BITS)];
    uint32_t period = (uint32_t)(tracer->added / REVIEW_PERIOD);
    bool trouble = point_is_trouble(&oldest->point);

    if (tracer->added % REVIEW_PERIOD == 0)
        tracer->healthy_reviews = 0;
    if (last->flow == oldest->flow && last->period == period && last->saw_trouble >= trouble)
        return false;
    if (!trouble && tracer->healthy_reviews++ >= HEALTHY_REVIEWS &&
        !roce_selection_narrows(tracer->selection))
        return false;
    *last = (struct review){oldest->flow, period, trouble};
    return true;
}

static void deliver(struct tracer *tracer, struct delayed *delayed)
{
    struct holder *holder = holder_of(tracer, delayed->flow);
    if (!holder)
        return;
    delayed->point.side = delayed->flow == holder->trace.flows[1];
    roce_trace_add(&holder->trace, &delayed->point);
}

void roce_tracer_add(struct tracer *tracer, const struct roce_engine *engine, roce_flow flow,
                     const struct point *point)
{
    struct delayed *oldest = &tracer->line[tracer->added % TRACER_DELAY];
    if (oldest->flow) {
        if (review_is_due(tracer, oldest))
            review(tracer, engine, oldest->flow);
        deliver(tracer, oldest);
    }
    *oldest = (struct delayed){flow, *point};
    tracer->added++;
    /* Findings list the episodes that began first, and the listener hears only when they end. */
    if (point->kind >= POINT_CNP &&
        name_flow(tracer, flow, &tracer->named_by_point[point->kind], NAMED_PER_POINT))
        review(tracer, engine, flow);
}

void roce_tracer_note(struct tracer *tracer, const struct roce_occurrence *occurrence)
{
    if (name_flow(tracer, occurrence->flow, &tracer->named_by_finding[occurrence->kind],
                  NAMED_PER_FINDING))
        tracer->reviews[hash_of(occurrence->flow, REVIEW_BITS)].flow = 0;
}

bool roce_tracer_covers(const struct tracer *tracer, const struct roce_connection *connection)
{
    return tracer->added <= TRACER_DELAY || holder_of(tracer, connection->flows[0]) ||
           holder_of(tracer, connection->flows[1]) ||
           connection->first_frame >= tracer->line[tracer->added % TRACER_DELAY].point.frame;
}

const struct trace *roce_tracer_adopt(struct tracer *tracer,
                                      const struct roce_connection *connection)
{
    struct holder *holder = unite(tracer, connection);
    if (!holder && (tracer->free_count > 0 || tracer->holders_used < TRACES))
        holder = open_trace(tracer, connection);
    return holder ? &holder->trace : NULL;
}

void roce_tracer_drain(struct tracer *tracer)
{
    for (uint64_t i = tracer->added - ROCE_MIN(tracer->added, TRACER_DELAY); i < tracer->added; i++)
        deliver(tracer, &tracer->line[i % TRACER_DELAY]);
    for (size_t i = 0; i < tracer->holders_used; i++)
        roce_trace_finish(&tracer->holders[i].trace);
}
