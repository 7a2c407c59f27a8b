/* What tells one half from another, and the hashes by which it and its shard are found. */
#ifndef FLOW_KEY_H
#define FLOW_KEY_H

#include "core/half.h"
#include "engine/caps.h"
#include "store/hash.h"

struct half_key {
    struct roce_address source;
    struct roce_address destination;
    uint64_t scope;
    uint32_t qpn;
    uint32_t source_qpn;
};

static inline struct half_key key_of(const struct roce_packet *packet)
{
    struct half_key key = {packet->source, packet->destination, packet->scope, packet->dest_qp, 0};

    if (packet->kind == ROCE_KIND_TCP) {
        key.qpn = packet->dest_port;
        key.source_qpn = packet->source_port | KEY_TCP;
    } else if (roce_is_datagram(roce_opcodes[packet->opcode].transport)) {
        key.source_qpn = packet->source_qp | KEY_DATAGRAM;
    }
    return key;
}

/* Both addresses, where they are IPv4, as the eight bytes of its header. */
static inline bool as_ipv4(const struct roce_address *source,
                           const struct roce_address *destination, uint64_t *both)
{
    *both = (uint64_t)roce_le32(destination->bytes + 12) << 32 | roce_le32(source->bytes + 12);
    return !(roce_le64(source->bytes) | roce_le64(destination->bytes)) &&
           roce_be32(source->bytes + 8) == 0xFFFF && roce_be32(destination->bytes + 8) == 0xFFFF;
}

/* Leaves out the scope, since a mirror may show one packet in two. */
static inline uint64_t hash_ends(uint64_t seed, const struct roce_address *source,
                                 const struct roce_address *destination, uint32_t qpn,
                                 uint32_t source_qpn)
{
    uint64_t qpns = (uint64_t)source_qpn << 32 | qpn;
    uint64_t both;

    if (ROCE_LIKELY(as_ipv4(source, destination, &both)))
        return hash_two(seed, both, qpns);
    return hash_two(seed, hash_address(seed, source) + qpns, hash_address(~seed, destination));
}

static inline uint64_t with_scope(uint64_t hash, uint64_t scope)
{
    return scope ? hash_add(hash, scope) : hash;
}

static inline uint64_t identity_of(uint64_t seed, const struct half_key *key)
{
    return with_scope(hash_ends(seed, &key->source, &key->destination, key->qpn, key->source_qpn),
                      key->scope);
}

/* The same in both directions, and without a seed: the caps of a shard can bear on a result. */
static inline unsigned shard_of_words(uint64_t a, uint64_t b)
{
    return (unsigned)((a + HASH_OTHER) * (b + HASH_OTHER) * HASH_GOLDEN /
                      (UINT64_MAX / ROCE_SHARDS + 1));
}

/* For IPv4, this is its four bytes. */
static inline uint64_t fold_address(const struct roce_address *address)
{
    uint64_t prefix = roce_le64(address->bytes) + (roce_be32(address->bytes + 8) ^ 0xFFFF);

    return roce_le32(address->bytes + 12) + (prefix ^ prefix >> 32) * HASH_GOLDEN;
}

static inline unsigned shard_of(const struct roce_address *a, const struct roce_address *b)
{
    return shard_of_words(fold_address(a), fold_address(b));
}

#define SCOPE_HASHED 0x8000

/* A single VLAN stays as it is, and only no VLAN and no VNI gives 0. */
static inline uint16_t fold_scope(uint64_t scope)
{
    return (uint16_t)(scope < SCOPE_HASHED ? scope : hash_add(0, scope) >> 49 | SCOPE_HASHED);
}

#endif
