#ifndef ENGINE_HASH_H
#define ENGINE_HASH_H

#include <stdint.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

/* XXH3's own mixing step, for keys of a fixed size on the path of every packet. */
static inline uint64_t hash_two(uint64_t seed, uint64_t a, uint64_t b)
{
    return XXH3_mul128_fold64(a ^ (XXH_PRIME64_1 + seed), b ^ (XXH_PRIME64_2 - seed));
}

/* Folds one more word into a hash that is already well mixed. */
static inline uint64_t hash_add(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * UINT64_C(0x9E3779B97F4A7C15);
    return hash ^ hash >> 32;
}

#endif
