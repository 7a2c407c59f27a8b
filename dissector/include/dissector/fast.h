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

#define ROCE_FAST_INLINE static inline __attribute__((always_inline))

/* A loop is compiled for each shape, so that it need not test for the others. */
enum roce_fast_shape {
    ROCE_FAST_OVER_IPV6 = 1 << 0,
    ROCE_FAST_MIRRORED = 1 << 1,
    ROCE_FAST_SHAPES = 1 << 2,
};

/* What follows the BTH. Opcodes are as good as random, so these take the place of branches. */
struct roce_fast_row {
    _Alignas(4)
        uint8_t overhead; /* from the UDP header to the ICRC, less payload and pad; 0 to decline */
    int8_t has_reth;      /* these two are all ones or all zeros */
    int8_t has_aeth;
};

struct roce_fast {
    const uint8_t *ethernet; /* the innermost */
    const uint8_t *ip;
    const uint8_t *udp;
    const struct roce_fast_row *row;
    uint32_t held; /* from the UDP header on, as is the next */
    uint32_t length;
    uint32_t payload_length;
    uint32_t tag; /* PCP and VLAN, with ROCE_FAST_TAGGED; or 0 */
    enum roce_fast_shape shape;
};

#define ROCE_FAST_TAGGED (1u << 16)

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

static inline struct roce_fast_row roce_fast_row_of(const struct roce_opcode *opcode)
{
    const uint32_t words =
        1u << ROCE_HEADER_AETH | 1u << ROCE_HEADER_IMMDT | 1u << ROCE_HEADER_IETH;
    bool has_reth = opcode->traits & ROCE_OP_RETH;
    unsigned overhead = ROCE_FAST_UDP_BTH + ROCE_FAST_RETH * has_reth +
                        ROCE_FAST_WORD * (1 + ((opcode->headers & words) != 0));

    return (struct roce_fast_row){roce_is_everyday_rc(opcode) ? (uint8_t)overhead : 0,
                                  has_reth ? -1 : 0, opcode->traits & ROCE_OP_AETH ? -1 : 0};
}

/* IPv4 without options, and no fragment. The constants are in the wire's order, to save swaps. */
ROCE_FAST_INLINE bool roce_fast_is_ipv4(const uint8_t *ip, uint8_t protocol)
{
    return ip[9] == protocol && (roce_le32(ip - 2) & 0xFFFFFF) == 0x450008 &&
           !(roce_le16(ip + 6) & 0xFF3F);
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

    type += roce_be16(type) == 0x8100 ? ROCE_FAST_TAG : 0;
    return (mirrored ? ROCE_FAST_MIRRORED : 0) |
           (roce_be16(type) == 0x86DD ? ROCE_FAST_OVER_IPV6 : 0);
}

/* Finds the IP and UDP headers, with at least a BTH and one more word held after them. */
ROCE_FAST_INLINE bool roce_fast_network(const struct roce_frame *frame, struct roce_fast *out)
{
    const uint32_t ip_size = out->shape & ROCE_FAST_OVER_IPV6 ? ROCE_FAST_IPV6 : ROCE_FAST_IPV4;
    const uint32_t outer = out->shape & ROCE_FAST_MIRRORED ? ROCE_FAST_ERSPAN : 0;
    const uint32_t least =
        outer + ROCE_FAST_ETHERNET + ROCE_FAST_TAG + ip_size + ROCE_FAST_UDP_BTH + ROCE_FAST_WORD;
    const uint8_t *ip = frame->data + ROCE_FAST_ETHERNET;
    uint32_t size = frame->captured_length;

    if (frame->link_type != ROCE_LINK_ETHERNET || size < least)
        return false;
    if (outer) {
        size = ROCE_MIN(size, ROCE_FAST_ETHERNET + (uint32_t)roce_be16(ip + 2));
        if (!roce_fast_is_ipv4(ip, IPPROTO_GRE) || roce_be32(ip + ROCE_FAST_IPV4) != 0x100088BE ||
            size < least)
            return false;
        ip += outer;
    }
    out->ethernet = ip - ROCE_FAST_ETHERNET;
    out->held = size - outer - ROCE_FAST_ETHERNET - ip_size;
    out->tag = 0;
    if (roce_le16(ip - 2) == 0x0081) {
        out->tag = ROCE_FAST_TAGGED | roce_be16(ip);
        out->held -= ROCE_FAST_TAG;
        ip += ROCE_FAST_TAG;
    }
    out->ip = ip;
    out->udp = ip + ip_size;
    out->length = roce_be16(out->udp + 4);
    if (!(out->shape & ROCE_FAST_OVER_IPV6))
        return roce_fast_is_ipv4(ip, IPPROTO_UDP) && roce_be16(ip + 2) == out->length + ip_size;
    return (roce_le32(ip - 2) & 0xF0FFFF) == 0x60DD86 && ip[6] == IPPROTO_UDP &&
           roce_be16(ip + 4) == out->length;
}

/* `rows` is by opcode.  False for any other frame. */
ROCE_FAST_INLINE bool roce_decode_fast(const struct roce_frame *frame, enum roce_fast_shape shape,
                                       const struct roce_fast_row *rows, struct roce_fast *out)
{
    out->shape = shape;
    if (!roce_fast_network(frame, out))
        return false;

    const uint8_t *bth = out->udp + 8;
    out->row = &rows[bth[0]];
    out->payload_length = out->length - out->row->overhead - (bth[1] >> 4 & 3);
    return roce_be16(out->udp + 2) == ROCE_UDP_PORT && !(bth[4] & 0xC0) && out->row->overhead &&
           out->payload_length <= out->length && out->length % ROCE_FAST_WORD == 0 &&
           out->held >= ROCE_MIN(out->length, ROCE_FAST_UDP_BTH + ROCE_FAST_RETH + ROCE_FAST_WORD);
}

