/* The ports and paths of all points that have sFlow, each in one sorted list. */
#include "ports.h"

#include <stdio.h>

static int compare_addresses(const struct roce_address *a, const struct roce_address *b)
{
    return memcmp(a, b, sizeof *a);
}

static int by_port(const void *left, const void *right)
{
    const struct roce_port_row *a = ((const struct roce_port_view *)left)->row;
    const struct roce_port_row *b = ((const struct roce_port_view *)right)->row;
    int order = compare_addresses(&a->agent, &b->agent);

    return order ? order : ROCE_ORDER(a->index, b->index);
}

static uint64_t samples_of(const struct roce_port_view *port)
{
    return port->row->traffic[ROCE_PORT_IN].samples + port->row->traffic[ROCE_PORT_OUT].samples;
}

static int best_known_first(const void *left, const void *right)
{
    return by_port(left, right) ? by_port(left, right)
                                : ROCE_ORDER(samples_of(right), samples_of(left));
}

static int compare_flows(const struct roce_crossing *a, const struct roce_crossing *b)
{
    int order = compare_addresses(&a->source, &b->source);

    order = order ? order : compare_addresses(&a->destination, &b->destination);
    return order ? order : ROCE_ORDER(a->qpn, b->qpn);
}

/* Routers count the hop limit down. Nothing tells the order of bridges. */
static int along_path(const void *left, const void *right)
{
    const struct roce_crossing *a = left;
    const struct roce_crossing *b = right;
    int order = compare_flows(a, b);

    order = order ? order : b->hop_limit - a->hop_limit;
    order = order ? order : compare_addresses(&a->agent, &b->agent);
    order = order ? order : ROCE_ORDER(a->ports[ROCE_PORT_IN], b->ports[ROCE_PORT_IN]);
    return order ? order : ROCE_ORDER(a->ports[ROCE_PORT_OUT], b->ports[ROCE_PORT_OUT]);
}

