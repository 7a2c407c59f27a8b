/* Telling iWARP from other TCP, and the life of its streams. */
#include "iwarp/iwarp.h"

#include "dissector/tcp.h"
#include "stream.h"

/* Neither end sends more until the set-up is done, so the ACK says where the other's stream is. */
static void expect_setup(struct stream *own, struct stream *other, const struct roce_tcp *tcp,
                         bool is_reply)
{
    own->framer.state = FRAMER_SETUP;
    own->setup_sequence = tcp->sequence;
    if (!(tcp->flags & ROCE_TCP_ACK))
        return;
    order_start(&other->order, tcp->acknowledged);
    other->setup_sequence = tcp->acknowledged;
    if (is_reply)
        framer_begin(&other->framer, tcp->acknowledged);
    else
        other->framer.state = FRAMER_SETUP;
}

/* An FPDU that is longer than a segment proves nothing, but the next one in its place does. */
static bool record_inkling(const struct step *step, struct inklings *inklings,
                           const struct roce_segment_fpdu *fpdu)
{
    const struct roce_packet *packet = step->packet;
    uint32_t sequence = roce_tcp_of(packet).sequence;
    uint32_t hash = (uint32_t)step->prepared->identity;
    struct inkling *inkling =
        &inklings->flows[(packet->source_port ^ packet->dest_port) % ROCE_COUNT(inklings->flows)];
    const struct roce_fpdu *header = &fpdu->header;
    bool follows =
        inkling->hash == hash && inkling->next == sequence &&
        (inkling->last ? !header->tagged || header->stag == inkling->stag
                       : header->stag == inkling->stag && header->offset == inkling->offset);

    *inkling = (struct inkling){
        .hash = hash,
        .next = sequence + (fpdu->end - fpdu->offset) + roce_fpdu_remaining(&fpdu->reader),
        .stag = header->stag,
        .offset = header->offset + header->data_length,
        .last = header->last,
    };
    return follows;
}

bool iwarp_probe_segment(const struct step *step, struct inklings *inklings)
{
    const struct roce_packet *packet = step->packet;
    struct roce_segment_fpdu fpdu;

    if (roce_tcp_of(packet).flags & (ROCE_TCP_SYN | ROCE_TCP_RST))
        return false;
    if (roce_tcp_opens_with_mpa_key(packet))
        return true;
    enum roce_evidence evidence = roce_iwarp_probe(packet, &fpdu);
    return evidence == ROCE_EVIDENCE_PROOF || (evidence && record_inkling(step, inklings, &fpdu));
}

bool iwarp_open(const struct step *step, struct half *half, struct half *peer)
{
    struct roce_tcp tcp = roce_tcp_of(step->packet);
    struct stream *own = calloc(1, sizeof *own);
    struct stream *back = calloc(1, sizeof *back);

    half->work = (struct work *)own;
    peer->work = (struct work *)back;
    if (!shard_check(step->shard, half->work && peer->work))
        return false;
    if (roce_tcp_opens_with_mpa_key(step->packet))
        expect_setup(own, back, &tcp, roce_tcp_opens_with_mpa_reply(step->packet));
    return true;
}

bool iwarp_starts_anew(const struct step *step, const struct half *half)
{
    const struct stream *stream = stream_of(half);
    struct roce_tcp tcp = roce_tcp_of(step->packet);

    if (tcp.flags & ROCE_TCP_SYN)
        return tcp.sequence + 1 != stream->setup_sequence;
    /* Otherwise the text could be data that happens to open a segment. */
    bool is_elsewhere = stream->closed || tcp.sequence - stream->order.next + STREAM_HELD_BYTES >
                                              2 * STREAM_HELD_BYTES;
    return is_elsewhere && tcp.sequence != stream->setup_sequence &&
           roce_tcp_opens_with_mpa_key(step->packet);
}

