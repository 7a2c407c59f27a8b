/*
 * What the short cut of steady.h does to a connection. Each function either declines a packet and
 * changes nothing, or takes it. They are inline for the sake of the one loop that calls them.
 */
#ifndef ENGINE_SHORT_CUT_H
#define ENGINE_SHORT_CUT_H

#include "findings/conformance.h"
#include "pair/reuse.h"
#include "steady.h"
#include "track/record.h"

/* A step without its packet. */
static inline struct step step_of(struct roce_engine *engine, const struct roce_prepared *packet)
{
    return (struct step){.engine = engine,
                         .prepared = packet,
                         .now_ns = packet->time_ns,
                         .frame = prepared_frame(engine, packet),
                         .traits = traits_of(packet->opcode)};
}

static inline void count_packet(struct half *half, const struct roce_prepared *packet)
{
    half_count_packet(half, packet->length, packet->payload, packet->time_ns);
    half_follow_ip_id(half, packet->ip_id);
}

__attribute__((noinline)) static void book_pauses(struct roce_engine *engine, struct half *half,
                                                  const struct roce_prepared *packet)
{
    struct step step = step_of(engine, packet);

    pauses_hold_up(&step, half, half, tracker_is_busy(&half->tracker));
}

static inline bool request_is_next(const struct half *half, const struct roce_prepared *packet)
{
    return half->habit == packet->habit && half->steady &&
           psn_on_wire(half->tracker.next) == packet->psn;
}

static inline bool has_room(struct roce_engine *engine, struct half *half)
{
    const struct window *window = &half->tracker.window;

    return ROCE_LIKELY(window->count < window->capacity) ||
           (!window->capacity && tracker_make_room(engine, half));
}

__attribute__((always_inline)) static inline void append_request(struct roce_engine *engine,
                                                                 struct half *half,
                                                                 const struct roce_prepared *packet,
                                                                 uint32_t span)
{
    struct tracker *tracker = &half->tracker;

    count_packet(half, packet);
    if (ROCE_UNLIKELY(pauses_since(&engine->pauses, half->priority, tracker->clock_ns)))
        book_pauses(engine, half, packet);
    tracker_advance_clock(tracker, packet->time_ns);
    tracker->messages_begun += !tracker->mid_message;
    record_packet(window_append(&tracker->window), packet, prepared_frame(engine, packet),
                  tracker->next, span, tracker->messages_begun);
    tracker->next += span;
}

/* Where a message begins and ends is as good as random, so no branch here depends on that. */
static inline bool take_payload(struct roce_engine *engine, struct half *half,
                                const struct roce_prepared *packet)
{
    struct tracker *tracker = &half->tracker;
    struct grammar *grammar = &tracker->grammar;
    const struct roce_opcode *opcode = &roce_opcodes[packet->opcode];
    const uint32_t first = (opcode->traits & ROCE_OP_FIRST) != 0;
    const uint32_t last = (opcode->traits & ROCE_OP_LAST) != 0;
    const uint32_t size = packet->payload;

    if (!request_is_next(half, packet) || (half->watch & opcode->traits) ||
        first == tracker->mid_message ||
        ((roce_opcodes[grammar->last_opcode].verb ^ opcode->verb) & (first - 1)) ||
        half->mtu - size > ((half->mtu - 1U) & -last))
        return false;

    const uint32_t due = (packet->dma_length & -first) | (grammar->write_left & (first - 1));
    const uint32_t sized = (opcode->verb == ROCE_VERB_WRITE) & (first | grammar->write_sized);

    if ((sized & ((size > due) | (last ^ (size == due)))) || !has_room(engine, half))
        return false;
    grammar_advance(grammar, packet->opcode, size, due, sized);
    tracker->bytes_in_flight += size;
    append_request(engine, half, packet, 1);
    tracker->mid_message = !last;
    return true;
}

static inline bool take_read(struct roce_engine *engine, struct half *half,
                             const struct roce_prepared *packet)
{
    struct tracker *tracker = &half->tracker;

    if (!request_is_next(half, packet) || (half->watch & traits_of(packet->opcode)) ||
        tracker->mid_message || packet->payload || !has_room(engine, half))
        return false;
    grammar_advance(&tracker->grammar, packet->opcode, 0, packet->dma_length, false);
    tracker->bytes_in_flight += packet->dma_length;
    tracker->awaiting_reply++;
    append_request(engine, half, packet, read_span(packet->dma_length, half->mtu));
    return true;
}

