/* Two threads and one busy shard. */
#include <criterion/criterion.h>
#include <pthread.h>
#include <sched.h>

#include "turns.h"

#define BUSY 3

struct follower {
    struct roce_turns turns;
    uint64_t ticket;
    unsigned busy_turns;
};

static void *follow(void *context)
{
    struct follower *follower = context;

    for (struct roce_turn turn;
         roce_turn_await_shard(&follower->turns, &follower->ticket, &turn);) {
        follower->busy_turns += turn.stage == BUSY;
        roce_turn_pass_shard(&follower->turns, &follower->ticket, turn);
    }
    return NULL;
}

/* Tickets 0 and 1 are past the links and all shards but one, whose first turn the caller gets. */
static struct roce_turn take_busy_shard(struct roce_turns *turns, uint64_t *ticket)
{
    struct roce_turn turn;

    for (unsigned shard = 0; shard < ROCE_SHARDS; shard++) {
        if (shard != BUSY)
            roce_turn_pass(turns, (struct roce_turn){1, shard});
    }
    roce_turn_pass(turns, (struct roce_turn){1, ROCE_STAGE_LINKS});
    cr_assert(roce_turn_await_shard(turns, ticket, &turn));
    cr_assert(turn.ticket == 0 && turn.stage == BUSY);
    return turn;
}

Test(turns, a_busy_shard_stays_with_its_thread_if_the_next_sleeps)
{
    struct follower follower = {.ticket = 1};
    uint64_t ticket = 0;
    struct roce_turn turn = take_busy_shard(&follower.turns, &ticket);
    pthread_t thread;

    cr_assert_eq(pthread_create(&thread, NULL, follow, &follower), 0);
    while (!follower.turns.asleep[1].sleeper)
        sched_yield();
    roce_turn_pass_shard(&follower.turns, &ticket, turn);
    pthread_join(thread, NULL);
    cr_assert(ticket == 1 && follower.ticket == 0);

    /* The other thread may have been taking its last look, and have run the shard after all. */
    cr_assert_eq(roce_turn_await_shard(&follower.turns, &ticket, &turn), !follower.busy_turns);
}

Test(turns, a_thread_keeps_its_ticket_if_none_sleeps)
{
    struct roce_turns turns = {0};
    uint64_t ticket = 0;
    struct roce_turn turn = take_busy_shard(&turns, &ticket);

    roce_turn_pass_shard(&turns, &ticket, turn);
    cr_assert_eq(ticket, 0);
    cr_assert_not(roce_turn_await_shard(&turns, &ticket, &turn));
}
