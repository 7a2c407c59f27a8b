#include "turns.h"

#include "base/time.h"

/* About what it costs to sleep and be woken, and longer than most turns. */
#define SPIN_NS 50000

void roce_turns_init(struct roce_turns *turns, bool spins)
{
    *turns = (struct roce_turns){.spins = spins};
    for (size_t i = 0; i < ROCE_MAX_THREADS; i++)
        sem_init(&turns->sleepers[i].bell, 0, 0);
}

void roce_turns_destroy(struct roce_turns *turns)
{
    for (size_t i = 0; i < ROCE_MAX_THREADS; i++)
        sem_destroy(&turns->sleepers[i].bell);
}

/* An attempt returns whether the wait for `turn` is over, and may put another turn in its place. */
typedef bool attempt(struct roce_turns *turns, struct roce_turn *turn);

static bool try_stage(struct roce_turns *turns, struct roce_turn *turn)
{
    return turns->serving[turn->stage].ticket == turn->ticket;
}

static bool claim(struct roce_turns *turns, struct roce_turn turn)
{
    _Atomic uint64_t *unclaimed = &turns->serving[turn.stage].unclaimed;

    return *unclaimed == turn.ticket &&
           atomic_compare_exchange_strong(unclaimed, &turn.ticket, turn.ticket + 1);
}

/* Owners go up through the shards and helpers come down, so they meet only at the end. */
static bool try_shards(struct roce_turns *turns, struct roce_turn *turn)
{
    const uint64_t own = turn->ticket;
    bool all_done = true;

    for (unsigned i = 0; i < 2 * ROCE_SHARDS; i++) {
        const bool helps = i >= ROCE_SHARDS;
        const unsigned shard = helps ? 2 * ROCE_SHARDS - 1 - i : i;
        const struct roce_turn next = {turns->serving[shard].ticket, shard};

        all_done &= next.ticket > own;
        if ((helps ? next.ticket <= own : next.ticket == own) && claim(turns, next)) {
            *turn = next;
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

static bool spin(struct roce_turns *turns, struct roce_turn *turn, attempt *attempt_once)
{
    for (const int64_t until_ns = roce_steady_time() + SPIN_NS; roce_steady_time() < until_ns;
         relax())
        if (attempt_once(turns, turn))
            return true;
    return false;
}

/* The flag goes up before the last look, so whoever passes a turn after that look sees it. */
static bool doze(struct roce_turns *turns, struct roce_turn *turn, attempt *attempt_once)
{
    struct roce_sleeper *sleeper = &turns->sleepers[turn->ticket % ROCE_MAX_THREADS];

    sleeper->is_asleep = true;
    bool is_over = attempt_once(turns, turn);

    if (!is_over)
        sem_wait(&sleeper->bell);
    sleeper->is_asleep = false;
    return is_over;
}

static void keep_trying(struct roce_turns *turns, struct roce_turn *turn, attempt *attempt_once)
{
    bool is_over = attempt_once(turns, turn) || (turns->spins && spin(turns, turn, attempt_once));

    while (!is_over)
        is_over = doze(turns, turn, attempt_once);
}

void roce_turn_begin(struct roce_turns *turns, struct roce_turn turn)
{
    turns->serving[turn.stage].ticket = turn.ticket;
}

void roce_turn_await(struct roce_turns *turns, struct roce_turn turn)
{
    keep_trying(turns, &turn, try_stage);
}

bool roce_turn_await_shard(struct roce_turns *turns, uint64_t ticket, struct roce_turn *turn)
{
    *turn = (struct roce_turn){ticket, ROCE_STAGES};
    keep_trying(turns, turn, try_shards);
    return turn->stage != ROCE_STAGES;
}

static void wake(struct roce_turns *turns, uint64_t ticket)
{
    struct roce_sleeper *sleeper = &turns->sleepers[ticket % ROCE_MAX_THREADS];

    if (sleeper->is_asleep && atomic_exchange(&sleeper->is_asleep, false))
        sem_post(&sleeper->bell);
}

/* The ticket's owner can be asleep too, if a helper has run its last shard. */
void roce_turn_pass(struct roce_turns *turns, struct roce_turn turn)
{
    turns->serving[turn.stage].unclaimed = turn.ticket + 1;
    turns->serving[turn.stage].ticket = turn.ticket + 1;
    wake(turns, turn.ticket);
    wake(turns, turn.ticket + 1);
}
