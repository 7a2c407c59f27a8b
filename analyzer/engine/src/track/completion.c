/*
 * Turning acknowledged packets into completed work, in PSN order as the application sees it.
 * A hole holds this up until it is filled, or until it is clear that it never will be.
 */
#include "state.h"

/*
 * All windows together stay within this, however much of the capture lacks its ACKs. Halves
 * without a peer may never see one, so they get a smaller share and cannot starve the rest.
 */
#define WINDOW_BUDGET          (40u << 20)
#define UNPAIRED_WINDOW_BUDGET (16u << 20)
#define UNPAIRED_MAX_ORDER     12
#define HISTORY_MIN_ORDER      6

#define MAX_READS_IN_FLIGHT 255 /* CM has one byte for it */

static bool keeps_history(const struct roce_engine *engine)
{
    return engine->options.listener.link != NULL;
}

static void end_message(struct tracker *tracker, struct roce_work *work)
{
    if (tracker->message_verb < ROCE_VERB_COUNT) {
        work[tracker->message_verb].messages++;
        work[tracker->message_verb].bytes += tracker->message_bytes;
    }
    tracker->messages_finished++;
    tracker->message_open = false;
}

static inline void drop_oldest(struct tracker *tracker)
{
    const struct sent *sent = window_at(&tracker->window, 0);

    tracker->awaiting_reply -= (traits_of(sent->opcode) & ROCE_OP_NEEDS_REPLY) != 0;
    tracker->bytes_in_flight -= sent_bytes(sent);
    tracker->finished = sent_end(sent);
    window_pop(&tracker->window, 1);
}

static inline void finish_oldest(struct tracker *tracker, struct roce_work *work)
{
    const struct sent *sent = window_at(&tracker->window, 0);
    const struct roce_opcode *opcode = &roce_opcodes[sent->opcode];

    if (!tracker->message_open || (opcode->traits & ROCE_OP_FIRST)) {
        /* Its last packet was in a hole, and has been acknowledged with the rest. */
        if (ROCE_UNLIKELY(tracker->message_open))
            end_message(tracker, work);
        tracker->message_open = true;
        tracker->message_verb = opcode->verb;
        tracker->message_length = sent->dma_length;
        tracker->message_bytes = 0;
    }
    tracker->message_bytes += sent_bytes(sent);
    if (opcode->traits & ROCE_OP_LAST)
        end_message(tracker, work);
    drop_oldest(tracker);
}

/* A WRITE's RETH says how many of its bytes were in packets that the capture does not hold. */
static void bridge_message(struct half *half, uint64_t packets, struct roce_work *work)
{
    struct tracker *tracker = &half->tracker;

    if (!tracker->message_open || tracker->message_bytes >= tracker->message_length)
        return;
    tracker->message_bytes += packets * half->mtu;
    if (tracker->message_bytes >= tracker->message_length) {
        tracker->message_bytes = tracker->message_length;
        end_message(tracker, work);
    }
}

static int64_t end_of_request_hole(const struct tracker *tracker)
{
    return tracker->window.count ? window_at(&tracker->window, 0)->psn : tracker->acknowledged;
}

/* Gives up on the requests from `finished` to `end`, which were never seen. */
static void skip_requests(struct roce_engine *engine, struct half *half, int64_t end,
                          struct roce_work *work)
{
    struct tracker *tracker = &half->tracker;
    struct trouble *trouble = half_trouble(engine, half);
    const struct sent *after = tracker->window.count ? window_at(&tracker->window, 0) : NULL;
    bool delivered = is_reliable(half->transport) && end <= tracker->acknowledged;
    int64_t missing = end - ROCE_MAX(tracker->finished, tracker->first);

    if (missing > 0) {
        sighting_add(delivered ? &trouble->unseen : &trouble->unresolved, (uint64_t)missing,
                     after ? after->frame : trouble->held_frame,
                     after ? after->time_ns : trouble->held_ns);
    }
    bridge_message(half, (uint64_t)(end - tracker->finished), work);
    tracker->finished = end;
    tracker->grammar.has_msn = false;
    if (tracker->next < end) {
        tracker->next = end;
        tracker->grammar.follows = tracker->mid_message = false;
        tracker->had_gap = true;
    }
}

