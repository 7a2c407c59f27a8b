/* Each batch has a ticket, counted from 0, and each stage serves the tickets one by one, in order.
 */
#ifndef ROCE_PIPELINE_TURNS_H
#define ROCE_PIPELINE_TURNS_H

#include <semaphore.h>
#include <stdatomic.h>

#include "base/prefetch.h"
#include "engine/batch.h"
#include "pipeline/threads.h"

/* The shards are the stages from 0 on. */
enum roce_stage {
    ROCE_STAGE_TAKE = ROCE_SHARDS,
    ROCE_STAGE_LINKS,
    ROCE_STAGE_DELIVER,
    ROCE_STAGES,
};

#define ROCE_STAGE_BIT(stage) (UINT32_C(1) << (stage))
#define ROCE_SHARD_STAGES     (ROCE_STAGE_BIT(ROCE_SHARDS) - 1)

struct roce_turns {
    struct {
        _Alignas(ROCE_CACHE_LINE) _Atomic uint64_t ticket;
    } serving[ROCE_STAGES];
    /* By ticket. Those that wait are consecutive, and one for each thread at most. */
    struct roce_sleeper {
        _Alignas(ROCE_CACHE_LINE) atomic_bool is_asleep;
        sem_t bell;
    } sleepers[ROCE_MAX_THREADS];
    bool spins; /* before a thread goes to sleep */
};

void roce_turns_init(struct roce_turns *turns, bool spins);
void roce_turns_destroy(struct roce_turns *turns);

/* Waits until one of the stages, given as bits, serves the ticket, and returns that stage. */
unsigned roce_turn_await(struct roce_turns *turns, uint64_t ticket, uint32_t stages);

/* The ticket is done with the stage, which goes on to the next. */
void roce_turn_pass(struct roce_turns *turns, uint64_t ticket, unsigned stage);

#endif
