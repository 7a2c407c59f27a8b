/* The in-order step: a request that is seen for the first time, on the fast path or the slow. */
#ifndef RC_IN_ORDER_H
#define RC_IN_ORDER_H

#include "conformance.h"

ROCE_INLINE void fill_sent(struct sent *restrict sent, const struct prepared *restrict packet,
                           int64_t psn, uint32_t message, uint8_t flags)
{
    sent->time_ns = packet->time_ns;
    sent->frame = packet->frame;
    sent->address = packet->address;
    sent->dma_length = packet->dma_length;
    sent->rkey = packet->rkey;
    sent->psn = psn;
    sent->payload = packet->payload;
    sent->ip_id = packet->ip_id;
    sent->opcode = packet->opcode;
    sent->flags = flags;
    sent->round = 0;
    sent->span = 1;
    sent->message = message;
}

/* Returns the PSNs that the request uses. */
ROCE_INLINE uint32_t record_request(struct step *step, struct half *half, struct request request,
                                    struct sent *sent, int64_t psn, uint32_t message)
{
    const struct prepared *packet = request.packet;
    struct tracker *tracker = tracker_of(half);
    uint32_t span = 1;

    fill_sent(sent, packet, psn, message, request.damaged ? SENT_DAMAGED : 0);
    if (ROCE_UNLIKELY(request.role.traits & ROCE_OP_NEEDS_REPLY)) {
        bool is_read = verb_of(packet->opcode) == ROCE_VERB_READ;

        span = sent->span = span_of(half, packet->opcode, packet->dma_length);
        sent->flags |= is_read && (packet->flags & PREPARED_RETH_CUT) ? SENT_UNSIZED : 0;
        tracker->awaiting_reply++;
        if (is_read)
            tracker->last_read =
                (struct last_read){packet->psn, (uint32_t)packet->address, packet->dma_length};
        tracker->bytes_in_flight += sent_bytes(sent);
    } else {
        tracker->bytes_in_flight += packet->payload;
    }
    if (ROCE_UNLIKELY(half->watch & request.role.traits))
        step_tell_request(step, half);
    return span;
}

/* `write_left` is what a WRITE's RETH leaves to come after this packet, or 0. */
ROCE_INLINE void append_request(struct step *step, struct half *half, struct request request,
                                int64_t psn, uint32_t write_left)
{
    struct tracker *tracker = tracker_of(half);
    struct window *window = &tracker->window;
    struct grammar *grammar = &tracker->grammar;
    struct sent *sent;

    if (!request.role.continues || !grammar->open_verb)
        tracker->messages_begun++;
    grammar->write_left = write_left;
    grammar->last_opcode = request.packet->opcode;
    grammar->open_verb = request.role.leaves;
    grammar->follows = !request.damaged;

    if (ROCE_LIKELY(window_tail_covers(window, psn) && window->count < WINDOW_PACKETS_UNPAIRED))
        sent = window_put_in(window, window->tail, psn);
    else
        sent = tracker_make_room(step, half, psn);
    if (ROCE_UNLIKELY(!sent)) {
        /* The fast path counts on a regular message having all its packets in the window. */
        tracker->next = tracker->regular_from = ROCE_MAX(tracker->next, psn + 1);
        return;
    }
    roce_prefetch_for_writing(sent + 2);
    tracker->next = psn + record_request(step, half, request, sent, psn, tracker->messages_begun);
    if (step->verdict)
        step->verdict->message = sent->message;
}

ROCE_INLINE uint32_t write_left_after(struct request request, struct bytes_due due)
{
    return due.known ? due.bytes - request.packet->payload : 0;
}

#endif
