#ifndef FABRIC_STATISTICS_H
#define FABRIC_STATISTICS_H

#include "base/array.h"

static inline int by_value(const void *left, const void *right)
{
    return ROCE_ORDER(*(const double *)left, *(const double *)right);
}

/* Sorts the values. 0 without any. */
static inline double quantile(double *values, size_t count, unsigned percent)
{
    if (!count)
        return 0;
    qsort(values, count, sizeof *values, by_value);
    return values[(count - 1) * percent / 100];
}

/* The same for an array of doubles, which is then emptied for the next. */
static inline double take_quantile(struct roce_array *values, unsigned percent)
{
    double value = quantile(values->items, values->count, percent);

    values->count = 0;
    return value;
}

#endif
