/* Whether an episode was the end of its connection, and why. */
#include "parts.h"

#define MOST_RETRIES          7 /* which Soft-RoCE takes for no limit */
#define UNLIMITED_RNR_RETRIES 7

static bool is_stuck(const struct half *half, const struct episode_event *event)
{
    const struct episode *episode = event->episode;
    const struct setup *setup = half_setup(half);

    if (episode->recovered_ns)
        return !event->sent_more && episode->answered_timeouts >= UNCERTAIN_TIMEOUTS;
    if (half_is_blind(half))
        return !event->sent_more && episode_timeouts(episode) >= UNCERTAIN_TIMEOUTS;
    return episode_timeouts(episode) >=
           (setup && setup->view.retry_count == 1 ? 1 : UNANSWERED_TIMEOUTS);
}

/* Whether a link's MTU is likely to lie between a payload that works and one that does not. */
static bool straddles_mtu(uint32_t works, uint32_t fails)
{
    bool standard =
        fails > STANDARD_FRAME_PAYLOAD && works <= STANDARD_FRAME_PAYLOAD + STANDARD_FRAME_SLACK;

    return fails > works &&
           (standard || (fails > SAFE_PAYLOAD && fails - works <= works / NEAR_SIZE_DIVISOR));
}

/* Only full-sized packets fail: none has ever got through, and smaller ones have. */
static bool only_large_packets_fail(const struct half *half, const struct episode_event *event)
{
    const struct episode *episode = event->episode;
    const struct suspect *suspect = &episode->suspect;
    uint32_t works = ROCE_MAX(event->largest_delivered, event->siblings.largest_delivered);

    if (suspect->copy == ROCE_COPY_MISSING || suspect->copy == ROCE_COPY_REPLY_MISSING) {
        /* The short tail of the message keeps arriving, and the packets before it never do. */
        return event->answered && episode->loss && (!half->mtu || half->mtu_unseen);
    }
    /*
     * A QP that was never answered may be misconnected, which a sibling's small packets do not rule
     * out. And if size were all, a small packet behind the large ones would have drawn a NAK.
     */
    if (!event->answered && (works < SAFE_PAYLOAD || event->newest_payload <= works))
        return false;
    return straddles_mtu(works, suspect->payload);
}

/* A mirror that rewrites packets spoils the ICRCs of both directions, and those are answered. */
static bool answers_are_damaged(const struct half *half)
{
    const struct path *back = half_return_path(half);

    return cold_or_none(half->peer)->icrc_bad >= UNCERTAIN_TIMEOUTS && !back->good_icrc &&
           (half_path(half)->good_icrc || back->icrc.mistake);
}

static bool requests_are_damaged(const struct half *half, const struct episode *episode)
{
    return episode->damaged_rounds >= UNANSWERED_TIMEOUTS &&
           (half_path(half)->good_icrc || !half->pair->acknowledged);
}

static enum roce_finding_kind cause_of_death(const struct half *half,
                                             const struct episode_event *event)
{
    const struct episode *episode = event->episode;

    if (episode->recovered_ns)
        return answers_are_damaged(half) ? ROCE_FINDING_DROPPED_FOR_ICRC : ROCE_FINDING_ACKS_LOST;
    if (requests_are_damaged(half, episode))
        return ROCE_FINDING_DROPPED_FOR_ICRC;
    if (only_large_packets_fail(half, event))
        return ROCE_FINDING_MTU_BLACK_HOLE;
    /* A requester goes back to its first unanswered PSN, so what lies before that was answered. */
    return event->answered || episode->suspect.psn > event->first_psn ? ROCE_FINDING_PATH_LOST
                                                                      : ROCE_FINDING_NEVER_ANSWERED;
}

/* After this long without a resend, the requester has missed its turn. */
static int64_t turn_missed_ns(const struct half *half, const struct episode *episode)
{
    const struct setup *setup = half_setup(half);
    int allowed = setup && setup->view.retry_count >= 0 ? setup->view.retry_count : MOST_RETRIES;
    bool may_grow = episode->timer_grew ||
                    (episode_backs_off(episode) && episode->last_wait_ns < LEAST_CEILING_NS);

    /* It waits out one more timeout after its last resend, which the capture need not cover. */
    if (!may_grow && (episode_timeouts(episode) >= (unsigned)allowed ||
                      episode->shortest_timeout_ns > LONGEST_FIRST_WAIT_NS))
        return episode->last_wait_ns + episode->last_wait_ns / 2;
    return QUIET_INTERVALS * episode->longest_timeout_ns;
}

static enum roce_retry_ending ending_of(const struct step *step, const struct half *half,
                                        const struct episode *episode)
{
    if (!episode_backs_off(episode) && episode_timeouts(episode) > MOST_ADAPTIVE_RESENDS)
        return ROCE_RETRY_UNLIMITED;
    return elapsed(episode->round_ns, step->now_ns) >= turn_missed_ns(half, episode)
               ? ROCE_RETRY_GAVE_UP
               : ROCE_RETRY_STILL_TRYING;
}

