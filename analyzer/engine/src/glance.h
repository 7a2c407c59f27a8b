/* Preparing a frame straight from its bytes, to just what prepare.c makes of the decoded packet. */
#ifndef ENGINE_GLANCE_H
#define ENGINE_GLANCE_H

#include "dissector/glance.h"
#include "dissector/icrc.h"
#include "identity.h"
#include "steady.h"

/* What the earlier packets of one call had. */
struct earlier {
    uint32_t wrappers;
    uint32_t mirror_session;
    uint32_t mirror_sequence;
    uint64_t mirror_frame; /* or 0 */
};

static inline bool mirror_follows(const struct earlier *before, uint64_t frame, uint32_t session,
                                  uint32_t sequence)
{
    return before->mirror_frame && before->mirror_frame + 1 == frame &&
           before->mirror_session == session && before->mirror_sequence + 1 == sequence;
}

/* What follows the BTH. */
struct contents {
    uint32_t payload;
    uint32_t aeth;
    uint32_t icrc;
    uint8_t flags;
};

ROCE_GLANCE_INLINE bool glance_at_payload(struct roce_glance glance, struct contents *contents,
                                          struct roce_prepared *out)
{
    const uint8_t *ip = glance.ip;
    uint32_t traits = traits_of(ip[ROCE_AT_OPCODE]);
    uint32_t length = roce_be16(ip + ROCE_AT_IP_LENGTH);
    uint32_t overhead = roce_glance_overhead(ip);
    uint64_t has_reth = -(uint64_t)((traits & ROCE_OP_RETH) != 0);

    if ((traits & ROCE_OP_NEEDS_REPLY) || glance.size < ROCE_GLANCE_LONGEST_HEADERS ||
        length < overhead)
        return false;
    *contents = (struct contents){.payload = length - overhead,
                                  .aeth = roce_be32(ip + ROCE_AT_EXTENSION) &
                                          -(uint32_t)((traits & ROCE_OP_AETH) != 0),
                                  .flags = flags_by_traits(traits)};
    out->address = roce_be64(ip + ROCE_AT_EXTENSION) & has_reth;
    out->rkey = (roce_be32(ip + ROCE_AT_RKEY) & (uint32_t)has_reth) | (contents->aeth & PSN_MASK);
    out->dma_length = roce_be32(ip + ROCE_AT_DMA_LENGTH) & (uint32_t)has_reth;
    return true;
}

/* An ACK or a READ. */
ROCE_GLANCE_INLINE bool glance_at_bare(struct roce_glance glance, struct contents *contents,
                                       struct roce_prepared *out)
{
    const uint8_t *ip = glance.ip;
    const struct roce_opcode *opcode = &roce_opcodes[ip[ROCE_AT_OPCODE]];
    uint32_t length = roce_be16(ip + ROCE_AT_IP_LENGTH);

    if (!is_everyday(opcode) || length > glance.size || length != roce_glance_overhead(ip))
        return false;

    bool is_ack = opcode->traits & ROCE_OP_RESPONSE;

    *contents = (struct contents){.aeth = is_ack ? roce_be32(ip + ROCE_AT_EXTENSION) : 0,
                                  .flags = flags_by_traits(opcode->traits)};
    out->address = is_ack ? 0 : roce_be64(ip + ROCE_AT_EXTENSION);
    out->rkey = is_ack ? contents->aeth & PSN_MASK : roce_be32(ip + ROCE_AT_RKEY);
    out->dma_length = is_ack ? 0 : roce_be32(ip + ROCE_AT_DMA_LENGTH);
    return true;
}

/* False if it is bad. */
ROCE_GLANCE_INLINE bool glance_at_icrc(struct roce_glance glance, const struct roce_bulk *bulk,
                                       struct contents *contents)
{
    uint32_t length = roce_be16(glance.ip + ROCE_AT_IP_LENGTH);

    if (length > glance.size) {
        contents->flags |= PREPARED_CUT;
        return true;
    }
    contents->icrc = roce_le32(glance.ip + length - ROCE_GLANCE_WORD);
    if (bulk->options->skip_crc)
        return true;
    contents->flags |= PREPARED_GOOD_ICRC;
    return roce_icrc_over_ipv4(glance.ip, length - ROCE_GLANCE_WORD) == contents->icrc;
}