/* The last ACK speaks for a half's class until data does. After that, an ACK may have any. */
static inline bool response_is_habitual(const struct half *half, const struct roce_prepared *packet)
{
    if (habit_port(packet->habit) != half->source_port || !half->habit)
        return false;
    if (!(packet->flags & PREPARED_NO_DATA))
        return half->habit == packet->habit && half->has_data && !half->mtu_unseen && half->mtu &&
               size_is_legal(traits_of(packet->opcode), packet->payload, half->mtu);
    return (half->habit == packet->habit || half->has_data) && !packet->payload;
}

/* It moves on from the last response, and is for a request that has passed and is still open. */
static inline bool response_is_next(const struct half *half, const struct roce_prepared *packet)
{
    const struct tracker *tracker = &half->peer->tracker;
    int32_t ahead = psn_distance(half->response_psn, packet->psn);
    int64_t psn = psn_unwrap(tracker->acknowledged, packet->psn);

    return half->peer->steady && half->transport == ROCE_TRANSPORT_RC && half->has_responded &&
           !half->restarting && ahead > 0 && ahead < PSN_LEAP && psn >= tracker->acknowledged &&
           psn < tracker->next && !(half->peer->watch & ROCE_OP_LAST);
}

/* A full-sized part of the answer to the oldest READ, and not its last. */
static inline bool take_part_of_reply(const struct roce_engine *engine, const struct half *half,
                                      const struct roce_prepared *packet)
{
    struct tracker *tracker = &half->peer->tracker;
    unsigned traits = traits_of(packet->opcode);
    int64_t now_ns = packet->time_ns;

    if ((traits & ROCE_OP_LAST) || !tracker->window.count || tracker->recovering ||
        !tracker->answered)
        return false;

    const struct sent *read = window_at(&tracker->window, 0);
    int64_t psn = tracker->acknowledged;

    if (psn_on_wire(psn) != packet->psn || read->flags || psn < read->psn ||
        psn + 1 >= sent_end(read) || (psn == read->psn && !(traits & ROCE_OP_FIRST)) ||
        now_ns < tracker->clock_ns ||
        pauses_since(&engine->pauses, half->priority, tracker->clock_ns))
        return false;
    tracker_advance_clock(tracker, now_ns);
    tracker->acknowledged++;
    tracker->response_ns = now_ns;
    tracker->largest_delivered = ROCE_MAX(tracker->largest_delivered, half->mtu);
    return true;
}

static void track_response(struct roce_engine *engine, struct half *half,
                           const struct roce_prepared *packet)
{
    struct step step = step_of(engine, packet);
    struct response response = {.time_ns = step.now_ns,
                                .frame = step.frame,
                                .psn = packet->psn,
                                .packets = 1,
                                .msn = packet->msn,
                                .payload = packet->payload,
                                .opcode = packet->opcode};

    engine->last_frame = step.frame;
    tracker_response(&step, half->peer, &response);
    half->peer->steady = is_steady(half->peer);
}

__attribute__((noinline)) static bool take_response(struct roce_engine *engine, struct half *half,
                                                    const struct roce_prepared *packet)
{
    if (!half->peer || !response_is_habitual(half, packet) || !response_is_next(half, packet))
        return false;
    count_packet(half, packet);
    if (!take_part_of_reply(engine, half, packet))
        track_response(engine, half, packet);
    half->response_psn = packet->psn;
    return true;
}

/*
 * The half is known by the 64 bits of its key's seeded hash. The general path compares the key
 * itself; here a million connections have a chance of one in 10^7 that two are mixed up.
 */
static inline bool take_short_cut(struct roce_engine *engine, struct half *half,
                                  const struct roce_prepared *packet)
{
    if (!packet->habit || !half || half->identity != packet->identity ||
        half->has_good_icrc < (packet->flags & PREPARED_GOOD_ICRC))
        return false;
    if (!(packet->flags & (PREPARED_RESPONSE | PREPARED_NO_DATA)))
        return take_payload(engine, half, packet);
    return packet->flags & PREPARED_RESPONSE ? take_response(engine, half, packet)
                                             : take_read(engine, half, packet);
}

#endif
