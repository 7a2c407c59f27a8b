/* Sorting resends into rounds, and finding the cause of each. */
#include "track/recovery_parts.h"

enum round_cause {
    ROUND_RNR,
    ROUND_NAK,
    ROUND_IMPLIED_NAK,
    ROUND_NO_NAK,
};

/* Whether a prompt resend with no NAK of its own is a loose end of the open episode. */
static bool belongs_to_episode(const struct episode *episode, int64_t psn)
{
    return episode->rnr.waiting ||
           (episode->rounds && psn >= episode->suspect.psn && psn < episode->sent_until);
}

/* Packets that were on their way when the RNR NAK came are not yet the answer to it. */
static bool rnr_wait_is_over(const struct step *step, const struct episode *episode, int64_t psn)
{
    int64_t waited = elapsed(episode->rnr.time_ns, step->now_ns);

    return episode->rnr.waiting &&
           waited >=
               (psn > episode->suspect.psn ? episode->rnr.timer_ns : episode->rnr.timer_ns / 2);
}

static enum round_cause cause_of_round(const struct step *step, const struct recovery *recovery,
                                       const struct suspect *suspect, bool silent)
{
    if (rnr_wait_is_over(step, &recovery->episode, suspect->psn))
        return ROUND_RNR;
    if (recovery->nak.waiting)
        return ROUND_NAK;
    if (suspect->copy == ROCE_COPY_REPLY_MISSING ||
        (!silent && suspect->answered && (step->traits & ROCE_OP_NEEDS_REPLY) &&
         !belongs_to_episode(&recovery->episode, suspect->psn)))
        return ROUND_IMPLIED_NAK;
    return ROUND_NO_NAK;
}

static void count_timeout(struct step *step, const struct half *half, struct trouble *trouble,
                          int64_t wait_ns)
{
    struct episode *episode = &trouble->recovery.episode;

    /* A wait that was too short to judge, followed by a like one, was the same timer. */
    if (episode->unexplained && episode->last_wait_ns >= wait_ns / 4 &&
        episode->last_wait_ns >= step->engine->options.min_timeout_ns)
        unexplained_was_timeout(trouble);
    step->flags |= ROCE_VERDICT_TIMEOUT;
    trouble->timeouts++;
    episode->timeouts++;
    episode->answered_timeouts += tracker_unanswered(half) > episode->suspect.psn;
    add_time(&episode->silence_ns, wait_ns);
}

static void begin_round(struct step *step, struct half *half, struct trouble *trouble, int64_t psn,
                        int64_t wait_ns, bool silent)
{
    struct recovery *recovery = &trouble->recovery;
    struct episode *episode = &recovery->episode;
    struct suspect suspect = examine_psn(step, half, psn);
    enum round_cause cause = cause_of_round(step, recovery, &suspect, silent);

    if (cause == ROUND_RNR) {
        episode->rnr.waiting = silent = false;
        add_time(&episode->rnr.asked_ns, episode->rnr.timer_ns);
        add_time(&episode->rnr.taken_ns, elapsed(episode->rnr.time_ns, step->now_ns));
        recovery->nak.waiting &= !recovery->nak.shows_no_loss;
    } else if (cause == ROUND_NAK) {
        episode_take_nak(step->engine, half, recovery);
    } else if (cause == ROUND_IMPLIED_NAK) {
        episode_for(step->engine, half, recovery, &suspect);
        if (!episode->lost) {
            episode->implied = true;
            episode_note_loss(episode, &suspect);
        }
    } else {
        /* With one NAK for each gap, only the timer sends it back to one PSN twice. */
        silent |= episode->rounds && psn == episode->suspect.psn && !half->peer &&
                  wait_ns >= step->engine->options.min_timeout_ns;
        if (silent || !half->peer || !belongs_to_episode(episode, psn)) {
            episode_for(step->engine, half, recovery, &suspect);
            episode->unexplained += !silent;
            episode->blind = !half->peer;
        }
        if (!silent)
            late_run_was_resent(trouble, &half->tracker, psn);
    }
    if (silent)
        count_timeout(step, half, trouble, wait_ns);
    else
        episode->answered_timeouts = 0; /* something has got through to the requester */
    episode->rounds++;
    episode->last_wait_ns = wait_ns;
    episode->round_ns = step->now_ns;
    episode->round_frame = step->frame;
    episode->round_start = psn;
    recovery->round++;
}

