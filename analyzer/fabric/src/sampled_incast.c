/* From samples: many senders that fill one host's link. */
#include <math.h>

#include "base/end.h"
#include "sampled.h"

static void name_host_and_port(struct model *model, struct draft *draft, uint32_t index)
{
    const struct roce_port_view *port = host_at(model, index)->view.port;

    name_host(model, draft, index);
    if (port && !draft->cause.point_count)
        name_port(draft, port_at(model, &port->row->agent, port->row->index));
}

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

/* A volume that is estimated from n samples has a standard error of 1/sqrt(n) of itself. */
static double sampling_error(struct flow_list flows)
{
    uint64_t samples = 0;

    FOR_EACH_FLOW(flow, flows)
        samples += flow->owner->samples;
    return 1 / sqrt((double)ROCE_MAX(samples, 1));
}

/* An even exchange can look uneven by chance, so each estimate gives way by its error. */
static bool mostly_receives(const struct host *host)
{
    double sent = (double)host->view.sent.wire_bytes * (1 + sampling_error(host->sent));
    double received = (double)host->view.received.wire_bytes * (1 - sampling_error(host->received));

    return sent * ONE_WAY_FACTOR <= received;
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

void find_sampled_incasts(struct model *model)
{
    for (uint32_t index = 0; index < model->hosts.count; index++)
        find_incast_at(model, index);
}
