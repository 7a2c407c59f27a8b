/*
 * Nearly every packet is the next request or response of a connection with nothing the matter.
 * short_cut/ takes those in their prepared form, and leaves the state that the general path would.
 */
#ifndef ENGINE_STEADY_H
#define ENGINE_STEADY_H

#include "fabric/ecn.h"
#include "pair/candidates.h"
#include "state.h"

enum prepared_flag {
    PREPARED_GOOD_ICRC = 1 << 0,
    PREPARED_CUT = 1 << 1,
    PREPARED_MIRROR_NEXT = 1 << 2, /* its mirror sequence number follows that of the frame before */
    PREPARED_MIRROR_OTHER = 1 << 3,
    PREPARED_KEPT = 1 << 4, /* it has an entry among the packets */
    PREPARED_RESPONSE = 1 << 5,
    PREPARED_NO_DATA = 1 << 6, /* its opcode has no payload */
    PREPARED_LAST = 1 << 7,    /* of its message */
};

static inline uint8_t flags_by_traits(unsigned traits)
{
    return (traits & ROCE_OP_RESPONSE ? PREPARED_RESPONSE : 0) |
           (traits & ROCE_OP_PAYLOAD ? 0 : PREPARED_NO_DATA) |
           (traits & ROCE_OP_LAST ? PREPARED_LAST : 0);
}

#define UNSTEADY_FLAGS (ROCE_PACKET_MALFORMED | ROCE_PACKET_HEADERS_CUT | ROCE_PACKET_FECN)

static inline uint64_t prepared_frame(const struct roce_engine *engine,
                                      const struct roce_prepared *packet)
{
    return engine->last_frame +
           (uint64_t)(int64_t)(int32_t)(packet->frame - (uint32_t)engine->last_frame);
}

/* A payload, a READ or an ACK: not an atomic, a FLUSH or the answer to either. */
static inline bool is_everyday(const struct roce_opcode *opcode)
{
    if (opcode->traits & ROCE_OP_NEEDS_REPLY)
        return opcode->verb == ROCE_VERB_READ;
    return (opcode->traits & ROCE_OP_PAYLOAD) ||
           (opcode->traits & (ROCE_OP_RESPONSE | ROCE_OP_REPLY)) == ROCE_OP_RESPONSE;
}

/* What stays the same from one packet of a half to the next. */
static inline uint32_t habit_from(uint16_t port, uint8_t traffic_class, unsigned pcp, bool tagged,
                                  uint8_t carrier)
{
    return (uint32_t)port << 16 | (uint32_t)traffic_class << 8 | (pcp & 0xF) << 4 |
           (uint32_t)tagged << 3 | carrier;
}

/* 0 if it needs a closer look. */
__attribute__((always_inline)) static inline uint32_t habit_of(const struct roce_packet *packet)
{
    const struct roce_opcode *opcode = &roce_opcodes[packet->opcode];

    if (ROCE_UNLIKELY(
            packet->kind != ROCE_KIND_TRANSPORT || opcode->transport != ROCE_TRANSPORT_RC ||
            (packet->flags & UNSTEADY_FLAGS) || ecn_is_marked(packet) ||
            packet->icrc_status == ROCE_CRC_BAD || packet->vcrc_status == ROCE_CRC_BAD ||
            (packet->payload_length + packet->pad) % PAYLOAD_ALIGNMENT ||
            roce_syndrome_kind(packet->syndrome) != ROCE_SYNDROME_ACK || !is_everyday(opcode)))
        return 0;
    return habit_from(packet->source_port, packet->traffic_class, packet->pcp,
                      packet->flags & ROCE_PACKET_TAGGED, packet->carrier);
}

static inline uint16_t habit_port(uint32_t habit)
{
    return (uint16_t)(habit >> 16);
}

static inline unsigned habit_carrier(uint32_t habit)
{
    return habit & 7;
}

/* Pairing files a half without a peer under its PSN, and the short cut does not move it on. */
static inline bool is_filed(const struct half *half)
{
    return half->peer || half->psn_bucket == psn_on_wire(half->tracker.next) >> PSN_BUCKET_BITS;
}

static inline bool is_steady(const struct half *half)
{
    const struct tracker *tracker = &half->tracker;

    return is_filed(half) && half->mtu && !half->mtu_unseen && !half->restarting &&
           tracker->started && tracker->grammar.follows && !tracker->held_up &&
           tracker->acknowledged <= tracker->next;
}

/* To be called for both halves whenever the general path has had a packet of either. */
static inline void steady_review(struct half *half)
{
    half->steady = is_steady(half);
    half->tracker.regular_from = half->tracker.next;
}

#endif
