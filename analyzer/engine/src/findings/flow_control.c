/* Pauses, and the ECN loop that is meant to make them unnecessary. */
#include "fabric/ecn.h"
#include "findings/rules.h"
#include "state.h"

/* PFC and ECN are at work on every busy fabric. They warrant a warning from these shares on. */
#define HARMFUL_PAUSE_PERCENT 1
#define HARMFUL_MARK_PERCENT  10

/* A few packets in a pause may be a mirror's doing, and one mark's CNP may have been missed. */
#define IGNORED_PACKETS  8
#define UNANSWERED_MARKS 3

static struct roce_phrase paused_text(const struct pause_timer *timer)
{
    struct roce_text source = roce_mac_text(timer->row.source);

    if (timer->row.priority == ROCE_PRIORITY_ALL)
        return roce_phrase("%s paused the whole link", source.text);
    return roce_phrase("%s paused priority %u", source.text, timer->row.priority);
}

void judge_stretch(struct ledger *ledger, const struct pause_timer *timer)
{
    int64_t length = elapsed(timer->start_ns, timer->until_ns);
    struct claim claim;

    if (length < ledger->engine->options.storm_ns)
        return;
    claim_init(&claim, ROCE_FINDING_PFC_STORM, NULL, timer->start_ns);
    claim_add_frame(&claim, timer->stretch_frame);
    claim.occurrence.cost.time_ns = length;
    LEDGER_RAISE(ledger, &claim, "%s for %s without a break, with %s.", paused_text(timer).text,
                 roce_duration_text(length).text,
                 roce_plural(timer->stretch_xoffs, "XOFF frame").text);
}

static void survey_quanta(struct ledger *ledger, struct claim *claim,
                          const struct pause_timer *timer)
{
    const struct xoff_run *run = &timer->longest_run;
    int64_t length = elapsed(run->start_ns, run->end_ns);

    if (length < ledger->engine->options.storm_ns) {
        claim->occurrence.severity = ROCE_SEVERITY_INFO;
        LEDGER_RAISE(ledger, claim,
                     "%s with %s of %s quanta in all; --link-speed turns those into time.",
                     paused_text(timer).text, roce_plural(timer->row.xoff, "XOFF frame").text,
                     roce_count_text(timer->row.quanta).text);
        return;
    }
    claim_add_frame(claim, run->frame);
    LEDGER_RAISE(ledger, claim,
                 "%s with %s over %s and no XON between them, which is a pause storm if the link "
                 "runs at %s or less; give --link-speed to be sure.",
                 paused_text(timer).text, roce_plural(run->frames, "XOFF frame").text,
                 roce_duration_text(length).text,
                 roce_rate_text((int64_t)ROCE_MIN(run->top_speed, INT64_MAX)).text);
}

static void survey_pause_time(struct ledger *ledger, const struct pause_timer *timer)
{
    struct roce_pause_row row = pauses_row(ledger->engine, timer);
    struct sighting xoffs = {row.xoff, timer->first_frame, timer->first_ns};
    bool global = row.priority == ROCE_PRIORITY_ALL;
    struct claim claim;

    claim_survey(&claim, global ? ROCE_FINDING_GLOBAL_PAUSE : ROCE_FINDING_PFC_PAUSE, NULL, &xoffs);
    if (row.paused_ns == ROCE_UNKNOWN) {
        survey_quanta(ledger, &claim, timer);
        return;
    }
    claim.occurrence.cost.time_ns = row.paused_ns;
    if (row.paused_ns < row.observed_ns / 100 * HARMFUL_PAUSE_PERCENT)
        claim.occurrence.severity = ROCE_SEVERITY_INFO;
    LEDGER_RAISE(ledger, &claim, "%s for %s of the time (%s, with %s; the longest pause was %s)%s.",
                 paused_text(timer).text,
                 roce_share_text((uint64_t)row.paused_ns, (uint64_t)row.observed_ns).text,
                 roce_duration_text(row.paused_ns).text, roce_plural(row.xoff, "XOFF frame").text,
                 roce_duration_text(row.longest_ns).text,
                 row.direction_known ? "" : ", and the capture does not show in which direction");
}

