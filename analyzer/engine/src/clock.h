/* Arithmetic on packet times, which may run backwards or leap by decades. */
#ifndef ENGINE_CLOCK_H
#define ENGINE_CLOCK_H

#include <stdint.h>

#include "base/frame.h"
#include "base/macros.h"

#define MICROSECONDS INT64_C(1000)
#define MILLISECONDS INT64_C(1000000)
#define SECONDS      INT64_C(1000000000)

/* 52 days: small enough to multiply by any threshold's factor. */
#define ELAPSED_MAX (INT64_C(1) << 52)

static inline int64_t elapsed(int64_t from, int64_t to)
{
    return ROCE_MIN(ROCE_MAX(to - from, 0), ELAPSED_MAX);
}

static inline void add_time(int64_t *sum, int64_t ns)
{
    *sum = ROCE_MIN(*sum + ns, ROCE_TIME_MAX);
}

#endif
