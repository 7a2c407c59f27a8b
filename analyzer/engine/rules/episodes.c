/* What an episode was: loss, reordering, a timeout or a receiver that was not ready. */
#include "parts.h"

void occurrence_of_episode(struct roce_occurrence *occurrence, enum roce_finding_kind kind,
                           const struct half *half, const struct episode *episode)
{
    struct roce_cost *cost = &occurrence->cost;

    occurrence_init(occurrence, kind, half, episode->suspect.time_ns);
    occurrence_add_frame(occurrence, episode->suspect.frame);
    occurrence_add_frame(occurrence, episode->nak_frame);
    occurrence_add_frame(occurrence, episode->first_resend_frame);
    occurrence_add_frame(occurrence, episode->round_frame);
    cost->resent_packets = episode->resent_packets;
    cost->resent_bytes = episode->resent_bytes;
    cost->time_ns =
        elapsed(episode->suspect.time_ns, ROCE_MAX(episode->last_ns, episode->recovered_ns));
}

/* Where an episode makes several occurrences, only one carries its resends. */
static void waive_resends(struct roce_occurrence *occurrence)
{
    occurrence->cost.resent_packets = occurrence->cost.resent_bytes = 0;
}

struct roce_resend_facts resend_facts(const struct step *step, const struct half *half,
                                      const struct episode *episode)
{
    return (struct roce_resend_facts){
        .psn = psn_on_wire(episode->suspect.psn),
        .copy = episode->suspect.copy,
        .missing = episode->suspect.missing,
        .resent_packets = episode->resent_packets,
        .resent_bytes = episode->resent_bytes,
        .recovered = episode->recovered_ns,
        .drew_nak = episode->loss == LOSS_NAK,
        .answers_unseen = !half->peer,
        .flow_controlled = timeline_paused_since(step->shard->timeline, half->priority, 0),
        .adaptive =
            episode_backs_off(episode) || episode->shortest_timeout_ns < DEFAULT_MIN_TIMEOUT_NS,
        .infiniband = half->carrier == ROCE_CARRIER_INFINIBAND,
        .after_rnr = episode->rnr.naks,
        .lateness.depth = half_colds(half)->lateness.depth,
    };
}

struct roce_rnr_facts rnr_facts(const struct half *half, const struct episode *episode)
{
    const struct setup *setup = half_setup(half);

    return (struct roce_rnr_facts){
        .psn = psn_on_wire(episode->suspect.psn),
        .timer_ns = episode->rnr.timer_ns,
        .waited_ns = episode->rnr.taken_ns,
        .allowed = (int8_t)(setup ? setup->rnr_retry_counts[!half->setup] : ROCE_UNKNOWN),
        .by_server = half->setup,
        .needs_no_receive = !takes_receive(episode->rnr.opcode),
        .opcode = episode->rnr.opcode,
    };
}

void raise_gaps(const struct step *step, struct half *half, struct roce_occurrence *all)
{
    const struct gaps *gaps = half->cold->gaps;

    for (uint32_t i = 0; gaps && i < gaps->count; i++) {
        struct roce_occurrence one = *all;

        one.count = gaps->missing[i].count;
        one.frames[0] = all->frames[0] = gaps->missing[i].frame;
        one.time_ns = all->time_ns = gaps->missing[i].time_ns;
        one.facts.gap.located = true;
        one.facts.gap.psn = gaps->psns[i];
        step_raise_summary(step, half, &one);
        all->count -= one.count;
    }
    if (all->count)
        step_raise_summary(step, half, all);
}

static void raise_loss(const struct step *step, struct half *half, const struct episode *episode)
{
    static const enum roce_finding_kind kinds[] = {
        [ROCE_COPY_UNKNOWN] = ROCE_FINDING_LOSS_UNPLACED,
        [ROCE_COPY_MISSING] = ROCE_FINDING_LOSS_BEFORE_TAP,
        [ROCE_COPY_DAMAGED] = ROCE_FINDING_LOSS_BEFORE_TAP,
        [ROCE_COPY_PASSED] = ROCE_FINDING_LOSS_AFTER_TAP,
        [ROCE_COPY_ANSWERED] = ROCE_FINDING_LOSS_AFTER_TAP,
        [ROCE_COPY_REPLY_MISSING] = ROCE_FINDING_LOSS_BEFORE_TAP,
    };
    enum roce_first_copy copy = episode->suspect.copy;
    struct roce_occurrence occurrence;

    occurrence_of_episode(&occurrence, kinds[copy], half, episode);
    occurrence.cost.packets = episode->suspect.missing > episode->spanned
                                  ? episode->suspect.missing - episode->spanned
                                  : 1;
    if (episode->loss == LOSS_IMPLIED_NAK)
        occurrence_set_hosts(&occurrence, half_destination(half), half_source(half));
    occurrence.facts.resend = resend_facts(step, half, episode);
    step_raise(step, half, &occurrence);
}

