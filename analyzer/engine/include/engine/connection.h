/* A connection as reports and screens see it. */
#ifndef ROCE_ENGINE_CONNECTION_H
#define ROCE_ENGINE_CONNECTION_H

#include "dissector/packet.h"
#include "engine/findings.h"
#include "engine/latency.h"
#include "engine/metrics.h"
#include "engine/storage.h"
#include "engine/units.h"

enum roce_pairing {
    ROCE_PAIRED_NOT,
    ROCE_PAIRED_CM,
    ROCE_PAIRED_PSN,
    ROCE_PAIRED_PORT,
    ROCE_PAIRED_ELIMINATION,
    ROCE_PAIRED_TCP,
};

/* "cm", "psn" and so on; NULL for ROCE_PAIRED_NOT. */
const char *roce_pairing_name(enum roce_pairing pairing);

enum roce_latency_kind {
    ROCE_LATENCY_ACK,  /* a request packet to the ACK that names it */
    ROCE_LATENCY_READ, /* a READ or atomic request to its last response */
    ROCE_LATENCY_KINDS,
};

enum roce_activity {
    ROCE_TIME_SENDING, /* with work under way, and nothing in its way */
    ROCE_TIME_RECOVERING,
    ROCE_TIME_RNR,
    ROCE_TIME_PAUSED,
    ROCE_TIME_IDLE,
    ROCE_ACTIVITY_COUNT,
};

/* "sending", "recovering", "rnr", "paused" or "idle". */
const char *roce_activity_name(enum roce_activity activity);

/* Signed values are ROCE_UNKNOWN where the capture does not give them. */
struct roce_end {
    struct roce_address address;
    int32_t qpn;
    int32_t source_port; /* UDP; on iWARP, the end's TCP port */
    int32_t first_psn;
    int16_t dscp;
    int16_t priority; /* on InfiniBand, the service level */
    int16_t ecn_capable;
    struct roce_counters counters;
    int64_t goodput; /* completed bits a second, over the connection's duration */
    struct roce_latency latency[ROCE_LATENCY_KINDS];
    /* As a requester; sums to the connection's duration. Unknown for an end that asked nothing. */
    int64_t time_ns[ROCE_ACTIVITY_COUNT];

    int64_t cnp_delay_ns; /* mean, from a CE mark to the CNP */
    int64_t rate_before_cnp;
    int64_t rate_after_cnp;
};

/* From the CM exchange, or on iWARP from MPA's. */
struct roce_setup {
    bool seen;
    bool disconnected;
    int8_t retry_count;
    uint8_t mpa_revision;
    bool mpa_crc; /* these two may be known without the set-up */
    bool mpa_markers;
    int32_t port;
    int64_t ack_timeout_ns;
    uint64_t request_frame;
};

struct roce_connection {
    uint32_t number;    /* from 1, by first packets; falls by one when two earlier halves pair */
    roce_flow flows[2]; /* what each end sends, or 0; flows[0] never changes */
    enum roce_transport transport;
    enum roce_carrier carrier;
    enum roce_pairing paired_by;
    enum roce_protocol protocol; /* what runs on it */
    int32_t vlan;
    int32_t outer_vlan;
    int32_t vni;
    int32_t path_mtu;
    uint64_t first_frame;
    int64_t first_ns;
    int64_t last_ns;
    struct roce_setup setup;
    roce_finding_set findings;
    enum roce_severity severity;
    struct roce_end ends[2]; /* ends[0] sent the first packet */
};

/* Such a transport has flows from QP to QP, which are listed but are no connections. */
static inline bool roce_is_datagram(unsigned transport)
{
    return transport == ROCE_TRANSPORT_UD;
}

/* Both ends' counters together. */
struct roce_counters roce_connection_counters(const struct roce_connection *connection);

/* What goodput is the rate of. Samples show no message complete, but PSNs leave out resends too. */
static inline uint64_t roce_good_bytes(const struct roce_counters *counters)
{
    return counters->estimated ? counters->payload_bytes : roce_counters_work(counters).bytes;
}

#endif
