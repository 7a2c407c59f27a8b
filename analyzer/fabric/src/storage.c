/*
 * Slow storage, seen from two points. Far from the target, a silence may be the target's or hide a
 * loss. A point further along the commands' way can tell which.
 */
#include "model.h"

static int by_index(const void *index, const void *queue)
{
    return ROCE_ORDER(*(const size_t *)index, ((const struct roce_storage_queue *)queue)->index);
}

/* The queue whose commands the visit carries, or NULL. */
static const struct roce_storage_queue *queue_at(const struct model *model,
                                                 const struct visit *visit)
{
    const struct roce_snapshot *snapshot = model->sites[visit->point].snapshot;
    size_t index = visit->connection;
    const struct roce_storage_queue *queue =
        snapshot->queue_count
            ? bsearch(&index, snapshot->queues, snapshot->queue_count, sizeof *queue, by_index)
            : NULL;

    return queue && queue->host_end == visit->end ? queue : NULL;
}

/* The visit nearest to the target that has matched commands; the owner, if no other has. */
static const struct visit *witness_of(const struct model *model, const struct flow *flow)
{
    for (uint32_t i = flow->path_length; i-- > 0 && &flow->visits[i] > flow->owner;) {
        const struct roce_storage_queue *queue = queue_at(model, &flow->visits[i]);

        if (queue && queue->slowest_count)
            return &flow->visits[i];
    }
    return flow->owner;
}

static bool is_at_target(const struct model *model, const struct visit *visit)
{
    return model->sites[visit->point].host == visit->destination;
}

static void reassign(int64_t *spent_ns, enum roce_blame side)
{
    spent_ns[side] += spent_ns[ROCE_BLAME_UNCLEAR];
    spent_ns[ROCE_BLAME_UNCLEAR] = 0;
}

static void settle_digest(struct roce_digest *digest, enum roce_blame side)
{
    digest->worst.kind = ROCE_FINDING_STORAGE_TARGET + side;
    digest->worst.facts.tail.near_target = side == ROCE_BLAME_TARGET;
    digest->worst.facts.tail.quick_at_target = side == ROCE_BLAME_NETWORK;
    reassign(digest->worst.facts.tail.worst.spent_ns, side);
}

/* How many slow commands the visit's point can put down to a side. */
static uint64_t count_settled(const struct model *model, const struct visit *visit)
{
    const struct roce_snapshot *snapshot = model->sites[visit->point].snapshot;
    size_t low = 0;
    uint64_t count = 0;

    for (size_t high = snapshot->digest_count; low < high;) {
        size_t middle = (low + high) / 2;

        if (snapshot->digests[middle].worst.connection < visit->number)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < snapshot->digest_count && snapshot->digests[low].worst.connection == visit->number;
         low++) {
        enum roce_finding_kind kind = snapshot->digests[low].worst.kind;

        if (roce_is_storage_latency(kind) &&
            (kind != ROCE_FINDING_STORAGE_UNCLEAR || is_at_target(model, visit)))
            count += snapshot->digests[low].count;
    }
    return count;
}

/* The witness was there for the worst of them, and saw nothing like it. */
static bool was_quick(const struct model *model, const struct visit *witness, uint32_t point,
                      const struct roce_digest *digest)
{
    const struct roce_tail_facts *tail = &digest->worst.facts.tail;
    const struct roce_latency *seen =
        &queue_at(model, witness)->work[tail->worst.kind].times[ROCE_SPAN_LATENCY];
    int64_t sent_ns = common_time(model, point, tail->worst.time_ns);

    return seen->samples &&
           common_time(model, witness->point, witness->trail.first_ns) <= sent_ns &&
           common_time(model, witness->point, witness->trail.last_ns) >= sent_ns &&
           seen->max_ns < roce_command_latency(&tail->worst) / 2;
}

bool weigh_slow_commands(const struct model *model, const struct visit *visit,
                         struct roce_digest *digest)
{
    const struct flow *flow = flow_of(model, visit);
    const struct visit *witness = witness_of(model, flow);

