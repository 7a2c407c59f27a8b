/* The short cut for the next SEND, WRITE or READ of a steady half. */
#ifndef ENGINE_SHORT_CUT_REQUESTS_H
#define ENGINE_SHORT_CUT_REQUESTS_H

#include "short_cut/common.h"
#include "track/record.h"

__attribute__((noinline)) static void book_pauses(struct roce_engine *engine, struct half *half,
                                                  const struct roce_prepared *packet)
{
    struct step step = step_of(engine, packet);

    pauses_hold_up(&step, half, half, tracker_is_busy(&half->tracker));
}

static inline bool request_is_next(const struct roce_engine *engine, const struct half *half,
                                   const struct roce_prepared *packet)
{
    const struct tracker *tracker = &half->tracker;
    const struct role *role = &engine->roles[packet->opcode];

    return half->habit == packet->habit && half->steady &&
           !psn_on_wire(tracker->next ^ packet->psn) && is_in_time(tracker, packet) &&
           engine->roles[tracker->grammar.last_opcode].leaves == role->continues &&
           !(half->watch & role->traits) &&
           (ROCE_LIKELY(packet->psn % (1 << PSN_BUCKET_BITS)) || half->peer);
}

static inline bool has_room(struct roce_engine *engine, struct half *half)
{
    const struct window *window = &half->tracker.window;

    if (ROCE_LIKELY(window->count < window->capacity))
        return true;
    engine->detours += window_is_full(window);
    return tracker_make_room(engine, half);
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

    if (!request_is_next(engine, half, packet) || !half->peer || packet->payload ||
        !has_room(engine, half))
        return false;
    grammar_advance(&tracker->grammar, packet->opcode, 0, packet->dma_length, false);
    tracker->bytes_in_flight += packet->dma_length;
    tracker->awaiting_reply++;
    append_request(engine, half, packet, read_span(packet->dma_length, half->mtu));
    return true;
}

#endif
