/* A latency distribution in fixed memory. */
#ifndef ROCE_ENGINE_LATENCY_H
#define ROCE_ENGINE_LATENCY_H

#include <stdint.h>

/* Sixteen buckets for each power of two, up to 68 s: a bucket's middle is within 3.2%. */
#define ROCE_LATENCY_BUCKETS 528

/* All zeros is empty. */
struct roce_histogram {
    uint64_t samples;
    uint64_t sum_ns;
    int64_t min_ns;
    int64_t max_ns;
    uint32_t buckets[ROCE_LATENCY_BUCKETS]; /* all are halved when one would overflow */
};

/* Times are ROCE_UNKNOWN without samples. Minimum, mean and maximum are exact. */
struct roce_latency {
    uint64_t samples;
    int64_t min_ns;
    int64_t mean_ns;
    int64_t p50_ns;
    int64_t p90_ns;
    int64_t p99_ns;
    int64_t max_ns;
};

void roce_histogram_add(struct roce_histogram *histogram, int64_t ns);
void roce_histogram_merge(struct roce_histogram *sum, const struct roce_histogram *more);
struct roce_latency roce_histogram_summary(const struct roce_histogram *histogram);

/* The least time that falls in a bucket; ROCE_LATENCY_BUCKETS gives the end of the last. */
int64_t roce_histogram_bucket_start(unsigned bucket);

#endif
