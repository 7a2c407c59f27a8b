/*
 * Turning acknowledged packets into completed work, in PSN order as the application sees it.
 * A hole holds this up until it is filled, or until it is clear that it never will be.
 */
#include "tracker.h"

#define MAX_READS_IN_FLIGHT 255 /* CM has one byte for it */

static const struct sent *oldest_or_null(const struct tracker *tracker)
{
    return tracker->window.count ? window_oldest(&tracker->window) : NULL;
}

static void end_message(struct step *step, struct half *half, struct roce_work *work)
{
    struct tracker *tracker = tracker_of(half);
    enum roce_verb verb = verb_of(tracker->finishing.opcode);

    if (verb < ROCE_VERB_COUNT)
        step_complete(step, half, work, verb, tracker->finishing.bytes);
    tracker->messages_finished++;
    tracker->finishing.open = false;
}

static void drop_oldest(struct step *step, struct half *half)
{
    struct tracker *tracker = tracker_of(half);
    const struct sent *sent = window_oldest(&tracker->window);

    if (step->shard->options->remember_originals)
        originals_add(step->shard, tracker, sent);
    tracker->awaiting_reply -= (traits_of(sent->opcode) & ROCE_OP_NEEDS_REPLY) != 0;
    tracker->bytes_in_flight -= sent_bytes(sent);
    tracker->finished = sent_end(sent);
    window_pop_through(&tracker->window, pages_for(step->shard, half), sent->psn, 1);
}

static void finish_oldest(struct step *step, struct half *half, struct roce_work *work)
{
    struct tracker *tracker = tracker_of(half);
    struct finishing *message = &tracker->finishing;
    const struct sent *sent = window_oldest(&tracker->window);
    unsigned traits = traits_of(sent->opcode);

    if (!message->open || (traits & ROCE_OP_FIRST)) {
        /* Its last packet was in a hole, and has been acknowledged with the rest. */
        if (message->open)
            end_message(step, half, work);
        *message = (struct finishing){true,          sent->opcode,     sent->rkey, sent->psn,
                                      sent->address, sent->dma_length, 0};
    }
    message->bytes += sent_bytes(sent);
    if (traits & ROCE_OP_LAST)
        end_message(step, half, work);
    drop_oldest(step, half);
}

/*
 * Most packets are in the middle of a message, and only add their bytes to it. This takes those of
 * the oldest page before `until`, as far as none has more than `largest` bytes.
 */
static void finish_middles(struct step *step, struct half *half, int64_t until, uint16_t largest)
{
    struct tracker *tracker = tracker_of(half);

    if (!tracker->finishing.open || !tracker->window.count ||
        step->shard->options->remember_originals)
        return;
    const struct page *page = window_pages(&tracker->window)[tracker->window.first];
    int64_t end = ROCE_MIN(until, page->base + PAGE_PSNS);
    int64_t psn = tracker->finished;
    uint64_t bytes = 0;

    for (; psn >= page->base && psn < end && page->present >> (psn - page->base) & 1; psn++) {
        const struct sent *sent = &page->slots[psn - page->base];

        if ((traits_of(sent->opcode) & (ROCE_OP_FIRST | ROCE_OP_LAST)) || sent->payload > largest)
            break;
        bytes += sent->payload;
    }
    if (psn == tracker->finished)
        return;
    window_pop_through(&tracker->window, pages_for(step->shard, half), psn - 1,
                       (uint32_t)(psn - tracker->finished));
    tracker->finished = psn;
    tracker->finishing.bytes += bytes;
    tracker->bytes_in_flight -= bytes;
}

/* A WRITE's RETH says how many of its bytes were in packets that the capture does not hold. */
static void bridge_message(struct step *step, struct half *half, uint64_t packets,
                           struct roce_work *work)
{
    struct finishing *message = &tracker_of(half)->finishing;

    if (!message->open || message->bytes >= message->length)
        return;
    message->bytes += packets * half->mtu;
    if (message->bytes >= message->length) {
        message->bytes = message->length;
        end_message(step, half, work);
    }
}

static int64_t end_of_request_hole(const struct tracker *tracker)
{
    return tracker->window.count ? window_oldest(&tracker->window)->psn : tracker->acknowledged;
}

static bool at_request_hole(const struct tracker *tracker)
{
    return end_of_request_hole(tracker) > tracker->finished;
}

/* The packet that showed the first hole. */
static struct moment hole_shown(const struct tracker *tracker)
{
    const struct sent *after = oldest_or_null(tracker);

    if (after)
        return (struct moment){after->time_ns, after->frame};
    return tracker->cold ? (struct moment){tracker->cold->held_ns, tracker->cold->held_frame}
                         : (struct moment){0};
}

