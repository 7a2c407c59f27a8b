/*
 * The fast decoder, for the frames that fill most captures: a sound RC packet over IPv4 or IPv6,
 * with at most one VLAN tag, perhaps in ERSPAN II. It is all inline, so that its values stay in
 * registers. Whatever it accepts, roce_decode() reads the same way; a test holds them equal.
 */
#ifndef ROCE_DISSECTOR_FAST_H
#define ROCE_DISSECTOR_FAST_H

#include <netinet/in.h>

#include "base/bytes.h"
#include "base/macros.h"
#include "dissector/icrc.h"
#include "dissector/packet.h"

#define ROCE_FAST_INLINE static inline __attribute__((always_inline))

/* The values mean what they do in struct roce_packet. */
struct roce_fast {
    uint64_t source[2]; /* the bytes of a struct roce_address, as two little-endian words */
    uint64_t destination[2];
    uint64_t source_mac;
    uint64_t dest_mac;
    uint64_t virtual_address;
    uint32_t rkey;
    uint32_t dma_length;
    uint32_t dest_qp;
    uint32_t psn;
    uint32_t aeth; /* the syndrome and the MSN */
    uint32_t icrc;
    uint32_t length;
    uint32_t payload_length;
    uint32_t wrappers;
    uint32_t mirror_session; /* these two only with ROCE_WRAPPER_ERSPAN2 */
    uint32_t mirror_sequence;
    uint16_t tag; /* PCP and VLAN, with ROCE_WRAPPER_VLAN */
    uint16_t source_port;
    uint16_t ip_id;
    uint8_t carrier;
    uint8_t opcode;
    uint8_t traffic_class;
    uint8_t hop_limit;
    uint8_t icrc_status;
};

enum {
    ROCE_FAST_ETHERNET = 14,
    ROCE_FAST_TAG = 4,
    ROCE_FAST_IPV4 = 20,
    ROCE_FAST_IPV6 = 40,
    ROCE_FAST_UDP_BTH = 20,
    ROCE_FAST_RETH = 16,
    ROCE_FAST_WORD = 4,    /* an AETH, ImmDt, IETH or ICRC */
    ROCE_FAST_ERSPAN = 36, /* with its IPv4 and GRE headers */
    /* An untagged ACK over IPv4, which is also a tag and one word more than the BTH. */
    ROCE_FAST_LEAST = ROCE_FAST_ETHERNET + ROCE_FAST_IPV4 + ROCE_FAST_UDP_BTH + 2 * ROCE_FAST_WORD,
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

/* A payload, a READ or an ACK: not an atomic, a FLUSH or the answer to either. */
ROCE_FAST_INLINE bool roce_is_everyday_rc(const struct roce_opcode *opcode)
{
    if (opcode->transport != ROCE_TRANSPORT_RC)
        return false;
    if (ROCE_LIKELY(opcode->traits & ROCE_OP_PAYLOAD))
        return !(opcode->traits & ROCE_OP_NEEDS_REPLY);
    return opcode->traits & ROCE_OP_NEEDS_REPLY
               ? opcode->verb == ROCE_VERB_READ
               : (opcode->traits & (ROCE_OP_RESPONSE | ROCE_OP_REPLY)) == ROCE_OP_RESPONSE;
}

ROCE_FAST_INLINE uint64_t roce_fast_mapped_ipv4(const uint8_t *bytes)
{
    return (uint64_t)roce_le32(bytes) << 32 | 0xFFFF0000;
}

/* IPv4 without options, and no fragment. The constants are in the wire's order, to save swaps. */
ROCE_FAST_INLINE bool roce_fast_is_ipv4(const uint8_t *ip, uint8_t protocol)
{
    return ip[9] == protocol && (roce_le32(ip - 2) & 0xFFFFFF) == 0x450008 &&
           !(roce_le16(ip + 6) & 0xFF3F);
}

/*
 * `held` bytes are captured from the UDP header on, and the packet has `length` from there.
 * Opcodes are as good as random, so there is no branch on which headers follow the BTH.
 */
ROCE_FAST_INLINE bool roce_fast_transport(const uint8_t *udp, uint32_t held, uint32_t length,
                                          struct roce_fast *out)
{
    const uint32_t words =
        1u << ROCE_HEADER_AETH | 1u << ROCE_HEADER_IMMDT | 1u << ROCE_HEADER_IETH;
    const uint8_t *bth = udp + 8;
    const uint8_t *extension = udp + ROCE_FAST_UDP_BTH;
    const struct roce_opcode *opcode = &roce_opcodes[bth[0]];
    uint32_t has_reth = -(uint32_t)((opcode->traits & ROCE_OP_RETH) != 0);
    uint32_t headers = ROCE_FAST_UDP_BTH + (ROCE_FAST_RETH & has_reth) +
                       ROCE_FAST_WORD * ((opcode->headers & words) != 0);
    uint32_t overhead = headers + (bth[1] >> 4 & 3) + ROCE_FAST_WORD;

