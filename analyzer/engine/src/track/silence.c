/* Whether a requester waited for its timer, or reacted to something. */
#include "track/recovery_parts.h"

/*
 * An ACK timeout is set to thousands of round trips, while a NAK is acted on within a few. The
 * capture point sees only its own side's share of a round trip, hence the wide factors, and the
 * wider one for doubting that a NAK which was seen also arrived.
 */
#define SILENCE_LATENCIES  16
#define REACTION_LATENCIES 48

/* Just under 67 ms, the shortest ACK timeout in common use: this is silence on any fabric. */
#define CERTAIN_SILENCE_NS (50 * MILLISECONDS)

static int64_t mean_latency(const struct half *half)
{
    const struct samples *latency = half->tracker.latency;

    return samples_mean(
        &latency[latency[ROCE_LATENCY_ACK].count ? ROCE_LATENCY_ACK : ROCE_LATENCY_READ]);
}

/* Where both ends make requests, both shares of the round trip are known. */
static int64_t usual_latency(const struct half *half)
{
    return ROCE_MIN(mean_latency(half), ELAPSED_MAX) +
           (half->peer ? ROCE_MIN(mean_latency(half->peer), ELAPSED_MAX) : 0);
}

static int64_t silence_threshold(const struct roce_engine *engine, const struct half *half,
                                 int64_t latency_ns, int factor)
{
    bool blind = half_is_blind(half) && !half_troubles(half)->recovery.nak.waiting;
    int64_t ns = blind ? INT64_MAX : ROCE_MIN(latency_ns, CERTAIN_SILENCE_NS) * factor;
    int64_t announced = setup_of(half) ? setup_of(half)->view.ack_timeout_ns : ROCE_UNKNOWN;

    ns = ROCE_MIN(ns,
                  announced > 0 ? ROCE_MIN(announced / 2, CERTAIN_SILENCE_NS) : CERTAIN_SILENCE_NS);
    return ROCE_MAX(ns, engine->options.min_timeout_ns);
}

int64_t silence_least_ns(const struct roce_engine *engine, const struct half *half)
{
    return silence_threshold(engine, half, usual_latency(half), SILENCE_LATENCIES);
}

int64_t recovery_reaction_ns(const struct roce_engine *engine, const struct half *half)
{
    return silence_threshold(engine, half, usual_latency(half), REACTION_LATENCIES);
}

/* Since the last thing that can have started the requester's timer, less what a pause held up. */
int64_t silence_before(const struct step *step, const struct half *half,
                       const struct recovery *recovery, int64_t psn)
{
    const struct tracker *tracker = &half->tracker;
    const struct window *window = &tracker->window;
    const struct sent *sent = window_find(window, psn);
    int64_t since = ROCE_MAX(tracker->response_ns, recovery->episode.round_ns);

    if (!sent && psn >= tracker->finished && window_after(window, psn) < window->count)
        sent = window_at(window, window_after(window, psn));
    since = ROCE_MAX(since, sent ? sent->time_ns : half->peer ? 0 : tracker->clock_ns);
    since = ROCE_MAX(since, recovery->last_nak_ns);
    if (in_round(half, &recovery->episode, psn))
        since = ROCE_MAX(since, recovery->episode.last_ns);
    return elapsed(since, step->now_ns) - pauses_overlap(step->engine, half, since, step->now_ns);
}

bool is_silence(const struct step *step, const struct half *half, const struct recovery *recovery,
                int64_t wait_ns)
{
    const struct pending_nak *nak = &recovery->nak;
    int64_t latency = usual_latency(half);

    if (!nak->waiting)
        return wait_ns >= silence_least_ns(step->engine, half);
    if (!latency && nak->suspect.fresh)
        latency = elapsed(nak->suspect.time_ns, nak->time_ns);
    return wait_ns >= silence_threshold(step->engine, half, latency, REACTION_LATENCIES);
}
