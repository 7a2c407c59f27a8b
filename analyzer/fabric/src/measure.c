/* What each flow achieved and suffered, and how full each link was. */
#include "base/end.h"
#include "model.h"
#include "statistics.h"

#define GBPS INT64_C(1000000000)

static const int64_t ethernet_speeds[] = {
    GBPS,      5 * GBPS / 2, 5 * GBPS,   10 * GBPS,  25 * GBPS,  40 * GBPS,
    50 * GBPS, 100 * GBPS,   200 * GBPS, 400 * GBPS, 800 * GBPS, 1600 * GBPS,
};

static bool is_at_speed(double rate, int64_t speed)
{
    return rate * 100 >= (double)speed * (100 - AT_SPEED_PERCENT) &&
           rate * 100 <= (double)speed * (100 + AT_SPEED_PERCENT);
}

int64_t ethernet_speed_near(int64_t rate, unsigned percent)
{
    int64_t nearest = 0;

    for (size_t i = 0; i < ROCE_COUNT(ethernet_speeds); i++) {
        if (llabs(rate - ethernet_speeds[i]) < llabs(rate - nearest))
            nearest = ethernet_speeds[i];
    }
    return llabs(rate - nearest) <= nearest / 100 * percent ? nearest : 0;
}

struct pace pace_of(struct roce_array *rates)
{
    double *values = rates->items;
    size_t count = rates->count;
    struct pace pace = {(uint32_t)ROCE_MIN(count, UINT32_MAX), (int64_t)take_quantile(rates, 50), 0,
                        0, 0};

    if (count < LEAST_SAMPLES)
        return pace;
    /* One sample in fifty may be the jitter of a timestamp. */
    double top = ranked(values, count, count - 1 - count / 50);
    pace.top = (int64_t)top;
    for (size_t i = 0; i < ROCE_COUNT(ethernet_speeds); i++) {
        size_t at_speed = 0;

        for (size_t j = 0; j < count && is_at_speed(top, ethernet_speeds[i]); j++)
            at_speed += is_at_speed(values[j], ethernet_speeds[i]);
        if (at_speed >= LEAST_SAMPLES) {
            pace.speed = ethernet_speeds[i];
            pace.percent_at_speed = (uint32_t)(100 * at_speed / count);
        }
    }
    return pace;
}

void add_rates(struct model *model, const struct visit *visit, size_t offset)
{
    const struct roce_trail *trail = &visit->trail;

    if (model->scratch.count >= ENOUGH_SAMPLES)
        return;
    for (uint32_t i = 0; i < trail->sample_count; i++) {
        const struct roce_sample *it = &trail->samples[i];
        uint16_t units;

        memcpy(&units, (const char *)it + offset, sizeof units);
        double rate = (double)units * ROCE_SAMPLE_RATE_UNIT;
        if (units && !(model->sites[visit->point].snapshot->withheld & ROCE_WITHHELD_LATENCY))
            model_add(model, &model->scratch, &rate, sizeof rate);
    }
}

/* The time that a flow's packets and messages need. */
struct workload {
    double sending_ns;
    double waiting_ns; /* a round trip for each message */
    int64_t longest_round_trip_ns;
    uint64_t packets;
};

/* A real wait among these packets would show as a round trip that long. */
static double time_for(const struct workload *workload, uint64_t packets)
{
    double share = (double)packets / (double)ROCE_MAX(workload->packets, 1);

    return share * workload->sending_ns +
           ROCE_MAX(share * workload->waiting_ns, (double)workload->longest_round_trip_ns);
}

/* Round trips that overlap count once here, since no stretch lasts longer than its samples say. */
static double longest_working_time(const struct roce_trail *trail, const struct workload *workload)
{
    const struct roce_sample *last = NULL;
    uint64_t left = workload->packets;
    double sum = 0;

    for (uint32_t i = 0; i < trail->sample_count; i++) {
        const struct roce_sample *it = &trail->samples[i];

        if (!(roce_opcodes[it->opcode].traits & ROCE_OP_REQUEST) ||
            (last && psn_distance(last->psn, it->psn) <= 0))
            continue;
        if (last) {
            uint64_t between = ROCE_MIN((uint64_t)psn_distance(last->psn, it->psn), left);

            sum +=
                ROCE_MIN((double)elapsed(last->time_ns, it->time_ns), time_for(workload, between));
            left -= between;
        }
        last = it;
    }
    return sum + time_for(workload, left);
}

