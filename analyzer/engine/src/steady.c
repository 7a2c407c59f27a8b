/* Feeding packets in bulk: fetching their state ahead of need, and the short cut of steady.h. */
#include "steady.h"

#include "track/record.h"

#define CACHE_LINE 64

/* How many packets ahead each link of the chain from hash to window is fetched. */
#define TABLE_LEAD  24
#define HALF_LEAD   16
#define PEER_LEAD   8
#define WINDOW_LEAD 4
#define GUESSES     32

#define PREPARED_AT_ONCE 256

static inline void prefetch_lines(const void *start, unsigned count)
{
    for (unsigned line = 0; start && line < count; line++)
        __builtin_prefetch((const char *)start + (size_t)line * CACHE_LINE, 1);
}

/* Most likely the packet's half. By the time that it is used, it may be any half or a free slot. */
static inline struct half *guess_half(const struct halves *halves, uint32_t hash)
{
    struct table_cursor at = table_seek(hash);

    return table_next(&halves->table, &at) ? slab_at(&halves->slab, at.slot) : NULL;
}

static inline bool is_response(const struct roce_packet *packet)
{
    return traits_of(packet->opcode) & ROCE_OP_RESPONSE;
}

/* The half whose tracker the packet will move. */
static inline const struct half *requester_of(const struct half *half,
                                              const struct roce_packet *packet)
{
    return is_response(packet) && half->peer ? half->peer : half;
}

static inline void prefetch_tracker(const struct half *half, const struct roce_packet *packet)
{
    if (half && is_response(packet) && half->peer)
        prefetch_lines(&half->peer->packets, 5);
}

static inline void prefetch_window(const struct half *half, const struct roce_packet *packet)
{
    const struct tracker *tracker = half ? &requester_of(half, packet)->tracker : NULL;

    if (!tracker || !tracker->window.ring)
        return;
    if (is_response(packet)) {
        prefetch_lines(tracker->latency[ROCE_LATENCY_ACK].many, 1);
        prefetch_lines(window_at(&tracker->window, 0), 4);
    } else {
        prefetch_lines(window_at(&tracker->window, tracker->window.count), 2);
    }
}

static inline bool is_habitual(const struct half *half, const struct roce_packet *packet,
                               uint32_t habit)
{
    return habit && half && half->habit == habit && half->key.qpn == packet->dest_qp &&
           half->key.scope == packet->scope &&
           roce_address_equal(&half->key.source, &packet->source) &&
           roce_address_equal(&half->key.destination, &packet->destination) &&
           half->has_good_icrc >= (packet->icrc_status == ROCE_CRC_OK);
}

/* Whether the request is next in every sense. Where a message begins and ends is as good as
 * random, so this is arithmetic with a single branch. */
static inline bool request_follows(const struct half *half, const struct roce_packet *packet,
                                   uint32_t *due, bool *sized)
{
    const struct grammar *grammar = &half->tracker.grammar;
    const struct roce_opcode *opcode = &roce_opcodes[packet->opcode];
    uint32_t size = packet->payload_length;
    uint32_t first = (opcode->traits & ROCE_OP_FIRST) != 0;
    uint32_t last = (opcode->traits & ROCE_OP_LAST) != 0;
    uint32_t write = opcode->verb == ROCE_VERB_WRITE;
    uint32_t odd = psn_on_wire(half->tracker.next) ^ packet->psn;

    *due = (packet->dma_length & -first) | (grammar->write_left & (first - 1));
    *sized = write & (first | grammar->write_sized);
    odd |= first == half->tracker.mid_message;
    odd |= (first ^ 1) & (roce_opcodes[grammar->last_opcode].verb != opcode->verb);
    odd |= (size > half->mtu) | (size == 0) | ((last ^ 1) & (size != half->mtu));
    odd |= *sized & ((size > *due) | (last != (size == *due)));
    return !odd;
}

static inline bool take_request(struct roce_engine *engine, struct half *half,
                                const struct roce_packet *packet)
{
    struct tracker *tracker = &half->tracker;
    struct window *window = &tracker->window;
    unsigned traits = traits_of(packet->opcode);
    uint32_t due;
    bool sized;

    if (!half->steady || (half->watch & traits) || !request_follows(half, packet, &due, &sized) ||
        pauses_since(&engine->pauses, half->priority, tracker->clock_ns))
        return false;
    if (window->count == window->capacity && (window->capacity || !tracker_make_room(engine, half)))
        return false;
    tracker_advance_clock(tracker, packet->frame.time_ns);
    grammar_advance(&tracker->grammar, packet, due, sized);
    tracker->messages_begun += (traits & ROCE_OP_FIRST) != 0;
    tracker->mid_message = !(traits & ROCE_OP_LAST);
    tracker->bytes_in_flight += packet->payload_length;
    record_packet(window_append(window), packet, tracker->next++, 1, tracker->messages_begun);
    return true;
}

