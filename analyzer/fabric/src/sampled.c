/*
 * Causes from samples. These show who sends how much to whom, and by which ports. That a flow
 * suffers shows in its samples only if it does so often, and otherwise in its adapters' counters.
 */
#include <math.h>

#include "base/end.h"
#include "ports.h"

static bool is_heavy(const struct flow *flow)
{
    return flow->owner->is_sampled && flow->wire_bytes >= BULK_BYTES &&
           flow->owner->samples >= LEAST_HEAVY_SAMPLES;
}

static uint64_t counted(const struct model *model, uint32_t index, enum roce_nic_event event)
{
    const struct host *host = host_at(model, index);

    return host->view.nic && host->view.nic->coverage != ROCE_COVERAGE_APART
               ? counted_at(host, event)
               : 0;
}

static bool is_often(uint64_t events, uint64_t packets)
{
    return events >= LEAST_CNPS && reaches((double)events, (double)packets / 10, MARKED_PER_MILLE);
}

/* Marks are made as a packet leaves, so no sample has those of the last switch, but CNPs tell. */
static bool meets_marks(const struct model *model, const struct flow *flow)
{
    const struct host *receiver = host_at(model, flow->destination);
    /* One sample may be chance, however many packets it stands for. */
    uint64_t least = LEAST_SAMPLED_SIGNALS * flow->owner->packets / flow->owner->samples;

    if (flow->marks >= least && is_often(flow->marks, flow->owner->packets))
        return true;
    if (flow->cnps >= least && is_often(flow->cnps * MARKS_PER_CNP, flow->owner->packets))
        return true;
    return counted(model, flow->source, ROCE_NIC_CNPS_RECEIVED) >= LEAST_CNPS &&
           is_often(ROCE_MAX(counted(model, flow->destination, ROCE_NIC_MARKS),
                             counted(model, flow->destination, ROCE_NIC_CNPS_SENT) * MARKS_PER_CNP),
                    receiver->view.received.packets);
}

static bool stops_for_long(const struct model *model, uint32_t host, const struct flow *flow,
                           enum roce_nic_event pauses, enum roce_nic_event time)
{
    const struct roce_nic_view *view = host_at(model, host)->view.nic;

    if (!view || view->nic->counts[time] < 0)
        return counted(model, host, pauses) >= LEAST_XOFFS;
    return counted(model, host, time) &&
           reaches((double)counted(model, host, time),
                   (double)ROCE_MAX(flow->last_ns - flow->first_ns,
                                    view->nic->interval_ns / LONGER_DUMPS_FACTOR),
                   COSTLY_PERCENT);
}

static bool meets_pauses(const struct model *model, const struct flow *flow)
{
    return stops_for_long(model, flow->source, flow, ROCE_NIC_PAUSES_RECEIVED, ROCE_NIC_PAUSED_NS);
}

static bool is_dropped(const struct flow *flow)
{
    return roce_findings_have(flow->findings, ROCE_FINDING_DROP_FOR_BUFFER);
}

static bool is_held_back(const struct model *model, const struct flow *flow)
{
    return meets_marks(model, flow) || meets_pauses(model, flow) || is_dropped(flow);
}

static struct draft draft_from_samples(struct model *model, enum roce_cause_kind kind,
                                       enum roce_severity severity)
{
    struct draft draft = draft_cause(model, kind, severity);

    draft.cause.evidence.sampled = true;
    return draft;
}

static void name_host_and_port(struct model *model, struct draft *draft, uint32_t index)
{
    const struct roce_port_view *port = host_at(model, index)->view.port;

    name_host(model, draft, index);
    if (port && !draft->cause.point_count)
        name_port(draft, port_at(model, &port->row->agent, port->row->index));
}

