/* Opening and closing episodes, and the NAKs and ACKs that bear on them. */
#include "findings/rules.h"
#include "track/recovery_parts.h"

/* An episode is over when this many of its own intervals pass; adaptive timers double theirs. */
#define QUIET_INTERVALS  3
#define QUIET_MINIMUM_NS (200 * MILLISECONDS)

void recovery_account(struct recovery *recovery)
{
    const struct episode *episode = &recovery->episode;
    int64_t start = ROCE_MAX(episode->suspect.time_ns, recovery->accounted_until_ns);
    int64_t end = ROCE_MAX(episode->last_ns, episode->recovered_ns);

    if (!episode->open)
        return;
    add_time(episode->rnr.naks ? &recovery->rnr_ns : &recovery->recovering_ns, elapsed(start, end));
    recovery->accounted_until_ns = ROCE_MAX(end, start);
}

static void close_episode(struct roce_engine *engine, struct half *half, struct recovery *recovery,
                          bool for_good)
{
    const struct episode *episode = &recovery->episode;

    if (!episode->open)
        return;
    judge_episode(&engine->ledger, half, episode, for_good);
    recovery_account(recovery);
    if (episode->recovered_ns)
        recovery->most_rnr_naks = ROCE_MAX(recovery->most_rnr_naks, episode->rnr.naks);
    recovery->episode = (struct episode){0};
}

/* The episode about `suspect`: the open one, unless the requester has got past that. */
struct episode *episode_for(struct roce_engine *engine, struct half *half,
                            struct recovery *recovery, const struct suspect *suspect)
{
    struct episode *episode = &recovery->episode;
    bool stuck = half->peer && tracker_unanswered(half) <= episode->suspect.psn;

    if (episode->open && (suspect->psn <= episode->suspect.psn || stuck))
        return episode;
    close_episode(engine, half, recovery, false);
    episode->open = true;
    episode->suspect = *suspect;
    half->tracker.recovering = half->trouble != NULL;
    return episode;
}

/* An episode may have begun with a timeout, before anything showed what was lost. */
void episode_note_loss(struct episode *episode, const struct suspect *lost)
{
    episode->lost = true;
    episode->suspect.copy = lost->copy;
    episode->suspect.missing = lost->missing;
    episode->suspect.fresh = lost->fresh;
    episode->suspect.reordered = lost->reordered;
}

struct episode *episode_take_nak(struct roce_engine *engine, struct half *half,
                                 struct recovery *recovery)
{
    struct pending_nak *nak = &recovery->nak;
    struct episode *episode = nak->for_overtaker && recovery->episode.open
                                  ? &recovery->episode
                                  : episode_for(engine, half, recovery, &nak->suspect);

    nak->waiting = false;
    if (!nak->shows_no_loss && !episode->lost) {
        episode_note_loss(episode, &nak->suspect);
        episode->nak_frame = nak->frame;
        if (nak->suspect.reordered && half->trouble &&
            half->trouble->late_in_episodes < half->trouble->late.count)
            half->trouble->late_in_episodes++;
    }
    episode->last_ns = ROCE_MAX(episode->last_ns, nak->time_ns);
    if (nak->passed_ns && !episode->recovered_ns)
        episode->recovered_ns = nak->passed_ns;
    return episode;
}

/* What a NAK asked for has reached the responder, though nothing was resent since. */
static void arrived_unaided(struct pending_nak *nak)
{
    if (nak->suspect.fresh)
        nak->suspect.reordered |= nak->suspect.copy == ROCE_COPY_PASSED;
    else
        nak->shows_no_loss |= !nak->suspect.reordered;
}

static void on_sequence_nak(const struct step *step, struct half *half, struct recovery *recovery,
                            int64_t psn)
{
    struct pending_nak *nak = &recovery->nak;
    const struct episode *episode = &recovery->episode;

    if (nak->waiting) {
        /*
         * A second NAK before any resend: what the first one asked for has arrived by itself, and
         * the responder now asks for what it threw away meanwhile.
         */
        if (psn <= nak->suspect.psn)
            return;
        arrived_unaided(nak);
        if (psn < nak->sent_until && nak->suspect.reordered && !nak->shows_no_loss)
            return;
        episode_take_nak(step->engine, half, recovery);
    }
    *nak = (struct pending_nak){
        .waiting = true,
        .shows_no_loss = episode->rnr.naks && episode->suspect.psn == psn,
        .for_overtaker = episode->suspect.reordered && psn < recovery->overtakers_end,
        .suspect = examine_psn(step, half, psn),
        .sent_until = half->tracker.next,
        .time_ns = step->now_ns,
        .frame = step->frame,
    };
    half->tracker.recovering = half->trouble != NULL;
}

