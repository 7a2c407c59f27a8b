/* The rules for iWARP's findings. */
#include "base/bytes.h"
#include "findings/rules.h"
#include "iwarp/stream.h"

/* TCP acknowledges at least every second segment, so this many have had an answer. */
#define ONE_WAY_SEGMENTS 16

void judge_resends(struct ledger *ledger, const struct half *half)
{
    const struct resends *resends = &half->stream->order.resends;
    const char *place = resends->unseen == resends->segments
                            ? "the first copies were lost before the capture point"
                        : resends->unseen ? "some first copies were lost before the capture point"
                                          : "the first copies had passed here, so they or their "
                                            "ACKs were lost or delayed further on";
    struct claim claim;

    claim_init(&claim, ROCE_FINDING_TCP_RETRANSMISSION, half, resends->start_ns);
    claim_add_frame(&claim, resends->original_frame);
    claim_add_frame(&claim, resends->frame);
    claim.occurrence.count = resends->segments;
    claim.occurrence.cost = (struct roce_cost){resends->unseen, resends->segments, resends->bytes,
                                               elapsed(resends->start_ns, resends->last_ns)};
    LEDGER_RAISE(ledger, &claim, "TCP sent %s (%s) again within %s; %s.",
                 roce_plural(resends->segments, "segment").text,
                 roce_bytes_text(resends->bytes).text,
                 roce_duration_text(claim.occurrence.cost.time_ns).text, place);
}

void judge_refusal(struct ledger *ledger, const struct half *half, const struct chunk *chunk)
{
    struct claim claim;

    claim_init(&claim, ROCE_FINDING_CM_REJECTED, NULL, chunk->time_ns);
    claim_set_hosts(&claim, &half->key.destination, &half->key.source);
    claim_add_frame(&claim, half->peer->stream->setup_frame);
    claim_add_frame(&claim, half->stream->setup_frame);
    LEDGER_RAISE(ledger, &claim,
                 "an iWARP connection to port %u was rejected by %s in its MPA reply.",
                 source_port_of(half), roce_address_text(&half->key.source).text);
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
    /* In wire order, as Wireshark prints them. */
    LEDGER_RAISE(ledger, &claim,
                 "the FPDU that ends in frame %s has the CRC 0x%08x where 0x%08x is right.",
                 roce_count_text(chunk->frame).text, roce_be32(reader->crc),
                 __builtin_bswap32(roce_fpdu_expected_crc(reader)));
}

void judge_framing(struct ledger *ledger, const struct half *half, const char *fault)
{
    struct claim claim;

    claim_fpdu(&claim, ROCE_FINDING_MPA_FRAMING, half);
    LEDGER_RAISE(ledger, &claim, "the FPDU that begins in frame %s %s.",
                 roce_count_text(claim.occurrence.frames[0]).text, fault);
}

static struct roce_phrase named(const char *name, const char *what, unsigned number)
{
    return name ? roce_phrase("%s", name) : roce_phrase("%s %u", what, number);
}

static struct roce_phrase reason_text(const struct roce_fpdu *fpdu)
{
    const struct roce_terminate *why = &fpdu->terminate;
    const char *code = roce_terminate_code_name(why);

    if (!fpdu->has_rdmap_header)
        return roce_phrase("a reason that the capture does not hold");
    return roce_phrase("%s, %s%s%s",
                       named(roce_terminate_layer_name(why->layer), "layer", why->layer).text,
                       named(roce_terminate_type_name(why), "error type", why->type).text,
                       code || why->code ? ", " : "",
                       code || why->code ? named(code, "code", why->code).text : "");
}

void judge_terminate(struct ledger *ledger, const struct half *half, const struct roce_fpdu *fpdu,
                     const struct chunk *chunk)
{
    struct claim claim;

    claim_init(&claim, ROCE_FINDING_TERMINATE, half->peer, chunk->time_ns);
    claim_add_frame(&claim, half->stream->framer.reading.frame);
    LEDGER_RAISE(ledger, &claim, "a Terminate from %s ended the connection: %s.",
                 roce_address_text(&half->key.source).text, reason_text(fpdu).text);
}

static void survey_gaps(struct ledger *ledger, const struct half *half)
{
    const struct stream *stream = half->stream;
    struct sighting first = stream->missing.count ? stream->missing : stream->unfollowed;
    struct roce_phrase missing = roce_phrase("%s of the TCP stream never passed here",
                                             roce_plural(stream->missing.count, "byte").text);
    struct roce_phrase unfollowed = roce_phrase("%s could not be followed as FPDUs",
                                                roce_plural(stream->unfollowed.count, "byte").text);
    struct claim claim;

    first.count = stream->missing.count + stream->unfollowed.count;
    claim_survey(&claim, ROCE_FINDING_STREAM_GAP, half, &first);
    LEDGER_RAISE(ledger, &claim, "%s%s%s; messages that ended there are not counted%s.",
                 stream->missing.count ? missing.text : "",
                 stream->missing.count && stream->unfollowed.count ? ", and " : "",
                 stream->unfollowed.count ? unfollowed.text : "",
                 stream->framer.state == FRAMER_SEARCHING ? ", and no later FPDU was found" : "");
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
    LEDGER_RAISE(ledger, &claim,
                 "the capture has %s in this direction and not even a TCP ACK in the other, so "
                 "this end's READs and the other end's messages are unknown.",
                 roce_plural(half->packets, "iWARP segment").text);
}