    if (roce_be16(udp + 2) != ROCE_UDP_PORT || roce_be16(udp + 4) != length || (bth[4] & 0xC0) ||
        !roce_is_everyday_rc(opcode) || length < overhead || length % ROCE_FAST_WORD)
        return false;
    if (ROCE_UNLIKELY(held < ROCE_FAST_UDP_BTH + ROCE_FAST_RETH + ROCE_FAST_WORD)) {
        /* Only a whole ACK is this short. */
        if (has_reth || held < length)
            return false;
        out->virtual_address = out->rkey = out->dma_length = 0;
    } else {
        out->virtual_address = roce_be64(extension) & (uint64_t)(int64_t)(int32_t)has_reth;
        out->rkey = roce_be32(extension + 8) & has_reth;
        out->dma_length = roce_be32(extension + 12) & has_reth;
    }
    out->aeth = roce_be32(extension) & -(uint32_t)((opcode->traits & ROCE_OP_AETH) != 0);
    out->source_port = roce_be16(udp);
    out->opcode = bth[0];
    out->dest_qp = roce_be32(bth + 4) & 0xFFFFFF;
    out->psn = roce_be32(bth + 8) & 0xFFFFFF;
    out->payload_length = length - overhead;
    out->icrc = held < length ? 0 : roce_le32(udp + length - ROCE_FAST_WORD);
    out->icrc_status = held < length ? ROCE_CRC_CUT : ROCE_CRC_UNCHECKED;
    return true;
}

ROCE_FAST_INLINE bool roce_fast_ipv4(const uint8_t *ip, uint32_t held, bool skip_crc,
                                     struct roce_fast *out)
{
    uint32_t length = roce_be16(ip + 2);

    if (length < ROCE_FAST_IPV4 || !roce_fast_transport(ip + ROCE_FAST_IPV4, held - ROCE_FAST_IPV4,
                                                        length - ROCE_FAST_IPV4, out))
        return false;
    out->source[0] = out->destination[0] = 0;
    out->source[1] = roce_fast_mapped_ipv4(ip + 12);
    out->destination[1] = roce_fast_mapped_ipv4(ip + 16);
    out->carrier = ROCE_CARRIER_ROCEV2_IPV4;
    out->traffic_class = ip[1];
    out->ip_id = roce_be16(ip + 4);
    out->hop_limit = ip[8];
    out->length += length;
    if (out->icrc_status == ROCE_CRC_CUT || skip_crc)
        return true;
    out->icrc_status = ROCE_CRC_OK;
    return roce_icrc_over_ipv4(ip, length - ROCE_FAST_WORD) == out->icrc;
}

ROCE_FAST_INLINE bool roce_fast_ipv6(const uint8_t *ip, uint32_t held, bool skip_crc,
                                     struct roce_fast *out)
{
    uint32_t length = roce_be16(ip + 4);

