/* Runs the rules, gives the remaining failures causes of their own, and ranks them all. */
#include "base/end.h"
#include "blame.h"
#include "nics.h"
#include "ports.h"
#include "statistics.h"

static const char *const ids[ROCE_CAUSE_KIND_COUNT] = {
    [ROCE_CAUSE_DEAD_HOST] = "dead-host",           [ROCE_CAUSE_DEAD_LINK] = "dead-link",
    [ROCE_CAUSE_PFC_STORM] = "pfc-storm",           [ROCE_CAUSE_QOS_MISMATCH] = "qos-mismatch",
    [ROCE_CAUSE_CNP_IGNORED] = "cnp-ignored",       [ROCE_CAUSE_LOSSY_LINK] = "lossy-link",
    [ROCE_CAUSE_SLOW_LINK] = "slow-link",           [ROCE_CAUSE_SLOW_RECEIVER] = "slow-receiver",
    [ROCE_CAUSE_ECMP_COLLISION] = "ecmp-collision", [ROCE_CAUSE_INCAST] = "incast",
    [ROCE_CAUSE_STRAGGLER] = "straggler",           [ROCE_CAUSE_HANG] = "hang",
};

const char *roce_cause_kind_id(enum roce_cause_kind kind)
{
    return ids[kind];
}

const char *roce_cause_id(const struct roce_cause *cause)
{
    return cause->kind == ROCE_CAUSE_FINDING ? roce_finding_types[cause->finding].id
                                             : ids[cause->kind];
}

bool roce_cause_same(const struct roce_cause *a, const struct roce_cause *b)
{
    if (a->kind != b->kind || a->finding != b->finding || a->has_host != b->has_host)
        return false;
    if (a->has_host)
        return roce_address_equal(&a->host, &b->host);
    return a->point_count == b->point_count && !strcmp(a->port, b->port) &&
           !memcmp(a->points, b->points, a->point_count * sizeof *a->points);
}

roce_finding_set roce_fabric_harmless(const struct roce_fabric *fabric)
{
    roce_finding_set kinds = {0};

    roce_findings_add(&kinds, ROCE_FINDING_CONGESTION);
    roce_findings_add(&kinds, ROCE_FINDING_PFC_PAUSE);
    for (size_t i = 0; fabric && i < fabric->snapshot->finding_count; i++) {
        if (fabric->snapshot->findings[i].severity > ROCE_SEVERITY_INFO)
            roce_findings_remove(&kinds, fabric->snapshot->findings[i].kind);
    }
    return kinds;
}

roce_finding_set signs_of_loss(void)
{
    roce_finding_set kinds = {0};

    roce_findings_add(&kinds, ROCE_FINDING_LOSS_BEFORE_TAP);
    roce_findings_add(&kinds, ROCE_FINDING_LOSS_AFTER_TAP);
    roce_findings_add(&kinds, ROCE_FINDING_LOSS_UNPLACED);
    roce_findings_add(&kinds, ROCE_FINDING_TIMEOUT);
    roce_findings_add(&kinds, ROCE_FINDING_TCP_RETRANSMISSION);
    roce_findings_add(&kinds, ROCE_FINDING_ICRC_CORRUPTED);
    return kinds;
}

enum culprit {
    CULPRIT_UNKNOWN,
    CULPRIT_SENDER,
    CULPRIT_RECEIVER,
};

/* The findings that are their own cause. A symptom is one only while nothing else is known. */
static const struct {
    const char *id;
    enum culprit culprit;
    bool is_symptom;
} own_causes[] = {
    {"retry-exceeded", CULPRIT_UNKNOWN, false},
    {"switch-drop", CULPRIT_UNKNOWN, false},
    {"fatal-nak", CULPRIT_UNKNOWN, false},
    {"terminate", CULPRIT_UNKNOWN, false},
    {"rnr-stall", CULPRIT_RECEIVER, false},
    {"protocol-violation:msn", CULPRIT_UNKNOWN, false},
    {"protocol-violation:icrc", CULPRIT_UNKNOWN, false},
    {"protocol-violation:reply-missing", CULPRIT_UNKNOWN, false},
    {"protocol-violation:unanswered", CULPRIT_UNKNOWN, false},
    {"protocol-violation", CULPRIT_SENDER, false},
    {"bad-icrc:miscomputed", CULPRIT_SENDER, false},
    {"bad-mpa-crc", CULPRIT_UNKNOWN, false},
    {"cm-rejected", CULPRIT_UNKNOWN, false},
    {"nvme-error", CULPRIT_UNKNOWN, false},
    {"nvme-unanswered", CULPRIT_UNKNOWN, true},
    {"pfc-ignored", CULPRIT_UNKNOWN, true},
    {"ecn-without-cnp", CULPRIT_UNKNOWN, true},
    {"pfc-pause", CULPRIT_UNKNOWN, true},
    {"global-pause", CULPRIT_UNKNOWN, true},
    {"congestion", CULPRIT_UNKNOWN, true},
    {"storage-latency:target", CULPRIT_RECEIVER, false},
    {"storage-latency", CULPRIT_UNKNOWN, false},
};

