/* What the capture shows of a packet that is asked for, or sent, again. */
#include "track/recovery_parts.h"

static bool capture_began_during(const struct step *step, const struct half *half)
{
    return elapsed(step->engine->capture.first_ns, half->first_ns) <=
           2 * elapsed(half->first_ns, step->now_ns);
}

/* After a go-back the responder has thrown the first copy away, and the resend is what counts. */
static void examine_resend(const struct half *half, const struct sent *sent,
                           struct suspect *suspect)
{
    const struct recovery *recovery = &half_troubles(half)->recovery;
    bool skipped = recovery->episode.open && suspect->psn < recovery->episode.resend_next;

    if (sent->round == recovery->round)
        return;
    suspect->reordered = false;
    /* Beyond the last resend, a lost tail of the go-back looks just like selective repeat. */
    suspect->copy =
        skipped && half->id_rises >= ID_RISES_TRUSTED ? ROCE_COPY_MISSING : ROCE_COPY_UNKNOWN;
    suspect->missing = skipped;
}

static void examine_request(const struct step *step, const struct half *half,
                            struct suspect *suspect)
{
    const struct tracker *tracker = &half->tracker;
    const struct sent *sent = window_find(&tracker->window, suspect->psn);
    uint32_t after = window_after(&tracker->window, suspect->psn);

    if (sent) {
        suspect->copy = sent->flags & SENT_DAMAGED ? ROCE_COPY_DAMAGED : ROCE_COPY_PASSED;
        suspect->reordered = sent->flags & SENT_LATE;
        if (suspect->psn < tracker->resent_until)
            examine_resend(half, sent, suspect);
        suspect->payload = roce_opcodes[sent->opcode].verb == ROCE_VERB_READ
                               ? (uint16_t)ROCE_MIN(sent->dma_length, half->mtu)
                               : sent->payload;
    } else if (suspect->psn < tracker->finished) {
        suspect->copy = suspect->psn < tracker->first ? ROCE_COPY_UNKNOWN : ROCE_COPY_PASSED;
    } else if (after < tracker->window.count) {
        bool before_capture = suspect->psn < tracker->first && capture_began_during(step, half);

        sent = window_at(&tracker->window, after);
        suspect->copy = before_capture ? ROCE_COPY_UNKNOWN : ROCE_COPY_MISSING;
        suspect->missing = (uint64_t)(sent->psn - suspect->psn);
    }
    if (sent) {
        suspect->time_ns = sent->time_ns;
        suspect->frame = sent->frame;
    }
}

struct suspect examine_psn(const struct step *step, const struct half *half, int64_t psn)
{
    struct suspect suspect = {
        .psn = psn, .fresh = psn >= half->tracker.resent_until, .time_ns = half->tracker.clock_ns};
    const struct hole *hole = holes_within(half_troubles(half)->holes, psn, psn + 1);

    examine_request(step, half, &suspect);
    if (hole) {
        suspect.copy = ROCE_COPY_REPLY_MISSING;
        suspect.missing = (uint64_t)(hole->end - psn);
        suspect.time_ns = hole->time_ns;
        suspect.frame = hole->frame;
    } else if (psn < half->tracker.acknowledged) {
        const struct recovery *recovery = &half_troubles(half)->recovery;

        /* What was answered twice may have lost either answer, on either side. */
        suspect.answered = true;
        suspect.copy = psn < ROCE_MAX(half->tracker.first, half->tracker.resent_until)
                           ? ROCE_COPY_UNKNOWN
                           : ROCE_COPY_ANSWERED;
        suspect.reordered =
            psn >= recovery->late_reply && psn < recovery->late_reply_overtakers_end;
    }
    return suspect;
}
