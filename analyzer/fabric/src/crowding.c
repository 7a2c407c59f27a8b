/* What fills a host's link: its low speed, many senders, or one that does not give way. */
#include "blame.h"
#include "statistics.h"

static bool is_pinned(struct pace pace, int64_t speed)
{
    return pace.speed == speed && pace.percent_at_speed >= PINNED_PERCENT;
}

static uint32_t count_senders(const struct host *host, int64_t most_rate)
{
    uint32_t count = 0;
    uint32_t last = NONE;
    int64_t rate = 0;

    /* A host's flows are in the order of their sources. */
    FOR_EACH_FLOW(flow, host->received) {
        if (!is_bulk(flow))
            continue;
        count += last != NONE && flow->source != last && rate <= most_rate;
        /* One that waits for its timer is held back, however fast it is otherwise. */
        rate = (flow->source == last ? rate : 0) + (flow->timeouts ? 0 : rate_of(flow));
        last = flow->source;
    }
    return count + (last != NONE && rate <= most_rate);
}

/* What comes in slowly may have been slowed anywhere, unless all its ways have only this in common.
 */
static bool is_slowed_at_the_end(const struct model *model, const struct host *host, int64_t speed)
{
    FOR_EACH_FLOW(flow, host->received) {
        const struct visit *last = &flow->visits[flow->path_length - 1];

        if (is_bulk(flow) && flow->path_length > 1 &&
            last->trail.hop_limit + 1 == last[-1].trail.hop_limit &&
            model->sites[last[-1].point].paces[last[-1].direction].top > speed + speed / 2)
            return true;
    }
    return count_senders(host, INT64_MAX) >= SLOW_HOST_SENDERS;
}

static void blame_slow(struct model *model, struct draft *draft, struct flow_list flows)
{
    const struct roce_cause_facts *evidence = &draft->cause.evidence;

    FOR_EACH_FLOW(flow, flows) {
        if (is_bulk(flow))
            blame(model, draft, flow,
                  flow->busy_ns - (int64_t)((double)flow->busy_ns * (double)evidence->rate /
                                            (double)evidence->reference),
                  flow->first_ns);
    }
}

void find_slow_hosts(struct model *model)
{
    for (uint32_t index = 0; index < model->hosts.count; index++) {
        const struct host *host = host_at(model, index);
        int64_t speed = ROCE_MAX(host->sending.speed, host->receiving.speed);
        int64_t reference = ROCE_MAX(host->view.speed, model->usual_speed);
        bool sends_so = is_pinned(host->sending, speed);

        if (!speed || host->view.point == ROCE_NO_POINT || 2 * speed > reference ||
            !reaches((double)speed, (double)ROCE_MAX(host->sending.top, host->receiving.top),
                     100 - AT_SPEED_PERCENT) ||
            has_cause(model, ROCE_CAUSE_SLOW_RECEIVER, index) ||
            !(sends_so ||
              (is_pinned(host->receiving, speed) && is_slowed_at_the_end(model, host, speed))))
            continue;
        struct draft draft = draft_cause(model, ROCE_CAUSE_SLOW_LINK, ROCE_SEVERITY_WARNING);
        struct roce_cause_facts *evidence = &draft.cause.evidence;

        name_host(model, &draft, index);
        evidence->rate = speed;
        evidence->reference = reference;
        evidence->outbound = sends_so;
        evidence->inbound = is_pinned(host->receiving, speed);
        blame_slow(model, &draft, host->received);
        blame_slow(model, &draft, host->sent);
        blame_bystanders(model, &draft);
        /* An application may pace itself at just such a rate. Then nothing waits for it. */
        if (!evidence->inbound && model->site_count == 1)
            draft.cause.severity = ROCE_SEVERITY_INFO;
        explain(&draft, "congestion");
        explain(&draft, "pfc-pause");
        add_cause(model, &draft);
    }
}

