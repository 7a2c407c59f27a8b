/* Each batch has a ticket, counted from 0, and each stage serves the tickets one by one, in order.
 */
#ifndef ROCE_PIPELINE_TURNS_H
#define ROCE_PIPELINE_TURNS_H

#include <stdatomic.h>

#include "base/prefetch.h"
#include "engine/batch.h"
#include "pipeline/threads.h"

/* The shards are the stages from 0 on. */
enum roce_stage {
    ROCE_STAGE_TAKE = ROCE_SHARDS,
    ROCE_STAGE_PLACE, /* only for a stream that has several channels */
    ROCE_STAGE_LINKS,
    ROCE_STAGE_DELIVER,
    ROCE_STAGES,
};

struct roce_turn {
    uint64_t ticket;
    unsigned stage;
};

/* All zeros, but for `spins`, serves ticket 0. */
struct roce_turns {
    struct {
        _Alignas(ROCE_CACHE_LINE) _Atomic uint64_t ticket;
        _Atomic uint64_t unclaimed; /* the first ticket for which no thread has begun the shard */
    } serving[ROCE_STAGES];
    /* By ticket. Those that wait are consecutive, and one for each thread at most. */
    struct {
        _Alignas(ROCE_CACHE_LINE) struct roce_sleeper *_Atomic sleeper;
    } asleep[ROCE_MAX_THREADS];
    bool spins; /* before a thread goes to sleep */
};

/* For a stage that has served no ticket so far: this one is its first. */
void roce_turn_begin(struct roce_turns *turns, struct roce_turn turn);

/* Waits until a stage that is no shard serves the ticket. */
void roce_turn_await(struct roce_turns *turns, struct roce_turn turn);

/*
 * Waits for a shard to run, and returns false once all are done with the ticket. Rather than wait,
 * it gives out the turn of an earlier ticket, so that a fast thread relieves a slow one.
 */
bool roce_turn_await_shard(struct roce_turns *turns, uint64_t *ticket, struct roce_turn *turn);

/*
 * If the next ticket's thread has gone to sleep over this shard, the two trade tickets. So a busy
 * shard stays in one core's cache, and never waits for a thread to wake up. That is how this
 * function and the one above come to change `ticket`.
 */
void roce_turn_pass_shard(struct roce_turns *turns, uint64_t *ticket, struct roce_turn turn);

/* The stage is done with the ticket, and goes on to the next. */
void roce_turn_pass(struct roce_turns *turns, struct roce_turn turn);

#endif
