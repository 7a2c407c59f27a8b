#include "blame.h"

struct draft draft_cause(struct model *model, enum roce_cause_kind kind,
                         enum roce_severity severity)
{
    return (struct draft){.cause = {.kind = kind,
                                    .severity = severity,
                                    .example.source_port = ROCE_UNKNOWN,
                                    .evidence = {.dscp = ROCE_UNKNOWN, .usual_dscp = ROCE_UNKNOWN}},
                          .serial = ++model->last_serial};
}

void name_point(struct draft *draft, uint32_t point)
{
    struct roce_cause *cause = &draft->cause;

    if (point != ROCE_NO_POINT && cause->point_count < ROCE_CAUSE_POINTS &&
        (!cause->point_count || cause->points[0] != point))
        cause->points[cause->point_count++] = point;
}

void name_host(const struct model *model, struct draft *draft, uint32_t host)
{
    host_at(model, host)->causes |= 1u << draft->cause.kind;
    draft->cause.has_host = true;
    draft->cause.host = host_at(model, host)->view.address;
    name_point(draft, host_at(model, host)->view.point);
}

/* Beyond the first few, `total` counts a host again unless its flows come one after the other. */
void list_host(struct roce_host_list *list, const struct roce_address *address)
{
    size_t at = 0;

    while (at < list->count && memcmp(&list->addresses[at], address, sizeof *address) < 0)
        at++;
    if ((at < list->count && roce_address_equal(&list->addresses[at], address)) ||
        (list->total && roce_address_equal(&list->last, address)))
        return;
    list->total++;
    list->last = *address;
    if (at == ROCE_CAUSE_HOSTS)
        return;
    list->count = ROCE_MIN(list->count + 1, ROCE_CAUSE_HOSTS);
    memmove(&list->addresses[at + 1], &list->addresses[at],
            (list->count - at - 1) * sizeof *address);
    list->addresses[at] = *address;
}

void want_capture(const struct model *model, struct draft *draft, uint32_t host)
{
    if (host_at(model, host)->view.point == ROCE_NO_POINT)
        list_host(&draft->cause.capture_at, &host_at(model, host)->view.address);
}

/* Returns whether it is the worst so far. */
static bool list_connection(struct draft *draft, const struct flow *flow, int64_t lost_ns)
{
    struct roce_cause *cause = &draft->cause;
    size_t at = cause->connection_count;

    if (flow->peer && flow->peer->cause == draft->serial)
        return false;
    cause->connection_total++;
    for (; at > 0 && draft->costs[at - 1] < lost_ns; at--) {
        if (at < ROCE_CAUSE_CONNECTIONS) {
            cause->connections[at] = cause->connections[at - 1];
            draft->costs[at] = draft->costs[at - 1];
        }
    }
    if (at < ROCE_CAUSE_CONNECTIONS) {
        cause->connections[at] = flow->number;
        draft->costs[at] = lost_ns;
    }
    cause->connection_count = ROCE_MIN(cause->connection_count + 1, ROCE_CAUSE_CONNECTIONS);
    return at == 0;
}

void blame(const struct model *model, struct draft *draft, struct flow *flow, int64_t lost_ns,
           int64_t since_ns)
{
    struct roce_cause *cause = &draft->cause;
    const struct roce_address *source = &host_at(model, flow->source)->view.address;

    if (flow->cause == draft->serial)
        return;
    if (list_connection(draft, flow, lost_ns))
        cause->example = (struct roce_cause_example){
            *source, host_at(model, flow->destination)->view.address, flow->source_port};
    flow->cause = draft->serial;
    cause->evidence.flows++;
    cause->evidence.marked |= is_marked(flow);
    cause->evidence.paused |= flow->paused_ns > 0;
    add_time(&cause->cost.time_ns, lost_ns);
    if (since_ns > 0 && (!cause->since_ns || since_ns < cause->since_ns))
        cause->since_ns = since_ns;
    list_host(&cause->senders, source);
}

static bool meets_pauses(const struct model *model, const struct flow *flow)
{
    for (uint32_t i = 0; i < flow->visit_count; i++) {
        if (model->sites[flow->visits[i].point].view->xoff)
            return true;
    }
    return false;
}

