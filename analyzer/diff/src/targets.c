/* Each storage target's commands, and the traffic to and from it. */
#include <math.h>

#include "work.h"

static const struct {
    enum roce_command_kind kind;
    enum roce_measure median;
    enum roce_measure tail;
} timed[] = {
    {ROCE_COMMAND_READ, ROCE_MEASURE_READ, ROCE_MEASURE_READ_TAIL},
    {ROCE_COMMAND_WRITE, ROCE_MEASURE_WRITE, ROCE_MEASURE_WRITE_TAIL},
};

struct queue {
    struct roce_address target;
    struct roce_address host;
    enum roce_run run;
    const struct roce_storage_queue *own;
};

/* What one run asked of a target, in commands of one kind. */
struct commands {
    struct roce_histogram latencies;
    double bytes;
    double completed;
};

static int by_target(const void *left, const void *right)
{
    const struct queue *a = left;
    const struct queue *b = right;
    const int order = by_address(&a->target, &b->target);

    return order ? order : ROCE_ORDER(a->own->protocol, b->own->protocol);
}

static void list_queues(struct roce_array *queues, const struct roce_diff *diff, enum roce_run run)
{
    const struct roce_snapshot *snapshot = diff->runs[run]->snapshot;

    for (size_t i = 0; i < snapshot->queue_count; i++) {
        const struct roce_storage_queue *own = &snapshot->queues[i];
        struct roce_connection it;

        roce_snapshot_connection(snapshot, own->index, &it);
        const struct queue queue = {it.ends[!own->host_end].address, it.ends[own->host_end].address,
                                    run, own};
        roce_array_add(queues, &queue, sizeof queue);
    }
}

static void time_commands(struct tallies *tallies, const struct queue *queues, size_t count,
                          size_t place)
{
    struct commands sums[ROCE_RUNS] = {0};
    double sizes[ROCE_RUNS];

    for (const struct queue *it = queues; it < queues + count; it++) {
        const struct roce_storage_work *work = &it->own->work[timed[place].kind];

        roce_storage_add_latencies(&sums[it->run].latencies, it->own, timed[place].kind);
        sums[it->run].bytes += (double)work->bytes;
        sums[it->run].completed += (double)work->completed;
    }
    FOR_EACH_RUN(run) {
        const struct roce_latency latency = roce_histogram_summary(&sums[run].latencies);

        sizes[run] = fmax(sums[run].bytes / fmax(sums[run].completed, 1), 1);
        if (!latency.samples || latency.p50_ns < 0)
            continue;
        mean_add(&tallies->of[run].sums[timed[place].median].mean, median_of(&latency), 1);
        mean_add(&tallies->of[run].sums[timed[place].tail].mean, tail_of(&latency), 1);
    }
    if (is_other_work(sizes[ROCE_BEFORE], sizes[ROCE_AFTER]))
        tallies->doubts[timed[place].median] = tallies->doubts[timed[place].tail] =
            ROCE_DOUBT_WORKLOAD;
}

static void compare_target(struct work *work, const struct queue *queues, size_t count,
                           size_t target_count)
{
    struct roce_diff_target *target = &work->diff->targets[work->diff->target_count++];
    struct group group = {{&queues->target, &queues->target}, .needs_one = true};
    struct tallies tallies = {0};

    target->address = queues->target;
    target->protocol = queues->own->protocol;
    for (const struct queue *it = queues; it < queues + count; it++) {
        target->row.is_in[it->run] = true;
        group.counts[it->run] = 1;
        for (size_t i = 0; i < ROCE_COUNT(timed) && has_moved(work->diff, &it->host); i++)
            tallies.doubts[timed[i].median] = tallies.doubts[timed[i].tail] = ROCE_DOUBT_VANTAGE;
    }
    for (size_t i = 0; i < ROCE_COUNT(timed); i++)
        time_commands(&tallies, queues, count, i);
    sum_group(work, &group, &tallies, &target->row);
    judge_row(work, &target->row, &tallies, target_count);
}

void compare_targets(struct work *work)
{
    struct roce_array list = {0};
    size_t count = 0;

    FOR_EACH_RUN(run)
        list_queues(&list, work->diff, run);
    roce_array_sort(&list, sizeof(struct queue), by_target);
    const struct queue *queues = list.items;

    for (size_t i = 0; i < list.count; i++)
        count += i == 0 || by_target(&queues[i - 1], &queues[i]) != 0;
    work->diff->targets = work_allocate(work, count, sizeof *work->diff->targets);
    work->out_of_memory |= list.out_of_memory;
    for (size_t first = 0, end = 0; first < list.count && !work->out_of_memory; first = end) {
        while (end < list.count && by_target(&queues[first], &queues[end]) == 0)
            end++;
        compare_target(work, &queues[first], end - first, count);
    }
    free(list.items);
}
