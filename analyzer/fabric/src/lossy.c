/*
 * Which link or class the losses share. Each suspect would lose packets at one rate from all the
 * flows that it carries, so the flows that it spares speak against it. The likeliest is taken, and
 * the rest are weighed again without its losses. docs/causes.md has the reasoning.
 */
#include <math.h>

#include "blame.h"

/* A link that has no point carries an unknown share of a leaf's flows: all, half, or a few. */
static const double shares[] = {1, 0.5, 0.125};

struct suspect {
    double losses;
    double packets;
    double lossy_packets;              /* of the flows that lost any */
    double hidden[ROCE_COUNT(shares)]; /* log likelihoods, for a link without a point */
    double strays; /* few enough of those flows' losses, placed elsewhere, to be misplaced */
    double score;
    uint64_t last_elsewhere; /* the losses of `last_lossy` that it does not account for */
    uint32_t flows;
    uint32_t lossy_flows;
    const struct flow *last_lossy;
};

/* Its suspects are the links, then each leaf's unseen links in two directions, then the classes. */
struct inquiry {
    struct model *model;
    struct suspect *suspects;
    size_t first_hidden;
    size_t first_class;
    size_t count;
    struct suspect all;
};

#define MOST_SUSPECTS (2 * MOST_ROUTERS + 8)

/* Those that could lose the flow's packets between the two stops. Returns how many. */
static size_t suspects_between(const struct inquiry *inquiry, const struct flow *flow,
                               uint32_t from, uint32_t to, size_t *out)
{
    const struct model *model = inquiry->model;
    size_t count = 0;

    for (uint32_t stop = from; stop <= to && count < MOST_SUSPECTS - 3; stop++) {
        size_t link = link_number(model, link_at(model, flow, stop));

        if (!count || out[count - 1] != link)
            out[count++] = link;
    }
    if (is_long(model, flow, from, to)) {
        out[count++] = inquiry->first_hidden + 2 * (size_t)host_at(model, flow->source)->leaf;
        out[count++] =
            inquiry->first_hidden + 2 * (size_t)host_at(model, flow->destination)->leaf + 1;
    }
    if (flow->dscp >= 0)
        out[count++] = inquiry->first_class + (size_t)flow->dscp % ROCE_DSCP_COUNT;
    return count;
}

static size_t suspects_of_loss(const struct inquiry *inquiry, const struct loss *loss, size_t *out)
{
    return loss->is_explained ? 0
                              : suspects_between(inquiry, loss->flow, loss->from, loss->to, out);
}

static bool accounts_for(const struct inquiry *inquiry, size_t suspect, const struct loss *loss)
{
    size_t list[MOST_SUSPECTS];

    for (size_t i = suspects_of_loss(inquiry, loss, list); i-- > 0;) {
        if (list[i] == suspect)
            return true;
    }
    return false;
}

static double exposure(const struct flow *flow)
{
    return (double)ROCE_MAX(flow->requests, flow->losses);
}

/* So many of a flow's losses, if they are few enough to have been misplaced, or else none. */
static uint64_t if_stray(const struct flow *flow, uint64_t count)
{
    return count <= ROCE_MAX(1, flow->losses / MISPLACED_SHARE) ? count : 0;
}

static void count_loss(struct suspect *suspect, const struct loss *loss)
{
    const struct flow *flow = loss->flow;

    if (suspect->last_lossy == flow) {
        suspect->strays -= (double)if_stray(flow, suspect->last_elsewhere);
    } else {
        suspect->last_lossy = flow;
        suspect->last_elsewhere = flow->losses;
        suspect->lossy_flows++;
        suspect->lossy_packets += exposure(flow);
    }
    suspect->losses += (double)loss->count;
    suspect->last_elsewhere -= loss->count;
    suspect->strays += (double)if_stray(flow, suspect->last_elsewhere);
}

