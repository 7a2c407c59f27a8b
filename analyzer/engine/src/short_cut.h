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

/* Time that runs backwards or leaps is left to the general path. */
static inline bool is_in_time(const struct tracker *tracker, const struct roce_prepared *packet)
{
    return (uint64_t)(packet->time_ns - tracker->clock_ns) <= ELAPSED_MAX;
}

static inline void advance_clock(struct tracker *tracker, int64_t now_ns, bool busy)
{
    add_time(&tracker->busy_ns, (now_ns - tracker->clock_ns) * busy);
    tracker->clock_ns = now_ns;
}

static inline bool request_is_next(const struct roce_engine *engine, const struct half *half,
                                   const struct roce_prepared *packet)
{
    const struct tracker *tracker = &half->tracker;
    const struct role *role = &engine->roles[packet->opcode];

    return half->habit == packet->habit && half->steady &&
           !psn_on_wire(tracker->next ^ packet->psn) && is_in_time(tracker, packet) &&
           engine->roles[tracker->grammar.last_opcode].leaves == role->continues &&
           !(half->watch & role->traits);
}

static inline bool has_room(struct roce_engine *engine, struct half *half)
{
    const struct window *window = &half->tracker.window;

    return ROCE_LIKELY(window->count < window->capacity) ||
           (!window->capacity && tracker_make_room(engine, half));
}

__attribute__((always_inline)) static inline void
append_request(struct roce_engine *engine, struct half *restrict half,
               const struct roce_prepared *restrict packet, uint32_t span)
{
    struct tracker *tracker = &half->tracker;
    const struct role *role = &engine->roles[packet->opcode];

    if (ROCE_UNLIKELY(pauses_since(&engine->pauses, half->priority, tracker->clock_ns)))
        book_pauses(engine, half, packet);
    count_packet(half, packet);
    advance_clock(tracker, packet->time_ns, tracker_is_busy(tracker));
    tracker->messages_begun += role->begins;
    tracker->mid_message = role->has_sequel;
    record_packet(window_append(&tracker->window), packet, prepared_frame(engine, packet),
                  tracker->next, span, tracker->messages_begun);
    tracker->next += span;
}

static inline bool take_payload(struct roce_engine *engine, struct half *half,
                                const struct roce_prepared *packet)
{
    struct grammar *grammar = &half->tracker.grammar;
    const struct role *role = &engine->roles[packet->opcode];
    const uint32_t size = packet->payload;

    if (!request_is_next(engine, half, packet) ||
        half->mtu - size > ((half->mtu - 1U) & role->if_last))
        return false;

    const uint32_t due = packet->dma_length | (grammar->write_left & role->unless_first);
    const int64_t sized = role->states_length | (role->keeps_length & grammar->write_sized);
    /* A message that states no length has as much to come as its opcodes say. */
    const int64_t to_come = (((int64_t)due - size) & -sized) | (role->has_sequel & (sized - 1));

    if (ROCE_MIN(to_come, 1) != role->has_sequel || !has_room(engine, half))
        return false;
    grammar_advance(grammar, packet->opcode, size, due, sized);
    half->tracker.bytes_in_flight += size;
    append_request(engine, half, packet, 1);
    return true;
}

static inline bool take_read(struct roce_engine *engine, struct half *half,
                             const struct roce_prepared *packet)
{
    struct tracker *tracker = &half->tracker;

    if (!request_is_next(engine, half, packet) || packet->payload || !has_room(engine, half))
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
           psn < tracker->next && is_in_time(tracker, packet) &&
           !(half->peer->watch & ROCE_OP_LAST);
}

/* Whether a response can leave out all that the general path has for trouble. */
static inline bool is_untroubled(const struct roce_engine *engine, const struct half *half)
{
    const struct tracker *tracker = &half->peer->tracker;

    return tracker->window.count && !tracker->recovering && tracker->answered &&
           !pauses_since(&engine->pauses, half->priority, tracker->clock_ns);
}

static inline void acknowledge_through(struct tracker *tracker, int64_t psn, int64_t now_ns,
                                       uint16_t delivered)
{
    advance_clock(tracker, now_ns, true);
    tracker->acknowledged = psn + 1;
    tracker->response_ns = now_ns;
    tracker->largest_delivered = ROCE_MAX(tracker->largest_delivered, delivered);
}

/* A full-sized part of the answer to the oldest READ, and not its last. */
static inline bool take_part_of_reply(struct tracker *tracker, const struct roce_prepared *packet)
{
    const struct sent *read = window_at(&tracker->window, 0);
    int64_t psn = tracker->acknowledged;

    if (psn_on_wire(psn) != packet->psn || read->flags || psn < read->psn ||
        psn + 1 >= sent_end(read) ||
        (psn == read->psn && !(traits_of(packet->opcode) & ROCE_OP_FIRST)))
        return false;
    acknowledge_through(tracker, psn, packet->time_ns, packet->payload);
    return true;
}