static bool may_lack_acks(const struct roce_counters *all, const struct roce_end *end)
{
    return (all->unseen_packets || all->nak_sequence) &&
           end->latency[ROCE_LATENCY_ACK].samples < roce_counters_work(&end->counters).messages;
}

/*
 * Work stays open through a whole idle time if its last ACK was missed by the tap, lost or put off.
 * Such a flow takes much longer than its packets' spacing and its round trips account for.
 */
static void doubt_busy_time(struct model *model, struct flow *flow, const struct roce_end *end)
{
    add_rates(model, flow->owner, OWN_RATE);
    double pace = take_quantile(&model->scratch, 25);
    const struct roce_latency *acks = &end->latency[ROCE_LATENCY_ACK];
    const struct roce_counters *all = &model->sites[flow->owner->point].snapshot->totals.counters;
    struct workload workload = {
        .sending_ns = pace > 0 ? (double)flow->wire_bytes * 8e9 / pace : 0,
        .waiting_ns = (double)roce_counters_work(&end->counters).messages * (double)acks->mean_ns,
        .longest_round_trip_ns = acks->max_ns,
        .packets = end->counters.packets,
    };
    double most_ns = UNACCOUNTED_FACTOR * (workload.sending_ns + workload.waiting_ns);

    if (may_lack_acks(all, end))
        most_ns = ROCE_MIN(most_ns, longest_working_time(&flow->owner->trail, &workload));
    flow->is_untimed =
        pace > 0 && workload.waiting_ns > 0 && (double)(flow->busy_ns - flow->paused_ns) > most_ns;
    /* Next to the receiver, round trips leave out the waiting that spreads a flow's packets. */
    if (flow->is_seen_arriving)
        flow->is_untimed &= all->unseen_packets > 0;
    else if (flow->is_untimed)
        flow->busy_ns = (int64_t)workload.sending_ns + flow->paused_ns + 1;
}

static void measure_flow(struct model *model, struct flow *flow,
                         const struct roce_connection *connection)
{
    const struct visit *owner = flow->owner;
    const struct roce_end *end = &connection->ends[owner->end];
    /* The data of a READ flows one way, and the end that waits for it is the other. */
    const struct roce_end *asker = &connection->ends[!owner->end];
    const struct roce_end *worker =
        asker->counters.completed[ROCE_VERB_READ].bytes * 2 > end->counters.payload_bytes ? asker
                                                                                          : end;
    struct roce_work work = roce_counters_work(&worker->counters);
    uint64_t segments = end->counters.payload_bytes /
                        (uint64_t)(connection->path_mtu > 0 ? connection->path_mtu : 4096);

    flow->number = flow->number ? flow->number : connection->number;
    flow->source_port = end->source_port;
    flow->dscp = end->dscp;
    flow->priority = end->priority;
    flow->requests = ROCE_MIN(end->counters.packets,
                              ROCE_MAX(segments, roce_counters_work(&end->counters).messages));
    flow->requests *= !owner->is_sampled; /* samples would miss a loss */
    flow->wire_bytes = end->counters.wire_bytes + FRAMING_BYTES * end->counters.packets;
    flow->resent_bytes = end->counters.retransmitted_bytes;
    flow->cnps = end->counters.cnp;
    flow->timeouts = end->counters.timeouts;
    flow->first_ns = common_time(model, owner->point, owner->trail.first_ns);
    flow->last_ns = common_time(model, owner->point, owner->trail.last_ns);
    flow->paused_ns = ROCE_MAX(worker->time_ns[ROCE_TIME_PAUSED], 0);
    flow->busy_ns = ROCE_MAX(worker->time_ns[ROCE_TIME_SENDING], 0) + flow->paused_ns;
    /* A go-back after a NAK keeps the link busy, and a wait for the timer does not. */
    if (!worker->counters.timeouts)
        flow->busy_ns += ROCE_MAX(worker->time_ns[ROCE_TIME_RECOVERING], 0);
    flow->round_trip_ns = ROCE_MAX(end->latency[ROCE_LATENCY_ACK].p50_ns, 0);
    flow->least_round_trip_ns = ROCE_MAX(end->latency[ROCE_LATENCY_ACK].min_ns, 0);
    flow->message_bytes = work.messages ? work.bytes / work.messages : 0;
    flow->findings = connection->findings;
    flow->is_seen_arriving = model->sites[owner->point].host == flow->destination;
    if (flow->wire_bytes >= BULK_BYTES)
        doubt_busy_time(model, flow, end);
    for (uint32_t i = 0; i < flow->visit_count; i++)
        flow->marks = ROCE_MAX(flow->marks, flow->visits[i].marks);
}

