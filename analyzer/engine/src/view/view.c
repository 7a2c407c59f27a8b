#include "view/view.h"

#include "fabric/ecn.h"
#include "state.h"

#define VLAN_BITS 12
#define VLAN_MASK 0xFFF
#define VNI_SHIFT 24
#define HAS_VNI   (UINT64_C(1) << 48)

/* Of the end that sends `sent` and receives `received`. Either may be NULL. */
static struct roce_counters counters_of(const struct half *sent, const struct half *received)
{
    const struct trouble *own = half_troubles(sent);
    const struct trouble *other = half_troubles(received);
    struct roce_counters counters = {
        .retransmitted_packets = own->retransmitted_packets,
        .retransmitted_bytes = own->retransmitted_bytes,
        .timeouts = own->timeouts,
        .nak_sequence = other->nak_sequence_sent,
        .nak_rnr = other->nak_rnr_sent,
        .nak_fatal = other->nak_fatal_sent,
        .ecn_ce = own->ecn.marks.count,
        .cnp = other->ecn.cnps_sent.count,
        .out_of_order_packets = own->late.count,
        .unseen_packets = own->unseen.count + own->unresolved.count,
        .icrc_bad = own->icrc_bad,
    };

    if (sent) {
        counters.packets = sent->packets;
        counters.wire_bytes = sent->wire_bytes;
        counters.payload_bytes = sent->payload_bytes;
        memcpy(counters.completed, sent->tracker.completed, sizeof counters.completed);
        if (sent->stream)
            counters.ecn_ce = iwarp_ce_marks(sent);
    }
    return counters;
}

void view_add_to_totals(const struct half *half, struct roce_totals *totals)
{
    struct roce_counters out = counters_of(half, half->peer);
    struct roce_counters back = counters_of(half->peer, half);
    bool counts = half->ticket && half->transport != ROCE_TRANSPORT_UD;

    roce_counters_add(&totals->counters, &out);
    roce_counters_add(&totals->counters, &back);
    totals->connections += counts;
    totals->unpaired += counts && !half->peer;
}

static int64_t take(int64_t *left, int64_t wanted)
{
    int64_t taken = ROCE_MIN(*left, ROCE_MAX(wanted, 0));

    *left -= taken;
    return taken;
}

/* Without its ACKs, it is not known when an RC requester had work under way. */
static void divide_time(const struct half *half, int64_t duration, int64_t *time_ns)
{
    const struct tracker *tracker = half ? &half->tracker : NULL;

    if (!tracker || !tracker->started || (!half->peer && is_reliable(half->transport))) {
        for (unsigned activity = 0; activity < ROCE_ACTIVITY_COUNT; activity++)
            time_ns[activity] = ROCE_UNKNOWN;
        return;
    }

    int64_t recovering = 0;
    int64_t rnr = 0;
    int64_t left = duration;

    if (half->trouble) {
        struct recovery recovery = half->trouble->recovery;

        recovery_account(&recovery);
        recovering = recovery.recovering_ns;
        rnr = recovery.rnr_ns;
    }
    time_ns[ROCE_TIME_RNR] = take(&left, rnr);
    time_ns[ROCE_TIME_RECOVERING] = take(&left, recovering);
    time_ns[ROCE_TIME_PAUSED] = take(&left, tracker->paused_ns);
    time_ns[ROCE_TIME_SENDING] = take(&left, tracker->busy_ns - (duration - left));
    time_ns[ROCE_TIME_IDLE] = left;
}

static void view_sender(const struct half *sent, struct roce_end *end)
{
    static const struct samples none;
    bool seen = sent && sent->carrier && sent->packets;
    bool has_class = seen && (sent->qos_flags & ROCE_PACKET_HAS_CLASS);

    end->source_port = seen && half_has_port(sent) ? sent->source_port : ROCE_UNKNOWN;
    end->first_psn =
        seen && sent->tracker.started ? (int32_t)psn_on_wire(sent->tracker.first) : ROCE_UNKNOWN;
    end->dscp = (int16_t)(has_class ? sent->traffic_class >> 2 : ROCE_UNKNOWN);
    end->ecn_capable = (int16_t)(has_class ? (sent->traffic_class & ECN_MASK) != 0 : ROCE_UNKNOWN);
    end->priority = (int16_t)(seen ? sent->priority : ROCE_UNKNOWN);
    for (unsigned kind = 0; kind < ROCE_LATENCY_KINDS; kind++)
        end->latency[kind] = samples_summary(sent ? &sent->tracker.latency[kind] : &none);
    ecn_describe(sent, end);
}