static void on_rnr_nak(const struct step *step, struct half *half, struct recovery *recovery,
                       int64_t psn, unsigned timer_code)
{
    struct suspect suspect = examine_psn(step, half, psn);

    if (recovery->nak.waiting)
        episode_take_nak(step->engine, half, recovery);

    struct episode *episode = episode_for(step->engine, half, recovery, &suspect);

    episode->rnr.naks += !episode->rnr.waiting; /* one for each attempt */
    episode->rnr.waiting = true;
    episode->rnr.time_ns = episode->last_ns = step->now_ns;
    episode->rnr.timer_ns = roce_rnr_wait_ns(timer_code);
    if (!episode->nak_frame)
        episode->nak_frame = step->frame;
}

void recovery_nak(struct step *step, struct half *half, int64_t psn,
                  const struct response *response)
{
    struct recovery *recovery = &half_trouble(step->engine, half)->recovery;
    unsigned code = roce_syndrome_code(response->syndrome);

    /* It waited for its connection to pair, and the resend that it asked for has passed since. */
    if (step->frame < recovery->episode.round_frame && !response_is_fatal(response))
        return;
    recovery->last_nak_psn = psn;
    recovery->last_nak_ns = step->now_ns;
    if (roce_syndrome_kind(response->syndrome) == ROCE_SYNDROME_RNR) {
        on_rnr_nak(step, half, recovery, psn, code);
    } else if (code == ROCE_NAK_SEQUENCE) {
        on_sequence_nak(step, half, recovery, psn);
    } else if (!recovery->failed) {
        recovery->failed = true;
        judge_fatal_nak(&step->engine->ledger, half, half->peer, response);
    }
}

void unexplained_was_timeout(struct trouble *trouble)
{
    struct episode *episode = &trouble->recovery.episode;

    episode->unexplained--;
    episode->timeouts++;
    trouble->timeouts++;
    add_time(&episode->silence_ns, episode->last_wait_ns);
}

void recovery_progress(const struct roce_engine *engine, struct half *half, int64_t now_ns)
{
    struct recovery *recovery = &half->trouble->recovery;
    struct episode *episode = &recovery->episode;
    struct pending_nak *nak = &recovery->nak;
    int64_t unanswered = tracker_unanswered(half);

    /* Only now is it clear that the capture has both directions, and that no NAK came. */
    if (episode->unexplained && episode->blind &&
        episode->last_wait_ns >= silence_least_ns(engine, half))
        unexplained_was_timeout(half->trouble);
    episode->blind = false;
    if (episode->open && !episode->recovered_ns && unanswered > episode->suspect.psn)
        episode->recovered_ns = now_ns;
    if (nak->waiting && !nak->passed_ns && half->tracker.acknowledged > nak->suspect.psn) {
        nak->passed_ns = now_ns;
        arrived_unaided(nak);
    }
    half->tracker.recovering = nak->waiting || (episode->open && !episode->recovered_ns);
}

void recovery_conclude(struct roce_engine *engine, struct half *half)
{
    if (!half->trouble)
        return;

    struct recovery *recovery = &half->trouble->recovery;

    if (recovery->nak.waiting)
        episode_take_nak(engine, half, recovery);
    close_episode(engine, half, recovery, true);
    half->tracker.recovering = false;
}

void recovery_conclude_if_quiet(struct roce_engine *engine, struct half *half, int64_t now_ns)
{
    const struct recovery *recovery = &half_troubles(half)->recovery;
    const struct episode *episode = &recovery->episode;
    int64_t last_ns = ROCE_MAX(episode->last_ns, recovery->nak.waiting ? recovery->nak.time_ns : 0);
    int64_t interval = ROCE_MAX(episode->last_wait_ns, episode->rnr.timer_ns);

    /* A first loss that is still open waits for a timer whose length has not been seen yet. */
    if (!episode->timeouts && !episode->rnr.naks && half->tracker.recovering && half->peer)
        interval = LONGEST_USUAL_TIMEOUT_NS;
    if (elapsed(last_ns, now_ns) >= ROCE_MAX(QUIET_INTERVALS * interval, QUIET_MINIMUM_NS))
        recovery_conclude(engine, half);
}
