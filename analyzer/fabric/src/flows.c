/* Which visits are one flow, in what order it makes them, and which host each point is next to. */
#include "model.h"
#include "statistics.h"

int compare_keys(const struct visit *a, const struct visit *b)
{
    if (a->source != b->source)
        return ROCE_ORDER(a->source, b->source);
    if (a->destination != b->destination)
        return ROCE_ORDER(a->destination, b->destination);
    return a->qpn != b->qpn ? ROCE_ORDER(a->qpn, b->qpn) : ROCE_ORDER(a->source_id, b->source_id);
}

static int by_origin(const struct visit *a, const struct visit *b)
{
    if (a->point != b->point)
        return ROCE_ORDER(a->point, b->point);
    return a->connection != b->connection ? ROCE_ORDER(a->connection, b->connection)
                                          : a->end - b->end;
}

/* Routers count the hop limit down. Between bridges, order_visits() tells. */
static int along_path(const void *left, const void *right)
{
    const struct visit *a = left;
    const struct visit *b = right;

    if (compare_keys(a, b))
        return compare_keys(a, b);
    if (a->flow != b->flow)
        return ROCE_ORDER(a->flow, b->flow);
    if (a->partial != b->partial)
        return a->partial - b->partial;
    if (a->trail.hop_limit != b->trail.hop_limit)
        return b->trail.hop_limit - a->trail.hop_limit;
    return a->order != b->order ? ROCE_ORDER(a->order, b->order) : by_origin(a, b);
}

static int by_start(const void *left, const void *right)
{
    const struct visit *a = left;
    const struct visit *b = right;

    if (compare_keys(a, b))
        return compare_keys(a, b);
    return a->order != b->order ? ROCE_ORDER(a->order, b->order) : by_origin(a, b);
}

static bool usual_delay(const struct roce_trail *from, const struct roce_trail *to,
                        int64_t *delay_ns)
{
    struct passing passings[TRAIL_SAMPLES];
    double delays[TRAIL_SAMPLES];
    size_t count = match_samples(from, to, passings);

    for (size_t i = 0; i < count; i++)
        delays[i] = (double)(passings[i].delay_ns - passings[0].delay_ns);
    *delay_ns = count ? passings[0].delay_ns + (int64_t)quantile(delays, count, 50) : 0;
    return count > 0;
}

static struct roce_trail trail_back(const struct visit *visit)
{
    return (struct roce_trail){.sample_count = visit->back_sample_count,
                               .samples = (struct roce_sample *)visit->back_samples};
}

/* The round trip from one visit to the other, in which the clocks cancel. Negative if it is behind.
 */
static bool distance(const struct visit *from, const struct visit *to, int64_t *distance_ns)
{
    struct roce_trail backs[2] = {trail_back(from), trail_back(to)};
    int64_t forth_ns;
    int64_t back_ns;

    if (!usual_delay(&from->trail, &to->trail, &forth_ns) ||
        !usual_delay(&backs[0], &backs[1], &back_ns))
        return false;
    *distance_ns = forth_ns / 2 - back_ns / 2;
    return true;
}

/* Without the other direction, all that tells is that packets get lost on the way and never appear.
 */
static void order_visits(struct visit *visits, size_t count)
{
    bool is_bridged = false;
    bool is_measured = true;

    for (size_t i = 1; i < count; i++)
        is_bridged |= visits[i].trail.hop_limit == visits[i - 1].trail.hop_limit;
    for (size_t i = 0; is_bridged && is_measured && i < count; i++)
        is_measured = distance(visits, &visits[i], &visits[i].order);
    for (size_t i = 0; i < count && !(is_bridged && is_measured); i++)
        visits[i].order = -(int64_t)((visits[i].packets + visits[i].resent) & INT64_MAX);
    qsort(visits, count, sizeof *visits, along_path);
}

void sort_visits(struct model *model)
{
    struct visit *visits = model->visits.items;

    roce_array_sort(&model->visits, sizeof *visits, along_path);
    for (size_t first = 0, end = 0; first < model->visits.count; first = end) {
        while (end < model->visits.count && !compare_keys(&visits[first], &visits[end]))
            end++;
        order_visits(visits + first, end - first);
    }
}

