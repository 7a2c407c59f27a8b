#include "dissector/redact.h"

#include "base/bytes.h"
#include "base/macros.h"
#include "dissector/cm.h"
#include "dissector/icrc.h"
#include "dissector/iwarp.h"
#include "wire.h"

#define ERF_SIZE           16
#define ERF_TYPE           8
#define ERF_MORE           0x80
#define ERF_EXTENSION_SIZE 8
#define ERF_ETHERNET_PAD   2

struct stretch {
    enum roce_header header;
    uint8_t offset;
    uint8_t size;
};

/* The fixed part of each header that may be the last one known in a frame without RDMA. */
static const struct stretch fixed_headers[] = {
    {ROCE_HEADER_ETHERNET, 0, 14}, {ROCE_HEADER_VLAN, 0, 4}, {ROCE_HEADER_IPV4, 0, 20},
    {ROCE_HEADER_IPV6, 0, 40},     {ROCE_HEADER_UDP, 0, 8},  {ROCE_HEADER_TCP, 0, 20},
    {ROCE_HEADER_LRH, 0, 8},       {ROCE_HEADER_GRH, 0, 40}, {ROCE_HEADER_BTH, 0, BTH_SIZE},
};

/* Values from an application's memory that travel in headers. */
static const struct stretch operands[] = {
    {ROCE_HEADER_ATOMICETH, 12, 16},
    {ROCE_HEADER_ATOMICACKETH, 0, 8},
    {ROCE_HEADER_IMMDT, 0, 4},
};

/* These would give away a payload of one or two bytes. */
static const struct stretch checksums[] = {
    {ROCE_HEADER_UDP, 6, 2},
    {ROCE_HEADER_TCP, 16, 2},
};

/* Wireshark gives up on a file at a record that lacks any of this. */
static uint32_t erf_header_size(const struct roce_frame *frame)
{
    uint32_t size = ERF_SIZE;
    for (uint32_t at = ERF_TYPE; at < frame->captured_length && frame->data[at] & ERF_MORE;) {
        at = size;
        size += ERF_EXTENSION_SIZE;
    }
    return size + ERF_ETHERNET_PAD;
}

static uint32_t known_headers_end(const struct roce_packet *packet)
{
    uint32_t end = packet->mirrored_link_type ? packet->mirrored_offset : 0;
    if (packet->frame.link_type == ROCE_LINK_ERF)
        end = ROCE_MAX(end, erf_header_size(&packet->frame));
    for (const struct stretch *s = fixed_headers; s < fixed_headers + ROCE_COUNT(fixed_headers);
         s++)
        if (roce_has_header(packet, s->header))
            end = ROCE_MAX(end, (uint32_t)packet->offsets[s->header] + s->size);
    return end;
}

/* An ACK, a READ request or a CNP can stay whole, and keep an ICRC that verifies. */
static bool holds_no_data(const struct roce_packet *packet)
{
    if (packet->icrc_status == ROCE_CRC_CUT || packet->payload_length > 0)
        return false;
    for (size_t i = 0; i < ROCE_COUNT(operands); i++)
        if (roce_has_header(packet, operands[i].header))
            return false;
    for (uint32_t at = packet->payload_offset; at < packet->icrc_offset; at++)
        if (packet->frame.data[at])
            return false;
    return true;
}

static uint32_t transport_end(const struct roce_packet *packet)
{
    const struct roce_opcode *opcode = &roce_opcodes[packet->opcode];
    uint32_t bth_end = packet->offsets[ROCE_HEADER_BTH] + BTH_SIZE;

    /* DC shares RD's opcodes, and may have data where RD has a header. */
    if (!opcode->name || opcode->transport == ROCE_TRANSPORT_RD)
        return bth_end;
    /* What follows the BTH then was not decoded, and may be part of an operand. */
    if (packet->fault == ROCE_FAULT_SHORT_FOR_OPCODE || (packet->flags & ROCE_PACKET_HEADERS_CUT))
        return bth_end;
    if (roce_has_header(packet, ROCE_HEADER_MAD))
        return packet->payload_offset + MAD_SIZE;
    if (packet->fault || !holds_no_data(packet))
        return packet->payload_offset;
    return packet->icrc_offset + ICRC_SIZE +
           (packet->carrier == ROCE_CARRIER_INFINIBAND ? VCRC_SIZE : 0);
}

static uint32_t headers_end(const struct roce_packet *packet)
{
    switch (packet->kind) {
    case ROCE_KIND_TRANSPORT:
        return transport_end(packet);
    case ROCE_KIND_PAUSE:
    case ROCE_KIND_LLDP:
        return packet->captured_end;
    case ROCE_KIND_TCP:
        return roce_iwarp_headers_end(packet);
    default:
        return known_headers_end(packet);
    }
}

static void blank(const struct roce_packet *packet, const struct stretch *stretches, size_t count,
                  uint8_t *frame)
{
    for (const struct stretch *s = stretches; s < stretches + count; s++)
        if (roce_has_header(packet, s->header))
            memset(frame + packet->offsets[s->header] + s->offset, 0, s->size);
}

/*
 * Wireshark decodes only a whole CM message, so its private data becomes zeros and is not cut. The
 * ICRC follows suit, and is off by the same bits as before if it was bad.
 */
static uint32_t copy_cm(const struct roce_packet *packet, const struct roce_cm *cm, uint8_t *to)
{
    bool has_icrc = packet->icrc_status == ROCE_CRC_OK || packet->icrc_status == ROCE_CRC_BAD;
    uint32_t held = packet->payload_offset + roce_captured_payload(packet);
    uint32_t kept = cm->private_data ? (uint32_t)(cm->private_data - packet->frame.data) : held;
    uint32_t end = has_icrc ? packet->icrc_offset : held;
    struct roce_packet blanked = *packet;

    memcpy(to, packet->frame.data, kept);
    memset(to + kept, 0, end - kept);
    blank(packet, checksums, ROCE_COUNT(checksums), to);
    blank(packet, operands, ROCE_COUNT(operands), to);
    if (!has_icrc)
        return end;
    blanked.frame.data = to;
    roce_put_le32(to + end,
                  roce_icrc_expected(&blanked) ^ roce_icrc_expected(packet) ^ packet->icrc);
    return end + ICRC_SIZE;
}

uint32_t roce_redact(const struct roce_packet *packet, uint8_t *to)
{
    struct roce_cm cm;
    if (roce_cm_decode(packet, &cm))
        return copy_cm(packet, &cm, to);

    uint32_t end = headers_end(packet);
    end = ROCE_MIN(end, packet->frame.captured_length);
    memcpy(to, packet->frame.data, end);
    blank(packet, operands, ROCE_COUNT(operands), to);
    if (roce_is_iwarp(packet))
        roce_iwarp_blank_data(packet, to);
    if (end < packet->captured_end || roce_is_iwarp(packet))
        blank(packet, checksums, ROCE_COUNT(checksums), to);
    return end;
}
