/*
 * Keeping the connections within their cap, without losing what they counted. The cap is one for
 * all shards, since users set it for the whole capture and one pair of hosts may need all of it.
 */
#include "result/point.h"
#include "rules/rules.h"
#include "upper/upper.h"

struct age {
    int64_t last_ns;
    uint64_t first_frame;
    roce_flow flow;
};

uint32_t point_connections(const struct point *point)
{
    uint32_t count = 0;

    for (unsigned shard = 0; shard < ROCE_SHARDS; shard++)
        count += point->shards[shard]->connections;
    return count;
}

static int64_t last_activity(const struct half *half)
{
    return half->peer ? ROCE_MAX(half->last_ns, half->peer->last_ns) : half->last_ns;
}

static void publish_last_sight(struct point *point, const struct step *step,
                               const struct half *leader)
{
    const struct upper_ops *layer = upper_layer_of(leader);
    struct roce_snapshot *rows = layer ? calloc(1, sizeof *rows) : NULL;
    struct roce_connection connection;
    struct roce_last_sight sight = {0};

    point_view_connection(point, leader, &connection);
    connection.number = numbering_of_flow(&point->numbering, half_flow(leader));
    connection.findings = step->review->findings;
    connection.severity = step->review->severity;
    for (unsigned end = 0; end < 2; end++) {
        const struct half *half = end ? leader->peer : leader;

        for (unsigned kind = 0; kind < ROCE_LATENCY_KINDS; kind++)
            samples_histogram(half && half->work ? &half->work->latency[kind]
                                                 : &(struct samples){0},
                              &sight.round_trips[end][kind]);
    }
    if (rows && layer->on_snapshot(leader, rows, 0, connection.number))
        sight.queue = rows->queues;
    step_publish(step, leader,
                 (struct roce_event){
                     .kind = ROCE_EVENT_EVICTED, .evicted = &connection, .last_sight = &sight});
    roce_snapshot_free(rows);
}

static void evict(struct point *point, struct half *half)
{
    struct flows *flows = point->shards[flow_shard(half_flow(half))];
    struct step step = step_now(&flows->shard);

    flows_conclude(flows, half);
    half = half->leads ? half : half->peer;

    struct review review = review_of(half, flows->shard.outlet);
    step.review = &review;
    rules_review_half(&step, half, NULL);
    if (half->peer)
        rules_review_half(&step, half->peer, NULL);
    if (half->numbered && step_wants(&step, ROCE_EVENT_EVICTED))
        publish_last_sight(point, &step, half);
    add_connection_to_totals(point, half, &flows->shard.totals);
    flows->shard.totals.evicted += half->numbered;
    digests_retire(&point->digests, half_flow(half), review.findings);
    digests_retire(&point->digests, half_flow(half->peer), review.findings);
    numbering_forget(&point->numbering, half_flow(half));
    numbering_forget(&point->numbering, half_flow(half->peer));
    flows_remove(flows, half);
}

static int oldest_first(const void *left, const void *right)
{
    const struct age *a = left;
    const struct age *b = right;

    if (a->last_ns != b->last_ns)
        return ROCE_ORDER(a->last_ns, b->last_ns);
    return a->first_frame != b->first_frame ? ROCE_ORDER(a->first_frame, b->first_frame)
                                            : ROCE_ORDER(a->flow, b->flow);
}

void point_make_room(void *context)
{
    struct point *point = context;
    uint32_t connections = point_connections(point);
    uint32_t count = 0;

    if (!connections || connections < point->options.max_connections)
        return;
    struct age *ages = malloc(connections * sizeof *ages);
    if (!shard_check(&point->link_shard, ages))
        return;
    for (unsigned shard = 0; shard < ROCE_SHARDS; shard++) {
        for (uint32_t slot = 0; slot < point->shards[shard]->halves.slots; slot++) {
            const struct half *half = flows_half_at(point->shards[shard], slot);

            if (half && half->leads)
                ages[count++] =
                    (struct age){last_activity(half), half->first_frame, half_flow(half)};
        }
    }
    qsort(ages, count, sizeof *ages, oldest_first);
    for (uint32_t i = 0; i < count && i <= count / EVICTED_SHARE; i++) {
        struct half *half = point_half(point, ages[i].flow);

        if (half)
            evict(point, half);
    }
    free(ages);
}

void point_evict_idle(struct point *point, int64_t before_ns)
{
    for (unsigned shard = 0; shard < ROCE_SHARDS; shard++) {
        struct flows *flows = point->shards[shard];

        for (uint32_t slot = 0; slot < flows->halves.slots; slot++) {
            struct half *half = flows_half_at(flows, slot);

            if (half && half->leads && last_activity(half) < before_ns)
                evict(point, half);
        }
        flows_sweep_pairs(flows);
    }
}
