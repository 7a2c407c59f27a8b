/* Which rules sum up a half, a pair of hosts and the whole capture. */
#include "core/paused.h"
#include "core/progress.h"
#include "core/transport.h"
#include "core/upper_layer.h"
#include "parts.h"

void raise_summary(const struct step *step, struct half *half, struct summary summary)
{
    struct roce_occurrence occurrence;

    if (!summary.seen.count)
        return;
    occurrence_of_sighting(&occurrence, summary.kind, half, summary.seen);
    occurrence_add_frame(&occurrence, summary.other_frame);
    if (summary.pair)
        occurrence_set_hosts(&occurrence, &summary.pair->addresses[summary.direction],
                             &summary.pair->addresses[!summary.direction]);
    if (summary.mild)
        occurrence.severity = ROCE_SEVERITY_INFO;
    occurrence.cost.packets = summary.packets;
    occurrence.facts = summary.facts;
    step_raise_summary(step, half, &occurrence);
}

/* Late packets that drew no NAK, as under adaptive routing, cost nothing, but for their order. */
static void check_late_packets(const struct step *step, struct half *half)
{
    struct sighting late = cold_late(half->cold);
    struct roce_lateness_facts facts = half->cold->lateness;

    late.count -= ROCE_MIN(late.count, half->cold->late_in_episodes);
    facts.unreliable = !half_is_reliable(half);
    /* A responder that sends NAKs, or has no ACKs to send, takes packets only in their order. */
    if (!half->peer || cold_or_none(half->peer)->nak_sequence_sent)
        facts.by_message = facts.by_flag = false;
    raise_summary(step, half,
                  (struct summary){ROCE_FINDING_REORDERING, late, .mild = !facts.by_flag,
                                   .facts.resend.lateness = facts});
}

void rules_review_half(struct step *step, struct half *half, struct capture_state *state)
{
    if (half_is_sampled(half, step->shard->timeline)) {
        check_sampled_naks(step, half);
        if (state && half_has_class(half))
            check_class(step, half, state);
        return;
    }
    if (half->work && half->ops->on_snapshot)
        half->ops->on_snapshot(step, half);
    if (half->upper && half->upper->ops->review)
        half->upper->ops->review(step, half);
    if (half->cold) {
        check_late_packets(step, half);
        mark_icrc(step, half);
    }
    if (half->cold || (half->peer && half->peer->cold))
        check_congestion(step, half, state);
    if (half->cold || !half->peer)
        check_visibility(step, half, state);
    if (silenced_by_storm(step->shard, half))
        step_mark(step, half, ROCE_FINDING_PFC_STORM, ROCE_SEVERITY_ERROR);
    mark_entropy(step, half);
    if (state && half_has_class(half)) {
        check_class(step, half, state);
        tally_class(step, half, state);
    }
}

void rules_review_pair(const struct step *step, const struct pair *pair)
{
    for (unsigned direction = 0; direction < 2; direction++) {
        check_icrc(step, pair, direction);
        check_entropy(step, pair, direction);
    }
}

void rules_review_capture(const struct step *step, const struct capture_state *state)
{
    check_partners(step, state);
    check_lossy_class(step, state);
    check_capture(step, state);
    check_sampling(step, state);
}