static bool check_retries(const struct step *step, struct half *half,
                          const struct episode_event *event)
{
    const struct episode *episode = event->episode;
    const struct path *path = half_path(half);

    if (event->awaits_rnr || !is_stuck(half, event))
        return false;
    struct roce_occurrence occurrence =
        resend_occurrence(step, half, episode, cause_of_death(half, event));

    occurrence.facts.retry = (struct roce_retry_facts){
        .psn = psn_on_wire(episode->suspect.psn),
        .timeouts = episode_timeouts(episode),
        .timeout_ns = episode->silence_ns / episode_timeouts(episode),
        .shortest_ns = episode->shortest_timeout_ns,
        .longest_ns = episode->longest_timeout_ns,
        .answered_psns = (uint64_t)ROCE_MAX(episode->suspect.psn - event->first_psn, 0),
        .largest_delivered = ROCE_MAX(event->largest_delivered, event->siblings.largest_delivered),
        .payload = episode->suspect.missing ? 0 : episode->suspect.payload,
        .ending = ending_of(step, half, episode),
        .live_siblings = event->siblings.alive,
        .responder_seen = half_return_path(half)->seen,
        .set_up_by_cm = half->paired_by == ROCE_PAIRED_CM,
        .has_most_retries = half_setup(half) && half_setup(half)->view.retry_count == MOST_RETRIES,
        .infiniband = half->carrier == ROCE_CARRIER_INFINIBAND,
        .backs_off = episode_backs_off(episode),
        .delivered_by_sibling = event->siblings.largest_delivered > event->largest_delivered,
        .answers_damaged = episode->recovered_ns,
        .icrc_in_doubt = !episode->recovered_ns && !path->good_icrc && !path->icrc.mistake,
    };
    step_raise(step, half, &occurrence);
    return true;
}

static bool check_resend_complete(const struct step *step, struct half *half,
                                  const struct episode_event *event)
{
    const struct episode *episode = event->episode;
    int64_t timer_ns = half_setup(half) ? half_setup(half)->view.ack_timeout_ns : 0;
    int64_t patience_ns =
        timer_ns > 0 ? ROCE_MAX(timer_ns + timer_ns / 2, QUIET_MINIMUM_NS) : ABANDONED_NS;
    /* A program that is stopped during one of many go-backs leaves packets behind too. */
    bool lived_on = half->last_ns > episode->last_ns || !cold_or_none(half)->resent_packets;

    if (!event->left_behind || !lived_on || cold_or_none(half)->unseen.count ||
        step->shard->timeline->capture_drops ||
        elapsed(episode->last_ns, step->now_ns) < patience_ns)
        return false;
    struct roce_occurrence occurrence =
        resend_occurrence(step, half, episode, ROCE_FINDING_INCOMPLETE_RESEND);

    occurrence.cost.packets = event->left_behind;
    occurrence.cost.time_ns = elapsed(episode->last_ns, step->now_ns);
    occurrence.facts.resend.missing = (uint64_t)(event->left_behind_psn - episode->suspect.psn);
    step_raise(step, half, &occurrence);
    return true;
}

static bool rnr_retries_ran_out(const struct step *step, const struct episode_event *event,
                                int allowed)
{
    const struct rnr_waits *rnr = &event->episode->rnr;
    int64_t usual_wait = rnr->naks > 1 ? rnr->taken_ns / (rnr->naks - 1) : rnr->timer_ns + TICK_NS;

    if (allowed == UNLIMITED_RNR_RETRIES || rnr->naks > UNLIMITED_RNR_RETRIES ||
        rnr->naks <= event->most_rnr_naks)
        return false;
    if (allowed != ROCE_UNKNOWN)
        return rnr->naks > (unsigned)allowed;
    return elapsed(rnr->time_ns, step->now_ns) >
           STOPPED_FACTOR * ROCE_MAX(usual_wait, rnr->timer_ns);
}

static bool check_rnr_retries(const struct step *step, struct half *half,
                              const struct episode_event *event)
{
    struct roce_occurrence occurrence =
        rnr_occurrence(step, half, event->episode, ROCE_FINDING_RNR_EXHAUSTED);

    if (event->episode->recovered_ns ||
        !rnr_retries_ran_out(step, event, occurrence.facts.rnr.allowed))
        return false;
    step_raise(step, half, &occurrence);
    return true;
}

bool check_failure(const struct step *step, struct half *half, const struct episode_event *event)
{
    const struct episode *episode = event->episode;

    /* Any answer may have been a NAK, so only resends that drew none at all are surely timeouts. */
    if (half_return_path(half)->may_hide_naks)
        return half->peer && !episode->recovered_ns &&
               half->peer->last_ns < episode->round_ns - episode->last_wait_ns &&
               check_retries(step, half, event);
    if (event->awaits_rnr)
        return check_rnr_retries(step, half, event);
    return check_resend_complete(step, half, event) || check_retries(step, half, event);
}
