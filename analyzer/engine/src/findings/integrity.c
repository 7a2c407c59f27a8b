/* What bad ICRCs between two hosts mean. */
#include "findings/rules.h"
#include "state.h"

static enum roce_finding_kind cause_of(const struct hosts *hosts, unsigned direction)
{
    const struct path *path = &hosts->paths[direction];

    if (path->icrc.mistake)
        return ROCE_FINDING_ICRC_MISCOMPUTED;
    if (path->good_icrc)
        return ROCE_FINDING_ICRC_CORRUPTED;
    return hosts->acknowledged || hosts->paths[0].answers_untracked ||
                   hosts->paths[1].answers_untracked
               ? ROCE_FINDING_ICRC_REWRITTEN
               : ROCE_FINDING_ICRC_UNEXPLAINED;
}

void survey_icrc(struct ledger *ledger, const struct hosts *hosts, unsigned direction)
{
    const struct icrc_failures *icrc = &hosts->paths[direction].icrc;
    struct sighting failures = {icrc->packets, icrc->frame, icrc->time_ns};
    enum roce_finding_kind kind = cause_of(hosts, direction);
    struct claim claim;

    if (!icrc->packets)
        return;
    claim_survey(&claim, kind, NULL, &failures);
    claim_set_hosts(&claim, &hosts->addresses[direction], &hosts->addresses[!direction]);
    claim.occurrence.facts.crc =
        (struct roce_crc_facts){icrc->frame, __builtin_bswap32(icrc->seen),
                                __builtin_bswap32(icrc->expected), icrc->mistake};
    ledger_raise(ledger, &claim);
}

void mark_icrc(struct ledger *ledger, const struct half *half)
{
    enum roce_finding_kind kind = cause_of(half->hosts, half->direction);

    if (half->trouble->icrc_bad)
        ledger_mark(ledger, half, kind, roce_finding_types[kind].severity);
}
