/* What a whole histogram and a half's samples have in common. */
#ifndef STORE_BUCKETS_H
#define STORE_BUCKETS_H

#include <stddef.h>

#include "base/macros.h"
#include "engine/latency.h"
#include "engine/units.h"

#define SUB_BITS    4
#define SUB_BUCKETS (1 << SUB_BITS)

static const struct roce_latency no_latency = {
    0, ROCE_UNKNOWN, ROCE_UNKNOWN, ROCE_UNKNOWN, ROCE_UNKNOWN, ROCE_UNKNOWN, ROCE_UNKNOWN,
};

static inline unsigned bucket_of(int64_t ns)
{
    unsigned shift = 63 - SUB_BITS - (unsigned)__builtin_clzll((uint64_t)ns | SUB_BUCKETS);

    return ROCE_MIN(shift * SUB_BUCKETS + (unsigned)(ns >> shift), ROCE_LATENCY_BUCKETS - 1u);
}

static inline void count_in_bucket(uint32_t *buckets, size_t count, size_t bucket)
{
    if (ROCE_LIKELY(++buckets[bucket] < UINT32_MAX))
        return;
    for (size_t i = 0; i < count; i++)
        buckets[i] -= buckets[i] / 2;
}

/* Percentiles are by nearest rank, counted from 1. */
static inline uint64_t rank_of(uint64_t count, unsigned percent)
{
    return (count * percent + 99) / 100;
}

#endif
