/* A packet enters the window: its stream is followed, and copies and resends are recognised. */
#include "base/bytes.h"
#include "state.h"

/* The same limits as the engine's: with a varying IPv4 ID, and without. */
#define PROVEN_COPY_NS (20 * MILLISECONDS)
#define LIKELY_COPY_NS (5 * MICROSECONDS)

/* A bucket is this long only if one PSN passes over and over, and then the newest will do. */
#define LONGEST_SEARCH 16

#define PSN_BITS 24
#define TCP_BITS 32
#define TCP_ACK  0x10

static int64_t unwrap(const struct stream *stream, uint32_t sequence)
{
    if (stream->last_position == NO_POSITION)
        return sequence;

    uint64_t half = UINT64_C(1) << ((stream->kind == STREAM_TCP ? TCP_BITS : PSN_BITS) - 1);
    uint64_t ahead = (sequence - (uint64_t)stream->last_position + half) & (2 * half - 1);
    return stream->last_position + (int64_t)ahead - (int64_t)half;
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

static void read_response(struct comparer *comparer, const struct stream *stream,
                          enum roce_side tap, const struct roce_packet *packet)
{
    bool refuses = roce_syndrome_kind(packet->syndrome) != ROCE_SYNDROME_ACK;

    acknowledge(comparer, stream, packet->psn + !refuses);
    if (refuses && stream->peer < PEER_AMBIGUOUS)
        stream_at(comparer, stream->peer)->at[tap].refusal_frame = packet->frame.number;
}

static enum stream_kind kind_of(const struct roce_opcode *opcode)
{
    if (opcode->transport != ROCE_TRANSPORT_RC && opcode->transport != ROCE_TRANSPORT_XRC)
        return STREAM_OTHER;
    return opcode->traits & ROCE_OP_REQUEST ? STREAM_REQUESTS : STREAM_RESPONSES;
}

static bool read_transport(struct comparer *comparer, enum roce_side tap,
                           const struct roce_packet *packet, struct entry *entry)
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
        read_response(comparer, stream_at(comparer, entry->stream), tap, packet);
    return true;
}

/* Only the streams that the first reading found to be iWARP are known. */
static bool read_segment(struct comparer *comparer, const struct roce_packet *packet,
                         struct entry *entry)
{
    struct stream_name name = {packet->source, packet->destination, STREAM_TCP, packet->dest_port,
                               packet->source_port};
    const uint8_t *tcp = roce_header(packet, ROCE_HEADER_TCP);

    entry->stream = roce_compare_find_stream(comparer, &name);
    if (entry->stream == NOT_FOUND)
        return false;
    if (tcp[13] & TCP_ACK)
        acknowledge(comparer, stream_at(comparer, entry->stream), roce_be32(tcp + 8));
    if (packet->payload_length == 0)
        return false;
    entry->sequence = roce_be32(tcp + 4);
    if (roce_captured_payload(packet) == packet->payload_length) {
        entry->flags = ENTRY_HAS_CONTENT;
        entry->content = (uint32_t)XXH3_64bits(packet->frame.data + packet->payload_offset,
                                               packet->payload_length);
    }
    return true;
}

static struct entry *last_of_sequence(const struct lane *lane, const struct entry *entry)
{
    struct entry *earlier = lane_newest_like(lane, entry);
    for (unsigned i = 0; earlier && i < LONGEST_SEARCH; i++, earlier = lane_older(lane, earlier))
        if (same_sequence(earlier, entry))
            return earlier;
    return NULL;
}

static const struct entry *last_alike(const struct lane *lane, const struct entry *entry)
{
    const struct entry *earlier = lane_newest_like(lane, entry);
    for (unsigned i = 0; earlier && i < LONGEST_SEARCH; i++, earlier = lane_older(lane, earlier))
        if (roce_compare_alike(earlier, entry))
            return earlier;
    return NULL;
}

/* Between adapters on one switch, a NAK can draw a resend sooner than a mirror makes its copy. */
static bool is_copy(const struct stream *stream, enum roce_side tap, const struct entry *entry,
                    const struct entry *earlier)
{
    int64_t delay_ns = llabs(entry->time_ns - earlier->time_ns);
    if (stream->at[tap].id_varies)
        return delay_ns <= PROVEN_COPY_NS;
    return delay_ns <= LIKELY_COPY_NS && stream->at[tap].refusal_frame < earlier->frame;
}

/* A resend in either capture counts, since the other may have missed it. */
static void mark_resent(struct comparer *comparer, enum roce_side tap, struct entry *entry)
{
    for (unsigned tier = 0; tier < TIER_COUNT; tier++) {
        for (unsigned other = 0; other < ROCE_SIDE_COUNT; other++) {
            struct entry *earlier = last_of_sequence(&comparer->lanes[tier][other], entry);
            if (earlier)
                earlier->flags |= ENTRY_RESENT;
            if (earlier && other == tap)
                entry->flags |= ENTRY_REPEAT;
        }
    }
}

/* For a packet that does not take its stream further. False if it is a duplicate beyond doubt. */
static bool take_repeat(struct comparer *comparer, enum roce_side tap, struct entry *entry)
{
    struct stream *stream = stream_at(comparer, entry->stream);
    const struct entry *earlier = last_alike(&comparer->lanes[TIER_PROMPT][tap], entry);

    if (earlier && is_copy(stream, tap, entry, earlier)) {
        entry->flags |= ENTRY_COPY;
        return !stream->at[tap].id_varies;
    }
    stream->has_gone_back = true;
    if (stream->kind != STREAM_OTHER)
        mark_resent(comparer, tap, entry);
    return true;
}

static void follow(struct stream *stream, enum roce_side tap, const struct entry *entry)
{
    stream->at[tap].id_varies = entry->ip_id != stream->at[tap].ip_id;
    stream->at[tap].ip_id = entry->ip_id;
    stream->at[tap].longest = ROCE_MAX(stream->at[tap].longest, entry->length);
    stream->at[tap].highest = ROCE_MAX(stream->at[tap].highest, entry->position);
    stream->last_position = entry->position;
}

void roce_compare_take(struct comparer *comparer, enum roce_side tap,
                       const struct roce_packet *packet, int64_t due_ns)
{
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
                       ? read_transport(comparer, tap, packet, &entry)
                       : comparer->has_iwarp && roce_has_header(packet, ROCE_HEADER_TCP) &&
                             read_segment(comparer, packet, &entry);
    if (!is_rdma)
        return;

    struct stream *stream = stream_at(comparer, entry.stream);
    comparer->result.taps[tap].rdma_packets++;
    entry.position = unwrap(stream, entry.sequence);
    entry.flags |= entry.position > stream->acknowledged ? ENTRY_AWAITED : 0;
    if (entry.position <= stream->at[tap].highest && !take_repeat(comparer, tap, &entry)) {
        comparer->result.taps[tap].duplicates++;
        return;
    }
    follow(stream, tap, &entry);
    if (ROCE_UNLIKELY(entry.flags & ENTRY_DAMAGED))
        comparer->damaged[tap].ring[comparer->damaged[tap].count++ % DAMAGED_KEPT] = entry;
    has_memory(comparer, roce_lane_push(&comparer->lanes[TIER_PROMPT][tap], &entry));
}