/* A loss that a link's own flows may have misplaced needs no second fault to explain it. */
static double losses_put_down(const struct inquiry *inquiry, size_t index)
{
    const struct suspect *suspect = &inquiry->suspects[index];

    if (index >= inquiry->first_hidden)
        return suspect->losses;
    return suspect->losses + fmin(suspect->strays, floor(suspect->losses / MISPLACED_SHARE));
}

static int by_flow(const void *left, const void *right)
{
    const struct loss *a = left;
    const struct loss *b = right;

    return a->flow != b->flow   ? ROCE_ORDER(a->flow, b->flow)
           : a->from != b->from ? ROCE_ORDER(a->from, b->from)
                                : ROCE_ORDER(a->to, b->to);
}

static void tally(struct inquiry *inquiry)
{
    size_t list[MOST_SUSPECTS];

    memset(inquiry->suspects, 0, inquiry->count * sizeof *inquiry->suspects);
    inquiry->all = (struct suspect){0};
    FOR_EACH(struct flow, flow, inquiry->model->flows)
        flow->losses = 0;
    FOR_EACH(const struct loss, loss, inquiry->model->losses)
        loss->flow->losses += loss->is_explained ? 0 : loss->count;
    FOR_EACH(const struct loss, loss, inquiry->model->losses) {
        for (size_t i = suspects_of_loss(inquiry, loss, list); i-- > 0;)
            count_loss(&inquiry->suspects[list[i]], loss);
        if (!loss->is_explained)
            count_loss(&inquiry->all, loss);
    }
    FOR_EACH(const struct flow, flow, inquiry->model->flows) {
        for (size_t i = suspects_between(inquiry, flow, 0, flow->path_length + 1, list); i-- > 0;) {
            inquiry->suspects[list[i]].packets += exposure(flow);
            inquiry->suspects[list[i]].flows += exposure(flow) > 0;
        }
        inquiry->all.packets += exposure(flow);
        inquiry->all.flows += exposure(flow) > 0;
    }
}

/* The log likelihood of so many losses among so many packets, at the rate that fits them best. */
static double fit(double losses, double packets)
{
    return losses > 0 ? losses * log(losses / packets) - losses : 0;
}

static double hidden_rate(const struct suspect *suspect, double share)
{
    return suspect->losses /
           (suspect->lossy_packets + share * fmax(suspect->packets - suspect->lossy_packets, 0));
}

/* A flow that lost packets takes the link. One that lost none either does not, or was lucky. */
static void weigh_hidden(struct inquiry *inquiry)
{
    size_t list[MOST_SUSPECTS];

    FOR_EACH(const struct flow, flow, inquiry->model->flows) {
        for (size_t i = suspects_between(inquiry, flow, 0, flow->path_length + 1, list); i-- > 0;) {
            struct suspect *suspect = &inquiry->suspects[list[i]];

            if (list[i] < inquiry->first_hidden || list[i] >= inquiry->first_class ||
                !suspect->losses)
                continue;
            for (size_t j = 0; j < ROCE_COUNT(shares); j++) {
                double expected = hidden_rate(suspect, shares[j]) * exposure(flow);

                suspect->hidden[j] += flow->losses || shares[j] == 1
                                          ? log(shares[j]) - expected
                                          : log(1 - shares[j] + shares[j] * exp(-expected));
            }
        }
    }
}

static double log_sum(double a, double b)
{
    return isinf(a) ? b : isinf(b) ? a : fmax(a, b) + log1p(exp(-fabs(a - b)));
}

static double likelihood(const struct inquiry *inquiry, size_t index)
{
    const struct suspect *suspect = &inquiry->suspects[index];
    size_t count = ROCE_COUNT(shares);
    double sum = -INFINITY;

    if (index < inquiry->first_hidden)
        return fit(losses_put_down(inquiry, index), suspect->packets);
    if (index >= inquiry->first_class) {
        /* A class that most traffic is in sets nothing apart. */
        if (suspect->flows * 2 > inquiry->all.flows &&
            (index > inquiry->first_class || suspect->flows == inquiry->all.flows))
            return -INFINITY;
        return fit(suspect->losses, suspect->packets) +
               log(index == inquiry->first_class ? DEFAULT_CLASS_ODDS : OTHER_CLASS_ODDS);
    }
    for (size_t j = 0; j < count; j++)
        sum = log_sum(sum,
                      suspect->losses * log(hidden_rate(suspect, shares[j])) + suspect->hidden[j]);
    return sum - log((double)count);
}

