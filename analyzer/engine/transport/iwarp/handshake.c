/* The MPA set-up frames, which decide on markers and the CRC. */
#include "stream.h"

static void negotiate(struct stream *own, struct stream *other)
{
    const struct roce_mpa_setup *setup = &own->setup;

    other->framer.has_markers = setup->wants_markers;
    own->framer.has_crc |= setup->wants_crc;
    other->framer.has_crc |= setup->wants_crc;
    if (!other->has_setup)
        return;
    own->framer.settled = other->framer.settled = true;
    other->messages.signals_ready = setup->is_reply && setup->peer_to_peer;
}

static void announce(struct step *step, struct half *client)
{
    const struct stream *stream = stream_of(client);
    const struct roce_fpdu_reader *frame = &stream->framer.reading.reader;
    size_t start = ROCE_MPA_SETUP_SIZE + (stream->setup.enhanced ? ROCE_MPA_ENHANCED_SIZE : 0);

    step->shard->listeners->on_service(step, client,
                                       roce_service_at((uint16_t)client->qpn, frame->head + start,
                                                       frame->held - ROCE_MIN(start, frame->held)));
}

static void on_setup(struct step *step, struct half *half, const struct chunk *chunk)
{
    struct stream *own = stream_of(half);
    struct stream *other = stream_of(half->peer);
    bool answers = own->setup.is_reply && other->has_setup;

    own->has_setup = true;
    own->setup_frame = own->framer.reading.frame;
    negotiate(own, other);
    if (!own->setup.is_reply)
        announce(step, half);
    if (answers && chunk->frame == step->frame)
        step_relate(step, half, own->setup.rejects ? ROCE_RELATION_REFUSES : ROCE_RELATION_ACCEPTS,
                    other->setup_frame, ROCE_UNKNOWN);
    if (!own->setup.rejects || !half->numbered)
        return;
    step_withdraw(step, half);
    raise_refusal(step, half, chunk);
    own->framer.state = other->framer.state = FRAMER_REFUSED;
}

/* The frame is gathered in the head of the FPDU reader, which has no other use yet. */
static void gather(struct roce_fpdu_reader *reader, const struct chunk *chunk, uint32_t size)
{
    uint32_t kept = ROCE_MIN(ROCE_MIN(size, chunk->captured), sizeof reader->head - reader->held);

    if (kept && reader->held == reader->taken) {
        memcpy(reader->head + reader->held, chunk->bytes, kept);
        reader->held = (uint8_t)(reader->held + kept);
    }
    reader->taken += size;
}

uint32_t handshake_feed(struct step *step, struct half *half, const struct chunk *chunk)
{
    struct stream *stream = stream_of(half);
    struct framer *framer = &stream->framer;
    struct roce_fpdu_reader *reader = &framer->reading.reader;
    uint32_t wanted = (reader->size ? reader->size : ROCE_MPA_SETUP_SIZE) - reader->taken;
    uint32_t used = ROCE_MIN(wanted, chunk->length);

    if (!reader->taken) {
        framer->reading.frame = chunk->frame;
        framer->shown.flags |= ROCE_FRAMING_SETUP;
    } else if (!reader->size) {
        framer->shown.header_rest = (uint8_t)wanted;
    }
    gather(reader, chunk, used);
    if (used < wanted)
        return used;
    if (!roce_mpa_setup_decode(reader->head, reader->held, &stream->setup)) {
        framer_lose(framer);
        return used;
    }
    reader->size = ROCE_MPA_SETUP_SIZE + stream->setup.private_length;
    if (reader->taken < reader->size)
        return used;
    on_setup(step, half, chunk);
    if (framer->state != FRAMER_REFUSED)
        framer_begin(framer, chunk->sequence + used);
    return used;
}