static bool continues_round(const struct step *step, const struct half *half,
                            const struct recovery *recovery, int64_t psn, bool silent)
{
    const struct episode *episode = &recovery->episode;

    if (!in_round(half, episode, psn) ||
        (recovery->nak.waiting && recovery->nak.suspect.psn == psn) ||
        rnr_wait_is_over(step, episode, psn))
        return false;
    return !silent || (psn == episode->resend_next && half->peer && tracker_unanswered(half) < psn);
}

/* A resend that the others of its round have overtaken. */
static bool is_straggler(const struct half *half, const struct recovery *recovery, int64_t psn)
{
    const struct episode *episode = &recovery->episode;
    const struct sent *sent = window_find(&half->tracker.window, psn);

    return episode->rounds && psn > episode->round_start && psn < episode->resend_next && sent &&
           sent->round != recovery->round && !episode->rnr.waiting && !recovery->nak.waiting &&
           !(traits_of(sent->opcode) & ROCE_OP_NEEDS_REPLY);
}

static void note_asked_again(struct holes *holes, int64_t psn)
{
    for (uint32_t i = 0; holes && i < holes->count; i++)
        holes->items[i].asked_again |= holes->items[i].end > psn;
}

/* A NAK whose PSN was acknowledged without a visible resend does not explain a later timeout. */
static void drop_stale_nak(struct step *step, struct half *half, struct recovery *recovery,
                           int64_t psn)
{
    const struct pending_nak *nak = &recovery->nak;

    if (nak->waiting && nak->passed_ns && psn > nak->suspect.psn &&
        (psn >= nak->sent_until ||
         elapsed(nak->time_ns, step->now_ns) >= recovery_reaction_ns(step->engine, half)))
        episode_take_nak(step->engine, half, recovery);
}

bool recovery_resend(struct step *step, struct half *half, int64_t psn, uint32_t span, bool refill)
{
    const struct roce_packet *packet = step->packet;
    struct tracker *tracker = &half->tracker;
    struct trouble *trouble = half_trouble(step->engine, half);
    struct recovery *recovery = &trouble->recovery;
    struct episode *episode = &recovery->episode;
    uint32_t bytes = roce_opcodes[packet->opcode].verb == ROCE_VERB_READ ? packet->dma_length
                                                                         : packet->payload_length;

    drop_stale_nak(step, half, recovery, psn);

    int64_t wait_ns = silence_before(step, half, recovery, psn);
    bool silent = wait_ns >= step->engine->options.min_timeout_ns &&
                  is_silence(step, half, recovery, wait_ns);

    if (!silent && !refill && is_surplus_copy(recovery, psn)) {
        count_as_late(step, trouble, episode);
        count_resends(trouble, -1, -(int64_t)bytes);
    }

    bool straggler = !silent && is_straggler(half, recovery, psn);

    if (straggler)
        recovery->overtakers_end = episode->resend_next;
    else if (!continues_round(step, half, recovery, psn, silent))
        begin_round(step, half, trouble, psn, wait_ns, silent);

    step->flags |= ROCE_VERDICT_RETRANSMISSION;
    count_resends(trouble, 1, bytes);
    if (!episode->first_resend_frame)
        episode->first_resend_frame = step->frame;
    episode->suspect_passes +=
        episode->suspect.copy == ROCE_COPY_MISSING && psn == episode->suspect.psn;
    if (refill && episode->suspect.copy == ROCE_COPY_MISSING &&
        (uint64_t)(psn - episode->suspect.psn) < episode->suspect.missing)
        episode->spanned += span - 1;
    if (!straggler)
        episode->resend_next = psn + span;
    episode->sent_until = tracker->resent_until = tracker->next;
    episode->last_ns = step->now_ns;
    half->hosts->disturbed_ns = step->now_ns;
    if (step->traits & ROCE_OP_NEEDS_REPLY)
        note_asked_again(trouble->holes, psn);

    /* Its ACK passed here and the window is empty, but the requester was still waiting. */
    if (!tracker_is_busy(tracker))
        add_time(&tracker->busy_ns, elapsed(tracker->clock_ns, step->now_ns));
    return straggler;
}
