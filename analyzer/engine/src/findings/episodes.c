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

static struct roce_resend_facts resend_facts(const struct half *half, const struct episode *episode)
{
    return (struct roce_resend_facts){
        .psn = psn_on_wire(episode->suspect.psn),
        .copy = episode->suspect.copy,
        .missing = episode->suspect.missing,
        .resent_packets = episode->resent_packets,
        .resent_bytes = episode->resent_bytes,
        .recovered = episode->recovered_ns,
        .drew_nak = episode->lost && !episode->implied,
        .answers_unseen = !half->peer,
    };
}

static void judge_loss(struct ledger *ledger, const struct half *half,
                       const struct episode *episode)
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
    struct claim claim;

    claim_episode(&claim, kinds[copy], half, episode);
    claim.occurrence.cost.packets = episode->suspect.missing > episode->spanned
                                        ? episode->suspect.missing - episode->spanned
                                        : 1;
    if (episode->implied)
        claim_set_hosts(&claim, &half->key.destination, &half->key.source);
    claim.occurrence.facts.resend = resend_facts(half, episode);
    ledger_raise(ledger, &claim);
}

static void judge_reordering(struct ledger *ledger, const struct half *half,
                             const struct episode *episode)
{
    struct claim claim;

    claim_episode(&claim, ROCE_FINDING_REORDERING, half, episode);
    claim.occurrence.facts.resend = resend_facts(half, episode);
    claim.occurrence.facts.resend.drew_nak = true;
    ledger_raise(ledger, &claim);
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
    claim.occurrence.facts.resend = resend_facts(half, episode);
    ledger_raise(ledger, &claim);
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
    claim.occurrence.facts.rnr =
        (struct roce_rnr_facts){psn_on_wire(episode->suspect.psn), rnr->timer_ns, rnr->taken_ns};
    ledger_raise(ledger, &claim);
}

static void judge_unexplained(struct ledger *ledger, const struct half *half,
                              const struct episode *episode)
{
    struct claim claim;

    claim_episode(&claim, ROCE_FINDING_UNEXPLAINED_RESEND, half, episode);
    claim.occurrence.cost.time_ns = ROCE_UNKNOWN;
    claim.occurrence.facts.resend = resend_facts(half, episode);
    ledger_raise(ledger, &claim);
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
