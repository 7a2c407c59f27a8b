/* Timestamps of any resolution, as nanoseconds within 0..ROCE_TIME_MAX. */
#ifndef ROCE_CAPTURE_TIMESTAMP_H
#define ROCE_CAPTURE_TIMESTAMP_H

#include "base/frame.h"
#include "base/macros.h"

#define ROCE_NS_PER_SECOND INT64_C(1000000000)

struct roce_clock {
    int64_t offset_seconds;
    uint64_t plain_below; /* fewer ticks than this only need multiplying by `ns_per_tick` */
    uint32_t ns_per_tick;
    uint8_t resolution; /* as pcapng's if_tsresol: 10^-n seconds, or 2^-n with the top bit set */
};

struct roce_clock roce_clock_make(uint8_t resolution, int64_t offset_seconds);
int64_t roce_clock_convert(const struct roce_clock *clock, uint64_t ticks);

static inline int64_t roce_clock_ns(const struct roce_clock *clock, uint64_t ticks)
{
    if (ROCE_LIKELY(ticks < clock->plain_below))
        return (int64_t)(ticks * clock->ns_per_tick);
    return roce_clock_convert(clock, ticks);
}

#endif
