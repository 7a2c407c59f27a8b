/* The in-order step: a request that is seen for the first time, on the fast path or the slow. */
#ifndef RC_IN_ORDER_H
#define RC_IN_ORDER_H

#include "conformance.h"

static inline void record_request(struct step *step, struct half *half, struct sent *sent,
                                  int64_t psn, uint32_t message)
{
    const struct prepared *packet = step->prepared;
    struct tracker *tracker = tracker_of(half);

    *sent = (struct sent){
        .psn = psn,
        .time_ns = packet->time_ns,
        .frame = packet->frame,
        .address = packet->address,
        .rkey = packet->rkey,
        .dma_length = packet->dma_length,
        .span = 1,
        .message = message,
        .payload = packet->payload,
        .ip_id = packet->ip_id,
        .opcode = packet->opcode,
        .flags = step->damaged ? SENT_DAMAGED : 0,
    };
    if (ROCE_UNLIKELY(step->traits & ROCE_OP_NEEDS_REPLY)) {
        bool is_read = verb_of(packet->opcode) == ROCE_VERB_READ;

        sent->span = span_of(half, packet->opcode, packet->dma_length);
        sent->flags |= is_read && !(packet->flags & PREPARED_HAS_RETH) ? SENT_UNSIZED : 0;
        tracker->awaiting_reply++;
    }
    tracker->bytes_in_flight += sent_bytes(sent);
    if (ROCE_UNLIKELY(half->watch & step->traits))
        step_tell_request(step, half);
}

/* `write_left` is what a WRITE's RETH leaves to come after this packet, or 0. */
__attribute__((always_inline)) static inline void
append_request(struct step *step, struct half *half, int64_t psn, uint32_t write_left)
{
    struct tracker *tracker = tracker_of(half);
    struct window *window = &tracker->window;
    struct grammar *grammar = &tracker->grammar;
    uint8_t opcode = step->prepared->opcode;
    struct sent *sent;

    tracker->messages_begun += ((step->traits & ROCE_OP_FIRST) != 0) | !grammar->open_verb;
    grammar->write_left = write_left;
    grammar->last_opcode = opcode;
    grammar->open_verb = (uint8_t)(verb_code(opcode) & ~mask_if(step->traits & ROCE_OP_LAST));
    grammar->follows = !step->damaged;

    if (ROCE_LIKELY(window_tail_covers(window, psn) && window->count < WINDOW_PACKETS_UNPAIRED))
        sent = window_put_in(window, window->tail, psn);
    else
        sent = tracker_make_room(step, half, psn);
    if (ROCE_UNLIKELY(!sent)) {
        tracker->next = ROCE_MAX(tracker->next, psn + 1);
        return;
    }
    record_request(step, half, sent, psn, tracker->messages_begun);
    tracker->next = sent_end(sent);
    if (step->verdict)
        step->verdict->message = sent->message;
}

static inline uint32_t write_left_after(const struct prepared *packet, struct bytes_due due)
{
    return (due.bytes - packet->payload) & mask_if(due.known);
}

#endif
