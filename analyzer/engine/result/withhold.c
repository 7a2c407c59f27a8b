/* Taking out of a result what a bad clock, a short snap length or sampling leaves unknown. */
#include "withhold.h"

#define ALL_TIMES                                                                                  \
    (ROCE_WITHHELD_LATENCY | ROCE_WITHHELD_RATES | ROCE_WITHHELD_SHARES | ROCE_WITHHELD_TIMEOUTS)
#define BY_CUT_SYNDROME (ROCE_WITHHELD_NAKS | ROCE_WITHHELD_TIMEOUTS)
#define BY_SAMPLING                                                                                \
    (ROCE_WITHHELD_LATENCY | ROCE_WITHHELD_SHARES | ROCE_WITHHELD_TIMEOUTS |                       \
     ROCE_WITHHELD_SEQUENCE | ROCE_WITHHELD_WORK)

static bool is_too_short(const struct point *point, int64_t ns)
{
    return ns / TRUSTED_TICKS < point->links.clock.tick_ns;
}

static unsigned withheld_by_faults(const struct roce_clock_faults *clock)
{
    unsigned withheld = clock->of[ROCE_CLOCK_OFFSET].count ? ROCE_WITHHELD_LATENCY : 0;

    for (unsigned kind = ROCE_CLOCK_OFFSET; kind <= ROCE_CLOCK_ORDER; kind++) {
        if (clock->of[kind].count && !clock->of[kind].facts.mended)
            return ALL_TIMES | ROCE_WITHHELD_SEQUENCE;
    }
    if (clock->of[ROCE_CLOCK_STEP].count && !clock->of[ROCE_CLOCK_STEP].facts.mended)
        withheld = ALL_TIMES & ~ROCE_WITHHELD_TIMEOUTS;
    if (!clock->tick_ns)
        return withheld;
    return withheld | ROCE_WITHHELD_LATENCY | ROCE_WITHHELD_SHARES |
           (clock->tick_ns > CERTAIN_SILENCE_NS / 2 ? ROCE_WITHHELD_TIMEOUTS : 0);
}

static unsigned withheld_by_clock(const struct point *point)
{
    bool is_brief = point->links.clock.tick_ns &&
                    is_too_short(point, point->capture.last_ns - point->capture.first_ns);

    return withheld_by_faults(&point->links.clock) | (is_brief ? ROCE_WITHHELD_RATES : 0);
}

unsigned withheld_figures(const struct point *point)
{
    return withheld_by_clock(point) | (point_is_sampled(point) ? BY_SAMPLING : 0);
}

static void withhold_counters(unsigned withheld, struct roce_counters *counters)
{
    if (withheld & ROCE_WITHHELD_TIMEOUTS)
        counters->unknown |= ROCE_METRIC_BIT(timeouts);
    if (withheld & ROCE_WITHHELD_SEQUENCE)
        counters->unknown |=
            ROCE_METRIC_BIT(retransmitted_packets) | ROCE_METRIC_BIT(retransmitted_bytes) |
            ROCE_METRIC_BIT(out_of_order_packets) | ROCE_METRIC_BIT(unseen_packets);
    if (withheld & ROCE_WITHHELD_WORK)
        counters->unknown |= ROCE_METRIC_BIT(icrc_bad);
    if (withheld & ROCE_WITHHELD_NAKS)
        counters->unknown |=
            ROCE_METRIC_BIT(nak_sequence) | ROCE_METRIC_BIT(nak_rnr) | ROCE_METRIC_BIT(nak_fatal);
#define CLEAR_IF_UNKNOWN(key) counters->key *= !(counters->unknown & ROCE_METRIC_BIT(key));
    ROCE_METRICS(CLEAR_IF_UNKNOWN)
#undef CLEAR_IF_UNKNOWN
}

void withhold_of_end(const struct point *point, const struct half *sent, int64_t duration_ns,
                     struct roce_end *end)
{
    unsigned withheld = withheld_by_clock(point) | (end->counters.estimated ? BY_SAMPLING : 0);

    /* Waits for an RNR timer would pass for recovery from loss. */
    if (sent && half_return_path(sent)->may_hide_naks)
        withheld |=
            BY_CUT_SYNDROME | (end->counters.retransmitted_packets ? ROCE_WITHHELD_SHARES : 0);
    if (!withheld)
        return;
    withhold_counters(withheld, &end->counters);
    if (withheld & ROCE_WITHHELD_LATENCY) {
        for (unsigned kind = 0; kind < ROCE_LATENCY_KINDS; kind++)
            end->latency[kind] = samples_summary(&(struct samples){0});
        end->cnp_delay_ns = end->rate_before_cnp = end->rate_after_cnp = ROCE_UNKNOWN;
    }
    for (unsigned i = 0; (withheld & ROCE_WITHHELD_SHARES) && i < ROCE_ACTIVITY_COUNT; i++)
        end->time_ns[i] = ROCE_UNKNOWN;
    if ((withheld & ROCE_WITHHELD_RATES) || is_too_short(point, duration_ns))
        end->goodput = ROCE_UNKNOWN;
}

