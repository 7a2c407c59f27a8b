/* The FPDUs of one TCP segment, given its framing or found from its bytes alone. */
#include "base/bytes.h"
#include "base/macros.h"
#include "dissector/iwarp.h"

static uint32_t captured_end(const struct roce_packet *packet)
{
    return packet->payload_offset + roce_captured_payload(packet);
}

bool roce_iwarp_setup(const struct roce_packet *packet, struct roce_mpa_setup *setup)
{
    return roce_is_iwarp(packet) && (packet->framing.flags & ROCE_FRAMING_SETUP) &&
           roce_mpa_setup_decode(packet->frame.data + packet->payload_offset,
                                 roce_captured_payload(packet), setup);
}

static void read_at(const struct roce_packet *packet, uint32_t offset, unsigned flags,
                    uint32_t phase, struct roce_segment_fpdu *fpdu)
{
    struct roce_fpdu_reader *reader = &fpdu->reader;

    roce_fpdu_begin(reader, flags & ROCE_FRAMING_MARKERS, phase, flags & ROCE_FRAMING_CRC);
    fpdu->phase = reader->phase;
    fpdu->offset = offset;
    fpdu->end =
        offset + roce_fpdu_read(reader, packet->frame.data + offset, captured_end(packet) - offset);
    fpdu->has_header = roce_fpdu_decode(reader, &fpdu->header);
}

bool roce_iwarp_next(const struct roce_packet *packet, struct roce_segment_fpdu *fpdu)
{
    const struct roce_framing *framing = &packet->framing;

    if (!roce_is_iwarp(packet) || framing->start >= roce_captured_payload(packet) ||
        (fpdu->end && roce_fpdu_is_garbage(&fpdu->reader)))
        return false;

    uint32_t offset = fpdu->end ? fpdu->end : packet->payload_offset + framing->start;
    unsigned ignored = packet->flags & ROCE_PACKET_SKIP_CRC ? ROCE_FRAMING_CRC : 0;

    if (offset >= captured_end(packet))
        return false;
    read_at(packet, offset, framing->flags & ~ignored,
            framing->phase + offset - packet->payload_offset, fpdu);
    return true;
}

uint32_t roce_iwarp_offset(const struct roce_segment_fpdu *fpdu, uint32_t index)
{
    enum {
        BETWEEN = ROCE_MPA_MARKER_INTERVAL - ROCE_MPA_MARKER_SIZE
    };
    uint32_t before_marker = (ROCE_MPA_MARKER_INTERVAL - fpdu->phase) % ROCE_MPA_MARKER_INTERVAL;

    if (!fpdu->reader.has_markers || index < before_marker)
        return fpdu->offset + index;
    return fpdu->offset + index + ROCE_MPA_MARKER_SIZE * (1 + (index - before_marker) / BETWEEN);
}

static uint32_t headers_end(const struct roce_segment_fpdu *fpdu)
{
    uint32_t size =
        fpdu->has_header ? fpdu->header.headers_end : ROCE_MPA_LENGTH_SIZE + ROCE_DDP_UNTAGGED_SIZE;

    return ROCE_MIN(roce_iwarp_offset(fpdu, size - 1) + 1, fpdu->end);
}

/* Where the headers end that come before the first FPDU. */
static uint32_t leading_headers_end(const struct roce_packet *packet)
{
    struct roce_mpa_setup setup;
    uint32_t size = packet->framing.header_rest;

    if (roce_iwarp_setup(packet, &setup))
        size = ROCE_MPA_SETUP_SIZE + (setup.enhanced ? ROCE_MPA_ENHANCED_SIZE : 0);
    else if (packet->framing.flags & ROCE_FRAMING_SETUP)
        size = ROCE_MPA_SETUP_SIZE;
    return packet->payload_offset + ROCE_MIN(size, roce_captured_payload(packet));
}

uint32_t roce_iwarp_headers_end(const struct roce_packet *packet)
{
    uint32_t end = roce_is_iwarp(packet) ? leading_headers_end(packet) : packet->payload_offset;

    for (struct roce_segment_fpdu fpdu = {.end = 0}; roce_iwarp_next(packet, &fpdu);)
        end = headers_end(&fpdu);
    return ROCE_MIN(end, packet->frame.captured_length);
}

static void blank(const struct roce_packet *packet, uint8_t *copy, uint32_t from, uint32_t to)
{
    const struct roce_framing *framing = &packet->framing;

    for (uint32_t at = from; at < to; at++) {
        uint32_t phase = (framing->phase + at - packet->payload_offset) % ROCE_MPA_MARKER_INTERVAL;

        if (!(framing->flags & ROCE_FRAMING_MARKERS) || phase >= ROCE_MPA_MARKER_SIZE)
            copy[at] = 0;
    }
}