/* How many of the missing PSNs from `start` to `end` no packet with an unknown opcode took. */
static int64_t less_foreign(const struct tracker *tracker, int64_t start, int64_t end)
{
    struct tracker_cold *cold = tracker->cold;

    if (!cold || start >= cold->foreign_end || start >= end)
        return end - start;
    uint32_t taken = (uint32_t)ROCE_MIN(cold->foreign, end - start);

    cold->foreign -= taken;
    return end - start - taken;
}

/* Nothing resends what UC loses, so each gap is worth knowing. */
static void locate_gap(struct step *step, struct half *half, struct sighting missing)
{
    struct cold *cold = half->cold;

    if (cold && !cold->gaps)
        cold->gaps = calloc(1, sizeof *cold->gaps);
    if (!cold || !shard_check(step->shard, cold->gaps) || cold->gaps->count == GAPS_LOCATED)
        return;
    cold->gaps->psns[cold->gaps->count] = psn_on_wire(tracker_of(half)->finished);
    cold->gaps->missing[cold->gaps->count++] = missing;
}

/* Gives up on the requests from `finished` to `end`, which were never seen. */
static void skip_requests(struct step *step, struct half *half, int64_t end, struct roce_work *work)
{
    struct tracker *tracker = tracker_of(half);
    struct cold *cold = step_cold(step, half);
    struct moment shown = hole_shown(tracker);
    bool delivered = half_is_reliable(half) && end <= tracker->acknowledged;
    int64_t missing = less_foreign(tracker, ROCE_MAX(tracker->finished, tracker->first), end);

    if (missing > 0)
        sighting_add(delivered ? &cold->unseen : &cold->unresolved, (uint64_t)missing, shown.frame,
                     shown.time_ns);
    if (missing > 0 && !half_is_reliable(half))
        locate_gap(step, half, (struct sighting){(uint64_t)missing, shown.frame, shown.time_ns});
    bridge_message(step, half, (uint64_t)(end - tracker->finished), work);
    tracker->finished = end;
    tracker->grammar.has_msn = false;
    if (tracker->next < end) {
        tracker->next = end;
        tracker->grammar.follows = false;
        tracker->grammar.open_verb = 0;
        tracker->had_gap = true;
    }
}

static struct hole *missing_reply(const struct tracker *tracker, const struct sent *sent)
{
    return sent ? holes_within(holes_of(tracker), sent->psn, sent_end(sent)) : NULL;
}

/* Gives up on the replies before `psn`, which were never seen. */
static void skip_replies(struct step *step, struct half *half, int64_t psn, bool delivered)
{
    struct holes *holes = holes_of(tracker_of(half));
    struct cold *responder = step_cold(step, half->peer);
    struct hole first = holes->items[0];

    sighting_add(delivered ? &responder->unseen : &responder->unresolved,
                 holes_drop_before(holes, psn), first.frame, first.time_ns);
}

static void finish_spilled(struct tracker *tracker)
{
    struct spill *spill = tracker->cold->spill;

    while (tracker->spilled && tracker->acknowledged >= spill[0].until) {
        for (unsigned verb = 0; verb < ROCE_VERB_COUNT; verb++) {
            tracker->work.completed[verb].messages += spill[0].work[verb].messages;
            tracker->work.completed[verb].bytes += spill[0].work[verb].bytes;
        }
        tracker->spilled = spill[1].until > spill[0].until;
        spill[0] = spill[1];
        spill[1] = (struct spill){.until = spill[0].until};
    }
    tracker->grammar.has_msn = false;
}

/* Finishes what it can. True if a hole in the acknowledged PSNs stops it. */
static bool finish_up_to_hole(struct step *step, struct half *half)
{
    struct tracker *tracker = tracker_of(half);

    while (tracker->finished < tracker->acknowledged) {
        const struct sent *sent = oldest_or_null(tracker);

        if (!sent || sent->psn != tracker->finished || missing_reply(tracker, sent))
            return true;
        if (sent_end(sent) > tracker->acknowledged)
            break;
        tracker->largest_delivered = ROCE_MAX(tracker->largest_delivered, sent->payload);
        finish_oldest(step, half, tracker->work.completed);
        finish_middles(step, half, tracker->acknowledged, tracker->largest_delivered);
    }
    return false;
}

static void hold_up(struct step *step, struct half *half)
{
    struct tracker *tracker = tracker_of(half);
    struct tracker_cold *cold = tracker_make_cold(step, half);
    const struct sent *oldest = oldest_or_null(tracker);
    struct hole *hole = missing_reply(tracker, oldest);

    if (!cold)
        return;
    if (hole && !hole->passed_ns && tracker->acknowledged > sent_end(oldest))
        hole->passed_ns = step->now_ns;
    if (!tracker->held_up || tracker->finished >= cold->held_until) {
        cold->held_until = tracker->acknowledged;
        cold->held_ns = step->now_ns;
        cold->held_frame = step->shard->current->frame;
    }
    tracker->held_up = true;
}

