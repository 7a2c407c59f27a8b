/* How far two runs of the same thing may differ by chance. */
#ifndef DIFF_NOISE_H
#define DIFF_NOISE_H

#include <stddef.h>

#include "engine/latency.h"

/* A weighted mean of logarithms, so that noise is a factor. All zeros is empty. */
struct mean {
    double weight;
    double squared_weights;
    double sum;
    double squares;
    double noise; /* the variance of `sum`, by what each value says of itself */
    double samples;
};

struct estimate {
    double value;    /* a logarithm */
    double variance; /* of that */
    double samples;  /* that it rests on */
};

void mean_add(struct mean *mean, struct estimate estimate, double weight);

/* How many values of equal weight it is worth. */
double mean_count(const struct mean *mean);

/* The variance of the mean by how its values scatter; 0 for a single one. */
double mean_scatter(const struct mean *mean);

/* With the larger of the two variances. It must not be empty. */
struct estimate mean_estimate(const struct mean *mean);

/* The median and the 99th percentile of a distribution that has samples. */
struct estimate median_of(const struct roce_latency *latency);
struct estimate tail_of(const struct roce_latency *latency);

/* How many independent samples so many are worth that follow one another. */
double independent(double samples);

/* By how much a variance that comes from so few values may be too low. */
double small_sample_factor(double count);

/* An amount out of a whole, which came about in so many independent events. */
struct share {
    double amount;
    double whole;
    double events;
};

/* How many standard deviations two shares are apart. Both wholes must be above 0. */
double shares_apart(struct share a, struct share b);

/* The standard deviations that chance reaches in none of so many tests, in 19 runs of 20. */
double deviations_needed(double tests);

/* The variance of values, by their median distance from their median. It changes them. */
double robust_variance(double *values, size_t count);

#endif
