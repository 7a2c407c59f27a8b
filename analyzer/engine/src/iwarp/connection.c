/* Telling iWARP from other TCP, and the life of its connections. */
#include <stdlib.h>

#include "base/bytes.h"
#include "fabric/ecn.h"
#include "iwarp/stream.h"

#define TCP_FIN 0x01
#define TCP_SYN 0x02
#define TCP_RST 0x04
#define TCP_ACK 0x10

struct tcp {
    uint32_t sequence;
    uint32_t acknowledged;
    uint8_t flags;
};

static struct tcp tcp_of(const struct roce_packet *packet)
{
    const uint8_t *header = roce_header(packet, ROCE_HEADER_TCP);

    return (struct tcp){roce_be32(header + 4), roce_be32(header + 8), header[13]};
}

static const uint8_t *payload_of(const struct roce_packet *packet)
{
    return roce_captured_payload(packet) ? packet->frame.data + packet->payload_offset : NULL;
}

static struct half_key tcp_key(const struct roce_packet *packet)
{
    return (struct half_key){packet->source, packet->destination, packet->scope, packet->dest_port,
                             packet->source_port | KEY_TCP};
}

static uint32_t *port_filter(struct roce_engine *engine, uint32_t one, uint32_t other)
{
    return &engine->iwarp.by_ports[(one ^ other) % IWARP_PORT_FILTER];
}

static struct half *create_half(struct step *step, const struct half_key *key)
{
    struct roce_engine *engine = step->engine;
    struct stream *stream = calloc(1, sizeof *stream);
    struct half *half =
        engine_check(engine, stream) ? half_create(engine, key, &step->packet->frame) : NULL;

    if (!half) {
        free(stream);
        return NULL;
    }
    half->stream = stream;
    half->carrier = ROCE_CARRIER_IWARP;
    ++*port_filter(engine, key->qpn, key->source_qpn);
    half_enrol(engine, half, ROCE_TRANSPORT_IWARP);
    return half;
}

/* Returns the half that the packet is in, or NULL. */
static struct half *create_connection(struct step *step)
{
    const struct roce_packet *packet = step->packet;
    struct half_key out = tcp_key(packet);
    struct half_key back = {packet->destination, packet->source, packet->scope, packet->source_port,
                            packet->dest_port | KEY_TCP};

    if (memcmp(&out, &back, sizeof out) == 0)
        return NULL;
    evict_for_room(step->engine);

    struct half *half = create_half(step, &out);
    struct half *peer = half ? create_half(step, &back) : NULL;

    if (!peer) {
        if (half)
            half_destroy(step->engine, half);
        return NULL;
    }
    half_join(step->engine, half, peer, ROCE_PAIRED_TCP);
    return half;
}

/* Neither end sends more until the set-up is done, so the ACK says where the other's stream is. */
static void expect_setup(struct half *half, const struct tcp *tcp, bool is_reply)
{
    struct stream *other = half->peer->stream;

    half->stream->framer.state = FRAMER_SETUP;
    half->stream->setup_sequence = tcp->sequence;
    if (!(tcp->flags & TCP_ACK))
        return;
    order_start(&other->order, tcp->acknowledged);
    other->setup_sequence = tcp->acknowledged;
    if (is_reply)
        framer_begin(&other->framer, tcp->acknowledged);
    else
        other->framer.state = FRAMER_SETUP;
}

/* An FPDU that is longer than a segment proves nothing, but the next one in its place does. */
static bool confirms_inkling(struct step *step, const struct tcp *tcp,
                             const struct roce_segment_fpdu *fpdu)
{
    struct half_key key = tcp_key(step->packet);
    uint32_t hash = (uint32_t)half_identity(&key, address_hash(step->engine, &key));
    struct inkling *inkling =
        &step->engine->iwarp.inklings[(key.qpn ^ key.source_qpn) % IWARP_INKLINGS];
    const struct roce_fpdu *header = &fpdu->header;
    bool follows =
        inkling->hash == hash && inkling->next == tcp->sequence &&
        (inkling->last ? !header->tagged || header->stag == inkling->stag
                       : header->stag == inkling->stag && header->offset == inkling->offset);

    *inkling = (struct inkling){
        .hash = hash,
        .next = tcp->sequence + (fpdu->end - fpdu->offset) + roce_fpdu_remaining(&fpdu->reader),
        .stag = header->stag,
        .offset = header->offset + header->data_length,
        .last = header->last,
    };
    return follows;
}

