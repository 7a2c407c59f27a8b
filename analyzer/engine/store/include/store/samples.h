/* One half's latency samples: the first few as they are, and a histogram once there are more. */
#ifndef ENGINE_SAMPLES_H
#define ENGINE_SAMPLES_H

#include <stdbool.h>

#include "base/prefetch.h"
#include "engine/latency.h"

#define SAMPLES_FEW 15

/* A histogram with only the buckets that its latencies span, usually a few powers of two. */
struct spread {
    uint64_t samples;
    uint64_t sum_ns;
    int64_t min_ns;
    int64_t max_ns;
    uint32_t buckets[];
};

struct samples {
    union {
        int64_t *few;
        struct spread *many;
    };
    uint16_t count;        /* stops one above SAMPLES_FEW */
    uint16_t first_bucket; /* that `many` has */
    uint16_t bucket_count;
    uint16_t last_place; /* among those, of the last sample */
};

/* One latency is usually much like the one before. */
static inline void samples_prefetch(const struct samples *samples)
{
    roce_prefetch(samples->many);
    if (samples->count > SAMPLES_FEW)
        roce_prefetch(&samples->many->buckets[samples->last_place]);
}

bool samples_add(struct samples *samples, int64_t ns);
int64_t samples_mean(const struct samples *samples); /* 0 without any */
struct roce_latency samples_summary(const struct samples *samples);
void samples_histogram(const struct samples *samples, struct roce_histogram *histogram);
void samples_destroy(struct samples *samples);

#endif
