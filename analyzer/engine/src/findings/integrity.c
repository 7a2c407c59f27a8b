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

static struct roce_phrase reason_text(enum roce_finding_kind kind, const struct icrc_failures *icrc)
{
    switch (kind) {
    case ROCE_FINDING_ICRC_MISCOMPUTED:
        return roce_phrase("which is what results if %s", icrc->mistake);
    case ROCE_FINDING_ICRC_CORRUPTED:
        return roce_phrase(
            "while others on this path are good, so they were damaged before the capture "
            "point");
    case ROCE_FINDING_ICRC_REWRITTEN:
        return roce_phrase(
            "and none is good, yet they are acknowledged, so only the captured copies were "
            "changed");
    default:
        return roce_phrase(
            "none is good, none is acknowledged, and no known mistake gives that value");
    }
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
    /* In wire order, as Wireshark prints them. */
    LEDGER_RAISE(ledger, &claim,
                 "%s had a bad ICRC (frame %s has 0x%08x where 0x%08x is right), %s.",
                 roce_plural(icrc->packets, "packet").text, roce_count_text(icrc->frame).text,
                 __builtin_bswap32(icrc->seen), __builtin_bswap32(icrc->expected),
                 reason_text(kind, icrc).text);
}

void mark_icrc(struct ledger *ledger, const struct half *half)
{
    enum roce_finding_kind kind = cause_of(half->hosts, half->direction);

    if (half->trouble->icrc_bad)
        ledger_mark(ledger, half, kind, roce_finding_types[kind].severity);
}
