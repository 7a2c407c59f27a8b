/* The tracker's life, and the operations by which the rest of the engine reaches it. */
#include "tracker.h"

const struct tracker *tracker_or_none(const struct half *half)
{
    static const struct tracker none;

    return half->work && half->ops == &rc_ops ? tracker_of(half) : &none;
}

const struct recovery *recovery_or_none(const struct half *half)
{
    static const struct recovery none;
    const struct tracker_cold *cold = tracker_or_none(half)->cold;

    return cold ? &cold->recovery : &none;
}

struct tracker *tracker_make(const struct step *step, struct half *half)
{
    struct slab *trackers = &step->shard->trackers;
    uint32_t slot;

    if (half->work)
        return tracker_of(half);
    trackers->object_size = sizeof(struct tracker);
    struct tracker *tracker = slab_take(trackers, &slot);
    if (!shard_check(step->shard, tracker))
        return NULL;
    tracker->slot = slot;
    half->work = &tracker->work;
    list_push(&half_path(half)->trackers, &tracker->on_path);
    return tracker;
}

struct tracker_cold *tracker_make_cold(const struct step *step, struct half *half)
{
    struct tracker *tracker = tracker_of(half);

    if (!tracker->cold && step_cold(step, half) == half->cold) {
        tracker->cold = calloc(1, sizeof *tracker->cold);
        shard_check(step->shard, tracker->cold);
    }
    tracker->wary = true;
    return tracker->cold;
}

void tracker_book_pauses(struct step *step, struct half *requester, struct half *sender)
{
    struct tracker *tracker = tracker_of(requester);
    bool busy = tracker_is_busy(tracker);
    int64_t waited = book_pauses(step, requester, sender, tracker->clock_ns, busy);

    add_time(&tracker->paused_ns, waited);
    add_time(&tracker->busy_ns, busy ? 0 : waited);
}

bool rc_is_requester(const struct half *half)
{
    return tracker_or_none(half)->phase == PHASE_TRACKING;
}

bool rc_is_next(const struct half *half, uint32_t psn)
{
    return rc_is_requester(half) && psn_on_wire(tracker_of(half)->next) == psn;
}

bool rc_is_behind(const struct half *half, uint32_t psn)
{
    return rc_is_requester(half) && psn_distance(tracker_of(half)->next, psn) < 0;
}

uint64_t rc_round_frame(const struct half *half)
{
    return recovery_or_none(half)->episode.round_frame;
}

void rc_announce_psn(const struct step *step, struct half *half, uint32_t psn)
{
    struct tracker *tracker = tracker_make(step, half);

    if (tracker && tracker->phase != PHASE_TRACKING) {
        tracker->phase = PHASE_ANNOUNCED;
        tracker->next = psn;
    }
}

void rc_note_foreign(const struct step *step, struct half *half)
{
    if (!rc_is_requester(half))
        return;
    int64_t psn = psn_unwrap(tracker_of(half)->next, step->packet->psn);
    int64_t ahead = psn - tracker_of(half)->next;
    struct tracker_cold *cold =
        ahead >= 0 && ahead < HINT_REACH ? tracker_make_cold(step, half) : NULL;

    if (cold && psn >= cold->foreign_end) {
        cold->foreign = (cold->foreign_end > tracker_of(half)->finished ? cold->foreign : 0) + 1;
        cold->foreign_end = psn + 1;
    }
}

static void count_nak(struct step *step, struct half *half, const struct response *nak)
{
    struct cold *cold = step_cold(step, half);

    if (roce_syndrome_kind(nak->syndrome) == ROCE_SYNDROME_RNR) {
        step->flags |= ROCE_VERDICT_NAK_RNR;
        cold->nak_rnr_sent++;
    } else if (response_is_fatal(nak)) {
        step->flags |= ROCE_VERDICT_NAK_FATAL;
        cold->nak_fatal_sent++;
    } else {
        step->flags |= ROCE_VERDICT_NAK_SEQUENCE;
        cold->nak_sequence_sent++;
    }
    half->pair->disturbed_ns = step->now_ns;
    step_publish_sequence(step, half->peer, ROCE_EVENT_NAK,
                          (struct roce_sequence_event){nak->psn, 0, nak->syndrome});
}