static void view_end(const struct half *sent, const struct half *received, int64_t duration,
                     struct roce_end *end)
{
    const struct half *either = sent ? sent : received;
    bool unconfirmed = !either->peer && (is_reliable(either->transport) || !sent);

    end->address = sent ? sent->key.source : received->key.destination;
    end->qpn = received ? (int32_t)received->key.qpn : ROCE_UNKNOWN;
    if (sent && sent->transport == ROCE_TRANSPORT_UD && (sent->key.source_qpn & PSN_MASK))
        end->qpn = (int32_t)(sent->key.source_qpn & PSN_MASK);
    end->counters = counters_of(sent, received);
    end->goodput =
        unconfirmed ? ROCE_UNKNOWN : roce_rate(roce_counters_work(&end->counters).bytes, duration);
    view_sender(sent, end);
    divide_time(sent, duration, end->time_ns);
}

/* Pauses of unknown length are somewhere in the other shares. */
static void doubt_pause_time(const struct roce_engine *engine, struct roce_end *end)
{
    if (end->priority >= 0 && (engine->pauses.untimed >> end->priority & 1) &&
        !end->time_ns[ROCE_TIME_PAUSED])
        end->time_ns[ROCE_TIME_PAUSED] = ROCE_UNKNOWN;
}

static int32_t vlan_of(uint64_t id)
{
    return id & VLAN_MASK ? (int32_t)(id & VLAN_MASK) : ROCE_UNKNOWN;
}

static enum roce_carrier carrier_of(const struct half *half)
{
    if (half->carrier || !half->peer)
        return half->carrier;
    return half->peer->carrier || !setup_of(half) ? half->peer->carrier : setup_of(half)->carrier;
}

void view_connection(const struct ledger *ledger, const struct half *half,
                     struct roce_connection *connection)
{
    static const struct roce_setup no_setup = {
        .retry_count = ROCE_UNKNOWN, .port = ROCE_UNKNOWN, .ack_timeout_ns = ROCE_UNKNOWN};
    const struct half *peer = half->peer;
    struct mark mark = ledger_connection_mark(ledger, half);
    uint64_t scope = half->key.scope;

    connection->number = numbering_number(&ledger->engine->halves.numbering, half->ticket);
    connection->flows[0] = half_flow(half);
    connection->flows[1] = half_flow(peer);
    connection->transport = half->carrier || !peer ? half->transport : peer->transport;
    connection->carrier = carrier_of(half);
    connection->paired_by = half->paired_by;
    connection->protocol = storage_protocol(half);
    connection->vlan = vlan_of(scope);
    connection->outer_vlan = vlan_of(scope >> VLAN_BITS);
    connection->vni = scope & HAS_VNI ? (int32_t)(scope >> VNI_SHIFT & PSN_MASK) : ROCE_UNKNOWN;
    connection->path_mtu = half->mtu ? half->mtu : ROCE_UNKNOWN;
    connection->first_frame =
        peer ? ROCE_MIN(half->first_frame, peer->first_frame) : half->first_frame;
    connection->first_ns = peer ? ROCE_MIN(half->first_ns, peer->first_ns) : half->first_ns;
    connection->last_ns = peer ? ROCE_MAX(half->last_ns, peer->last_ns) : half->last_ns;
    connection->setup = setup_of(half) ? setup_of(half)->view : no_setup;
    connection->findings = mark.kinds;
    connection->severity = mark.severity;

    int64_t duration = connection->last_ns - connection->first_ns;

    view_end(half, peer, duration, &connection->ends[0]);
    view_end(peer, half, duration, &connection->ends[1]);
    for (unsigned i = 0; i < 2; i++)
        doubt_pause_time(ledger->engine, &connection->ends[i]);
    if (half->stream)
        iwarp_view(half, connection);
}

uint32_t roce_engine_connection_number(const struct roce_engine *engine, roce_flow flow)
{
    const struct half *half = half_of_flow(&engine->halves, flow);

    return half ? numbering_number(&engine->halves.numbering, half->ticket) : 0;
}

bool roce_engine_connection(const struct roce_engine *engine, roce_flow flow,
                            struct roce_connection *connection)
{
    const struct half *half = half_of_flow(&engine->halves, flow);

    if (!half || !half->ticket)
        return false;
    view_connection(&engine->ledger, half->leads ? half : half->peer, connection);
    return true;
}

bool roce_engine_histogram(const struct roce_engine *engine, roce_flow flow,
                           enum roce_latency_kind kind, struct roce_histogram *histogram)
{
    const struct half *half = half_of_flow(&engine->halves, flow);

    if (half)
        samples_histogram(&half->tracker.latency[kind], histogram);
    return half != NULL;
}