    if (roce_be16(ip - 2) != 0x86DD || ip[0] >> 4 != 6 || ip[6] != IPPROTO_UDP ||
        held < ROCE_FAST_IPV6 + ROCE_FAST_UDP_BTH + ROCE_FAST_WORD ||
        !roce_fast_transport(ip + ROCE_FAST_IPV6, held - ROCE_FAST_IPV6, length, out))
        return false;
    out->source[0] = roce_le64(ip + 8);
    out->source[1] = roce_le64(ip + 16);
    out->destination[0] = roce_le64(ip + 24);
    out->destination[1] = roce_le64(ip + 32);
    out->carrier = ROCE_CARRIER_ROCEV2_IPV6;
    out->traffic_class = (uint8_t)(roce_be16(ip) >> 4);
    out->ip_id = 0;
    out->hop_limit = ip[7];
    out->length += ROCE_FAST_IPV6 + length;
    if (out->icrc_status == ROCE_CRC_CUT || skip_crc)
        return true;
    out->icrc_status = ROCE_CRC_OK;
    return roce_icrc_over_ipv6(ip, ROCE_FAST_IPV6 + length - ROCE_FAST_WORD) == out->icrc;
}

/* For a GRE packet. Returns how many bytes of the frame inside are held, or 0 without ERSPAN II. */
ROCE_FAST_INLINE uint32_t roce_fast_erspan(const uint8_t *ip, uint32_t held, struct roce_fast *out)
{
    struct roce_address source = {0};
    struct roce_address destination = {0};

    held = ROCE_MIN(held, roce_be16(ip + 2));
    if (roce_be32(ip + ROCE_FAST_IPV4) != 0x100088BE || held < ROCE_FAST_ERSPAN + ROCE_FAST_LEAST)
        return 0;
    roce_put_le64(source.bytes + 8, roce_fast_mapped_ipv4(ip + 12));
    roce_put_le64(destination.bytes + 8, roce_fast_mapped_ipv4(ip + 16));
    out->mirror_session = roce_session_hash(&source, &destination, roce_be16(ip + 30) & 0x3FF);
    out->mirror_sequence = roce_be32(ip + 24);
    out->wrappers = 1u << ROCE_WRAPPER_ERSPAN2;
    return held - ROCE_FAST_ERSPAN;
}

/*
 * Steps over the Ethernet header, and any mirror and tag around it. Returns where the IP header
 * would be, with at least ROCE_FAST_LEAST bytes less that header and a tag in `held`; or NULL.
 */
ROCE_FAST_INLINE const uint8_t *roce_fast_link(const struct roce_frame *frame, uint32_t *held,
                                               struct roce_fast *out)
{
    const uint8_t *ethernet = frame->data;

    *held = frame->captured_length;
    if (frame->link_type != ROCE_LINK_ETHERNET || *held < ROCE_FAST_LEAST)
        return NULL;
    out->wrappers = out->mirror_session = out->mirror_sequence = out->tag = 0;
    if (roce_fast_is_ipv4(ethernet + ROCE_FAST_ETHERNET, IPPROTO_GRE)) {
        *held = roce_fast_erspan(ethernet + ROCE_FAST_ETHERNET, *held - ROCE_FAST_ETHERNET, out);
        if (!*held)
            return NULL;
        ethernet += ROCE_FAST_ETHERNET + ROCE_FAST_ERSPAN;
    }
    out->dest_mac = roce_be64(ethernet) >> 16;
    out->source_mac = roce_be64(ethernet + 6) >> 16;
    out->length = ROCE_FAST_ETHERNET;
    if (roce_be16(ethernet + 12) == 0x8100) {
        out->tag = roce_be16(ethernet + ROCE_FAST_ETHERNET);
        out->wrappers |= 1u << ROCE_WRAPPER_VLAN;
        out->length += ROCE_FAST_TAG;
    }
    *held -= out->length;
    return ethernet + out->length;
}

/* False for any other frame, and for one with a bad ICRC. `out` is then of no use. */
ROCE_FAST_INLINE bool roce_decode_fast(const struct roce_frame *frame, bool skip_crc,
                                       struct roce_fast *out)
{
    uint32_t held;
    const uint8_t *ip = roce_fast_link(frame, &held, out);

    if (!ip)
        return false;
    return roce_fast_is_ipv4(ip, IPPROTO_UDP) ? roce_fast_ipv4(ip, held, skip_crc, out)
                                              : roce_fast_ipv6(ip, held, skip_crc, out);
}

#endif
