/* Quantities that a capture may not give. */
#ifndef ROCE_ENGINE_UNITS_H
#define ROCE_ENGINE_UNITS_H

#include <stdint.h>

#include "base/macros.h"

/* A time, rate or setting that the capture does not give. */
#define ROCE_UNKNOWN (-1)

/* Bits a second, or ROCE_UNKNOWN if no time passed. */
static inline int64_t roce_rate(uint64_t bytes, int64_t ns)
{
    return ns > 0 ? (int64_t)ROCE_MIN((double)bytes * 8e9 / (double)ns, 1e18) : ROCE_UNKNOWN;
}

#endif
