/* The stateless part of feeding a packet, which any thread may do. */
#include "base/prefetch.h"
#include "glance.h"

#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define CLAIM_LEAD    8

uint64_t address_hash(const struct roce_engine *engine, const struct half_key *key)
{
    return hash_ends(engine->options.hash_seed, &key->source, &key->destination, key->qpn,
                     key->source_qpn);
}

uint64_t half_identity(const struct half_key *key, uint64_t address_hash)
{
    return with_scope(address_hash, key->scope);
}

ALWAYS_INLINE uint32_t source_qpn_of(const struct roce_packet *packet)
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

ALWAYS_INLINE uint8_t mirror_flags(const struct roce_packet *packet, const struct earlier *before)
{
    if (ROCE_LIKELY(!(packet->flags & ROCE_PACKET_MIRROR_SEQUENCE)))
        return 0;
    return mirror_follows(before, packet->frame.number, packet->mirror_session,
                          packet->mirror_sequence)
               ? PREPARED_MIRROR_NEXT
               : PREPARED_MIRROR_OTHER;
}

/* Whether the prepared form leaves out nothing that the engine would count. */
ALWAYS_INLINE bool fits(const struct roce_packet *packet, uint32_t wrappers_seen)
{
    return !(packet->wrappers & ~wrappers_seen) &&
           (packet->length | packet->frame.wire_length) <= UINT16_MAX;
}

ALWAYS_INLINE void prepare(uint64_t seed, const struct roce_packet *restrict packet,
                           const struct earlier *before, struct roce_prepared *restrict out)
{
    uint64_t hash = hash_ends(seed, &packet->source, &packet->destination, packet->dest_qp,
                              source_qpn_of(packet));

    out->identity = with_scope(hash, packet->scope);
    out->fingerprint = duplicates_fingerprint(packet, hash);
    out->time_ns = packet->frame.time_ns;
    out->address = packet->virtual_address;
    out->rkey = packet->rkey | packet->msn; /* no packet has both */
    out->dma_length = packet->dma_length;
    out->habit = fits(packet, before->wrappers) ? habit_of(packet) : 0;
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
                 flags_by_traits(traits_of(packet->opcode)) | mirror_flags(packet, before);
}

ALWAYS_INLINE void remember(struct earlier *before, const struct roce_packet *packet)
{
    before->wrappers |= packet->wrappers;
    if (packet->flags & ROCE_PACKET_MIRROR_SEQUENCE)
        *before = (struct earlier){before->wrappers, packet->mirror_session,
                                   packet->mirror_sequence, packet->frame.number};
}

void engine_prepare(const struct roce_engine *engine, const struct roce_packet *packets,
                    struct roce_prepared *prepared, size_t count)
{
    struct earlier before = {0};

    for (size_t i = 0; i < count; i++) {
        prepare(engine->options.hash_seed, &packets[i], &before, &prepared[i]);
        prepared[i].flags |= PREPARED_KEPT;
        remember(&before, &packets[i]);
    }
}

/* Returns whether to keep the packet. One without data is cheap to decode again, if need be. */
__attribute__((noinline)) static bool prepare_in_full(uint64_t seed, const struct roce_bulk *bulk,
                                                      size_t index, struct earlier *before,
                                                      struct roce_packet *packet)
{
    struct roce_prepared *out = &bulk->prepared[index];

    roce_decode(bulk->options, &bulk->frames[index], packet);
    prepare(seed, packet, before, out);
    remember(before, packet);
    if (out->habit && (out->flags & (PREPARED_NO_DATA | PREPARED_MIRROR_OTHER)) == PREPARED_NO_DATA)
        return false;
    out->flags |= PREPARED_KEPT;
    for (size_t at = 0; packet + CLAIM_LEAD < bulk->packets + bulk->count && at < sizeof *packet;
         at += ROCE_CACHE_LINE)
        roce_prefetch_for_writing((char *)(packet + CLAIM_LEAD) + at);
    return true;
}

void roce_engine_prepare_frames(const struct roce_engine *engine, const struct roce_bulk *bulk)
{
    const uint64_t seed = engine->options.hash_seed;
    const size_t count = bulk->count;
    const struct roce_frame *frames = bulk->frames;
    struct roce_prepared *prepared = bulk->prepared;
    struct roce_packet *next = bulk->packets;
    struct earlier before = {0};

    for (size_t i = 0; i < count; i++) {
        /* The engine's core read these lines last, and is slow to give one back. */
        if (i + CLAIM_LEAD < count)
            roce_prefetch_for_writing(&prepared[i + CLAIM_LEAD]);
        if (!prepare_at_a_glance(seed, bulk, &frames[i], &before, &prepared[i]))
            next += prepare_in_full(seed, bulk, i, &before, next);
    }
}