static void raise_reordering(const struct step *step, struct half *half,
                             const struct episode *episode)
{
    struct roce_occurrence occurrence;

    occurrence_of_episode(&occurrence, ROCE_FINDING_REORDERING, half, episode);
    occurrence.facts.resend = resend_facts(step, half, episode);
    occurrence.facts.resend.drew_nak = true;
    step_raise(step, half, &occurrence);
}

static void raise_timeouts(const struct step *step, struct half *half,
                           const struct episode *episode)
{
    struct roce_occurrence occurrence;

    occurrence_of_episode(&occurrence, ROCE_FINDING_TIMEOUT, half, episode);
    occurrence.count = episode_timeouts(episode);
    occurrence.cost.time_ns = episode->silence_ns;
    if (episode->loss || episode->rnr.naks)
        waive_resends(&occurrence);
    occurrence.facts.resend = resend_facts(step, half, episode);
    step_raise(step, half, &occurrence);
}

static void raise_rnr(const struct step *step, struct half *half, const struct episode *episode)
{
    const struct rnr_waits *rnr = &episode->rnr;
    bool recovered = episode->recovered_ns;
    struct roce_occurrence occurrence;

    occurrence_of_episode(&occurrence,
                          recovered ? ROCE_FINDING_RNR_RECOVERED : ROCE_FINDING_RNR_UNRESOLVED,
                          half, episode);
    occurrence.cost.packets = rnr->naks;
    if (episode->loss)
        waive_resends(&occurrence);
    occurrence.facts.rnr = rnr_facts(half, episode);
    step_raise(step, half, &occurrence);
}

static void raise_unexplained(const struct step *step, struct half *half,
                              const struct episode *episode)
{
    struct roce_occurrence occurrence;

    occurrence_of_episode(&occurrence, ROCE_FINDING_UNEXPLAINED_RESEND, half, episode);
    occurrence.cost.time_ns = ROCE_UNKNOWN;
    occurrence.facts.resend = resend_facts(step, half, episode);
    occurrence.facts.resend.naks_cut = half_return_path(half)->may_hide_naks;
    step_raise(step, half, &occurrence);
}

/* Any answer may have been a NAK, so only resends that drew none at all are surely timeouts. */
static void judge_without_naks(const struct step *step, struct half *half,
                               const struct episode_event *event)
{
    const struct episode *episode = event->episode;
    bool unanswered = half->peer && !episode->recovered_ns &&
                      half->peer->last_ns < episode->round_ns - episode->last_wait_ns;

    if (event->may_be_fatal && unanswered && check_retries(step, half, event))
        return;
    if (episode->loss)
        raise_loss(step, half, episode);
    else
        raise_unexplained(step, half, episode);
}

void rules_on_episode(struct step *step, struct half *half, const struct episode_event *event)
{
    const struct episode *episode = event->episode;

    if (half_return_path(half)->may_hide_naks) {
        judge_without_naks(step, half, event);
        return;
    }
    if (event->may_be_fatal &&
        (check_resend_complete(step, half, event) || check_retries(step, half, event) ||
         check_rnr_retries(step, half, event)))
        return;

    if (episode->loss && episode->suspect.reordered)
        raise_reordering(step, half, episode);
    else if (episode->loss)
        raise_loss(step, half, episode);
    if (episode->rnr.naks)
        raise_rnr(step, half, episode);
    if (episode_timeouts(episode))
        raise_timeouts(step, half, episode);
    if (episode_unexplained(episode) && !episode->loss && !episode->rnr.naks &&
        !episode_timeouts(episode))
        raise_unexplained(step, half, episode);
}
