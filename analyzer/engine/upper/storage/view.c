/* A queue as snapshots show it. */
#include "internal.h"

#define WIDEST_BUCKET 16 /* a doubling */

const char *roce_blame_name(enum roce_blame side)
{
    static const char *const names[ROCE_BLAME_COUNT] = {"target", "network", "unclear"};

    return names[side];
}

void roce_storage_add_latencies(struct roce_histogram *sum, const struct roce_storage_queue *queue,
                                enum roce_command_kind kind)
{
    const struct roce_storage_work *work = &queue->work[kind];
    const struct roce_latency *latency = &work->times[ROCE_SPAN_LATENCY];
    struct roce_histogram more = {
        .samples = latency->samples, .min_ns = latency->min_ns, .max_ns = latency->max_ns};

    for (unsigned side = 0; side < ROCE_BLAME_COUNT; side++)
        more.sum_ns += work->spent_ns[side];
    for (uint32_t i = 0; i < queue->bucket_count; i++) {
        if (queue->buckets[i].kind == kind)
            more.buckets[queue->buckets[i].bucket] = queue->buckets[i].count;
    }
    roce_histogram_merge(sum, &more);
}

static int64_t thousandths(double part, int64_t whole)
{
    return whole > 0 ? (int64_t)ROCE_MIN(1000 * part / (double)whole + 0.5, 1e18) : ROCE_UNKNOWN;
}

static struct roce_storage_work view_work(const struct command_tally *tally, int64_t duration_ns)
{
    struct roce_storage_work work = {
        .commands = tally->commands,
        .completed = tally->completed,
        .failed = tally->failed,
        .bytes = tally->bytes,
        .min_size = tally->sized ? (int64_t)tally->min_size : ROCE_UNKNOWN,
        .mean_size = tally->sized ? (int64_t)(tally->size_sum / tally->sized) : ROCE_UNKNOWN,
        .max_size = tally->sized ? (int64_t)tally->max_size : ROCE_UNKNOWN,
        .milli_iops = thousandths((double)tally->completed * SECONDS, duration_ns),
    };

    for (unsigned span = 0; span < ROCE_SPAN_COUNT; span++)
        work.times[span] = samples_summary(&tally->times[span]);
    for (unsigned side = 0; side < ROCE_BLAME_COUNT; side++)
        work.spent_ns[side] = (uint64_t)tally->spent_ns[side];
    return work;
}

/* Joins `width` buckets into the one in their middle. False if there are still too many. */
static bool view_buckets(const struct queue *queue, struct roce_storage_queue *view, unsigned width)
{
    struct roce_histogram histogram;

    view->bucket_count = 0;
    for (unsigned kind = 0; kind < ROCE_COMMAND_KINDS; kind++) {
        const struct samples *latency = &queue->tallies[kind].times[ROCE_SPAN_LATENCY];

        if (!latency->count)
            continue;
        samples_histogram(latency, &histogram);
        for (unsigned first = 0; first < ROCE_LATENCY_BUCKETS; first += width) {
            uint64_t count = 0;

            for (unsigned bucket = first; bucket < first + width; bucket++)
                count += histogram.buckets[bucket];
            if (count && view->bucket_count == ROCE_STORAGE_BUCKETS && width < WIDEST_BUCKET)
                return false;
            if (count && view->bucket_count < ROCE_STORAGE_BUCKETS)
                view->buckets[view->bucket_count++] =
                    (struct roce_storage_bucket){(uint32_t)ROCE_MIN(count, UINT32_MAX),
                                                 (uint16_t)(first + width / 2), (uint8_t)kind};
        }
    }
    return true;
}

/* False if the connection has no commands. */
static bool view_queue(const struct half *half, struct roce_storage_queue *view)
{
    const struct half *host = host_end_of(half);
    const struct queue *queue = queue_of(host);
    uint64_t completed = 0;
    double open_ns = 0;

    if (!queue || !half_protocol(host) || !queue->has_commands)
        return false;
    view->host_end = host != half;
    view->protocol = (uint8_t)queue->ops->upper.protocol;
    view->near_target = wire_is_near_target(&queue->wire);
    view->id = queue->id;
    view->open = queue_unanswered(queue);
    view->max_depth = queue->max_depth;
    view->duration_ns = elapsed(queue->first_ns, queue->last_ns);
    view->unmatched_completions = queue->stray_count;
    for (unsigned kind = 0; kind < ROCE_COMMAND_KINDS; kind++) {
        completed += queue->tallies[kind].completed;
        for (unsigned side = 0; side < ROCE_BLAME_COUNT; side++)
            open_ns += (double)queue->tallies[kind].spent_ns[side];
    }

    /* One command makes no rate. The mean depth follows from Little's law. */
    int64_t span_ns = completed > 1 ? view->duration_ns : 0;

    view->milli_depth = thousandths(open_ns, span_ns);
    for (unsigned kind = 0; kind < ROCE_COMMAND_KINDS; kind++)
        view->work[kind] = view_work(&queue->tallies[kind], span_ns);
    view->slowest_count = queue->slowest_count;
    memcpy(view->slowest, queue->slowest, sizeof view->slowest);
    for (unsigned width = 1; !view_buckets(queue, view, width); width *= 2)
        continue;
    return true;
}

bool storage_on_snapshot(const struct half *half, struct roce_snapshot *snapshot, size_t index,
                         uint32_t number)
{
    struct roce_storage_queue queue = {.index = index, .connection = number};
    size_t count = snapshot->queue_count;

    if (!view_queue(half, &queue))
        return true;
    /* The array doubles whenever the count reaches a power of two. */
    if (!(count & (count - 1))) {
        struct roce_storage_queue *larger =
            reallocarray(snapshot->queues, count ? 2 * count : 1, sizeof queue);

        if (!larger)
            return false;
        snapshot->queues = larger;
    }
    snapshot->queues[snapshot->queue_count++] = queue;
    return true;
}
