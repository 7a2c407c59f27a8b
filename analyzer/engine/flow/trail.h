/* Sampling a half's packets. The share falls by half whenever the samples fill their room. */
#ifndef FLOW_TRAIL_H
#define FLOW_TRAIL_H

#include "tables.h"

struct kept_samples {
    struct roce_sample *samples;
    uint32_t count;
    uint32_t room;
};

/* NULL if none was ever kept for its slot. */
static inline struct kept_samples *kept_of(const struct flows *flows, const struct half *half)
{
    uint32_t slot = half->id & HALF_SLOT_MASK;

    return slot < flows->trails.count ? (struct kept_samples *)flows->trails.items + slot : NULL;
}

/* A half with this level keeps one packet in 2^level. */
static inline bool is_sampled(uint32_t psn, uint8_t level)
{
    return (uint64_t)(uint32_t)(psn * (uint32_t)(HASH_GOLDEN >> 32)) << level <= UINT32_MAX;
}

static inline void trail_prefetch(const struct flows *flows, const struct half *half)
{
    const struct kept_samples *kept = kept_of(flows, half);

    if (kept && kept->samples)
        roce_prefetch_range(&kept->samples[kept->count], 2 * (size_t)ROCE_CACHE_LINE);
    if (half->cold)
        roce_prefetch(&half->cold->ecn.last_cnp);
}

void trail_add(struct step *step, struct half *half, int64_t previous_ns);

/* For a packet that the half has counted. `previous_ns` is the time of its packet before. */
static inline void trail_follow(struct step *step, struct half *half, int64_t previous_ns)
{
    if (ROCE_UNLIKELY(is_sampled(step->prepared->psn, half->sample_level)))
        trail_add(step, half, previous_ns);
}

/* Many QPs between two hosts tell much the same, so the later ones keep fewer samples. */
static inline uint8_t trail_level(const struct path *path)
{
    return (uint8_t)ROCE_MIN(TRAIL_LEVEL + 31 - __builtin_clz(path->halves | 1), TRAIL_LEVEL_MAX);
}

/* The first QPs keep their first few packets too, so that the shortest capture has samples. */
static inline uint8_t trail_first_level(const struct path *path)
{
    return path->halves < TRAIL_OPENING_HALVES ? 0 : trail_level(path);
}

void trail_release(struct flows *flows, const struct half *half);

#endif
