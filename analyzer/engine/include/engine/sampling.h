/* What sFlow tells of the switches: their ports, and the way that each QP takes through them. */
#ifndef ROCE_ENGINE_SAMPLING_H
#define ROCE_ENGINE_SAMPLING_H

#include "dissector/sflow.h"

#define ROCE_PORT_NAME_SIZE 32

struct roce_sflow_counts {
    uint64_t agents;
    uint64_t datagrams;
    uint64_t lost_datagrams;                  /* by the gaps in their sequence numbers */
    uint64_t repeated_datagrams;              /* which are not read again */
    uint64_t damaged[ROCE_SFLOW_FAULT_COUNT]; /* datagrams; what is sound in them is read */
    uint64_t flow_samples;
    uint64_t rdma_samples; /* of those */
    uint64_t counter_samples;
    uint64_t drop_reports;
};

/* The values of one quantity in the samples that had it. */
struct roce_gauge {
    uint64_t samples;
    uint64_t sum;
    uint64_t most;
};

enum roce_port_side {
    ROCE_PORT_IN,
    ROCE_PORT_OUT,
    ROCE_PORT_SIDES,
};

/* RDMA in one direction. All but the samples are estimates. */
struct roce_port_traffic {
    uint64_t samples;
    uint64_t marked_samples;
    uint64_t packets;
    uint64_t wire_bytes;
};

struct roce_port_row {
    struct roce_address agent;
    uint32_t index;                    /* its ifIndex */
    uint8_t name[ROCE_PORT_NAME_SIZE]; /* any bytes, then zeros */
    uint32_t sample_rate;              /* the last that it stated, or 0 */
    int64_t speed;                     /* bits a second, or ROCE_UNKNOWN */
    struct roce_port_traffic traffic[ROCE_PORT_SIDES];
    uint64_t drop_reports;         /* of any traffic */
    struct roce_gauge queue_bytes; /* these two are of the packets that left by it */
    struct roce_gauge transit_ns;
    int64_t counted_ns;                        /* from its first counter sample to its last */
    int64_t counters[ROCE_PORT_COUNTER_COUNT]; /* their rise in that time, or ROCE_UNKNOWN */
};

/* One way by which one direction of a connection passed one switch. */
struct roce_crossing {
    struct roce_address source;
    struct roce_address destination;
    uint32_t qpn; /* at the destination */
    struct roce_address agent;
    uint32_t ports[ROCE_PORT_SIDES]; /* ifIndex values, or 0 */
    uint8_t hop_limit;
    struct roce_port_traffic traffic;
};

#endif
