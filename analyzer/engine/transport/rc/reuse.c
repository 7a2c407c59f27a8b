/* Telling a new connection on an old QP number from a gap or a resend in the old one. */
#include "tracker.h"

static bool port_changed(const struct half *half, const struct roce_packet *packet)
{
    return half_has_port(half) && half->source_port != packet->source_port;
}

static bool is_leap(const struct step *step, const struct half *requester)
{
    const struct tracker *tracker = tracker_of(requester);
    int64_t front = ROCE_MAX(tracker->next, tracker->acknowledged);
    int64_t psn = psn_unwrap(front, step->packet->psn);
    int64_t idle = elapsed(tracker->clock_ns, step->now_ns);

    if (psn < front)
        return ROCE_MIN(tracker->finished, tracker->next) - psn > PSN_LEAP;
    /* A READ of unknown length in PSNs may account for any distance. */
    if (psn - front <= PSN_LEAP || (tracker->awaiting_reply && !requester->mtu))
        return false;
    int64_t ns_per_psn = elapsed(requester->first_ns, tracker->clock_ns) /
                         ROCE_MAX(tracker->next - tracker->first, 1);
    return idle > LONGEST_HOLE_NS || psn - front > BURST_FACTOR * idle / ROCE_MAX(ns_per_psn, 1);
}

static bool has_ended(const struct half *half)
{
    return (half_setup(half) && half_setup(half)->view.disconnected) ||
           recovery_or_none(half)->state == RECOVERY_FAILED;
}

/*
 * A requester that goes back to its first PSN with the same request has either missed all its
 * ACKs, or is a new run of the same program.
 */
static bool may_be_new_run(const struct step *step, const struct half *half, int64_t psn)
{
    const struct tracker *tracker = tracker_of(half);
    const struct recovery *recovery = recovery_or_none(half);
    const struct episode *episode = &recovery->episode;
    /* The first PSN seen is the connection's own first only if the MSNs count from there too. */
    bool may_be_start =
        psn < tracker->first || tracker->grammar.msn == tracker->grammar.messages_at_msn;
    bool is_retrying = recovery->has_episode && (episode->suspect.psn <= psn ||
                                                 elapsed(episode->round_ns, step->now_ns) <
                                                     QUIET_INTERVALS * episode->longest_timeout_ns);

    return may_be_start && half->peer && !tracker->window.count && !is_retrying;
}

/* The longest silence after which the requester's own timer may still send it back to `psn`. */
static int64_t patience_ns(const struct half *half, int64_t psn)
{
    const struct tracker *tracker = tracker_of(half);
    const struct episode *episode = &recovery_or_none(half)->episode;
    int64_t timer_ns = half_setup(half) ? half_setup(half)->view.ack_timeout_ns : 0;

    /* A capture of one unanswered burst may have begun when the waits had grown already. */
    if (!tracker->answered && !episode->rounds && !cold_or_none(half)->resent_packets &&
        tracker->next - tracker->first <= NEAR_PSNS)
        timer_ns = ROCE_MAX(timer_ns, LONGEST_CEILING_NS);
    if (episode->suspect.psn == psn)
        timer_ns = ROCE_MAX(timer_ns, episode->longest_timeout_ns);
    return ROCE_MAX(RESTART_NS, QUIET_INTERVALS * timer_ns);
}

static enum belonging after_going_back_to_start(const struct step *step, const struct half *half,
                                                int64_t psn, int64_t idle_ns)
{
    const struct tracker *tracker = tracker_of(half);

    if (psn == tracker->first && tracker->first_hash &&
        request_hash(step->packet) != tracker->first_hash)
        return BELONGS_TO_NEW;
    if (half->transport == ROCE_TRANSPORT_UC)
        return psn == tracker->first || idle_ns >= LONGEST_HOLE_NS ? BELONGS_TO_NEW : BELONGS_HERE;
    if (idle_ns > patience_ns(half, psn) ||
        (!tracker->window.count && tracker->acknowledged - psn > RESTART_PSNS))
        return BELONGS_TO_NEW;
    return may_be_new_run(step, half, psn) ? BELONGS_UNDECIDED : BELONGS_HERE;
}

enum belonging rc_request_belongs(const struct step *step, const struct half *half, int64_t idle_ns)
{
    const struct roce_packet *packet = step->packet;
    const struct tracker *tracker = tracker_or_none(half);
    bool may_begin = (step->traits & ROCE_OP_FIRST) && idle_ns >= QP_SETUP_NS;
    int64_t psn = psn_unwrap(tracker->next, packet->psn);

    if (tracker->phase != PHASE_TRACKING)
        return may_begin && port_changed(half, packet) && has_ended(half) ? BELONGS_TO_NEW
                                                                          : BELONGS_HERE;
    if (is_leap(step, half))
        return BELONGS_TO_NEW;
    if (!may_begin || psn == tracker->next)
        return BELONGS_HERE;
    /* Adapters also move a QP to another port to get round a bad path, but then they resend. */
    if ((psn < tracker->finished || psn > tracker->next) &&
        (has_ended(half) || (port_changed(half, packet) && psn <= tracker->first)))
        return BELONGS_TO_NEW;
    if (psn > tracker->first || (psn < tracker->first && tracker->acknowledged <= tracker->first))
        return BELONGS_HERE;
    return after_going_back_to_start(step, half, psn, idle_ns);
}

enum belonging rc_response_belongs(const struct step *step, const struct half *half,
                                   int64_t idle_ns, uint32_t undecided)
{
    const struct roce_packet *packet = step->packet;
    bool is_new;

    if (!half->peer || !rc_is_requester(half->peer)) {
        is_new = half->has_responded &&
                 abs(psn_distance(half->response_psn, packet->psn)) > PSN_LEAP &&
                 (idle_ns > LONGEST_HOLE_NS || port_changed(half, packet));
    } else {
        const struct grammar *grammar = &tracker_of(half->peer)->grammar;
        bool is_ack = (step->traits & (ROCE_OP_AETH | ROCE_OP_REPLY)) == ROCE_OP_AETH;
        bool msn_restarted = undecided && is_ack && grammar->has_msn &&
                             roce_has_value(packet, ROCE_VALUE_MSN) && packet->msn <= undecided &&
                             psn_distance(grammar->msn, packet->msn) < 0;

        is_new = msn_restarted || is_leap(step, half->peer);
    }
    return is_new ? BELONGS_TO_NEW : BELONGS_HERE;
}

void rc_presume_resend(struct step *step, const struct half *half, int64_t idle_ns)
{
    const struct tracker *tracker = tracker_of(half);
    int64_t psn = psn_unwrap(tracker->next, step->packet->psn);
    int64_t wait_ns = wait_before(step, half, psn);

    if (psn < tracker->next) {
        step->flags |= ROCE_VERDICT_RETRANSMISSION;
        if (psn <= tracker->first && idle_ns >= QP_SETUP_NS && is_silence(step, half, wait_ns))
            step->flags |= ROCE_VERDICT_TIMEOUT;
    }
    if (!step->verdict)
        return;
    struct original original = originals_find(tracker, psn);
    if (original.frame) {
        step->verdict->relation = ROCE_RELATION_RESENDS;
        step->verdict->related_frame = original.frame;
        step->verdict->message = original.message;
    }
    tracker_fill_verdict(step->verdict, half, psn);
}

bool rc_is_drained(const struct half *half)
{
    return rc_is_requester(half) && !tracker_of(half)->window.count;
}