/* A keep-alive repeats the last byte that was acknowledged, or sends any byte in its place. */
bool iwarp_carries_data(const struct step *step, const struct half *half)
{
    const struct order *order = &stream_of(half)->order;
    struct roce_tcp tcp = roce_tcp_of(step->packet);
    uint32_t length = step->packet->payload_length;

    if (!length || (tcp.flags & (ROCE_TCP_SYN | ROCE_TCP_RST)))
        return false;
    return length > 1 || !order->started || tcp.sequence + 1 != order->highest ||
           order->next != order->highest;
}

bool iwarp_is_behind(const struct step *step, const struct half *half)
{
    return half->packets && sequence_distance(stream_of(half)->order.highest,
                                              roce_tcp_of(step->packet).sequence) < 0;
}

static void on_data(struct step *step, struct half *half, uint32_t sequence)
{
    const struct roce_packet *packet = step->packet;

    if (step->flags & ROCE_VERDICT_DUPLICATE) {
        if (step->verdict)
            step->verdict->framing = order_recall(stream_of(half), packet, sequence);
        return;
    }
    if (packet_is_marked(packet)) {
        step->flags |= ROCE_VERDICT_CE;
        stream_of(half)->ce_marks++;
    }
    order_segment(step, half,
                  &(struct chunk){
                      .bytes = roce_tcp_data(packet),
                      .sequence = sequence,
                      .length = packet->payload_length,
                      .captured = roce_captured_payload(packet),
                      .skip_crc = packet->flags & ROCE_PACKET_SKIP_CRC,
                      .time_ns = step->now_ns,
                      .frame = step->frame,
                  });
}

static void on_packet(struct step *step, struct half *half)
{
    struct roce_tcp tcp = roce_tcp_of(step->packet);
    bool has_data = step->traits & ROCE_OP_REQUEST;

    if ((tcp.flags & (ROCE_TCP_ACK | ROCE_TCP_RST)) == ROCE_TCP_ACK)
        order_acknowledge(step, half->peer, tcp.acknowledged, has_data);
    if (has_data)
        on_data(step, half, tcp.sequence);
    if (tcp.flags & ROCE_TCP_FIN)
        order_finish(&stream_of(half)->order, tcp.sequence + step->packet->payload_length);
    if (tcp.flags & (ROCE_TCP_FIN | ROCE_TCP_RST))
        stream_of(half)->closed = stream_of(half->peer)->closed = true;
}

static void release(struct shard *shard, struct half *half)
{
    struct stream *stream = stream_of(half);

    held_release(shard, &stream->order.held);
    free(stream->framer.candidates);
    messages_release(shard, &stream->messages);
    free(stream);
}

static void count(const struct half *half, struct roce_counters *counters)
{
    counters->ecn_ce += stream_of(half)->ce_marks;
}

static void describe(const struct half *half, struct roce_connection *connection,
                     struct roce_end *end)
{
    const struct stream *stream = stream_of(half);
    struct roce_setup *setup = &connection->setup;

    end->qpn = ROCE_UNKNOWN;
    end->source_port = source_port_of(half);
    setup->disconnected = stream->closed;
    setup->mpa_crc |= stream->framer.has_crc;
    setup->mpa_markers |= stream->framer.has_markers;
    if (!stream->has_setup)
        return;
    setup->seen = true;
    setup->port = source_port_of(stream->setup.is_reply ? half : half->peer);
    if (stream->setup.is_reply || !setup->mpa_revision)
        setup->mpa_revision = stream->setup.revision;
    if (!stream->setup.is_reply)
        setup->request_frame = stream->setup_frame;
}

static bool has_gaps(const struct half *half)
{
    const struct stream *stream = stream_of(half);
    const struct order *order = &stream->order;

    return stream->missing.count || stream->unfollowed.count || order->held.count ||
           (half->packets && stream->framer.state == FRAMER_SEARCHING) || order_is_passed(order);
}

const struct transport_ops iwarp_ops = {
    .on_packet = on_packet,
    .advance = order_advance,
    .conclude = order_conclude,
    .release = release,
    .on_snapshot = stream_on_snapshot,
    .count = count,
    .describe = describe,
    .has_gaps = has_gaps,
};
