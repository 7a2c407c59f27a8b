/* Sorting resends into rounds, and finding the cause of each. */
#include "tracker.h"

/* One packet that is sent again. */
struct resend {
    struct step *step;
    struct half *half;
    struct recovery *recovery;
    int64_t psn;
    int64_t wait_ns;
    bool silent; /* the wait was long enough for a timeout */
};

bool is_in_round(const struct half *half, int64_t psn)
{
    const struct recovery *recovery = recovery_or_none(half);

    return recovery->episode.rounds && psn >= recovery->rounds.resend_next &&
           tracker_of(half)->next == recovery->rounds.sent_until;
}

/* Whether a prompt resend with no NAK of its own is a loose end of the open episode. */
static bool belongs_to_episode(const struct recovery *recovery, int64_t psn)
{
    return rnr_is_pending(recovery) ||
           (recovery->episode.rounds && psn >= recovery->episode.suspect.psn &&
            psn < recovery->rounds.sent_until);
}

/* Packets that were on their way when the RNR NAK came are not yet the answer to it. */
static bool rnr_wait_is_over(const struct resend *resend)
{
    const struct episode *episode = &resend->recovery->episode;
    int64_t timer_ns = episode->rnr.timer_ns;

    return rnr_is_pending(resend->recovery) &&
           elapsed(episode->rnr.time_ns, resend->step->now_ns) >=
               (resend->psn > episode->suspect.psn ? timer_ns : timer_ns / 2);
}

static bool follows_implied_nak(const struct resend *resend, const struct suspect *suspect)
{
    bool answered = resend->psn < tracker_of(resend->half)->acknowledged;

    return suspect->copy == ROCE_COPY_REPLY_MISSING ||
           (!resend->silent && answered && (resend->step->traits & ROCE_OP_NEEDS_REPLY) &&
            !belongs_to_episode(resend->recovery, resend->psn));
}

static void begin_after_rnr(struct resend *resend)
{
    struct recovery *recovery = resend->recovery;
    struct rnr_waits *rnr = &recovery->episode.rnr;

    resend->silent = false;
    add_time(&rnr->taken_ns, elapsed(rnr->time_ns, resend->step->now_ns));
    recovery_move(recovery, INPUT_RNR_RESEND);
    if (nak_is_pending(recovery) && recovery->nak.shows_no_loss)
        recovery_move(recovery, INPUT_NAK_TAKEN);
}

static void begin_without_nak(struct resend *resend, const struct suspect *suspect)
{
    struct recovery *recovery = resend->recovery;
    struct episode *episode = &recovery->episode;
    struct half *half = resend->half;

    /* With one NAK for each gap, only the timer sends it back to one PSN twice. */
    resend->silent |= episode->rounds && resend->psn == episode->suspect.psn && !half->peer &&
                      resend->wait_ns >= resend->step->shard->options->min_timeout_ns;
    resend->silent |= is_short_silence(resend->step, half, resend->psn, resend->wait_ns);
    if (resend->silent || !half->peer || !belongs_to_episode(recovery, resend->psn)) {
        episode_for(resend->step, half, suspect);
        episode->prompt_rounds += !resend->silent;
        recovery->rounds.blind = !half->peer;
    }
    if (!resend->silent)
        decide_by_go_back(half, resend->psn);
}

static void note_silence(const struct resend *resend)
{
    struct episode *episode = &resend->recovery->episode;

    /* A wait that was too short to judge, followed by a like one, was the same timer. */
    if (episode_unexplained(episode) &&
        episode->last_wait_ns >= resend->wait_ns / SAME_TIMER_DIVISOR &&
        episode->last_wait_ns >= resend->step->shard->options->min_timeout_ns)
        episode_note_short_timer(episode);
    if (!half_return_path(resend->half)->may_hide_naks)
        resend->step->flags |= ROCE_VERDICT_TIMEOUT;
    episode->silent_rounds++;
    episode->answered_timeouts +=
        tracker_unanswered(tracker_of(resend->half)) > episode->suspect.psn;
    episode_note_timeout(episode, resend->wait_ns);
}

static void begin_round(struct resend *resend)
{
    struct recovery *recovery = resend->recovery;
    struct episode *episode = &recovery->episode;
    struct suspect suspect = examine_psn(resend->step, resend->half, resend->psn);

    if (rnr_wait_is_over(resend))
        begin_after_rnr(resend);
    else if (nak_is_pending(recovery))
        episode_take_nak(resend->step, resend->half);
    else if (follows_implied_nak(resend, &suspect))
        episode_note_loss(episode_for(resend->step, resend->half, &suspect), &suspect,
                          LOSS_IMPLIED_NAK);
    else
        begin_without_nak(resend, &suspect);

    if (resend->silent)
        note_silence(resend);
    else
        episode->answered_timeouts = 0; /* something has got through to the requester */
    episode->rounds++;
    episode->damaged_rounds =
        resend->step->packet->icrc_status == ROCE_CRC_BAD ? episode->damaged_rounds + 1 : 0;
    episode->last_wait_ns = resend->wait_ns;
    episode->round_ns = resend->step->now_ns;
    episode->round_frame = resend->step->frame;
    recovery->rounds.start = resend->psn;
    recovery->round++;
}

