/*
 * A glance at the frame that fills header-only captures: an RC payload over IPv4 that the snap
 * length has cut, with at most one VLAN tag, perhaps in ERSPAN II. It is inline so that a caller
 * pays only for the values that it uses. Tests hold it equal to roce_decode().
 */
#ifndef ROCE_DISSECTOR_GLANCE_H
#define ROCE_DISSECTOR_GLANCE_H

#include <netinet/in.h>

#include "base/bytes.h"
#include "base/macros.h"
#include "dissector/packet.h"

#define ROCE_GLANCE_INLINE static inline __attribute__((always_inline))

enum {
    ROCE_GLANCE_ETHERNET = 14,
    ROCE_GLANCE_TAG = 4,
    ROCE_GLANCE_IP = 20,
    ROCE_GLANCE_BTH_AT = ROCE_GLANCE_IP + 8,
    ROCE_GLANCE_BTH = 12,
    ROCE_GLANCE_RETH = 16,
    ROCE_GLANCE_WORD = 4, /* an AETH, ImmDt, IETH or ICRC */
    ROCE_GLANCE_MIRROR = ROCE_GLANCE_ETHERNET + ROCE_GLANCE_IP + 8 + 8,
    /* Through the longest headers, so that one check of the length covers every read. */
    ROCE_GLANCE_LEAST = ROCE_GLANCE_ETHERNET + ROCE_GLANCE_TAG + ROCE_GLANCE_BTH_AT +
                        ROCE_GLANCE_BTH + ROCE_GLANCE_RETH + ROCE_GLANCE_WORD,
};

/* Names a mirror session by its tunnel's addresses and its id. */
static inline uint32_t roce_session_hash(const struct roce_address *source,
                                         const struct roce_address *destination, uint32_t session)
{
    const uint64_t odd = UINT64_C(0x9E3779B97F4A7C15);
    uint64_t from = (roce_le64(source->bytes) + session) * odd + roce_be64(source->bytes + 8);
    uint64_t to = roce_le64(destination->bytes) * odd + roce_be64(destination->bytes + 8);

    return (uint32_t)((from * odd + to) * odd >> 32);
}

ROCE_GLANCE_INLINE void roce_glance_addresses(const uint8_t *ip, struct roce_packet *packet)
{
    const uint64_t mapped = UINT64_C(0xFFFF0000);

    roce_put_le64(packet->source.bytes, 0);
    roce_put_le64(packet->source.bytes + 8, (uint64_t)roce_le32(ip + 12) << 32 | mapped);
    roce_put_le64(packet->destination.bytes, 0);
    roce_put_le64(packet->destination.bytes + 8, (uint64_t)roce_le32(ip + 16) << 32 | mapped);
}

/* IPv4 without options, and no fragment. `ip` follows the Ethertype. */
ROCE_GLANCE_INLINE bool roce_glance_is_ipv4(const uint8_t *ip, uint8_t protocol)
{
    return roce_be24(ip - 2) == 0x080045 && ip[9] == protocol && !(roce_be16(ip + 6) & 0x3FFF);
}

ROCE_GLANCE_INLINE bool roce_glance_mirror(const uint8_t **bytes, size_t *size,
                                           struct roce_packet *packet)
{
    const uint8_t *ip = *bytes + ROCE_GLANCE_ETHERNET;
    const uint8_t *gre = ip + ROCE_GLANCE_IP;
    size_t held = ROCE_MIN(*size, ROCE_GLANCE_ETHERNET + (size_t)roce_be16(ip + 2));

    if (roce_be32(gre) != 0x100088BE || held < ROCE_GLANCE_MIRROR + ROCE_GLANCE_LEAST)
        return false;
    roce_glance_addresses(ip, packet);
    packet->mirror_session =
        roce_session_hash(&packet->source, &packet->destination, roce_be16(gre + 10) & 0x3FF);
    packet->mirror_sequence = roce_be32(gre + 4);
    packet->flags |= ROCE_PACKET_MIRROR_SEQUENCE;
    packet->wrappers |= 1 << ROCE_WRAPPER_ERSPAN2;
    *bytes += ROCE_GLANCE_MIRROR;
    *size = held - ROCE_GLANCE_MIRROR;
    return true;
}

/* `length` runs from the BTH through the ICRC. Opcodes are as good as random, so no branch on them.
 */
