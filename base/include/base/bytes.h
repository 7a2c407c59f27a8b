/* Loads and stores that are safe at any alignment. The caller has checked the length. */
#ifndef ROCE_BASE_BYTES_H
#define ROCE_BASE_BYTES_H

#include <endian.h>
#include <stdint.h>
#include <string.h>

#define ROCE_DEFINE_ACCESS(order, bits)                                                            \
    static inline uint##bits##_t roce_##order##bits(const uint8_t *from)                           \
    {                                                                                              \
        uint##bits##_t value;                                                                      \
        memcpy(&value, from, sizeof value);                                                        \
        return order##bits##toh(value);                                                            \
    }                                                                                              \
    static inline void roce_put_##order##bits(uint8_t *to, uint##bits##_t value)                   \
    {                                                                                              \
        value = hto##order##bits(value);                                                           \
        memcpy(to, &value, sizeof value);                                                          \
    }

/* roce_be16(), roce_put_be16(), roce_le16() and so on. */
ROCE_DEFINE_ACCESS(be, 16)
ROCE_DEFINE_ACCESS(be, 32)
ROCE_DEFINE_ACCESS(be, 64)
ROCE_DEFINE_ACCESS(le, 16)
ROCE_DEFINE_ACCESS(le, 32)
ROCE_DEFINE_ACCESS(le, 64)

static inline uint32_t roce_be24(const uint8_t *from)
{
    return (uint32_t)from[0] << 16 | roce_be16(from + 1);
}

static inline uint64_t roce_be48(const uint8_t *from)
{
    return (uint64_t)roce_be16(from) << 32 | roce_be32(from + 2);
}

#endif