static bool continues_round(const struct resend *resend)
{
    const struct recovery *recovery = resend->recovery;
    const struct half *half = resend->half;
    int64_t psn = resend->psn;

    if (!is_in_round(half, psn) || nak_asks_for(recovery, psn) || rnr_wait_is_over(resend))
        return false;
    return !resend->silent || (psn == recovery->rounds.resend_next && half->peer &&
                               tracker_unanswered(tracker_of(half)) < psn);
}

/* A resend that the others of its round have overtaken. */
static bool is_straggler(const struct resend *resend)
{
    const struct recovery *recovery = resend->recovery;

    if (resend->silent || !recovery->episode.rounds || resend->psn <= recovery->rounds.start ||
        resend->psn >= recovery->rounds.resend_next || rnr_is_pending(recovery) ||
        nak_is_pending(recovery))
        return false;
    const struct sent *sent = window_find(&tracker_of(resend->half)->window, resend->psn);
    return sent && sent->round != recovery->round &&
           !(traits_of(sent->opcode) & ROCE_OP_NEEDS_REPLY);
}

/* A NAK whose PSN was acknowledged without a visible resend does not explain a later timeout. */
static bool nak_is_stale(const struct step *step, const struct half *half, int64_t psn)
{
    const struct recovery *recovery = recovery_or_none(half);
    const struct pending_nak *nak = &recovery->nak;

    return nak_is_pending(recovery) && nak->passed_ns && psn > nak->suspect.psn &&
           (psn >= nak->sent_until ||
            elapsed(nak->time_ns, step->now_ns) >= longest_reaction_ns(step, half));
}

static void note_asked_again(struct holes *holes, int64_t psn)
{
    for (uint32_t i = 0; holes && i < holes->count; i++)
        holes->items[i].asked_again |= holes->items[i].end > psn;
}

static void add_to_episode(const struct resend *resend, bool surplus)
{
    struct step *step = resend->step;
    const struct roce_packet *packet = step->packet;
    struct episode *episode = &resend->recovery->episode;
    uint32_t bytes =
        verb_of(packet->opcode) == ROCE_VERB_READ ? packet->dma_length : packet->payload_length;

    /* The first of its two passes was counted as the resend, so this one stands for the original.
     */
    if (!surplus) {
        episode->resent_packets++;
        episode->resent_bytes += bytes;
        step_publish_sequence(step, resend->half, ROCE_EVENT_RETRANSMISSION,
                              (struct roce_sequence_event){packet->psn, bytes, 0});
    }
    step->flags |= ROCE_VERDICT_RETRANSMISSION;
    if (!episode->first_resend_frame)
        episode->first_resend_frame = step->frame;
    episode->last_ns = resend->half->pair->disturbed_ns = step->now_ns;
    resend->recovery->rounds.suspect_passes +=
        episode->suspect.copy == ROCE_COPY_MISSING && resend->psn == episode->suspect.psn;
}

bool recovery_on_resend(struct step *step, struct half *half, int64_t psn, uint32_t span,
                        bool fills_hole)
{
    struct tracker *tracker = tracker_of(half);

    if (!tracker_make_cold(step, half))
        return false;
    if (nak_is_stale(step, half, psn))
        episode_take_nak(step, half);

    struct recovery *recovery = &tracker->cold->recovery;
    struct episode *episode = &recovery->episode;
    int64_t wait_ns = wait_before(step, half, psn);
    struct resend resend = {step, half, recovery, psn, wait_ns, is_silence(step, half, wait_ns)};
    bool surplus = !resend.silent && !fills_hole && is_surplus_copy(recovery, psn);
    bool straggler = is_straggler(&resend);

    if (surplus)
        count_suspect_as_late(step, half->cold, episode);
    if (straggler)
        recovery->overtakers_end = recovery->rounds.resend_next;
    else if (!continues_round(&resend))
        begin_round(&resend);
    add_to_episode(&resend, surplus);

    if (fills_hole && episode->suspect.copy == ROCE_COPY_MISSING &&
        (uint64_t)(psn - episode->suspect.psn) < episode->suspect.missing)
        episode->spanned += span - 1;
    if (!straggler)
        recovery->rounds.resend_next = psn + span;
    recovery->rounds.sent_until = tracker->resent_until = tracker->next;
    if (step->traits & ROCE_OP_NEEDS_REPLY)
        note_asked_again(tracker->cold->holes, psn);
    /* Its ACK passed here and the window is empty, but the requester was still waiting. */
    if (!tracker_is_busy(tracker))
        add_time(&tracker->busy_ns, elapsed(tracker->clock_ns, step->now_ns));
    return straggler;
}
