/*
 * Naming the link or class that the losses share. The likeliest suspect is taken, and the rest are
 * weighed again without its losses.
 */
#include "suspects.h"

static int16_t usual_dscp(const struct inquiry *inquiry, size_t except)
{
    size_t usual = except;

    for (size_t i = inquiry->first_class; i < inquiry->count; i++) {
        if (i != except &&
            (usual == except || inquiry->suspects[i].packets > inquiry->suspects[usual].packets))
            usual = i;
    }
    return (int16_t)(usual - inquiry->first_class);
}

/* A lone sender in the class is the one to mend. Its dead connections are put down to it too. */
static void name_class(const struct inquiry *inquiry, size_t best, struct draft *draft)
{
    struct model *model = inquiry->model;
    int16_t dscp = (int16_t)(best - inquiry->first_class);
    const struct flow *busiest = NULL;
    bool is_lone = true;

    draft->cause.kind = ROCE_CAUSE_QOS_MISMATCH;
    draft->cause.evidence.dscp = dscp;
    draft->cause.evidence.usual_dscp = usual_dscp(inquiry, best);
    FOR_EACH(struct flow, flow, model->flows) {
        if (flow->dscp != dscp || !flow->requests)
            continue;
        is_lone &= !busiest || busiest->source == flow->source;
        busiest = flow;
        if (flow->failure) {
            blame(model, draft, flow, ROCE_MAX(flow->failure->cost.time_ns, 0), flow->trouble_ns);
            draft->cause.severity = ROCE_SEVERITY_ERROR;
            explain(draft, "retry-exceeded");
        }
    }
    if (busiest && is_lone)
        name_host(model, draft, busiest->source);
    explain(draft, "qos-mismatch");
}

/* The two points that nearly all of its losses lie between, as far as there are such. */
static void name_stretch(const struct inquiry *inquiry, size_t best, const struct loss *worst,
                         struct draft *draft)
{
    const struct model *model = inquiry->model;
    uint32_t from = point_at(model, worst->flow, worst->from);
    uint32_t to = point_at(model, worst->flow, worst->to);
    double strays[2] = {0, 0};

    FOR_EACH(const struct loss, loss, model->losses) {
        if (!accounts_for(inquiry, best, loss))
            continue;
        strays[0] += point_at(model, loss->flow, loss->from) == from ? 0 : (double)loss->count;
        strays[1] += point_at(model, loss->flow, loss->to) == to ? 0 : (double)loss->count;
    }
    from = strays[0] * MISPLACED_SHARE > inquiry->suspects[best].losses ? ROCE_NO_POINT : from;
    to = strays[1] * MISPLACED_SHARE > inquiry->suspects[best].losses ? ROCE_NO_POINT : to;
    if (worst->from == 0)
        want_capture(model, draft, worst->flow->source);
    if (worst->to > worst->flow->path_length)
        want_capture(model, draft, worst->flow->destination);
    name_point(draft, from);
    name_point(draft, to);
    draft->is_short =
        draft->cause.point_count == 2 && !is_long(model, worst->flow, worst->from, worst->to);
    draft->cause.evidence.between = true;
    draft->cause.evidence.outbound = from != ROCE_NO_POINT;
    draft->cause.evidence.inbound = to != ROCE_NO_POINT;
}

static void name_place(const struct inquiry *inquiry, size_t best, struct draft *draft)
{
    const struct model *model = inquiry->model;
    const struct loss *worst = worst_loss(inquiry, best);
    size_t link = best / 2;

    if (best >= inquiry->first_class && stands_out(inquiry, best, worst) &&
        inquiry->suspects[best].losses >= LEAST_LOSSES) {
        name_class(inquiry, best, draft);
    } else if (best >= inquiry->first_hidden || !stands_out(inquiry, best, worst) ||
               inquiry->suspects[best].losses < LEAST_LOSSES) {
        name_stretch(inquiry, best, worst, draft);
    } else if (link < model->hosts.count) {
        name_host(model, draft, (uint32_t)link);
        *(best % 2 ? &draft->cause.evidence.inbound : &draft->cause.evidence.outbound) = true;
    } else {
        name_point(draft, (uint32_t)(link - model->hosts.count));
    }
}