/* The values of an accepted frame. They mean what they do in struct roce_packet. */

ROCE_FAST_INLINE struct roce_address roce_fast_mapped(const uint8_t *ipv4)
{
    struct roce_address address;

    roce_put_le64(address.bytes, 0);
    roce_put_le64(address.bytes + 8, (uint64_t)roce_le32(ipv4) << 32 | 0xFFFF0000);
    return address;
}

/* The source and then the destination, of 4 or 16 bytes each. */
ROCE_FAST_INLINE const uint8_t *roce_fast_addresses(const struct roce_fast *fast)
{
    return fast->ip + (fast->shape & ROCE_FAST_OVER_IPV6 ? 8 : 12);
}

ROCE_FAST_INLINE uint64_t roce_fast_mac(const struct roce_fast *fast, bool destination)
{
    return roce_be64(fast->ethernet + (destination ? 0 : 6)) >> 16;
}

ROCE_FAST_INLINE uint8_t roce_fast_class(const struct roce_fast *fast)
{
    return fast->shape & ROCE_FAST_OVER_IPV6 ? (uint8_t)(roce_be16(fast->ip) >> 4) : fast->ip[1];
}

ROCE_FAST_INLINE uint8_t roce_fast_hop_limit(const struct roce_fast *fast)
{
    return fast->ip[fast->shape & ROCE_FAST_OVER_IPV6 ? 7 : 8];
}

ROCE_FAST_INLINE uint16_t roce_fast_ip_id(const struct roce_fast *fast)
{
    return fast->shape & ROCE_FAST_OVER_IPV6 ? 0 : roce_be16(fast->ip + 4);
}

ROCE_FAST_INLINE uint16_t roce_fast_source_port(const struct roce_fast *fast)
{
    return roce_be16(fast->udp);
}

ROCE_FAST_INLINE uint8_t roce_fast_opcode(const struct roce_fast *fast)
{
    return fast->udp[8];
}

ROCE_FAST_INLINE uint32_t roce_fast_dest_qp(const struct roce_fast *fast)
{
    return roce_be32(fast->udp + 12) & 0xFFFFFF;
}

ROCE_FAST_INLINE uint32_t roce_fast_psn(const struct roce_fast *fast)
{
    return roce_be32(fast->udp + 16) & 0xFFFFFF;
}

/* The syndrome and the MSN. */
ROCE_FAST_INLINE uint32_t roce_fast_aeth(const struct roce_fast *fast)
{
    return roce_be32(fast->udp + ROCE_FAST_UDP_BTH) & (uint32_t)(int32_t)fast->row->has_aeth;
}

struct roce_fast_reth {
    uint64_t address;
    uint32_t rkey;
    uint32_t dma_length;
};

/* Without a RETH, this reads from the UDP header, which is always held, and masks that out. */
ROCE_FAST_INLINE struct roce_fast_reth roce_fast_reth(const struct roce_fast *fast)
{
    uint64_t mask = (uint64_t)(int64_t)fast->row->has_reth;
    const uint8_t *reth = fast->udp + (ROCE_FAST_UDP_BTH & mask);
    uint64_t rest = roce_be64(reth + 8) & mask;

    return (struct roce_fast_reth){roce_be64(reth) & mask, (uint32_t)(rest >> 32), (uint32_t)rest};
}

ROCE_FAST_INLINE bool roce_fast_is_cut(const struct roce_fast *fast)
{
    return fast->held < fast->length;
}

/* These two take a packet that is not cut. */
ROCE_FAST_INLINE uint32_t roce_fast_icrc(const struct roce_fast *fast)
{
    return roce_le32(fast->udp + fast->length - ROCE_FAST_WORD);
}

ROCE_FAST_INLINE uint32_t roce_fast_expected_icrc(const struct roce_fast *fast)
{
    size_t covered = (size_t)(fast->udp - fast->ip) + fast->length - ROCE_FAST_WORD;

    return fast->shape & ROCE_FAST_OVER_IPV6 ? roce_icrc_over_ipv6(fast->ip, covered)
                                             : roce_icrc_over_ipv4(fast->ip, covered);
}

/* These three take a mirrored frame. */
ROCE_FAST_INLINE unsigned roce_fast_mirror_cos(const struct roce_frame *frame)
{
    return frame->data[ROCE_FAST_ETHERNET + 30] >> 5;
}

ROCE_FAST_INLINE uint32_t roce_fast_mirror_session(const struct roce_frame *frame)
{
    const uint8_t *ip = frame->data + ROCE_FAST_ETHERNET;
    struct roce_address source = roce_fast_mapped(ip + 12);
    struct roce_address destination = roce_fast_mapped(ip + 16);

    return roce_session_hash(&source, &destination, roce_be16(ip + 30) & 0x3FF);
}

ROCE_FAST_INLINE uint32_t roce_fast_mirror_sequence(const struct roce_frame *frame)
{
    return roce_be32(frame->data + ROCE_FAST_ETHERNET + 24);
}

#endif
