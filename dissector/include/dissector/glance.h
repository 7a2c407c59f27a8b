/*
 * A glance at the frames that fill most captures: RC over IPv4, with at most one VLAN tag,
 * perhaps in ERSPAN II. It only finds the headers and checks them, and leaves the caller to read
 * the values where it needs them. Tests hold it equal to roce_decode().
 */
#ifndef ROCE_DISSECTOR_GLANCE_H
#define ROCE_DISSECTOR_GLANCE_H

#include <netinet/in.h>

#include "base/bytes.h"
#include "base/macros.h"
#include "dissector/packet.h"

#define ROCE_GLANCE_INLINE static inline __attribute__((always_inline))

/* Offsets from the start of the IP header. */
enum {
    ROCE_AT_ETHERTYPE = -2,
    ROCE_AT_TAG = -4,
    ROCE_AT_CLASS = 1,
    ROCE_AT_IP_LENGTH = 2,
    ROCE_AT_IP_ID = 4,
    ROCE_AT_FRAGMENT = 6,
    ROCE_AT_HOP_LIMIT = 8,
    ROCE_AT_PROTOCOL = 9,
    ROCE_AT_SOURCE = 12,
    ROCE_AT_DESTINATION = 16,
    ROCE_AT_UDP = 20,
    ROCE_AT_DEST_PORT = 22,
    ROCE_AT_UDP_LENGTH = 24,
    ROCE_AT_OPCODE = 28,
    ROCE_AT_PAD = 29,
    ROCE_AT_DEST_QP = 32, /* after a byte of congestion bits */
    ROCE_AT_PSN = 36,     /* after a byte with the ACK request */
    ROCE_AT_EXTENSION = 40,
    ROCE_AT_RKEY = 48,
    ROCE_AT_DMA_LENGTH = 52,

    ROCE_AT_GRE = 20,
    ROCE_AT_GRE_SEQUENCE = 24,
    ROCE_AT_ERSPAN_SESSION = 30,
    ROCE_AT_MIRRORED = 36,
};

enum {
    ROCE_GLANCE_ETHERNET = 14,
    ROCE_GLANCE_TAG = 4,
    ROCE_GLANCE_RETH = 16,
    ROCE_GLANCE_WORD = 4, /* an AETH, ImmDt, IETH or ICRC */
    /* An untagged ACK, which is also a tag and one word more than the BTH. */
    ROCE_GLANCE_LEAST = ROCE_GLANCE_ETHERNET + ROCE_AT_EXTENSION + 2 * ROCE_GLANCE_WORD,
    ROCE_GLANCE_LONGEST_HEADERS = ROCE_AT_EXTENSION + ROCE_GLANCE_RETH + ROCE_GLANCE_WORD,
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

ROCE_GLANCE_INLINE struct roce_address roce_glance_address(const uint8_t *bytes)
{
    struct roce_address address;

    roce_put_le64(address.bytes, 0);
    roce_put_le64(address.bytes + 8, (uint64_t)roce_le32(bytes) << 32 | 0xFFFF0000);
    return address;
}

/* IPv4 without options, and no fragment. The constants are in the wire's order, to save swaps. */
ROCE_GLANCE_INLINE bool roce_glance_is_ipv4(const uint8_t *ip, uint8_t protocol)
{
    return ip[ROCE_AT_PROTOCOL] == protocol &&
           (roce_le32(ip + ROCE_AT_ETHERTYPE) & 0xFFFFFF) == 0x450008 &&
           !(roce_le16(ip + ROCE_AT_FRAGMENT) & 0xFF3F);
}

/* The captured bytes from an IP header on. There are always enough for a BTH and a word. */
struct roce_glance {
    const uint8_t *ip;
    uint32_t size;
    uint32_t offset; /* of `ip` in its own Ethernet frame */
};

ROCE_GLANCE_INLINE bool roce_glance_begin(const struct roce_frame *frame,
                                          struct roce_glance *glance)
{
    if (frame->link_type != ROCE_LINK_ETHERNET || frame->captured_length < ROCE_GLANCE_LEAST)
        return false;
    *glance =
        (struct roce_glance){frame->data + ROCE_GLANCE_ETHERNET,
                             frame->captured_length - ROCE_GLANCE_ETHERNET, ROCE_GLANCE_ETHERNET};
    return true;
}

/* For a GRE packet. Moves on to the frame inside, unless that is not in ERSPAN II. */
ROCE_GLANCE_INLINE bool roce_glance_mirror(struct roce_glance *glance, uint32_t *session,
                                           uint32_t *sequence)
{
    const uint8_t *ip = glance->ip;
    uint32_t held = ROCE_MIN(glance->size, roce_be16(ip + ROCE_AT_IP_LENGTH));
    struct roce_address source = roce_glance_address(ip + ROCE_AT_SOURCE);
    struct roce_address destination = roce_glance_address(ip + ROCE_AT_DESTINATION);

    if (roce_be32(ip + ROCE_AT_GRE) != 0x100088BE || held < ROCE_AT_MIRRORED + ROCE_GLANCE_LEAST)
        return false;
    *session =
        roce_session_hash(&source, &destination, roce_be16(ip + ROCE_AT_ERSPAN_SESSION) & 0x3FF);
    *sequence = roce_be32(ip + ROCE_AT_GRE_SEQUENCE);
    glance->ip += ROCE_AT_MIRRORED + ROCE_GLANCE_ETHERNET;
    glance->size = held - ROCE_AT_MIRRORED - ROCE_GLANCE_ETHERNET;
    return true;
}

/* Steps over a VLAN tag, if there is one. */
ROCE_GLANCE_INLINE bool roce_glance_tag(struct roce_glance *glance)
{
    if (roce_be16(glance->ip + ROCE_AT_ETHERTYPE) != 0x8100)
        return false;
    *glance = (struct roce_glance){glance->ip + ROCE_GLANCE_TAG, glance->size - ROCE_GLANCE_TAG,
                                   glance->offset + ROCE_GLANCE_TAG};
    return true;
}

/* An RC packet whose lengths agree, without FECN or BECN. */
ROCE_GLANCE_INLINE bool roce_glance_is_rc(const uint8_t *ip)
{
    return roce_glance_is_ipv4(ip, IPPROTO_UDP) &&
           roce_be16(ip + ROCE_AT_DEST_PORT) == ROCE_UDP_PORT &&
           roce_be16(ip + ROCE_AT_UDP_LENGTH) + ROCE_AT_UDP == roce_be16(ip + ROCE_AT_IP_LENGTH) &&
           !(ip[ROCE_AT_DEST_QP] & 0xC0) &&
           roce_opcodes[ip[ROCE_AT_OPCODE]].transport == ROCE_TRANSPORT_RC;
}

/*
 * All of the IP packet that is not payload, for a SEND, WRITE, READ or ACK. Opcodes are as good as
 * random, so there is no branch on them.
 */
ROCE_GLANCE_INLINE uint32_t roce_glance_overhead(const uint8_t *ip)
{
    const uint32_t words =
        1u << ROCE_HEADER_AETH | 1u << ROCE_HEADER_IMMDT | 1u << ROCE_HEADER_IETH;
    const struct roce_opcode *opcode = &roce_opcodes[ip[ROCE_AT_OPCODE]];

    return ROCE_AT_EXTENSION + ROCE_GLANCE_RETH * ((opcode->traits & ROCE_OP_RETH) != 0) +
           ROCE_GLANCE_WORD * ((opcode->headers & words) != 0) + (ip[ROCE_AT_PAD] >> 4 & 3) +
           ROCE_GLANCE_WORD;
}

#endif
