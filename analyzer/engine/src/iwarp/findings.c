/* The rules for iWARP's findings. */
#include "base/bytes.h"
#include "findings/rules.h"
#include "iwarp/stream.h"

/* TCP acknowledges at least every second segment, so this many have had an answer. */
#define ONE_WAY_SEGMENTS 16

void judge_resends(struct ledger *ledger, const struct half *half)
{
    const struct resends *resends = &half->stream->order.resends;
    struct claim claim;

    claim_init(&claim, ROCE_FINDING_TCP_RETRANSMISSION, half, resends->start_ns);
    claim_add_frame(&claim, resends->original_frame);
    claim_add_frame(&claim, resends->frame);
    claim.occurrence.count = resends->segments;
    claim.occurrence.cost = (struct roce_cost){resends->unseen, resends->segments, resends->bytes,
                                               elapsed(resends->start_ns, resends->last_ns)};
    ledger_raise(ledger, &claim);
}

void judge_refusal(struct ledger *ledger, const struct half *half, const struct chunk *chunk)
{
    struct claim claim;

    claim_init(&claim, ROCE_FINDING_CM_REJECTED, NULL, chunk->time_ns);
    claim_set_hosts(&claim, &half->key.destination, &half->key.source);
    claim_add_frame(&claim, half->peer->stream->setup_frame);
    claim_add_frame(&claim, half->stream->setup_frame);
    claim.occurrence.facts.setup = (struct roce_setup_facts){
        .rejecter = half->key.source, .port = source_port_of(half), .by_mpa = true};
    ledger_raise(ledger, &claim);
}

static void claim_fpdu(struct claim *claim, enum roce_finding_kind kind, const struct half *half)
{
    const struct reading *reading = &half->stream->framer.reading;

    claim_init(claim, kind, half, reading->time_ns);
    claim_add_frame(claim, reading->frame);
}

void judge_bad_crc(struct ledger *ledger, const struct half *half, const struct chunk *chunk)
{
    const struct roce_fpdu_reader *reader = &half->stream->framer.reading.reader;
    struct claim claim;

    claim_fpdu(&claim, ROCE_FINDING_BAD_MPA_CRC, half);
    claim_add_frame(&claim, chunk->frame);
    claim.occurrence.facts.crc =
        (struct roce_crc_facts){.frame = chunk->frame,
                                .seen = roce_be32(reader->crc),
                                .expected = __builtin_bswap32(roce_fpdu_expected_crc(reader))};
    ledger_raise(ledger, &claim);
}

void judge_framing(struct ledger *ledger, const struct half *half, enum roce_mpa_fault fault)
{
    struct claim claim;

    claim_fpdu(&claim, ROCE_FINDING_MPA_FRAMING, half);
    claim.occurrence.facts.mpa_fault = fault;
    ledger_raise(ledger, &claim);
}

void judge_terminate(struct ledger *ledger, const struct half *half, const struct roce_fpdu *fpdu,
                     const struct chunk *chunk)
{
    struct claim claim;

    claim_init(&claim, ROCE_FINDING_TERMINATE, half->peer, chunk->time_ns);
    claim_add_frame(&claim, half->stream->framer.reading.frame);
    claim.occurrence.facts.terminate =
        (struct roce_terminate_facts){half->key.source, fpdu->terminate, fpdu->has_rdmap_header};
    ledger_raise(ledger, &claim);
}

static void survey_gaps(struct ledger *ledger, const struct half *half)
{
    const struct stream *stream = half->stream;
    struct sighting first = stream->missing.count ? stream->missing : stream->unfollowed;
    struct claim claim;

    first.count = stream->missing.count + stream->unfollowed.count;
    claim_survey(&claim, ROCE_FINDING_STREAM_GAP, half, &first);
    claim.occurrence.facts.stream_gap = (struct roce_stream_gap_facts){
        stream->missing.count, stream->unfollowed.count, stream->framer.state == FRAMER_SEARCHING};
    ledger_raise(ledger, &claim);
}

void iwarp_survey(struct ledger *ledger, const struct half *half)
{
    const struct stream *stream = half->stream;
    struct claim claim;

    if (stream->order.resends.segments)
        judge_resends(ledger, half);
    if (stream->missing.count || stream->unfollowed.count)
        survey_gaps(ledger, half);
    if (stream->order.has_ack || half->packets < ONE_WAY_SEGMENTS)
        return;
    claim_survey(&claim, ROCE_FINDING_ONE_DIRECTION, half,
                 &(struct sighting){1, half->first_frame, half->first_ns});
    claim.occurrence.cost.packets = half->packets;
    claim.occurrence.facts.one_direction.iwarp = true;
    ledger_raise(ledger, &claim);
}
