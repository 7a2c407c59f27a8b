#include "timestamp.h"

#define BINARY_RESOLUTION 0x80
#define NS_DIGITS         9
#define MAX_DIGITS        19 /* the largest power of ten in 64 bits */

struct split_time {
    uint64_t seconds, ns;
};

static uint64_t power_of_ten(unsigned exponent)
{
    uint64_t power = 1;

    while (exponent--)
        power *= 10;
    return power;
}

static uint64_t shift_right(uint64_t value, unsigned bits)
{
    return bits < 64 ? value >> bits : 0;
}

static struct split_time split_decimal(uint64_t ticks, unsigned digits)
{
    if (digits > NS_DIGITS) {
        ticks = digits - NS_DIGITS > MAX_DIGITS ? 0 : ticks / power_of_ten(digits - NS_DIGITS);
        digits = NS_DIGITS;
    }
    uint64_t per_second = power_of_ten(digits);
    return (struct split_time){ticks / per_second,
                               ticks % per_second * power_of_ten(NS_DIGITS - digits)};
}

static struct split_time split_binary(uint64_t ticks, unsigned bits)
{
    uint64_t seconds = shift_right(ticks, bits);
    uint64_t fraction = bits < 64 ? ticks - (seconds << bits) : ticks;

    if (bits <= 32)
        return (struct split_time){seconds, fraction * ROCE_NS_PER_SECOND >> bits};
    /* The product needs up to 94 bits, so it is formed in halves. */
    uint64_t high = (fraction >> 32) * ROCE_NS_PER_SECOND;
    uint64_t low = (fraction & UINT32_MAX) * ROCE_NS_PER_SECOND;
    return (struct split_time){seconds, shift_right(high + (low >> 32), bits - 32)};
}

struct roce_clock roce_clock_make(uint8_t resolution, int64_t offset_seconds)
{
    struct roce_clock clock = {.offset_seconds = offset_seconds, .resolution = resolution};

    if (resolution <= NS_DIGITS && offset_seconds == 0) {
        clock.ns_per_tick = (uint32_t)power_of_ten(NS_DIGITS - resolution);
        clock.plain_below = ROCE_TIME_MAX / clock.ns_per_tick;
    }
    return clock;
}

int64_t roce_clock_convert(const struct roce_clock *clock, uint64_t ticks)
{
    unsigned exponent = clock->resolution & ~BINARY_RESOLUTION;
    struct split_time time = clock->resolution & BINARY_RESOLUTION ? split_binary(ticks, exponent)
                                                                   : split_decimal(ticks, exponent);
    int64_t seconds;

    if (__builtin_add_overflow(time.seconds, clock->offset_seconds, &seconds) ||
        seconds > ROCE_TIME_MAX / ROCE_NS_PER_SECOND)
        return ROCE_TIME_MAX;
    if (seconds < 0)
        return 0;
    return ROCE_MIN(seconds * ROCE_NS_PER_SECOND + (int64_t)time.ns, ROCE_TIME_MAX);
}