static struct hole *missing_reply(const struct half *half, const struct sent *sent)
{
    if (ROCE_LIKELY(!half->tracker.has_holes))
        return NULL;
    return holes_within(half->trouble->holes, sent->psn, sent_end(sent));
}

/* Gives up on the replies before `psn`, which were never seen. */
static void skip_replies(struct roce_engine *engine, struct half *half, int64_t psn, bool delivered)
{
    struct holes *holes = half->trouble->holes;
    struct trouble *responder = half_trouble(engine, half->peer);
    struct hole first = holes->items[0];

    sighting_add(delivered ? &responder->unseen : &responder->unresolved,
                 holes_drop_before(holes, psn), first.frame, first.time_ns);
}

static void add_work(struct roce_work *sum, const struct roce_work *work)
{
    for (unsigned verb = 0; verb < ROCE_VERB_COUNT; verb++) {
        sum[verb].messages += work[verb].messages;
        sum[verb].bytes += work[verb].bytes;
    }
}

static void finish_spilled(struct half *half)
{
    struct tracker *tracker = &half->tracker;
    struct spill *spill = half->trouble->spill;

    while (tracker->spilled && tracker->acknowledged >= spill[0].until) {
        add_work(tracker->completed, spill[0].work);
        tracker->spilled = spill[1].until > spill[0].until;
        spill[0] = spill[1];
        spill[1] = (struct spill){.until = spill[0].until};
    }
    tracker->grammar.has_msn = false;
}

/* Most packets are in the middle of a message, and only add their bytes to it. */
static inline void finish_middles(struct tracker *tracker)
{
    struct window window = tracker->window;
    int64_t finished = tracker->finished;
    int64_t end = ROCE_MIN(tracker->acknowledged, finished + window.count);
    uint64_t bytes = 0;

    for (; finished < end; finished++) {
        const struct sent *sent = window_at(&window, 0);

        if (sent->psn != finished || (traits_of(sent->opcode) & (ROCE_OP_FIRST | ROCE_OP_LAST)) ||
            sent->payload > tracker->largest_delivered)
            break;
        bytes += sent->payload;
        window_pop(&window, 1);
    }
    tracker->window = window;
    tracker->finished = finished;
    tracker->message_bytes += bytes;
    tracker->bytes_in_flight -= bytes;
}

/* Finishes what it can. True if a hole in the acknowledged PSNs stops it. */
static inline bool finish_up_to_hole(struct half *half)
{
    struct tracker *tracker = &half->tracker;

    while (tracker->finished < tracker->acknowledged) {
        if (!tracker->window.count)
            return true;

        const struct sent *sent = window_at(&tracker->window, 0);

        if (sent->psn != tracker->finished || missing_reply(half, sent))
            return true;
        if (sent_end(sent) > tracker->acknowledged)
            break;
        tracker->largest_delivered = ROCE_MAX(tracker->largest_delivered, sent->payload);
        finish_oldest(tracker, tracker->completed);
        if (tracker->message_open)
            finish_middles(tracker);
    }
    return false;
}

static void hold_up(struct roce_engine *engine, struct half *half, int64_t now_ns)
{
    struct tracker *tracker = &half->tracker;
    struct trouble *trouble = half_trouble(engine, half);
    const struct sent *oldest = tracker->window.count ? window_at(&tracker->window, 0) : NULL;
    struct hole *hole = oldest ? missing_reply(half, oldest) : NULL;

    if (hole && !hole->passed_ns && tracker->acknowledged > sent_end(oldest))
        hole->passed_ns = now_ns;
    if (!tracker->held_up || tracker->finished >= trouble->held_until) {
        trouble->held_until = tracker->acknowledged;
        trouble->held_ns = now_ns;
        trouble->held_frame = engine->last_frame;
    }
    tracker->held_up = half->trouble != NULL;
}

