#include "estimates.h"

/* Requests tell best, since responses to READs share their PSNs with other requests. */
uint32_t mirror_rate(const struct point *point)
{
    struct psn_steps sums[2] = {{0}};

    if (point->options.sample_rate || !point->links.timeline.sample_rate)
        return point->links.timeline.sample_rate;
    for (unsigned shard = 0; shard < ROCE_SHARDS; shard++) {
        for (unsigned i = 0; i < ROCE_COUNT(sums); i++) {
            sums[i].span += point->shards[shard]->shard.sampled[i].span;
            sums[i].steps += point->shards[shard]->shard.sampled[i].steps;
        }
    }
    struct psn_steps sum = sums[sums[0].steps < SAMPLED_SCORE];
    if (sum.steps < SAMPLED_SCORE)
        return point->links.timeline.sample_rate;
    return (uint32_t)ROCE_MAX((sum.span + sum.steps / 2) / sum.steps, 2);
}

void add_estimates(const struct point *point, const struct half *sent, const struct half *received,
                   struct roce_counters *counters)
{
    uint32_t rate = mirror_rate(point);
    struct estimate own = sent ? estimate_of(sent, rate) : (struct estimate){0};
    struct estimate back = received ? estimate_of(received, rate) : (struct estimate){0};

    counters->estimated = true;
    counters->samples += own.samples;
    counters->packets += own.packets;
    counters->wire_bytes += own.wire_bytes;
    counters->payload_bytes += own.payload_bytes;
    counters->ecn_ce += own.marks;
    counters->cnp += back.cnps;
    counters->nak_sequence += back.sequence_naks;
    counters->nak_rnr += back.rnr_naks;
    counters->nak_fatal += back.fatal_naks;
}

static void add_crossings(const struct half *half, struct roce_array *rows)
{
    const struct progress *progress = progress_of(half);

    for (uint32_t i = 0; progress && i < progress->crossing_count; i++) {
        const struct crossing *it = &progress->crossings[i];
        struct roce_crossing row = {*half_source(half),
                                    *half_destination(half),
                                    half->qpn,
                                    it->agent,
                                    {it->ports[ROCE_PORT_IN], it->ports[ROCE_PORT_OUT]},
                                    it->hop_limit,
                                    traffic_of_sides(it->traffic)};

        roce_array_add(rows, &row, sizeof row);
    }
}

static bool list_crossings(const struct point *point, struct roce_snapshot *snapshot)
{
    struct roce_array rows = {0};

    for (unsigned shard = 0; point->links.agents.rdma_samples.count && shard < ROCE_SHARDS;
         shard++) {
        for (uint32_t slot = 0; slot < point->shards[shard]->halves.slots; slot++)
            add_crossings(flows_half_at(point->shards[shard], slot), &rows);
    }
    snapshot->crossings = rows.items;
    snapshot->crossing_count = rows.count;
    return !rows.out_of_memory;
}

/* These were counted as the samples came, and are to add up to the estimate of all packets. */
static void scale_totals(struct roce_totals *totals)
{
    double samples = (double)(totals->icrc_ok + totals->icrc_unchecked + totals->counters.icrc_bad);
    double weight = (double)totals->counters.packets / ROCE_MAX(samples, 1);

    for (size_t i = 0; i < ROCE_COUNT(totals->opcodes); i++)
        totals->opcodes[i] = (uint64_t)((double)totals->opcodes[i] * weight + 0.5);
    totals->icrc_ok = (uint64_t)((double)totals->icrc_ok * weight + 0.5);
    totals->icrc_unchecked = (uint64_t)((double)totals->icrc_unchecked * weight + 0.5);
}

bool conclude_samples(const struct point *point, struct roce_snapshot *snapshot)
{
    const struct agents *agents = &point->links.agents;

    snapshot->capture.sflow = agents->counts;
    snapshot->capture.over_limit[ROCE_LIMIT_SFLOW] += agents->over_limit;
    snapshot->capture.sample_rate = mirror_rate(point) ? mirror_rate(point) : agents->most_rate;
    if (point_is_sampled(point))
        scale_totals(&snapshot->totals);
    return agents_list_ports(agents, snapshot) && list_crossings(point, snapshot);
}
