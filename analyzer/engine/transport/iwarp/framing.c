/* Cutting an ordered stream into FPDUs. */
#include "stream.h"

/* After this many bytes in FPDUs, markers would have shown if the stream had any. */
#define SETTLING_BYTES (2 * ROCE_MPA_MARKER_INTERVAL)

#define NO_START UINT32_MAX

static void expect_fpdu(struct framer *framer)
{
    framer->state = FRAMER_FRAMED;
    framer->reading.frame = 0;
}

void framer_begin(struct framer *framer, uint32_t sequence)
{
    framer->origin = sequence;
    framer->has_origin = true;
    framer->was_framed = true;
    expect_fpdu(framer);
}

void framer_lose(struct framer *framer)
{
    framer->state = FRAMER_SEARCHING;
    framer->confirmed = framer->candidate_count = 0;
    framer->reading.frame = 0;
}

void framer_open(const struct framer *framer, struct reading *reading, const struct chunk *chunk,
                 bool sums)
{
    roce_fpdu_begin(&reading->reader, framer->has_markers, chunk->sequence - framer->origin, sums);
    reading->sequence = chunk->sequence;
    reading->frame = chunk->frame;
    reading->time_ns = chunk->time_ns;
}

uint32_t reading_feed(struct reading *reading, const struct chunk *chunk)
{
    uint32_t used = roce_fpdu_read(&reading->reader, chunk->bytes, chunk->captured);

    if (used < chunk->captured)
        return used;
    return used + roce_fpdu_read(&reading->reader, NULL, chunk->length - used);
}

void framer_learn(struct framer *framer, const struct roce_packet *packet, uint32_t sequence)
{
    struct roce_segment_fpdu fpdu;
    bool searching = framer->state == FRAMER_SEARCHING;

    if (!searching && (framer->state != FRAMER_FRAMED || framer->reading.frame))
        return;

    enum roce_evidence evidence = roce_iwarp_probe(packet, &fpdu);

    if (evidence == ROCE_EVIDENCE_NONE)
        return;
    if (fpdu.reader.has_markers && !framer->has_markers) {
        framer->has_markers = true;
        framer_begin(framer, sequence - fpdu.phase);
    } else if (!framer->has_markers && (evidence == ROCE_EVIDENCE_PROOF || !framer->has_origin)) {
        framer_begin(framer, sequence);
    }
}

static void note_unfollowed(struct stream *stream, const struct chunk *chunk, uint32_t size)
{
    stream->framer.skipped = (uint32_t)ROCE_MIN((uint64_t)stream->framer.skipped + size, INT32_MAX);
    /* A capture that begins in the middle of an FPDU has lost nothing that it could have had. */
    if (size && !chunk->is_hole && stream->framer.was_framed)
        sighting_add(&stream->unfollowed, size, chunk->frame, chunk->time_ns);
}

static void flag(struct step *step, const struct chunk *chunk, uint32_t flags)
{
    if (chunk->frame == step->frame && !chunk->is_hole)
        step->flags |= flags;
}

/* Until the framing is settled, a bad CRC may only mean that there are markers, or is no CRC. */
static enum roce_crc check_crc(struct step *step, struct half *half, const struct chunk *chunk)
{
    struct framer *framer = &stream_of(half)->framer;
    enum roce_crc status = roce_fpdu_crc_status(&framer->reading.reader);

    framer->has_crc |= status == ROCE_CRC_OK && !framer->settled;
    if (!framer->has_crc || (status == ROCE_CRC_BAD && !framer->settled))
        return ROCE_CRC_UNCHECKED;
    if (status == ROCE_CRC_BAD) {
        step->shard->totals.mpa_crc_bad++;
        flag(step, chunk, ROCE_VERDICT_BAD_MPA_CRC);
        raise_bad_crc(step, half, chunk);
    }
    return status;
}

static void settle(struct framer *framer, const struct roce_fpdu_reader *reader)
{
    bool doubtful = reader->marker_disagrees ||
                    (framer->has_crc && roce_fpdu_crc_status(reader) == ROCE_CRC_BAD);

    framer->confirmed = doubtful ? 0 : framer->confirmed + reader->size;
    framer->settled = framer->confirmed >= SETTLING_BYTES;
}

/* `rest` is what follows the FPDU in the chunk where it ends. */
static void on_fpdu(struct step *step, struct half *half, const struct chunk *rest)
{
    struct framer *framer = &stream_of(half)->framer;
    const struct reading *reading = &framer->reading;
    enum roce_crc status = check_crc(step, half, rest);
    struct roce_fpdu fpdu;

    if (sequence_distance(framer->shown_sequence, reading->sequence) < 0)
        framer->shown.rest_crc = (uint8_t)status;
    if (reading->reader.marker_disagrees && framer->settled && status != ROCE_CRC_BAD) {
        flag(step, rest, ROCE_VERDICT_VIOLATION);
        raise_framing(step, half, ROCE_MPA_FAULT_MARKER);
    }
    framer->was_framed = true;
    if (!framer->settled)
        settle(framer, &reading->reader);
    if (roce_fpdu_decode(&reading->reader, &fpdu)) {
        messages_feed(step, half, &fpdu, rest, status == ROCE_CRC_BAD);
        framer->skipped = 0;
    } else {
        note_unfollowed(stream_of(half), rest, reading->reader.size);
    }
    framer->trusted = framer->settled && status != ROCE_CRC_BAD;
    expect_fpdu(framer);
}

static void note_start(struct framer *framer, uint32_t sequence)
{
    if (framer->shown.start == NO_START)
        framer->shown.start = sequence - framer->shown_sequence;
}

