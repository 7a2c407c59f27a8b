#include "dissector/scrutiny.h"

#include <isa-l/crc.h>
#include <netinet/in.h>

#include "base/bytes.h"
#include "base/macros.h"
#include "dissector/icrc.h"
#include "wire.h"

#define GENERAL_SERVICES_QP   1
#define GENERAL_SERVICES_QKEY 0x80010000
#define MAD_CLASS_CM          0x07
#define CM_CLASS_VERSION      2
#define MAD_METHOD_SEND       0x03
#define CNP_RESERVED_SIZE     16

/* Bits that have one legal value, in the four bytes from `offset` on. */
static const struct fixed_bits {
    uint8_t value;
    uint8_t header;
    uint8_t offset;
    uint8_t shift;
    uint32_t mask; /* after the shift */
    uint32_t due;
} fixed[] = {
    {ROCE_SCRUTINY_LRH_VERSION, ROCE_HEADER_LRH, 0, 24, 0x0F, 0},
    {ROCE_SCRUTINY_LRH_RESERVED, ROCE_HEADER_LRH, 0, 16, 0x0C, 0},
    {ROCE_SCRUTINY_GRH_VERSION, ROCE_HEADER_GRH, 0, 28, 0x0F, 6},
    {ROCE_SCRUTINY_BTH_VERSION, ROCE_HEADER_BTH, 0, 16, 0x0F, 0},
    {ROCE_SCRUTINY_BTH_BYTE_4, ROCE_HEADER_BTH, 4, 24, 0x3F, 0},
    {ROCE_SCRUTINY_BTH_BYTE_8, ROCE_HEADER_BTH, 8, 24, 0x7F, 0},
    {ROCE_SCRUTINY_DETH_RESERVED, ROCE_HEADER_DETH, 4, 24, 0xFF, 0},
    {ROCE_SCRUTINY_XRCETH_RESERVED, ROCE_HEADER_XRCETH, 0, 24, 0xFF, 0},
    {ROCE_SCRUTINY_FETH_RESERVED, ROCE_HEADER_FETH, 0, 0, 0xFFFFFFC0, 0},
    {ROCE_SCRUTINY_MAD_VERSION, ROCE_HEADER_MAD, 0, 24, 0xFF, 1},
};

static uint32_t add_words(uint32_t sum, const uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i + 1 < size; i += 2)
        sum += roce_be16(bytes + i);
    return size % 2 ? sum + (bytes[size - 1] << 8U) : sum;
}

/* `sum` includes the checksum as it stands. The result is equal if that verifies. */
static struct roce_stated internet_checksum(uint32_t sum, uint16_t seen)
{
    uint32_t due = UINT16_MAX - (sum - seen) % UINT16_MAX;

    return (struct roce_stated){seen, sum % UINT16_MAX ? due : seen};
}

static struct roce_stated ip_checksum(const struct roce_packet *packet)
{
    const uint8_t *ip = roce_header(packet, ROCE_HEADER_IPV4);

    return internet_checksum(add_words(0, ip, (size_t)(ip[0] & 0x0F) * 4), roce_be16(ip + 10));
}

/* For a packet that is whole and well-formed. A checksum of 0 is none. */
static struct roce_stated udp_checksum(const struct roce_packet *packet)
{
    const uint8_t *udp = roce_header(packet, ROCE_HEADER_UDP);
    size_t skipped = packet->carrier == ROCE_CARRIER_ROCEV2_IPV4 ? 12 : 0;
    uint32_t length = packet->icrc_offset + ICRC_SIZE - packet->offsets[ROCE_HEADER_UDP];
    uint32_t sum = IPPROTO_UDP + length;

    if (!roce_be16(udp + 6))
        return (struct roce_stated){0};
    sum = add_words(sum, packet->source.bytes + skipped, sizeof packet->source - skipped);
    sum = add_words(sum, packet->destination.bytes + skipped, sizeof packet->source - skipped);
    return internet_checksum(add_words(sum, udp, length), roce_be16(udp + 6));
}

static bool is_over_udp(const struct roce_packet *packet)
{
    return packet->carrier == ROCE_CARRIER_ROCEV2_IPV4 ||
           packet->carrier == ROCE_CARRIER_ROCEV2_IPV6;
}

/* What the IP header leaves for UDP. */
static uint32_t udp_length_due(const struct roce_packet *packet)
{
    bool is_ipv4 = packet->carrier == ROCE_CARRIER_ROCEV2_IPV4;
    enum roce_header header = is_ipv4 ? ROCE_HEADER_IPV4 : ROCE_HEADER_IPV6;
    const uint8_t *ip = roce_header(packet, header);
    uint32_t total = is_ipv4 ? roce_be16(ip + 2) : IPV6_SIZE + roce_be16(ip + 4);

    return packet->offsets[header] + total - packet->offsets[ROCE_HEADER_UDP];
}

