/*
 * The slow tail of one kind of command, and whose doing it is. What is slow depends on what turns
 * out to be usual, so commands are summed by steps of latency, and judged in a review.
 */
#include <stdlib.h>

#include "core/occurrence.h"
#include "core/transport.h"
#include "internal.h"

#define STEPS 24 /* two for each doubling */

struct slow_commands {
    uint64_t count;
    int64_t latency_ns;
    int64_t side_ns; /* of that */
    int64_t first_ns;
};

/* By the side that had most of a command's time. */
struct tail {
    struct slow_commands steps[ROCE_BLAME_COUNT][STEPS];
    struct roce_timed_command worst[ROCE_BLAME_COUNT];
};

static int64_t step_start(unsigned step)
{
    return (int64_t)SLOW_COMMAND_NS / 2 * (2 + step % 2) << step / 2;
}

static enum roce_blame side_of(const struct roce_timed_command *command)
{
    enum roce_blame side = ROCE_BLAME_TARGET;

    while (side < ROCE_BLAME_UNCLEAR &&
           2 * command->spent_ns[side] <= roce_command_latency(command))
        side++;
    return side;
}

static void add_slow(struct slow_commands *sum, struct slow_commands more)
{
    if (more.count && (!sum->count || more.first_ns < sum->first_ns))
        sum->first_ns = more.first_ns;
    sum->count += more.count;
    add_time(&sum->latency_ns, more.latency_ns);
    add_time(&sum->side_ns, more.side_ns);
}

bool tail_add(struct command_tally *tally, const struct roce_timed_command *command)
{
    int64_t latency = roce_command_latency(command);
    int64_t beyond_size = latency - (int64_t)command->length * NS_PER_STORED_BYTE;
    unsigned step = 0;

    if (beyond_size < step_start(0))
        return true;
    if (!tally->tail && !(tally->tail = calloc(1, sizeof *tally->tail)))
        return false;
    while (step < STEPS - 1 && beyond_size >= step_start(step + 1))
        step++;

    enum roce_blame side = side_of(command);

    add_slow(&tally->tail->steps[side][step],
             (struct slow_commands){1, latency, command->spent_ns[side], command->time_ns});
    if (latency > roce_command_latency(&tally->tail->worst[side]))
        tally->tail->worst[side] = *command;
    return true;
}

/* A missed completion, and a missed command with the same ID, would join two commands into one. */
static bool may_be_mismatched(const struct step *step, const struct half *host)
{
    return queue_of(host)->ops->upper.protocol == ROCE_PROTOCOL_NVME &&
           (step->shard->timeline->capture_drops || (host->ops->has_gaps(host) && host->peer->ops &&
                                                     host->peer->ops->has_gaps(host->peer)));
}

static void raise_side(const struct step *step, struct half *host, enum roce_blame side,
                       struct slow_commands slow, struct roce_tail_facts facts, bool is_serious)
{
    struct roce_occurrence occurrence;

    occurrence_init(&occurrence, ROCE_FINDING_STORAGE_TARGET + side, host, slow.first_ns);
    occurrence_add_frame(&occurrence, facts.worst.frame);
    occurrence_add_frame(&occurrence, facts.worst.completion_frame);
    occurrence.count = slow.count;
    occurrence.cost.time_ns = slow.latency_ns;
    occurrence.facts.tail = facts;
    occurrence.facts.tail.side_ns = slow.side_ns;
    if (!is_serious)
        occurrence.severity = ROCE_SEVERITY_INFO;
    step_raise_summary(step, host, &occurrence);
}

static void review_tally(const struct step *step, struct half *host,
                         const struct command_tally *tally)
{
    struct roce_latency usual = samples_summary(&tally->times[ROCE_SPAN_LATENCY]);
    struct slow_commands sides[ROCE_BLAME_COUNT] = {0};
    unsigned first = 0;
    uint64_t count = 0;

    while (first < STEPS && step_start(first) / SLOW_COMMAND_FACTOR < usual.p50_ns)
        first++;
    for (unsigned side = 0; side < ROCE_BLAME_COUNT; side++) {
        for (unsigned at = first; at < STEPS; at++)
            add_slow(&sides[side], tally->tail->steps[side][at]);
        count += sides[side].count;
    }
    for (unsigned side = 0; side < ROCE_BLAME_COUNT && usual.samples >= USUAL_COMMANDS; side++) {
        struct roce_tail_facts facts = {
            .worst = tally->tail->worst[side],
            .commands = usual.samples,
            .usual_ns = usual.p50_ns,
            .near_target = wire_is_near_target(&queue_of(host)->wire),
        };
        bool is_serious = sides[side].count >= TAIL_COMMANDS &&
                          count * 1000 >= usual.samples * TAIL_PER_MILLE &&
                          sides[side].count * 100 >= count * TAIL_SIDE_PERCENT &&
                          !(side == ROCE_BLAME_UNCLEAR && may_be_mismatched(step, host));

        if (sides[side].count)
            raise_side(step, host, side, sides[side], facts, is_serious);
    }
}

void storage_review(const struct step *step, struct half *half)
{
    const struct queue *queue = queue_of(half);

    for (unsigned kind = 0; queue && half->peer && kind < ROCE_COMMAND_KINDS; kind++) {
        if (queue->tallies[kind].tail)
            review_tally(step, half, &queue->tallies[kind]);
    }
}