static roce_finding_set findings_withheld(const struct roce_clock_faults *clock, bool is_sampled)
{
    unsigned withheld = withheld_by_faults(clock);
    roce_finding_set kinds = {0};

    for (unsigned kind = 0; (withheld || is_sampled) && kind < ROCE_FINDING_KIND_COUNT; kind++) {
        enum roce_visibility needs = roce_finding_types[kind].needs;

        if (is_sampled ? needs != ROCE_NEEDS_SAMPLES
                       : needs == ROCE_NEEDS_ORDER && (withheld & ROCE_WITHHELD_SEQUENCE))
            roce_findings_add(&kinds, kind);
    }
    if (withheld & ROCE_WITHHELD_TIMEOUTS)
        roce_findings_add(&kinds, ROCE_FINDING_TIMEOUT);
    if (withheld & ROCE_WITHHELD_LATENCY) {
        roce_findings_add(&kinds, ROCE_FINDING_PFC_IGNORED);
        roce_findings_merge(&kinds, roce_finding_lookup("storage-latency"));
    }
    return kinds;
}

roce_finding_set withheld_findings(const struct point *point)
{
    roce_finding_set kinds =
        findings_withheld(&point->links.clock, point->links.timeline.sample_rate);

    if (point->capture.cut.bth)
        roce_findings_add(&kinds, ROCE_FINDING_ONE_DIRECTION);
    return kinds;
}

/* The link stage may be batches ahead on another thread, so nothing that it counts is read here. */
bool is_withheld(const struct point *point, enum roce_finding_kind kind, uint64_t frame)
{
    uint64_t sampled_from = atomic_load(&point->sampled_from);
    bool is_sampled = point->options.sample_rate > 1 || (sampled_from && frame >= sampled_from);

    return roce_findings_have(findings_withheld(&point->links.clock, is_sampled), kind);
}

static void withhold_time(const struct point *point, unsigned withheld, int64_t *ns)
{
    if ((withheld & ROCE_WITHHELD_SEQUENCE) || is_too_short(point, *ns))
        *ns = ROCE_UNKNOWN;
}

static void withhold_of_occurrence(const struct point *point, unsigned withheld,
                                   struct roce_occurrence *occurrence)
{
    enum roce_finding_kind kind = occurrence->kind;
    union roce_facts *facts = &occurrence->facts;

    withhold_time(point, withheld, &occurrence->cost.time_ns);
    if (kind == ROCE_FINDING_RNR_RECOVERED || kind == ROCE_FINDING_RNR_UNRESOLVED ||
        kind == ROCE_FINDING_RNR_EXHAUSTED)
        withhold_time(point, withheld, &facts->rnr.waited_ns);
    else if (kind == ROCE_FINDING_CONGESTION)
        facts->congestion.cnp_delay_ns = facts->congestion.rate_before_cnp = ROCE_UNKNOWN;
    else if (kind == ROCE_FINDING_UNEXPLAINED_RESEND)
        facts->resend.bad_clock = point->links.clock.tick_ns;
    else if (kind == ROCE_FINDING_PFC_PAUSE || kind == ROCE_FINDING_GLOBAL_PAUSE)
        facts->pause.bad_clock = withheld & ROCE_WITHHELD_SHARES;
}

static void withhold_of_queue(const struct point *point, unsigned withheld,
                              struct roce_storage_queue *queue)
{
    queue->milli_depth = ROCE_UNKNOWN;
    queue->slowest_count = queue->bucket_count = 0;
    queue->near_target = false;
    for (unsigned kind = 0; kind < ROCE_COMMAND_KINDS; kind++) {
        for (unsigned span = 0; span < ROCE_SPAN_COUNT; span++)
            queue->work[kind].times[span] = samples_summary(&(struct samples){0});
        memset(queue->work[kind].spent_ns, 0, sizeof queue->work[kind].spent_ns);
        if ((withheld & ROCE_WITHHELD_RATES) || is_too_short(point, queue->duration_ns))
            queue->work[kind].milli_iops = ROCE_UNKNOWN;
    }
}

void withhold_of_snapshot(const struct point *point, struct roce_snapshot *snapshot)
{
    unsigned withheld = withheld_by_clock(point);

    snapshot->withheld =
        withheld_figures(point) | (snapshot->capture.cut.syndrome ? BY_CUT_SYNDROME : 0);
    withhold_counters(snapshot->withheld, &snapshot->totals.counters);
    for (size_t i = 0; withheld && i < snapshot->queue_count; i++)
        withhold_of_queue(point, withheld, &snapshot->queues[i]);
    for (size_t i = 0; withheld && i < snapshot->digest_count; i++) {
        withhold_of_occurrence(point, withheld, &snapshot->digests[i].worst);
        withhold_time(point, withheld, &snapshot->digests[i].cost.time_ns);
    }
    for (size_t i = 0; withheld && i < snapshot->finding_count; i++) {
        struct roce_finding *finding = &snapshot->findings[i];

        withhold_of_occurrence(point, withheld, &finding->worst);
        for (size_t j = 0; j < finding->occurrence_count; j++)
            withhold_of_occurrence(point, withheld, &finding->occurrences[j]);
        if (finding->worst.cost.time_ns == ROCE_UNKNOWN)
            finding->cost.time_ns = ROCE_UNKNOWN;
    }
}
