/* Connections that have run out of retries: is it a host that has gone, or a link? */
#include "blame.h"

/* A moment at which the requester was repeating itself, and all that was in flight had drained. */
static int64_t silent_from(const struct model *model, const struct flow *flow)
{
    const struct roce_occurrence *worst = &flow->failure->worst;

    return common_time(model, flow->owner->point, worst->time_ns) +
           ROCE_MAX(worst->facts.retry.shortest_ns, 0) / 2;
}

static bool is_open_failure(const struct model *model, const struct flow *flow)
{
    FOR_EACH(const struct draft, it, model->causes) {
        if (it->serial == flow->cause &&
            roce_findings_have(it->cause.explains, ROCE_FINDING_PATH_LOST))
            return false;
    }
    return flow->failure != NULL;
}

static bool goes_on_at(const struct model *model, const struct visit *visit, int64_t from_ns)
{
    return visit->packets && common_time(model, visit->point, visit->trail.last_ns) > from_ns;
}

static void blame_failure(const struct model *model, struct draft *draft, struct flow *flow)
{
    const struct roce_digest *failure = flow->failure;

    blame(model, draft, flow, 0, common_time(model, flow->owner->point, failure->worst.time_ns));
    add_cost(&draft->cause.cost, &failure->cost);
    draft->cause.severity = ROCE_MAX(draft->cause.severity, failure->worst.severity);
    draft->cause.evidence.events += failure->worst.facts.retry.ending == ROCE_RETRY_GAVE_UP;
    explain(draft, "retry-exceeded:path-lost");
    explain(draft, "retry-exceeded:never-answered");
    explain(draft, "retry-exceeded:acks-lost");
    explain(draft, "timeout");
}

/* What the failed connections to one host show. */
struct silence {
    uint32_t failures;
    uint32_t first_peer;
    bool several_peers;
    bool has_spoken; /* since the first of them began */
    bool is_reached; /* their retries pass its own link */
    bool was_alive;
};

static struct silence silence_of(const struct model *model, const struct host *host)
{
    struct silence silence = {0};

    FOR_EACH_FLOW(flow, host->received) {
        if (!flow->failure || !is_open_failure(model, flow))
            continue;
        const struct visit *last = &flow->visits[flow->path_length - 1];
        int64_t from_ns = silent_from(model, flow);

        silence.first_peer = silence.failures++ ? silence.first_peer : flow->source;
        silence.several_peers |= flow->source != silence.first_peer;
        silence.has_spoken |= host->last_sent_ns > from_ns;
        silence.is_reached |= last->point == host->view.point && goes_on_at(model, last, from_ns);
        silence.was_alive |= flow->failure->worst.kind != ROCE_FINDING_NEVER_ANSWERED;
    }
    return silence;
}

void find_dead_hosts(struct model *model)
{
    uint32_t failures = 0;

    FOR_EACH(const struct flow, flow, model->flows)
        failures += flow->failure && is_open_failure(model, flow);
    for (uint32_t index = 0; failures && index < model->hosts.count; index++) {
        const struct host *host = host_at(model, index);
        struct silence silence = silence_of(model, host);
        /* Seen from afar, a link that cuts off several hosts leaves each of them silent. */
        bool from_afar = silence.several_peers && silence.failures == failures;

        if (!silence.failures || silence.has_spoken ||
            !(from_afar || (silence.is_reached && (silence.was_alive || silence.several_peers))))
            continue;
        struct draft draft = draft_cause(model, ROCE_CAUSE_DEAD_HOST, ROCE_SEVERITY_WARNING);
        name_host(model, &draft, index);
        FOR_EACH_FLOW(flow, host->received) {
            if (flow->failure)
                blame_failure(model, &draft, flow);
        }
        draft.cause.evidence.inbound = silence.is_reached;
        draft.cause.since_ns = host->last_sent_ns ? host->last_sent_ns : draft.cause.since_ns;
        want_capture(model, &draft, index);
        add_cause(model, &draft);
    }
}

