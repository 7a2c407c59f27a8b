/* Placing a request packet in its PSN space: in order, after a gap, late, or sent again. */
#include "findings/conformance.h"
#include "state.h"
#include "store/hash.h"
#include "track/record.h"

/* A first request further than this from the hinted PSN shows that the hint was about another. */
#define HINT_REACH 4096

void tracker_start(struct tracker *tracker, int64_t psn)
{
    tracker->started = true;
    tracker->first = tracker->lowest = tracker->finished = tracker->acknowledged = tracker->next =
        psn;
    tracker->resent_until = INT64_MIN;
}

uint32_t request_signature(const struct roce_packet *packet)
{
    uint64_t hash = hash_add(packet->opcode, packet->virtual_address);

    hash = hash_add(hash, (uint64_t)packet->rkey << 32 | packet->dma_length);
    return (uint32_t)hash_add(hash, packet->payload_length);
}

static void start(const struct step *step, struct half *half)
{
    struct tracker *tracker = &half->tracker;
    int64_t psn = step->packet->psn;
    int32_t ahead = psn_distance(tracker->next, psn);

    if (tracker->hint == HINT_STARTING_PSN && ahead >= 0 && ahead < HINT_REACH)
        tracker_start(tracker, psn - ahead);
    else
        tracker_start(tracker, psn);
    if (tracker->hint == HINT_ACKNOWLEDGED && ahead < 0 && ahead > -HINT_REACH &&
        elapsed(tracker->response_ns, step->now_ns) < MIRROR_SKEW_NS)
        tracker->acknowledged = psn - ahead;
    tracker->first_ns = tracker->clock_ns = step->now_ns;
    if (psn == tracker->first)
        tracker->first_signature = request_signature(step->packet);
    pairing_note_requester(half, step->packet->psn);
}

/* A capture that starts mid-flow may see a PSN from before its first, while that is in flight. */
void tracker_reach_back(struct tracker *tracker, int64_t psn)
{
    if (psn >= tracker->lowest || tracker->acknowledged > tracker->lowest ||
        tracker->finished > tracker->lowest)
        return;
    tracker->lowest = tracker->finished = tracker->acknowledged = psn;
}

/* Until the MTU is known, a READ is taken to use the fewest PSNs that it can. */
static uint32_t span_of(const struct half *half, uint8_t opcode, uint32_t dma_length)
{
    if (ROCE_LIKELY(roce_opcodes[opcode].verb != ROCE_VERB_READ))
        return 1;
    return read_span(dma_length, half->mtu ? half->mtu : MTU_MAX);
}

void tracker_set_span(struct tracker *tracker, uint32_t index, uint32_t span)
{
    struct sent *sent = window_at(&tracker->window, index);

    if (index + 1 < tracker->window.count) {
        sent->span =
            (uint32_t)ROCE_MIN(span, window_at(&tracker->window, index + 1)->psn - sent->psn);
    } else {
        sent->span = span;
        tracker->next = sent_end(sent);
    }
}

void tracker_set_mtu(struct half *half, uint16_t mtu)
{
    struct tracker *tracker = &half->tracker;

    half->mtu = mtu;
    tracker->regular_from = tracker->next;
    for (uint32_t i = 0; tracker->awaiting_reply && i < tracker->window.count; i++) {
        const struct sent *sent = window_at(&tracker->window, i);

        if (!(sent->flags & SENT_UNSIZED))
            tracker_set_span(tracker, i, span_of(half, sent->opcode, sent->dma_length));
    }
}

void tracker_infer_mtu(struct half *half, uint16_t mtu)
{
    for (unsigned end = 0; end < 2 && half && mtu; end++, half = half->peer) {
        if (!half->mtu) {
            tracker_set_mtu(half, mtu);
            half->mtu_unseen = true;
        }
    }
}

/* A READ that is resumed skips as many MTUs as PSNs, and must not pass for the next request. */
static void learn_from_resumed_read(const struct roce_packet *packet, struct half *half)
{
    const struct window *window = &half->tracker.window;
    int64_t psn = psn_unwrap(half->tracker.next, packet->psn);
    uint32_t after = window_after(window, psn);
    const struct sent *read = after ? window_at(window, after - 1) : NULL;

    if (read && read->opcode == packet->opcode && read->rkey == packet->rkey &&
        read->dma_length > packet->dma_length &&
        read->address + read->dma_length == packet->virtual_address + packet->dma_length)
        tracker_infer_mtu(half, mtu_of(read->dma_length - packet->dma_length, psn - read->psn));
}

