/*
 * The BTH and what follows it. Opcodes alternate unpredictably, so the path of a connection's
 * packets through here does not branch on them.
 */
#include "crc.h"
#include "layers.h"
#include "layout.h"

#define GENERAL_SERVICES_QP 1

/* Where each value lies. A value that two headers can hold has two rows. */
static const struct place {
    uint8_t value;
    uint8_t header;
    uint8_t offset;
    uint8_t size;
} places[] = {
    {ROCE_VALUE_SOURCE_QP, ROCE_HEADER_DETH, 5, 3},
    {ROCE_VALUE_SOURCE_QP, ROCE_HEADER_DCETH, 1, 3},
    {ROCE_VALUE_ADDRESS, ROCE_HEADER_RETH, 0, 8},
    {ROCE_VALUE_ADDRESS, ROCE_HEADER_ATOMICETH, 0, 8},
    {ROCE_VALUE_RKEY, ROCE_HEADER_RETH, 8, 4},
    {ROCE_VALUE_RKEY, ROCE_HEADER_ATOMICETH, 8, 4},
    {ROCE_VALUE_DMA_LENGTH, ROCE_HEADER_RETH, 12, 4},
    {ROCE_VALUE_SYNDROME, ROCE_HEADER_AETH, 0, 1},
    {ROCE_VALUE_MSN, ROCE_HEADER_AETH, 1, 3},
};

/* RD's header starts with a reserved byte of 0. DC, which no standard describes, has flags there.
 */
static inline unsigned row_of(const uint8_t *bth, size_t size)
{
    if (ROCE_LIKELY((bth[0] & ~OPCODE_OPERATION) != OPCODES_RD) || size <= BTH_SIZE ||
        bth[BTH_SIZE] == 0)
        return bth[0];
    return ROCE_ROWS_DC + (bth[0] & OPCODE_OPERATION);
}

const struct roce_opcode *roce_opcode_of(const struct roce_packet *packet)
{
    if (packet->kind != ROCE_KIND_TRANSPORT && mrc_opcode(packet->opcode))
        return mrc_opcode(packet->opcode);
    return &roce_opcodes[row_of(roce_header(packet, ROCE_HEADER_BTH),
                                packet->captured_end - packet->offsets[ROCE_HEADER_BTH])];
}

uint32_t roce_header_held(const struct roce_packet *packet, enum roce_header header)
{
    if (!roce_has_header(packet, header) && (!(packet->flags & ROCE_PACKET_HEADERS_CUT) ||
                                             !(roce_opcode_of(packet)->headers >> header & 1)))
        return 0;

    uint32_t end = ROCE_MIN(packet->offsets[header + 1], packet->captured_end);
    return end > packet->offsets[header] ? end - packet->offsets[header] : 0;
}

/* NULL unless the capture holds the value. */
static const struct place *place_of(const struct roce_packet *packet, enum roce_header_value value)
{
    for (const struct place *place = places; place < places + ROCE_COUNT(places); place++) {
        if (place->value == value &&
            roce_header_held(packet, place->header) >= (uint32_t)place->offset + place->size)
            return place;
    }
    return NULL;
}

bool roce_has_value(const struct roce_packet *packet, enum roce_header_value value)
{
    return place_of(packet, value) != NULL;
}

static uint64_t read_value(const struct roce_packet *packet, enum roce_header_value value)
{
    const struct place *place = place_of(packet, value);
    uint64_t number = 0;

    for (unsigned i = 0; place && i < place->size; i++)
        number = number << 8 | roce_header(packet, place->header)[place->offset + i];
    return number;
}

/* All ones if any of `wanted` is among `headers`. */
static inline uint64_t if_any(uint32_t headers, uint32_t wanted)
{
    return -(uint64_t)((headers & wanted) != 0);
}

/* What is absent is read from the BTH instead, which is always there, and then masked to 0. */
static inline uint32_t word_at(const uint8_t *bth, uint32_t offset, uint64_t present)
{
    return roce_be32(bth + (offset & present)) & (uint32_t)present;
}

ROCE_INLINE void read_extensions(struct roce_packet *restrict packet, const uint8_t *bth,
                                 const struct layout *layout)
{
    uint32_t headers = layout->headers;
    /* No opcode has both, so a RETH's place is also an AtomicETH's, and they begin alike. */
    uint64_t addressed = if_any(headers, HEADER_BIT(RETH) | HEADER_BIT(ATOMICETH));
    uint32_t reth = layout->offsets[LAYOUT_AT(RETH)];
    const uint8_t *target = bth + (reth & addressed);
    uint32_t aeth =
        word_at(bth, layout->offsets[LAYOUT_AT(AETH)], if_any(headers, HEADER_BIT(AETH)));

    packet->headers |= HEADER_BIT(BTH) | headers;
    packet->virtual_address = roce_be64(target) & addressed;
    packet->rkey = roce_be32(target + 8) & (uint32_t)addressed;
    packet->dma_length = word_at(bth, reth + 12, if_any(headers, HEADER_BIT(RETH)));
    packet->syndrome = (uint8_t)(aeth >> 24);
    packet->msn = aeth & 0xFFFFFF;
    /* Datagrams are rare among connected traffic, so this branch is predictable. */
    if (ROCE_UNLIKELY(headers & (HEADER_BIT(DETH) | HEADER_BIT(DCETH))))
        packet->source_qp = (uint32_t)read_value(packet, ROCE_VALUE_SOURCE_QP);
}