/* How fast the host's link ran while this flow was being told to slow down. */
static bool is_notified_for_long(struct model *model, const struct flow *flow)
{
    const struct roce_trail *trail = &flow->visits->trail;
    size_t count = 0;

    for (uint32_t i = 0; i < trail->sample_count; i++) {
        const struct roce_sample *it = &trail->samples[i];
        double rate = (double)it->from_rate * ROCE_SAMPLE_RATE_UNIT;

        if (it->notified && it->from_rate) {
            model_add(model, &model->scratch, &rate, sizeof rate);
            count++;
        }
    }
    return count >= LEAST_SAMPLES;
}

static bool ignores_cnps(struct model *model, const struct host *host, int64_t speed)
{
    double unpaused_rate = 0;

    FOR_EACH_FLOW(flow, host->sent) {
        if (is_bulk(flow) && flow->visits->point == host->view.point &&
            is_notified_for_long(model, flow))
            unpaused_rate +=
                (double)ROCE_MAX(roce_rate(flow->wire_bytes, flow->busy_ns - flow->paused_ns), 0);
    }
    return reaches(take_quantile(&model->scratch, 50), (double)speed, SATURATED_PERCENT) &&
           reaches(unpaused_rate, (double)speed, UNSLOWED_PERCENT);
}

void find_deaf_senders(struct model *model)
{
    for (uint32_t index = 0; index < model->hosts.count; index++) {
        const struct host *host = host_at(model, index);
        int64_t speed = speed_of(model, host);

        if (!speed || host->view.point == ROCE_NO_POINT || !ignores_cnps(model, host, speed))
            continue;
        struct draft draft = draft_cause(model, ROCE_CAUSE_CNP_IGNORED, ROCE_SEVERITY_WARNING);

        name_host(model, &draft, index);
        FOR_EACH_FLOW(flow, host->sent) {
            uint32_t earlier = flow->cause;

            if (!is_bulk(flow) || !is_marked(flow))
                continue;
            blame(model, &draft, flow, 0, flow->first_ns);
            flow->cause = earlier ? earlier : flow->cause;
            draft.cause.evidence.events += flow->cnps;
            draft.cause.evidence.rate += rate_of(flow);
        }
        draft.cause.evidence.reference = speed;
        explain(&draft, "congestion");
        explain(&draft, "pfc-pause");
        add_cause(model, &draft);
    }
}

/* A few flows that retry over a dead path would otherwise outweigh all the others. */
static uint64_t bytes_without_resends(struct flow_list flows)
{
    uint64_t bytes = 0;

    FOR_EACH_FLOW(flow, flows)
        bytes += flow->wire_bytes - ROCE_MIN(flow->resent_bytes, flow->wire_bytes);
    return bytes;
}

/* In an exchange of all with all, each link is full both ways, and nothing is to be gained. */
static bool others_have_room(const struct model *model, const struct host *host)
{
    if (bytes_without_resends(host->sent) * ONE_WAY_FACTOR <= bytes_without_resends(host->received))
        return true;
    FOR_EACH_FLOW(flow, host->received) {
        const struct host *sender = host_at(model, flow->source);

        if (is_bulk(flow) &&
            (sender->view.point == ROCE_NO_POINT ||
             reaches((double)sender->sent_rate, (double)speed_of(model, sender), ROOM_PERCENT)))
            return false;
    }
    return true;
}

bool is_incast(const struct model *model, const struct host *host)
{
    double speed = (double)speed_of(model, host);
    double rate = (double)host->received_rate;
    double pace = host->receiving.top ? (double)host->receiving.usual : rate;
    bool is_signalled = false;

    FOR_EACH_FLOW(flow, host->received)
        is_signalled |= is_bulk(flow) && (is_marked(flow) || is_paused(flow) || flow->trouble_ns);
    if (!speed || count_senders(host, (int64_t)(speed * HELD_BACK_PERCENT / 100)) < INCAST_SENDERS)
        return false;
    /* Where the link is not in sight, nothing but the senders' signals says that it is full. */
    bool is_full = is_signalled ? reaches(ROCE_MIN(rate, pace), speed, FULL_PERCENT)
                                : host->receiving.top &&
                                      reaches(ROCE_MIN(rate, pace), speed, SATURATED_PERCENT);
    return is_full && others_have_room(model, host);
}