void tracker_finish_acknowledged(struct step *step, struct half *half)
{
    struct tracker *tracker = tracker_of(half);

    if (tracker->spilled)
        finish_spilled(tracker);
    if (finish_up_to_hole(step, half))
        hold_up(step, half);
    else
        tracker->held_up = false;
}

/* An acknowledged request that has not shown up within the mirror's skew is not coming. */
void tracker_give_up_requests(struct step *step, struct half *half)
{
    struct tracker *tracker = tracker_of(half);

    while (tracker->held_up && at_request_hole(tracker) &&
           (elapsed(tracker->cold->held_ns, step->now_ns) >= MIRROR_SKEW_NS ||
            is_foreign(tracker, tracker->finished, end_of_request_hole(tracker)))) {
        skip_requests(step, half, ROCE_MIN(end_of_request_hole(tracker), tracker->cold->held_until),
                      tracker->work.completed);
        tracker_finish_acknowledged(step, half);
    }
}

/*
 * A requester that lacks a reply asks again: at once, or on its timer if it places out of order,
 * and in that case its queue soon fills. One that just goes on and on did get the reply.
 */
void tracker_give_up_replies(struct step *step, struct half *half)
{
    struct tracker *tracker = tracker_of(half);

    while (tracker->held_up && tracker->window.count && !at_request_hole(tracker)) {
        const struct sent *oldest = window_oldest(&tracker->window);
        const struct hole *hole = missing_reply(tracker, oldest);

        if (!hole || !hole->passed_ns || hole->asked_again ||
            elapsed(hole->passed_ns, step->now_ns) < (tracker->awaiting_reply > MAX_READS_IN_FLIGHT
                                                          ? longest_reaction_ns(step, half)
                                                          : LONGEST_USUAL_TIMEOUT_NS))
            return;
        skip_replies(step, half, sent_end(oldest), true);
        tracker_finish_acknowledged(step, half);
    }
}

/* Sprayed replies leave many holes for a moment. No requester goes on for long past one. */
void tracker_make_room_for_hole(struct step *step, struct half *half)
{
    struct holes *holes = holes_of(tracker_of(half));
    struct shard *shard = step->shard;

    if (!holes_full(holes))
        return;
    bool may_grow = holes->capacity < HOLES_MAX && shard->held_bytes < SHARD_HELD_BYTES &&
                    elapsed(holes->items[0].time_ns, step->now_ns) < MIRROR_SKEW_NS;
    struct holes *larger = may_grow ? holes_grow(holes, &shard->held_bytes) : NULL;

    if (may_grow && shard_check(shard, larger))
        tracker_of(half)->cold->holes = larger;
    else
        skip_replies(step, half, holes->items[0].end, true);
}

static void spill_oldest(struct step *step, struct half *half)
{
    struct tracker *tracker = tracker_of(half);
    struct tracker_cold *cold = tracker_make_cold(step, half);

    if (!cold) {
        drop_oldest(step, half);
        return;
    }
    /* Without a peer, no ACK would have timed it anyway. */
    step->shard->over_limit[ROCE_LIMIT_REQUESTS] += half->peer != NULL;
    if (!tracker->spilled)
        cold->spill[0] = cold->spill[1] = (struct spill){.until = tracker->finished};
    if (at_request_hole(tracker))
        skip_requests(step, half, end_of_request_hole(tracker), cold->spill[1].work);
    finish_oldest(step, half, cold->spill[1].work);
    cold->spill[1].until = tracker->finished;
    tracker->spilled = true;
}

/* Without ACKs every packet is spilled in the end, which is much quicker a page at a time. */
static void spill_page(struct step *step, struct half *half)
{
    struct tracker *tracker = tracker_of(half);
    const struct window *window = &tracker->window;
    const unsigned page = window->first;
    const int64_t end = window_pages(window)[page]->base + PAGE_PSNS;

    if (page + 1 < window->end)
        roce_prefetch_range(window_pages(window)[page + 1], sizeof(struct page));
    do {
        spill_oldest(step, half);
        if (!tracker->spilled || tracker->acknowledged > tracker->finished)
            return;
        finish_middles(step, half, end, UINT16_MAX);
        tracker->cold->spill[1].until = tracker->finished;
    } while (window->count && window->first == page);
}

