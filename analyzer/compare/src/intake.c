/* A packet enters the window: it is placed in its stream, with the engine's verdict on it. */
#include "dissector/tcp.h"
#include "engine/engine.h"
#include "engine/sequence.h"
#include "state.h"

/* The packet does not take its stream further, so that its PSN may have passed before. */
#define GOES_BACK                                                                                  \
    (ROCE_VERDICT_RETRANSMISSION | ROCE_VERDICT_OUT_OF_ORDER | ROCE_VERDICT_REPEATED_RESPONSE)

/* A bucket is this long only if one PSN passes over and over, and then the newest will do. */
#define LONGEST_SEARCH 16

/* A verdict counts from its own capture's first PSN, and both captures need one scale. */
static int64_t unwrap(const struct stream *stream, uint32_t sequence)
{
    int64_t last = stream->last_position;

    if (last == NO_POSITION)
        return sequence;
    if (stream->kind == STREAM_TCP)
        return last + (int32_t)(sequence - (uint32_t)last);
    return psn_unwrap(last, sequence);
}

/* Everything before `next` has arrived, says a packet of `stream`. */
static void acknowledge(struct comparer *comparer, const struct stream *stream, uint32_t next)
{
    if (stream->peer >= PEER_AMBIGUOUS)
        return;

    struct stream *peer = stream_at(comparer, stream->peer);
    if (peer->last_position != NO_POSITION)
        peer->acknowledged = ROCE_MAX(peer->acknowledged, unwrap(peer, next) - 1);
}

static enum stream_kind kind_of(const struct roce_opcode *opcode)
{
    if (opcode->transport != ROCE_TRANSPORT_RC && opcode->transport != ROCE_TRANSPORT_XRC)
        return STREAM_OTHER;
    return opcode->traits & ROCE_OP_REQUEST ? STREAM_REQUESTS : STREAM_RESPONSES;
}

static bool read_transport(struct comparer *comparer, const struct roce_packet *packet,
                           struct entry *entry)
{
    static const uint16_t by_status[] = {
        [ROCE_CRC_OK] = ENTRY_HAS_CONTENT | ENTRY_INTACT,
        [ROCE_CRC_BAD] = ENTRY_HAS_CONTENT | ENTRY_DAMAGED,
        [ROCE_CRC_UNCHECKED] = 0,
    };
    struct stream_name name = {packet->source, packet->destination,
                               kind_of(&roce_opcodes[packet->opcode]), packet->dest_qp, 0};
    uint64_t detail = packet->virtual_address * 0x9E3779B97F4A7C15U + packet->rkey +
                      ((uint64_t)(packet->dma_length + packet->source_qp) << 32) + packet->msn +
                      ((uint32_t)packet->syndrome << 24);

    entry->stream = roce_compare_stream(comparer, &name);
    entry->sequence = packet->psn;
    entry->opcode = packet->opcode;
    entry->detail = (uint32_t)(detail ^ detail >> 32);
    entry->content = packet->icrc;
    entry->flags = by_status[packet->icrc_status] | (packet->icrc ? ENTRY_HAS_CONTENT : 0) |
                   (packet->flags & ROCE_PACKET_HEADERS_CUT ? 0 : ENTRY_HAS_DETAIL);
    if (entry->stream == NOT_FOUND)
        return false;
    if (name.kind == STREAM_RESPONSES && (entry->flags & ENTRY_HAS_DETAIL) &&
        !(entry->flags & ENTRY_DAMAGED))
        acknowledge(comparer, stream_at(comparer, entry->stream),
                    packet->psn + (roce_syndrome_kind(packet->syndrome) == ROCE_SYNDROME_ACK));
    return true;
}

/* Only the streams that the first reading found to be iWARP are known. */
static bool read_segment(struct comparer *comparer, const struct roce_packet *packet,
                         struct entry *entry)
{
    struct stream_name name = {packet->source, packet->destination, STREAM_TCP, packet->dest_port,
                               packet->source_port};
    struct roce_tcp tcp = roce_tcp_of(packet);

