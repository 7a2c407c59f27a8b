/* Placing a request packet in its PSN space: in order, after a gap, late, or sent again. */
#include "in_order.h"
#include "store/hash.h"

void tracker_start(struct tracker *tracker, int64_t psn)
{
    tracker->phase = PHASE_TRACKING;
    tracker->first = tracker->lowest = tracker->finished = tracker->acknowledged = tracker->next =
        psn;
    tracker->resent_until = INT64_MIN;
}

uint32_t request_hash(const struct roce_packet *packet)
{
    uint64_t hash = hash_add(packet->opcode, packet->virtual_address);

    hash = hash_add(hash, (uint64_t)packet->rkey << 32 | packet->dma_length);
    return (uint32_t)hash_add(hash, packet->payload_length);
}

static void start(const struct step *step, struct tracker *tracker)
{
    int64_t psn = step->packet->psn;
    int32_t ahead = psn_distance(tracker->next, psn);
    enum tracker_phase phase = tracker->phase;

    tracker_start(tracker,
                  phase == PHASE_ANNOUNCED && ahead >= 0 && ahead < HINT_REACH ? psn - ahead : psn);
    if (phase == PHASE_ACKNOWLEDGED && ahead < 0 && ahead > -HINT_REACH &&
        elapsed(tracker->response_ns, step->now_ns) < MIRROR_SKEW_NS)
        tracker->acknowledged = psn - ahead;
    tracker->first_ns = tracker->clock_ns = step->now_ns;
    if (psn == tracker->first)
        tracker->first_hash = request_hash(step->packet);
}

/* A capture that starts mid-flow may see a PSN from before its first, while that is in flight. */
void tracker_reach_back(struct tracker *tracker, int64_t psn)
{
    if (psn >= tracker->lowest || tracker->acknowledged > tracker->lowest ||
        tracker->finished > tracker->lowest)
        return;
    tracker->lowest = tracker->finished = tracker->acknowledged = psn;
}

static void on_new(struct step *step, struct half *half, int64_t psn)
{
    const struct roce_packet *packet = step->packet;
    struct tracker *tracker = tracker_of(half);
    struct request request = request_of(step);
    struct bytes_due due = write_bytes_due(&tracker->grammar, request);
    bool legal = request_is_legal(half, request, due) &&
                 (packet->payload_length + packet->pad) % PAYLOAD_ALIGNMENT == 0;
    bool regular = legal && tracker->grammar.follows && !step->damaged && half->mtu &&
                   !(packet->flags & ROCE_PACKET_HEADERS_CUT);

    if (!legal && !step->damaged)
        conformance_explain(step, half);
    append_request(step, half, request, psn, legal ? write_left_after(request, due) : 0);
    if (!regular)
        tracker->regular_from = tracker->next;
}

static void on_ahead(struct step *step, struct half *half, int64_t psn)
{
    struct tracker *tracker = tracker_of(half);
    uint32_t missing = (uint32_t)(psn - tracker->next);

    /* That a READ bridges the gap is only likely. */
    tracker->grammar.follows = false;
    if (tracker_stretch_read(half, psn))
        return;
    tracker->had_gap = true;
    if (is_foreign(tracker, tracker->next, psn))
        return;
    struct tracker_cold *cold = tracker_make_cold(step, half);
    if (cold)
        cold->gaps[cold->gap_count++ % RECENT_GAPS] =
            (struct recent_gap){psn_on_wire(tracker->next), missing};
    step->flags |= ROCE_VERDICT_GAP;
    if (step->verdict)
        step->verdict->gap = missing;
    step_publish_sequence(step, half, ROCE_EVENT_GAP,
                          (struct roce_sequence_event){psn_on_wire(tracker->next), missing, 0});
}

static void count_late(struct step *step, struct half *half)
{
    step->flags |= ROCE_VERDICT_OUT_OF_ORDER;
    sighting_add(&step_cold(step, half)->late, 1, step->frame, step->now_ns);
}