/* A lost answer costs the other direction its time. */
static void blame_loss(const struct model *model, struct draft *draft, const struct loss *loss)
{
    struct flow *flow = loss->flow;
    struct flow *payer = flow->trouble_ns || !flow->peer ? flow : flow->peer;
    struct roce_cost cost = payer->recovery;

    blame(model, draft, flow, cost.time_ns, payer->trouble_ns);
    cost.time_ns = 0;
    add_cost(&draft->cause.cost, &cost);
    payer->recovery = (struct roce_cost){0};
}

/* A host's cable is also the first link of a stretch that begins at its point. */
static bool is_same_place(const struct roce_cause *a, const struct roce_cause *b)
{
    if (a->kind != b->kind || a->evidence.dscp != b->evidence.dscp)
        return false;
    if (a->has_host && b->has_host)
        return roce_address_equal(&a->host, &b->host);
    for (uint32_t i = 0; i < b->point_count; i++) {
        if (a->point_count &&
            (a->points[0] == b->points[i] || a->points[a->point_count - 1] == b->points[i]))
            return true;
    }
    return !a->has_host && !b->has_host && !a->point_count && !b->point_count;
}

/* A bad cable loses packets both ways, and is one thing to fix. */
static struct draft *earlier_draft(const struct model *model, const struct draft *draft)
{
    FOR_EACH(struct draft, it, model->causes) {
        if (is_same_place(&it->cause, &draft->cause))
            return it;
    }
    return NULL;
}

/* The one point that two stretches have in common, or ROCE_NO_POINT. */
static uint32_t shared_point(const struct roce_cause *a, const struct roce_cause *b)
{
    uint32_t shared = ROCE_NO_POINT;
    unsigned count = 0;

    for (uint32_t i = 0; i < a->point_count; i++) {
        for (uint32_t j = 0; j < b->point_count; j++) {
            shared = a->points[i] == b->points[j] ? a->points[i] : shared;
            count += a->points[i] == b->points[j];
        }
    }
    return count == 1 ? shared : ROCE_NO_POINT;
}

/*
 * One fault lies where both places overlap. Two long stretches may overlap in a link without a
 * point too, and a loss that may be misplaced proves nothing.
 */
static void narrow(struct model *model, struct draft *earlier, const struct draft *later,
                   const struct loss *worst)
{
    struct roce_cause *cause = &earlier->cause;
    uint32_t point = shared_point(cause, &later->cause);
    uint32_t host = later->cause.has_host    ? host_of(model, &later->cause.host)
                    : point != ROCE_NO_POINT ? model->sites[point].host
                                             : NONE;
    uint32_t other = cause->points[cause->points[0] == point];
    bool is_pinned = point != ROCE_NO_POINT && cause->evidence.between &&
                     (worst->count >= LEAST_LOSSES || !flow_passes(worst->flow, other)) &&
                     (earlier->is_short || later->is_short || !later->cause.evidence.between);

    if (cause->has_host || !(later->cause.has_host || is_pinned))
        return;
    cause->point_count = 0;
    cause->evidence.between = false;
    cause->evidence.inbound = cause->evidence.outbound = true;
    if (host != NONE)
        name_host(model, earlier, host);
    else
        name_point(earlier, point);
}

