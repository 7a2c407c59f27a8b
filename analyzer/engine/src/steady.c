/* Feeding packets in bulk: fetching their state ahead of need, and the short cut of steady.h. */
#include "steady.h"

#include "base/prefetch.h"
#include "track/record.h"

/* Each link of the chain from hash to window is fetched for this many packets together. */
#define GROUP ((size_t)32)

#define PREPARED_AT_ONCE 128

struct group {
    const struct roce_prepared *prepared;
    size_t count;
    struct half *halves[GROUP];
};

static inline void prefetch(const void *start, size_t size)
{
#pragma GCC unroll 8
    for (size_t offset = 0; offset < size; offset += ROCE_CACHE_LINE)
        roce_prefetch((const char *)start + offset);
}

/* Most likely the packet's half. By the time that it is used, it may be any half or a free slot. */
static inline struct half *guess_half(const struct halves *halves,
                                      const struct roce_prepared *packet)
{
    struct table_cursor at = table_seek((uint32_t)packet->identity);

    return table_next(&halves->table, &at) ? slab_at(&halves->slab, at.slot) : NULL;
}

static inline bool is_response(const struct roce_prepared *packet)
{
    return traits_of(packet->opcode) & ROCE_OP_RESPONSE;
}

/*
 * The half is known by the 64 bits of its key's seeded hash. The general path compares the key
 * itself; here a million connections have a chance of one in 10^7 that two are mixed up.
 */
static inline bool is_habitual(const struct half *half, const struct roce_prepared *packet)
{
    return packet->habit && half && half->habit == packet->habit &&
           half->identity == packet->identity &&
           half->has_good_icrc >= (packet->flags & PREPARED_GOOD_ICRC);
}

/* Whether the request is next in every sense. Where a message begins and ends is as good as
 * random, so this is arithmetic with a single branch. */
static inline bool request_follows(const struct half *half, const struct roce_prepared *packet,
                                   uint32_t *due, bool *sized)
{
    const struct grammar *grammar = &half->tracker.grammar;
    const struct roce_opcode *opcode = &roce_opcodes[packet->opcode];
    uint32_t size = packet->payload;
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
                                const struct roce_prepared *packet, uint64_t frame)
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
    tracker_advance_clock(tracker, packet->time_ns);
    grammar_advance(&tracker->grammar, packet->opcode, packet->payload, due, sized);
    tracker->messages_begun += (traits & ROCE_OP_FIRST) != 0;
    tracker->mid_message = !(traits & ROCE_OP_LAST);
    tracker->bytes_in_flight += packet->payload;
    record_packet(window_append(window), packet, frame, tracker->next++, 1,
                  tracker->messages_begun);
    return true;
}

/* A full-sized part of the answer to the oldest READ, and not its last. */
static inline bool take_reply(const struct roce_engine *engine, struct half *half,
                              const struct roce_prepared *packet)
{
    struct tracker *tracker = half->peer ? &half->peer->tracker : NULL;
    unsigned traits = traits_of(packet->opcode);
    int64_t now_ns = packet->time_ns;

    if (!tracker || !half->peer->steady || !tracker->window.count || tracker->recovering ||
        !tracker->answered || (traits & ROCE_OP_LAST) || packet->payload != half->mtu)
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
                                  const struct roce_packet *whole,
                                  const struct roce_prepared *packet)
{
    uint64_t frame = engine->last_frame +
                     (uint64_t)(int64_t)(int32_t)(packet->frame - (uint32_t)engine->last_frame);
    bool good = packet->flags & PREPARED_GOOD_ICRC;

    if (!is_habitual(half, packet) ||
        ((packet->flags & PREPARED_MIRROR_NEXT) && !engine->mirror.last) ||
        !(is_response(packet) ? take_reply(engine, half, packet)
                              : take_request(engine, half, packet, frame)))
        return false;
    if (packet->flags & PREPARED_MIRROR_NEXT)
        engine->mirror.last->next++;
    else if (packet->flags & PREPARED_MIRROR_OTHER)
        mirror_observe(engine, whole);
    engine_count_frame(engine, frame, packet->time_ns, packet->wire_length);
    engine_count_rdma(engine, packet->habit & HABIT_CARRIER_MASK, packet->flags & PREPARED_CUT);
    duplicates_remember(&engine->duplicates, packet, packet->fingerprint);
    engine->totals.opcodes[packet->opcode]++;
    engine->totals.icrc_ok += good;
    engine->totals.icrc_unchecked += !good;
    half_count_packet(half, packet->length, packet->payload, packet->time_ns);
    half_follow_ip_id(half, packet->ip_id);
    return true;
}

