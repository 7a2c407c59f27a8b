/* One half's latency samples: the first few as they are, and a histogram once there are more. */
#ifndef ENGINE_SAMPLES_H
#define ENGINE_SAMPLES_H

#include <stdbool.h>

#include "base/prefetch.h"
#include "engine/latency.h"

#define SAMPLES_FEW 15

struct samples {
    union {
        int64_t *few;
        struct roce_histogram *many;
    };
    uint32_t count; /* stops one above SAMPLES_FEW */
    uint32_t last_bucket;
};

/* One latency is usually much like the one before. */
static inline void samples_prefetch(const struct samples *samples)
{
    roce_prefetch(samples->many);
    if (samples->count > SAMPLES_FEW)
        roce_prefetch(&samples->many->buckets[samples->last_bucket]);
}

bool samples_add(struct samples *samples, int64_t ns);
int64_t samples_mean(const struct samples *samples); /* 0 without any */
struct roce_latency samples_summary(const struct samples *samples);
void samples_histogram(const struct samples *samples, struct roce_histogram *histogram);
void samples_destroy(struct samples *samples);

#endif
