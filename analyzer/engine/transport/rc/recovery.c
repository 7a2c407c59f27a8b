/* The recovery state machine: opening and closing episodes, by the NAKs and ACKs that pass. */
#include "tracker.h"

/* Any other input leaves the state as it is, and a fatal NAK is final from every state. */
static const struct {
    enum recovery_state from;
    enum recovery_input input;
    enum recovery_state to;
} transitions[] = {
    {RECOVERY_IDLE, INPUT_SEQUENCE_NAK, RECOVERY_NAK_PENDING},
    {RECOVERY_IDLE, INPUT_EPISODE_OPENS, RECOVERY_RETRANSMITTING},
    {RECOVERY_NAK_PENDING, INPUT_NAK_TAKEN, RECOVERY_RETRANSMITTING},
    {RECOVERY_RETRANSMITTING, INPUT_SEQUENCE_NAK, RECOVERY_NAK_PENDING},
    {RECOVERY_RETRANSMITTING, INPUT_RNR_NAK, RECOVERY_RNR_WAIT},
    {RECOVERY_RETRANSMITTING, INPUT_EPISODE_CLOSES, RECOVERY_IDLE},
    {RECOVERY_RNR_WAIT, INPUT_SEQUENCE_NAK, RECOVERY_RNR_WAIT_NAK},
    {RECOVERY_RNR_WAIT, INPUT_RNR_RESEND, RECOVERY_RETRANSMITTING},
    {RECOVERY_RNR_WAIT, INPUT_EPISODE_CLOSES, RECOVERY_IDLE},
    {RECOVERY_RNR_WAIT_NAK, INPUT_NAK_TAKEN, RECOVERY_RNR_WAIT},
    {RECOVERY_RNR_WAIT_NAK, INPUT_RNR_RESEND, RECOVERY_NAK_PENDING},
    {RECOVERY_RNR_WAIT_NAK, INPUT_EPISODE_CLOSES, RECOVERY_NAK_PENDING},
};

void recovery_move(struct recovery *recovery, enum recovery_input input)
{
    if (input == INPUT_FATAL_NAK)
        recovery->state = RECOVERY_FAILED;
    for (size_t i = 0; i < ROCE_COUNT(transitions); i++) {
        if (transitions[i].from == recovery->state && transitions[i].input == input) {
            recovery->state = transitions[i].to;
            return;
        }
    }
}

void recovery_account(struct recovery *recovery)
{
    const struct episode *episode = &recovery->episode;
    int64_t start = ROCE_MAX(episode->suspect.time_ns, recovery->accounted_until_ns);
    int64_t end = episode_end_ns(episode);

    if (!recovery->has_episode)
        return;
    add_time(episode->rnr.naks ? &recovery->rnr_ns : &recovery->recovering_ns, elapsed(start, end));
    recovery->accounted_until_ns = ROCE_MAX(end, start);
}

/* The PSNs that a go-back after a NAK has left out, if all that it did resend was acknowledged. */
static uint64_t left_behind(const struct half *half)
{
    const struct tracker *tracker = tracker_of(half);
    const struct recovery *recovery = recovery_or_none(half);
    const struct episode *episode = &recovery->episode;

    if (recovery->state != RECOVERY_RETRANSMITTING || !episode->nak_frame || !episode->rounds ||
        tracker->held_up || tracker->acknowledged != recovery->rounds.resend_next)
        return 0;
    return (uint64_t)ROCE_MAX(recovery->rounds.sent_until - tracker->acknowledged, 0);
}

void recovery_report(struct step *step, struct half *half, bool last)
{
    const struct tracker *tracker = tracker_of(half);
    const struct recovery *recovery = recovery_of(half);
    bool may_have_died = last && episode_timeouts(&recovery->episode);

    step->shard->listeners->on_episode(
        step, half,
        &(struct episode_event){
            .episode = &recovery->episode,
            .may_be_fatal = last && recovery->state != RECOVERY_FAILED,
            .awaits_rnr = rnr_is_pending(recovery),
            .sent_more = tracker->next > recovery->rounds.sent_until,
            .answered = tracker->answered,
            .first_psn = tracker->first,
            .largest_delivered = tracker->largest_delivered,
            .most_rnr_naks = recovery->most_rnr_naks,
            .newest_payload = tracker->window.count ? window_newest(&tracker->window)->payload : 0,
            .left_behind_psn = recovery->rounds.resend_next,
            .left_behind = left_behind(half),
            .siblings =
                may_have_died ? ask_siblings(half, &recovery->episode) : (struct siblings){0},
        });
}