    if (visit != flow->owner && visit != witness)
        return false;
    if (digest->worst.kind != ROCE_FINDING_STORAGE_UNCLEAR)
        return true;
    if (is_at_target(model, visit)) {
        settle_digest(digest, ROCE_BLAME_TARGET);
    } else if (visit != witness && was_quick(model, witness, visit->point, digest)) {
        settle_digest(digest, ROCE_BLAME_NETWORK);
    } else if (visit != witness) {
        /* Two captures seldom begin and end together. */
        const struct roce_tail_facts *tail = &digest->worst.facts.tail;
        double seen = (double)queue_at(model, witness)->work[tail->worst.kind].completed;
        double overlap = ROCE_MIN(seen / (double)ROCE_MAX(tail->commands, 1), 1);

        return 2 * (double)count_settled(model, witness) <= (double)digest->count * overlap;
    }
    return true;
}

static bool are_alike(uint64_t a, uint64_t b)
{
    return ROCE_MIN(a, b) >= ROCE_MAX(a, b) - ROCE_MAX(a, b) / SAME_COMMANDS_SHARE;
}

/* What the target took is known next to it. The rest of what the host waited is the network's. */
static void divide_again(struct roce_storage_work *work, const struct roce_storage_work *there)
{
    uint64_t *spent = work->spent_ns;
    uint64_t all = spent[ROCE_BLAME_TARGET] + spent[ROCE_BLAME_NETWORK] + spent[ROCE_BLAME_UNCLEAR];
    struct roce_latency *transfer = &work->times[ROCE_SPAN_TRANSFER];

    spent[ROCE_BLAME_TARGET] = ROCE_MIN(there->spent_ns[ROCE_BLAME_TARGET], all);
    spent[ROCE_BLAME_UNCLEAR] =
        ROCE_MIN(there->spent_ns[ROCE_BLAME_UNCLEAR], all - spent[ROCE_BLAME_TARGET]);
    spent[ROCE_BLAME_NETWORK] = all - spent[ROCE_BLAME_TARGET] - spent[ROCE_BLAME_UNCLEAR];
    work->times[ROCE_SPAN_WAIT] = there->times[ROCE_SPAN_WAIT];
    work->times[ROCE_SPAN_UNCLEAR] = there->times[ROCE_SPAN_UNCLEAR];
    if (there->times[ROCE_SPAN_TRANSFER].mean_ns > transfer->mean_ns)
        *transfer = there->times[ROCE_SPAN_TRANSFER];
    /* Neither point saw most of it, so its sum is all that is known. */
    if ((double)transfer->mean_ns * (double)transfer->samples <
        (double)spent[ROCE_BLAME_NETWORK] / 2)
        *transfer = roce_histogram_summary(&(struct roce_histogram){0});
}

void settle_queue(const struct model *model, const struct flow *flow,
                  struct roce_storage_queue *queue)
{
    const struct visit *witness = witness_of(model, flow);
    const struct roce_storage_queue *there = queue_at(model, witness);
    bool divided = false;

    for (unsigned kind = 0; witness != flow->owner && kind < ROCE_COMMAND_KINDS; kind++) {
        if (!there->near_target || !queue->work[kind].spent_ns[ROCE_BLAME_UNCLEAR] ||
            !are_alike(queue->work[kind].completed, there->work[kind].completed))
            continue;
        divide_again(&queue->work[kind], &there->work[kind]);
        divided = true;
    }
    if (!divided || !queue->slowest_count)
        return;
    if (roce_command_latency(there->slowest) < roce_command_latency(queue->slowest) / 2) {
        for (uint32_t i = 0; i < queue->slowest_count; i++)
            reassign(queue->slowest[i].spent_ns, ROCE_BLAME_NETWORK);
        return;
    }
    queue->point = witness->point;
    queue->slowest_count = there->slowest_count;
    memcpy(queue->slowest, there->slowest, sizeof queue->slowest);
}