/* Samples cannot tell waiting from idling, so no time is charged. */
static void blame_held(const struct model *model, struct draft *draft, struct flow *flow)
{
    struct roce_cause_facts *evidence = &draft->cause.evidence;

    blame(model, draft, flow, 0, flow->first_ns);
    evidence->marked |= meets_marks(model, flow);
    evidence->paused |= meets_pauses(model, flow);
    evidence->dropped |= is_dropped(flow);
    if (is_dropped(flow))
        explain(draft, "switch-drop:buffer");
    explain(draft, "congestion");
    explain(draft, "pfc-pause");
}

/* Traffic in a class of its own */

/* The times that the host went back, by its counters or else by its samples and the switches. */
static uint64_t losses_of(const struct model *model, uint32_t index)
{
    const struct host *host = host_at(model, index);
    uint64_t reported = 0;

    FOR_EACH_FLOW(flow, host->sent)
        reported += is_dropped(flow) ? LEAST_LOSSES : 0;
    return ROCE_MAX(counted(model, index, ROCE_NIC_NAKS_RECEIVED) +
                        counted(model, index, ROCE_NIC_TIMEOUTS),
                    ROCE_MAX(host->view.counters.nak_sequence, reported));
}

struct class_sum {
    uint32_t senders;
    uint32_t lossy; /* of those */
    uint32_t first_lossy;
    uint64_t losses;
    uint64_t packets;
};

/* The class of all that the host sends in bulk, or ROCE_UNKNOWN. */
static int class_of(const struct host *host)
{
    int dscp = ROCE_UNKNOWN;

    FOR_EACH_FLOW(flow, host->sent) {
        if (is_heavy(flow) && dscp != ROCE_UNKNOWN && flow->dscp != dscp)
            return ROCE_UNKNOWN;
        dscp = is_heavy(flow) ? flow->dscp : dscp;
    }
    return dscp < ROCE_DSCP_COUNT ? dscp : ROCE_UNKNOWN;
}

static void add_mismatch(struct model *model, const struct class_sum *sum, int dscp, int usual)
{
    /* Another class may have been chosen, and its one sender may just have a bad link. */
    struct draft draft = draft_from_samples(model, ROCE_CAUSE_QOS_MISMATCH,
                                            dscp == 0 || sum->lossy > 1 ? ROCE_SEVERITY_WARNING
                                                                        : ROCE_SEVERITY_INFO);

    if (sum->senders == 1)
        name_host(model, &draft, sum->first_lossy);
    for (uint32_t index = 0; index < model->hosts.count; index++) {
        if (class_of(host_at(model, index)) != dscp || !losses_of(model, index))
            continue;
        FOR_EACH_FLOW(flow, host_at(model, index)->sent) {
            if (is_heavy(flow))
                blame_held(model, &draft, flow);
        }
    }
    draft.cause.evidence.events = sum->losses;
    draft.cause.evidence.out_of = sum->packets;
    draft.cause.evidence.dscp = (int16_t)dscp;
    draft.cause.evidence.usual_dscp = (int16_t)usual;
    roce_findings_merge(&draft.cause.explains, signs_of_loss());
    explain(&draft, "packet-loss");
    explain(&draft, "qos-mismatch");
    add_cause(model, &draft);
}

static void find_lossy_classes(struct model *model)
{
    struct class_sum sums[ROCE_DSCP_COUNT] = {{0}};
    int usual = 0;

    for (uint32_t index = 0; index < model->hosts.count; index++) {
        int dscp = class_of(host_at(model, index));
        uint64_t losses = dscp < 0 ? 0 : losses_of(model, index);

        if (dscp < 0)
            continue;
        sums[dscp].senders++;
        sums[dscp].losses += losses;
        sums[dscp].packets += host_at(model, index)->view.sent.packets;
        if (losses && !sums[dscp].lossy++)
            sums[dscp].first_lossy = index;
    }
    for (int dscp = 1; dscp < ROCE_DSCP_COUNT; dscp++) {
        if (!usual ||
            sums[dscp].senders - sums[dscp].lossy > sums[usual].senders - sums[usual].lossy)
            usual = dscp;
    }
    for (int dscp = 0; sums[usual].senders && !sums[usual].lossy && dscp < ROCE_DSCP_COUNT;
         dscp++) {
        if (sums[dscp].losses >= (dscp ? LEAST_LOSSES : 1))
            add_mismatch(model, &sums[dscp], dscp, usual);
    }
}

