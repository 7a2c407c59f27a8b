/* From samples: flows that share one uplink while another has room. */
#include "sampled.h"

/* What leaves by one port, of the flows whose first switch it is on. */
struct uplink {
    bool is_uplink;
    uint64_t bytes;
    uint32_t senders; /* that are held back */
    uint32_t last_sender;
    uint32_t receiver; /* of the first */
    bool has_several_receivers;
};

/* The port by which most of the flow leaves its first switch for another, or NULL. */
static struct roce_port_view *uplink_of(const struct model *model, const struct flow *flow)
{
    struct roce_path path = path_of(model, flow);
    const struct roce_crossing *first = path.crossings;

    if (path.count < 2 || first[1].hop_limit == first->hop_limit ||
        routers_passed(first->hop_limit))
        return NULL;
    return port_at(model, &first->agent, first->ports[ROCE_PORT_OUT]);
}

/* An idle uplink shows only by what comes in on it. */
static void mark_uplinks(const struct model *model, struct uplink *uplinks)
{
    const struct roce_fabric *fabric = model->fabric;

    for (size_t i = 0; i < fabric->crossing_count; i++) {
        const struct roce_crossing *it = &fabric->crossings[i];
        const struct roce_port_view *port = port_at(model, &it->agent, it->ports[ROCE_PORT_IN]);

        if (port && routers_passed(it->hop_limit))
            uplinks[port - fabric->ports].is_uplink = true;
    }
    FOR_EACH(const struct flow, flow, model->flows) {
        const struct roce_port_view *port = uplink_of(model, flow);
        struct uplink *it = port ? &uplinks[port - fabric->ports] : NULL;

        if (it)
            it->is_uplink = true;
        if (!it || !is_heavy(flow) || flow->cause || !is_held_back(model, flow))
            continue;
        it->receiver = it->senders ? it->receiver : flow->destination;
        it->has_several_receivers |= it->receiver != flow->destination;
        it->senders += !it->senders || it->last_sender != flow->source;
        it->last_sender = flow->source;
    }
}

static uint64_t load_of(const struct roce_port_view *port)
{
    return port->row->traffic[ROCE_PORT_OUT].wire_bytes;
}

/* The least loaded of its switch's uplinks. Ports are in the order of their switches. */
static const struct roce_port_view *roomiest(const struct roce_fabric *fabric,
                                             const struct uplink *uplinks, size_t index)
{
    const struct roce_port_view *ports = fabric->ports;
    const struct roce_port_view *best = &ports[index];
    size_t first = index;

    while (first && roce_address_equal(&ports[first - 1].row->agent, &best->row->agent))
        first--;
    for (size_t i = first;
         i < fabric->port_count && roce_address_equal(&ports[i].row->agent, &best->row->agent);
         i++) {
        if (uplinks[i].is_uplink && load_of(&ports[i]) < load_of(best))
            best = &ports[i];
    }
    return best;
}

static void add_collision(struct model *model, struct roce_port_view *port,
                          const struct roce_port_view *sibling)
{
    struct draft draft =
        draft_from_samples(model, ROCE_CAUSE_ECMP_COLLISION, ROCE_SEVERITY_WARNING);

    draft.cause.evidence.rate = port->rates[ROCE_PORT_OUT];
    name_port(&draft, port);
    FOR_EACH(struct flow, flow, model->flows) {
        if (is_heavy(flow) && !flow->cause && uplink_of(model, flow) == port)
            blame_held(model, &draft, flow);
    }
    draft.cause.evidence.reference = sibling->rates[ROCE_PORT_OUT];
    add_cause(model, &draft);
}

void find_sampled_collisions(struct model *model)
{
    struct roce_fabric *fabric = model->fabric;
    struct uplink *uplinks = model_allocate(model, fabric->port_count, sizeof *uplinks);
    unsigned found = 0;

    if (uplinks)
        mark_uplinks(model, uplinks);
    for (size_t i = 0; uplinks && i < fabric->port_count && found < MOST_PLACES; i++) {
        struct roce_port_view *port = &fabric->ports[i];

        if (uplinks[i].senders < INCAST_SENDERS || !uplinks[i].has_several_receivers ||
            port->row->traffic[ROCE_PORT_OUT].samples < LEAST_UPLINK_SAMPLES)
            continue;
        const struct roce_port_view *sibling = roomiest(fabric, uplinks, i);
        if (load_of(sibling) > load_of(port) / UNEVEN_FACTOR)
            continue;
        add_collision(model, port, sibling);
        found++;
    }
    free(uplinks);
}
