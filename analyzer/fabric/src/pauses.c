/*
 * Where pauses begin. A host that sends one cannot take what comes, whatever the fabric does, so it
 * is an origin. A switch passes on what is wrong further down.
 */
#include "base/end.h"
#include "blame.h"

static const struct roce_digest *storm_at(const struct site *site)
{
    const struct roce_snapshot *snapshot = site->snapshot;

    for (size_t i = 0; i < snapshot->digest_count && !snapshot->digests[i].worst.connection; i++) {
        if (snapshot->digests[i].worst.kind == ROCE_FINDING_PFC_STORM)
            return &snapshot->digests[i];
    }
    return NULL;
}

/* A tap that misses a few XOFFs in a row shows a storm as several shorter ones, with no XON
 * between. */
static bool is_broken_storm(const struct roce_pause_row *row)
{
    return row->paused_ns >= DEFAULT_STORM_NS && row->longest_ns < DEFAULT_STORM_NS &&
           row->longest_ns >= UNRELEASED_NS &&
           (uint64_t)row->paused_ns / (row->xon + 1) >= UNRELEASED_NS;
}

/* The pauses that a storm spreads are about as long as its own. */
static bool is_storm(const struct roce_digest *storm, const struct roce_pause_row *row)
{
    if (is_broken_storm(row))
        return true;
    return storm &&
           (row->source == storm->worst.facts.pause.mac ||
            (storm->occurrences > 1 && row->longest_ns >= storm->worst.facts.pause.longest_ns / 2));
}

static void describe_row(struct draft *draft, const struct roce_pause_row *row)
{
    struct roce_cause_facts *evidence = &draft->cause.evidence;

    evidence->events = row->xoff;
    evidence->mac = row->source;
    evidence->priority = row->priority;
    evidence->time_ns = draft->cause.kind == ROCE_CAUSE_PFC_STORM && !is_broken_storm(row)
                            ? row->longest_ns
                            : row->paused_ns;
    evidence->paused = true;
}

void explain_pauses(struct draft *draft)
{
    explain(draft, "pfc-pause");
    explain(draft, "global-pause");
    explain(draft, "congestion");
    if (draft->cause.kind == ROCE_CAUSE_PFC_STORM) {
        explain(draft, "pfc-storm");
        explain(draft, "timeout");
        explain(draft, "retry-exceeded:path-lost");
    }
}

static int64_t first_pause(const struct model *model, uint32_t point)
{
    const struct roce_snapshot *snapshot = model->sites[point].snapshot;

    for (size_t i = 0; i < snapshot->digest_count && !snapshot->digests[i].worst.connection; i++) {
        enum roce_finding_kind kind = snapshot->digests[i].worst.kind;

        if (kind == ROCE_FINDING_PFC_PAUSE || kind == ROCE_FINDING_GLOBAL_PAUSE)
            return common_time(model, point, snapshot->digests[i].first_ns);
    }
    return 0;
}

/* A digest has the start of its last storm, which was no longer than the longest. */
static bool began_after(const struct model *model, const struct flow *flow, uint32_t point,
                        const struct roce_pause_row *row)
{
    const struct roce_digest *storm = storm_at(&model->sites[point]);

    return storm &&
           elapsed(common_time(model, point, storm->last_ns), flow->first_ns) > row->longest_ns;
}

static void add_storm(struct model *model, uint32_t point, const struct roce_pause_row *row,
                      uint32_t host)
{
    const struct roce_digest *storm = storm_at(&model->sites[point]);
    struct draft draft = draft_cause(model, ROCE_CAUSE_PFC_STORM,
                                     storm ? storm->worst.severity : ROCE_SEVERITY_ERROR);

    if (host != NONE)
        name_host(model, &draft, host);
    name_point(&draft, point);
    FOR_EACH(struct flow, flow, model->flows) {
        bool silenced =
            flow->requests && (roce_findings_have(flow->findings, ROCE_FINDING_PFC_STORM) ||
                               flow->paused_ns >= UNRELEASED_NS);

        if (began_after(model, flow, point, row))
            continue;
        if (host == NONE ? silenced : flow->destination == host && (silenced || is_bulk(flow)))
            blame(model, &draft, flow, ROCE_MAX(flow->paused_ns, row->longest_ns), 0);
        if (host == NONE && silenced)
            want_capture(model, &draft, flow->destination);
    }
    describe_row(&draft, row);
    blame_bystanders(model, &draft);
    draft.cause.since_ns =
        storm ? common_time(model, point, storm->worst.time_ns) : first_pause(model, point);
    explain_pauses(&draft);
    add_cause(model, &draft);
}

int64_t working_time(struct flow_list flows)
{
    int64_t longest = 0;

    FOR_EACH_FLOW(flow, flows)
        longest = ROCE_MAX(longest, flow->busy_ns);
    return longest;
}

