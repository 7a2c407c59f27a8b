/* Hashes of a few words, cheap enough for the path of every packet. */
#ifndef STORE_HASH_H
#define STORE_HASH_H

#include <stdint.h>

#include "base/bytes.h"
#include "dissector/address.h"

#define HASH_GOLDEN UINT64_C(0x9E3779B97F4A7C15)
#define HASH_OTHER  UINT64_C(0xC2B2AE3D27D4EB4F)

/* One wide multiplication, folded. With a secret seed, a capture cannot aim for collisions. */
static inline uint64_t hash_two(uint64_t seed, uint64_t a, uint64_t b)
{
    __extension__ unsigned __int128 product =
        (unsigned __int128)(a ^ (HASH_GOLDEN + seed)) * (b ^ (HASH_OTHER - seed));

    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* Folds one more word into a hash that is already well mixed. */
static inline uint64_t hash_add(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * HASH_GOLDEN;
    return hash ^ hash >> 32;
}

static inline uint64_t hash_address(uint64_t seed, const struct roce_address *address)
{
    return hash_two(seed, roce_le64(address->bytes), roce_le64(address->bytes + 8));
}

#endif