/* Incast */

static bool leaves_by(struct roce_path path, const struct roce_crossing *way)
{
    for (const struct roce_crossing *it = path.crossings;
         it != ROCE_END(path.crossings, path.count); it++) {
        if (it->ports[ROCE_PORT_OUT] == way->ports[ROCE_PORT_OUT] &&
            roce_address_equal(&it->agent, &way->agent))
            return true;
    }
    return false;
}

/* Whether the flows are known to have no link in common but the last. */
static bool meet_only_at_end(const struct model *model, const struct host *host,
                             const struct flow *heaviest)
{
    struct roce_path path = path_of(model, heaviest);
    size_t shared = 0;

    for (size_t i = 0; i < path.count; i++) {
        bool by_all = true;

        FOR_EACH_FLOW(flow, host->received)
            by_all &= !is_heavy(flow) || leaves_by(path_of(model, flow), &path.crossings[i]);
        shared += by_all;
    }
    return path.count && shared <= 1;
}

static bool overlap(const struct flow *a, const struct flow *b)
{
    int64_t shorter = ROCE_MIN(a->last_ns - a->first_ns, b->last_ns - b->first_ns);

    return reaches((double)(ROCE_MIN(a->last_ns, b->last_ns) - ROCE_MAX(a->first_ns, b->first_ns)),
                   (double)shorter, ROOM_PERCENT);
}

struct crowd {
    const struct flow *heaviest;
    uint32_t senders; /* while it runs */
    uint32_t held;    /* of those, the ones that are held back */
    uint64_t samples;
    uint64_t bytes;
    int64_t rate; /* of all, while any runs */
};

static struct crowd crowd_at(const struct model *model, const struct host *host)
{
    struct crowd crowd = {0};
    uint32_t last = NONE;
    uint32_t last_held = NONE;
    int64_t first_ns = ROCE_TIME_MAX;
    int64_t last_ns = 0;

    FOR_EACH_FLOW(flow, host->received) {
        if (is_heavy(flow) && (!crowd.heaviest || flow->wire_bytes > crowd.heaviest->wire_bytes))
            crowd.heaviest = flow;
    }
    if (!crowd.heaviest)
        return crowd;
    /* A host's flows are in the order of their sources. */
    FOR_EACH_FLOW(flow, host->received) {
        if (!is_heavy(flow) || !overlap(flow, crowd.heaviest))
            continue;
        crowd.bytes += flow->wire_bytes;
        crowd.samples += flow->owner->samples;
        crowd.senders += flow->source != last;
        last = flow->source;
        first_ns = ROCE_MIN(first_ns, flow->first_ns);
        last_ns = ROCE_MAX(last_ns, flow->last_ns);
        if (flow->source != last_held && is_held_back(model, flow)) {
            crowd.held++;
            last_held = flow->source;
        }
    }
    crowd.rate = ROCE_MAX(roce_rate(crowd.bytes, last_ns - first_ns), 0);
    return crowd;
}

static int64_t link_speed(const struct model *model, const struct host *host,
                          const struct flow *flow)
{
    const struct site *site = &model->sites[flow->owner->point];

    if (host->view.speed > 0)
        return host->view.speed;
    if (host->view.nic && host->view.nic->nic->speed)
        return (int64_t)ROCE_MIN(host->view.nic->nic->speed, INT64_MAX / 100);
    return ROCE_MAX(site->view->speed, 0);
}

/*
 * The Ethernet speed that the crowd runs at, as closely as its samples can tell; or 0. No host may
 * be faster, and one must be held back, or send too fast for the next slower link.
 */
