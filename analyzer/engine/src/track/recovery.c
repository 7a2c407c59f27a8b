#include "findings/rules.h"
#include "state.h"

/*
 * An ACK timeout is set to thousands of round trips, while a NAK is acted on within a few. The
 * capture point sees only its own side's share of a round trip, hence the wide factors, and the
 * wider one for doubting that a NAK which was seen also arrived.
 */
#define SILENCE_LATENCIES  16
#define REACTION_LATENCIES 48

/* Just under 67 ms, the shortest ACK timeout in common use: this is silence on any fabric. */
#define CERTAIN_SILENCE_NS (50 * MILLISECONDS)

#define ID_RISES_TRUSTED 3
#define ID_NEARBY        256 /* IDs this close are not a wrapped counter's coincidence */

/* An episode is over when this many of its own intervals pass; adaptive timers double theirs. */
#define QUIET_INTERVALS  3
#define QUIET_MINIMUM_NS (200 * MILLISECONDS)

enum round_cause {
    ROUND_RNR,
    ROUND_NAK,
    ROUND_IMPLIED_NAK,
    ROUND_NO_NAK,
};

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

int64_t recovery_reaction_ns(const struct roce_engine *engine, const struct half *half)
{
    return silence_threshold(engine, half, usual_latency(half), REACTION_LATENCIES);
}

static bool capture_began_during(const struct step *step, const struct half *half)
{
    return elapsed(step->engine->capture.first_ns, half->first_ns) <=
           2 * elapsed(half->first_ns, step->now_ns);
}

/* After going back, the responder has thrown the first copy away, and it is the resend that counts.
 */
static void examine_resend(const struct half *half, const struct sent *sent,
                           struct suspect *suspect)
{
    const struct recovery *recovery = &half_troubles(half)->recovery;
    bool skipped = recovery->episode.open && suspect->psn < recovery->episode.resend_next;

    if (sent->round == recovery->round)
        return;
    suspect->reordered = false;
    /* Beyond the last resend, a lost tail of the go-back looks just like selective repeat. */
    suspect->copy = skipped && half->id_rises >= ID_RISES_TRUSTED ? COPY_MISSING : COPY_UNKNOWN;
    suspect->missing = skipped;
}

static void examine_request(const struct step *step, const struct half *half,
                            struct suspect *suspect)
{
    const struct tracker *tracker = &half->tracker;
    const struct sent *sent = window_find(&tracker->window, suspect->psn);
    uint32_t after = window_after(&tracker->window, suspect->psn);

    if (sent) {
        suspect->copy = sent->flags & SENT_DAMAGED ? COPY_DAMAGED : COPY_PASSED;
        suspect->reordered = sent->flags & SENT_LATE;
        if (suspect->psn < tracker->resent_until)
            examine_resend(half, sent, suspect);
        suspect->payload = roce_opcodes[sent->opcode].verb == ROCE_VERB_READ
                               ? (uint16_t)ROCE_MIN(sent->dma_length, half->mtu)
                               : sent->payload;
    } else if (suspect->psn < tracker->finished) {
        suspect->copy = suspect->psn < tracker->first ? COPY_UNKNOWN : COPY_PASSED;
    } else if (after < tracker->window.count) {
        bool before_capture = suspect->psn < tracker->first && capture_began_during(step, half);

        sent = window_at(&tracker->window, after);
        suspect->copy = before_capture ? COPY_UNKNOWN : COPY_MISSING;
        suspect->missing = (uint64_t)(sent->psn - suspect->psn);
    }
    if (sent) {
        suspect->time_ns = sent->time_ns;
        suspect->frame = sent->frame;
    }
}

static struct suspect examine(const struct step *step, const struct half *half, int64_t psn)
{
    struct suspect suspect = {
        .psn = psn, .fresh = psn >= half->tracker.resent_until, .time_ns = half->tracker.clock_ns};
    const struct hole *hole = holes_within(half_troubles(half)->holes, psn, psn + 1);

