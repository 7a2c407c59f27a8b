/* Whether a requester waited for its timer, or reacted to something. */
#include "tracker.h"

static int64_t mean_latency(const struct half *half)
{
    const struct samples *latency = tracker_or_none(half)->work.latency;
    int64_t mean = samples_mean(
        &latency[latency[ROCE_LATENCY_ACK].count ? ROCE_LATENCY_ACK : ROCE_LATENCY_READ]);

    return ROCE_MIN(mean, ELAPSED_MAX);
}

/* Where both ends make requests, both shares of the round trip are known. */
static int64_t usual_latency(const struct half *half)
{
    return mean_latency(half) + (half->peer ? mean_latency(half->peer) : 0);
}

static int64_t threshold(const struct step *step, const struct half *half, int64_t latency_ns,
                         int factor)
{
    bool blind = half_is_blind(half) && !nak_is_pending(recovery_or_none(half));
    int64_t ns = blind ? INT64_MAX : ROCE_MIN(latency_ns, CERTAIN_SILENCE_NS) * factor;
    int64_t announced = half_setup(half) ? half_setup(half)->view.ack_timeout_ns : ROCE_UNKNOWN;

    ns = ROCE_MIN(ns,
                  announced > 0 ? ROCE_MIN(announced / 2, CERTAIN_SILENCE_NS) : CERTAIN_SILENCE_NS);
    return ROCE_MAX(ns, step->shard->options->min_timeout_ns);
}

int64_t least_silence_ns(const struct step *step, const struct half *half)
{
    return threshold(step, half, usual_latency(half), SILENCE_LATENCIES);
}

int64_t longest_reaction_ns(const struct step *step, const struct half *half)
{
    return threshold(step, half, usual_latency(half), REACTION_LATENCIES);
}

int64_t wait_since(const struct step *step, const struct half *half, int64_t psn,
                   const struct sent *sent)
{
    const struct tracker *tracker = tracker_of(half);
    const struct recovery *recovery = recovery_or_none(half);
    int64_t since = ROCE_MAX(tracker->response_ns, recovery->episode.round_ns);

    since = ROCE_MAX(since, sent ? sent->time_ns : half->peer ? 0 : tracker->clock_ns);
    since = ROCE_MAX(since, recovery->last_nak_ns);
    if (is_in_round(half, psn))
        since = ROCE_MAX(since, recovery->episode.last_ns);
    since += ROCE_MIN(step->shard->timeline->tick_ns, elapsed(since, step->now_ns));
    return elapsed(since, step->now_ns) - paused_between(step->shard, half, since, step->now_ns);
}

/* Since the last thing that can have started the requester's timer, less what a pause held up. */
int64_t wait_before(const struct step *step, const struct half *half, int64_t psn)
{
    const struct tracker *tracker = tracker_of(half);

    return wait_since(step, half, psn,
                      (psn < tracker->finished ? window_find : window_from)(&tracker->window, psn));
}

bool is_silence(const struct step *step, const struct half *half, int64_t wait_ns)
{
    const struct recovery *recovery = recovery_or_none(half);
    const struct pending_nak *nak = &recovery->nak;

    if (wait_ns < step->shard->options->min_timeout_ns)
        return false;
    if (!nak_is_pending(recovery))
        return wait_ns >= least_silence_ns(step, half);
    int64_t latency = usual_latency(half);
    if (!latency && nak->suspect.fresh)
        latency = elapsed(nak->suspect.time_ns, nak->time_ns);
    return wait_ns >= threshold(step, half, latency, REACTION_LATENCIES);
}

/* A far requester takes as long as a short timer to react to a NAK, or to a repeated answer. */
static bool may_be_reacting(const struct step *step, const struct half *half, int64_t psn)
{
    const struct tracker *tracker = tracker_of(half);
    const struct recovery *recovery = recovery_or_none(half);
    bool reanswered =
        psn < tracker->resent_until && tracker->response_ns > recovery->episode.round_ns;
    int64_t trouble_ns = reanswered ? tracker->response_ns : recovery->last_nak_ns;

    return trouble_ns && elapsed(trouble_ns, step->now_ns) < step->shard->options->min_timeout_ns;
}

bool is_short_silence(const struct step *step, const struct half *half, int64_t psn,
                      int64_t wait_ns)
{
    int64_t latency_ns = usual_latency(half);

    return step->shard->options->min_timeout_ns <= DEFAULT_MIN_TIMEOUT_NS && half->peer &&
           latency_ns && psn <= tracker_unanswered(tracker_of(half)) &&
           !step->shard->timeline->capture_drops && !cold_or_none(half)->unseen.count &&
           !rnr_is_pending(recovery_or_none(half)) && !may_be_reacting(step, half, psn) &&
           wait_ns >= ROCE_MAX(SILENCE_LATENCIES * ROCE_MIN(latency_ns, CERTAIN_SILENCE_NS),
                               SHORTEST_TIMEOUT_NS);
}