static int64_t speed_reached(const struct model *model, const struct crowd *crowd)
{
    unsigned doubt = (unsigned)ceil(RATE_DOUBT_SAMPLES * 100.0 / (double)crowd->samples);
    int64_t speed = ethernet_speed_near(crowd->rate, AT_SPEED_PERCENT + doubt);
    bool is_confirmed = crowd->held > 0;

    FOR_EACH(const struct host, host, model->hosts) {
        double rate = (double)ROCE_MAX(host->view.sent.mean_rate, host->view.received.mean_rate);

        if (!reaches((double)ROCE_MAX(speed, crowd->rate), rate, SATURATED_PERCENT))
            return 0;
        is_confirmed |= reaches((double)host->view.sent.mean_rate, (double)speed, ROOM_PERCENT);
    }
    return is_confirmed ? speed : 0;
}

/* Pauses that stop short of the hosts leave no signal, but then the link is quite full. */
static enum roce_severity weigh_crowd(const struct model *model, const struct host *host,
                                      const struct crowd *crowd, int64_t speed)
{
    bool is_held = crowd->held >= INCAST_SENDERS;

    if (speed)
        return reaches((double)crowd->rate, (double)speed,
                       is_held ? FULL_PERCENT : SATURATED_PERCENT) &&
                       (is_held || !reaches((double)crowd->heaviest->wire_bytes,
                                            (double)crowd->bytes, HELD_BACK_PERCENT))
                   ? ROCE_SEVERITY_WARNING
                   : ROCE_SEVERITY_NONE;
    if (!is_held && (crowd->senders < SLOW_HOST_SENDERS || !speed_reached(model, crowd)))
        return ROCE_SEVERITY_NONE;
    return meet_only_at_end(model, host, crowd->heaviest) ? ROCE_SEVERITY_WARNING
                                                          : ROCE_SEVERITY_INFO;
}

/* Samples of an exchange among all can be uneven by chance, so that takes a wider margin. */
static bool mostly_receives(const struct host *host)
{
    uint64_t factor = ONE_WAY_FACTOR;
    uint32_t peers = 0;
    uint32_t last = NONE;

    FOR_EACH_FLOW(flow, host->sent) {
        if (flow->wire_bytes >= BULK_BYTES && flow->destination != last) {
            last = flow->destination;
            peers++;
        }
    }
    if (peers >= EXCHANGE_PEERS)
        factor *= ONE_WAY_FACTOR;
    return host->view.sent.wire_bytes <= host->view.received.wire_bytes / factor;
}

static void find_incast_at(struct model *model, uint32_t index)
{
    const struct host *host = host_at(model, index);
    struct crowd crowd = crowd_at(model, host);

    /* A receiver that pauses its link is what holds its senders back. */
    if (crowd.senders < INCAST_SENDERS || has_cause(model, ROCE_CAUSE_INCAST, index) ||
        !mostly_receives(host) ||
        stops_for_long(model, index, crowd.heaviest, ROCE_NIC_PAUSES_SENT, ROCE_NIC_PAUSING_NS))
        return;
    int64_t speed = link_speed(model, host, crowd.heaviest);
    enum roce_severity severity = weigh_crowd(model, host, &crowd, speed);
    if (severity == ROCE_SEVERITY_NONE)
        return;
    struct draft draft = draft_from_samples(model, ROCE_CAUSE_INCAST, severity);

    name_host_and_port(model, &draft, index);
    FOR_EACH_FLOW(flow, host->received) {
        if (is_heavy(flow) && overlap(flow, crowd.heaviest))
            blame_held(model, &draft, flow);
    }
    draft.cause.evidence.rate = speed ? ROCE_MIN(crowd.rate, speed) : crowd.rate;
    draft.cause.evidence.reference = speed;
    add_cause(model, &draft);
}

static void find_sampled_incasts(struct model *model)
{
    for (uint32_t index = 0; index < model->hosts.count; index++)
        find_incast_at(model, index);
}

/* Collisions */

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

static void find_collisions(struct model *model)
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

/* The ports' own counters */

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
    find_lossy_classes(model);
    find_sampled_incasts(model);
    find_collisions(model);
}