ROCE_GLANCE_INLINE bool roce_glance_transport(const uint8_t *bth, uint32_t length,
                                              struct roce_packet *packet)
{
    const uint32_t words =
        1u << ROCE_HEADER_AETH | 1u << ROCE_HEADER_IMMDT | 1u << ROCE_HEADER_IETH;
    const struct roce_opcode *opcode = &roce_opcodes[bth[0]];
    const uint8_t *next = bth + ROCE_GLANCE_BTH;
    uint64_t reth = -(uint64_t)((opcode->traits & ROCE_OP_RETH) != 0);
    uint32_t aeth = roce_be32(next) & -(uint32_t)((opcode->traits & ROCE_OP_AETH) != 0);

    packet->pad = bth[1] >> 4 & 3;

    uint32_t overhead = ROCE_GLANCE_BTH + (ROCE_GLANCE_RETH & (uint32_t)reth) +
                        ROCE_GLANCE_WORD * ((opcode->headers & words) != 0) + packet->pad +
                        ROCE_GLANCE_WORD;

    if (opcode->transport != ROCE_TRANSPORT_RC ||
        (opcode->traits & (ROCE_OP_PAYLOAD | ROCE_OP_NEEDS_REPLY)) != ROCE_OP_PAYLOAD ||
        length < overhead || (bth[4] & 0xC0))
        return false;
    packet->opcode = bth[0];
    packet->dest_qp = roce_be32(bth + 4) & 0xFFFFFF;
    packet->psn = roce_be32(bth + 8) & 0xFFFFFF;
    packet->payload_length = length - overhead;
    packet->virtual_address = roce_be64(next) & reth;
    packet->rkey = roce_be32(next + 8) & (uint32_t)reth;
    packet->dma_length = roce_be32(next + 12) & (uint32_t)reth;
    packet->syndrome = (uint8_t)(aeth >> 24);
    packet->msn = aeth & 0xFFFFFF;
    return true;
}

/*
 * False for any other frame. `packet` starts as zeros. It gets its values, but no headers, offsets
 * or ACK request, and is good for nothing but reading those values.
 */
ROCE_GLANCE_INLINE bool roce_glance(const struct roce_frame *frame, struct roce_packet *packet)
{
    const uint8_t *bytes = frame->data;
    size_t size = frame->captured_length;

    if (frame->link_type != ROCE_LINK_ETHERNET || size < ROCE_GLANCE_LEAST)
        return false;
    if (roce_glance_is_ipv4(bytes + ROCE_GLANCE_ETHERNET, IPPROTO_GRE) &&
        !roce_glance_mirror(&bytes, &size, packet))
        return false;

    const uint8_t *ip = bytes + ROCE_GLANCE_ETHERNET;

    if (roce_be16(ip - 2) == 0x8100) {
        packet->flags |= ROCE_PACKET_TAGGED;
        packet->wrappers |= 1 << ROCE_WRAPPER_VLAN;
        packet->pcp = ip[0] >> 5;
        packet->scope = roce_be16(ip) & 0xFFF;
        ip += ROCE_GLANCE_TAG;
    }

    const uint8_t *udp = ip + ROCE_GLANCE_IP;
    uint32_t ip_length = roce_be16(ip + 2);

    packet->length = (uint32_t)(ip - bytes) + ip_length;
    if (packet->length <= size || !roce_glance_is_ipv4(ip, IPPROTO_UDP) ||
        roce_be16(udp + 2) != ROCE_UDP_PORT || roce_be16(udp + 4) != ip_length - ROCE_GLANCE_IP ||
        !roce_glance_transport(ip + ROCE_GLANCE_BTH_AT, ip_length - ROCE_GLANCE_BTH_AT, packet))
        return false;
    roce_glance_addresses(ip, packet);
    packet->frame = *frame;
    packet->kind = ROCE_KIND_TRANSPORT;
    packet->carrier = ROCE_CARRIER_ROCEV2_IPV4;
    packet->icrc_status = ROCE_CRC_CUT;
    packet->flags |= ROCE_PACKET_CUT | ROCE_PACKET_HAS_CLASS;
    packet->traffic_class = ip[1];
    packet->ip_id = roce_be16(ip + 4);
    packet->hop_limit = ip[8];
    packet->source_port = roce_be16(udp);
    return true;
}

#endif