struct roce_path roce_fabric_path(const struct roce_fabric *fabric,
                                  const struct roce_address *source,
                                  const struct roce_address *destination, int32_t qpn)
{
    const struct roce_crossing key = {*source, *destination, .qpn = (uint32_t)qpn};
    size_t low = 0;
    size_t count = 0;

    for (size_t high = fabric->crossing_count; low < high;) {
        size_t middle = (low + high) / 2;

        if (compare_flows(&fabric->crossings[middle], &key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    while (low + count < fabric->crossing_count &&
           !compare_flows(&fabric->crossings[low + count], &key))
        count++;
    return (struct roce_path){count, count ? &fabric->crossings[low] : NULL};
}

struct roce_path path_of(const struct model *model, const struct flow *flow)
{
    return roce_fabric_path(model->fabric, &host_at(model, flow->source)->view.address,
                            &host_at(model, flow->destination)->view.address, flow->owner->qpn);
}

const struct roce_port_view *roce_fabric_port(const struct roce_fabric *fabric,
                                              const struct roce_address *agent, uint32_t index)
{
    const struct roce_port_view key = {.row = &(struct roce_port_row){*agent, .index = index}};

    return fabric->ports ? bsearch(&key, fabric->ports, fabric->port_count, sizeof key, by_port)
                         : NULL;
}

struct roce_port_view *port_at(const struct model *model, const struct roce_address *agent,
                               uint32_t index)
{
    return (struct roce_port_view *)roce_fabric_port(model->fabric, agent, index);
}

void name_port(struct draft *draft, struct roce_port_view *port)
{
    if (!port)
        return;
    memcpy(draft->cause.port, port->name, sizeof port->name);
    port->severity = ROCE_MAX(port->severity, draft->cause.severity);
}

void name_dropping_port(const struct model *model, struct draft *draft,
                        const struct roce_finding *finding)
{
    const struct roce_drop_facts *facts = &finding->worst.facts.drop;

    if (!roce_findings_have(roce_finding_lookup("switch-drop"), finding->kind))
        return;
    struct roce_port_view *port =
        port_at(model, &facts->agent, facts->output ? facts->output : facts->input);
    bool is_alone = port && port->row->drop_reports >= finding->count;

    for (size_t i = 0; i < finding->occurrence_count; i++) {
        const struct roce_drop_facts *other = &finding->occurrences[i].facts.drop;

        is_alone &=
            port == port_at(model, &other->agent, other->output ? other->output : other->input);
    }
    name_port(draft, is_alone ? port : NULL);
    explain(draft, "packet-loss:sampled");
}

const char *roce_cause_point(const struct roce_fabric *fabric, const struct roce_cause *cause,
                             size_t index)
{
    if (index < cause->point_count)
        return fabric->points[cause->points[index]].point->name;
    return index == cause->point_count && index < ROCE_CAUSE_POINTS && *cause->port ? cause->port
                                                                                    : NULL;
}

struct roce_point_view roce_port_as_point(const struct roce_port_view *port)
{
    struct roce_point_view view = {.has_host = port->has_host,
                                   .host = port->host,
                                   .speed = port->speed,
                                   .direction_count = ROCE_PORT_SIDES,
                                   .paused_ns = ROCE_UNKNOWN,
                                   .pause_cause = ROCE_UNKNOWN};

    for (unsigned side = 0; side < ROCE_PORT_SIDES; side++)
        view.directions[side] = (struct roce_load){port->row->traffic[side].packets,
                                                   port->row->traffic[side].wire_bytes,
                                                   port->rates[side], ROCE_UNKNOWN};
    return view;
}

static struct roce_port_view view_of(const struct site *site, const struct roce_port_row *row)
{
    const struct roce_capture_counts *capture = &site->snapshot->capture;
    int64_t given = roce_has_only_samples(site->snapshot) ? site->view->speed : ROCE_UNKNOWN;
    struct roce_port_view view = {row, .speed = row->speed > 0 ? row->speed : given};
    struct roce_text agent = roce_address_text(&row->agent);

    if (row->name[0])
        snprintf(view.name, sizeof view.name, "%s-%.*s", agent.text, ROCE_PORT_NAME_SIZE - 1,
                 (const char *)row->name);
    else
        snprintf(view.name, sizeof view.name, "%s-port%u", agent.text, row->index);
    for (unsigned side = 0; side < ROCE_PORT_SIDES; side++)
        view.rates[side] =
            roce_rate(row->traffic[side].wire_bytes + FRAMING_BYTES * row->traffic[side].packets,
                      capture->last_ns - capture->first_ns);
    return view;
}

/* Where two collectors have heard of one port, the one with more samples speaks for it. */
static void gather_rows(struct model *model)
{
    struct roce_fabric *fabric = model->fabric;
    struct roce_array ports = {0};
    struct roce_array crossings = {0};

    for (const struct site *site = model->sites; site < model->sites + model->site_count; site++) {
        for (size_t i = 0; i < site->snapshot->port_count; i++) {
            struct roce_port_view view = view_of(site, &site->snapshot->ports[i]);

            model_add(model, &ports, &view, sizeof view);
        }
        for (size_t i = 0; i < site->snapshot->crossing_count; i++)
            model_add(model, &crossings, &site->snapshot->crossings[i], sizeof *fabric->crossings);
    }
    roce_array_sort(&ports, sizeof *fabric->ports, best_known_first);
    roce_array_sort(&crossings, sizeof *fabric->crossings, along_path);
    fabric->ports = ports.items;
    fabric->crossings = crossings.items;
    fabric->port_count = fabric->crossing_count = 0;
    FOR_EACH(const struct roce_port_view, it, ports) {
        if (!fabric->port_count || by_port(&fabric->ports[fabric->port_count - 1], it))
            fabric->ports[fabric->port_count++] = *it;
    }
    FOR_EACH(const struct roce_crossing, it, crossings) {
        if (!fabric->crossing_count ||
            along_path(&fabric->crossings[fabric->crossing_count - 1], it))
            fabric->crossings[fabric->crossing_count++] = *it;
    }
}

/* What passes a port, as far as it says who is on its link. */
struct neighbour {
    uint32_t host; /* that all of it comes from or goes to */
    bool is_seen;
    bool is_shared;
    bool is_unrouted;
};

static void meet(struct model *model, struct neighbour *neighbours,
                 const struct roce_crossing *crossing, enum roce_port_side side)
{
    struct roce_port_view *port = port_at(model, &crossing->agent, crossing->ports[side]);
    bool enters = side == ROCE_PORT_IN;

    if (!port)
        return;
    struct neighbour *it = &neighbours[port - model->fabric->ports];
    uint32_t host = find_host(model, enters ? &crossing->source : &crossing->destination);

    port->flows[side]++;
    it->is_shared |= (it->is_seen && it->host != host) || host == NONE ||
                     (enters && routers_passed(crossing->hop_limit));
    it->is_unrouted |= enters;
    it->is_seen = true;
    it->host = host;
}

/* Between bridges several ports may have one host's traffic alone, and then none is its own. */
static void place_hosts(struct model *model, const struct neighbour *neighbours)
{
    struct roce_fabric *fabric = model->fabric;
    uint32_t *counts = model_allocate(model, model->hosts.count, sizeof *counts);

    for (size_t pass = 0; counts && fabric->ports && pass < 2; pass++) {
        for (size_t i = 0; i < fabric->port_count; i++) {
            const struct neighbour *it = &neighbours[i];

            if (!it->is_unrouted || it->is_shared)
                continue;
            counts[it->host] += !pass;
            if (!pass || counts[it->host] > 1)
                continue;
            struct roce_host_view *host = &host_at(model, it->host)->view;
            fabric->ports[i].has_host = true;
            fabric->ports[i].host = host->address;
            host->port = &fabric->ports[i];
            host->speed = host->speed > 0 ? host->speed : fabric->ports[i].speed;
        }
    }
    free(counts);
}

void list_ports(struct model *model)
{
    struct roce_fabric *fabric = model->fabric;

    gather_rows(model);
    FOR_EACH(const struct flow, flow, model->flows) {
        if (flow->owner->is_sampled && flow->dscp >= 0 && flow->dscp < ROCE_DSCP_COUNT)
            fabric->sampled_packets[flow->dscp] += flow->owner->packets;
    }
    if (!fabric->ports)
        return;
    struct neighbour *neighbours = model_allocate(model, fabric->port_count, sizeof *neighbours);
    for (size_t i = 0; neighbours && i < 2 * fabric->crossing_count; i++)
        meet(model, neighbours, &fabric->crossings[i / 2], i % 2);
    if (neighbours)
        place_hosts(model, neighbours);
    free(neighbours);
}