/* Whether the last request is a READ that some MTU would make end just before `psn`. */
static bool read_may_reach(const struct half *half, int64_t psn)
{
    const struct window *window = &half->tracker.window;
    const struct sent *last = window->count ? window_at(window, window->count - 1) : NULL;

    if (!last || roce_opcodes[last->opcode].verb != ROCE_VERB_READ)
        return false;
    if (last->flags & SENT_UNSIZED)
        return true;
    for (unsigned mtu = MTU_MIN; !half->mtu && mtu <= MTU_MAX; mtu *= 2) {
        if (last->psn + packets_for(last->dma_length, mtu) == psn)
            return true;
    }
    return false;
}

static inline void record(struct step *step, struct half *half, struct sent *sent, int64_t psn,
                          uint32_t message)
{
    const struct roce_packet *packet = step->packet;
    bool unsized = (packet->flags & ROCE_PACKET_HEADERS_CUT) &&
                   roce_opcodes[packet->opcode].verb == ROCE_VERB_READ;

    record_packet(sent, step->prepared, step->frame, psn,
                  span_of(half, packet->opcode, packet->dma_length), message);
    sent->flags = (step->damaged ? SENT_DAMAGED : 0) | (unsized ? SENT_UNSIZED : 0);
    half->tracker.awaiting_reply += (step->traits & ROCE_OP_NEEDS_REPLY) != 0;
    half->tracker.bytes_in_flight += sent_bytes(sent);
    if (ROCE_UNLIKELY(half->watch & step->traits))
        storage_request(step, half);
}

static inline void on_new(struct step *step, struct half *half, int64_t psn)
{
    struct tracker *tracker = &half->tracker;

    conformance_request(step, half);
    tracker->messages_begun += (step->traits & ROCE_OP_FIRST) || !tracker->mid_message;
    tracker->mid_message = !(step->traits & ROCE_OP_LAST);
    if (ROCE_UNLIKELY(tracker->window.count == tracker->window.capacity) &&
        !tracker_make_room(step->engine, half)) {
        tracker->next = psn + 1;
        return;
    }

    struct sent *sent = window_append(&tracker->window);

    record(step, half, sent, psn, tracker->messages_begun);
    tracker->next = sent_end(sent);
    if (step->verdict)
        step->verdict->message = sent->message;
}

static void on_ahead(struct step *step, struct half *half, int64_t psn)
{
    struct tracker *tracker = &half->tracker;

    if (read_may_reach(half, psn)) {
        uint32_t last = tracker->window.count - 1;

        tracker_set_span(tracker, last, (uint32_t)(psn - window_at(&tracker->window, last)->psn));
        tracker->grammar.follows = false; /* it is only likely */
        return;
    }
    step->flags |= ROCE_VERDICT_GAP;
    if (step->verdict)
        step->verdict->gap = (uint32_t)(psn - tracker->next);
    tracker->had_gap = true;
    tracker->grammar.follows = false;
}

static void count_late(struct step *step, struct half *half)
{
    step->flags |= ROCE_VERDICT_OUT_OF_ORDER;
    sighting_add(&half_trouble(step->engine, half)->late, 1, step->frame, step->now_ns);
}

static void fill_hole(struct step *step, struct half *half, int64_t psn, uint32_t span)
{
    struct tracker *tracker = &half->tracker;
    struct window *window = &tracker->window;
    uint32_t index = window_after(window, psn);
    const struct sent *following = index < window->count ? window_at(window, index) : NULL;
    uint32_t message = following ? following->message : tracker->messages_begun;
    bool reliable = is_reliable(half->transport);
    bool late = !reliable || recovery_is_late(step, half, psn, following);

    tracker->had_gap = true;
    if (!late)
        recovery_resend(step, half, psn, span, true);
    else if (!reliable || psn >= tracker->acknowledged) /* else the mirror was late, not it */
        count_late(step, half);

    if (window->count == window->capacity && !tracker_make_room(step->engine, half))
        return;
    if (psn < tracker->finished)
        return;
    index = window_after(window, psn);

    struct sent *sent = window_insert(window, index);

    record(step, half, sent, psn, message);
    sent->flags |= late ? SENT_LATE : SENT_REFILL;
    sent->round = half_troubles(half)->recovery.round;
    if (index + 1 < window->count)
        tracker_set_span(tracker, index, span);
}

