#include "turns.h"

#include <errno.h>
#include <semaphore.h>

#include "base/time.h"

/* About what it costs to sleep and be woken, and longer than most turns. */
#define SPIN_NS 50000

/* On the stack of a thread that sleeps. Whoever takes it off the list must ring. */
struct roce_sleeper {
    sem_t bell;
    uint64_t ticket; /* that it wakes up with */
};

struct wait {
    uint64_t ticket; /* that the thread carries */
    struct roce_turn turn;
};

/* An attempt returns whether the wait is over, and may fill in the turn. */
typedef bool attempt(struct roce_turns *turns, struct wait *wait);

static bool try_stage(struct roce_turns *turns, struct wait *wait)
{
    return turns->serving[wait->turn.stage].ticket == wait->ticket;
}

static bool claim(struct roce_turns *turns, struct roce_turn turn)
{
    _Atomic uint64_t *unclaimed = &turns->serving[turn.stage].unclaimed;

    return *unclaimed == turn.ticket &&
           atomic_compare_exchange_strong(unclaimed, &turn.ticket, turn.ticket + 1);
}

/* Owners go up through the shards and helpers come down, so they meet only at the end. */
static bool try_shards(struct roce_turns *turns, struct wait *wait)
{
    const uint64_t own = wait->ticket;
    bool all_done = true;

    for (unsigned i = 0; i < 2 * ROCE_SHARDS; i++) {
        const bool helps = i >= ROCE_SHARDS;
        const unsigned shard = helps ? 2 * ROCE_SHARDS - 1 - i : i;
        const struct roce_turn next = {turns->serving[shard].ticket, shard};

        all_done &= next.ticket > own;
        if ((helps ? next.ticket <= own : next.ticket == own) && claim(turns, next)) {
            wait->turn = next;
            return true;
        }
    }
    return all_done;
}

/* Leaves the core to its other hardware thread for a moment. */
static void relax(void)
{
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

static bool spin(struct roce_turns *turns, struct wait *wait, attempt *attempt_once)
{
    for (const int64_t until_ns = roce_steady_time() + SPIN_NS; roce_steady_time() < until_ns;
         relax())
        if (attempt_once(turns, wait))
            return true;
    return false;
}

/* It is listed before the last look, so whoever passes a turn after that look sees it. */
static bool doze(struct roce_turns *turns, struct wait *wait, attempt *attempt_once)
{
    struct roce_sleeper *_Atomic *listed = &turns->asleep[wait->ticket % ROCE_MAX_THREADS].sleeper;
    struct roce_sleeper self = {.ticket = wait->ticket};
    struct roce_sleeper *expected = &self;

    sem_init(&self.bell, 0, 0);
    *listed = &self;
    bool is_over = attempt_once(turns, wait);

    if (!is_over || !atomic_compare_exchange_strong(listed, &expected, NULL)) {
        while (sem_wait(&self.bell) != 0 && errno == EINTR)
            continue;
        wait->ticket = self.ticket;
    }
    sem_destroy(&self.bell);
    return is_over;
}

static void keep_trying(struct roce_turns *turns, struct wait *wait, attempt *attempt_once)
{
    bool is_over = attempt_once(turns, wait) || (turns->spins && spin(turns, wait, attempt_once));

    while (!is_over)
        is_over = doze(turns, wait, attempt_once);
}

void roce_turn_begin(struct roce_turns *turns, struct roce_turn turn)
{
    turns->serving[turn.stage].ticket = turn.ticket;
}

void roce_turn_await(struct roce_turns *turns, struct roce_turn turn)
{
    keep_trying(turns, &(struct wait){turn.ticket, turn}, try_stage);
}

bool roce_turn_await_shard(struct roce_turns *turns, uint64_t *ticket, struct roce_turn *turn)
{
    struct wait wait = {*ticket, {.stage = ROCE_STAGES}};

    keep_trying(turns, &wait, try_shards);
    *ticket = wait.ticket;
    *turn = wait.turn;
    return turn->stage != ROCE_STAGES;
}

/* NULL if the ticket's thread is awake. */
static struct roce_sleeper *take_sleeper(struct roce_turns *turns, uint64_t ticket)
{
    struct roce_sleeper *_Atomic *listed = &turns->asleep[ticket % ROCE_MAX_THREADS].sleeper;

    return *listed ? atomic_exchange(listed, NULL) : NULL;
}

static void ring(struct roce_sleeper *sleeper)
{
    if (sleeper)
        sem_post(&sleeper->bell);
}

/* The ticket's owner can be asleep too, if a helper has run its last shard. */
void roce_turn_pass(struct roce_turns *turns, struct roce_turn turn)
{
    turns->serving[turn.stage].unclaimed = turn.ticket + 1;
    turns->serving[turn.stage].ticket = turn.ticket + 1;
    ring(take_sleeper(turns, turn.ticket));
    ring(take_sleeper(turns, turn.ticket + 1));
}

void roce_turn_pass_shard(struct roce_turns *turns, uint64_t *ticket, struct roce_turn turn)
{
    /* Past the links, the next ticket can be waiting for nothing but shards. */
    bool may_trade =
        turn.ticket == *ticket && turns->serving[ROCE_STAGE_LINKS].ticket > turn.ticket + 1;
    struct roce_sleeper *next = may_trade ? take_sleeper(turns, turn.ticket + 1) : NULL;

    if (next)
        next->ticket = (*ticket)++;
    roce_turn_pass(turns, turn);
    ring(next);
}
