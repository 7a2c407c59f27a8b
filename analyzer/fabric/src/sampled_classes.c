/* From samples: traffic in a class of its own that loses packets. */
#include "sampled.h"

/* The times that the host went back, by its counters or else by its samples and the switches. */
static uint64_t losses_of(const struct model *model, uint32_t index)
{
    const struct host *host = host_at(model, index);
    uint64_t reported = 0;

    FOR_EACH_FLOW(flow, host->sent)
        reported += is_dropped(flow) ? LEAST_LOSSES : 0;
    return ROCE_MAX(counted_by_host(model, index, ROCE_NIC_NAKS_RECEIVED) +
                        counted_by_host(model, index, ROCE_NIC_TIMEOUTS),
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

void find_sampled_classes(struct model *model)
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
