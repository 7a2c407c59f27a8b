/* One pass over each point's connections. */
#include <math.h>

#include "model.h"
#include "store/hash.h"

uint32_t find_host(const struct model *model, const struct roce_address *address)
{
    uint32_t hash = (uint32_t)hash_address(0, address);

    for (struct table_cursor at = table_seek(hash); table_next(&model->host_index, &at);) {
        if (roce_address_equal(&host_at(model, at.slot)->view.address, address))
            return at.slot;
    }
    return NONE;
}

uint32_t host_of(struct model *model, const struct roce_address *address)
{
    uint32_t known = find_host(model, address);
    uint32_t index = (uint32_t)model->hosts.count;

    if (known != NONE)
        return known;
    struct host host = {
        .view = {.address = *address, .point = ROCE_NO_POINT, .speed = ROCE_UNKNOWN},
        .leaf = index};
    if (roce_array_add(&model->hosts, &host, sizeof host) &&
        table_insert(&model->host_index, (uint32_t)hash_address(0, address), index))
        return index;
    model->out_of_memory = true;
    return NONE;
}

int routers_passed(uint8_t hop_limit)
{
    int start = hop_limit <= 64 ? 64 : hop_limit <= 128 ? 128 : UINT8_MAX;

    return start - hop_limit <= MOST_ROUTERS ? start - hop_limit : 0;
}

/* Returns the direction of the link that the visit takes. */
static uint8_t follow_stations(struct site *site, const struct visit *visit, bool is_first)
{
    const struct roce_trail *trail = &visit->trail;
    struct station *stations = site->stations;

    if (is_first) {
        stations[0] =
            (struct station){trail->source_mac, NONE, trail->source_mac != trail->dest_mac};
        stations[1] = (struct station){trail->dest_mac, NONE, stations[0].is_common};
    }
    for (struct station *it = stations; it < stations + 2; it++) {
        it->is_common &= it->mac == trail->source_mac || it->mac == trail->dest_mac;
        if (it->mac == trail->source_mac && it->host == NONE && !routers_passed(trail->hop_limit))
            it->host = visit->source;
    }
    site->is_mixed = !stations[0].is_common && !stations[1].is_common;
    return trail->source_mac != stations[0].mac && trail->dest_mac != stations[1].mac;
}

/* A router sends other hosts' packets from its own MAC address, and those name nobody. */
static void name_pausers(struct site *site, const struct visit *visit)
{
    const struct roce_snapshot *snapshot = site->snapshot;
    uint64_t mac = visit->trail.source_mac;
    size_t low = 0;

    for (size_t high = snapshot->pause_count; low < high;) {
        size_t middle = (low + high) / 2;

        if (snapshot->pauses[middle].source < mac)
            low = middle + 1;
        else
            high = middle;
    }
    for (; mac && low < snapshot->pause_count && snapshot->pauses[low].source == mac; low++) {
        if (site->pausers[low] == NONE && !routers_passed(visit->trail.hop_limit))
            site->pausers[low] = visit->source;
    }
}

static int64_t usual_round_trip(const struct roce_end *end)
{
    const struct roce_latency *latency = &end->latency[ROCE_LATENCY_ACK];

    return ROCE_MAX((latency->samples ? latency : &end->latency[ROCE_LATENCY_READ])->p50_ns, 0);
}

static bool lacks_many(const struct roce_counters *counters)
{
    return counters->unseen_packets * 100 >
           (counters->packets + counters->unseen_packets) * PARTIAL_PERCENT;
}

/* A tap drops packets a few in a row, which may be much of a small flow and little of the whole. */
static bool takes_other_paths(const struct site *site, const struct roce_counters *counters)
{
    double expected =
        (double)(counters->packets + counters->unseen_packets) * PARTIAL_PERCENT / 100;

    return lacks_many(counters) &&
           (lacks_many(&site->snapshot->totals.counters) ||
            (double)counters->unseen_packets > expected + PARTIAL_DEVIATIONS * sqrt(expected));
}