static struct half *recognise(struct step *step, const struct tcp *tcp)
{
    const struct roce_packet *packet = step->packet;
    const uint8_t *payload = payload_of(packet);
    struct roce_segment_fpdu fpdu;

    if (roce_mpa_has_key(payload, roce_captured_payload(packet))) {
        struct half *half = create_connection(step);

        if (half)
            expect_setup(half, tcp, payload[9] == 'p');
        return half;
    }

    enum roce_evidence evidence = roce_iwarp_probe(packet, &fpdu);

    if (evidence == ROCE_EVIDENCE_PROOF || (evidence && confirms_inkling(step, tcp, &fpdu)))
        return create_connection(step);
    return NULL;
}

/* Whether the ports are now those of a later TCP connection. */
static bool starts_anew(const struct step *step, const struct half *half, const struct tcp *tcp)
{
    const struct stream *stream = half->stream;

    if (tcp->flags & TCP_SYN)
        return tcp->sequence + 1 != stream->setup_sequence;

    /* Otherwise the text could be data that happens to open a segment. */
    bool is_elsewhere = stream->closed || tcp->sequence - stream->order.next + STREAM_HELD_LIMIT >
                                              2 * STREAM_HELD_LIMIT;

    return is_elsewhere && tcp->sequence != stream->setup_sequence &&
           roce_mpa_has_key(payload_of(step->packet), roce_captured_payload(step->packet));
}

/* A keep-alive repeats the last byte that was acknowledged, or sends any byte in its place. */
static bool carries_data(const struct step *step, const struct half *half, const struct tcp *tcp)
{
    const struct order *order = &half->stream->order;
    uint32_t length = step->packet->payload_length;

    if (!length || (tcp->flags & (TCP_SYN | TCP_RST)))
        return false;
    return length > 1 || !order->started || tcp->sequence + 1 != order->highest ||
           order->next != order->highest;
}

static bool is_copy(struct step *step, struct half *half, const struct tcp *tcp)
{
    const struct roce_packet *packet = step->packet;
    uint64_t place = (uint64_t)tcp->sequence << 32 | tcp->acknowledged;
    uint64_t content = (uint64_t)packet->payload_length << 16 | packet->ip_id;
    uint64_t fingerprint =
        hash_add(hash_add(address_hash(step->engine, &half->key), place), content);

    step->traits = ROCE_OP_REQUEST;
    if (half->packets && sequence_distance(half->stream->order.highest, tcp->sequence) < 0 &&
        duplicates_check(step, half, fingerprint))
        return true;
    duplicates_remember(&step->engine->duplicates, step->prepared, fingerprint);
    return false;
}

static void count_segment(struct step *step, struct half *half)
{
    const struct roce_packet *packet = step->packet;

    if (!half->packets)
        hosts_observe(step->engine, half->hosts, packet);
    half->id_repeats = packet->ip_id == half->ip_id;
    half->ip_id = packet->ip_id;
    half->packets++;
    half->wire_bytes += packet->length;
    half->payload_bytes += packet->payload_length;
    half->last_ns = ROCE_MAX(half->last_ns, step->now_ns);
    half->qos_flags = packet->flags & (ROCE_PACKET_TAGGED | ROCE_PACKET_HAS_CLASS);
    half->traffic_class = packet->traffic_class;
    half->pcp = packet->pcp;
    half->priority = dcbx_priority(&step->engine->dcbx, packet);
    if (ecn_is_marked(packet)) {
        step->flags |= ROCE_VERDICT_CE;
        half->stream->ce_marks++;
    }
}

static void feed_data(struct step *step, struct half *half, const struct tcp *tcp)
{
    const struct roce_packet *packet = step->packet;
    struct chunk chunk = {
        .bytes = payload_of(packet),
        .sequence = tcp->sequence,
        .length = packet->payload_length,
        .captured = roce_captured_payload(packet),
        .skip_crc = packet->flags & ROCE_PACKET_SKIP_CRC,
        .time_ns = step->now_ns,
        .frame = step->frame,
    };

    if (!is_copy(step, half, tcp)) {
        count_segment(step, half);
        order_segment(step, half, &chunk);
    } else if (step->verdict) {
        step->verdict->framing = order_recall(half->stream, packet, tcp->sequence);
    }
}

