/* What the times of completed commands add up to. */
#include "internal.h"

int64_t time_after_data(const struct open_command *open)
{
    return open->fetched_ns == ROCE_UNKNOWN ? ROCE_UNKNOWN
                                            : elapsed(open->fetched_ns, open->split.until_ns);
}

static void keep_if_slowest(struct queue *queue, const struct roce_timed_command *command)
{
    int64_t latency = roce_command_latency(command);
    uint32_t at = ROCE_MIN(queue->slowest_count, ROCE_SLOWEST_COMMANDS - 1);

    if (at < queue->slowest_count && latency <= roce_command_latency(&queue->slowest[at]))
        return;
    queue->slowest_count = at + 1;
    for (; at > 0 && latency > roce_command_latency(&queue->slowest[at - 1]); at--)
        queue->slowest[at] = queue->slowest[at - 1];
    queue->slowest[at] = *command;
}

void times_add(struct shard *shard, struct queue *queue, const struct open_command *open)
{
    const struct roce_command *command = &open->command;
    struct command_tally *tally = &queue->tallies[command->kind];
    int64_t latency = elapsed(open->sent.time_ns, open->split.until_ns);
    struct roce_timed_command timed = {
        .id = command->id,
        .frame = open->sent.frame,
        .completion_frame = open->completion_frame,
        .time_ns = open->sent.time_ns,
        .spent_ns[ROCE_BLAME_UNCLEAR] = latency,
        .length = command->length,
        .operation = command->operation,
        .kind = command->kind,
    };

    if (command->waits)
        return;
    bool stored = samples_add(&tally->times[ROCE_SPAN_LATENCY], latency);

    /* Data that the capture missed would pass for waiting. */
    if (!open->is_incomplete)
        split_conclude(&open->split, &queue->wire, latency, timed.spent_ns);
    for (unsigned side = 0; side < ROCE_BLAME_COUNT; side++) {
        add_time(&tally->spent_ns[side], timed.spent_ns[side]);
        if (!open->is_incomplete)
            stored &= samples_add(&tally->times[ROCE_SPAN_WAIT + side], timed.spent_ns[side]);
    }
    if (open->fetched_ns != ROCE_UNKNOWN)
        stored &= samples_add(&tally->times[ROCE_SPAN_AFTER_DATA], time_after_data(open));
    /* The other kinds are each too many different things to have a usual time. */
    if (command->kind <= ROCE_COMMAND_WRITE)
        stored &= tail_add(tally, &timed);
    keep_if_slowest(queue, &timed);
    shard_check(shard, stored);
}
