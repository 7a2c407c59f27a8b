/* Which point a channel is taken from: the receiver's, unless its tap has missed what matters. */
#include "jobs.h"

static uint64_t bursts_ever(const struct lane *lane)
{
    return lane->channel->forgotten + lane->channel->burst_count;
}

static bool has_recovered(const struct lane *lane)
{
    for (uint32_t i = 0; i < lane->channel->burst_count; i++) {
        if (lane->bursts[i].recovering_ns)
            return true;
    }
    return false;
}

/*
 * A tap that misses an entry's offers joins two bursts. Only a loss in the network could make a
 * silence at the other point that this one did not have.
 */
static bool has_joined_bursts(const struct model *model, const struct lane *lane,
                              const struct lane *other)
{
    if (!lane->visit->unseen || bursts_ever(other) <= bursts_ever(lane) || has_recovered(lane) ||
        has_recovered(other))
        return false;
    for (uint32_t i = 0, j = 1;
         i < lane->channel->burst_count && j < other->channel->burst_count;) {
        int64_t quiet_from_ns = lane_time(model, other, other->bursts[j - 1].taken_ns);
        int64_t entry_ns = lane_time(model, other, other->bursts[j].offered_ns);

        if (lane_time(model, lane, lane->bursts[i].last_data_ns) <= entry_ns)
            i++;
        else if (lane_time(model, lane, lane->bursts[i].offered_ns) >= quiet_from_ns ||
                 entry_ns - quiet_from_ns < CHANNEL_QUIET_NS)
            j++;
        else
            return true;
    }
    return false;
}

/* Offers begin at the receiver, so its tap has missed those that only a point further on has. */
static bool has_missed_last_entry(const struct model *model, const struct lane *lane,
                                  const struct lane *other)
{
    const struct roce_burst *last = &other->bursts[other->channel->burst_count - 1];

    return lane_time(model, other, last->offered_ns) -
                   lane_time(model, lane, lane->channel->last_ns) >=
               CHANNEL_QUIET_NS &&
           bursts_ever(other) > bursts_ever(lane) && !has_recovered(other);
}

/*
 * Offers cannot pass a point further on before they leave the receiver, so its tap has missed the
 * first of them. Fitted clocks are off by less than a round trip.
 */
static bool has_late_entry(const struct model *model, const struct lane *lane,
                           const struct lane *other)
{
    if (!lane->round_trip_ns || bursts_ever(other) != bursts_ever(lane) ||
        other->channel->burst_count != lane->channel->burst_count)
        return false;
    for (uint32_t i = 0; i < lane->channel->burst_count; i++) {
        int64_t entry_ns = lane_time(model, lane, lane->bursts[i].offered_ns);

        if (entry_ns - lane_time(model, other, other->bursts[i].offered_ns) > lane->round_trip_ns &&
            entry_ns < lane_time(model, other, other->bursts[i].last_data_ns))
            return true;
    }
    return false;
}

/* Data after a silence passes for an entry if this tap has missed the one offer that it fills. */
static bool has_false_entry(const struct model *model, const struct lane *lane,
                            const struct lane *other)
{
    if (bursts_ever(other) >= bursts_ever(lane))
        return false;
    for (uint32_t i = 1, j = 0; i < lane->channel->burst_count; i++) {
        const struct roce_burst *burst = &lane->bursts[i];
        int64_t entry_ns = lane_time(model, lane, burst->offered_ns);

        while (j + 1 < other->channel->burst_count &&
               lane_time(model, other, other->bursts[j + 1].offered_ns) <= entry_ns)
            j++;
        if (burst->offered_ns == burst->first_data_ns &&
            lane_time(model, other, other->bursts[j].offered_ns) <
                lane_time(model, lane, burst[-1].last_data_ns) &&
            lane_time(model, other, other->bursts[j].last_data_ns) > entry_ns - CHANNEL_QUIET_NS)
            return true;
    }
    return false;
}

/* The other point saw every offer filled and acknowledged, after all that this one saw. */
static bool has_missed_end(const struct model *model, const struct lane *lane,
                           const struct lane *other)
{
    const struct roce_channel *channel = other->channel;

    return other->visit->is_paired && !channel->open && !channel->awaits_ack &&
           lane_time(model, other, other->bursts[channel->burst_count - 1].taken_ns) >=
               lane_time(model, lane, lane->channel->last_ns);
}

static bool share_clock(const struct model *model, const struct lane *a, const struct lane *b)
{
    return model->sites[a->visit->point].view->reference ==
           model->sites[b->visit->point].view->reference;
}

static bool knows_better(const struct model *model, const struct lane *lane,
                         const struct lane *other)
{
    return share_clock(model, lane, other) &&
           (has_joined_bursts(model, lane, other) || has_missed_last_entry(model, lane, other) ||
            has_late_entry(model, lane, other) || has_false_entry(model, lane, other));
}

/* The nearest to the receiver of those that have most of the data, unless another knows better. */
struct lane choose_lane(const struct model *model, const struct lane *first, const struct lane *end)
{
    const struct lane *chosen = first;
    uint64_t most = 0;
    bool awaits_ack = false;

    for (const struct lane *it = first; it < end; it++) {
        most = ROCE_MAX(most, it->bytes);
        awaits_ack |= it->awaits_ack;
    }
    while (chosen->bytes < most - most / 4)
        chosen++;
    for (const struct lane *it = chosen + 1; it < end; it++) {
        if (it->bytes >= most - most / 4 && knows_better(model, chosen, it))
            chosen = it;
    }
    struct lane lane = *chosen;
    lane.awaits_ack = awaits_ack;
    for (const struct lane *it = first; it < end && lane.open; it++) {
        if (share_clock(model, chosen, it) && has_missed_end(model, chosen, it))
            lane.open = 0;
    }
    return lane;
}
