/* What bad ICRCs between two hosts mean. */
#include "parts.h"

static enum roce_finding_kind cause_of(const struct pair *pair, unsigned direction)
{
    const struct path *path = &pair->paths[direction];

    if (path->icrc.mistake)
        return ROCE_FINDING_ICRC_MISCOMPUTED;
    if (path->good_icrc)
        return ROCE_FINDING_ICRC_CORRUPTED;
    /* Nothing acknowledges an ACK, and a mirror would have rewritten the requests too. */
    if (!path->requesters && pair->paths[!direction].good_icrc && pair->disturbed_ns)
        return ROCE_FINDING_ICRC_UNEXPLAINED;
    return pair->acknowledged || pair->paths[0].answers_untracked ||
                   pair->paths[1].answers_untracked
               ? ROCE_FINDING_ICRC_REWRITTEN
               : ROCE_FINDING_ICRC_UNEXPLAINED;
}

void check_icrc(const struct step *step, const struct pair *pair, unsigned direction)
{
    const struct icrc_failures *icrc = &pair->paths[direction].icrc;
    struct roce_crc_facts facts = {icrc->packets.frame, __builtin_bswap32(icrc->seen),
                                   __builtin_bswap32(icrc->expected), icrc->mistake};

    raise_summary(step, NULL,
                  (struct summary){cause_of(pair, direction), icrc->packets, .pair = pair,
                                   .direction = direction, .facts.crc = facts});
}

void mark_icrc(const struct step *step, struct half *half)
{
    enum roce_finding_kind kind = cause_of(half->pair, half->direction);

    if (cold_or_none(half)->icrc_bad)
        step_mark(step, half, kind, roce_finding_types[kind].severity);
}