ROCE_GLANCE_INLINE void glance_at_flow(uint64_t seed, const uint8_t *ip, bool tagged,
                                       const struct contents *contents, struct roce_prepared *out)
{
    uint32_t tag = tagged ? roce_be16(ip + ROCE_AT_TAG) : 0;
    uint16_t port = roce_be16(ip + ROCE_AT_UDP);
    uint32_t psn = roce_be32(ip + ROCE_AT_PSN) & PSN_MASK;
    uint8_t opcode = ip[ROCE_AT_OPCODE];
    uint16_t id = roce_be16(ip + ROCE_AT_IP_ID);
    uint64_t hash = hash_ipv4(seed, roce_le64(ip + ROCE_AT_SOURCE),
                              roce_be32(ip + ROCE_AT_DEST_QP) & 0xFFFFFF, 0);

    out->identity = with_scope(hash, tag & 0xFFF);
    out->scope = fold_scope(tag & 0xFFF);
    out->fingerprint =
        fingerprint_of(hash, psn, opcode, contents->aeth,
                       contents->icrc + contents->payload + out->dma_length, port, id);
    out->psn = psn;
    out->opcode = opcode;
    out->ip_id = id;
    out->habit = habit_from(port, ip[ROCE_AT_CLASS], tag >> 13, tagged, ROCE_CARRIER_ROCEV2_IPV4);
    out->hop_limit = ip[ROCE_AT_HOP_LIMIT];
}

ROCE_GLANCE_INLINE bool glance_at_packet(uint64_t seed, const struct roce_bulk *bulk,
                                         struct roce_glance glance, bool tagged,
                                         struct roce_prepared *out)
{
    const uint8_t *ip = glance.ip;
    uint32_t length = roce_be16(ip + ROCE_AT_IP_LENGTH);
    struct contents contents;

    if (!roce_glance_is_rc(ip) || (ip[ROCE_AT_CLASS] & ECN_MASK) == ECN_CE ||
        length % PAYLOAD_ALIGNMENT || glance.offset + length > UINT16_MAX)
        return false;
    out->length = (uint16_t)(glance.offset + length);
    if (!(traits_of(ip[ROCE_AT_OPCODE]) & ROCE_OP_PAYLOAD
              ? glance_at_payload(glance, &contents, out)
              : glance_at_bare(glance, &contents, out)) ||
        roce_syndrome_kind((uint8_t)(contents.aeth >> 24)) != ROCE_SYNDROME_ACK ||
        !glance_at_icrc(glance, bulk, &contents))
        return false;
    out->payload = (uint16_t)contents.payload;
    out->flags = contents.flags;
    glance_at_flow(seed, ip, tagged, &contents, out);
    return true;
}

/* False unless the frame is one for the short cut, so that decoding may never be needed. */
ROCE_GLANCE_INLINE bool prepare_at_a_glance(uint64_t seed, const struct roce_bulk *bulk,
                                            const struct roce_frame *frame, struct earlier *before,
                                            struct roce_prepared *out)
{
    struct roce_glance glance;
    uint32_t session;
    uint32_t sequence;

    if (!roce_glance_begin(frame, &glance) || frame->wire_length > UINT16_MAX)
        return false;
    out->time_ns = frame->time_ns;
    out->frame = (uint32_t)frame->number;
    out->wire_length = (uint16_t)frame->wire_length;

    bool mirrored = roce_glance_is_ipv4(glance.ip, IPPROTO_GRE);

    if (mirrored && !((before->wrappers & 1u << ROCE_WRAPPER_ERSPAN2) &&
                      roce_glance_mirror(&glance, &session, &sequence) &&
                      mirror_follows(before, frame->number, session, sequence)))
        return false;

    bool tagged = roce_glance_tag(&glance);

    if ((tagged && !(before->wrappers & 1u << ROCE_WRAPPER_VLAN)) ||
        !glance_at_packet(seed, bulk, glance, tagged, out))
        return false;
    if (mirrored) {
        out->flags |= PREPARED_MIRROR_NEXT;
        before->mirror_sequence++;
        before->mirror_frame++;
    }
    return true;
}

#endif