    examine_request(step, half, &suspect);
    if (hole) {
        suspect.copy = COPY_REPLY_MISSING;
        suspect.missing = (uint64_t)(hole->end - psn);
        suspect.time_ns = hole->time_ns;
        suspect.frame = hole->frame;
    } else if (psn < half->tracker.acknowledged) {
        const struct recovery *recovery = &half_troubles(half)->recovery;

        /* What was answered twice may have lost either answer, on either side. */
        suspect.answered = true;
        suspect.copy = psn < ROCE_MAX(half->tracker.first, half->tracker.resent_until)
                           ? COPY_UNKNOWN
                           : COPY_ANSWERED;
        suspect.reordered =
            psn >= recovery->late_reply && psn < recovery->late_reply_overtakers_end;
    }
    return suspect;
}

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
static struct episode *episode_for(struct roce_engine *engine, struct half *half,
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
static void note_loss(struct episode *episode, const struct suspect *lost)
{
    episode->lost = true;
    episode->suspect.copy = lost->copy;
    episode->suspect.missing = lost->missing;
    episode->suspect.fresh = lost->fresh;
    episode->suspect.reordered = lost->reordered;
}

static struct episode *take_nak(struct roce_engine *engine, struct half *half,
                                struct recovery *recovery)
{
    struct pending_nak *nak = &recovery->nak;
    struct episode *episode = nak->for_overtaker && recovery->episode.open
                                  ? &recovery->episode
                                  : episode_for(engine, half, recovery, &nak->suspect);

    nak->waiting = false;
    if (!nak->shows_no_loss && !episode->lost) {
        note_loss(episode, &nak->suspect);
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
        nak->suspect.reordered |= nak->suspect.copy == COPY_PASSED;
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
        take_nak(step->engine, half, recovery);
    }
    *nak = (struct pending_nak){
        .waiting = true,
        .shows_no_loss = episode->rnr.naks && episode->suspect.psn == psn,
        .for_overtaker = episode->suspect.reordered && psn < recovery->overtakers_end,
        .suspect = examine(step, half, psn),
        .sent_until = half->tracker.next,
        .time_ns = step->now_ns,
        .frame = step->frame,
    };
    half->tracker.recovering = half->trouble != NULL;
}

static void on_rnr_nak(const struct step *step, struct half *half, struct recovery *recovery,
                       int64_t psn, unsigned timer_code)
{
    struct suspect suspect = examine(step, half, psn);

    if (recovery->nak.waiting)
        take_nak(step->engine, half, recovery);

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

static void unexplained_was_timeout(struct trouble *trouble)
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
        episode->last_wait_ns >=
            silence_threshold(engine, half, usual_latency(half), SILENCE_LATENCIES))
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

static bool in_round(const struct half *half, const struct episode *episode, int64_t psn)
{
    return episode->rounds && psn >= episode->resend_next &&
           half->tracker.next == episode->sent_until;
}

/* Since the last thing that can have started the requester's timer, less what a pause held up. */
static int64_t silence_before(const struct step *step, const struct half *half,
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

static bool is_silence(const struct step *step, const struct half *half,
                       const struct recovery *recovery, int64_t wait_ns)
{
    const struct pending_nak *nak = &recovery->nak;
    int64_t latency = usual_latency(half);

    if (!nak->waiting)
        return wait_ns >= silence_threshold(step->engine, half, latency, SILENCE_LATENCIES);
    if (!latency && nak->suspect.fresh)
        latency = elapsed(nak->suspect.time_ns, nak->time_ns);
    return wait_ns >= silence_threshold(step->engine, half, latency, REACTION_LATENCIES);
}

/* A sender that counts its IPv4 IDs up shows which of two packets it sent first. */
static int id_order(const struct step *step, const struct half *sender, uint16_t other_id)
{
    return step->packet && sender->id_rises >= ID_RISES_TRUSTED
               ? (int16_t)(uint16_t)(step->packet->ip_id - other_id)
               : 0;
}

bool recovery_is_late(struct step *step, struct half *half, int64_t psn,
                      const struct sent *following)
{
    struct recovery *recovery = &half_trouble(step->engine, half)->recovery;
    struct pending_nak *nak = &recovery->nak;
    struct late_run *run = &recovery->late;
    bool late;
    bool silent = is_silence(step, half, recovery, silence_before(step, half, recovery, psn));

    int order = following ? id_order(step, half, following->ip_id) : 0;

    if (order) {
        late = order < 0 && (!silent || order > -ID_NEARBY);
    } else {
        late = !silent && !in_round(half, &recovery->episode, psn) &&
               !(nak->waiting && !nak->passed_ns && psn >= nak->suspect.psn) &&
               !recovery->episode.rnr.waiting;
        if (late && psn >= half->tracker.acknowledged) {
            if (run->end != psn || run->sent_until != half->tracker.next)
                *run = (struct late_run){.sent_until = half->tracker.next};
            run->end = psn + 1;
            run->packets++;
            run->bytes += step->packet->payload_length;
        }
    }
    if (late && nak->waiting && nak->suspect.psn == psn)
        nak->suspect.reordered = true;
    if (late)
        recovery->overtakers_end = half->tracker.next;
    return late;
}

static void count_resends(struct trouble *trouble, int64_t packets, int64_t bytes)
{
    trouble->retransmitted_packets += (uint64_t)packets;
    trouble->retransmitted_bytes += (uint64_t)bytes;
    trouble->recovery.episode.resent_packets += (uint64_t)packets;
    trouble->recovery.episode.resent_bytes += (uint64_t)bytes;
}

/* Packets that filled a hole and were taken for late ones lead straight into a go-back. */
static void late_run_was_resent(struct trouble *trouble, const struct tracker *tracker, int64_t psn)
{
    struct late_run *run = &trouble->recovery.late;

    if (run->packets && run->end == psn && run->sent_until == tracker->next &&
        trouble->late.count >= trouble->late_in_episodes + run->packets) {
        trouble->late.count -= run->packets;
        count_resends(trouble, (int64_t)run->packets, (int64_t)run->bytes);
    }
    *run = (struct late_run){0};
}

/*
 * The missing packet passes a second time, though nothing has asked for it again. So one of the two
 * was its original, which was late and not lost.
 */
static bool is_surplus_copy(const struct recovery *recovery, int64_t psn)
{
    const struct episode *episode = &recovery->episode;

    return episode->lost && episode->suspect.copy == COPY_MISSING && episode->suspect.psn == psn &&
           episode->suspect.fresh && episode->suspect_passes == 1 && !episode->timeouts &&
           !episode->rnr.naks && !(recovery->nak.waiting && recovery->nak.suspect.psn == psn);
}

static void count_as_late(const struct step *step, struct trouble *trouble, struct episode *episode)
{
    sighting_add(&trouble->late, 1, step->frame, step->now_ns);
    trouble->late_in_episodes++;
    episode->suspect.reordered = true;
}

void recovery_earlier_reply(struct step *step, struct half *half, int64_t psn,
                            const struct hole *hole)
{
    struct recovery *recovery = &half->trouble->recovery;
    struct episode *episode = &recovery->episode;

    int order = hole ? id_order(step, half->peer, hole->ip_id) : 0;
    bool is_suspect = episode->implied && episode->suspect.copy == COPY_REPLY_MISSING &&
                      episode->suspect.psn == psn && !episode->suspect.reordered;

    if (is_suspect && ((order < 0 && order > -ID_NEARBY) ||
                       (episode->suspect.fresh && ++episode->suspect_passes > episode->rounds)))
        count_as_late(step, half_trouble(step->engine, half->peer), episode);
    if (hole && psn >= half->tracker.resent_until) {
        step->flags |= ROCE_VERDICT_OUT_OF_ORDER;
        sighting_add(&half_trouble(step->engine, half->peer)->late, 1, step->frame, step->now_ns);
        recovery->late_reply = psn;
        recovery->late_reply_overtakers_end = half->tracker.acknowledged;
    }
}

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
    if (suspect->copy == COPY_REPLY_MISSING ||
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
    struct suspect suspect = examine(step, half, psn);
    enum round_cause cause = cause_of_round(step, recovery, &suspect, silent);

    if (cause == ROUND_RNR) {
        episode->rnr.waiting = silent = false;
        add_time(&episode->rnr.asked_ns, episode->rnr.timer_ns);
        add_time(&episode->rnr.taken_ns, elapsed(episode->rnr.time_ns, step->now_ns));
        recovery->nak.waiting &= !recovery->nak.shows_no_loss;
    } else if (cause == ROUND_NAK) {
        take_nak(step->engine, half, recovery);
    } else if (cause == ROUND_IMPLIED_NAK) {
        episode_for(step->engine, half, recovery, &suspect);
        if (!episode->lost) {
            episode->implied = true;
            note_loss(episode, &suspect);
        }
    } else {
        /* There is one NAK for each gap, so only the timer sends the same PSN back a second time.
         */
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
        take_nak(step->engine, half, recovery);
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
    episode->suspect_passes += episode->suspect.copy == COPY_MISSING && psn == episode->suspect.psn;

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

void recovery_conclude(struct roce_engine *engine, struct half *half)
{
    if (!half->trouble)
        return;

    struct recovery *recovery = &half->trouble->recovery;

    if (recovery->nak.waiting)
        take_nak(engine, half, recovery);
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
