/* InfiniBand's routing headers: the LRH, and the GRH, with which RoCEv1 starts. */
#include "crc.h"
#include "layers.h"

#define LRH_NEXT_BTH 2
#define LRH_NEXT_GRH 3
#define LRH_WORDS    0x07FF
#define GRH_NEXT_BTH 0x1B

/* False if no BTH follows. */
static bool read_grh(struct roce_packet *packet, struct span span)
{
    if (!need(packet, span, GRH_SIZE))
        return false;
    mark_header(packet, ROCE_HEADER_GRH, span);
    read_ipv6_or_grh(packet, span.bytes);
    if (span.bytes[6] == GRH_NEXT_BTH)
        return true;
    packet->other = ROCE_OTHER_INFINIBAND;
    return false;
}

void roce_decode_rocev1(const struct roce_decode_options *options, struct roce_packet *packet,
                        struct span span)
{
    if (!read_grh(packet, span))
        return;

    uint32_t length = roce_be16(span.bytes + 4);
    span = bound(packet, span, GRH_SIZE + length);
    packet->carrier = ROCE_CARRIER_ROCEV1;
    roce_decode_transport(options, packet, skip(span, GRH_SIZE), length);
}

static enum roce_crc check_vcrc(const struct roce_decode_options *options,
                                const struct roce_packet *packet, struct span span, uint32_t length)
{
    /* Some sniffers strip it, as Ethernet adapters do the FCS. */
    if (span.size == length && recorded_length(packet, span) == length)
        return ROCE_CRC_ABSENT;
    if (span.size < length + VCRC_SIZE)
        return ROCE_CRC_CUT;
    if (options->skip_crc || packet->fault)
        return ROCE_CRC_UNCHECKED;
    return roce_vcrc(span.bytes, length) == roce_le16(span.bytes + length) ? ROCE_CRC_OK
                                                                           : ROCE_CRC_BAD;
}

void roce_decode_lrh(const struct roce_decode_options *options, struct roce_packet *packet,
                     struct span span)
{
    if (!need(packet, span, LRH_SIZE))
        return;

    const uint8_t *lrh = span.bytes;
    unsigned next = lrh[1] & 3;
    uint32_t length = (roce_be16(lrh + 4) & LRH_WORDS) * 4U;
    uint32_t routing_size = next == LRH_NEXT_GRH ? LRH_SIZE + GRH_SIZE : LRH_SIZE;
    mark_header(packet, ROCE_HEADER_LRH, span);
    packet->flags |= ROCE_PACKET_TAGGED;
    packet->pcp = lrh[1] >> 4;
    packet->destination = lid_address(roce_be16(lrh + 2));
    packet->source = lid_address(roce_be16(lrh + 6));
    if (length < routing_size) {
        stop_malformed(packet, ROCE_FAULT_LRH_LENGTH);
        return;
    }

    struct span body = bound(packet, span, length);
    if (next < LRH_NEXT_BTH) {
        packet->other = ROCE_OTHER_INFINIBAND;
        return;
    }
    if (next == LRH_NEXT_GRH) {
        if (!read_grh(packet, skip(body, LRH_SIZE)))
            return;
        if (roce_be16(lrh + LRH_SIZE + 4) != length - routing_size)
            set_fault(packet, ROCE_FAULT_GRH_LENGTH);
    }
    packet->carrier = ROCE_CARRIER_INFINIBAND;
    roce_decode_transport(options, packet, skip(body, routing_size), length - routing_size);
    packet->vcrc_status = (uint8_t)check_vcrc(options, packet, span, length);
}