/* Whether `last` ends the oldest message, which all came by the short cut and can be timed. */
static inline bool ends_regular_message(const struct roce_engine *engine,
                                        const struct tracker *tracker, const struct sent *last,
                                        const struct roce_prepared *response)
{
    const struct sent *oldest = window_at(&tracker->window, 0);

    return oldest->psn >= tracker->regular_from && oldest->psn >= tracker->resent_until &&
           oldest->psn == tracker->finished && !tracker->message_open && !tracker->has_holes &&
           (traits_of(oldest->opcode) & ROCE_OP_FIRST) &&
           (traits_of(last->opcode) & ROCE_OP_LAST) && last->message == oldest->message &&
           response->time_ns >= last->time_ns && prepared_frame(engine, response) >= last->frame;
}

static inline void finish_message(struct roce_engine *engine, struct tracker *tracker,
                                  uint32_t packets, uint64_t bytes)
{
    struct roce_work *work =
        &tracker->completed[roce_opcodes[window_at(&tracker->window, 0)->opcode].verb];

    work->messages++;
    work->bytes += bytes;
    tracker->messages_finished++;
    tracker->bytes_in_flight -= bytes;
    tracker->finished = tracker->acknowledged;
    window_pop(&tracker->window, packets);
    if (!tracker->window.count)
        window_release(&tracker->window, &engine->windows);
}

/* The ACK of just the oldest message, with the MSN that is due. */
static inline bool take_message_ack(struct roce_engine *engine, struct tracker *tracker,
                                    const struct roce_prepared *ack)
{
    const struct sent *oldest = window_at(&tracker->window, 0);
    uint32_t before = psn_on_wire(ack->psn - oldest->psn);
    const struct sent *last = window_at(&tracker->window, before);
    struct grammar *grammar = &tracker->grammar;
    uint32_t finished = tracker->messages_finished + 1;

    if (before >= tracker->window.count || !(traits_of(oldest->opcode) & ROCE_OP_PAYLOAD) ||
        !ends_regular_message(engine, tracker, last, ack) || !grammar->has_msn ||
        psn_on_wire(grammar->msn + finished - grammar->messages_at_msn) != ack->msn)
        return false;
    engine_check(engine, samples_add(&tracker->latency[ROCE_LATENCY_ACK],
                                     elapsed(last->time_ns, ack->time_ns)));
    acknowledge_through(tracker, last->psn, ack->time_ns, oldest->payload);
    finish_message(engine, tracker, before + 1, (uint64_t)before * oldest->payload + last->payload);
    grammar->msn = ack->msn;
    grammar->messages_at_msn = finished;
    return true;
}

/* The last part of the answer to the oldest READ, with just the bytes that were left. */
static inline bool take_end_of_reply(struct roce_engine *engine, struct half *requester,
                                     const struct roce_prepared *reply)
{
    struct tracker *tracker = &requester->tracker;
    const struct sent *read = window_at(&tracker->window, 0);
    int64_t psn = tracker->acknowledged;

    if (psn_on_wire(psn) != reply->psn || psn + 1 != sent_end(read) ||
        roce_opcodes[read->opcode].verb != ROCE_VERB_READ ||
        !ends_regular_message(engine, tracker, read, reply) ||
        (read->span == 1 && !(traits_of(reply->opcode) & ROCE_OP_FIRST)) ||
        (uint64_t)(read->span - 1) * requester->mtu + reply->payload != read->dma_length)
        return false;
    engine_check(engine, samples_add(&tracker->latency[ROCE_LATENCY_READ],
                                     elapsed(read->time_ns, reply->time_ns)));
    acknowledge_through(tracker, psn, reply->time_ns, reply->payload);
    tracker->awaiting_reply--;
    finish_message(engine, tracker, 1, read->dma_length);
    return true;
}

static inline bool take_usual_response(struct roce_engine *engine, struct half *requester,
                                       const struct roce_prepared *packet)
{
    if (packet->flags & PREPARED_NO_DATA)
        return take_message_ack(engine, &requester->tracker, packet);
    return traits_of(packet->opcode) & ROCE_OP_LAST
               ? take_end_of_reply(engine, requester, packet)
               : take_part_of_reply(&requester->tracker, packet);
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
    if (!is_untroubled(engine, half) || !take_usual_response(engine, half->peer, packet))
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