/* A QP number may be used again, so visits with one key are one flow only if they meet in time. */
static void number_flows(struct model *model, uint32_t *last_flow_at)
{
    const struct visit *first = NULL;
    int64_t until_ns = 0;
    uint32_t flow = 0;

    FOR_EACH(struct visit, visit, model->visits)
        visit->order = common_time(model, visit->point, visit->trail.first_ns);
    roce_array_sort(&model->visits, sizeof(struct visit), by_start);
    FOR_EACH(struct visit, visit, model->visits) {
        if (!first || compare_keys(first, visit) || last_flow_at[visit->point] == flow ||
            visit->order - until_ns > SAME_FLOW_NS) {
            first = visit;
            until_ns = 0;
            flow++;
        }
        until_ns = ROCE_MAX(until_ns, common_time(model, visit->point, visit->trail.last_ns));
        visit->flow = last_flow_at[visit->point] = flow;
    }
}

/* The nearest to its source of those that have most of it, and its answers too if any has. */
static const struct visit *owner_of(const struct flow *flow)
{
    const struct visit *owner = NULL;
    uint64_t most = 0;
    bool is_sampled = true; /* at every point; otherwise samples are no match for a capture */

    for (uint32_t i = 0; i < flow->visit_count; i++)
        is_sampled &= flow->visits[i].is_sampled;
    for (uint32_t i = 0; i < flow->visit_count; i++)
        most =
            ROCE_MAX(most, flow->visits[i].is_sampled == is_sampled ? flow->visits[i].packets : 0);
    for (const struct visit *it = flow->visits; it < flow->visits + flow->visit_count; it++) {
        if (it->is_sampled == is_sampled && it->packets >= most - most / 2 &&
            (!owner || (it->is_paired && !owner->is_paired)))
            owner = it;
    }
    return owner;
}

static void add_flow(struct model *model, struct visit *visits, uint32_t count)
{
    struct flow flow = {.visits = visits,
                        .visit_count = count,
                        .source = visits->source,
                        .destination = visits->destination};

    for (uint32_t i = 0; i < count; i++) {
        visits[i].flow = (uint32_t)model->flows.count;
        flow.path_length += !visits[i].partial;
    }
    qsort(visits, count, sizeof *visits, along_path);
    order_visits(visits, count);
    flow.path_length = ROCE_MAX(flow.path_length, 1);
    model_add(model, &model->flows, &flow, sizeof flow);
}

static void list_flows(struct model *model)
{
    struct visit *visits = model->visits.items;

    for (size_t first = 0, end = 0; first < model->visits.count; first = end) {
        while (end < model->visits.count && visits[end].flow == visits[first].flow)
            end++;
        add_flow(model, visits + first, (uint32_t)(end - first));
    }
}

static void index_visits(struct model *model)
{
    for (struct site *site = model->sites; site < model->sites + model->site_count; site++)
        site->visits =
            model_allocate(model, 2 * site->snapshot->connection_count, sizeof(struct visit *));
    FOR_EACH(struct visit, visit, model->visits) {
        if (!model->out_of_memory)
            model->sites[visit->point].visits[2 * visit->connection + visit->end] = visit;
    }
}

/* The one host that the point may be next to, or NONE. */
static uint32_t only_candidate(const struct site *site)
{
    uint32_t a = site->stations[0].is_common ? site->stations[0].host : NONE;
    uint32_t b = site->stations[1].is_common ? site->stations[1].host : NONE;

    /* A station that has sent nothing may be a host just as well. */
    if (site->stations[0].is_common && site->stations[1].is_common &&
        !site->view->directions[1].packets)
        return NONE;
    return a == NONE ? b : b == NONE ? a : NONE;
}

static void pair_by(const struct model *model, struct flow *flow, const struct visit *visit)
{
    const struct visit *back = visit_back(model, visit);
    struct flow *peer = back ? flow_of(model, back) : NULL;

    if (peer && peer != flow && !flow->peer && !peer->peer) {
        flow->peer = peer;
        peer->peer = flow;
    }
}

/*
 * A link in the fabric may carry one connection's requests and another's answers, and pair those if
 * their PSNs are alike. All of a host's traffic passes its own link, so that speaks first.
 */
static void pair_flows(struct model *model)
{
    for (int at_hosts = 1; at_hosts >= 0; at_hosts--) {
        FOR_EACH(struct flow, flow, model->flows) {
            for (const struct visit *it = flow->visits; it < flow->visits + flow->visit_count;
                 it++) {
                if (!at_hosts || only_candidate(&model->sites[it->point]) != NONE)
                    pair_by(model, flow, it);
            }
        }
    }
    FOR_EACH(struct visit, visit, model->visits) {
        const struct visit *back = visit_back(model, visit);

        visit->is_paired &= back && flow_of(model, back) == flow_of(model, visit)->peer;
    }
    FOR_EACH(struct flow, flow, model->flows)
        flow->owner = owner_of(flow);
}