static inline void prefetch_halves(const struct roce_engine *engine, struct group *group)
{
    for (size_t i = 0; i < group->count; i++) {
        struct half *half = guess_half(&engine->halves, &group->prepared[i]);

        group->halves[i] = half;
        roce_prefetch(&engine->duplicates.buckets[group->prepared[i].fingerprint % RECENT_PACKETS]);
        if (half)
            prefetch(&half->identity,
                     offsetof(struct half, tracker.resent_until) - offsetof(struct half, identity));
    }
}

/* Returns how many responses there are, and their halves. */
static inline size_t prefetch_windows(const struct group *group, const struct half **responders)
{
    size_t responses = 0;

    for (size_t i = 0; i < group->count; i++) {
        const struct half *half = group->halves[i];

        if (!half)
            continue;
        window_prefetch_tail(&half->tracker.window);
        responders[responses] = half;
        responses += is_response(&group->prepared[i]) & (half->peer != NULL);
    }
    return responses;
}

static inline void prefetch_group(const struct roce_engine *engine, struct group *group)
{
    const struct half *responders[GROUP];

    prefetch_halves(engine, group);

    size_t responses = prefetch_windows(group, responders);

    for (size_t i = 0; i < responses; i++) {
        roce_prefetch(&responders[i]->key);
        prefetch(responders[i]->peer, offsetof(struct half, serial));
    }
    for (size_t i = 0; i < responses; i++)
        samples_prefetch(&responders[i]->peer->tracker.latency[ROCE_LATENCY_ACK]);
}

/* A frame that was only glanced at is cut, so no option bears on how it decodes. */
static void feed_undecoded(struct roce_engine *engine, const struct roce_frame *frame,
                           const struct roce_prepared *prepared)
{
    struct roce_packet packet;

    roce_decode(&(struct roce_decode_options){0}, frame, &packet);
    engine_feed(engine, &packet, prepared, NULL);
}

static void feed_all(struct roce_engine *engine, const struct roce_frame *frames,
                     const struct roce_packet *packets, const struct roce_prepared *prepared,
                     size_t count)
{
    const struct table *table = &engine->halves.table;
    bool may_cut = !engine->options.listener.link;
    struct group group;

    for (size_t first = 0; first < count; first += GROUP) {
        group.prepared = prepared + first;
        group.count = ROCE_MIN(count - first, GROUP);
        prefetch_group(engine, &group);
        for (size_t i = first; i < first + group.count; i++) {
            bool decoded = !(prepared[i].flags & PREPARED_UNDECODED);

            if (i + 2 * GROUP < count) {
                roce_prefetch(&prepared[i + 2 * GROUP]);
                roce_prefetch(&table->entries[prepared[i + GROUP].identity & table->mask]);
            }
            if (may_cut && take_short_cut(engine, group.halves[i - first], packets, &prepared[i])) {
                packets += decoded;
            } else if (decoded) {
                prefetch(packets + 1, 2 * sizeof *packets);
                engine_feed(engine, packets++, &prepared[i], NULL);
            } else {
                feed_undecoded(engine, &frames[i], &prepared[i]);
            }
        }
    }
}

void roce_engine_feed_prepared(struct roce_engine *engine, const struct roce_bulk *bulk)
{
    feed_all(engine, bulk->frames, bulk->packets, bulk->prepared, bulk->count);
}

void roce_engine_feed_batch(struct roce_engine *engine, const struct roce_packet *packets,
                            size_t count)
{
    struct roce_prepared prepared[PREPARED_AT_ONCE];

    for (size_t first = 0; first < count; first += PREPARED_AT_ONCE) {
        size_t part = ROCE_MIN(count - first, PREPARED_AT_ONCE);

        engine_prepare(engine, packets + first, prepared, part);
        feed_all(engine, NULL, packets + first, prepared, part);
    }
}
