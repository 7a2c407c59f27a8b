/* One run of the model. Everything in it follows from the seed. */
#ifndef ROCE_MODEL_SCENARIO_H
#define ROCE_MODEL_SCENARIO_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#define MAX_QPS     6
#define RETRY_COUNT 7
#define SMALL_MTU   256 /* what still fits through an MTU black hole */

/* The seeds above this are a second series, with styles of its own. */
#define SERIES_SEEDS 1000000

/* What a responder does with a request that is ahead of the one it expects. */
enum recovery {
    GO_BACK_N,        /* discards it, and sends a NAK */
    SELECTIVE_REPEAT, /* keeps it, and sends a NAK that draws one packet */
    PLACE_ANYWHERE,   /* keeps it in silence, as under adaptive routing */
};

struct style {
    const char *name;
    enum recovery recovery;
    bool hardware; /* microsecond timing, and none of Soft-RoCE's habits */
    bool coalesces;
    bool cnp_with_nak;
    bool backs_off;     /* adaptive retransmission: each wait in a row is longer than the last */
    bool paces_cnps;    /* a switch marks data, and all of a host's QPs share one pace for CNPs */
    bool slices_writes; /* each packet of a WRITE is a WRITE Only, with a RETH of its own */
    bool counts_slices; /* and the MSN counts those, not the work requests */
};

enum packet_class {
    CLASS_REQUEST = 1 << 0,
    CLASS_ACK = 1 << 1,
    CLASS_NAK = 1 << 2,
    CLASS_REPLY = 1 << 3, /* READ responses and atomic ACKs */
    CLASS_CNP = 1 << 4,
    CLASS_RESPONSES = CLASS_ACK | CLASS_NAK | CLASS_REPLY,
    CLASS_ALL = CLASS_REQUEST | CLASS_RESPONSES | CLASS_CNP,
};

enum hole {
    HOLE_NONE,
    HOLE_FOR_A_WHILE,
    HOLE_FROM_THE_START,
    HOLE_FOR_GOOD,
    HOLE_FOR_LARGE_PACKETS,
};

enum readiness {
    ALWAYS_READY,
    SOMETIMES_LATE,
    NEVER_READY
};

/* The sets are of enum packet_class. */
struct fault {
    const char *name;
    unsigned weight; /* how often it is drawn */
    unsigned loses;
    unsigned delays;
    unsigned duplicates;
    unsigned swallows; /* while the hole is open */
    enum hole hole;
    enum readiness readiness;
    bool both_sides; /* of the tap */
};

enum psn_start {
    PSNS_APART,
    PSNS_WRAP,
    PSNS_ZERO,
    PSN_START_COUNT
};
enum port_style {
    PORTS_LINUX,
    PORTS_RANDOM,
    PORTS_OWN_QP,
    PORTS_CONSTANT,
    PORT_STYLE_COUNT
};

/* Two hosts, 0 and 1, with the tap between them. Side n of the link joins host n to the tap. */
struct scenario {
    uint64_t seed;
    uint64_t random; /* where the model carries on */
    const struct style *style;
    const struct fault *fault;
    unsigned faulty_side;
    unsigned fault_percent;
    unsigned hole_after; /* packets */

    unsigned qps;
    unsigned messages; /* of each requester */
    bool both_ways;    /* else only host 0 makes requests */
    enum psn_start psns;
    enum port_style ports;
    uint32_t mtu;
    uint32_t window; /* PSNs */
    bool constant_ip_id;

    int64_t side_ns[2];
    int64_t spacing_ns;
    int64_t timeout_ns; /* the first in a row */
    int64_t longest_timeout_ns;
    unsigned retry_count;
    unsigned mark_percent;
    int64_t cnp_interval_ns;

    unsigned capture_drop_percent;
    bool mirror_duplicates;
    bool starts_mid_flow;
    bool lingers; /* goes on long after the last RDMA packet */
    bool cut;
    bool batched; /* how the engine is fed */
};

struct scenario scenario_from_seed(uint64_t seed);
void scenario_print(const struct scenario *scenario, FILE *to);

static inline int64_t round_trip_ns(const struct scenario *scenario)
{
    return 2 * (scenario->side_ns[0] + scenario->side_ns[1]);
}

#endif