static void close_episode(struct step *step, struct half *half, bool last)
{
    struct recovery *recovery = recovery_of(half);
    const struct episode *episode = &recovery->episode;

    if (!recovery->has_episode)
        return;
    recovery_report(step, half, last);
    step_publish(step, half,
                 (struct roce_event){.kind = ROCE_EVENT_RECOVERY,
                                     .recovery = {.psn = psn_on_wire(episode->suspect.psn),
                                                  .start_ns = episode->suspect.time_ns,
                                                  .end_ns = episode_end_ns(episode),
                                                  .resent_packets = episode->resent_packets,
                                                  .recovered = episode->recovered_ns}});
    recovery_account(recovery);
    half->cold->resent_packets += episode->resent_packets;
    half->cold->resent_bytes += episode->resent_bytes;
    half->cold->timeouts += episode_timeouts(episode);
    if (episode->recovered_ns)
        recovery->most_rnr_naks = ROCE_MAX(recovery->most_rnr_naks, episode->rnr.naks);
    recovery->episode = (struct episode){0};
    recovery->rounds = (struct rounds){0};
    recovery->has_episode = false;
    recovery_move(recovery, INPUT_EPISODE_CLOSES);
}

struct episode *episode_for(struct step *step, struct half *half, const struct suspect *suspect)
{
    struct recovery *recovery = recovery_of(half);
    struct episode *episode = &recovery->episode;
    bool stuck = half->peer && tracker_unanswered(tracker_of(half)) <= episode->suspect.psn;

    if (recovery->has_episode && (suspect->psn <= episode->suspect.psn || stuck))
        return episode;
    close_episode(step, half, false);
    recovery->has_episode = true;
    episode->suspect = *suspect;
    recovery_move(recovery, INPUT_EPISODE_OPENS);
    return episode;
}

/* An episode may have begun with a timeout, before anything showed what was lost. */
void episode_note_loss(struct episode *episode, const struct suspect *lost, enum loss_sign sign)
{
    if (episode->loss)
        return;
    episode->loss = sign;
    episode->suspect.copy = lost->copy;
    episode->suspect.missing = lost->missing;
    episode->suspect.fresh = lost->fresh;
    episode->suspect.reordered = lost->reordered;
}

void episode_note_timeout(struct episode *episode, int64_t wait_ns)
{
    if (!episode->shortest_timeout_ns || wait_ns < episode->shortest_timeout_ns)
        episode->shortest_timeout_ns = wait_ns;
    episode->timer_grew =
        wait_ns > episode->longest_timeout_ns + episode->longest_timeout_ns / SAME_TIMER_DIVISOR;
    episode->longest_timeout_ns = ROCE_MAX(episode->longest_timeout_ns, wait_ns);
    add_time(&episode->silence_ns, wait_ns);
}

void episode_note_short_timer(struct episode *episode)
{
    episode->short_timers++;
    episode_note_timeout(episode, episode->last_wait_ns);
}

void episode_take_nak(struct step *step, struct half *half)
{
    struct recovery *recovery = recovery_of(half);
    const struct pending_nak *nak = &recovery->nak;

    if (!nak_is_pending(recovery))
        return;
    struct episode *episode = nak->for_overtaker && recovery->has_episode
                                  ? &recovery->episode
                                  : episode_for(step, half, &nak->suspect);

    recovery_move(recovery, INPUT_NAK_TAKEN);
    if (!nak->shows_no_loss && !episode->loss) {
        episode_note_loss(episode, &nak->suspect, LOSS_NAK);
        episode->nak_frame = nak->frame;
        if (nak->suspect.reordered && half->cold->late_in_episodes < cold_late(half->cold).count)
            half->cold->late_in_episodes++;
    }
    episode->last_ns = ROCE_MAX(episode->last_ns, nak->time_ns);
    if (nak->passed_ns && !episode->recovered_ns)
        episode->recovered_ns = nak->passed_ns;
}

/* What a NAK asked for has reached the responder, though nothing was resent since. */
static void arrived_unaided(struct pending_nak *nak)
{
    if (nak->suspect.fresh)
        nak->suspect.reordered |= nak->suspect.copy == ROCE_COPY_PASSED;
    else
        nak->shows_no_loss |= !nak->suspect.reordered;
}

