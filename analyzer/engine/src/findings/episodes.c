/* What an episode of resending was: loss, reordering, a timeout or a receiver that was not ready.
 */
#include "findings/rules.h"
#include "state.h"

void claim_episode(struct claim *claim, enum roce_finding_kind kind, const struct half *half,
                   const struct episode *episode)
{
    struct roce_cost *cost = &claim->occurrence.cost;

    claim_init(claim, kind, half, episode->suspect.time_ns);
    claim_add_frame(claim, episode->suspect.frame);
    claim_add_frame(claim, episode->nak_frame);
    claim_add_frame(claim, episode->first_resend_frame);
    claim_add_frame(claim, episode->round_frame);
    cost->resent_packets = episode->resent_packets;
    cost->resent_bytes = episode->resent_bytes;
    cost->time_ns =
        elapsed(episode->suspect.time_ns, ROCE_MAX(episode->last_ns, episode->recovered_ns));
}

/* Where an episode makes several claims, only one carries its resends. */
static void waive_resends(struct claim *claim)
{
    claim->occurrence.cost.resent_packets = claim->occurrence.cost.resent_bytes = 0;
}

static struct roce_phrase range_text(const struct suspect *suspect)
{
    if (suspect->missing <= 1)
        return roce_phrase("PSN %u", psn_on_wire(suspect->psn));
    return roce_phrase("PSNs %u to %u", psn_on_wire(suspect->psn),
                       psn_on_wire(suspect->psn + (int64_t)suspect->missing - 1));
}

static struct roce_phrase resends_text(const struct episode *episode)
{
    if (!episode->resent_packets)
        return roce_phrase("no resend is in the capture");
    return roce_phrase("%s had to be sent again",
                       resent_text(episode->resent_packets, episode->resent_bytes).text);
}

static struct roce_phrase outcome_text(const struct episode *episode, const struct claim *claim)
{
    if (!episode->recovered_ns)
        return roce_phrase("%s, and the capture shows no recovery", resends_text(episode).text);
    return roce_phrase("%s, and recovery took %s", resends_text(episode).text,
                       roce_duration_text(claim->occurrence.cost.time_ns).text);
}

static struct roce_phrase loss_text(const struct episode *episode)
{
    const struct suspect *suspect = &episode->suspect;
    unsigned psn = psn_on_wire(suspect->psn);

    switch (suspect->copy) {
    case COPY_MISSING:
        return roce_phrase("%s never reached the capture point", range_text(suspect).text);
    case COPY_REPLY_MISSING:
        return roce_phrase("%s of a READ's or an atomic's response never reached the capture point",
                           range_text(suspect).text);
    case COPY_DAMAGED:
        return roce_phrase("PSN %u reached the capture point with a bad ICRC", psn);
    case COPY_PASSED:
        return roce_phrase("PSN %u passed the capture point, but the responder did not get it",
                           psn);
    case COPY_ANSWERED:
        return roce_phrase(
            "the response with PSN %u passed the capture point, but the requester did "
            "not get it",
            psn);
    default:
        return roce_phrase(
            "PSN %u was asked for again, and the capture does not show where it was lost", psn);
    }
}

static void judge_loss(struct ledger *ledger, const struct half *half,
                       const struct episode *episode)
{
    static const enum roce_finding_kind kinds[] = {
        [COPY_UNKNOWN] = ROCE_FINDING_LOSS_UNPLACED,
        [COPY_MISSING] = ROCE_FINDING_LOSS_BEFORE_TAP,
        [COPY_DAMAGED] = ROCE_FINDING_LOSS_BEFORE_TAP,
        [COPY_PASSED] = ROCE_FINDING_LOSS_AFTER_TAP,
        [COPY_ANSWERED] = ROCE_FINDING_LOSS_AFTER_TAP,
        [COPY_REPLY_MISSING] = ROCE_FINDING_LOSS_BEFORE_TAP,
    };
    enum first_copy copy = episode->suspect.copy;
    struct claim claim;

    claim_episode(&claim, kinds[copy], half, episode);
    claim.occurrence.cost.packets = episode->suspect.missing > episode->spanned
                                        ? episode->suspect.missing - episode->spanned
                                        : 1;
    if (episode->implied)
        claim_set_hosts(&claim, &half->key.destination, &half->key.source);
    LEDGER_RAISE(ledger, &claim, "%s; %s.", loss_text(episode).text,
                 outcome_text(episode, &claim).text);
}

