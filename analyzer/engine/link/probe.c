#include "link/probe.h"

#include "engine/caps.h"
#include "engine/sequence.h"
#include "engine/thresholds.h"

void probe_end(struct probe *probe)
{
    free(probe->streams.items);
    table_destroy(&probe->index);
    *probe = (struct probe){.is_decided = true};
}

/* The stream's last packet, which for a new stream does not count. NULL if memory is short. */
static struct probed *last_of(struct probe *probe, uint64_t stream)
{
    struct probed fresh = {stream, .counts = false};
    uint32_t slot = (uint32_t)probe->streams.count;

    if (!probe->index.entries && !table_init(&probe->index))
        return NULL;
    for (struct table_cursor at = table_seek((uint32_t)stream); table_next(&probe->index, &at);) {
        if (((struct probed *)probe->streams.items)[at.slot].stream == stream)
            return (struct probed *)probe->streams.items + at.slot;
    }
    if (!roce_array_add(&probe->streams, &fresh, sizeof fresh) ||
        !table_insert(&probe->index, (uint32_t)stream, slot))
        return NULL;
    return (struct probed *)probe->streams.items + slot;
}

/* Packets that overtake one another fall behind as often as they leap ahead, and get no further. */
static void weigh(struct probe *probe, struct probed *last, struct probed packet)
{
    int32_t step = psn_distance(last->psn, packet.psn);

    /* A READ accounts for any leap ahead, but for no step back. */
    if (last->counts && (last->takes_more ? step < 0 : step != 0) &&
        abs(step) < SAMPLED_LONGEST_STEP) {
        probe->doubts += step <= 1;
        probe->score += step == 1                             ? -SAMPLED_IN_ORDER_WEIGHT
                        : step < 0                            ? -BACKWARD_WEIGHT
                        : step >= LONG_STEP && !probe->doubts ? LONG_STEP_WEIGHT
                                                              : 1;
        probe->steps++;
        probe->span += step;
    }
    *last = packet;
}

static uint32_t rate_of(const struct probe *probe)
{
    return probe->span >= SAMPLED_LEAST_RATE * probe->steps ? (uint32_t)(probe->span / probe->steps)
                                                            : 0;
}

uint32_t probe_conclude(struct probe *probe)
{
    bool is_sample = probe->steps >= FEW_STEPS && probe->doubts * FEW_DOUBTS <= probe->steps &&
                     probe->span >= FEW_STEPS_LEAST_RATE * probe->steps;
    uint32_t rate = is_sample ? rate_of(probe) : 0;

    probe_end(probe);
    return rate;
}

uint32_t probe_packet(struct probe *probe, struct probed packet, bool *out_of_memory)
{
    struct probed *last = packet.counts ? last_of(probe, packet.stream) : NULL;
    uint32_t rate = 0;

    *out_of_memory |= packet.counts && !last;
    if (last)
        weigh(probe, last, packet);
    if (probe->score >= SAMPLED_SCORE)
        rate = rate_of(probe);
    if (rate || probe->score <= COMPLETE_SCORE || ++probe->packets == PROBED_PACKETS)
        probe_end(probe);
    return rate;
}