static void on_sequence_nak(struct step *step, struct half *half, int64_t psn)
{
    struct recovery *recovery = recovery_of(half);
    struct pending_nak *nak = &recovery->nak;
    const struct episode *episode = &recovery->episode;

    if (nak_is_pending(recovery)) {
        /*
         * A second NAK before any resend: what the first one asked for has arrived by itself, and
         * the responder now asks for what it threw away meanwhile.
         */
        if (psn <= nak->suspect.psn)
            return;
        arrived_unaided(nak);
        if (psn < nak->sent_until && nak->suspect.reordered && !nak->shows_no_loss)
            return;
        episode_take_nak(step, half);
    }
    *nak = (struct pending_nak){
        .shows_no_loss = episode->rnr.naks && episode->suspect.psn == psn,
        .for_overtaker = episode->suspect.reordered && psn < recovery->overtakers_end,
        .suspect = examine_psn(step, half, psn),
        .sent_until = tracker_of(half)->next,
        .time_ns = step->now_ns,
        .frame = step->frame,
    };
    recovery_move(recovery, INPUT_SEQUENCE_NAK);
}

static void on_rnr_nak(struct step *step, struct half *half, int64_t psn, unsigned timer_code)
{
    struct recovery *recovery = recovery_of(half);
    struct suspect suspect = examine_psn(step, half, psn);

    episode_take_nak(step, half);

    struct episode *episode = episode_for(step, half, &suspect);
    episode->rnr.naks += !rnr_is_pending(recovery); /* one for each attempt */
    episode->rnr.time_ns = episode->last_ns = step->now_ns;
    episode->rnr.opcode = suspect.opcode;
    episode->rnr.timer_ns = roce_rnr_wait_ns(timer_code);
    if (!episode->nak_frame)
        episode->nak_frame = step->frame;
    recovery_move(recovery, INPUT_RNR_NAK);
}

static void on_fatal_nak(struct step *step, struct half *half, const struct response *nak)
{
    episode_take_nak(step, half);
    recovery_move(recovery_of(half), INPUT_FATAL_NAK);
    rc_raise_fatal_nak(step, half, half->peer, nak);
}

void recovery_on_nak(struct step *step, struct half *half, int64_t psn, const struct response *nak)
{
    if (!tracker_make_cold(step, half))
        return;
    struct recovery *recovery = recovery_of(half);

    /* It waited for its connection to pair, and the resend that it asked for has passed since. */
    if (step->frame < recovery->episode.round_frame && !response_is_fatal(nak))
        return;
    recovery->last_nak_psn = psn;
    recovery->last_nak_ns = step->now_ns;
    if (recovery->state == RECOVERY_FAILED)
        return;
    if (response_is_fatal(nak))
        on_fatal_nak(step, half, nak);
    else if (roce_syndrome_kind(nak->syndrome) == ROCE_SYNDROME_RNR)
        on_rnr_nak(step, half, psn, roce_syndrome_code(nak->syndrome));
    else
        on_sequence_nak(step, half, psn);
}

void recovery_on_progress(struct step *step, struct half *half)
{
    const struct tracker *tracker = tracker_of(half);
    struct recovery *recovery = recovery_of(half);
    struct episode *episode = &recovery->episode;
    struct pending_nak *nak = &recovery->nak;

    if (!recovery_awaits_progress(recovery))
        return;
    /* Only now is it clear that the capture has both directions, and that no NAK came. */
    if (episode_unexplained(episode) && recovery->rounds.blind &&
        episode->last_wait_ns >= least_silence_ns(step, half))
        episode_note_short_timer(episode);
    recovery->rounds.blind = false;

    if (recovery->has_episode && !episode->recovered_ns &&
        tracker_unanswered(tracker) > episode->suspect.psn)
        episode->recovered_ns = step->now_ns;
    if (nak_is_pending(recovery) && !nak->passed_ns && tracker->acknowledged > nak->suspect.psn) {
        nak->passed_ns = step->now_ns;
        arrived_unaided(nak);
    }
}

void rc_close_episode(struct step *step, struct half *half)
{
    if (!tracker_or_none(half)->cold)
        return;
    episode_take_nak(step, half);
    close_episode(step, half, true);
}

void recovery_conclude_if_quiet(struct step *step, struct half *half)
{
    const struct recovery *recovery = recovery_or_none(half);
    const struct episode *episode = &recovery->episode;
    int64_t last_ns =
        ROCE_MAX(episode->last_ns, nak_is_pending(recovery) ? recovery->nak.time_ns : 0);
    int64_t interval = ROCE_MAX(ROCE_MAX(episode->last_wait_ns, episode->longest_timeout_ns),
                                episode->rnr.timer_ns);

    /* A first loss that is still open waits for a timer whose length has not been seen yet. */
    if ((!episode_timeouts(episode) && !episode->rnr.naks && recovery_awaits_progress(recovery) &&
         half->peer) ||
        left_behind(half))
        interval = LONGEST_USUAL_TIMEOUT_NS;
    if (elapsed(last_ns, step->now_ns) >= ROCE_MAX(QUIET_INTERVALS * interval, QUIET_MINIMUM_NS))
        rc_close_episode(step, half);
}