static size_t likeliest(struct inquiry *inquiry)
{
    size_t best = inquiry->count;

    weigh_hidden(inquiry);
    for (size_t i = 0; i < inquiry->count; i++) {
        struct suspect *suspect = &inquiry->suspects[i];

        if (!suspect->losses)
            continue;
        suspect->score =
            likelihood(inquiry, i) +
            fit(inquiry->all.losses - losses_put_down(inquiry, i), inquiry->all.packets);
        if (best == inquiry->count || suspect->score > inquiry->suspects[best].score)
            best = i;
    }
    return best;
}

static const struct loss *worst_loss(const struct inquiry *inquiry, size_t suspect)
{
    const struct loss *worst = NULL;

    FOR_EACH(const struct loss, loss, inquiry->model->losses) {
        if ((!worst || loss->count > worst->count) && accounts_for(inquiry, suspect, loss))
            worst = loss;
    }
    return worst;
}

static bool passes(const struct flow *flow, uint32_t point)
{
    for (uint32_t i = 0; i < flow->visit_count; i++)
        if (flow->visits[i].point == point)
            return true;
    return false;
}

/* A loss can be misplaced only along its own flow's path. */
static bool all_pass(const struct inquiry *inquiry, size_t suspect, uint32_t point)
{
    FOR_EACH(const struct loss, loss, inquiry->model->losses) {
        if (!passes(loss->flow, point) && accounts_for(inquiry, suspect, loss))
            return false;
    }
    return true;
}

/* Points in the fabric misplace a few losses, which must not decide between two of them. */
static double score_as_rival(const struct inquiry *inquiry, size_t best, size_t rival)
{
    const struct suspect *a = &inquiry->suspects[best];
    const struct suspect *b = &inquiry->suspects[rival];
    bool are_points = ROCE_MIN(best, rival) >= 2 * inquiry->model->hosts.count &&
                      ROCE_MAX(best, rival) < inquiry->first_hidden;

    if (!are_points || (a->losses - b->losses) * MISPLACED_SHARE > a->losses ||
        !all_pass(inquiry, best, (uint32_t)(rival / 2 - inquiry->model->hosts.count)))
        return b->score;
    return a->score + fit(a->losses, b->packets) - fit(a->losses, a->packets);
}

/* Against all else that could have lost the same packets. */
static bool stands_out(const struct inquiry *inquiry, size_t best, const struct loss *loss)
{
    size_t list[MOST_SUSPECTS];
    double others = -INFINITY;

    for (size_t i = suspects_of_loss(inquiry, loss, list); i-- > 0;) {
        if (list[i] != best)
            others = log_sum(others, score_as_rival(inquiry, best, list[i]));
    }
    return inquiry->suspects[best].score - others >= log(NAMING_ODDS);
}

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
                     (worst->count >= LEAST_LOSSES || !passes(worst->flow, other)) &&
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

void find_lossy_places(struct model *model)
{
    struct inquiry inquiry = {.model = model, .first_hidden = link_count(model)};

    inquiry.first_class = inquiry.first_hidden + 2 * model->hosts.count;
    inquiry.count = inquiry.first_class + ROCE_DSCP_COUNT;
    inquiry.suspects =
        model->losses.count ? model_allocate(model, inquiry.count, sizeof *inquiry.suspects) : NULL;
    roce_array_sort(&model->losses, sizeof(struct loss), by_flow);
    if (inquiry.suspects)
        leave_to_queues(model);
    for (unsigned round = 0; inquiry.suspects && round < MOST_PLACES; round++) {
        tally(&inquiry);
        size_t best = likeliest(&inquiry);

        if (best == inquiry.count)
            break;
        convict(&inquiry, best);
    }
    free(inquiry.suspects);
}
