#include "noise.h"

#include <math.h>

#include "base/array.h"

/* Of the normal distribution. */
#define DEVIATIONS_TO_P90 1.28
#define DEVIATIONS_TO_P99 2.33
#define DEVIATIONS_IN_MAD 1.48
#define MEDIAN_ERROR      1.25 /* the standard errors of these quantiles, in those of the mean */
#define P99_ERROR         3.73

#define BUCKET_ERROR 0.02 /* what a histogram's buckets blur a quantile by */
#define FALSE_ALARMS 0.05

static double square(double value)
{
    return value * value;
}

void mean_add(struct mean *mean, struct estimate estimate, double weight)
{
    mean->weight += weight;
    mean->squared_weights += square(weight);
    mean->sum += weight * estimate.value;
    mean->squares += weight * square(estimate.value);
    mean->noise += square(weight) * estimate.variance;
    mean->samples += estimate.samples;
}

double mean_count(const struct mean *mean)
{
    return mean->weight > 0 ? square(mean->weight) / mean->squared_weights : 0;
}

double mean_scatter(const struct mean *mean)
{
    const double count = mean_count(mean);

    if (count <= 1)
        return 0;
    const double spread = mean->squares / mean->weight - square(mean->sum / mean->weight);

    /* A value of next to no weight is no second opinion. */
    return fmax(spread, 0) / fmax(count - 1, 1);
}

struct estimate mean_estimate(const struct mean *mean)
{
    return (struct estimate){mean->sum / mean->weight,
                             fmax(mean->noise / square(mean->weight), mean_scatter(mean)),
                             mean->samples};
}

/* Neighbours meet the same queue. The method of batch means takes n of them for sqrt(n) batches. */
double independent(double samples)
{
    return sqrt(samples);
}

static double logarithm(int64_t ns)
{
    return log(fmax((double)ns, 1));
}

static struct estimate quantile_of(const struct roce_latency *latency, int64_t ns, double error)
{
    const double samples = (double)latency->samples;

    return (struct estimate){logarithm(ns),
                             square(error) / independent(samples) + square(BUCKET_ERROR), samples};
}

struct estimate median_of(const struct roce_latency *latency)
{
    const double deviation =
        (logarithm(latency->p90_ns) - logarithm(latency->p50_ns)) / DEVIATIONS_TO_P90;

    return quantile_of(latency, latency->p50_ns, MEDIAN_ERROR * deviation);
}

struct estimate tail_of(const struct roce_latency *latency)
{
    const double deviation =
        (logarithm(latency->p99_ns) - logarithm(latency->p50_ns)) / DEVIATIONS_TO_P99;

    return quantile_of(latency, latency->p99_ns, P99_ERROR * deviation);
}

/* Student's t over the normal quantile, at three deviations, by the first terms of its series. */
double small_sample_factor(double count)
{
    const double freedom = fmax(count - 1, 1);

    return square(1 + 2.5 / freedom + 5.75 / square(freedom) + 10.6 / pow(freedom, 3));
}

static double deviance(double events, double expected)
{
    return events > 0 ? 2 * events * log(events / expected) : 0;
}

/* The likelihood ratio of two Poisson rates, where an event is of the mean size. */
double shares_apart(struct share a, struct share b)
{
    const double amount = a.amount + b.amount;
    const double events = a.events + b.events;

    if (amount <= 0 || events <= 0)
        return 0;
    const double rate = events / (a.whole + b.whole);

    return sqrt(fmax(deviance(events * a.amount / amount, rate * a.whole) +
                         deviance(events * b.amount / amount, rate * b.whole),
                     0));
}

/* Bonferroni's correction of Chernoff's bound, which holds for small counts too. */
double deviations_needed(double tests)
{
    return sqrt(2 * log(fmax(tests, 1) / FALSE_ALARMS));
}

static int by_size(const void *left, const void *right)
{
    return ROCE_ORDER(*(const double *)left, *(const double *)right);
}

double robust_variance(double *values, size_t count)
{
    qsort(values, count, sizeof *values, by_size);
    const double median = values[count / 2];

    for (size_t i = 0; i < count; i++)
        values[i] = fabs(values[i] - median);
    qsort(values, count, sizeof *values, by_size);
    return square(DEVIATIONS_IN_MAD * values[count / 2]) * small_sample_factor((double)count);
}