static inline void read_bth(struct roce_packet *restrict packet, const uint8_t *bth)
{
    static const uint16_t congestion[] = {0, ROCE_PACKET_BECN, ROCE_PACKET_FECN,
                                          ROCE_PACKET_FECN | ROCE_PACKET_BECN};
    uint32_t destination = roce_be32(bth + 4);
    uint32_t sequence = roce_be32(bth + 8);

    packet->opcode = bth[0];
    packet->pad = bth[1] >> 4 & 3;
    packet->dest_qp = destination & 0xFFFFFF;
    packet->psn = sequence & 0xFFFFFF;
    packet->flags |= (sequence >> 31) * ROCE_PACKET_ACK_REQUEST | congestion[destination >> 30];
}

void roce_read_bth(struct roce_packet *packet, struct span span)
{
    if (span.size < BTH_SIZE)
        return;
    mark_header(packet, ROCE_HEADER_BTH, span);
    read_bth(packet, span.bytes);
}

static inline void set_offsets(struct roce_packet *restrict packet,
                               const struct layout *restrict layout, uint16_t bth_offset)
{
    for (int i = 0; i < 8; i++)
        packet->offsets[ROCE_HEADER_BTH + i] = layout->offsets[i] + bth_offset;
    for (int i = 8; i < LAYOUT_ENTRIES; i++)
        packet->offsets[ROCE_HEADER_BTH + i] = layout->offsets[i] + bth_offset;
}

/* Takes what the capture has left. Of an AETH that may be the syndrome, which matters most. */
static void read_cut_extensions(struct roce_packet *packet, const struct layout *layout,
                                size_t size)
{
    packet->flags |= ROCE_PACKET_HEADERS_CUT;
    packet->headers |= HEADER_BIT(BTH);
    for (int i = 1; i + 1 < LAYOUT_ENTRIES && layout->offsets[i + 1] <= size; i++)
        packet->headers |= layout->headers & 1U << (ROCE_HEADER_BTH + i);
    packet->source_qp = (uint32_t)read_value(packet, ROCE_VALUE_SOURCE_QP);
    packet->virtual_address = read_value(packet, ROCE_VALUE_ADDRESS);
    packet->rkey = (uint32_t)read_value(packet, ROCE_VALUE_RKEY);
    packet->dma_length = (uint32_t)read_value(packet, ROCE_VALUE_DMA_LENGTH);
    packet->syndrome = (uint8_t)read_value(packet, ROCE_VALUE_SYNDROME);
    packet->msn = (uint32_t)read_value(packet, ROCE_VALUE_MSN);
}

/* For a packet too short for its opcode's headers, its pad and the ICRC. */
static void decode_short(struct roce_packet *packet, struct span span, uint32_t length)
{
    unsigned transport = roce_opcodes[packet->opcode].transport;
    bool layout_is_known = transport != ROCE_TRANSPORT_NONE && transport != ROCE_TRANSPORT_RD;

    packet->headers |= HEADER_BIT(BTH);
    packet->payload_offset = (uint16_t)(offset_of(packet, span) + BTH_SIZE);
    if (layout_is_known || length < BTH_SIZE + ICRC_SIZE)
        set_fault(packet, ROCE_FAULT_SHORT_FOR_OPCODE);
    else if (length > BTH_SIZE + ICRC_SIZE + (uint32_t)packet->pad)
        packet->payload_length = length - BTH_SIZE - ICRC_SIZE - packet->pad;
}

static void find_mad(struct roce_packet *packet)
{
    if (roce_opcodes[packet->opcode].transport == ROCE_TRANSPORT_UD &&
        roce_captured_payload(packet) >= MAD_SIZE)
        packet->headers |= HEADER_BIT(MAD);
}

static inline void check_icrc(const struct roce_decode_options *options, struct roce_packet *packet,
                              struct span span, uint32_t length)
{
    if (ROCE_UNLIKELY(packet->fault)) {
        packet->icrc_status = ROCE_CRC_UNCHECKED;
        return;
    }
    packet->icrc_offset = offset_of(packet, span) + length - ICRC_SIZE;
    if (span.size < length) {
        packet->icrc_status = ROCE_CRC_CUT;
        return;
    }
    packet->icrc = roce_le32(span.bytes + length - ICRC_SIZE);
    if (options->skip_crc)
        packet->icrc_status = ROCE_CRC_UNCHECKED;
    else
        roce_icrc_check(packet);
}

void roce_decode_transport(const struct roce_decode_options *options,
                           struct roce_packet *restrict packet, struct span span, uint32_t length)
{
    if (ROCE_UNLIKELY(span.size < BTH_SIZE)) {
        if (length < BTH_SIZE)
            stop_malformed(packet, ROCE_FAULT_NO_BTH);
        else
            stop_cut(packet);
        return;
    }

    const struct layout *layout = &roce_layouts[row_of(span.bytes, span.size)];
    uint32_t offset = offset_of(packet, span);
    uint32_t headers_size = layout->offsets[LAYOUT_AT(MAD)];
    packet->kind = ROCE_KIND_TRANSPORT;
    read_bth(packet, span.bytes);
    set_offsets(packet, layout, (uint16_t)offset);

    uint32_t overhead = headers_size + packet->pad + ICRC_SIZE;
    if (ROCE_UNLIKELY(length < overhead)) {
        decode_short(packet, span, length);
    } else {
        packet->payload_offset = (uint16_t)(offset + headers_size);
        packet->payload_length = (length - overhead) & layout->payload_mask;
        if (ROCE_LIKELY(span.size >= headers_size))
            read_extensions(packet, span.bytes, layout);
        else
            read_cut_extensions(packet, layout, span.size);
        if (ROCE_UNLIKELY(packet->dest_qp <= GENERAL_SERVICES_QP))
            find_mad(packet);
    }
    check_icrc(options, packet, span, length);
}