    entry->stream = roce_compare_find_stream(comparer, &name);
    if (entry->stream == NOT_FOUND)
        return false;
    if (tcp.flags & ROCE_TCP_ACK)
        acknowledge(comparer, stream_at(comparer, entry->stream), tcp.acknowledged);
    if (packet->payload_length == 0)
        return false;
    entry->sequence = tcp.sequence;
    if (roce_captured_payload(packet) == packet->payload_length) {
        entry->flags = ENTRY_HAS_CONTENT;
        entry->content = (uint32_t)XXH3_64bits(roce_tcp_data(packet), packet->payload_length);
    }
    return true;
}

static struct entry *last_of_sequence(const struct waitlist *waitlist, const struct entry *entry)
{
    struct entry *earlier = waitlist_newest_like(waitlist, entry);
    for (unsigned i = 0; earlier && i < LONGEST_SEARCH;
         i++, earlier = waitlist_older(waitlist, earlier))
        if (same_sequence(earlier, entry))
            return earlier;
    return NULL;
}

/* A resend in either capture counts, since the other may have missed it. */
static void mark_resent(struct comparer *comparer, enum roce_side tap, struct entry *entry)
{
    for (unsigned tier = 0; tier < TIER_COUNT; tier++) {
        for (unsigned other = 0; other < ROCE_SIDE_COUNT; other++) {
            struct entry *earlier = last_of_sequence(&comparer->waitlists[tier][other], entry);
            if (earlier)
                earlier->flags |= ENTRY_RESENT;
            if (earlier && other == tap)
                entry->flags |= ENTRY_REPEAT;
        }
    }
}

static void follow(struct stream *stream, enum roce_side tap, const struct entry *entry)
{
    stream->at[tap].id_varies = entry->ip_id != stream->at[tap].ip_id;
    stream->at[tap].ip_id = entry->ip_id;
    stream->at[tap].longest = ROCE_MAX(stream->at[tap].longest, entry->length);
    stream->last_position = entry->position;
}

void roce_compare_take(struct comparer *comparer, enum roce_side tap, const struct arrival *arrival,
                       int64_t due_ns)
{
    const struct roce_packet *packet = &arrival->packet;
    struct entry entry = {
        .time_ns = roce_compare_time(&comparer->result.clock, tap, packet->frame.time_ns),
        .due_ns = due_ns,
        .stamp_ns = packet->frame.time_ns,
        .frame = packet->frame.number,
        .length = packet->payload_length,
        .ip_id = packet->ip_id,
        .source_port = packet->source_port,
        .traffic_class = packet->traffic_class,
        .hop_limit = packet->hop_limit,
    };
    bool is_rdma = packet->kind == ROCE_KIND_TRANSPORT
                       ? read_transport(comparer, packet, &entry)
                       : comparer->has_iwarp && roce_has_header(packet, ROCE_HEADER_TCP) &&
                             read_segment(comparer, packet, &entry);
    if (!is_rdma)
        return;

    struct stream *stream = stream_at(comparer, entry.stream);
    comparer->result.taps[tap].rdma_packets++;
    entry.position = unwrap(stream, entry.sequence);
    entry.flags |= entry.position > stream->acknowledged ? ENTRY_AWAITED : 0;
    if (arrival->verdict & ROCE_VERDICT_DUPLICATE) {
        if (stream->at[tap].id_varies) {
            comparer->result.taps[tap].duplicates++;
            return;
        }
        /* No IPv4 ID proves it, so the other capture may yet show that it was sent twice. */
        entry.flags |= ENTRY_COPY;
    } else if (arrival->verdict & GOES_BACK) {
        stream->has_gone_back = true;
        if (stream->kind != STREAM_OTHER)
            mark_resent(comparer, tap, &entry);
    }
    follow(stream, tap, &entry);
    if (ROCE_UNLIKELY(entry.flags & ENTRY_DAMAGED))
        comparer->damaged[tap].ring[comparer->damaged[tap].count++ % DAMAGED_KEPT] = entry;
    has_memory(comparer, roce_waitlist_push(&comparer->waitlists[TIER_PROMPT][tap], &entry));
}
