/* The seeded hashes by which a half is found. */
#ifndef ENGINE_IDENTITY_H
#define ENGINE_IDENTITY_H

#include "base/bytes.h"
#include "half.h"
#include "store/hash.h"

/* `addresses` are the eight bytes of an IPv4 header. */
static inline uint64_t hash_ipv4(uint64_t seed, uint64_t addresses, uint32_t qpn,
                                 uint32_t source_qpn)
{
    return hash_two(seed, addresses, (uint64_t)source_qpn << 32 | qpn);
}

static inline uint64_t hash_address(uint64_t seed, const struct roce_address *address)
{
    return hash_two(seed, roce_le64(address->bytes), roce_le64(address->bytes + 8));
}

static inline bool is_ipv4(const struct roce_address *address)
{
    return !roce_le64(address->bytes) && roce_be32(address->bytes + 8) == 0xFFFF;
}

/* Leaves out the scope, since a mirror may show one packet in two. */
static inline uint64_t hash_ends(uint64_t seed, const struct roce_address *source,
                                 const struct roce_address *destination, uint32_t qpn,
                                 uint32_t source_qpn)
{
    if (is_ipv4(source) && is_ipv4(destination))
        return hash_ipv4(seed,
                         (uint64_t)roce_le32(destination->bytes + 12) << 32 |
                             roce_le32(source->bytes + 12),
                         qpn, source_qpn);
    return hash_two(seed, hash_address(seed, source) + qpn,
                    hash_address(~seed, destination) + source_qpn);
}

static inline uint64_t with_scope(uint64_t hash, uint64_t scope)
{
    return scope ? hash_add(hash, scope) : hash;
}

#endif
