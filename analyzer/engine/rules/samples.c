/* What samples prove by themselves. What is missing among them proves nothing. */
#include "core/progress.h"
#include "parts.h"

/* The traffic that suffered is that which the half's NAKs answer. */
void check_sampled_naks(const struct step *step, struct half *half)
{
    const struct progress *progress = progress_of(half);
    struct summary summary = {.pair = half->pair,
                              .direction = pair_reverse(half->pair, half->direction)};

    if (!progress)
        return;
    summary.kind = ROCE_FINDING_SAMPLED_NAK;
    summary.seen = progress->sequence_naks;
    raise_summary(step, half, summary);
    summary.kind = ROCE_FINDING_SAMPLED_RNR;
    summary.seen = progress->rnr_naks;
    raise_summary(step, half, summary);
}

void check_sampling(const struct step *step, const struct capture_state *state)
{
    const struct roce_capture_counts *counts = state->counts;
    const struct agents *agents = &state->links->agents;
    struct sighting mirrored = {state->links->timeline.sample_rate ? counts->rdma_packets : 0, 0,
                                counts->first_ns};

    raise_summary(step, NULL,
                  (struct summary){ROCE_FINDING_SAMPLED, mirrored,
                                   .facts.sampled = {counts->sample_rate, counts->sample_rate, 0,
                                                     step->shard->options->sample_rate != 0}});
    raise_summary(step, NULL,
                  (struct summary){ROCE_FINDING_SAMPLED, agents->rdma_samples,
                                   .facts.sampled = {agents->least_rate, agents->most_rate,
                                                     (uint32_t)agents->counts.agents, true}});
}