static void on_resend(struct step *step, struct half *half, int64_t psn, uint32_t span)
{
    struct tracker *tracker = &half->tracker;
    struct sent *unfinished = window_find(&tracker->window, psn);

    bool straggler = recovery_resend(step, half, psn, span, false);
    if (step_wants_links(step)) {
        const struct sent *original = window_recall(&tracker->window, psn);

        if (original)
            step_relate(step, half, ROCE_RELATION_RESENDS, original->frame, ROCE_UNKNOWN);
        if (original && step->verdict)
            step->verdict->message = original->message;
    }
    if (unfinished && (unfinished->flags & SENT_DAMAGED) && unfinished->psn == psn) {
        tracker->awaiting_reply -= (traits_of(unfinished->opcode) & ROCE_OP_NEEDS_REPLY) != 0;
        tracker->bytes_in_flight -= sent_bytes(unfinished);
        record(step, half, unfinished, psn, unfinished->message);
        tracker_set_span(tracker, window_after(&tracker->window, psn) - 1, span);
        unfinished->flags |= SENT_REFILL;
    }
    if (unfinished) {
        unfinished->round = half_troubles(half)->recovery.round;
        unfinished->flags =
            (uint8_t)((unfinished->flags & ~SENT_LATE) | (straggler ? SENT_LATE : 0));
    }
}

/* In a capture's first moments, an earlier PSN may be a late packet or a copy, as well as a resend.
 */
static bool may_be_from_before(const struct step *step, const struct half *half, int64_t psn)
{
    const struct recovery *recovery = &half_troubles(half)->recovery;

    return psn < half->tracker.first && !recovery->nak.waiting && !recovery->episode.open &&
           elapsed(step->engine->capture.first_ns, step->now_ns) <
               step->engine->options.min_timeout_ns;
}

static void on_behind(struct step *step, struct half *half, int64_t psn)
{
    struct tracker *tracker = &half->tracker;
    uint32_t span = span_of(half, step->packet->opcode, step->packet->dma_length);

    if (is_reliable(half->transport))
        tracker_reach_back(tracker, psn);
    if (psn >= tracker->finished && !window_find(&tracker->window, psn))
        fill_hole(step, half, psn, span);
    else if (!is_reliable(half->transport))
        count_late(step, half);
    else if (!may_be_from_before(step, half, psn))
        on_resend(step, half, psn, span);
}

void tracker_request(struct step *step, struct half *half)
{
    struct tracker *tracker = &half->tracker;

    if (ROCE_UNLIKELY(!tracker->started))
        start(step, half);
    if (ROCE_UNLIKELY(!half->mtu) && roce_opcodes[step->packet->opcode].verb == ROCE_VERB_READ)
        learn_from_resumed_read(step->packet, half);
    if (ROCE_UNLIKELY(tracker->held_up))
        tracker_give_up_waiting(step->engine, half, step->now_ns);

    int64_t psn = psn_unwrap(tracker->next, step->packet->psn);

    if (ROCE_UNLIKELY(psn < tracker->next)) {
        on_behind(step, half, psn);
        tracker_tick(step, half, half);
    } else {
        tracker_tick(step, half, half);
        if (ROCE_UNLIKELY(psn > tracker->next))
            on_ahead(step, half, psn);
        if (ROCE_UNLIKELY(tracker->held_up))
            tracker_give_up_replies(step->engine, half, step->now_ns);
        on_new(step, half, psn);
    }

    /* Without ACKs, a packet is finished as soon as it has been seen. */
    if (half->transport == ROCE_TRANSPORT_UC)
        tracker->acknowledged = tracker->next;
    if (ROCE_UNLIKELY(tracker->acknowledged > psn))
        tracker_finish_acknowledged(step->engine, half, step->now_ns);
    if (step->verdict) {
        step->verdict->relative_psn = psn < tracker->first ? ROCE_UNKNOWN : psn - tracker->first;
        if (half->peer && is_reliable(half->transport))
            step->verdict->bytes_in_flight = (int64_t)tracker->bytes_in_flight;
    }
}
