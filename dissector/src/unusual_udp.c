/*
 * RDMA over UDP that is named and counted, but not analysed: MRC, Ultra Ethernet, packets that a
 * switch has trimmed, and RoCEv2 on a port that nobody has told of.
 */
#include "crc.h"
#include "dissector/icrc.h"
#include "layers.h"
#include "layout.h"

#define BTH_VERSION    0x0F
#define UET_TYPE_SHIFT 3
#define UET_LEAST_SIZE 4

/* The UDP header's count of the bytes after it; `length` is the IP header's. */
static uint32_t stated_length(const struct roce_packet *packet)
{
    uint32_t stated = roce_be16(roce_header(packet, ROCE_HEADER_UDP) + 4);

    return stated < UDP_SIZE ? 0 : stated - UDP_SIZE;
}

/* A trimming switch corrects the IP length, and leaves the UDP length as it was. */
static bool lacks_its_end(const struct roce_packet *packet, struct span span, uint32_t length)
{
    return stated_length(packet) > ROCE_MAX(length, recorded_length(packet, span));
}

static enum roce_carrier carrier_of(const struct roce_packet *packet)
{
    return roce_has_header(packet, ROCE_HEADER_IPV4) ? ROCE_CARRIER_ROCEV2_IPV4
                                                     : ROCE_CARRIER_ROCEV2_IPV6;
}

/* Whether the packet ends in its ICRC, were its UDP length that of the IP header if `corrected`. */
static bool ends_in_icrc(const struct roce_packet *packet, struct span span, uint32_t length,
                         bool corrected)
{
    if (span.size < length || length < BTH_SIZE + ICRC_SIZE)
        return false;

    struct roce_packet trial = *packet;
    struct icrc_recipe recipe = {.udp_length = (uint16_t)(UDP_SIZE + length)};
    trial.carrier = (uint8_t)carrier_of(packet);
    trial.icrc_offset = offset_of(packet, span) + length - ICRC_SIZE;
    mark_header(&trial, ROCE_HEADER_BTH, span);

    uint32_t icrc = corrected ? roce_icrc_by_recipe(&trial, &recipe) : roce_icrc_expected(&trial);
    return icrc == roce_le32(span.bytes + length - ICRC_SIZE);
}

/* Only payload is trimmed, and the ICRC goes with it. Otherwise the sender has miscounted. */
static bool is_trimmed(const struct roce_packet *packet, struct span span, uint32_t length)
{
    if (length < BTH_SIZE || !lacks_its_end(packet, span, length))
        return false;
    if (span.size == 0)
        return true;

    const struct roce_opcode *mrc = mrc_opcode(span.bytes[0]);
    return ((mrc ? mrc : &roce_opcodes[span.bytes[0]])->traits & ROCE_OP_PAYLOAD) &&
           !ends_in_icrc(packet, span, length, false) && !ends_in_icrc(packet, span, length, true);
}

static bool is_mrc(struct span span, uint32_t length)
{
    return span.size > 0 && length >= BTH_SIZE && mrc_opcode(span.bytes[0]);
}

/* The UDP length of an MRC NACK is that of the packet it reports, so MRC's is never judged. */
void roce_decode_unusual_roce(const struct roce_decode_options *options, struct roce_packet *packet,
                              struct span span, uint32_t length)
{
    bool trimmed = is_trimmed(packet, span, length);

    if (trimmed || is_mrc(span, length)) {
        packet->other = trimmed ? ROCE_OTHER_TRIMMED : ROCE_OTHER_MRC;
        roce_read_bth(packet, span);
        return;
    }
    if (roce_be16(roce_header(packet, ROCE_HEADER_UDP) + 4) != UDP_SIZE + length)
        set_fault(packet, ROCE_FAULT_UDP_LENGTH);
    roce_decode_transport(options, packet, span, length);
}

static bool is_uet(struct span span, uint32_t length)
{
    return span.size > 0 && length >= UET_LEAST_SIZE &&
           roce_uet_type_name(span.bytes[0] >> UET_TYPE_SHIFT);
}

/* The cheap tests spare nearly all other UDP the CRC. */
static bool is_roce(const struct roce_packet *packet, struct span span, uint32_t length)
{
    return span.size >= BTH_SIZE && length % 4 == 0 && roce_opcodes[span.bytes[0]].name &&
           !(span.bytes[1] & BTH_VERSION) && ends_in_icrc(packet, span, length, false);
}

void roce_decode_other_port(const struct roce_decode_options *options, struct roce_packet *packet,
                            struct span span, uint32_t length)
{
    if (packet->dest_port == PORT_MRC && is_mrc(span, length)) {
        packet->carrier = (uint8_t)carrier_of(packet);
        roce_decode_unusual_roce(options, packet, span, length);
    } else if (packet->dest_port == PORT_UET && is_uet(span, length)) {
        if (lacks_its_end(packet, span, length))
            packet->other = ROCE_OTHER_TRIMMED;
        else
            stop_as(packet, ROCE_OTHER_UET, span.bytes[0] >> UET_TYPE_SHIFT);
    } else if (!options->skip_crc && is_roce(packet, span, length)) {
        stop_as(packet, ROCE_OTHER_ROCE_PORT, packet->dest_port);
    } else if (!roce_decode_sflow(packet, span, length)) {
        stop_at_udp(packet);
    }
}
