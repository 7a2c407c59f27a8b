/* The short cut for the next ACK or READ response to a steady half. */
#ifndef ENGINE_SHORT_CUT_RESPONSES_H
#define ENGINE_SHORT_CUT_RESPONSES_H

#include "findings/conformance.h"
#include "pair/reuse.h"
#include "short_cut/common.h"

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

    return tracker->window.count && !tracker->recovering && !tracker->spilled &&
           tracker->answered && !pauses_since(&engine->pauses, half->priority, tracker->clock_ns);
}

static inline void acknowledge_through(struct tracker *tracker, int64_t psn, int64_t now_ns,
                                       uint16_t delivered)
{
    advance_clock(tracker, now_ns, true);
    tracker->acknowledged = psn + 1;
    tracker->response_ns = now_ns;
    tracker->largest_delivered = ROCE_MAX(tracker->largest_delivered, delivered);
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
    return (packet->flags & PREPARED_LAST) && take_end_of_reply(engine, requester, packet);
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

/* A full-sized part of the answer to the oldest READ, not its last, and right after the one before.
 */
static inline bool take_part_of_reply(const struct roce_engine *engine, struct half *half,
                                      const struct roce_prepared *packet)
{
    if (!half->peer || half->habit != packet->habit || !half->has_data || !half->peer->steady ||
        habit_port(packet->habit) != half->source_port || packet->payload != half->mtu ||
        half->mtu_unseen || !half->mtu || !is_untroubled(engine, half))
        return false;

    struct tracker *tracker = &half->peer->tracker;
    const struct sent *read = window_at(&tracker->window, 0);
    int64_t psn = tracker->acknowledged;

    if (psn_on_wire((psn ^ packet->psn) | ((half->response_psn + 1) ^ packet->psn)) ||
        read->flags || psn - !(traits_of(packet->opcode) & ROCE_OP_FIRST) < read->psn ||
        psn + 1 >= sent_end(read) || !is_in_time(tracker, packet))
        return false;
    count_packet(half, packet);
    acknowledge_through(tracker, psn, packet->time_ns, packet->payload);
    half->response_psn = packet->psn;
    return true;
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

#endif
