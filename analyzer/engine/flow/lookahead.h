/*
 * Fetching what packets will need, before their turn. From a hash to a half's histogram is a chain
 * of pointers, so a group of packets takes one pass for each link, and their misses overlap.
 */
#ifndef FLOW_LOOKAHEAD_H
#define FLOW_LOOKAHEAD_H

#include "copies.h"
#include "trail.h"

#define LOOKAHEAD ((size_t)256)

/* As much of a transport's state as a message touches. */
#define WORK_LINES 5

/* By the time that a guess is used, it may be any half or a free slot. */
static inline struct half *guess_half(const struct flows *flows, const struct prepared *packet)
{
    uint32_t slot;

    return table_guess(&flows->half_index, (uint32_t)packet->identity, &slot)
               ? slab_at(&flows->halves, slot)
               : NULL;
}

/* For halves that begin a message or an answer. The others' state has just been in use. */
static inline void fetch_state(const struct half *const *halves, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const struct half *half = halves[i];

        roce_prefetch_range(half->pair, 2 * (size_t)ROCE_CACHE_LINE);
        roce_prefetch(&half_path(half)->dest_mac);
        roce_prefetch(&half->upper);
        if (half->work)
            roce_prefetch_range(half->work, WORK_LINES * (size_t)ROCE_CACHE_LINE);
    }
    for (size_t i = 0; i < count; i++) {
        const struct half *half = halves[i];
        const struct half *requester = half->has_data || !half->peer ? half : half->peer;

        for (uint32_t ahead = 0; half->pair->recent.ring && ahead <= COPIES_LEAD; ahead += 2)
            copies_prefetch(&half->pair->recent, ahead);
        if (requester->work)
            samples_prefetch(&requester->work->latency[ROCE_LATENCY_ACK]);
    }
}

/* A trail is added to so seldom that no cache has it. */
static inline void fetch_trails(const struct flows *flows, const struct prepared *packets,
                                size_t count, struct half *const *guesses)
{
    const struct half *sampled[LOOKAHEAD];
    size_t sampled_count = 0;

    for (size_t i = 0; i < count; i++) {
        sampled[sampled_count] = guesses[i];
        sampled_count += guesses[i] && is_sampled(packets[i].psn, guesses[i]->sample_level);
    }
    for (size_t i = 0; i < sampled_count; i++) {
        const struct kept_samples *kept = kept_of(flows, sampled[i]);

        if (kept && kept->samples)
            roce_prefetch_range(&kept->samples[kept->count], 2 * (size_t)ROCE_CACHE_LINE);
        roce_prefetch(&cold_or_none(sampled[i])->ecn.last_cnp);
    }
}

static inline void look_ahead(const struct flows *flows, const struct prepared *packets,
                              size_t count, struct half **guesses)
{
    const struct table *index = &flows->half_index;
    const struct half *beginners[LOOKAHEAD];
    size_t beginner_count = 0;

    for (size_t i = 0; i < count; i++)
        roce_prefetch(&index->entries[packets[i].identity & index->mask]);
    for (size_t i = 0; i < count; i++) {
        guesses[i] = guess_half(flows, &packets[i]);
        if (!guesses[i])
            continue;
        roce_prefetch_range(guesses[i], 2 * (size_t)ROCE_CACHE_LINE);
        /* Which packets these are is as good as random, so this is no branch. */
        beginners[beginner_count] = guesses[i];
        beginner_count += (packets[i].role.traits & ROCE_OP_FIRST) != 0;
    }
    fetch_state(beginners, beginner_count);
    fetch_trails(flows, packets, count, guesses);
}

#endif
