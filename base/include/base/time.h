/* The host's clocks, in nanoseconds. */
#ifndef ROCE_BASE_TIME_H
#define ROCE_BASE_TIME_H

#include <stdint.h>
#include <time.h>

#define ROCE_MILLISECOND INT64_C(1000000)
#define ROCE_SECOND      INT64_C(1000000000)

/* 0 if the clock cannot be read. */
static inline int64_t roce_time_on(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return now.tv_sec * ROCE_SECOND + now.tv_nsec;
}

static inline int64_t roce_wall_time(void)
{
    return roce_time_on(CLOCK_REALTIME);
}

/* For intervals: it is never set. */
static inline int64_t roce_steady_time(void)
{
    return roce_time_on(CLOCK_MONOTONIC);
}

/* A timeout for poll() that lasts until a steady time, or for a minute at most. */
static inline int roce_milliseconds_until(int64_t due_ns)
{
    int64_t left = due_ns - roce_steady_time();
    if (left <= 0)
        return 0;
    return left > 60 * ROCE_SECOND ? 60000 : (int)(left / ROCE_MILLISECOND) + 1;
}

#endif