void tracker_finish_acknowledged(struct roce_engine *engine, struct half *half, int64_t now_ns)
{
    struct tracker *tracker = &half->tracker;

    if (ROCE_UNLIKELY(tracker->spilled))
        finish_spilled(half);
    if (ROCE_UNLIKELY(finish_up_to_hole(half)))
        hold_up(engine, half, now_ns);
    else
        tracker->held_up = false;
    if (!tracker->window.count && !keeps_history(engine))
        window_release(&tracker->window, &engine->windows);
}

static bool at_request_hole(const struct tracker *tracker)
{
    return end_of_request_hole(tracker) > tracker->finished;
}

/* An acknowledged request that has not shown up within the mirror's skew is not coming. */
void tracker_give_up_waiting(struct roce_engine *engine, struct half *half, int64_t now_ns)
{
    struct tracker *tracker = &half->tracker;

    while (tracker->held_up && at_request_hole(tracker) &&
           elapsed(half->trouble->held_ns, now_ns) >= MIRROR_SKEW_NS) {
        skip_requests(engine, half,
                      ROCE_MIN(end_of_request_hole(tracker), half->trouble->held_until),
                      tracker->completed);
        tracker_finish_acknowledged(engine, half, now_ns);
    }
}

/*
 * A requester that lacks a reply asks again: at once, or on its timer if it places out of order,
 * and in that case its queue soon fills. One that just goes on and on did get the reply.
 */
void tracker_give_up_replies(struct roce_engine *engine, struct half *half, int64_t now_ns)
{
    struct tracker *tracker = &half->tracker;

    while (tracker->held_up && !at_request_hole(tracker)) {
        const struct sent *oldest = window_at(&tracker->window, 0);
        const struct hole *hole = missing_reply(half, oldest);

        if (!hole || !hole->passed_ns || hole->asked_again ||
            elapsed(hole->passed_ns, now_ns) < (tracker->awaiting_reply > MAX_READS_IN_FLIGHT
                                                    ? recovery_reaction_ns(engine, half)
                                                    : LONGEST_USUAL_TIMEOUT_NS))
            return;
        skip_replies(engine, half, sent_end(oldest), true);
        tracker_finish_acknowledged(engine, half, now_ns);
    }
}

/* No requester gets this far past a reply that it lacks. */
void tracker_make_room_for_hole(struct roce_engine *engine, struct half *half)
{
    const struct holes *holes = half->trouble->holes;

    if (holes_full(holes))
        skip_replies(engine, half, holes->items[0].end, true);
}

static void spill_oldest(struct roce_engine *engine, struct half *half)
{
    struct tracker *tracker = &half->tracker;
    struct spill *spill = half_trouble(engine, half)->spill;

    /* Without a peer, no ACK would have timed it anyway. */
    engine->capture.over_limit[ROCE_LIMIT_REQUESTS] += half->peer != NULL;
    if (!tracker->spilled)
        spill[0] = spill[1] = (struct spill){.until = tracker->finished};
    if (at_request_hole(tracker))
        skip_requests(engine, half, end_of_request_hole(tracker), spill[1].work);
    finish_oldest(tracker, spill[1].work);
    spill[1].until = tracker->finished;
    tracker->spilled = half->trouble != NULL;
}

/* Gives up on whatever hole is first. `delivered` is the verdict on a missing reply. */
static void force_past_hole(struct roce_engine *engine, struct half *half, bool delivered)
{
    struct tracker *tracker = &half->tracker;

    if (at_request_hole(tracker)) {
        skip_requests(engine, half, ROCE_MIN(end_of_request_hole(tracker), tracker->acknowledged),
                      tracker->completed);
        return;
    }
    skip_replies(engine, half, sent_end(window_at(&tracker->window, 0)), delivered);
    if (!delivered)
        drop_oldest(tracker);
}

