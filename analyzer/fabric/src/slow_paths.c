/* Flows that wait in a queue inside the fabric, while flows like them do not. */
#include "blame.h"
#include "statistics.h"

/*
 * Flows are alike if they pass as many routers, with messages of about the same size. Those that
 * are timed at their receivers seem faster, since they wait for no ACK there.
 */
#define KINDS ((size_t)(2 * MOST_ROUTERS + 2) * 64)

struct kind {
    uint32_t flows;
    uint32_t queued;
    int64_t good_rate; /* that a quarter of them reach */
    int64_t usual_round_trip_ns;
};

/* A flow that suffers, and the stop that it waits for; 0 if that is not known. */
struct sufferer {
    struct flow *flow;
    const struct kind *kind;
    uint32_t stop;
    uint32_t point; /* at that stop, or ROCE_NO_POINT */
};

/* Most sizes are powers of two, so the bounds between kinds lie well away from those. */
static size_t kind_of(const struct flow *flow)
{
    uint64_t size = flow->message_bytes + flow->message_bytes / 2;

    return (size_t)(flow->routers + 1) * 64 + (size_t)flow->is_seen_arriving * 32 +
           (size_t)(63 - __builtin_clzll(size | 1)) / 2;
}

static bool crosses_fabric(const struct flow *flow)
{
    return is_bulk(flow) && flow->routers != 1;
}

static int by_kind(const void *left, const void *right)
{
    return ROCE_ORDER(kind_of(*(struct flow *const *)left), kind_of(*(struct flow *const *)right));
}

static void describe_kind(struct model *model, struct flow_list flows, struct kind *kind)
{
    FOR_EACH_FLOW(flow, flows) {
        if (!flow->is_untimed)
            model_add(model, &model->scratch, &(double){(double)rate_of(flow)}, sizeof(double));
        kind->queued += flow->is_queued;
    }
    kind->flows = flows.count;
    kind->good_rate = (int64_t)take_quantile(&model->scratch, flows.count > 2 ? 75 : 100);
    FOR_EACH_FLOW(flow, flows) {
        if (flow->round_trip_ns)
            model_add(model, &model->scratch, &(double){(double)flow->round_trip_ns},
                      sizeof(double));
    }
    kind->usual_round_trip_ns = (int64_t)take_quantile(&model->scratch, 50);
}

static void describe_kinds(struct model *model, struct kind *kinds)
{
    struct roce_array all = {0};

    FOR_EACH(struct flow, flow, model->flows) {
        if (crosses_fabric(flow))
            model_add(model, &all, &flow, sizeof(struct flow *));
    }
    roce_array_sort(&all, sizeof(struct flow *), by_kind);
    struct flow **flows = all.items;
    for (size_t first = 0, end = 0; first < all.count; first = end) {
        while (end < all.count && !by_kind(&flows[first], &flows[end]))
            end++;
        describe_kind(model, (struct flow_list){flows + first, (uint32_t)(end - first)},
                      &kinds[kind_of(flows[first])]);
    }
    free(all.items);
}

static bool ends_have_room(const struct model *model, const struct flow *flow)
{
    const struct host *source = host_at(model, flow->source);
    const struct host *destination = host_at(model, flow->destination);

    return !reaches((double)source->sent_rate, (double)speed_of(model, source),
                    BUSY_HOST_PERCENT) &&
           !reaches((double)destination->received_rate, (double)speed_of(model, destination),
                    BUSY_HOST_PERCENT);
}

/* With one point, its round trip is all that tells, and only a sibling's path is known to be as
 * long. */
static bool is_far_slower_than_sibling(const struct model *model, const struct flow *flow)
{
    if (flow->path_length > 1 || flow->paused_ns)
        return false;
    FOR_EACH_FLOW(sibling, host_at(model, flow->source)->sent) {
        if (sibling->destination == flow->destination && is_bulk(sibling) && !sibling->is_untimed &&
            sibling->round_trip_ns &&
            flow->round_trip_ns >= SLOW_ROUND_TRIP_FACTOR * sibling->round_trip_ns &&
            !reaches((double)rate_of(flow), (double)rate_of(sibling), SLOW_PERCENT))
            return true;
    }
    return false;
}