static void name_culprit(struct model *model, struct draft *draft,
                         const struct roce_finding *finding, enum culprit culprit)
{
    const struct roce_spread *spread = &finding->spread;
    enum roce_spread_shape shape = culprit == CULPRIT_SENDER ? ROCE_SPREAD_FROM : ROCE_SPREAD_TO;

    if (culprit == CULPRIT_UNKNOWN || spread->count < spread->out_of ||
        (spread->shape != shape && spread->shape != ROCE_SPREAD_ONE_WAY))
        return;
    uint32_t host = host_of(model, culprit == CULPRIT_SENDER ? &finding->worst.source
                                                             : &finding->worst.destination);
    if (host != NONE)
        name_host(model, draft, host);
}

/* A port whose pauses are ignored has to drop what it has no room for. */
static void explain_overflow(const struct model *model, struct draft *draft)
{
    FOR_EACH(const struct loss, loss, model->losses) {
        if (loss->from > 0 && roce_findings_have(loss->flow->findings, ROCE_FINDING_PFC_IGNORED)) {
            roce_findings_merge(&draft->cause.explains,
                                roce_findings_common(loss->flow->findings, signs_of_loss()));
            add_cost(&draft->cause.cost, &loss->flow->recovery);
            loss->flow->recovery = (struct roce_cost){0};
        }
    }
}

static void add_own_cause(struct model *model, const struct roce_finding *finding,
                          enum culprit culprit)
{
    struct draft draft = draft_cause(model, ROCE_CAUSE_FINDING, finding->severity);
    struct roce_cause *cause = &draft.cause;
    const struct roce_occurrence *worst = &finding->worst;

    cause->finding = finding->kind;
    cause->since_ns = finding->first_ns;
    add_cost(&cause->cost, &finding->cost);
    roce_findings_add(&cause->explains, finding->kind);
    cause->example =
        (struct roce_cause_example){worst->source, worst->destination, worst->traffic.source_port};
    cause->connection_total = (uint32_t)ROCE_MIN(finding->connection_total, UINT32_MAX);
    cause->connection_count = (uint32_t)ROCE_MIN(finding->connection_count, ROCE_CAUSE_CONNECTIONS);
    for (uint32_t i = 0; i < cause->connection_count; i++)
        cause->connections[i] = finding->connections[i];
    name_culprit(model, &draft, finding, culprit);
    name_dropping_port(model, &draft, finding);
    if (finding->kind == ROCE_FINDING_DROPPED_FOR_ICRC)
        explain(&draft, "bad-icrc");
    if (finding->kind == ROCE_FINDING_PFC_IGNORED)
        explain_overflow(model, &draft);
    FOR_EACH(const struct flow, flow, model->flows) {
        bool is_unseen = flow->failure ? flow->failure->worst.kind == finding->kind
                                       : is_bulk(flow) && (is_paused(flow) || is_marked(flow)) &&
                                             finding->severity < ROCE_SEVERITY_ERROR;

        if (is_unseen && roce_findings_have(flow->findings, finding->kind))
            want_capture(model, &draft, flow->destination);
    }
    add_cause(model, &draft);
}

roce_finding_set explained(const struct model *model)
{
    roce_finding_set kinds = {0};

    FOR_EACH(const struct draft, it, model->causes) {
        if (it->cause.severity > ROCE_SEVERITY_INFO)
            roce_findings_merge(&kinds, it->cause.explains);
    }
    return kinds;
}

static void add_own_causes(struct model *model)
{
    const struct roce_snapshot *snapshot = model->snapshot;

    for (size_t row = 0; row < ROCE_COUNT(own_causes); row++) {
        for (const struct roce_finding *it = snapshot->findings;
             it < ROCE_END(snapshot->findings, snapshot->finding_count); it++) {
            roce_finding_set known = explained(model);

            if (it->severity > ROCE_SEVERITY_INFO && !roce_findings_have(known, it->kind) &&
                roce_findings_have(roce_finding_lookup(own_causes[row].id), it->kind) &&
                !(own_causes[row].is_symptom && roce_findings_any(known)))
                add_own_cause(model, it, own_causes[row].culprit);
        }
    }
}

static int worst_first(const void *left, const void *right)
{
    const struct draft *a = left;
    const struct draft *b = right;

    if (a->cause.severity != b->cause.severity)
        return ROCE_ORDER(b->cause.severity, a->cause.severity);
    return a->cause.cost.time_ns != b->cause.cost.time_ns
               ? ROCE_ORDER(b->cause.cost.time_ns, a->cause.cost.time_ns)
               : ROCE_ORDER(a->serial, b->serial);
}

/* The pauses at a point are those of the worst cause whose flows pass it. */
static void trace_pauses(struct model *model, const struct draft *draft, int32_t rank)
{
    FOR_EACH(const struct flow, flow, model->flows) {
        for (uint32_t i = 0; flow->cause == draft->serial && i < flow->visit_count; i++) {
            struct roce_point_view *view = model->sites[flow->visits[i].point].view;

            if (view->xoff && view->pause_cause < 0)
                view->pause_cause = rank;
        }
    }
}

