#include "report/storage.h"

#include <stdlib.h>

#include "base/array.h"
#include "base/time.h"

/* A queue, with what its connection adds. */
struct member {
    struct roce_address target;
    const struct roce_storage_queue *queue;
    int64_t last_ns;
};

bool roce_scope_has_queue(const struct roce_scope *scope, const struct roce_storage_queue *queue)
{
    struct roce_connection connection;
    if (!roce_selection_narrows(scope->selection))
        return true;
    roce_scope_connection(scope, queue->index, &connection);
    return roce_selection_matches(scope->selection, &connection);
}

const char *roce_command_name(const struct roce_timed_command *command)
{
    const char *name = roce_operation_name(command->operation);
    return name ? name : roce_command_kind_name(command->kind);
}

static int by_target(const void *left, const void *right)
{
    const struct member *a = left;
    const struct member *b = right;
    int order = memcmp(&a->target, &b->target, sizeof a->target);

    return order ? order : ROCE_ORDER(a->queue->protocol, b->queue->protocol);
}

static void offer_command(struct roce_storage *storage, struct roce_slow_command offer)
{
    int64_t latency = roce_command_latency(offer.command);
    size_t at = ROCE_MIN(storage->slowest_count, ROCE_SLOWEST_LISTED - 1);

    if (at < storage->slowest_count &&
        latency <= roce_command_latency(storage->slowest[at].command))
        return;
    storage->slowest_count = at + 1;
    for (; at > 0 && latency > roce_command_latency(storage->slowest[at - 1].command); at--)
        storage->slowest[at] = storage->slowest[at - 1];
    storage->slowest[at] = offer;
}

static void add_work(struct roce_storage_target *sum, const struct roce_storage_work *work)
{
    sum->queues++;
    sum->commands += work->commands;
    sum->completed += work->completed;
    sum->failed += work->failed;
    sum->bytes += work->bytes;
    for (unsigned side = 0; side < ROCE_BLAME_COUNT; side++)
        sum->spent_ns[side] += work->spent_ns[side];
    /* These two stand if there is no other queue. */
    sum->milli_iops =
        sum->queues > 1 ? ROCE_MAX(sum->milli_iops, work->milli_iops) : work->milli_iops;
    sum->latency = work->times[ROCE_SPAN_LATENCY];
}

static struct roce_storage_target sum_of(const struct member *first, const struct member *end,
                                         enum roce_command_kind kind)
{
    struct roce_storage_target sum = {first->target, first->queue->protocol, .kind = kind};
    struct roce_histogram latencies = {0};
    int64_t first_ns = INT64_MAX;
    int64_t last_ns = 0;

    for (const struct member *it = first; it < end; it++) {
        if (!it->queue->work[kind].commands)
            continue;
        add_work(&sum, &it->queue->work[kind]);
        roce_storage_add_latencies(&latencies, it->queue, kind);
        first_ns = ROCE_MIN(first_ns, it->last_ns - it->queue->duration_ns);
        last_ns = ROCE_MAX(last_ns, it->last_ns);
    }
    if (sum.queues > 1)
        sum.latency = roce_histogram_summary(&latencies);
    if (sum.queues > 1 && sum.milli_iops >= 0 && last_ns > first_ns)
        sum.milli_iops = (int64_t)ROCE_MIN(1000 * (double)sum.completed * ROCE_SECOND /
                                               ((double)last_ns - (double)first_ns),
                                           1e18);
    return sum;
}

static bool list_members(const struct roce_scope *scope, struct roce_array *members,
                         struct roce_storage *storage)
{
    for (size_t i = 0; i < scope->snapshot->queue_count; i++) {
        const struct roce_storage_queue *queue = &scope->snapshot->queues[i];
        struct roce_connection connection;

        if (!roce_scope_has_queue(scope, queue))
            continue;
        roce_scope_connection(scope, queue->index, &connection);
        struct member member = {connection.ends[!queue->host_end].address, queue,
                                connection.last_ns};
        if (!roce_array_add(members, &member, sizeof member))
            return false;
        for (uint32_t j = 0; j < queue->slowest_count; j++)
            offer_command(storage, (struct roce_slow_command){queue, &queue->slowest[j]});
    }
    return true;
}

static bool list_targets(const struct member *members, size_t count, struct roce_array *targets)
{
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && !by_target(&members[first], &members[end]))
            end++;
        for (unsigned kind = 0; kind < ROCE_COMMAND_KINDS; kind++) {
            struct roce_storage_target sum = sum_of(&members[first], &members[end], kind);

            if (sum.queues && !roce_array_add(targets, &sum, sizeof sum))
                return false;
        }
    }
    return true;
}

bool roce_storage_of(const struct roce_scope *scope, struct roce_storage *storage)
{
    struct roce_array members = {0};
    struct roce_array targets = {0};

    *storage = (struct roce_storage){0};
    bool listed = list_members(scope, &members, storage);
    roce_array_sort(&members, sizeof(struct member), by_target);
    listed = listed && list_targets(members.items, members.count, &targets);
    free(members.items);
    if (!listed) {
        free(targets.items);
        *storage = (struct roce_storage){0};
        return false;
    }
    storage->targets = targets.items;
    storage->target_count = targets.count;
    return true;
}
