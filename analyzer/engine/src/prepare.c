/* The stateless part of feeding a packet, which any thread may do. */
#include "base/bytes.h"
#include "steady.h"
#include "store/hash.h"

static inline uint64_t hash_address(uint64_t seed, const struct roce_address *address)
{
    return hash_two(seed, roce_le64(address->bytes), roce_le64(address->bytes + 8));
}

static inline uint64_t hash_of(uint64_t seed, const struct roce_address *source,
                               const struct roce_address *destination, uint32_t qpn,
                               uint32_t source_qpn)
{
    return hash_two(seed, hash_address(seed, source) + qpn,
                    hash_address(~seed, destination) + source_qpn);
}

uint64_t address_hash(const struct roce_engine *engine, const struct half_key *key)
{
    return hash_of(engine->options.hash_seed, &key->source, &key->destination, key->qpn,
                   key->source_qpn);
}

static inline uint64_t with_scope(uint64_t hash, uint64_t scope)
{
    return scope ? hash_add(hash, scope) : hash;
}

uint64_t half_identity(const struct half_key *key, uint64_t address_hash)
{
    return with_scope(address_hash, key->scope);
}

static inline uint32_t source_qpn_of(const struct roce_packet *packet)
{
    return roce_opcodes[packet->opcode].transport == ROCE_TRANSPORT_UD
               ? packet->source_qp | KEY_DATAGRAM
               : 0;
}

struct half_key key_of(const struct roce_packet *packet)
{
    return (struct half_key){packet->source, packet->destination, packet->scope, packet->dest_qp,
                             source_qpn_of(packet)};
}

static inline uint8_t mirror_flags(const struct roce_packet *packet,
                                   const struct roce_packet *before)
{
    if (ROCE_LIKELY(!(packet->flags & ROCE_PACKET_MIRROR_SEQUENCE)))
        return 0;
    return before && (before->flags & ROCE_PACKET_MIRROR_SEQUENCE) &&
                   before->mirror_session == packet->mirror_session &&
                   before->mirror_sequence + 1 == packet->mirror_sequence &&
                   before->frame.number + 1 == packet->frame.number
               ? PREPARED_MIRROR_NEXT
               : PREPARED_MIRROR_OTHER;
}

/* Whether the prepared form leaves out nothing that the engine would count. */
static inline bool fits(const struct roce_packet *packet, uint32_t wrappers_seen)
{
    return !(packet->wrappers & ~wrappers_seen) &&
           (packet->length | packet->frame.wire_length) <= UINT16_MAX;
}

void roce_engine_prepare(const struct roce_engine *engine,
                         const struct roce_packet *restrict packets,
                         struct roce_prepared *restrict prepared, size_t count)
{
    const uint64_t seed = engine->options.hash_seed;
    uint32_t wrappers_seen = 0;

    for (size_t i = 0; i < count; i++) {
        const struct roce_packet *packet = &packets[i];
        struct roce_prepared *out = &prepared[i];
        uint64_t hash = hash_of(seed, &packet->source, &packet->destination, packet->dest_qp,
                                source_qpn_of(packet));

        out->identity = with_scope(hash, packet->scope);
        out->fingerprint = duplicates_fingerprint(packet, hash);
        out->time_ns = packet->frame.time_ns;
        out->address = packet->virtual_address;
        out->rkey = packet->rkey;
        out->dma_length = packet->dma_length;
        out->habit = fits(packet, wrappers_seen) ? habit_of(packet) : 0;
        out->frame = (uint32_t)packet->frame.number;
        out->psn = packet->psn;
        out->opcode = packet->opcode;
        out->payload = (uint16_t)packet->payload_length;
        out->length = (uint16_t)packet->length;
        out->wire_length = (uint16_t)packet->frame.wire_length;
        out->ip_id = packet->ip_id;
        out->scope = fold_scope(packet->scope);
        out->hop_limit = packet->hop_limit;
        out->flags = (packet->flags & ROCE_PACKET_CUT ? PREPARED_CUT : 0) |
                     (packet->icrc_status == ROCE_CRC_OK ? PREPARED_GOOD_ICRC : 0) |
                     mirror_flags(packet, i ? packet - 1 : NULL);
        wrappers_seen |= packet->wrappers;
    }
}