static struct visit visit_of(const struct site *site, const struct roce_connection *connection,
                             unsigned end)
{
    const struct roce_end *own = &connection->ends[end];
    const struct roce_counters *counters = &own->counters;
    bool by_port = connection->transport == ROCE_TRANSPORT_IWARP;

    return (struct visit){
        .qpn = connection->ends[!end].qpn,
        .source_id = by_port                                      ? own->source_port
                     : connection->transport == ROCE_TRANSPORT_UD ? own->qpn
                                                                  : 0,
        .number = connection->number,
        .end = (uint8_t)end,
        .is_paired = connection->paired_by && connection->ends[!end].counters.packets,
        .partial = counters->estimated || (!by_port && connection->transport != ROCE_TRANSPORT_UC &&
                                           takes_other_paths(site, counters)),
        .is_sampled = counters->estimated,
        .samples = counters->samples,
        .packets = counters->packets - ROCE_MIN(counters->retransmitted_packets, counters->packets),
        .is_unreliable = connection->transport == ROCE_TRANSPORT_UC ||
                         connection->transport == ROCE_TRANSPORT_UD,
        .is_stream = by_port,
        .unseen = counters->unseen_packets,
        .marks = counters->ecn_ce,
        .resent = counters->retransmitted_packets,
        .damaged = counters->icrc_bad,
        .late = counters->out_of_order_packets,
        .round_trip_ns = usual_round_trip(own),
    };
}

static void add_load(struct roce_load *load, const struct roce_counters *counters)
{
    load->packets += counters->packets;
    load->wire_bytes += counters->wire_bytes;
}

void count_for_hosts(struct model *model, const struct roce_connection *connection,
                     const uint32_t hosts[2])
{
    for (unsigned end = 0; end < 2; end++) {
        struct roce_host_view *host = &host_at(model, hosts[end])->view;

        host->connections += end == 0 || hosts[0] != hosts[1];
        roce_counters_add(&host->counters, &connection->ends[end].counters);
        add_load(&host->sent, &connection->ends[end].counters);
        add_load(&host->received, &connection->ends[!end].counters);
    }
}

static bool is_telling(const struct roce_connection *connection)
{
    return connection->severity > ROCE_SEVERITY_INFO ||
           connection->protocol == ROCE_PROTOCOL_NCCL ||
           connection->ends[0].counters.packets + connection->ends[1].counters.packets >=
               TELLING_PACKETS;
}

static void gather_connection(struct model *model, uint32_t point, uint32_t index)
{
    struct site *site = &model->sites[point];
    struct roce_load *directions = site->view->directions;
    struct roce_connection connection;

    roce_snapshot_connection(site->snapshot, index, &connection);
    uint32_t hosts[2] = {host_of(model, &connection.ends[0].address),
                         host_of(model, &connection.ends[1].address)};
    if (model->out_of_memory)
        return;
    if (model->site_count == 1)
        count_for_hosts(model, &connection, hosts);

    const struct roce_trail trails[2] = {roce_snapshot_trail(site->snapshot, index, 0),
                                         roce_snapshot_trail(site->snapshot, index, 1)};
    for (unsigned end = 0; end < 2 && (!end || connection.paired_by); end++) {
        struct visit visit = visit_of(site, &connection, end);
        bool is_first = !directions[0].packets;

        visit.source = hosts[end];
        visit.destination = hosts[!end];
        visit.point = point;
        visit.connection = index;
        visit.trail = trails[end];
        visit.back_samples = trails[!end].samples;
        visit.back_sample_count = trails[!end].sample_count;
        if (connection.ends[end].counters.packets) {
            visit.direction = follow_stations(site, &visit, is_first);
            add_load(&directions[visit.direction], &connection.ends[end].counters);
            name_pausers(site, &visit);
            host_at(model, hosts[end])->last_sent_ns =
                ROCE_MAX(host_at(model, hosts[end])->last_sent_ns, visit.trail.last_ns);
        }
        if (model->site_count > 1 || is_telling(&connection))
            model_add(model, &model->visits, &visit, sizeof visit);
    }
}

void gather_visits(struct model *model)
{
    for (uint32_t point = 0; point < model->site_count; point++) {
        struct site *site = &model->sites[point];

        site->pausers = model_allocate(model, site->snapshot->pause_count, sizeof *site->pausers);
        for (size_t i = 0; site->pausers && i < site->snapshot->pause_count; i++)
            site->pausers[i] = NONE;
        for (uint32_t i = 0; i < site->snapshot->connection_count && !model->out_of_memory; i++)
            gather_connection(model, point, i);
    }
}
