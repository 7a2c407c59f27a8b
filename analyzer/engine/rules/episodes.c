/* What an episode was: loss, reordering, a timeout or a receiver that was not ready. */
#include "parts.h"

struct roce_occurrence resend_occurrence(const struct step *step, const struct half *half,
                                         const struct episode *episode, enum roce_finding_kind kind)
{
    const struct suspect *suspect = &episode->suspect;
    struct roce_occurrence occurrence;

    occurrence_init(&occurrence, kind, half, suspect->time_ns);
    occurrence_add_frame(&occurrence, suspect->frame);
    occurrence_add_frame(&occurrence, episode->nak_frame);
    occurrence_add_frame(&occurrence, episode->first_resend_frame);
    occurrence_add_frame(&occurrence, episode->round_frame);
    occurrence.cost = (struct roce_cost){0, episode->resent_packets, episode->resent_bytes,
                                         elapsed(suspect->time_ns, episode_end_ns(episode))};
    occurrence.facts.resend = (struct roce_resend_facts){
        .psn = psn_on_wire(suspect->psn),
        .copy = suspect->copy,
        .missing = suspect->missing,
        .resent_packets = episode->resent_packets,
        .resent_bytes = episode->resent_bytes,
        .recovered = episode->recovered_ns,
        .drew_nak = episode->loss == LOSS_NAK || kind == ROCE_FINDING_REORDERING,
        .answers_unseen = !half->peer,
        .flow_controlled = timeline_paused_since(step->shard->timeline, half->priority, 0),
        .adaptive =
            episode_backs_off(episode) || episode->shortest_timeout_ns < DEFAULT_MIN_TIMEOUT_NS,
        .after_rnr = episode->rnr.naks,
        .infiniband = half->carrier == ROCE_CARRIER_INFINIBAND,
        .lateness.depth = cold_or_none(half)->lateness.depth,
        .naks_cut = half_return_path(half)->may_hide_naks,
    };
    return occurrence;
}

struct roce_occurrence rnr_occurrence(const struct step *step, const struct half *half,
                                      const struct episode *episode, enum roce_finding_kind kind)
{
    struct roce_occurrence occurrence = resend_occurrence(step, half, episode, kind);
    const struct setup *setup = half_setup(half);

    occurrence.cost.packets = episode->rnr.naks;
    occurrence.facts = (union roce_facts){
        .rnr = {
            .psn = psn_on_wire(episode->suspect.psn),
            .timer_ns = episode->rnr.timer_ns,
            .waited_ns = episode->rnr.taken_ns,
            .allowed = (int8_t)(setup ? setup->rnr_retry_counts[!half->setup] : ROCE_UNKNOWN),
            .by_server = half->setup,
            .needs_no_receive = !takes_receive(episode->rnr.opcode),
            .opcode = episode->rnr.opcode,
        }};
    return occurrence;
}

static enum roce_finding_kind kind_of_loss(const struct half *half, const struct suspect *suspect)
{
    static const enum roce_finding_kind kinds[] = {
        [ROCE_COPY_UNKNOWN] = ROCE_FINDING_LOSS_UNPLACED,
        [ROCE_COPY_MISSING] = ROCE_FINDING_LOSS_BEFORE_TAP,
        [ROCE_COPY_DAMAGED] = ROCE_FINDING_LOSS_BEFORE_TAP,
        [ROCE_COPY_PASSED] = ROCE_FINDING_LOSS_AFTER_TAP,
        [ROCE_COPY_ANSWERED] = ROCE_FINDING_LOSS_AFTER_TAP,
        [ROCE_COPY_REPLY_MISSING] = ROCE_FINDING_LOSS_BEFORE_TAP,
    };

    return suspect->reordered && !half_return_path(half)->may_hide_naks ? ROCE_FINDING_REORDERING
                                                                        : kinds[suspect->copy];
}

static void raise_loss(const struct step *step, struct half *half, const struct episode *episode)
{
    struct roce_occurrence occurrence =
        resend_occurrence(step, half, episode, kind_of_loss(half, &episode->suspect));
    uint64_t missing = episode->suspect.missing;

    if (occurrence.kind != ROCE_FINDING_REORDERING) {
        occurrence.cost.packets = missing > episode->spanned ? missing - episode->spanned : 1;
        if (episode->loss == LOSS_IMPLIED_NAK)
            occurrence_set_hosts(&occurrence, half_destination(half), half_source(half));
    }
    step_raise(step, half, &occurrence);
}

/* Where an episode makes several occurrences, only the first carries its resends. */
static void raise_part(const struct step *step, struct half *half,
                       struct roce_occurrence occurrence, bool carries)
{
    if (!carries)
        occurrence.cost.resent_packets = occurrence.cost.resent_bytes = 0;
    step_raise(step, half, &occurrence);
}

static void raise_waits(const struct step *step, struct half *half, const struct episode *episode)
{
    enum roce_finding_kind stall =
        episode->recovered_ns ? ROCE_FINDING_RNR_RECOVERED : ROCE_FINDING_RNR_UNRESOLVED;

    if (episode->rnr.naks)
        raise_part(step, half, rnr_occurrence(step, half, episode, stall), !episode->loss);
    if (!episode_timeouts(episode))
        return;
    struct roce_occurrence timeouts = resend_occurrence(step, half, episode, ROCE_FINDING_TIMEOUT);

    timeouts.count = episode_timeouts(episode);
    timeouts.cost.time_ns = episode->silence_ns;
    raise_part(step, half, timeouts, !episode->loss && !episode->rnr.naks);
}

static void raise_unexplained(const struct step *step, struct half *half,
                              const struct episode *episode)
{
    struct roce_occurrence occurrence =
        resend_occurrence(step, half, episode, ROCE_FINDING_UNEXPLAINED_RESEND);

    occurrence.cost.time_ns = ROCE_UNKNOWN;
    step_raise(step, half, &occurrence);
}

void rules_on_episode(struct step *step, struct half *half, const struct episode_event *event)
{
    const struct episode *episode = event->episode;
    /* Where any answer may have been a NAK, the reason for a wait is not known. */
    bool naks_hidden = half_return_path(half)->may_hide_naks;

    if (event->may_be_fatal && check_failure(step, half, event))
        return;
    if (episode->loss)
        raise_loss(step, half, episode);
    if (!naks_hidden && (episode->rnr.naks || episode_timeouts(episode)))
        raise_waits(step, half, episode);
    else if (!episode->loss && (naks_hidden || episode_unexplained(episode)))
        raise_unexplained(step, half, episode);
}
