/* From halves to the connections and totals that the outside sees. */
#include "estimates.h"
#include "withhold.h"

#define VLAN_BITS 12
#define VLAN_MASK 0xFFF
#define VNI_SHIFT 24
#define HAS_VNI   (UINT64_C(1) << 48)

struct review review_of(const struct half *half, struct outlet outlet)
{
    struct review review = {outlet, cold_or_none(half)->findings, half->severity};

    if (half->peer) {
        roce_findings_merge(&review.findings, cold_or_none(half->peer)->findings);
        review.severity = ROCE_MAX(review.severity, half->peer->severity);
    }
    return review;
}

static void add_cold(const struct half *sent, struct roce_counters *counters)
{
    const struct cold *cold = sent->cold;

    counters->retransmitted_packets += cold->resent_packets;
    counters->retransmitted_bytes += cold->resent_bytes;
    counters->timeouts += cold->timeouts;
    counters->ecn_ce += cold->ecn.marks.count;
    counters->out_of_order_packets += cold_late(cold).count;
    counters->unseen_packets += cold->unseen.count + cold->unresolved.count;
    counters->icrc_bad += cold->icrc_bad;
    if (cold->held) {
        counters->packets += cold->held->count;
        counters->wire_bytes += cold->held->wire_bytes;
        counters->payload_bytes += cold->held->payload_bytes;
    }
}

/* Adds those of the end that sends `sent` and receives `received`. Either may be NULL. */
static void add_counters(const struct point *point, const struct half *sent,
                         const struct half *received, struct roce_counters *counters)
{
    if (half_is_sampled(sent ? sent : received, &point->links.timeline)) {
        add_estimates(point, sent, received, counters);
        return;
    }
    if (received && received->cold) {
        counters->nak_sequence += received->cold->nak_sequence_sent;
        counters->nak_rnr += received->cold->nak_rnr_sent;
        counters->nak_fatal += received->cold->nak_fatal_sent;
        counters->cnp += received->cold->ecn.cnps_sent.count;
    }
    if (!sent)
        return;
    counters->packets += sent->packets;
    counters->wire_bytes += sent->wire_bytes;
    counters->payload_bytes += sent->payload_bytes;
    if (sent->cold)
        add_cold(sent, counters);
    for (unsigned verb = 0; sent->work && verb < ROCE_VERB_COUNT; verb++) {
        counters->completed[verb].messages += sent->work->completed[verb].messages;
        counters->completed[verb].bytes += sent->work->completed[verb].bytes;
    }
    if (sent->work && sent->ops->count)
        sent->ops->count(sent, counters);
}

void add_connection_to_totals(const struct point *point, const struct half *leader,
                              struct roce_totals *totals)
{
    bool counts = leader->numbered && !roce_is_datagram(leader->transport);

    add_counters(point, leader, leader->peer, &totals->counters);
    add_counters(point, leader->peer, leader, &totals->counters);
    totals->connections += counts;
    totals->unpaired += counts && !leader->peer;
}

static void view_sender(const struct half *sent, struct roce_end *end)
{
    static const struct work none;
    const struct work *work = sent && sent->work ? sent->work : &none;
    struct cnp_reaction reaction = half_cnp_reaction(sent);
    bool seen = sent && sent->carrier && sent->packets;
    bool has_class = seen && (sent->qos_flags & ROCE_PACKET_HAS_CLASS);

    end->source_port = seen && half_has_port(sent) ? sent->source_port : ROCE_UNKNOWN;
    end->first_psn = ROCE_UNKNOWN;
    end->dscp = (int16_t)(has_class ? sent->traffic_class >> 2 : ROCE_UNKNOWN);
    end->ecn_capable = (int16_t)(has_class ? (sent->traffic_class & ECN_MASK) != 0 : ROCE_UNKNOWN);
    end->priority = (int16_t)(seen ? sent->priority : ROCE_UNKNOWN);
    for (unsigned kind = 0; kind < ROCE_LATENCY_KINDS; kind++)
        end->latency[kind] = samples_summary(&work->latency[kind]);
    for (unsigned activity = 0; activity < ROCE_ACTIVITY_COUNT; activity++)
        end->time_ns[activity] = ROCE_UNKNOWN;
    end->cnp_delay_ns = reaction.delay_ns;
    end->rate_before_cnp = reaction.rate_before;
    end->rate_after_cnp = reaction.rate_after;
}