/* A row has all pauses since the start, also those that only forgotten connections have met. */
static struct roce_pause_row met_by(const struct model *model, struct flow_list flows,
                                    uint32_t point, struct roce_pause_row row)
{
    const struct roce_snapshot *snapshot = model->sites[point].snapshot;
    int64_t met_ns = 0;

    if (!snapshot->totals.evicted)
        return row;
    FOR_EACH_FLOW(flow, flows) {
        for (const struct visit *it = flow->visits; it < flow->visits + flow->visit_count; it++) {
            struct roce_connection connection;

            if (it->point != point)
                continue;
            roce_snapshot_connection(snapshot, it->connection, &connection);
            add_time(&met_ns, ROCE_MAX(ROCE_MAX(connection.ends[0].time_ns[ROCE_TIME_PAUSED],
                                                connection.ends[1].time_ns[ROCE_TIME_PAUSED]),
                                       0));
        }
    }
    row.paused_ns = ROCE_MIN(row.paused_ns, met_ns);
    return row;
}

static void check_receiver(struct model *model, uint32_t point, const struct roce_pause_row *all,
                           uint32_t index)
{
    const struct host *host = host_at(model, index);
    const struct roce_pause_row met = met_by(model, host->received, point, *all);
    const struct roce_pause_row *row = &met;
    int64_t working_ns = working_time(host->received);
    bool is_timed = row->paused_ns >= 0;

    if (!working_ns ||
        (is_timed ? !reaches((double)row->paused_ns, (double)working_ns, COSTLY_PERCENT)
                  : row->xoff < LEAST_XOFFS))
        return;
    struct draft draft = draft_cause(model, ROCE_CAUSE_SLOW_RECEIVER,
                                     is_timed ? ROCE_SEVERITY_WARNING : ROCE_SEVERITY_INFO);
    int64_t rate = sum_of_rates(host->received);
    int64_t speed = speed_of(model, host);

    name_host(model, &draft, index);
    name_point(&draft, point);
    FOR_EACH_FLOW(flow, host->received) {
        if (is_bulk(flow))
            blame(model, &draft, flow,
                  ROCE_MAX(flow->paused_ns, ROCE_MIN(row->paused_ns, flow->busy_ns)), 0);
    }
    describe_row(&draft, row);
    blame_bystanders(model, &draft);
    draft.cause.evidence.usual_ns = ROCE_MAX(working_ns, row->paused_ns);
    draft.cause.evidence.rate = rate < speed ? rate : 0;
    draft.cause.evidence.reference = speed;
    draft.cause.since_ns = first_pause(model, point);
    explain_pauses(&draft);
    add_cause(model, &draft);
}

/* Without a host at its origin, a storm is nearest to where it was longest. */
static void add_storm_of_switch(struct model *model)
{
    const struct roce_pause_row *longest = NULL;
    uint32_t where = 0;

    for (uint32_t point = 0; point < model->site_count; point++) {
        const struct roce_snapshot *snapshot = model->sites[point].snapshot;
        const struct roce_digest *storm = storm_at(&model->sites[point]);

        for (const struct roce_pause_row *row = snapshot->pauses;
             row < ROCE_END(snapshot->pauses, snapshot->pause_count); row++) {
            if (is_storm(storm, row) && (!longest || row->longest_ns > longest->longest_ns)) {
                longest = row;
                where = point;
            }
        }
    }
    if (longest)
        add_storm(model, where, longest, NONE);
}

static bool check_hosts(struct model *model, uint32_t point, bool storms)
{
    const struct site *site = &model->sites[point];
    const struct roce_digest *storm = storm_at(site);
    bool found = false;

    for (size_t i = 0; i < site->snapshot->pause_count; i++) {
        const struct roce_pause_row *row = &site->snapshot->pauses[i];
        uint32_t host = site->pausers[i];

        if (host == NONE || has_cause(model, ROCE_CAUSE_PFC_STORM, host) ||
            has_cause(model, ROCE_CAUSE_SLOW_RECEIVER, host) || is_storm(storm, row) != storms)
            continue;
        found = true;
        (storms ? add_storm : check_receiver)(model, point, row, host);
    }
    return found;
}

void find_pause_origins(struct model *model)
{
    bool has_origin = false;

    FOR_EACH(const struct draft, it, model->causes)
        has_origin |= it->cause.kind == ROCE_CAUSE_PFC_STORM;
    for (uint32_t point = 0; point < model->site_count; point++)
        has_origin |= check_hosts(model, point, true);
    if (!has_origin)
        add_storm_of_switch(model);
    for (uint32_t point = 0; point < model->site_count; point++)
        check_hosts(model, point, false);
}