static bool suffers(const struct model *model, const struct flow *flow, const struct kind *kind)
{
    double rate = (double)rate_of(flow);
    double good = (double)kind->good_rate;

    if (flow->cause || flow->is_near_cause || flow->is_untimed)
        return false;
    if (!flow->is_queued)
        return flow->round_trip_ns >= QUEUED_FACTOR * kind->usual_round_trip_ns / 2 &&
               is_far_slower_than_sibling(model, flow);
    if (!reaches(rate, good, CRAWLING_PERCENT))
        return true;
    return ends_have_room(model, flow) &&
           !reaches(rate, good, 2 * kind->queued <= kind->flows ? SLOWED_PERCENT : SLOW_PERCENT);
}

/* The queue is in front of the link at which marks appear, or else after the longest wait. */
static uint32_t bottleneck_of(const struct model *model, const struct flow *flow)
{
    uint32_t stop = 0;
    int64_t most = 0;

    for (uint32_t i = 0; i < flow->path_length; i++) {
        const struct visit *visit = &flow->visits[i];
        int64_t amount = is_marked(flow)
                             ? (int64_t)visit->marks - (int64_t)(i ? visit[-1].marks : 0)
                         : i ? queueing_between(model, visit - 1, visit)
                             : 0;

        if (amount > most) {
            most = amount;
            stop = i + 1;
        }
    }
    /* Where links without a point lie before that one, the queue may be at any of them. */
    return stop && !is_long(model, flow, stop - 1, stop) ? stop : 0;
}

static int by_place(const void *left, const void *right)
{
    const struct sufferer *a = left;
    const struct sufferer *b = right;

    return a->point != b->point ? ROCE_ORDER(a->point, b->point) : ROCE_ORDER(a->flow, b->flow);
}

static struct roce_array list_sufferers(struct model *model, const struct kind *kinds)
{
    struct roce_array sufferers = {0};

    FOR_EACH(struct flow, flow, model->flows) {
        const struct kind *kind = &kinds[kind_of(flow)];

        if (!crosses_fabric(flow) || !suffers(model, flow, kind))
            continue;
        uint32_t stop = bottleneck_of(model, flow);
        struct sufferer sufferer = {flow, kind, stop,
                                    stop ? flow->visits[stop - 1].point : ROCE_NO_POINT};
        /* A queue in front of the receiver's own link is no matter of paths. */
        if (!stop || !link_at(model, flow, stop).is_host)
            model_add(model, &sufferers, &sufferer, sizeof sufferer);
    }
    roce_array_sort(&sufferers, sizeof(struct sufferer), by_place);
    return sufferers;
}

static void judge_link(const struct model *model, const struct sufferer *first, struct draft *draft)
{
    const struct visit *visit = &first->flow->visits[first->stop - 1];
    const struct site *site = &model->sites[visit->point];
    struct pace pace = site->paces[visit->direction];
    struct roce_cause_facts *evidence = &draft->cause.evidence;

    name_point(draft, visit->point);
    evidence->reference = ROCE_MAX(site->view->speed, model->usual_speed);
    evidence->rate = pace.speed ? pace.speed : pace.usual;
    if (evidence->flows < 2 ||
        (pace.top && 2 * pace.top <= evidence->reference + evidence->reference / 20))
        draft->cause.kind = ROCE_CAUSE_SLOW_LINK;
}

/* No link in the fabric is slower than a host's by design, so a full one carries about that much.
 */
static void judge_paths(const struct model *model, const struct sufferer *first,
                        const struct sufferer *end, struct draft *draft)
{
    struct roce_cause_facts *evidence = &draft->cause.evidence;
    uint32_t from = point_at(model, first->flow, 0);
    uint32_t to = point_at(model, first->flow, first->flow->path_length + 1);
    double together = 0;

    for (const struct sufferer *it = first; it < end; it++) {
        together += (double)rate_of(it->flow);
        from = it->flow->source == first->flow->source ? from : ROCE_NO_POINT;
        to = it->flow->destination == first->flow->destination ? to : ROCE_NO_POINT;
        want_capture(model, draft, it->flow->source);
        want_capture(model, draft, it->flow->destination);
    }
    name_point(draft, from);
    name_point(draft, to);
    evidence->between = true;
    evidence->outbound = from != ROCE_NO_POINT;
    evidence->inbound = to != ROCE_NO_POINT;
    evidence->rate = (int64_t)(together / (double)(end - first));
    evidence->reference = first->kind->good_rate;
    if (draft->cause.senders.total < 2 ||
        !reaches(together, (double)speed_of(model, host_at(model, first->flow->source)),
                 FULL_PERCENT))
        draft->cause.kind = ROCE_CAUSE_SLOW_LINK;
}

