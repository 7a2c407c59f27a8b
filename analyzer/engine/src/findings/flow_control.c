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

static struct roce_pause_facts *pause_facts(struct claim *claim, const struct pause_timer *timer)
{
    struct roce_pause_facts *facts = &claim->occurrence.facts.pause;

    facts->mac = timer->row.source;
    facts->priority = timer->row.priority;
    facts->quanta = timer->row.quanta;
    return facts;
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
    pause_facts(&claim, timer)->run_xoffs = timer->stretch_xoffs;
    ledger_raise(ledger, &claim);
}

static void survey_quanta(struct ledger *ledger, struct claim *claim,
                          const struct pause_timer *timer)
{
    const struct xoff_run *run = &timer->longest_run;
    int64_t length = elapsed(run->start_ns, run->end_ns);
    struct roce_pause_facts *facts = pause_facts(claim, timer);

    if (length < ledger->engine->options.storm_ns) {
        claim->occurrence.severity = ROCE_SEVERITY_INFO;
        ledger_raise(ledger, claim);
        return;
    }
    claim_add_frame(claim, run->frame);
    facts->run_xoffs = run->frames;
    facts->longest_ns = length;
    facts->top_speed = (int64_t)ROCE_MIN(run->top_speed, INT64_MAX);
    ledger_raise(ledger, claim);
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

    struct roce_pause_facts *facts = pause_facts(&claim, timer);

    facts->observed_ns = row.observed_ns;
    facts->longest_ns = row.longest_ns;
    facts->direction_known = row.direction_known;
    ledger_raise(ledger, &claim);
}

static void survey_ignored(struct ledger *ledger, const struct pause_timer *timer)
{
    struct claim claim;

    claim_survey(&claim, ROCE_FINDING_PFC_IGNORED, NULL, &timer->ignored);
    claim_add_frame(&claim, timer->ignored_xoff_frame);
    pause_facts(&claim, timer)->longest_ns = timer->ignored_longest_ns;
    ledger_raise(ledger, &claim);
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

static struct roce_congestion_facts congestion_facts(const struct half *half)
{
    struct roce_end end;

    ecn_describe(half, &end);
    return (struct roce_congestion_facts){
        .packets = half->packets,
        .marks = half_troubles(half)->ecn.marks.count,
        .cnps = half_troubles(half->peer)->ecn.cnps_sent.count,
        .cnp_delay_ns = end.cnp_delay_ns,
        .rate_before_cnp = end.rate_before_cnp,
        .rate_after_cnp = end.rate_after_cnp,
    };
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
    claim.occurrence.facts.congestion =
        (struct roce_congestion_facts){.cnps = claim.occurrence.count, .only_cnps = true};
    ledger_raise(ledger, &claim);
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
    claim.occurrence.facts.congestion = congestion_facts(half);
    if (unanswered) {
        ledger_raise(ledger, &claim);
        return;
    }
    if (claim.occurrence.count * 100 < half->packets * HARMFUL_MARK_PERCENT ||
        claim.occurrence.count < UNANSWERED_MARKS)
        claim.occurrence.severity = ROCE_SEVERITY_INFO;
    ledger_raise(ledger, &claim);
}

void survey_congestion(struct ledger *ledger, const struct half *half)
{
    if (half_troubles(half)->ecn.marks.count || cnps_exceed_naks(half_troubles(half->peer)))
        survey_marks(ledger, half);
    if (!half->peer && cnps_exceed_naks(half_troubles(half)) && !half_return_path(half)->data_marks)
        survey_lone_cnps(ledger, half);
}