static void note_header_rest(struct framer *framer, uint32_t taken_before)
{
    const struct roce_fpdu_reader *reader = &framer->reading.reader;
    uint32_t end = ROCE_MPA_LENGTH_SIZE + ROCE_DDP_UNTAGGED_SIZE;
    struct roce_fpdu fpdu;

    if (taken_before >= ROCE_FPDU_HEAD_SIZE)
        return;
    if (roce_fpdu_decode(reader, &fpdu))
        end = fpdu.headers_end;
    if (taken_before >= end)
        return;

    uint32_t rest = end - taken_before;
    uint32_t phase = (framer->shown_sequence - framer->origin) % ROCE_MPA_MARKER_INTERVAL;

    if (framer->has_markers && phase < ROCE_MPA_MARKER_SIZE)
        rest += ROCE_MPA_MARKER_SIZE - phase;
    else if (framer->has_markers && phase + rest > ROCE_MPA_MARKER_INTERVAL)
        rest += ROCE_MPA_MARKER_SIZE;
    framer->shown.header_rest = (uint8_t)rest;
}

static void on_garbage(struct step *step, struct half *half, const struct chunk *chunk)
{
    struct framer *framer = &stream_of(half)->framer;

    if (framer->trusted) {
        flag(step, chunk, ROCE_VERDICT_VIOLATION);
        raise_framing(step, half, ROCE_MPA_FAULT_HEADER);
    }
    framer_lose(framer);
}

static uint32_t follow(struct step *step, struct half *half, const struct chunk *chunk)
{
    struct framer *framer = &stream_of(half)->framer;
    struct reading *reading = &framer->reading;
    bool opens = !reading->frame;

    if (opens) {
        framer_open(framer, reading, chunk,
                    !framer->settled || (framer->has_crc && !chunk->skip_crc));
        note_start(framer, chunk->sequence);
    }

    uint32_t taken_before = reading->reader.taken;
    uint32_t used = reading_feed(reading, chunk);

    if (!opens)
        note_header_rest(framer, taken_before);
    if (roce_fpdu_is_garbage(&reading->reader)) {
        on_garbage(step, half, chunk);
        return 0;
    }
    if (roce_fpdu_is_whole(&reading->reader)) {
        struct chunk rest = chunk_after(*chunk, used);

        on_fpdu(step, half, &rest);
    } else if (used < chunk->length) {
        framer_lose(framer);
    }
    return used;
}

static uint32_t search(struct step *step, struct half *half, const struct chunk *chunk)
{
    struct stream *stream = stream_of(half);
    struct framer *framer = &stream->framer;
    uint32_t used = search_feed(step, framer, chunk, chunk->sequence == framer->shown_sequence);
    struct chunk rest = chunk_after(*chunk, used);
    int32_t before = sequence_distance(chunk->sequence, framer->reading.sequence);

    if (framer->shown.start == NO_START && (!framer->reading.frame || before > 0))
        framer->shown.flags |= ROCE_FRAMING_UNFRAMED;
    if (!framer->reading.frame) {
        note_unfollowed(stream, chunk, used);
        return used;
    }
    if (before >= 0) {
        note_unfollowed(stream, chunk, (uint32_t)before);
        note_start(framer, framer->reading.sequence);
    } else {
        /* Its earlier bytes were counted while it was only a candidate. */
        stream->unfollowed.count -=
            ROCE_MIN(stream->unfollowed.count, (uint64_t) - (int64_t)before);
    }
    if (!framer->has_origin)
        framer->origin = framer->reading.sequence;
    framer->has_origin = true;
    on_fpdu(step, half, &rest);
    return used;
}

static struct roce_framing with_options(const struct framer *framer, struct roce_framing framing,
                                        uint32_t sequence)
{
    framing.flags |= ROCE_FRAMING_IWARP | (framer->has_markers ? ROCE_FRAMING_MARKERS : 0) |
                     (framer->has_crc && framer->settled ? ROCE_FRAMING_CRC : 0);
    framing.phase = (uint16_t)((sequence - framer->origin) % ROCE_MPA_MARKER_INTERVAL);
    return framing;
}

struct roce_framing framer_feed(struct step *step, struct half *half, struct chunk chunk)
{
    struct framer *framer = &stream_of(half)->framer;
    uint32_t length = chunk.length;

    framer->shown = (struct roce_framing){.start = NO_START};
    framer->shown_sequence = chunk.sequence;
    while (chunk.length && framer->state != FRAMER_REFUSED) {
        uint32_t used = framer->state == FRAMER_FRAMED  ? follow(step, half, &chunk)
                        : framer->state == FRAMER_SETUP ? handshake_feed(step, half, &chunk)
                                                        : search(step, half, &chunk);

        chunk = chunk_after(chunk, used);
    }
    framer->shown.start = ROCE_MIN(framer->shown.start, length);
    return with_options(framer, framer->shown, framer->shown_sequence);
}

struct roce_framing framer_guess(const struct stream *stream, const struct roce_packet *packet,
                                 uint32_t sequence)
{
    const struct framer *framer = &stream->framer;
    const struct reading *reading = &framer->reading;
    struct roce_framing framing = {.start = packet->payload_length};
    struct roce_segment_fpdu fpdu;
    uint32_t end = stream->order.next + roce_fpdu_remaining(&reading->reader);

    if (framer->state == FRAMER_FRAMED && reading->frame && reading->reader.size &&
        sequence - reading->sequence <= end - reading->sequence)
        framing.start = sequence == reading->sequence ? 0 : ROCE_MIN(end - sequence, framing.start);
    else if (stream->has_setup && sequence == stream->setup_sequence)
        framing.flags = ROCE_FRAMING_SETUP;
    else if (roce_iwarp_probe(packet, &fpdu))
        framing.start = 0;
    else
        framing.flags = ROCE_FRAMING_UNFRAMED;
    return with_options(framer, framing, sequence);
}