/* A full-sized part of the answer to the oldest READ, and not its last. */
static inline bool take_reply(const struct roce_engine *engine, struct half *half,
                              const struct roce_packet *packet)
{
    struct tracker *tracker = half->peer ? &half->peer->tracker : NULL;
    unsigned traits = traits_of(packet->opcode);
    int64_t now_ns = packet->frame.time_ns;

    if (!tracker || !half->peer->steady || !tracker->window.count || tracker->recovering ||
        !tracker->answered || (traits & ROCE_OP_LAST) || packet->payload_length != half->mtu ||
        roce_syndrome_kind(packet->syndrome) != ROCE_SYNDROME_ACK)
        return false;

    const struct sent *read = window_at(&tracker->window, 0);
    int64_t psn = tracker->acknowledged;

    if (psn_on_wire(psn) != packet->psn || psn_on_wire(half->response_psn + 1) != packet->psn ||
        read->flags || psn < read->psn || psn + 1 >= sent_end(read) ||
        (psn == read->psn && !(traits & ROCE_OP_FIRST)) || now_ns < tracker->clock_ns ||
        pauses_since(&engine->pauses, half->priority, tracker->clock_ns))
        return false;
    tracker_advance_clock(tracker, now_ns);
    tracker->acknowledged++;
    tracker->response_ns = now_ns;
    tracker->largest_delivered = ROCE_MAX(tracker->largest_delivered, half->mtu);
    half->response_psn = packet->psn;
    return true;
}

static inline bool take_short_cut(struct roce_engine *engine, struct half *half,
                                  const struct roce_packet *packet,
                                  const struct roce_prepared *prepared)
{
    bool good = packet->icrc_status == ROCE_CRC_OK;

    if (!is_habitual(half, packet, prepared->habit) ||
        !(is_response(packet) ? take_reply(engine, half, packet)
                              : take_request(engine, half, packet)))
        return false;
    engine_count_frame(engine, packet);
    engine_count_rdma(engine, packet);
    duplicates_remember(&engine->duplicates, packet, prepared->fingerprint);
    engine->totals.opcodes[packet->opcode]++;
    engine->totals.icrc_ok += good;
    engine->totals.icrc_unchecked += !good;
    half_count_packet(half, packet);
    half_follow_ip_id(half, packet->ip_id);
    return true;
}

void roce_engine_feed_prepared(struct roce_engine *engine, const struct roce_packet *packets,
                               const struct roce_prepared *prepared, size_t count)
{
    const struct halves *halves = &engine->halves;
    bool may_cut = !engine->options.listener.link;
    struct half *guesses[GUESSES];

    for (size_t i = 0; i < count && i < HALF_LEAD; i++)
        guesses[i] = guess_half(halves, prepared[i].hash);
    for (size_t i = 0; i < count; i++) {
        if (i + TABLE_LEAD < count) {
            __builtin_prefetch(
                &halves->table.entries[prepared[i + TABLE_LEAD].hash & halves->table.mask]);
            for (unsigned line = 0; line < 3; line++)
                __builtin_prefetch((const char *)&packets[i + TABLE_LEAD] +
                                   (size_t)line * CACHE_LINE);
        }
        if (i + HALF_LEAD < count) {
            struct half *half = guess_half(halves, prepared[i + HALF_LEAD].hash);

            guesses[(i + HALF_LEAD) % GUESSES] = half;
            prefetch_lines(half, 4);
            prefetch_tracker(guesses[(i + PEER_LEAD) % GUESSES], &packets[i + PEER_LEAD]);
            prefetch_window(guesses[(i + WINDOW_LEAD) % GUESSES], &packets[i + WINDOW_LEAD]);
        }
        if (!may_cut || !take_short_cut(engine, guesses[i % GUESSES], &packets[i], &prepared[i]))
            engine_feed(engine, &packets[i], &prepared[i], NULL);
    }
}

void roce_engine_feed_batch(struct roce_engine *engine, const struct roce_packet *packets,
                            size_t count)
{
    struct roce_prepared prepared[PREPARED_AT_ONCE];

    for (size_t first = 0; first < count; first += PREPARED_AT_ONCE) {
        size_t part = ROCE_MIN(count - first, PREPARED_AT_ONCE);

        roce_engine_prepare(engine, packets + first, prepared, part);
        roce_engine_feed_prepared(engine, packets + first, prepared, part);
    }
}
