#include "buckets.h"

int64_t roce_histogram_bucket_start(unsigned bucket)
{
    if (bucket < SUB_BUCKETS)
        return bucket;
    return (int64_t)(SUB_BUCKETS + bucket % SUB_BUCKETS) << (bucket / SUB_BUCKETS - 1);
}

void roce_histogram_add(struct roce_histogram *histogram, int64_t ns)
{
    ns = ROCE_MAX(ns, 0);
    histogram->min_ns = histogram->samples++ ? ROCE_MIN(histogram->min_ns, ns) : ns;
    histogram->max_ns = ROCE_MAX(histogram->max_ns, ns);
    histogram->sum_ns += (uint64_t)ns;
    count_in_bucket(histogram->buckets, ROCE_LATENCY_BUCKETS, bucket_of(ns));
}

/* What lies outside the extremes of `more` is counted at them, as a summary expects. */
void roce_histogram_merge(struct roce_histogram *sum, const struct roce_histogram *more)
{
    if (!more->samples)
        return;
    int64_t min_ns = ROCE_MAX(more->min_ns, 0);
    int64_t max_ns = ROCE_MAX(more->max_ns, min_ns);

    sum->min_ns = sum->samples ? ROCE_MIN(sum->min_ns, min_ns) : min_ns;
    sum->max_ns = ROCE_MAX(sum->max_ns, max_ns);
    sum->samples += more->samples;
    sum->sum_ns += more->sum_ns;
    for (unsigned bucket = 0; bucket < ROCE_LATENCY_BUCKETS; bucket++) {
        if (!more->buckets[bucket])
            continue;
        uint32_t *count =
            &sum->buckets[ROCE_MIN(ROCE_MAX(bucket, bucket_of(min_ns)), bucket_of(max_ns))];

        *count += ROCE_MIN(more->buckets[bucket], UINT32_MAX - *count);
    }
}

static int64_t percentile(const struct roce_histogram *histogram, uint64_t count, unsigned percent)
{
    uint64_t rank = rank_of(count, percent);
    unsigned bucket = bucket_of(histogram->min_ns);

    for (; histogram->buckets[bucket] < rank; bucket++)
        rank -= histogram->buckets[bucket];

    int64_t middle =
        (roce_histogram_bucket_start(bucket) + roce_histogram_bucket_start(bucket + 1)) / 2;

    return ROCE_MIN(ROCE_MAX(middle, histogram->min_ns), histogram->max_ns);
}

struct roce_latency roce_histogram_summary(const struct roce_histogram *histogram)
{
    unsigned last = bucket_of(histogram->max_ns);
    uint64_t count = 0;

    if (!histogram->samples)
        return no_latency;
    for (unsigned bucket = bucket_of(histogram->min_ns); bucket <= last; bucket++)
        count += histogram->buckets[bucket];
    return (struct roce_latency){
        .samples = histogram->samples,
        .min_ns = histogram->min_ns,
        .mean_ns = (int64_t)(histogram->sum_ns / histogram->samples),
        .p50_ns = percentile(histogram, count, 50),
        .p90_ns = percentile(histogram, count, 90),
        .p99_ns = percentile(histogram, count, 99),
        .max_ns = histogram->max_ns,
    };
}