static bool may_grow(const struct roce_engine *engine, const struct half *half, unsigned order)
{
    size_t budget = half->peer ? WINDOW_BUDGET : UNPAIRED_WINDOW_BUDGET;

    if (keeps_history(engine))
        budget *= 16; /* those windows are larger, and are never released */
    return order <= (half->peer ? WINDOW_MAX_ORDER : UNPAIRED_MAX_ORDER) &&
           engine->windows.used_bytes + (sizeof(struct sent) << order) <= budget;
}

bool tracker_make_room(struct roce_engine *engine, struct half *half)
{
    struct tracker *tracker = &half->tracker;
    struct window *window = &tracker->window;

    if (!window->capacity) {
        unsigned least = keeps_history(engine) ? HISTORY_MIN_ORDER : WINDOW_MIN_ORDER;
        unsigned order = ROCE_MAX(tracker->window_order, least);

        order = may_grow(engine, half, order) ? order : WINDOW_MIN_ORDER;
        return engine_check(engine, window_resize(window, &engine->windows, order));
    }

    unsigned order = (unsigned)__builtin_ctz(window->capacity) + 1;

    if (may_grow(engine, half, order) &&
        engine_check(engine, window_resize(window, &engine->windows, order))) {
        tracker->window_order = (uint8_t)order;
        return true;
    }
    while (finish_up_to_hole(half) && window->count == window->capacity)
        force_past_hole(engine, half, true);
    if (window->count == window->capacity)
        spill_oldest(engine, half);
    return true;
}

/* Whether a requester that lacked the first missing reply would have been seen to ask again. */
static bool reply_was_delivered(const struct roce_engine *engine, const struct half *half)
{
    const struct trouble *trouble = half->trouble;

    if (!trouble || !trouble->holes || !trouble->holes->count)
        return false;

    const struct hole *hole = &trouble->holes->items[0];

    if (hole->asked_again)
        return half->tracker.next > trouble->recovery.episode.sent_until &&
               trouble->recovery.episode.timeouts < 2;
    return elapsed(hole->time_ns, hole->passed_ns ? engine->now_ns : half->last_ns) >=
           recovery_reaction_ns(engine, half);
}

static bool waits_for_resend(const struct half *half, int64_t psn)
{
    const struct recovery *recovery = &half_troubles(half)->recovery;

    return recovery->failed || (recovery->nak.waiting && recovery->nak.suspect.psn >= psn) ||
           (recovery->episode.open && recovery->episode.suspect.psn >= psn);
}

/* Holes beyond the last ACK: nothing says whether the network or the capture lost those. */
static void count_unresolved(struct roce_engine *engine, struct half *half)
{
    const struct tracker *tracker = &half->tracker;
    int64_t expected = ROCE_MAX(tracker->finished, tracker->first);

    for (uint32_t i = 0; i < tracker->window.count; i++) {
        const struct sent *sent = window_at(&tracker->window, i);

        if (sent->psn > expected)
            sighting_add(&half_trouble(engine, half)->unresolved, (uint64_t)(sent->psn - expected),
                         sent->frame, sent->time_ns);
        expected = ROCE_MAX(expected, sent_end(sent));
    }
}

void tracker_close(struct roce_engine *engine, struct half *half)
{
    struct tracker *tracker = &half->tracker;

    while (finish_up_to_hole(half)) {
        bool delivered = reply_was_delivered(engine, half);

        /* The capture ended between an ACK and the requests that the mirror put behind it. */
        if (!tracker->window.count &&
            elapsed(half_troubles(half)->held_ns, engine->now_ns) < MIRROR_SKEW_NS)
            break;

        if (!at_request_hole(tracker) && !delivered &&
            waits_for_resend(half, tracker_unanswered(half)))
            break;
        force_past_hole(engine, half, delivered);
    }
    if (!waits_for_resend(half, tracker_unanswered(half)))
        count_unresolved(engine, half);
    recovery_conclude(engine, half);
    window_release(&tracker->window, &engine->windows);
    tracker->acknowledged = tracker->finished = tracker->next;
    tracker->held_up = tracker->spilled = false;
    tracker->awaiting_reply = 0;
    tracker->bytes_in_flight = 0;
    if (half->trouble && half->trouble->holes)
        half->trouble->holes->count = 0;
}
