/*
 * Whether a sampled flow suffers. That shows in its samples only if it does so often, and otherwise
 * in its adapters' counters.
 */
#include "sampled.h"

bool is_heavy(const struct flow *flow)
{
    return flow->owner->is_sampled && flow->wire_bytes >= BULK_BYTES &&
           flow->owner->samples >= LEAST_HEAVY_SAMPLES;
}

uint64_t counted_by_host(const struct model *model, uint32_t index, enum roce_nic_event event)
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
    return counted_by_host(model, flow->source, ROCE_NIC_CNPS_RECEIVED) >= LEAST_CNPS &&
           is_often(ROCE_MAX(counted_by_host(model, flow->destination, ROCE_NIC_MARKS),
                             counted_by_host(model, flow->destination, ROCE_NIC_CNPS_SENT) *
                                 MARKS_PER_CNP),
                    receiver->view.received.packets);
}

bool stops_for_long(const struct model *model, uint32_t host, const struct flow *flow,
                    enum roce_nic_event pauses, enum roce_nic_event time)
{
    const struct roce_nic_view *view = host_at(model, host)->view.nic;

    if (!view || view->nic->counts[time] < 0)
        return counted_by_host(model, host, pauses) >= LEAST_XOFFS;
    return counted_by_host(model, host, time) &&
           reaches((double)counted_by_host(model, host, time),
                   (double)ROCE_MAX(flow->last_ns - flow->first_ns,
                                    view->nic->interval_ns / LONGER_DUMPS_FACTOR),
                   COSTLY_PERCENT);
}

static bool meets_pauses(const struct model *model, const struct flow *flow)
{
    return stops_for_long(model, flow->source, flow, ROCE_NIC_PAUSES_RECEIVED, ROCE_NIC_PAUSED_NS);
}

bool is_dropped(const struct flow *flow)
{
    return roce_findings_have(flow->findings, ROCE_FINDING_DROP_FOR_BUFFER);
}

bool is_held_back(const struct model *model, const struct flow *flow)
{
    return meets_marks(model, flow) || meets_pauses(model, flow) || is_dropped(flow);
}

struct draft draft_from_samples(struct model *model, enum roce_cause_kind kind,
                                enum roce_severity severity)
{
    struct draft draft = draft_cause(model, kind, severity);

    draft.cause.evidence.sampled = true;
    return draft;
}

void blame_held(const struct model *model, struct draft *draft, struct flow *flow)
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
