/* A queue as snapshots show it. */
#include "queue.h"

const char *roce_nvme_class_name(enum roce_nvme_class kind)
{
    static const char *const names[ROCE_NVME_CLASS_COUNT] = {"read", "write", "admin", "other"};

    return names[kind];
}

static int64_t thousandths(double part, int64_t whole)
{
    return whole > 0 ? (int64_t)ROCE_MIN(1000 * part / (double)whole + 0.5, 1e18) : ROCE_UNKNOWN;
}

static struct roce_nvme_work view_work(const struct command_tally *tally, int64_t duration_ns)
{
    struct roce_nvme_work work = {
        .commands = tally->commands,
        .completed = tally->completed,
        .failed = tally->failed,
        .bytes = tally->bytes,
        .min_size = tally->sized ? (int64_t)tally->min_size : ROCE_UNKNOWN,
        .mean_size = tally->sized ? (int64_t)(tally->size_sum / tally->sized) : ROCE_UNKNOWN,
        .max_size = tally->sized ? (int64_t)tally->max_size : ROCE_UNKNOWN,
        .milli_iops = thousandths((double)tally->completed * SECONDS, duration_ns),
    };

    for (unsigned span = 0; span < ROCE_NVME_SPAN_COUNT; span++)
        work.times[span] = samples_summary(&tally->times[span]);
    return work;
}

/* False if the connection has no commands. */
static bool view_queue(const struct half *half, struct roce_nvme_queue *view)
{
    const struct half *host = host_end_of(half);
    const struct queue *queue = queue_of(host);
    uint64_t completed = 0;

    if (!queue || !host->protocol || !queue->has_commands)
        return false;
    view->host_end = host != half;
    view->id = queue->id;
    view->open = queue_unanswered(queue);
    view->max_depth = queue->max_depth;
    view->duration_ns = elapsed(queue->first_ns, queue->last_ns);
    view->unmatched_completions = queue->stray_count;
    for (unsigned kind = 0; kind < ROCE_NVME_CLASS_COUNT; kind++)
        completed += queue->tallies[kind].completed;

    /* One command makes no rate. The mean depth follows from Little's law. */
    int64_t span_ns = completed > 1 ? view->duration_ns : 0;

    view->milli_depth = thousandths((double)queue->open_ns, span_ns);
    for (unsigned kind = 0; kind < ROCE_NVME_CLASS_COUNT; kind++)
        view->work[kind] = view_work(&queue->tallies[kind], span_ns);
    return true;
}

bool nvme_on_snapshot(const struct half *half, struct roce_snapshot *snapshot, size_t index,
                      uint32_t number)
{
    struct roce_nvme_queue queue = {.index = index, .connection = number};
    size_t count = snapshot->nvme_count;

    if (!view_queue(half, &queue))
        return true;
    /* The array doubles whenever the count reaches a power of two. */
    if (!(count & (count - 1))) {
        struct roce_nvme_queue *larger =
            reallocarray(snapshot->nvme, count ? 2 * count : 1, sizeof queue);

        if (!larger)
            return false;
        snapshot->nvme = larger;
    }
    snapshot->nvme[snapshot->nvme_count++] = queue;
    return true;
}