/* The one leaf switch that all the cause's flows begin or end at, or NONE. */
static uint32_t common_leaf(const struct model *model, const struct draft *draft)
{
    uint32_t leaves[2] = {NONE, NONE};
    bool is_first = true;

    FOR_EACH(const struct flow, flow, model->flows) {
        uint32_t from = host_at(model, flow->source)->leaf;
        uint32_t to = host_at(model, flow->destination)->leaf;

        if (flow->cause != draft->serial || flow->is_bystander)
            continue;
        if (from == to)
            return NONE;
        leaves[0] = is_first ? from : leaves[0] == from || leaves[0] == to ? leaves[0] : NONE;
        leaves[1] = is_first ? to : leaves[1] == from || leaves[1] == to ? leaves[1] : NONE;
        is_first = false;
    }
    return leaves[0] == NONE ? leaves[1] : leaves[1] == NONE ? leaves[0] : NONE;
}

static void list_near(const struct model *model, struct draft *draft)
{
    bool is_unplaced = draft->cause.evidence.between && !draft->cause.point_count;
    uint32_t leaf = is_unplaced ? common_leaf(model, draft) : NONE;

    FOR_EACH(const struct host, host, model->hosts) {
        if (host->leaf == leaf)
            list_host(&draft->cause.near, &host->view.address);
    }
}

static void publish(struct model *model)
{
    struct roce_fabric *fabric = model->fabric;
    roce_finding_set present = {0};

    for (size_t i = 0; i < model->snapshot->finding_count; i++)
        roce_findings_add(&present, model->snapshot->findings[i].kind);
    roce_array_sort(&model->causes, sizeof(struct draft), worst_first);
    fabric->causes = model_allocate(model, model->causes.count, sizeof *fabric->causes);
    FOR_EACH(struct draft, draft, model->causes) {
        struct roce_cause *cause = &draft->cause;
        uint32_t host = cause->has_host ? host_of(model, &cause->host) : NONE;

        if (!fabric->causes)
            return;
        if (roce_findings_have(cause->explains, ROCE_FINDING_PFC_PAUSE) &&
            fabric->cause_count < MOST_PLACES)
            trace_pauses(model, draft, (int32_t)fabric->cause_count);
        if (host != NONE)
            host_at(model, host)->view.severity =
                ROCE_MAX(host_at(model, host)->view.severity, cause->severity);
        if (fabric->cause_count < MOST_PLACES)
            list_near(model, draft);
        cause->explains = roce_findings_common(cause->explains, present);
        fabric->causes[fabric->cause_count++] = *cause;
    }
}

/* A round trip also grows when only the answers wait, so two points tell more than one. */
static bool is_queued(const struct model *model, const struct flow *flow)
{
    if (is_marked(flow) || flow->path_length < 2)
        return is_marked(flow);
    int64_t waited_ns = queueing_between(model, flow->visits, &flow->visits[flow->path_length - 1]);
    return flow->least_round_trip_ns && waited_ns >= QUEUED_FACTOR * flow->least_round_trip_ns;
}

static void describe_flows(struct model *model)
{
    FOR_EACH(struct flow, flow, model->flows)
        flow->is_queued = is_bulk(flow) && is_queued(model, flow);
}

static void describe_hosts(struct model *model)
{
    FOR_EACH(struct host, host, model->hosts) {
        int64_t reached = ROCE_MAX(host->sending.speed, host->receiving.speed);
        double speed = (double)(host->view.speed > 0 ? host->view.speed : reached);

        host->sent_rate = sum_of_rates(host->sent);
        host->received_rate = sum_of_rates(host->received);
        if (speed > 0 && host->view.point != ROCE_NO_POINT)
            model_add(model, &model->scratch, &speed, sizeof speed);
    }
    model->usual_speed = (int64_t)take_quantile(&model->scratch, 75);
    if (!model->usual_speed && model->site_count == 1)
        model->usual_speed = ROCE_MAX(model->sites->view->speed, 0);
}

void find_causes(struct model *model)
{
    static void (*const rules[])(struct model *) = {
        describe_flows,        describe_hosts,     lend_pauses,         find_counted_pauses,
        find_pause_origins,    place_losses,       find_lossy_places,   find_dead_hosts,
        find_dead_links,       find_counted_links, find_slow_hosts,     find_deaf_senders,
        find_counted_deafness, find_incasts,       find_sampled_causes, find_counted_crowds,
        find_slow_paths,       find_jobs,
    };

    for (size_t i = 0; i < ROCE_COUNT(rules) && !model->out_of_memory; i++)
        rules[i](model);
    if (!roce_findings_have(explained(model), ROCE_FINDING_CONGESTION) &&
        congestion_is_free(model)) {
        ROCE_FOR_EACH_KIND(kind, roce_fabric_harmless(NULL))
            roce_snapshot_demote(model->snapshot, kind);
    }
    add_own_causes(model);
    add_counted_symptoms(model);
    cite_counters(model);
    publish(model);
}
