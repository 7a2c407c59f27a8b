/* Recognising a second copy of a packet, as mirrors and now and then networks make them. */
#ifndef ENGINE_DUPLICATES_H
#define ENGINE_DUPLICATES_H

#include "half.h"
#include "store/hash.h"

/* Two thirds of a millisecond of a 400 Gb/s link, and a quarter of a second-level cache. */
#define RECENT_PACKETS 8192

struct recent {
    uint64_t fingerprint;
    int64_t time_ns;
    uint32_t frame;    /* the low bits */
    uint32_t previous; /* in the same bucket: its position in the ring, plus one */
    uint16_t scope;    /* folded */
    uint8_t hop_limit;
    bool copied;
};

struct duplicates {
    uint32_t count;
    uint32_t buckets[RECENT_PACKETS];
    struct recent ring[RECENT_PACKETS];
    struct sighting copies;
    uint64_t first_original;
    bool across_interfaces;
};

/* Of what the ICRC covers. `sum` is the ICRC, which stands for the payload, plus the lengths. */
static inline uint64_t fingerprint_of(uint64_t address_hash, uint32_t psn, uint8_t opcode,
                                      uint32_t aeth, uint32_t sum, uint16_t port, uint16_t ip_id)
{
    return hash_two(address_hash, (uint64_t)aeth << 32 | (uint32_t)opcode << 24 | psn,
                    (uint64_t)sum << 32 | (uint32_t)port << 16 | ip_id);
}

static inline uint64_t duplicates_fingerprint(const struct roce_packet *packet,
                                              uint64_t address_hash)
{
    return fingerprint_of(address_hash, packet->psn, packet->opcode,
                          (uint32_t)packet->syndrome << 24 | packet->msn,
                          packet->icrc + packet->payload_length + packet->dma_length,
                          packet->source_port, packet->ip_id);
}

/* 0 only for no VLAN and no VNI. */
static inline uint16_t fold_scope(uint64_t scope)
{
    return scope ? (uint16_t)(hash_add(0, scope) % UINT16_MAX + 1) : 0;
}

static inline void duplicates_remember(struct duplicates *duplicates,
                                       const struct roce_prepared *packet, uint64_t fingerprint)
{
    uint32_t *bucket = &duplicates->buckets[fingerprint % RECENT_PACKETS];

    duplicates->ring[duplicates->count % RECENT_PACKETS] = (struct recent){
        .fingerprint = fingerprint,
        .time_ns = packet->time_ns,
        .frame = packet->frame,
        .previous = *bucket,
        .scope = packet->scope,
        .hop_limit = packet->hop_limit,
    };
    *bucket = ++duplicates->count;
}

/* The newest packet in the fingerprint's bucket, or any. */
static inline void duplicates_prefetch(const struct duplicates *duplicates, uint64_t fingerprint)
{
    roce_prefetch(&duplicates->ring[(duplicates->buckets[fingerprint % RECENT_PACKETS] - 1) %
                                    RECENT_PACKETS]);
}

/* Counts the packet and returns true if it is a copy. `half` may be NULL. */
bool duplicates_check(struct step *step, struct half *half, uint64_t fingerprint);

#endif