static void read_lengths(const struct roce_packet *packet, struct roce_stated *values)
{
    const struct roce_frame *frame = &packet->frame;

    /* A mirror may cut the frame that it carries. */
    if ((packet->flags & ROCE_PACKET_CUT) && !packet->tunnel_depth &&
        frame->captured_length >= frame->wire_length && frame->wire_length < packet->length)
        values[ROCE_SCRUTINY_FRAME_LENGTH] =
            (struct roce_stated){frame->wire_length, packet->length};
    if (is_over_udp(packet))
        values[ROCE_SCRUTINY_UDP_LENGTH] = (struct roce_stated){
            roce_be16(roce_header(packet, ROCE_HEADER_UDP) + 4), udp_length_due(packet)};
}

static void read_checksums(const struct roce_packet *packet, struct roce_stated *values)
{
    if (packet->carrier == ROCE_CARRIER_ROCEV2_IPV4)
        values[ROCE_SCRUTINY_IP_CHECKSUM] = ip_checksum(packet);
    if (is_over_udp(packet) &&
        (packet->icrc_status == ROCE_CRC_OK || packet->icrc_status == ROCE_CRC_BAD))
        values[ROCE_SCRUTINY_UDP_CHECKSUM] = udp_checksum(packet);
    if (packet->icrc_status == ROCE_CRC_BAD)
        values[ROCE_SCRUTINY_ICRC] = (struct roce_stated){
            __builtin_bswap32(packet->icrc), __builtin_bswap32(roce_icrc_expected(packet))};
}

static void read_cnp(const struct roce_packet *packet, struct roce_stated *values)
{
    uint32_t end = ROCE_MIN(packet->icrc_offset, packet->captured_end);

    values[ROCE_SCRUTINY_CNP_LENGTH] = (struct roce_stated){
        packet->icrc_offset - packet->offsets[ROCE_HEADER_BTH] - BTH_SIZE, CNP_RESERVED_SIZE};
    for (uint32_t at = packet->offsets[ROCE_HEADER_BTH] + BTH_SIZE; at < end; at++)
        values[ROCE_SCRUTINY_CNP_RESERVED].seen += packet->frame.data[at] != 0;
}

static void read_management(const struct roce_packet *packet, struct roce_stated *values)
{
    if (packet->dest_qp == GENERAL_SERVICES_QP && roce_has_header(packet, ROCE_HEADER_DETH))
        values[ROCE_SCRUTINY_QKEY] = (struct roce_stated){
            roce_be32(roce_header(packet, ROCE_HEADER_DETH)), GENERAL_SERVICES_QKEY};
    if (!roce_has_header(packet, ROCE_HEADER_MAD))
        return;

    const uint8_t *mad = roce_header(packet, ROCE_HEADER_MAD);
    if (mad[1] == MAD_CLASS_CM) {
        values[ROCE_SCRUTINY_CM_VERSION] = (struct roce_stated){mad[2], CM_CLASS_VERSION};
        values[ROCE_SCRUTINY_CM_METHOD] = (struct roce_stated){mad[3], MAD_METHOD_SEND};
    }
}

/* The AETH of a repeated answer may have a later MSN. */
static void read_digest(const struct roce_packet *packet, struct roce_scrutiny *scrutiny)
{
    uint32_t start = packet->offsets[ROCE_HEADER_BTH] + BTH_SIZE +
                     (roce_has_header(packet, ROCE_HEADER_AETH) ? AETH_SIZE : 0);
    uint32_t end = ROCE_MIN(packet->payload_offset + packet->payload_length, packet->captured_end);

    if (end <= start)
        return;
    scrutiny->digested = end - start;
    scrutiny->digest = crc32_gzip_refl(0, packet->frame.data + start, end - start);
}

void roce_scrutinise(const struct roce_packet *packet, struct roce_scrutiny *scrutiny)
{
    struct roce_stated *values = scrutiny->values;

    *scrutiny = (struct roce_scrutiny){0};
    read_lengths(packet, values);
    if (packet->kind != ROCE_KIND_TRANSPORT)
        return;
    for (const struct fixed_bits *row = fixed; row < fixed + ROCE_COUNT(fixed); row++) {
        if (roce_has_header(packet, row->header))
            values[row->value] = (struct roce_stated){
                roce_be32(roce_header(packet, row->header) + row->offset) >> row->shift & row->mask,
                row->due};
    }
    scrutiny->pkey = roce_be16(roce_header(packet, ROCE_HEADER_BTH) + 2);
    read_checksums(packet, values);
    if (packet->fault)
        return;
    if ((roce_opcodes[packet->opcode].traits & ROCE_OP_CNP) && is_over_udp(packet))
        read_cnp(packet, values);
    read_management(packet, values);
    read_digest(packet, scrutiny);
}
