/* The wire's 24-bit PSNs are unwrapped on arrival, and compared as plain integers after that. */
#ifndef ENGINE_PSN_H
#define ENGINE_PSN_H

#include <stdint.h>

#define PSN_MASK 0xFFFFFF
#define PSN_SIGN 0x800000

/* How far `psn` is ahead of `reference`, the shorter way round. MSNs compare the same way. */
static inline int32_t psn_distance(int64_t reference, int64_t psn)
{
    return (int32_t)((psn - reference + PSN_SIGN) & PSN_MASK) - PSN_SIGN;
}

static inline int64_t psn_unwrap(int64_t reference, uint32_t psn)
{
    return reference + psn_distance(reference, psn);
}

static inline unsigned psn_on_wire(int64_t psn)
{
    return (unsigned)(psn & PSN_MASK);
}

#endif