static void fill_hole(struct step *step, struct half *half, int64_t psn, uint32_t span,
                      const struct sent *following)
{
    struct tracker *tracker = tracker_of(half);
    uint32_t message = following ? following->message : tracker->messages_begun;
    enum filler filler =
        half_is_reliable(half) ? recovery_classify_filler(step, half, psn, following) : FILLER_LATE;

    tracker->had_gap = true;
    step->refills = filler == FILLER_RESEND;
    if (filler == FILLER_RESEND)
        recovery_on_resend(step, half, psn, span, true);
    else if (filler == FILLER_LATE)
        count_late(step, half);
    if (following && (filler == FILLER_LATE || filler == FILLER_UNDECIDED))
        note_overtakers(step, half, psn, following);

    struct sent *sent = tracker_make_room(step, half, psn);
    if (!sent)
        return;
    record_request(step, half, request_of(step), sent, psn, message);
    sent->flags |= filler == FILLER_RESEND ? SENT_REFILL : SENT_LATE;
    sent->round = recovery_or_none(half)->round;
    if (span > 1 && sent != window_newest(&tracker->window))
        tracker_set_span(tracker, sent, span);
}

static void on_resend(struct step *step, struct half *half, int64_t psn, uint32_t span)
{
    struct tracker *tracker = tracker_of(half);
    struct sent *unfinished = window_find(&tracker->window, psn);
    bool straggler = recovery_on_resend(step, half, psn, span, false);

    if (step_wants_relations(step))
        relate_to_request(step, half, ROCE_RELATION_RESENDS, psn, ROCE_UNKNOWN);
    if (!unfinished)
        return;
    if ((unfinished->flags & SENT_DAMAGED) && unfinished->psn == psn) {
        tracker->awaiting_reply -= (traits_of(unfinished->opcode) & ROCE_OP_NEEDS_REPLY) != 0;
        tracker->bytes_in_flight -= sent_bytes(unfinished);
        record_request(step, half, request_of(step), unfinished, psn, unfinished->message);
        tracker_set_span(tracker, unfinished, span);
        unfinished->flags |= SENT_REFILL;
    }
    unfinished->round = recovery_or_none(half)->round;
    unfinished->flags = (uint8_t)((unfinished->flags & ~SENT_LATE) | (straggler ? SENT_LATE : 0));
}

/* In a capture's first moments, an earlier PSN may as well be a late packet or a copy. */
static bool may_be_from_before(const struct step *step, const struct half *half, int64_t psn)
{
    const struct recovery *recovery = recovery_or_none(half);
    const struct shard *shard = step->shard;

    return psn < tracker_of(half)->first && !nak_is_pending(recovery) && !recovery->has_episode &&
           elapsed(shard->timeline->start_ns, step->now_ns) < shard->options->min_timeout_ns;
}

static void on_behind(struct step *step, struct half *half, int64_t psn)
{
    struct tracker *tracker = tracker_of(half);
    uint32_t span = span_of(half, step->packet->opcode, step->packet->dma_length);

    if (half_is_reliable(half))
        tracker_reach_back(tracker, psn);

    const struct sent *following = window_from(&tracker->window, psn);
    if (psn >= tracker->finished && (!following || following->psn > psn))
        fill_hole(step, half, psn, span, following);
    else if (!half_is_reliable(half))
        count_late(step, half);
    else if (!may_be_from_before(step, half, psn) && !conformance_psn_reused(step, half, psn))
        on_resend(step, half, psn, span);
    tracker->regular_from = tracker->next;
}

void tracker_on_request(struct step *step, struct half *half)
{
    struct tracker *tracker = tracker_make(step, half);

    step->refills = false;
    if (!tracker)
        return;
    if (tracker->phase != PHASE_TRACKING)
        start(step, tracker);
    if (tracker->held_up)
        tracker_give_up_requests(step, half);

    int64_t psn = psn_unwrap(tracker->next, step->packet->psn);
    /* A UC sender waits for nothing, so neither a gap nor what queues behind it here is work. */
    if (half->transport == ROCE_TRANSPORT_UC &&
        (psn > tracker->next || (tracker->held_up && !tracker->grammar.open_verb)))
        tracker->clock_ns = step->now_ns;
    if (psn < tracker->next) {
        on_behind(step, half, psn);
        tracker_tick(step, half, half);
    } else {
        tracker_tick(step, half, half);
        if (psn > tracker->next)
            on_ahead(step, half, psn);
        if (tracker->held_up)
            tracker_give_up_replies(step, half);
        on_new(step, half, psn);
    }

    /* Without ACKs, a packet is finished as soon as it has been seen. */
    if (half->transport == ROCE_TRANSPORT_UC)
        tracker->acknowledged = tracker->next;
    if (tracker->acknowledged > psn)
        tracker_finish_acknowledged(step, half);
    if (step->verdict)
        tracker_fill_verdict(step->verdict, half, psn);
}
