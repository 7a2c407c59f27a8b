#ifndef FABRIC_STATISTICS_H
#define FABRIC_STATISTICS_H

#include <stddef.h>

#include "base/array.h"

/* The value that sorting would put at `rank`, by Hoare's selection. Reorders the values. */
static inline double ranked(double *values, size_t count, size_t rank)
{
    for (ptrdiff_t low = 0, high = (ptrdiff_t)count - 1; low < high;) {
        const double pivot = values[rank];
        ptrdiff_t up = low;
        ptrdiff_t down = high;

        while (up <= down) {
            while (values[up] < pivot)
                up++;
            while (values[down] > pivot)
                down--;
            if (up > down)
                break;
            double larger = values[up];
            values[up++] = values[down];
            values[down--] = larger;
        }
        low = down < (ptrdiff_t)rank ? up : low;
        high = up > (ptrdiff_t)rank ? down : high;
    }
    return values[rank];
}

/* Reorders the values. 0 without any. */
static inline double quantile(double *values, size_t count, unsigned percent)
{
    return count ? ranked(values, count, (count - 1) * percent / 100) : 0;
}

/* The same for an array of doubles, which is then emptied for the next. */
static inline double take_quantile(struct roce_array *values, unsigned percent)
{
    double value = quantile(values->items, values->count, percent);

    values->count = 0;
    return value;
}

#endif
