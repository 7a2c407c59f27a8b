/* What a half's PSN space says of a packet that may be a copy, or may be damaged. */
#include "tracker.h"

static bool is_recent(int64_t time_ns, int64_t now_ns)
{
    return time_ns && elapsed(time_ns, now_ns) < AFTERMATH_NS;
}

static bool request_is_explained(const struct step *step, const struct half *half,
                                 struct moment earlier)
{
    const struct tracker *tracker = tracker_or_none(half);
    const struct recovery *recovery = recovery_or_none(half);
    int32_t past_nak = psn_distance(recovery->last_nak_psn, step->packet->psn);
    bool needs_reply = step->traits & ROCE_OP_NEEDS_REPLY;

    if (recovery->episode.round_frame > earlier.frame)
        return true;
    /* A NAK also sends the requester back to any earlier READ that still lacks its reply. */
    if (is_recent(recovery->last_nak_ns, step->now_ns) &&
        (past_nak == 0 || (past_nak < 0 && needs_reply)))
        return true;
    /* A response in between may have been an implied NAK. */
    return needs_reply && tracker->response_ns > earlier.time_ns &&
           (tracker_unanswered(tracker) < tracker->acknowledged ||
            is_recent(recovery->episode.last_ns, step->now_ns));
}

bool rc_explains_repeat(const struct step *step, const struct half *half, struct moment earlier)
{
    if (step->traits & ROCE_OP_REQUEST)
        return request_is_explained(step, half, earlier);
    /* Where the resends take another path, an ACK that comes again is all that shows them. */
    if (is_recent(cold_or_none(half)->repeated_ack_ns, step->now_ns))
        return true;
    return is_recent(half->peer ? recovery_or_none(half->peer)->episode.last_ns
                                : half->pair->disturbed_ns,
                     step->now_ns);
}

bool rc_damage_is_harmless(const struct half *half, uint32_t psn)
{
    const struct tracker *tracker = tracker_or_none(half);
    int64_t unwrapped = psn_unwrap(tracker->next, psn);

    return tracker->phase == PHASE_TRACKING && unwrapped <= tracker->next &&
           unwrapped >= tracker->finished;
}