/* One direction of a failed connection passes `from`, and no longer `to`. */
struct cut {
    struct flow *failed;
    const struct flow *flow;
    uint32_t from;
    uint32_t to;
    bool is_explained;
};

/* A capture that says nothing of its end is taken to have lasted, if it has the failure's start. */
static bool is_watching(const struct model *model, const struct visit *visit, int64_t from_ns,
                        int64_t since_ns)
{
    const struct site *site = &model->sites[visit->point];
    int64_t stopped_ns = site->view->point->stopped_ns;

    if (stopped_ns)
        return common_time(model, visit->point, stopped_ns) > from_ns;
    return common_time(model, visit->point, site->snapshot->capture.last_ns) >
           since_ns - (from_ns - since_ns);
}

static void find_cut(struct model *model, struct flow *failed, const struct flow *flow,
                     struct roce_array *cuts)
{
    int64_t from_ns = silent_from(model, failed);
    int64_t since_ns = common_time(model, failed->owner->point, failed->failure->worst.time_ns);
    struct cut cut = {failed, flow, 0, 0, false};

    for (uint32_t stop = 1; stop <= flow->path_length; stop++)
        cut.from = goes_on_at(model, &flow->visits[stop - 1], from_ns) ? stop : cut.from;
    for (cut.to = cut.from + 1; cut.to <= flow->path_length; cut.to++) {
        if (is_watching(model, &flow->visits[cut.to - 1], from_ns, since_ns))
            break;
    }
    bool has_arrived =
        cut.from && model->sites[flow->visits[cut.from - 1].point].host == flow->destination;
    bool is_answered = flow == failed && cut.to > flow->path_length && flow->peer &&
                       goes_on_at(model, flow->peer->visits, from_ns) && !flow->peer->failure;
    if (cut.from && !has_arrived && !is_answered)
        model_add(model, cuts, &cut, sizeof cut);
}

/* Either direction, since a link dies in both. */
static size_t link_of(const struct model *model, const struct cut *cut, uint32_t stop)
{
    return link_number(model, link_at(model, cut->flow, stop)) / 2;
}

static bool is_on(const struct model *model, const struct cut *cut, size_t link)
{
    for (uint32_t stop = cut->from; !cut->is_explained && stop <= cut->to; stop++) {
        if (link_of(model, cut, stop) == link)
            return true;
    }
    return false;
}

/* How many of the cuts each link would account for. Returns the one with the most. */
static size_t count_cuts(const struct model *model, const struct roce_array *cuts, uint32_t *counts)
{
    size_t best = 0;

    memset(counts, 0, link_count(model) / 2 * sizeof *counts);
    FOR_EACH(const struct cut, cut, *cuts) {
        for (uint32_t stop = cut->from; !cut->is_explained && stop <= cut->to; stop++) {
            size_t link = link_of(model, cut, stop);

            counts[link] += stop == cut->from || link != link_of(model, cut, stop - 1);
            /* The hosts' links come first, and a link in the fabric wins a tie. */
            best = counts[link] > counts[best] || (counts[link] == counts[best] && link > best)
                       ? link
                       : best;
        }
    }
    return best;
}

/* Its link is dead if nothing more reaches it, not even from a host on its own switch. */
static bool is_cut_off(const struct model *model, const struct roce_array *cuts, uint32_t index)
{
    const struct host *host = host_at(model, index);
    const struct cut *near = NULL;
    bool has_far = false;

    FOR_EACH(const struct cut, cut, *cuts) {
        bool is_own = cut->flow->source == index || cut->flow->destination == index;

        near = is_own && cut->flow->routers == 1 ? cut : near;
        has_far |= is_own && cut->flow->routers != 1;
    }
    if (!near || !has_far || host->view.point == ROCE_NO_POINT)
        return false;
    FOR_EACH_FLOW(flow, host->received) {
        const struct visit *last = &flow->visits[flow->path_length - 1];

        if (last->point == host->view.point &&
            goes_on_at(model, last, silent_from(model, near->failed)))
            return false;
    }
    return true;
}