static void judge_reordering(struct ledger *ledger, const struct half *half,
                             const struct episode *episode)
{
    struct claim claim;

    claim_episode(&claim, ROCE_FINDING_REORDERING, half, episode);
    LEDGER_RAISE(ledger, &claim,
                 "PSN %u reached the responder late and drew a NAK, though nothing was lost; %s.",
                 psn_on_wire(episode->suspect.psn), resends_text(episode).text);
}

static const char *timeout_reason(const struct half *half, const struct episode *episode)
{
    static const char *const reasons[] = {
        [COPY_UNKNOWN] = "the capture does not show what was lost",
        [COPY_MISSING] = "it had not reached the capture point",
        [COPY_DAMAGED] = "it had passed here with a bad ICRC",
        [COPY_PASSED] = "it passed here, and no answer came back",
        [COPY_ANSWERED] = "its answer had passed here, so that was lost or delayed further on",
        [COPY_REPLY_MISSING] = "its response had not reached the capture point",
    };

    if (!half->peer)
        return "no answers to this QP are in the capture, so an RNR wait would look the same";
    if (episode->lost && !episode->implied)
        return "the NAK for it, or the resend, was lost too";
    return reasons[episode->suspect.copy];
}

static void judge_timeouts(struct ledger *ledger, const struct half *half,
                           const struct episode *episode)
{
    struct claim claim;

    claim_episode(&claim, ROCE_FINDING_TIMEOUT, half, episode);
    claim.occurrence.count = episode->timeouts;
    claim.occurrence.cost.time_ns = episode->silence_ns;
    if (episode->lost || episode->rnr.naks)
        waive_resends(&claim);
    LEDGER_RAISE(ledger, &claim, "the requester stood still for %s in %s at PSN %u (%s); %s.",
                 roce_duration_text(episode->silence_ns).text,
                 roce_plural(episode->timeouts, "ACK timeout").text,
                 psn_on_wire(episode->suspect.psn), timeout_reason(half, episode),
                 resends_text(episode).text);
}

static void judge_rnr(struct ledger *ledger, const struct half *half, const struct episode *episode)
{
    const struct rnr_waits *rnr = &episode->rnr;
    bool recovered = episode->recovered_ns;
    struct claim claim;

    claim_episode(&claim, recovered ? ROCE_FINDING_RNR_RECOVERED : ROCE_FINDING_RNR_UNRESOLVED,
                  half, episode);
    claim.occurrence.cost.packets = rnr->naks;
    if (episode->lost)
        waive_resends(&claim);
    LEDGER_RAISE(ledger, &claim,
                 "the receiver had no buffer for PSN %u and sent %s asking for %s each; the sender "
                 "waited %s in all, and the message %s after %s.",
                 psn_on_wire(episode->suspect.psn), roce_plural(rnr->naks, "RNR NAK").text,
                 roce_duration_text(rnr->timer_ns).text, roce_duration_text(rnr->taken_ns).text,
                 recovered ? "got through" : "was still waiting",
                 roce_duration_text(claim.occurrence.cost.time_ns).text);
}

static void judge_unexplained(struct ledger *ledger, const struct half *half,
                              const struct episode *episode)
{
    struct claim claim;

    claim_episode(&claim, ROCE_FINDING_UNEXPLAINED_RESEND, half, episode);
    claim.occurrence.cost.time_ns = ROCE_UNKNOWN;
    LEDGER_RAISE(ledger, &claim,
                 "the requester went back to PSN %u, too soon for a timeout and with no NAK in the "
                 "capture; %s.",
                 psn_on_wire(episode->suspect.psn), resends_text(episode).text);
}

void judge_episode(struct ledger *ledger, const struct half *half, const struct episode *episode,
                   bool for_good)
{
    if (for_good && !half_troubles(half)->recovery.failed &&
        (judge_retries(ledger, half, episode) || judge_rnr_retries(ledger, half, episode)))
        return;
    if (episode->lost && episode->suspect.reordered)
        judge_reordering(ledger, half, episode);
    else if (episode->lost)
        judge_loss(ledger, half, episode);
    if (episode->rnr.naks)
        judge_rnr(ledger, half, episode);
    if (episode->timeouts)
        judge_timeouts(ledger, half, episode);
    if (episode->unexplained && !episode->lost && !episode->rnr.naks && !episode->timeouts)
        judge_unexplained(ledger, half, episode);
}
