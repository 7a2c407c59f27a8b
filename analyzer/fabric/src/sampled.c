/* Causes from sFlow and sampled mirrors: first what the ports count, then the other rules. */
#include "sampled.h"

static const struct {
    enum roce_port_counter counter;
    enum roce_cause_kind kind;
    enum roce_severity severity;
    int64_t least;
} port_faults[] = {
    {ROCE_PORT_PFC_STORMS, ROCE_CAUSE_PFC_STORM, ROCE_SEVERITY_ERROR, 1},
    {ROCE_PORT_IN_ERRORS, ROCE_CAUSE_LOSSY_LINK, ROCE_SEVERITY_WARNING, LEAST_LOSSES},
};

/* A host's pauses may be its own doing, but a watchdog also fires on a port that passes them on. */
static void find_faulty_ports(struct model *model)
{
    const struct roce_fabric *fabric = model->fabric;

    for (size_t row = 0; row < ROCE_COUNT(port_faults); row++) {
        for (size_t i = 0, found = 0; i < fabric->port_count && found < MOST_PLACES; i++) {
            struct roce_port_view *port = &fabric->ports[i];
            int64_t count = port->row->counters[port_faults[row].counter];
            uint32_t host = port->has_host ? find_host(model, &port->host) : NONE;

            if (count < port_faults[row].least ||
                !(port->flows[ROCE_PORT_IN] + port->flows[ROCE_PORT_OUT]) ||
                (host != NONE && has_cause(model, port_faults[row].kind, host)))
                continue;
            struct draft draft =
                draft_from_samples(model, port_faults[row].kind, port_faults[row].severity);
            if (host != NONE)
                name_host(model, &draft, host);
            name_port(&draft, port);
            draft.cause.evidence.events = (uint64_t)count;
            draft.cause.evidence.out_of = port->row->traffic[ROCE_PORT_IN].packets;
            draft.cause.evidence.usual_ns = port->row->counted_ns;
            explain(&draft, "packet-loss:sampled");
            add_cause(model, &draft);
            found++;
        }
    }
}

void find_sampled_causes(struct model *model)
{
    if (!model->snapshot->capture.sample_rate)
        return;
    find_faulty_ports(model);
    find_sampled_classes(model);
    find_sampled_incasts(model);
    find_sampled_collisions(model);
}