static void mend_crc(const struct roce_segment_fpdu *fpdu, uint8_t *copy)
{
    struct roce_fpdu_reader reader;

    roce_fpdu_begin(&reader, fpdu->reader.has_markers, fpdu->phase, true);
    roce_fpdu_read(&reader, copy + fpdu->offset, fpdu->end - fpdu->offset);
    roce_put_le32(copy + fpdu->end - ROCE_MPA_CRC_SIZE, roce_fpdu_expected_crc(&reader));
}

void roce_iwarp_blank_data(const struct roce_packet *packet, uint8_t *copy)
{
    struct roce_packet checked = *packet;
    uint32_t end = roce_iwarp_headers_end(packet);

    if (!roce_is_iwarp(packet) || end <= packet->payload_offset)
        return;
    checked.flags &= (uint16_t)~ROCE_PACKET_SKIP_CRC;
    blank(packet, copy, leading_headers_end(packet),
          packet->payload_offset + ROCE_MIN(packet->framing.start, end - packet->payload_offset));
    for (struct roce_segment_fpdu fpdu = {.end = 0}; roce_iwarp_next(&checked, &fpdu);) {
        blank(packet, copy, headers_end(&fpdu), ROCE_MIN(fpdu.end, end));
        if (fpdu.end <= end && roce_fpdu_is_whole(&fpdu.reader) &&
            roce_fpdu_crc_status(&fpdu.reader) == ROCE_CRC_OK)
            mend_crc(&fpdu, copy);
    }
}

/* If the segment opens with an FPDU, the phase at which a marker would point back to that. */
static bool find_markers(const struct roce_packet *packet, uint32_t *phase)
{
    const uint8_t *bytes = packet->frame.data + packet->payload_offset;
    uint32_t size = ROCE_MIN(roce_captured_payload(packet),
                             roce_be16(bytes) + ROCE_MPA_LENGTH_SIZE + 3U + ROCE_MPA_MARKER_SIZE);

    *phase = 0;
    if (!roce_be32(bytes))
        return true;
    for (uint32_t at = 4; at < ROCE_MPA_MARKER_INTERVAL && at + 4 <= size; at += 4) {
        *phase = ROCE_MPA_MARKER_INTERVAL - at;
        if (roce_be32(bytes + at) == at)
            return true;
    }
    return false;
}

/*
 * Without a CRC, an FPDU must end exactly where the segment or the next FPDU does, and have some
 * 32 more bits that are fixed: an untagged one its queue, a tagged one a CRC field of zeros.
 */
static enum roce_evidence weigh(const struct roce_packet *packet,
                                const struct roce_segment_fpdu *fpdu)
{
    const struct roce_fpdu_reader *reader = &fpdu->reader;
    const struct roce_fpdu *header = &fpdu->header;
    bool whole = roce_fpdu_is_whole(reader);

    if (!fpdu->has_header || !roce_fpdu_is_regular(reader, header) || reader->marker_disagrees)
        return ROCE_EVIDENCE_NONE;
    if (whole && roce_fpdu_crc_status(reader) == ROCE_CRC_OK)
        return ROCE_EVIDENCE_PROOF;

    uint32_t end = fpdu->end + roce_fpdu_remaining(reader);
    bool fits = end == packet->payload_offset + packet->payload_length ||
                (end + 8 <= captured_end(packet) && roce_iwarp_may_open(packet->frame.data + end));
    bool fixed = header->tagged ? whole && !roce_le32(reader->crc) && header->stag : header->msn;

    return fits && fixed ? ROCE_EVIDENCE_PROOF : ROCE_EVIDENCE_HEADER;
}

enum roce_evidence roce_iwarp_probe(const struct roce_packet *packet,
                                    struct roce_segment_fpdu *fpdu)
{
    struct roce_segment_fpdu marked;
    uint32_t phase;

    if (roce_captured_payload(packet) < ROCE_MPA_LENGTH_SIZE + ROCE_DDP_TAGGED_SIZE ||
        !roce_iwarp_may_open(packet->frame.data + packet->payload_offset))
        return ROCE_EVIDENCE_NONE;
    read_at(packet, packet->payload_offset, ROCE_FRAMING_CRC, 0, fpdu);

    enum roce_evidence plain = weigh(packet, fpdu);

    if (plain == ROCE_EVIDENCE_PROOF || !find_markers(packet, &phase))
        return plain;
    read_at(packet, packet->payload_offset, ROCE_FRAMING_CRC | ROCE_FRAMING_MARKERS, phase,
            &marked);

    enum roce_evidence with_markers = weigh(packet, &marked);

    /* One word of data may look like a marker; two in their places do not. */
    bool has_two = marked.end - marked.offset - marked.reader.taken >= 2 * ROCE_MPA_MARKER_SIZE;

    if (with_markers < plain || (with_markers == plain && !has_two))
        return plain;
    *fpdu = marked;
    return with_markers;
}