/* In the order of the snapshot, which is much quicker to read that way. */
static void measure_flows(struct model *model, const struct site *site)
{
    for (size_t index = 0; index < site->snapshot->connection_count; index++) {
        struct roce_connection connection;
        bool is_read = false;

        for (unsigned end = 0; end < 2; end++) {
            const struct visit *visit = site->visits[2 * index + end];

            if (!visit || flow_of(model, visit)->owner != visit)
                continue;
            if (!is_read)
                roce_snapshot_connection(site->snapshot, index, &connection);
            is_read = true;
            measure_flow(model, flow_of(model, visit), &connection);
        }
    }
}

static bool is_dead_path(enum roce_finding_kind kind)
{
    return kind == ROCE_FINDING_NEVER_ANSWERED || kind == ROCE_FINDING_PATH_LOST ||
           kind == ROCE_FINDING_ACKS_LOST;
}

static void add_digest(const struct model *model, struct flow *flow,
                       const struct roce_digest *digest)
{
    enum roce_finding_kind kind = digest->worst.kind;
    int64_t first_ns = common_time(model, flow->owner->point, digest->first_ns);

    if (is_dead_path(kind))
        flow->failure = digest;
    if (!roce_findings_have(signs_of_loss(), kind))
        return;
    add_cost(&flow->recovery, &digest->cost);
    flow->trouble_ns = flow->trouble_ns ? ROCE_MIN(flow->trouble_ns, first_ns) : first_ns;
}

static void add_digests(const struct model *model, uint32_t point)
{
    const struct roce_snapshot *snapshot = model->sites[point].snapshot;
    size_t cursor = 0;

    for (const struct roce_digest *it = snapshot->digests;
         it < ROCE_END(snapshot->digests, snapshot->digest_count); it++) {
        const struct visit *visit =
            it->worst.connection ? visit_of_digest(model, point, it, &cursor) : NULL;

        if (visit && it->worst.kind == ROCE_FINDING_LOSS_BEFORE_TAP)
            model->sites[point].visits[2 * visit->connection + visit->end]->missing +=
                it->cost.packets;
        if (visit && flow_of(model, visit)->owner == visit)
            add_digest(model, flow_of(model, visit), it);
    }
}

static void conclude_load(struct roce_load *load, const struct roce_snapshot *snapshot,
                          struct pace pace)
{
    int64_t span_ns = snapshot->capture.last_ns - snapshot->capture.first_ns;
    bool is_timed = !(snapshot->withheld & ROCE_WITHHELD_RATES);

    load->mean_rate = is_timed
                          ? roce_rate(load->wire_bytes + FRAMING_BYTES * load->packets, span_ns)
                          : ROCE_UNKNOWN;
    load->busy_rate = pace.top ? pace.usual : ROCE_UNKNOWN;
}

/* The rate of a direction is that of the station which all of it comes from or goes to. */
static struct pace pace_at(struct model *model, const struct site *site, unsigned direction)
{
    size_t offset = site->stations[direction].is_common ? FROM_RATE : TO_RATE;

    for (size_t i = 0; !site->is_mixed && i < 2 * site->snapshot->connection_count; i++) {
        if (site->visits[i] && site->visits[i]->direction == direction)
            add_rates(model, site->visits[i], offset);
    }
    return pace_of(&model->scratch);
}

