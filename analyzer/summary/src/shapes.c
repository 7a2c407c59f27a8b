/* The shapes of single values. */
#include "shapes.h"

#include "dissector/pause.h"
#include "engine/sequence.h"

#define FASTEST_RATE       INT64_C(1000000000000000000) /* as roce_rate() has it */
#define LARGEST_MAC        INT64_C(0xFFFFFFFFFFFF)
#define LAST_SERVICE_LEVEL 15

const struct shape as_number = RANGE(0, INT64_MAX, 0);
const struct shape as_known = RANGE(ROCE_UNKNOWN, INT64_MAX, ROCE_UNKNOWN);
const struct shape as_time = RANGE(0, ROCE_TIME_MAX, 0);
const struct shape as_known_time = RANGE(ROCE_UNKNOWN, ROCE_TIME_MAX, ROCE_UNKNOWN);
const struct shape as_wait = RANGE(ROCE_UNKNOWN, ELAPSED_MAX, ROCE_UNKNOWN);
const struct shape as_rate = RANGE(ROCE_UNKNOWN, FASTEST_RATE, ROCE_UNKNOWN);
const struct shape as_psn = RANGE(0, PSN_MASK, 0);
const struct shape as_known_psn = RANGE(ROCE_UNKNOWN, PSN_MASK, ROCE_UNKNOWN);
const struct shape as_known_port = RANGE(ROCE_UNKNOWN, UINT16_MAX, ROCE_UNKNOWN);
const struct shape as_known_priority = RANGE(ROCE_UNKNOWN, LAST_SERVICE_LEVEL, ROCE_UNKNOWN);
const struct shape as_mac = RANGE(0, LARGEST_MAC, 0);
const struct shape as_pause_priority = RANGE(0, ROCE_PRIORITY_ALL, 0);
const struct shape as_flag = {.form = FORM_FLAG, .most = 1};
const struct shape as_bits = {.form = FORM_BITS};
const struct shape as_address = {.form = FORM_ADDRESS};
const struct shape as_text = {.form = FORM_TEXT};
const struct shape as_finding_kind = {.form = FORM_FINDING};
const struct shape as_finding_set = {.form = FORM_FINDING_SET};

union number {
    uint8_t u8;
    uint16_t u16;
    uint32_t u32;
    int64_t wide;
};

int64_t roce_shape_load(const struct shape *shape, const void *value, size_t size)
{
    union number held = {.wide = 0};

    memcpy(&held, value, size);
    if (size == sizeof held.wide)
        return held.wide;

    int64_t number = size == 1 ? held.u8 : size == 2 ? held.u16 : held.u32;
    int64_t sign = shape->least < 0 ? INT64_C(1) << (8 * size - 1) : 0;
    return (number ^ sign) - sign;
}

void roce_shape_store(void *value, size_t size, int64_t number)
{
    union number held = {.wide = number};

    if (size == 1)
        held.u8 = (uint8_t)number;
    else if (size == 2)
        held.u16 = (uint16_t)number;
    else if (size == 4)
        held.u32 = (uint32_t)number;
    memcpy(value, &held, size);
}

int64_t roce_shape_most(const struct shape *shape, size_t size)
{
    if (size == sizeof(int64_t))
        return shape->most;
    return ROCE_MIN(shape->most, (INT64_C(1) << (8 * size - (shape->least < 0))) - 1);
}
