/*
 * The fast decoder, for the frames that fill most captures: a sound RC packet over IPv4 or IPv6,
 * with at most one VLAN tag, perhaps in ERSPAN II. It only finds the headers and checks them;
 * values are read where they are needed, which keeps them out of memory. Whatever it accepts,
 * roce_decode() reads the same way; a test holds them equal.
 */
#ifndef ROCE_DISSECTOR_FAST_H
#define ROCE_DISSECTOR_FAST_H

#include <netinet/in.h>

#include "base/bytes.h"
#include "base/macros.h"
#include "dissector/icrc.h"
#include "dissector/packet.h"

/* A loop is compiled for each shape, so that it need not test for the others. */
enum roce_fast_shape {
    ROCE_FAST_OVER_IPV6 = 1 << 0,
    ROCE_FAST_MIRRORED = 1 << 1,
    ROCE_FAST_TAGGED = 1 << 2,
    ROCE_FAST_SHAPES = 1 << 3,
};

/* What follows the BTH. Opcodes are as good as random, so these take the place of branches. */
struct roce_fast_row {
    uint64_t address_mask; /* all ones with a RETH */
    uint64_t detail_mask;  /* see roce_fast_detail() */
    uint64_t nak_mask;     /* the bits of the detail that are 0 in an ACK */
    uint32_t overhead;     /* from the UDP header to the ICRC, less payload and pad */
    uint8_t address_at;    /* these two from the UDP header, where all that is read is held */
    uint8_t detail_at;
};

/* Frames with more go to the full decoder, so that a length fits in 16 bits. */
#define ROCE_FAST_LARGEST_PAYLOAD 65000

struct roce_fast {
    const uint8_t *ethernet; /* the innermost */
    const uint8_t *ip;
    const uint8_t *udp;
    const struct roce_fast_row *row;
    uint32_t held; /* from the UDP header on, as is the next */
    uint32_t length;
    uint32_t payload_length;
    enum roce_fast_shape shape;
};

