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

/* ROCE_STAGES if there is none. */
static unsigned stage_serving(struct roce_turns *turns, uint64_t ticket, uint32_t stages)
{
    for (; stages; stages &= stages - 1) {
        unsigned stage = (unsigned)__builtin_ctz(stages);

        if (turns->serving[stage].ticket == ticket)
            return stage;
    }
    return ROCE_STAGES;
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

static unsigned spin(struct roce_turns *turns, uint64_t ticket, uint32_t stages)
{
    const int64_t until_ns = roce_steady_time() + SPIN_NS;
    unsigned stage;

    while ((stage = stage_serving(turns, ticket, stages)) == ROCE_STAGES &&
           roce_steady_time() < until_ns)
        relax();
    return stage;
}

/* The flag goes up before the last look, so whoever passes a turn after that look sees it. */
static unsigned doze(struct roce_turns *turns, uint64_t ticket, uint32_t stages)
{
    struct roce_sleeper *sleeper = &turns->sleepers[ticket % ROCE_MAX_THREADS];

    sleeper->is_asleep = true;
    unsigned stage = stage_serving(turns, ticket, stages);

    if (stage == ROCE_STAGES)
        sem_wait(&sleeper->bell);
    sleeper->is_asleep = false;
    return stage;
}

unsigned roce_turn_await(struct roce_turns *turns, uint64_t ticket, uint32_t stages)
{
    unsigned stage = stage_serving(turns, ticket, stages);

    if (stage == ROCE_STAGES && turns->spins)
        stage = spin(turns, ticket, stages);
    while (stage == ROCE_STAGES)
        stage = doze(turns, ticket, stages);
    return stage;
}

void roce_turn_pass(struct roce_turns *turns, uint64_t ticket, unsigned stage)
{
    struct roce_sleeper *next = &turns->sleepers[(ticket + 1) % ROCE_MAX_THREADS];

    turns->serving[stage].ticket = ticket + 1;
    if (next->is_asleep && atomic_exchange(&next->is_asleep, false))
        sem_post(&next->bell);
}
