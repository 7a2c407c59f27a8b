/* Sampling a half's packets. The share falls by half whenever the samples fill their room. */
#ifndef FLOW_TRAIL_H
#define FLOW_TRAIL_H

#include "tables.h"

/* A half with this level keeps one packet in 2^level. */
static inline bool is_sampled(uint32_t psn, uint8_t level)
{
    return (uint64_t)(uint32_t)(psn * (uint32_t)(HASH_GOLDEN >> 32)) << level <= UINT32_MAX;
}

void trail_add(struct step *step, struct half *half, int64_t previous_ns);

/* For a packet that the half has counted. `previous_ns` is the time of its packet before. */
static inline void trail_follow(struct step *step, struct half *half, int64_t previous_ns)
{
    if (ROCE_UNLIKELY(is_sampled(step->prepared->psn, half->sample_level)))
        trail_add(step, half, previous_ns);
}

/* Many QPs between two hosts tell much the same, so the later ones begin with fewer samples. */
static inline uint8_t trail_first_level(const struct path *path)
{
    return (uint8_t)ROCE_MIN(31 - __builtin_clz(path->halves | 1), TRAIL_FIRST_LEVEL_MAX);
}

void trail_release(struct flows *flows, const struct half *half);

#endif