enum {
    ROCE_FAST_ETHERNET = 14,
    ROCE_FAST_TAG = 4,
    ROCE_FAST_IPV4 = 20,
    ROCE_FAST_IPV6 = 40,
    ROCE_FAST_UDP_BTH = 20,
    ROCE_FAST_RETH = 16,
    ROCE_FAST_WORD = 4,    /* an AETH, ImmDt, IETH or ICRC */
    ROCE_FAST_ERSPAN = 50, /* with its Ethernet, IPv4 and GRE headers */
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
ROCE_INLINE bool roce_is_everyday_rc(const struct roce_opcode *opcode)
{
    if (opcode->transport != ROCE_TRANSPORT_RC)
        return false;
    if (ROCE_LIKELY(opcode->traits & ROCE_OP_PAYLOAD))
        return !(opcode->traits & ROCE_OP_NEEDS_REPLY);
    return opcode->traits & ROCE_OP_NEEDS_REPLY
               ? opcode->verb == ROCE_VERB_READ
               : (opcode->traits & (ROCE_OP_RESPONSE | ROCE_OP_REPLY)) == ROCE_OP_RESPONSE;
}

static inline struct roce_fast_row roce_fast_row_of(const struct roce_opcode *opcode)
{
    const uint32_t words =
        1u << ROCE_HEADER_AETH | 1u << ROCE_HEADER_IMMDT | 1u << ROCE_HEADER_IETH;
    bool has_reth = opcode->traits & ROCE_OP_RETH;
    unsigned overhead = ROCE_FAST_UDP_BTH + ROCE_FAST_RETH * has_reth +
                        ROCE_FAST_WORD * (1 + ((opcode->headers & words) != 0));

    /* No packet is as long as INT32_MAX, so the check of its length declines any other opcode. */
    struct roce_fast_row row = {.overhead = roce_is_everyday_rc(opcode) ? overhead : INT32_MAX};

    if (has_reth) {
        row.address_mask = row.detail_mask = UINT64_MAX;
        row.address_at = ROCE_FAST_UDP_BTH;
        row.detail_at = ROCE_FAST_UDP_BTH + sizeof(uint64_t);
    } else if (opcode->traits & ROCE_OP_AETH) {
        row.detail_mask = (uint64_t)UINT32_MAX << 32;
        row.nak_mask = UINT64_C(0xE0) << 56;
        row.detail_at = ROCE_FAST_UDP_BTH;
    }
    return row;
}

/* IPv4 without options, and no fragment. The constants are in the wire's order, to save swaps. */
ROCE_INLINE bool roce_fast_is_ipv4(const uint8_t *ip, uint8_t protocol)
{
    return (roce_le32(ip - 2) & 0xFFFFFF) == 0x450008 &&
           (roce_le32(ip + 6) & 0xFF00FF3F) == (uint32_t)protocol << 24;
}

/* The only shape in which a frame could be accepted. */
static inline enum roce_fast_shape roce_fast_shape_of(const struct roce_frame *frame)
{
    if (frame->captured_length < ROCE_FAST_ERSPAN)
        return 0;
    bool mirrored = roce_fast_is_ipv4(frame->data + ROCE_FAST_ETHERNET, IPPROTO_GRE) &&
                    frame->captured_length >= 2 * ROCE_FAST_ERSPAN;
    const uint8_t *type =
        frame->data + (size_t)mirrored * ROCE_FAST_ERSPAN + ROCE_FAST_ETHERNET - 2;

    bool tagged = roce_be16(type) == 0x8100;

    type += tagged ? ROCE_FAST_TAG : 0;
    return (mirrored ? ROCE_FAST_MIRRORED : 0) | (tagged ? ROCE_FAST_TAGGED : 0) |
           (roce_be16(type) == 0x86DD ? ROCE_FAST_OVER_IPV6 : 0);
}

/* Where a frame of the shape has its UDP header. */
ROCE_INLINE uint32_t roce_fast_udp_offset(enum roce_fast_shape shape)
{
    return (shape & ROCE_FAST_MIRRORED ? ROCE_FAST_ERSPAN : 0) + ROCE_FAST_ETHERNET +
           (shape & ROCE_FAST_TAGGED ? ROCE_FAST_TAG : 0) +
           (shape & ROCE_FAST_OVER_IPV6 ? ROCE_FAST_IPV6 : ROCE_FAST_IPV4);
}

/* The captured bytes, less any after a mirror's packet. The outer IP header must be held. */
ROCE_INLINE uint32_t roce_fast_size(const struct roce_frame *frame, enum roce_fast_shape shape)
{
    if (!(shape & ROCE_FAST_MIRRORED))
        return frame->captured_length;
    uint32_t stated = ROCE_FAST_ETHERNET + roce_be16(frame->data + ROCE_FAST_ETHERNET + 2);

    return ROCE_MIN(frame->captured_length, stated);
}

ROCE_INLINE const uint8_t *roce_fast_ethernet(const struct roce_frame *frame,
                                              enum roce_fast_shape shape)
{
    return frame->data + (shape & ROCE_FAST_MIRRORED ? ROCE_FAST_ERSPAN : 0);
}

/* Finds the headers of a frame that roce_fast_accepts(). It costs only what the caller uses. */
ROCE_INLINE struct roce_fast roce_decode_fast(const struct roce_frame *frame,
                                              enum roce_fast_shape shape,
                                              const struct roce_fast_row *rows)
{
    const uint8_t *udp = frame->data + roce_fast_udp_offset(shape);
    const struct roce_fast_row *row = &rows[udp[8]];
    const uint32_t length = roce_be16(udp + 4);

    return (struct roce_fast){.ethernet = roce_fast_ethernet(frame, shape),
                              .ip = udp -
                                    (shape & ROCE_FAST_OVER_IPV6 ? ROCE_FAST_IPV6 : ROCE_FAST_IPV4),
                              .udp = udp,
                              .row = row,
                              .held = roce_fast_size(frame, shape) - roce_fast_udp_offset(shape),
                              .length = length,
                              .payload_length = length - row->overhead - (udp[9] >> 4 & 3),
                              .shape = shape};
}

ROCE_INLINE bool roce_fast_has_network(const struct roce_fast *fast)
{
    const uint8_t *ip = fast->ip;

    if ((fast->shape & ROCE_FAST_TAGGED) && roce_be16(ip - ROCE_FAST_TAG - 2) != 0x8100)
        return false;
    if (!(fast->shape & ROCE_FAST_OVER_IPV6))
        return roce_fast_is_ipv4(ip, IPPROTO_UDP) &&
               roce_be16(ip + 2) == fast->length + ROCE_FAST_IPV4;
    return (roce_le32(ip - 2) & 0xF0FFFF) == 0x60DD86 && ip[6] == IPPROTO_UDP &&
           roce_be16(ip + 4) == fast->length;
}

ROCE_INLINE bool roce_fast_is_erspan(const uint8_t *ip)
{
    return roce_fast_is_ipv4(ip, IPPROTO_GRE) && roce_be32(ip + ROCE_FAST_IPV4) == 0x100088BE;
}

/* `rows` is by opcode. */
ROCE_INLINE bool roce_fast_accepts(const struct roce_frame *frame, enum roce_fast_shape shape,
                                   const struct roce_fast_row *rows)
{
    const uint32_t least = roce_fast_udp_offset(shape) + ROCE_FAST_UDP_BTH + ROCE_FAST_WORD;

    if (frame->link_type != ROCE_LINK_ETHERNET || frame->captured_length < least ||
        roce_fast_size(frame, shape) < least ||
        ((shape & ROCE_FAST_MIRRORED) && !roce_fast_is_erspan(frame->data + ROCE_FAST_ETHERNET)))
        return false;
    const struct roce_fast fast = roce_decode_fast(frame, shape, rows);

    return roce_fast_has_network(&fast) && roce_be16(fast.udp + 2) == ROCE_UDP_PORT &&
           !(fast.udp[12] & 0xC0) && fast.payload_length <= ROCE_FAST_LARGEST_PAYLOAD &&
           fast.length % ROCE_FAST_WORD == 0 &&
           fast.held >= ROCE_MIN(fast.length, ROCE_FAST_UDP_BTH + ROCE_FAST_RETH + ROCE_FAST_WORD);
}

/* The values of an accepted frame. They mean what they do in struct roce_packet. */

ROCE_INLINE struct roce_address roce_fast_mapped(const uint8_t *ipv4)
{
    struct roce_address address;

    roce_put_le64(address.bytes, 0);
    roce_put_le64(address.bytes + 8, (uint64_t)roce_le32(ipv4) << 32 | 0xFFFF0000);
    return address;
}

/* The source and then the destination, of 4 or 16 bytes each. */
ROCE_INLINE const uint8_t *roce_fast_addresses(const struct roce_fast *fast)
{
    return fast->ip + (fast->shape & ROCE_FAST_OVER_IPV6 ? 8 : 12);
}

ROCE_INLINE uint64_t roce_fast_mac(const uint8_t *ethernet, bool destination)
{
    return roce_be64(ethernet + (destination ? 0 : 6)) >> 16;
}

ROCE_INLINE uint16_t roce_fast_length(const struct roce_fast *fast)
{
    return (uint16_t)(fast->udp - fast->ethernet + fast->length);
}

ROCE_INLINE uint8_t roce_fast_class(const struct roce_fast *fast)
{
    return fast->shape & ROCE_FAST_OVER_IPV6 ? (uint8_t)(roce_be16(fast->ip) >> 4) : fast->ip[1];
}

ROCE_INLINE uint8_t roce_fast_hop_limit(const struct roce_fast *fast)
{
    return fast->ip[fast->shape & ROCE_FAST_OVER_IPV6 ? 7 : 8];
}

ROCE_INLINE uint16_t roce_fast_ip_id(const struct roce_fast *fast)
{
    return fast->shape & ROCE_FAST_OVER_IPV6 ? 0 : roce_be16(fast->ip + 4);
}

ROCE_INLINE uint16_t roce_fast_source_port(const struct roce_fast *fast)
{
    return roce_be16(fast->udp);
}

ROCE_INLINE uint8_t roce_fast_opcode(const struct roce_fast *fast)
{
    return fast->udp[8];
}

ROCE_INLINE uint32_t roce_fast_dest_qp(const struct roce_fast *fast)
{
    return roce_be32(fast->udp + 12) & 0xFFFFFF;
}

ROCE_INLINE uint32_t roce_fast_psn(const struct roce_fast *fast)
{
    return roce_be32(fast->udp + 16) & 0xFFFFFF;
}

/* The PCP and the VLAN. */
ROCE_INLINE uint16_t roce_fast_tag(const struct roce_fast *fast)
{
    return fast->shape & ROCE_FAST_TAGGED ? roce_be16(fast->ip - ROCE_FAST_TAG) : 0;
}

ROCE_INLINE uint64_t roce_fast_virtual_address(const struct roce_fast *fast)
{
    return roce_be64(fast->udp + fast->row->address_at) & fast->row->address_mask;
}

/* The R_Key or the AETH in the upper half, and the DMA length in the lower. */
ROCE_INLINE uint64_t roce_fast_detail(const struct roce_fast *fast)
{
    return roce_be64(fast->udp + fast->row->detail_at) & fast->row->detail_mask;
}

ROCE_INLINE bool roce_fast_is_nak(const struct roce_fast *fast)
{
    return roce_be64(fast->udp + fast->row->detail_at) & fast->row->nak_mask;
}

ROCE_INLINE bool roce_fast_is_cut(const struct roce_fast *fast)
{
    return fast->held < fast->length;
}

/* These two take a packet that is not cut. */
ROCE_INLINE uint32_t roce_fast_icrc(const struct roce_fast *fast)
{
    return roce_le32(fast->udp + fast->length - ROCE_FAST_WORD);
}

ROCE_INLINE uint32_t roce_fast_expected_icrc(const struct roce_fast *fast)
{
    size_t covered = (size_t)(fast->udp - fast->ip) + fast->length - ROCE_FAST_WORD;

    return fast->shape & ROCE_FAST_OVER_IPV6 ? roce_icrc_over_ipv6(fast->ip, covered)
                                             : roce_icrc_over_ipv4(fast->ip, covered);
}

/* These three take a mirrored frame. */
ROCE_INLINE unsigned roce_fast_mirror_cos(const struct roce_frame *frame)
{
    return frame->data[ROCE_FAST_ETHERNET + 30] >> 5;
}

ROCE_INLINE uint32_t roce_fast_mirror_session(const struct roce_frame *frame)
{
    const uint8_t *ip = frame->data + ROCE_FAST_ETHERNET;
    struct roce_address source = roce_fast_mapped(ip + 12);
    struct roce_address destination = roce_fast_mapped(ip + 16);

    return roce_session_hash(&source, &destination, roce_be16(ip + 30) & 0x3FF);
}

ROCE_INLINE uint32_t roce_fast_mirror_sequence(const struct roce_frame *frame)
{
    return roce_be32(frame->data + ROCE_FAST_ETHERNET + 24);
}

#endif
