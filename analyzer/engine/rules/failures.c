/* Whether an episode was the end of its connection, and why. */
#include "parts.h"

#define MOST_RETRIES          7 /* which Soft-RoCE takes for no limit */
#define UNLIMITED_RNR_RETRIES 7

static bool has_stopped(const struct step *step, int64_t last_ns, int64_t interval_ns)
{
    return elapsed(last_ns, step->now_ns) > STOPPED_FACTOR * interval_ns;
}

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

/* Only full-sized packets fail: none has ever got through, and smaller ones have. */
static bool only_large_packets_fail(const struct half *half, const struct episode_event *event)
{
    const struct episode *episode = event->episode;
    const struct suspect *suspect = &episode->suspect;

    if (!event->answered)
        return false;
    if (suspect->copy == ROCE_COPY_MISSING || suspect->copy == ROCE_COPY_REPLY_MISSING) {
        /* The short tail of the message keeps arriving, and the packets before it never do. */
        return episode->loss && (!half->mtu || half->mtu_unseen);
    }
    return suspect->payload > event->largest_delivered &&
           suspect->payload > STANDARD_FRAME_PAYLOAD &&
           event->largest_delivered <= STANDARD_FRAME_PAYLOAD;
}

static enum roce_finding_kind cause_of_death(const struct half *half,
                                             const struct episode_event *event)
{
    const struct episode *episode = event->episode;
    if (episode->recovered_ns)
        return ROCE_FINDING_ACKS_LOST;
    if (only_large_packets_fail(half, event))
        return ROCE_FINDING_MTU_BLACK_HOLE;
    /* A requester goes back to its first unanswered PSN, so what lies before that was answered. */
    return event->answered || episode->suspect.psn > event->first_psn ? ROCE_FINDING_PATH_LOST
                                                                      : ROCE_FINDING_NEVER_ANSWERED;
}

bool check_retries(const struct step *step, struct half *half, const struct episode_event *event)
{
    const struct episode *episode = event->episode;
    struct roce_occurrence occurrence;

    if (event->awaits_rnr || !is_stuck(half, event))
        return false;

    enum roce_finding_kind kind = cause_of_death(half, event);
    /* It waits out one more timeout after its last resend, which the capture need not cover. */
    bool stopped = has_stopped(step, episode->round_ns, episode->last_wait_ns * 3 / 4);

    occurrence_of_episode(&occurrence, kind, half, episode);
    occurrence.facts.retry = (struct roce_retry_facts){
        .psn = psn_on_wire(episode->suspect.psn),
        .timeouts = episode_timeouts(episode),
        .timeout_ns = episode->silence_ns / episode_timeouts(episode),
        .answered_psns = (uint64_t)ROCE_MAX(episode->suspect.psn - event->first_psn, 0),
        .largest_delivered = event->largest_delivered,
        .payload = episode->suspect.missing ? 0 : episode->suspect.payload,
        .ending = episode_timeouts(episode) > MOST_RETRIES ? ROCE_RETRY_UNLIMITED
                  : stopped                                ? ROCE_RETRY_GAVE_UP
                                                           : ROCE_RETRY_STILL_TRYING,
        .responder_seen = half_return_path(half)->seen,
    };
    step_raise(step, half, &occurrence);
    return true;
}

static bool rnr_retries_ran_out(const struct step *step, struct half *half,
                                const struct episode_event *event)
{
    const struct episode *episode = event->episode;
    const struct rnr_waits *rnr = &episode->rnr;
    int allowed =
        half_setup(half) ? half_setup(half)->rnr_retry_counts[!half->setup] : ROCE_UNKNOWN;
    int64_t usual_wait = rnr->naks > 1 ? rnr->taken_ns / (rnr->naks - 1) : rnr->timer_ns + TICK_NS;

    if (!event->awaits_rnr || episode->recovered_ns || allowed == UNLIMITED_RNR_RETRIES ||
        rnr->naks > UNLIMITED_RNR_RETRIES || rnr->naks <= event->most_rnr_naks)
        return false;
    if (allowed != ROCE_UNKNOWN)
        return rnr->naks > (unsigned)allowed;
    return has_stopped(step, rnr->time_ns, ROCE_MAX(usual_wait, rnr->timer_ns));
}

bool check_rnr_retries(const struct step *step, struct half *half,
                       const struct episode_event *event)
{
    const struct episode *episode = event->episode;
    const struct rnr_waits *rnr = &episode->rnr;
    struct roce_occurrence occurrence;

    if (!rnr_retries_ran_out(step, half, event))
        return false;
    occurrence_of_episode(&occurrence, ROCE_FINDING_RNR_EXHAUSTED, half, episode);
    occurrence.cost.packets = rnr->naks;
    occurrence.facts.rnr =
        (struct roce_rnr_facts){psn_on_wire(episode->suspect.psn), rnr->timer_ns, rnr->taken_ns};
    step_raise(step, half, &occurrence);
    return true;
}