/* A sender that takes more than its share costs the others theirs. */
static void charge_deaf_sender(const struct model *model, const struct host *host,
                               const struct flow *flow, int64_t fair_rate)
{
    FOR_EACH(struct draft, it, model->causes) {
        if (it->cause.kind != ROCE_CAUSE_CNP_IGNORED || it->serial != flow->cause)
            continue;
        FOR_EACH_FLOW(other, host->received) {
            if (!is_bulk(other) || other->source == flow->source)
                continue;
            add_time(&it->cause.cost.time_ns, time_below(other, fair_rate));
            list_host(&it->cause.bystanders, &host_at(model, other->source)->view.address);
        }
    }
}

static void add_incast(struct model *model, uint32_t index)
{
    const struct host *host = host_at(model, index);
    struct draft draft = draft_cause(model, ROCE_CAUSE_INCAST, ROCE_SEVERITY_WARNING);
    int64_t speed = speed_of(model, host);
    int64_t fair_rate = speed / count_senders(host, INT64_MAX);
    bool has_deaf_sender = false;

    name_host(model, &draft, index);
    FOR_EACH_FLOW(flow, host->received) {
        if (is_bulk(flow) && has_cause(model, ROCE_CAUSE_CNP_IGNORED, flow->source)) {
            charge_deaf_sender(model, host, flow, fair_rate);
            has_deaf_sender = true;
        }
    }
    FOR_EACH_FLOW(flow, host->received) {
        if (!is_bulk(flow))
            continue;
        /* What the deaf sender took is not charged twice. */
        blame(model, &draft, flow,
              time_below(flow, speed) - (has_deaf_sender ? time_below(flow, fair_rate) : 0),
              flow->first_ns);
        if (host->overflows)
            add_cost(&draft.cause.cost,
                     &(struct roce_cost){flow->recovery.packets, flow->recovery.resent_packets,
                                         flow->recovery.resent_bytes, 0});
    }
    blame_bystanders(model, &draft);
    draft.cause.evidence.rate = ROCE_MIN(host->received_rate, speed);
    draft.cause.evidence.reference = speed;
    explain(&draft, "congestion");
    explain(&draft, "pfc-pause");
    if (host->overflows)
        roce_findings_merge(&draft.cause.explains, signs_of_loss());
    want_capture(model, &draft, index);
    add_cause(model, &draft);
}

void find_incasts(struct model *model)
{
    const unsigned own_faults =
        1u << ROCE_CAUSE_SLOW_RECEIVER | 1u << ROCE_CAUSE_PFC_STORM | 1u << ROCE_CAUSE_SLOW_LINK;

    for (uint32_t index = 0; index < model->hosts.count; index++) {
        if (!(host_at(model, index)->causes & own_faults) &&
            is_incast(model, host_at(model, index)))
            add_incast(model, index);
    }
}

/* Its link stays full, or it trades as much with several peers as they do with it. */
static bool loses_nothing(const struct model *model, const struct host *host, int64_t rate)
{
    uint64_t sent = bytes_without_resends(host->sent);
    uint64_t received = bytes_without_resends(host->received);
    bool is_even = ROCE_MAX(sent, received) <= ONE_WAY_FACTOR * ROCE_MIN(sent, received);
    int64_t speed = speed_of(model, host);

    return (speed && reaches((double)rate, (double)speed, UNSLOWED_PERCENT)) ||
           (is_even && count_senders(host, INT64_MAX) >= EXCHANGE_PEERS);
}

bool congestion_is_free(const struct model *model)
{
    bool has_any = false;

    FOR_EACH(const struct flow, flow, model->flows) {
        const struct host *source = host_at(model, flow->source);
        const struct host *destination = host_at(model, flow->destination);

        if (!is_bulk(flow) || (!flow->cnps && !flow->marks && !flow->paused_ns))
            continue;
        has_any = true;
        if (reaches((double)flow->paused_ns, (double)flow->busy_ns, ROOM_PERCENT) ||
            (!loses_nothing(model, source, source->sent_rate) &&
             !loses_nothing(model, destination, destination->received_rate)))
            return false;
    }
    return has_any;
}