static bool feed_known(struct step *step, struct half *half, const struct tcp *tcp)
{
    bool has_data = carries_data(step, half, tcp);

    if ((tcp->flags & (TCP_ACK | TCP_RST)) == TCP_ACK)
        order_acknowledge(step, half->peer, tcp->acknowledged, has_data);
    if (has_data)
        feed_data(step, half, tcp);
    if (tcp->flags & TCP_FIN)
        order_finish(&half->stream->order, tcp->sequence + step->packet->payload_length);
    if (step->flags && half->upper)
        storage_note_trouble(step, half);
    if (tcp->flags & (TCP_FIN | TCP_RST)) {
        half->stream->closed = half->peer->stream->closed = true;
        storage_conclude(step->engine, half);
    }
    if (step->verdict) {
        step->verdict->flow = half_flow(half);
        step->verdict->priority = dcbx_priority(&step->engine->dcbx, step->packet);
    }
    return has_data;
}

static bool may_be_iwarp(const struct roce_packet *packet)
{
    if (roce_captured_payload(packet) < ROCE_MPA_KEY_SIZE)
        return false;

    const uint8_t *payload = payload_of(packet);

    return memcmp(payload, "MPA ", 4) == 0 || roce_iwarp_may_open(payload);
}

bool iwarp_feed(struct step *step)
{
    const struct roce_packet *packet = step->packet;
    struct half *half = NULL;

    if (*port_filter(step->engine, packet->source_port, packet->dest_port)) {
        struct half_key key = tcp_key(packet);

        half = half_lookup(step->engine, &key);
    }
    if (!half && !may_be_iwarp(packet))
        return false;

    struct tcp tcp = tcp_of(packet);

    if (half && starts_anew(step, half, &tcp)) {
        half_replace(step->engine, half);
        half = NULL;
    }
    if (!half && !(tcp.flags & (TCP_SYN | TCP_RST)))
        half = recognise(step, &tcp);
    return half && feed_known(step, half, &tcp);
}

void iwarp_advance(struct roce_engine *engine, struct half *half, int64_t now_ns)
{
    order_advance(&(struct step){.engine = engine, .now_ns = now_ns}, half);
}

void iwarp_conclude(struct roce_engine *engine, struct half *half)
{
    struct step step = {.engine = engine, .now_ns = engine->now_ns};

    order_conclude(&step, half);
    order_conclude(&step, half->peer);
}

void iwarp_release(struct roce_engine *engine, struct half *half)
{
    --*port_filter(engine, half->key.qpn, half->key.source_qpn);
    held_release(engine, &half->stream->order.held);
    free(half->stream->framer.candidates);
    messages_release(engine, &half->stream->messages);
    free(half->stream);
}

uint64_t iwarp_ce_marks(const struct half *half)
{
    return half->stream->ce_marks;
}

bool iwarp_has_gaps(const struct half *half)
{
    const struct stream *stream = half->stream;
    const struct order *order = &stream->order;

    return stream->missing.count || stream->unfollowed.count || order->held.count ||
           (half->packets && stream->framer.state == FRAMER_SEARCHING) || order_is_passed(order);
}

bool iwarp_is_acknowledged(const struct half *half)
{
    return half->stream && half->stream->order.has_ack;
}

void iwarp_view(const struct half *half, struct roce_connection *connection)
{
    const struct half *halves[] = {half, half->peer};
    struct roce_setup *setup = &connection->setup;

    setup->disconnected = half->stream->closed;
    for (size_t i = 0; i < ROCE_COUNT(halves); i++) {
        const struct stream *stream = halves[i]->stream;

        connection->ends[i].qpn = ROCE_UNKNOWN;
        connection->ends[i].source_port = source_port_of(halves[i]);
        setup->mpa_crc |= stream->framer.has_crc;
        setup->mpa_markers |= stream->framer.has_markers;
        if (!stream->has_setup)
            continue;
        setup->seen = true;
        setup->port = source_port_of(halves[stream->setup.is_reply ? i : !i]);
        if (stream->setup.is_reply || !setup->mpa_revision)
            setup->mpa_revision = stream->setup.revision;
        if (!stream->setup.is_reply)
            setup->request_frame = stream->setup_frame;
    }
}