static void survey_ignored(struct ledger *ledger, const struct pause_timer *timer)
{
    struct claim claim;

    claim_survey(&claim, ROCE_FINDING_PFC_IGNORED, NULL, &timer->ignored);
    claim_add_frame(&claim, timer->ignored_xoff_frame);
    LEDGER_RAISE(ledger, &claim, "%s, but %s kept flowing to it, up to %s after the XOFF.",
                 paused_text(timer).text, roce_plural(timer->ignored.count, "packet").text,
                 roce_duration_text(timer->ignored_longest_ns).text);
}

void survey_pauses(struct ledger *ledger)
{
    const struct slab *timers = &ledger->engine->pauses.timers;

    for (uint32_t slot = 0; slot < timers->slots; slot++) {
        const struct pause_timer *timer = slab_at(timers, slot);

        if (timer->stretch_open)
            judge_stretch(ledger, timer);
        if (timer->row.xoff)
            survey_pause_time(ledger, timer);
        if (timer->ignored.count >= IGNORED_PACKETS)
            survey_ignored(ledger, timer);
    }
}

static struct roce_phrase reaction_text(const struct half *half)
{
    struct roce_end end;
    struct roce_phrase delay = {""};

    ecn_describe(half, &end);
    if (end.cnp_delay_ns != ROCE_UNKNOWN)
        delay = roce_phrase(", %s after the mark on average",
                            roce_duration_text(end.cnp_delay_ns).text);
    if (end.rate_before_cnp == ROCE_UNKNOWN || end.rate_after_cnp == ROCE_UNKNOWN)
        return delay;
    return roce_phrase("%s; it sent %s before the first CNP and %s after", delay.text,
                       roce_rate_text(end.rate_before_cnp).text,
                       roce_rate_text(end.rate_after_cnp).text);
}

/* Some adapters send a CNP with every sequence NAK, which is no sign of congestion. */
static bool cnps_exceed_naks(const struct trouble *receiver)
{
    return receiver->ecn.cnps_sent.count > receiver->nak_sequence_sent;
}

static void survey_lone_cnps(struct ledger *ledger, const struct half *half)
{
    struct claim claim;

    claim_survey(&claim, ROCE_FINDING_CONGESTION, half, &half->trouble->ecn.cnps_sent);
    claim_set_hosts(&claim, &half->key.destination, &half->key.source);
    claim.occurrence.severity = ROCE_SEVERITY_INFO;
    LEDGER_RAISE(ledger, &claim, "%s told the sender to slow down.",
                 roce_plural(claim.occurrence.count, "CNP").text);
}

static void survey_marks(struct ledger *ledger, const struct half *half)
{
    const struct sighting *marks = &half_troubles(half)->ecn.marks;
    const struct sighting *cnps = &half_troubles(half->peer)->ecn.cnps_sent;
    const struct path *back = half_return_path(half);
    bool unanswered = half_path(half)->data_marks >= UNANSWERED_MARKS && back->seen && !back->cnps;
    struct claim claim;

    claim_survey(&claim, unanswered ? ROCE_FINDING_ECN_WITHOUT_CNP : ROCE_FINDING_CONGESTION, half,
                 marks->count ? marks : cnps);
    claim_add_frame(&claim, cnps->frame);
    if (unanswered) {
        LEDGER_RAISE(ledger, &claim,
                     "%s of %s arrived marked CE, and the receiver was never seen to send a CNP.",
                     roce_count_text(marks->count).text, roce_plural(half->packets, "packet").text);
        return;
    }
    if (claim.occurrence.count * 100 < half->packets * HARMFUL_MARK_PERCENT ||
        claim.occurrence.count < UNANSWERED_MARKS)
        claim.occurrence.severity = ROCE_SEVERITY_INFO;
    LEDGER_RAISE(ledger, &claim, "%s of %s (%s) passed here marked CE, and %s came back%s.",
                 roce_count_text(marks->count).text, roce_plural(half->packets, "packet").text,
                 roce_share_text(marks->count, half->packets).text,
                 roce_plural(cnps->count, "CNP").text, reaction_text(half).text);
}

void survey_congestion(struct ledger *ledger, const struct half *half)
{
    if (half_troubles(half)->ecn.marks.count || cnps_exceed_naks(half_troubles(half->peer)))
        survey_marks(ledger, half);
    if (!half->peer && cnps_exceed_naks(half_troubles(half)) && !half_return_path(half)->data_marks)
        survey_lone_cnps(ledger, half);
}