static void view_end(const struct point *point, const struct half *sent,
                     const struct half *received, struct roce_connection *connection,
                     struct roce_end *end)
{
    const struct half *either = sent ? sent : received;
    bool unconfirmed = !either->peer && (half_is_reliable(either) || !sent);

    end->address = sent ? *half_source(sent) : *half_destination(received);
    end->qpn = received ? (int32_t)received->qpn : ROCE_UNKNOWN;
    end->counters = (struct roce_counters){0};
    add_counters(point, sent, received, &end->counters);
    end->goodput = unconfirmed ? ROCE_UNKNOWN
                               : roce_rate(roce_counters_work(&end->counters).bytes,
                                           connection->last_ns - connection->first_ns);
    if (end->counters.estimated)
        end->goodput = sent && end->counters.samples > 1
                           ? roce_rate(end->counters.payload_bytes, sent->last_ns - sent->first_ns)
                           : ROCE_UNKNOWN;
    view_sender(sent, end);
    if (sent && sent->work && sent->ops->describe)
        sent->ops->describe(sent, connection, end);
    /* Pauses that the capture hides, or cannot time, are somewhere in the other shares. */
    if (!end->time_ns[ROCE_TIME_PAUSED] &&
        (!point->links.pause_frames ||
         (end->priority >= 0 && (point->links.untimed >> end->priority & 1))))
        end->time_ns[ROCE_TIME_PAUSED] = ROCE_UNKNOWN;
    withhold_of_end(point, sent, connection->last_ns - connection->first_ns, end);
}

static int32_t vlan_of(uint64_t id)
{
    return id & VLAN_MASK ? (int32_t)(id & VLAN_MASK) : ROCE_UNKNOWN;
}

static enum roce_carrier carrier_of(const struct half *half)
{
    if (half->carrier || !half->peer)
        return half->carrier;
    return half->peer->carrier || !half_setup(half) ? half->peer->carrier
                                                    : half_setup(half)->carrier;
}

void point_view_connection(const struct point *point, const struct half *leader,
                           struct roce_connection *connection)
{
    static const struct roce_setup no_setup = {
        .retry_count = ROCE_UNKNOWN, .port = ROCE_UNKNOWN, .ack_timeout_ns = ROCE_UNKNOWN};
    const struct half *peer = leader->peer;
    const struct half *other = peer ? peer : leader;
    uint64_t scope = leader->scope;

    connection->flows[0] = half_flow(leader);
    connection->flows[1] = half_flow(peer);
    connection->transport = leader->carrier ? leader->transport : other->transport;
    connection->carrier = carrier_of(leader);
    connection->paired_by = leader->paired_by;
    connection->protocol = half_protocol(leader);
    connection->vlan = vlan_of(scope);
    connection->outer_vlan = vlan_of(scope >> VLAN_BITS);
    connection->vni = scope & HAS_VNI ? (int32_t)(scope >> VNI_SHIFT & PSN_MASK) : ROCE_UNKNOWN;
    connection->path_mtu = leader->mtu ? leader->mtu : ROCE_UNKNOWN;
    connection->first_frame = ROCE_MIN(leader->first_frame, other->first_frame);
    connection->first_ns = ROCE_MIN(leader->first_ns, other->first_ns);
    connection->last_ns = ROCE_MAX(leader->last_ns, other->last_ns);
    connection->setup = half_setup(leader) ? half_setup(leader)->view : no_setup;
    view_end(point, leader, peer, connection, &connection->ends[0]);
    view_end(point, peer, leader, connection, &connection->ends[1]);
}
