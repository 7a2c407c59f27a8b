#include "store/samples.h"

#include <stdlib.h>
#include <string.h>

#include "buckets.h"

/* What fits the smallest piece that malloc() hands out. */
#define FIRST_ROOM 3

static bool has_histogram(const struct samples *samples)
{
    return samples->count > SAMPLES_FEW;
}

/* Leaves the buckets that the spread does not have as they are. */
static void copy_spread(const struct samples *samples, struct roce_histogram *histogram)
{
    const struct spread *spread = samples->many;

    histogram->samples = spread->samples;
    histogram->sum_ns = spread->sum_ns;
    histogram->min_ns = spread->min_ns;
    histogram->max_ns = spread->max_ns;
    memcpy(histogram->buckets + samples->first_bucket, spread->buckets,
           samples->bucket_count * sizeof *spread->buckets);
}

void samples_histogram(const struct samples *samples, struct roce_histogram *histogram)
{
    memset(histogram, 0, sizeof *histogram);
    if (has_histogram(samples))
        copy_spread(samples, histogram);
    for (uint32_t i = 0; !has_histogram(samples) && i < samples->count; i++)
        roce_histogram_add(histogram, samples->few[i]);
}

ROCE_NOINLINE static bool add_in_order(struct samples *samples, int64_t ns)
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

/* Makes them a spread that has a bucket for `ns`, in whole powers of two. */
ROCE_NOINLINE static bool widen(struct samples *samples, int64_t ns)
{
    struct roce_histogram whole;

    samples_histogram(samples, &whole);

    unsigned first = bucket_of(ROCE_MIN(whole.min_ns, ns)) / SUB_BUCKETS * SUB_BUCKETS;
    unsigned count = (bucket_of(ROCE_MAX(whole.max_ns, ns)) | (SUB_BUCKETS - 1)) + 1 - first;
    struct spread *spread = malloc(sizeof *spread + count * sizeof *spread->buckets);

    if (!spread)
        return false;
    *spread = (struct spread){whole.samples, whole.sum_ns, whole.min_ns, whole.max_ns};
    memcpy(spread->buckets, whole.buckets + first, count * sizeof *spread->buckets);
    samples_destroy(samples);
    samples->many = spread;
    samples->count = SAMPLES_FEW + 1;
    samples->first_bucket = (uint16_t)first;
    samples->bucket_count = (uint16_t)count;
    return true;
}

bool samples_add(struct samples *samples, int64_t ns)
{
    if (ROCE_UNLIKELY(samples->count < SAMPLES_FEW))
        return add_in_order(samples, ns);
    ns = ROCE_MAX(ns, 0);

    unsigned bucket = bucket_of(ns);
    if (ROCE_UNLIKELY(bucket - samples->first_bucket >= samples->bucket_count) &&
        !widen(samples, ns))
        return false;

    struct spread *spread = samples->many;
    spread->samples++;
    spread->sum_ns += (uint64_t)ns;
    spread->min_ns = ROCE_MIN(spread->min_ns, ns);
    spread->max_ns = ROCE_MAX(spread->max_ns, ns);
    samples->last_place = (uint16_t)(bucket - samples->first_bucket);
    count_in_bucket(spread->buckets, samples->bucket_count, samples->last_place);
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

    if (has_histogram(samples)) {
        struct roce_histogram histogram; /* a summary reads only between the extremes */

        copy_spread(samples, &histogram);
        return roce_histogram_summary(&histogram);
    }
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
