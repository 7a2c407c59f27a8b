/* A count of something, and where it first happened. */
#ifndef STORE_SIGHTING_H
#define STORE_SIGHTING_H

#include <stdint.h>

struct sighting {
    uint64_t count;
    uint64_t frame;
    int64_t time_ns;
};

static inline void sighting_add(struct sighting *sighting, uint64_t count, uint64_t frame,
                                int64_t time_ns)
{
    if (!sighting->count)
        *sighting = (struct sighting){0, frame, time_ns};
    sighting->count += count;
}

static inline struct sighting sighting_sum(struct sighting a, struct sighting b)
{
    struct sighting sum = !a.count || (b.count && b.frame < a.frame) ? b : a;

    sum.count = a.count + b.count;
    return sum;
}

#endif
