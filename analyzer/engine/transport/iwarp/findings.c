/* Raising iWARP's findings, each of which is one thing that was seen. */
#include "base/bytes.h"
#include "stream.h"

void raise_resends(const struct step *step, struct half *half)
{
    const struct resends *resends = &stream_of(half)->order.resends;
    struct roce_occurrence occurrence;

    occurrence_init(&occurrence, ROCE_FINDING_TCP_RETRANSMISSION, half, resends->start_ns);
    occurrence_add_frame(&occurrence, resends->original_frame);
    occurrence_add_frame(&occurrence, resends->frame);
    occurrence.count = resends->segments;
    occurrence.cost = (struct roce_cost){resends->unseen, resends->segments, resends->bytes,
                                         elapsed(resends->start_ns, resends->last_ns)};
    step_raise(step, half, &occurrence);
}

void raise_refusal(const struct step *step, struct half *half, const struct chunk *chunk)
{
    struct roce_occurrence occurrence;

    occurrence_init(&occurrence, ROCE_FINDING_CM_REJECTED, NULL, chunk->time_ns);
    occurrence_set_hosts(&occurrence, half_destination(half), half_source(half));
    occurrence_add_frame(&occurrence, stream_of(half->peer)->setup_frame);
    occurrence_add_frame(&occurrence, stream_of(half)->setup_frame);
    occurrence.facts.setup = (struct roce_setup_facts){
        .rejecter = *half_source(half), .port = source_port_of(half), .by_mpa = true};
    step_raise(step, NULL, &occurrence);
}

static void occurrence_of_fpdu(struct roce_occurrence *occurrence, enum roce_finding_kind kind,
                               const struct half *half)
{
    const struct reading *reading = &stream_of(half)->framer.reading;

    occurrence_init(occurrence, kind, half, reading->time_ns);
    occurrence_add_frame(occurrence, reading->frame);
}

void raise_bad_crc(const struct step *step, struct half *half, const struct chunk *chunk)
{
    const struct roce_fpdu_reader *reader = &stream_of(half)->framer.reading.reader;
    struct roce_occurrence occurrence;

    occurrence_of_fpdu(&occurrence, ROCE_FINDING_BAD_MPA_CRC, half);
    occurrence_add_frame(&occurrence, chunk->frame);
    occurrence.facts.crc =
        (struct roce_crc_facts){.frame = chunk->frame,
                                .seen = roce_be32(reader->crc),
                                .expected = __builtin_bswap32(roce_fpdu_expected_crc(reader))};
    step_raise(step, half, &occurrence);
}

void raise_framing(const struct step *step, struct half *half, enum roce_mpa_fault fault)
{
    struct roce_occurrence occurrence;

    occurrence_of_fpdu(&occurrence, ROCE_FINDING_MPA_FRAMING, half);
    occurrence.facts.mpa_fault = fault;
    step_raise(step, half, &occurrence);
}

void raise_terminate(const struct step *step, struct half *half, const struct roce_fpdu *fpdu,
                     const struct chunk *chunk)
{
    struct roce_occurrence occurrence;

    occurrence_init(&occurrence, ROCE_FINDING_TERMINATE, half->peer, chunk->time_ns);
    occurrence_add_frame(&occurrence, stream_of(half)->framer.reading.frame);
    occurrence.facts.terminate =
        (struct roce_terminate_facts){*half_source(half), fpdu->terminate, fpdu->has_rdmap_header};
    step_raise(step, half->peer, &occurrence);
}

static void raise_gaps(const struct step *step, struct half *half)
{
    const struct stream *stream = stream_of(half);
    struct sighting first = stream->missing.count ? stream->missing : stream->unfollowed;
    struct roce_occurrence occurrence;

    first.count = stream->missing.count + stream->unfollowed.count;
    occurrence_of_sighting(&occurrence, ROCE_FINDING_STREAM_GAP, half, first);
    occurrence.facts.stream_gap = (struct roce_stream_gap_facts){
        stream->missing.count, stream->unfollowed.count, stream->framer.state == FRAMER_SEARCHING};
    step_raise_summary(step, half, &occurrence);
}

void stream_on_snapshot(struct step *step, struct half *half)
{
    const struct stream *stream = stream_of(half);
    struct roce_occurrence occurrence;

    if (stream->order.resends.segments)
        raise_resends(step, half);
    if (stream->missing.count || stream->unfollowed.count)
        raise_gaps(step, half);
    if (stream->order.has_ack || half->packets < ONE_WAY_SEGMENTS)
        return;
    occurrence_of_sighting(&occurrence, ROCE_FINDING_ONE_DIRECTION, half,
                           (struct sighting){1, half->first_frame, half->first_ns});
    occurrence.cost.packets = half->packets;
    occurrence.facts.one_direction.iwarp = true;
    step_raise_summary(step, half, &occurrence);
}
