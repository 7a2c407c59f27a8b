/*
 * Nearly every packet is the next payload of a connection with nothing the matter. steady.c takes
 * those by a short cut that leaves exactly the state that the general path would.
 */
#ifndef ENGINE_STEADY_H
#define ENGINE_STEADY_H

#include "fabric/ecn.h"
#include "state.h"

enum prepared_flag {
    PREPARED_GOOD_ICRC = 1 << 0,
    PREPARED_CUT = 1 << 1,
    PREPARED_MIRROR_NEXT = 1 << 2, /* its mirror sequence number follows that of the frame before */
    PREPARED_MIRROR_OTHER = 1 << 3,
    PREPARED_UNDECODED = 1 << 4, /* it has no entry among the packets */
};

#define HABIT_CARRIER_MASK 7

#define UNSTEADY_FLAGS (ROCE_PACKET_MALFORMED | ROCE_PACKET_HEADERS_CUT | ROCE_PACKET_FECN)

/* What stays the same from one payload of a half to the next; 0 if it needs a closer look. */
__attribute__((always_inline)) static inline uint32_t habit_of(const struct roce_packet *packet)
{
    const struct roce_opcode *opcode = &roce_opcodes[packet->opcode];
    uint32_t tagged = (packet->flags & ROCE_PACKET_TAGGED) != 0;
    uint32_t habit = (uint32_t)packet->source_port << 16 | (uint32_t)packet->traffic_class << 8 |
                     (packet->pcp & 0xFu) << 4 | tagged << 3 | packet->carrier;

    if (ROCE_UNLIKELY(packet->kind != ROCE_KIND_TRANSPORT ||
                      opcode->transport != ROCE_TRANSPORT_RC || (packet->flags & UNSTEADY_FLAGS) ||
                      ecn_is_marked(packet) || packet->icrc_status == ROCE_CRC_BAD ||
                      packet->vcrc_status == ROCE_CRC_BAD ||
                      (packet->payload_length + packet->pad) % PAYLOAD_ALIGNMENT ||
                      roce_syndrome_kind(packet->syndrome) != ROCE_SYNDROME_ACK))
        return 0;
    /* Payloads and ACKs alternate unpredictably, so this is no branch. */
    return habit & -(uint32_t)((opcode->traits & (ROCE_OP_PAYLOAD | ROCE_OP_NEEDS_REPLY)) ==
                               ROCE_OP_PAYLOAD);
}

/* To be called for both halves whenever the general path has had a packet of either. */
static inline void steady_review(struct half *half)
{
    const struct tracker *tracker = &half->tracker;

    half->steady = half->peer && half->mtu && !half->mtu_unseen && !half->restarting &&
                   tracker->started && tracker->grammar.follows && !tracker->held_up &&
                   !tracker->spilled && tracker->acknowledged <= tracker->next;
}

#endif