/* Gives up on whatever hole is first. `delivered` is the verdict on a missing reply. */
static void force_past_hole(struct step *step, struct half *half, bool delivered)
{
    struct tracker *tracker = tracker_of(half);

    if (at_request_hole(tracker)) {
        skip_requests(step, half, ROCE_MIN(end_of_request_hole(tracker), tracker->acknowledged),
                      tracker->work.completed);
        return;
    }
    skip_replies(step, half, sent_end(window_oldest(&tracker->window)), delivered);
    if (!delivered)
        drop_oldest(step, half);
}

static inline bool has_room(const struct shard *shard, const struct half *half, int64_t psn)
{
    const struct window *window = &tracker_of(half)->window;
    unsigned pages = window->end - window->first;
    size_t budget = half->peer ? SHARD_WINDOW_BYTES : SHARD_WINDOW_BYTES_UNPAIRED;

    if (window->count >= (half->peer ? WINDOW_PACKETS : WINDOW_PACKETS_UNPAIRED))
        return false;
    return pages < WINDOW_PAGES_ASSURED || half->pair->window_pages < PAIR_PAGES_ASSURED ||
           (pages < WINDOW_PAGES && shard->window_pages.used < budget / sizeof(struct page)) ||
           window_has_page_for(window, psn);
}

struct sent *tracker_make_room(struct step *step, struct half *half, int64_t psn)
{
    struct tracker *tracker = tracker_of(half);

    while (!has_room(step->shard, half, psn)) {
        bool at_hole = finish_up_to_hole(step, half);

        if (has_room(step->shard, half, psn))
            break;
        if (at_hole)
            force_past_hole(step, half, true);
        else if (!half->peer && psn >= tracker->next)
            spill_page(step, half);
        else
            spill_oldest(step, half);
    }
    if (psn < tracker->finished)
        return NULL;
    struct sent *sent = window_put(&tracker->window, pages_for(step->shard, half), psn);
    shard_check(step->shard, sent);
    return sent;
}

/* Whether a requester that lacked the first missing reply would have been seen to ask again. */
static bool reply_was_delivered(const struct step *step, const struct half *half)
{
    const struct tracker *tracker = tracker_of(half);
    const struct holes *holes = holes_of(tracker);

    if (!holes || !holes->count)
        return false;
    const struct hole *hole = &holes->items[0];
    const struct recovery *recovery = &tracker->cold->recovery;
    if (hole->asked_again)
        return tracker->next > recovery->rounds.sent_until &&
               episode_timeouts(&recovery->episode) < UNANSWERED_TIMEOUTS;
    return elapsed(hole->time_ns, hole->passed_ns ? step->now_ns : half->last_ns) >=
           longest_reaction_ns(step, half);
}

static bool waits_for_resend(const struct half *half)
{
    const struct recovery *recovery = recovery_or_none(half);
    int64_t psn = tracker_unanswered(tracker_of(half));

    return recovery->state == RECOVERY_FAILED ||
           (nak_is_pending(recovery) && recovery->nak.suspect.psn >= psn) ||
           (recovery->has_episode && recovery->episode.suspect.psn >= psn);
}

/* Holes beyond the last ACK: nothing says whether the network or the capture lost those. */
static void count_unresolved(struct step *step, struct half *half)
{
    const struct tracker *tracker = tracker_of(half);
    int64_t expected = ROCE_MAX(tracker->finished, tracker->first);

    for (const struct sent *sent = oldest_or_null(tracker); sent;
         sent = window_after(&tracker->window, sent->psn)) {
        int64_t missing = less_foreign(tracker, expected, sent->psn);

        if (missing > 0)
            sighting_add(&step_cold(step, half)->unresolved, (uint64_t)missing, sent->frame,
                         sent->time_ns);
        expected = ROCE_MAX(expected, sent_end(sent));
    }
}

void tracker_close(struct step *step, struct half *half)
{
    struct tracker *tracker = tracker_of(half);

    if (!tracker)
        return;
    while (finish_up_to_hole(step, half)) {
        bool delivered = reply_was_delivered(step, half);

        /* The capture ended between an ACK and the requests that the mirror put behind it. */
        if (!tracker->window.count &&
            elapsed(hole_shown(tracker).time_ns, step->now_ns) < MIRROR_SKEW_NS)
            break;
        if (!at_request_hole(tracker) && !delivered && waits_for_resend(half))
            break;
        force_past_hole(step, half, delivered);
    }
    if (tracker->window.count && !waits_for_resend(half))
        count_unresolved(step, half);
    rc_close_episode(step, half);
    window_release(&tracker->window, pages_for(step->shard, half));
    tracker->acknowledged = tracker->finished = tracker->next;
    tracker->held_up = tracker->spilled = false;
    tracker->awaiting_reply = 0;
    tracker->bytes_in_flight = 0;
    if (holes_of(tracker))
        holes_of(tracker)->count = 0;
}