static void measure_pauses(struct model *model, const struct site *site)
{
    struct roce_point_view *view = site->view;

    view->paused_ns = view->pause_cause = ROCE_UNKNOWN;
    for (size_t i = 0; i < site->snapshot->pause_count; i++) {
        const struct roce_pause_row *row = &site->snapshot->pauses[i];

        view->xoff += row->xoff;
        view->paused_ns = ROCE_MAX(view->paused_ns, row->paused_ns);
        if (site->pausers[i] != NONE) {
            host_at(model, site->pausers[i])->view.xoff_sent += row->xoff;
            host_at(model, site->pausers[i])->view.pause_mac = row->source;
        }
    }
}

static void measure_point(struct model *model, struct site *site)
{
    struct roce_point_view *view = site->view;
    struct roce_load loads[2] = {view->directions[0], view->directions[1]};

    site->outward = site->host != NONE &&
                    !(site->stations[0].is_common && site->stations[0].host == site->host);
    if (site->is_mixed) {
        loads[0].packets += loads[1].packets;
        loads[0].wire_bytes += loads[1].wire_bytes;
        loads[1] = (struct roce_load){0};
    }
    for (unsigned direction = 0; direction < 2; direction++) {
        const struct station *station = &site->stations[direction];

        site->paces[direction] = pace_at(model, site, direction);
        conclude_load(&loads[direction], site->snapshot, site->paces[direction]);
        view->directions[direction ^ site->outward] = loads[direction];
        view->macs[direction ^ site->outward] = station->is_common ? station->mac : 0;
    }
    view->direction_count = site->is_mixed ? 1 : 2;
    view->speed = view->point->speed ? (int64_t)ROCE_MIN(view->point->speed, INT64_MAX / 100)
                                     : ROCE_MAX(site->paces[0].speed, site->paces[1].speed);
    view->speed = view->speed ? view->speed : ROCE_UNKNOWN;
    view->has_host = site->host != NONE;
    if (view->has_host)
        view->host = host_at(model, site->host)->view.address;
    measure_pauses(model, site);
}

/* From the visits at which the host's MAC address shows, so that the rate is that of its link. */
static struct pace pace_of_host(struct model *model, const struct host *host, bool received)
{
    FOR_EACH_FLOW(flow, received ? host->received : host->sent) {
        const struct visit *visit = &flow->visits[received ? flow->path_length - 1 : 0];
        const struct visit *own = received ? visit_back(model, visit) : visit;
        bool is_local = host->view.point != ROCE_NO_POINT
                            ? visit->point == host->view.point
                            : own && !routers_passed(own->trail.hop_limit);

        if (is_local)
            add_rates(model, visit, received ? TO_RATE : FROM_RATE);
    }
    return pace_of(&model->scratch);
}

static void measure_host(struct model *model, struct host *host)
{
    struct roce_host_view *view = &host->view;
    const struct site *site = view->point == ROCE_NO_POINT ? NULL : &model->sites[view->point];

    host->sending = pace_of_host(model, host, false);
    host->receiving = pace_of_host(model, host, true);
    conclude_load(&view->sent, site ? site->snapshot : model->snapshot, host->sending);
    conclude_load(&view->received, site ? site->snapshot : model->snapshot, host->receiving);
    view->speed = site ? site->view->speed : ROCE_UNKNOWN;
    if (model->site_count > 1)
        host->last_sent_ns = 0;
    FOR_EACH_FLOW(flow, host->sent) {
        for (const struct visit *it = flow->visits; it < flow->visits + flow->visit_count; it++) {
            if (it->packets)
                host->last_sent_ns =
                    ROCE_MAX(host->last_sent_ns, common_time(model, it->point, it->trail.last_ns));
        }
    }
}

void measure(struct model *model)
{
    for (uint32_t point = 0; point < model->site_count; point++)
        measure_flows(model, &model->sites[point]);
    for (uint32_t point = 0; point < model->site_count; point++) {
        add_digests(model, point);
        measure_point(model, &model->sites[point]);
    }
    FOR_EACH(struct host, host, model->hosts)
        measure_host(model, host);
}
