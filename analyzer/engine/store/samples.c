#include "store/samples.h"

#include <stdlib.h>
#include <string.h>

#include "base/macros.h"
#include "engine/units.h"

/* What fits the smallest piece that malloc() hands out. */
#define FIRST_ROOM 3

#define SUB_BITS    4
#define SUB_BUCKETS (1 << SUB_BITS)

static const struct roce_latency no_latency = {
    0, ROCE_UNKNOWN, ROCE_UNKNOWN, ROCE_UNKNOWN, ROCE_UNKNOWN, ROCE_UNKNOWN, ROCE_UNKNOWN,
};

static unsigned bucket_of(int64_t ns)
{
    unsigned shift = 63 - SUB_BITS - (unsigned)__builtin_clzll((uint64_t)ns | SUB_BUCKETS);

    return ROCE_MIN(shift * SUB_BUCKETS + (unsigned)(ns >> shift), ROCE_LATENCY_BUCKETS - 1u);
}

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
    if (ROCE_UNLIKELY(++histogram->buckets[bucket_of(ns)] == UINT32_MAX)) {
        for (unsigned bucket = 0; bucket < ROCE_LATENCY_BUCKETS; bucket++)
            histogram->buckets[bucket] -= histogram->buckets[bucket] / 2;
    }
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

/* Percentiles are by nearest rank, counted from 1. */
static uint64_t rank_of(uint64_t count, unsigned percent)
{
    return (count * percent + 99) / 100;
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

static bool has_histogram(const struct samples *samples)
{
    return samples->count > SAMPLES_FEW;
}

void samples_histogram(const struct samples *samples, struct roce_histogram *histogram)
{
    if (has_histogram(samples)) {
        *histogram = *samples->many;
        return;
    }
    memset(histogram, 0, sizeof *histogram);
    for (uint32_t i = 0; i < samples->count; i++)
        roce_histogram_add(histogram, samples->few[i]);
}

static bool add_in_order(struct samples *samples, int64_t ns)
{
    if (samples->count == 0 || samples->count == FIRST_ROOM) {
        int64_t *few =
            reallocarray(samples->few, samples->count ? SAMPLES_FEW : FIRST_ROOM, sizeof *few);

        if (!few)
            return false;
        samples->few = few;
    }

    uint32_t at = samples->count++;

    for (; at > 0 && samples->few[at - 1] > ns; at--)
        samples->few[at] = samples->few[at - 1];
    samples->few[at] = ns;
    return true;
}

bool samples_add(struct samples *samples, int64_t ns)
{
    if (samples->count < SAMPLES_FEW)
        return add_in_order(samples, ns);
    if (ROCE_UNLIKELY(!has_histogram(samples))) {
        struct roce_histogram *histogram = malloc(sizeof *histogram);

        if (!histogram)
            return false;
        samples_histogram(samples, histogram);
        free(samples->few);
        samples->many = histogram;
        samples->count++;
    }
    roce_histogram_add(samples->many, ns);
    samples->last_bucket = bucket_of(ns);
    return true;
}

int64_t samples_mean(const struct samples *samples)
{
    int64_t sum = 0;

    if (has_histogram(samples))
        return (int64_t)(samples->many->sum_ns / samples->many->samples);
    for (uint32_t i = 0; i < samples->count; i++)
        sum += samples->few[i];
    return samples->count ? sum / samples->count : 0;
}

struct roce_latency samples_summary(const struct samples *samples)
{
    uint32_t count = samples->count;

    if (has_histogram(samples))
        return roce_histogram_summary(samples->many);
    if (!count)
        return no_latency;
    return (struct roce_latency){
        .samples = count,
        .min_ns = samples->few[0],
        .mean_ns = samples_mean(samples),
        .p50_ns = samples->few[rank_of(count, 50) - 1],
        .p90_ns = samples->few[rank_of(count, 90) - 1],
        .p99_ns = samples->few[rank_of(count, 99) - 1],
        .max_ns = samples->few[count - 1],
    };
}

void samples_destroy(struct samples *samples)
{
    if (has_histogram(samples))
        free(samples->many);
    else
        free(samples->few);
}