static void on_response(struct step *step, struct half *half)
{
    struct response response = response_of(step->packet);

    if (response.may_be_nak)
        half_path(half)->may_hide_naks = true;
    if (response_is_nak(&response))
        count_nak(step, half, &response);
    if (half->peer)
        rc_apply_response(step, half->peer, &response);
    if (half->has_responded && response_is_ack(&response) && response.psn == half->response_psn)
        step_cold(step, half)->repeated_ack_ns = step->now_ns;
    if (!half->has_responded || psn_distance(half->response_psn, response.psn) > 0)
        half->response_psn = response.psn;
    half->has_responded = true;
}

static void on_packet(struct step *step, struct half *half)
{
    tracker_follow_mtu(step, half);
    if (step->traits & ROCE_OP_REQUEST)
        tracker_on_request(step, half);
    else if (response_is_usable(step->packet))
        on_response(step, half);
    if (step->flags & ROCE_VERDICT_RETRANSMISSION)
        step_tell_resend(step, half);
}

static void advance(struct step *step, struct half *half)
{
    if (!tracker_or_none(half)->cold)
        return;
    tracker_give_up_requests(step, half);
    recovery_conclude_if_quiet(step, half);
}

static void release(struct shard *shard, struct half *half)
{
    struct tracker *tracker = tracker_of(half);

    window_release(&tracker->window, pages_for(shard, half));
    list_remove(&tracker->on_path);
    holes_free(holes_of(tracker), &shard->held_bytes);
    free(cold_or_none(half)->gaps);
    free(tracker->cold);
    free(tracker->originals);
    slab_give(&shard->trackers, tracker->slot);
}

static void on_snapshot(struct step *step, struct half *half)
{
    if (half->cold && recovery_or_none(half)->has_episode)
        recovery_report(step, half, true);
}

static void count(const struct half *half, struct roce_counters *counters)
{
    const struct episode *open = &recovery_or_none(half)->episode;

    counters->retransmitted_packets += open->resent_packets;
    counters->retransmitted_bytes += open->resent_bytes;
    counters->timeouts += episode_timeouts(open);
}

static int64_t take(int64_t *left, int64_t wanted)
{
    int64_t taken = ROCE_MIN(*left, ROCE_MAX(wanted, 0));

    *left -= taken;
    return taken;
}

static void divide_time(const struct tracker *tracker, int64_t duration, int64_t *time_ns)
{
    int64_t left = duration;

    time_ns[ROCE_TIME_RNR] = time_ns[ROCE_TIME_RECOVERING] = 0;
    if (tracker->cold) {
        struct recovery recovery = tracker->cold->recovery;

        recovery_account(&recovery);
        time_ns[ROCE_TIME_RNR] = take(&left, recovery.rnr_ns);
        time_ns[ROCE_TIME_RECOVERING] = take(&left, recovery.recovering_ns);
    }
    time_ns[ROCE_TIME_PAUSED] = take(&left, tracker->paused_ns);
    time_ns[ROCE_TIME_SENDING] = take(&left, tracker->busy_ns - (duration - left));
    time_ns[ROCE_TIME_IDLE] = left;
}

static void describe(const struct half *half, struct roce_connection *connection,
                     struct roce_end *end)
{
    if (!rc_is_requester(half))
        return;
    if (half->carrier && half->packets)
        end->first_psn = (int32_t)psn_on_wire(tracker_of(half)->first);
    /* Without its ACKs, it is not known when an RC requester had work under way. */
    if (half->peer || !half_is_reliable(half))
        divide_time(tracker_of(half), connection->last_ns - connection->first_ns, end->time_ns);
}

static bool has_gaps(const struct half *half)
{
    const struct cold *cold = cold_or_none(half);

    return cold->unseen.count || cold->unresolved.count || tracker_or_none(half)->held_up;
}

static bool awaits_answer(const struct half *half)
{
    return tracker_or_none(half)->acknowledged < tracker_or_none(half)->next;
}

static int64_t last_answer(const struct half *half)
{
    return tracker_or_none(half)->answered ? tracker_or_none(half)->response_ns : 0;
}

const struct transport_ops rc_ops = {
    .on_packet = on_packet,
    .advance = advance,
    .conclude = tracker_close,
    .release = release,
    .on_snapshot = on_snapshot,
    .count = count,
    .describe = describe,
    .has_gaps = has_gaps,
    .awaits_answer = awaits_answer,
    .last_answer = last_answer,
};