static void name_link(const struct model *model, const struct roce_array *cuts,
                      const uint32_t *counts, size_t link, struct draft *draft)
{
    const struct cut *cut = cuts->items;

    if (link < model->hosts.count && is_cut_off(model, cuts, (uint32_t)link)) {
        name_host(model, draft, (uint32_t)link);
        return;
    }
    while (!is_on(model, cut, link))
        cut++;
    size_t ends[2] = {link_of(model, cut, cut->from), link_of(model, cut, cut->to)};
    /* In the fabric, a point stands for its link. A host's point is only where the stretch begins.
     */
    draft->cause.evidence.between = link < model->hosts.count || counts[ends[0]] == counts[ends[1]];
    for (unsigned end = 0; end < 2; end++) {
        uint32_t point = point_at(model, cut->flow, end ? cut->to : cut->from);

        if (counts[ends[end]] != counts[link] || point == ROCE_NO_POINT)
            continue;
        name_point(draft, point);
        *(end ? &draft->cause.evidence.inbound : &draft->cause.evidence.outbound) = true;
    }
}

/* Without one of these signs, the peer's QP may just as well have gone. */
static bool shows_link(const struct cut *cut)
{
    return cut->to <= cut->flow->path_length ||
           cut->failed->failure->worst.facts.retry.live_siblings;
}

static void convict(struct model *model, struct roce_array *cuts, const uint32_t *counts,
                    size_t link)
{
    struct draft own = draft_cause(model, ROCE_CAUSE_DEAD_LINK, ROCE_SEVERITY_WARNING);
    struct draft *draft = &own;
    bool is_shown = false;

    name_link(model, cuts, counts, link, draft);
    /* Hosts' points cannot tell one link in the fabric from two. */
    FOR_EACH(struct draft, it, model->causes) {
        if (it->cause.kind == ROCE_CAUSE_DEAD_LINK && !it->cause.has_host && !own.cause.has_host &&
            link < model->hosts.count) {
            it->cause.point_count = it->cause.evidence.between ? 0 : it->cause.point_count;
            draft = it;
        }
    }
    FOR_EACH(const struct cut, cut, *cuts)
        is_shown |= is_on(model, cut, link) && (shows_link(cut) || draft != &own);
    FOR_EACH(struct cut, cut, *cuts) {
        if (!is_on(model, cut, link))
            continue;
        cut->is_explained = true;
        if (is_shown && cut->failed->cause != draft->serial)
            blame_failure(model, draft, cut->failed);
        struct flow *peer = cut->failed->peer;
        if (is_shown && peer && peer->failure && peer->cause != draft->serial)
            blame_failure(model, draft, peer);
        if (cut->to > cut->flow->path_length)
            want_capture(model, draft, cut->flow->destination);
    }
    if (is_shown && draft == &own)
        add_cause(model, draft);
}

void find_dead_links(struct model *model)
{
    struct roce_array cuts = {0};

    FOR_EACH(struct flow, flow, model->flows) {
        if (!flow->failure || !is_open_failure(model, flow))
            continue;
        find_cut(model, flow, flow, &cuts);
        if (flow->peer && !flow->peer->failure)
            find_cut(model, flow, flow->peer, &cuts);
    }
    uint32_t *counts =
        cuts.count ? model_allocate(model, link_count(model) / 2, sizeof *counts) : NULL;
    for (unsigned round = 0; counts && round < MOST_PLACES; round++) {
        size_t link = count_cuts(model, &cuts, counts);

        if (!counts[link])
            break;
        convict(model, &cuts, counts, link);
    }
    free(counts);
    free(cuts.items);
}