/* It is stopped at its own link, or waits in a queue behind the flows that are. */
static bool is_held_up(const struct model *model, const struct draft *draft,
                       const struct flow *flow)
{
    if (draft->cause.has_host &&
        roce_address_equal(&draft->cause.host, &host_at(model, flow->source)->view.address))
        return false;
    return is_paused(flow) || roce_findings_have(flow->findings, ROCE_FINDING_PFC_STORM) ||
           (flow->is_queued && (draft->cause.evidence.paused || meets_pauses(model, flow)));
}

/* A pause stops all that a host sends in its class, and spreads to the hosts that share its switch.
 */
void blame_bystanders(const struct model *model, struct draft *draft)
{
    FOR_EACH(struct host, host, model->hosts)
        host->is_reached = false;
    FOR_EACH(const struct flow, flow, model->flows) {
        if (flow->cause == draft->serial) {
            host_at(model, host_at(model, flow->source)->leaf)->is_reached = true;
            host_at(model, host_at(model, flow->destination)->leaf)->is_reached = true;
        }
    }
    FOR_EACH(struct flow, flow, model->flows) {
        const struct host *source = host_at(model, flow->source);

        if (flow->cause || !(host_at(model, source->leaf)->is_reached ||
                             host_at(model, host_at(model, flow->destination)->leaf)->is_reached))
            continue;
        flow->is_near_cause = true;
        if (!is_bulk(flow) || !is_held_up(model, draft, flow))
            continue;
        flow->cause = draft->serial;
        flow->is_bystander = draft->cause.evidence.paused = true;
        add_time(&draft->cause.cost.time_ns, flow->paused_ns);
        list_host(&draft->cause.bystanders, &source->view.address);
    }
}

void explain(struct draft *draft, const char *finding_id)
{
    roce_findings_merge(&draft->cause.explains, roce_finding_lookup(finding_id));
}

void add_cause(struct model *model, const struct draft *draft)
{
    model_add(model, &model->causes, draft, sizeof *draft);
}

bool has_cause(const struct model *model, enum roce_cause_kind kind, uint32_t host)
{
    return host_at(model, host)->causes >> kind & 1;
}

int64_t sum_of_rates(struct flow_list flows)
{
    double sum = 0;

    FOR_EACH_FLOW(flow, flows)
        sum += is_bulk(flow) ? (double)rate_of(flow) : 0;
    return (int64_t)ROCE_MIN(sum, 1e18);
}

int64_t speed_of(const struct model *model, const struct host *host)
{
    int64_t reached = ROCE_MAX(host->sending.speed, host->receiving.speed);

    return host->view.speed > 0 ? host->view.speed : reached ? reached : model->usual_speed;
}

struct link link_at(const struct model *model, const struct flow *flow, uint32_t stop)
{
    const struct visit *visit = stop && stop <= flow->path_length ? &flow->visits[stop - 1] : NULL;
    uint32_t host = visit  ? model->sites[visit->point].host
                    : stop ? flow->destination
                           : flow->source;

    if (visit && host != flow->source && host != flow->destination)
        return (struct link){false, visit->point, visit->direction};
    return (struct link){true, host, host != flow->source};
}

size_t link_number(const struct model *model, struct link link)
{
    return 2 * (link.index + (link.is_host ? 0 : model->hosts.count)) + link.direction;
}

size_t link_count(const struct model *model)
{
    return 2 * (model->hosts.count + model->site_count);
}

uint32_t point_at(const struct model *model, const struct flow *flow, uint32_t stop)
{
    struct link link = link_at(model, flow, stop);

    return link.is_host ? host_at(model, link.index)->view.point : link.index;
}

bool is_long(const struct model *model, const struct flow *flow, uint32_t from, uint32_t to)
{
    if (flow->routers == 1)
        return false;
    for (uint32_t stop = from; stop < to; stop++) {
        struct link a = link_at(model, flow, stop);
        struct link b = link_at(model, flow, stop + 1);
        bool one_router =
            stop && stop < flow->path_length &&
            flow->visits[stop - 1].trail.hop_limit == flow->visits[stop].trail.hop_limit + 1;

        if (link_number(model, a) != link_number(model, b) && !one_router)
            return true;
    }
    return false;
}
