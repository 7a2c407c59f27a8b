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
    } else if (roce_opcodes[packet->opcode].transport == ROCE_TRANSPORT_UD) {
        key.source_qpn = packet->source_qp | KEY_DATAGRAM;
    }
    return key;
}

/* An address as two words. An IPv4 address is all in `low`, which lets `high` fold away. */
struct address_words {
    uint64_t high;
    uint64_t low;
};

static inline struct address_words words_of(const struct roce_address *address)
{
    return (struct address_words){roce_le64(address->bytes), roce_le64(address->bytes + 8)};
}

/* Leaves out the scope, since a mirror may show one packet in two. */
static inline uint64_t hash_ends(uint64_t seed, struct address_words source,
                                 struct address_words destination, uint32_t qpn,
                                 uint32_t source_qpn)
{
    uint64_t qpns = (uint64_t)source_qpn << 32 | qpn;

    if (!(source.high | destination.high) && (uint32_t)source.low == (uint32_t)destination.low)
        return hash_two(seed + (uint32_t)source.low,
                        (source.low >> 32) | (destination.low >> 32 << 32), qpns);
    return hash_two(seed, hash_two(seed, source.high, source.low) + qpns,
                    hash_two(~seed, destination.high, destination.low));
}

static inline uint64_t with_scope(uint64_t hash, uint64_t scope)
{
    return scope ? hash_add(hash, scope) : hash;
}

static inline uint64_t identity_of(uint64_t seed, const struct half_key *key)
{
    return with_scope(hash_ends(seed, words_of(&key->source), words_of(&key->destination), key->qpn,
                                key->source_qpn),
                      key->scope);
}

/* The same in both directions, and without a seed: the caps of a shard can bear on a result. */
static inline unsigned shard_of(struct address_words a, struct address_words b)
{
    uint64_t sum = __builtin_bswap64(a.low) + __builtin_bswap64(b.low) + a.high + b.high;
    uint64_t mixed = (sum + (a.low ^ b.low)) * HASH_GOLDEN;

    return (unsigned)((mixed ^ mixed << 24) >> 32) / (UINT32_MAX / ROCE_SHARDS + 1);
}

/* 0 only for no VLAN and no VNI. */
static inline uint16_t fold_scope(uint64_t scope)
{
    return scope ? (uint16_t)(hash_add(0, scope) >> 49 | 0x8000) : 0;
}

#endif