static int64_t longest_wait(const struct model *model, const struct flow *flow)
{
    const struct visit *owner = flow->owner;
    struct roce_connection connection;

    roce_snapshot_connection(model->sites[owner->point].snapshot, owner->connection, &connection);
    return connection.ends[owner->end].latency[ROCE_LATENCY_ACK].max_ns;
}

/*
 * A slow or full link delays every packet a little. If one wait is most of each flow's time, its
 * packets were held without being dropped, and only pauses do that.
 */
static void judge_stall(const struct model *model, const struct sufferer *first,
                        const struct sufferer *end, struct draft *draft)
{
    int64_t longest = 0;

    for (const struct sufferer *it = first; it < end; it++) {
        int64_t wait = longest_wait(model, it->flow);

        if (wait < UNRELEASED_NS || 2 * wait < it->flow->busy_ns)
            return;
        longest = ROCE_MAX(longest, wait);
    }
    draft->cause.kind = ROCE_CAUSE_PFC_STORM;
    draft->cause.evidence.time_ns = longest;
    draft->cause.evidence.between = true;
    draft->cause.evidence.outbound |= first->stop > 0;
}

static void convict(struct model *model, const struct sufferer *first, const struct sufferer *end)
{
    struct draft draft = draft_cause(model, ROCE_CAUSE_ECMP_COLLISION, ROCE_SEVERITY_WARNING);
    struct roce_cause_facts *evidence = &draft.cause.evidence;

    for (const struct sufferer *it = first; it < end; it++) {
        blame(model, &draft, it->flow, time_below(it->flow, it->kind->good_rate),
              it->flow->first_ns);
        evidence->time_ns = ROCE_MAX(evidence->time_ns, it->flow->round_trip_ns);
    }
    evidence->usual_ns = first->kind->usual_round_trip_ns;
    evidence->spared = first->kind->flows -
                       ROCE_MIN(ROCE_MAX(first->kind->queued, evidence->flows), first->kind->flows);
    if (first->stop)
        judge_link(model, first, &draft);
    else
        judge_paths(model, first, end, &draft);
    judge_stall(model, first, end, &draft);
    /* One flow that is a little slow may have been unlucky. */
    if (end - first == 1 &&
        reaches((double)rate_of(first->flow), (double)first->kind->good_rate, SLOW_PERCENT))
        return;
    blame_bystanders(model, &draft);
    explain(&draft, "congestion");
    explain(&draft, "pfc-pause");
    add_cause(model, &draft);
}

/* A full link holds up the links before it, so the one that costs the most is judged first. */
static bool convict_worst(struct model *model, const struct roce_array *sufferers)
{
    const struct sufferer *worst[2] = {NULL, NULL};
    double most = 0;

    FOR_EACH(const struct sufferer, first, *sufferers) {
        const struct sufferer *end = first;
        double lost = 0;

        for (; end < first_end && end->point == first->point; end++)
            lost += (double)time_below(end->flow, end->kind->good_rate);
        if (lost > most) {
            most = lost;
            worst[0] = first;
            worst[1] = end;
        }
        first = end - 1;
    }
    if (worst[0])
        convict(model, worst[0], worst[1]);
    return worst[0] != NULL;
}

void find_slow_paths(struct model *model)
{
    struct kind *kinds = model_allocate(model, KINDS, sizeof *kinds);
    bool found = kinds != NULL;

    if (kinds)
        describe_kinds(model, kinds);
    for (unsigned round = 0; found && round < MOST_PLACES; round++) {
        struct roce_array sufferers = list_sufferers(model, kinds);

        found = convict_worst(model, &sufferers);
        free(sufferers.items);
    }
    free(kinds);
}
