/* Arithmetic on PSNs, which wrap, and on packet times, which may run backwards or leap. */
#ifndef ROCE_ENGINE_SEQUENCE_H
#define ROCE_ENGINE_SEQUENCE_H

#include <stdint.h>

#include "base/frame.h"
#include "base/macros.h"

#define PSN_BITS 24
#define PSN_MASK 0xFFFFFF
#define PSN_SIGN 0x800000

/* How far `psn` is ahead of `reference`, the shorter way round. MSNs compare the same way. */
static inline int32_t psn_distance(int64_t reference, int64_t psn)
{
    return (int32_t)((psn - reference + PSN_SIGN) & PSN_MASK) - PSN_SIGN;
}

/* The wire's 24-bit PSNs are unwrapped on arrival, and compared as plain integers after that. */
static inline int64_t psn_unwrap(int64_t reference, uint32_t psn)
{
    return reference + psn_distance(reference, psn);
}

static inline unsigned psn_on_wire(int64_t psn)
{
    return (unsigned)(psn & PSN_MASK);
}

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