static void convict(struct inquiry *inquiry, size_t best)
{
    struct model *model = inquiry->model;
    const struct suspect *suspect = &inquiry->suspects[best];
    struct draft own = draft_cause(model, ROCE_CAUSE_LOSSY_LINK, ROCE_SEVERITY_INFO);

    name_place(inquiry, best, &own);
    struct draft *earlier = earlier_draft(model, &own);
    struct draft *draft = earlier ? earlier : &own;
    struct roce_cause_facts *evidence = &draft->cause.evidence;
    bool is_hidden = best >= inquiry->first_hidden && best < inquiry->first_class;

    if (earlier)
        narrow(model, earlier, &own, worst_loss(inquiry, best));
    FOR_EACH(struct loss, loss, model->losses) {
        if (!accounts_for(inquiry, best, loss))
            continue;
        blame_loss(model, draft, loss);
        loss->is_explained = true;
    }
    FOR_EACH(struct loss, loss, model->losses) {
        if (loss->flow->cause == draft->serial && if_stray(loss->flow, loss->count) &&
            suspect->losses >= MISPLACED_SHARE)
            loss->is_explained = true;
    }
    evidence->inbound |= own.cause.evidence.inbound && !evidence->between;
    evidence->outbound |= own.cause.evidence.outbound && !evidence->between;
    evidence->events += (uint64_t)suspect->losses;
    evidence->out_of += (uint64_t)(is_hidden ? suspect->lossy_packets : suspect->packets);
    evidence->spared = inquiry->all.flows - ROCE_MIN(evidence->flows, inquiry->all.flows);
    /* Nothing confirms a gap in UC's packets, which the tap may have dropped just as well. */
    if (evidence->events >= LEAST_LOSSES && draft->cause.cost.resent_packets)
        draft->cause.severity = ROCE_MAX(draft->cause.severity, ROCE_SEVERITY_WARNING);
    roce_findings_merge(&draft->cause.explains, signs_of_loss());
    if (!earlier)
        add_cause(model, draft);
}

/*
 * A queue that overflows for want of PFC loses runs of packets, from most of those who fill it. A
 * bad cable loses them one by one.
 */
static bool overflows(const struct model *model, const struct host *host)
{
    uint32_t lossy = 0;
    uint32_t bulk = 0;
    bool is_controlled = false;
    uint64_t episodes = 0;
    uint64_t packets = 0;

    FOR_EACH_FLOW(flow, host->received) {
        const struct visit *last = &flow->visits[flow->path_length - 1];

        if (flow->paused_ns)
            return false;
        bulk += is_bulk(flow);
        lossy += is_bulk(flow) && flow->trouble_ns;
        is_controlled |= is_marked(flow);
        episodes += last->trail.episodes[ROCE_COPY_MISSING];
        packets += last->missing;
    }
    return lossy > 1 && 2 * lossy >= bulk &&
           (!is_controlled || packets >= OVERFLOW_RUN * ROCE_MAX(episodes, 1)) &&
           is_incast(model, host);
}

/* What a full queue drops is no fault of a link, whether an incast fills it or a deaf sender. */
static void leave_to_queues(struct model *model)
{
    FOR_EACH(struct host, host, model->hosts)
        host->overflows = overflows(model, host);
    FOR_EACH(struct loss, loss, model->losses)
        loss->is_explained =
            host_at(model, loss->flow->destination)->overflows ||
            (loss->from > 0 && roce_findings_have(loss->flow->findings, ROCE_FINDING_PFC_IGNORED));
}

static int by_flow(const void *left, const void *right)
{
    const struct loss *a = left;
    const struct loss *b = right;

    return a->flow != b->flow   ? ROCE_ORDER(a->flow, b->flow)
           : a->from != b->from ? ROCE_ORDER(a->from, b->from)
                                : ROCE_ORDER(a->to, b->to);
}

void find_lossy_places(struct model *model)
{
    struct inquiry inquiry = {.model = model, .first_hidden = link_count(model)};

    inquiry.first_class = inquiry.first_hidden + 2 * model->hosts.count;
    inquiry.count = inquiry.first_class + ROCE_DSCP_COUNT;
    inquiry.suspects =
        model->losses.count ? model_allocate(model, inquiry.count, sizeof *inquiry.suspects) : NULL;
    roce_array_sort(&model->losses, sizeof(struct loss), by_flow);
    if (!inquiry.suspects)
        return;
    leave_to_queues(model);
    list_paths(&inquiry);
    for (unsigned round = 0; !model->out_of_memory && round < MOST_PLACES; round++) {
        tally_suspects(&inquiry);
        size_t best = likeliest_suspect(&inquiry);

        if (best == inquiry.count)
            break;
        convict(&inquiry, best);
    }
    free(inquiry.suspects);
    free(inquiry.paths.items);
}