static int16_t routers_on_path(const struct model *model, const struct flow *flow)
{
    const struct visit *back = visit_back(model, flow->owner);

    if (!back || !back->packets)
        return ROCE_UNKNOWN;
    return (int16_t)(routers_passed(flow->owner->trail.hop_limit) +
                     routers_passed(back->trail.hop_limit));
}

static bool may_be_next_to(const struct site *site, uint32_t host)
{
    return (site->stations[0].is_common && site->stations[0].host == host) ||
           (site->stations[1].is_common && site->stations[1].host == host);
}

static void place_point(struct model *model, uint32_t point, uint32_t host)
{
    struct site *site = &model->sites[point];
    struct roce_host_view *view = &host_at(model, host)->view;

    if (site->host != NONE || view->point != ROCE_NO_POINT || !may_be_next_to(site, host))
        return;
    site->host = host;
    view->point = point;
}

/* With only two hosts and no router, a point is next to the one that answers much sooner. */
static void place_by_round_trips(struct model *model, const struct flow *flow)
{
    const struct visit *first = flow->visits;
    const struct visit *last = &flow->visits[flow->path_length - 1];
    const struct visit *back = visit_back(model, first);

    if (last->round_trip_ns <= 0)
        return;
    if (first->round_trip_ns >= NEAR_FACTOR * last->round_trip_ns) {
        place_point(model, first->point, flow->source);
        place_point(model, last->point, flow->destination);
    } else if (first == last && back && back->round_trip_ns > 0 &&
               back->round_trip_ns <= ADAPTER_ANSWER_NS &&
               first->round_trip_ns >= NEAR_FACTOR * back->round_trip_ns) {
        place_point(model, first->point, flow->source);
    }
}

static void place_points(struct model *model)
{
    /* Of two points that have only one host's traffic, the first on its way is on its link. */
    FOR_EACH(const struct flow, flow, model->flows) {
        if (only_candidate(&model->sites[flow->visits->point]) == flow->source)
            place_point(model, flow->visits->point, flow->source);
    }
    for (uint32_t point = 0; point < model->site_count; point++) {
        if (only_candidate(&model->sites[point]) != NONE)
            place_point(model, point, only_candidate(&model->sites[point]));
    }
    FOR_EACH(const struct flow, flow, model->flows)
        place_by_round_trips(model, flow);
}

/* Hosts that reach each other through one router are on one leaf, as are those with one gateway. */
static void find_leaves(struct model *model)
{
    for (struct site *site = model->sites; site < model->sites + model->site_count; site++) {
        bool is_routed =
            site->host != NONE && site->stations[0].is_common && site->stations[1].is_common;
        const struct station *other = &site->stations[site->stations[0].host == site->host];

        site->gateway = is_routed && other->host == NONE ? other->mac : 0;
        for (const struct site *it = model->sites; site->gateway && it < site; it++) {
            if (it->gateway == site->gateway) {
                host_at(model, site->host)->leaf = host_at(model, it->host)->leaf;
                break;
            }
        }
    }
    FOR_EACH(const struct flow, flow, model->flows) {
        struct host *a = host_at(model, flow->source);
        struct host *b = host_at(model, flow->destination);

        if (flow->routers == 1)
            a->leaf = b->leaf = ROCE_MIN(a->leaf, b->leaf);
    }
}

static void list_by_host(struct model *model)
{
    struct flow **next = model->lists =
        model_allocate(model, 2 * model->flows.count, sizeof(struct flow *));

    if (!next)
        return;
    FOR_EACH(const struct flow, flow, model->flows) {
        host_at(model, flow->source)->sent.count++;
        host_at(model, flow->destination)->received.count++;
    }
    FOR_EACH(struct host, host, model->hosts) {
        host->sent.flows = next;
        host->received.flows = next + host->sent.count;
        next += host->sent.count + host->received.count;
        host->sent.count = host->received.count = 0;
    }
    FOR_EACH(struct flow, flow, model->flows) {
        struct flow_list *sent = &host_at(model, flow->source)->sent;
        struct flow_list *received = &host_at(model, flow->destination)->received;

        sent->flows[sent->count++] = received->flows[received->count++] = flow;
    }
}

void trace_flows(struct model *model)
{
    uint32_t *last_flow_at = model_allocate(model, model->site_count, sizeof *last_flow_at);

    if (!last_flow_at)
        return;
    number_flows(model, last_flow_at);
    free(last_flow_at);
    list_flows(model);
    index_visits(model);
    if (model->out_of_memory)
        return;
    pair_flows(model);
    FOR_EACH(struct flow, flow, model->flows)
        flow->routers = routers_on_path(model, flow);
    place_points(model);
    find_leaves(model);
    list_by_host(model);
}
