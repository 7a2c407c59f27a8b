/* What happened to the same traffic between two capture points. */
#ifndef ROCE_COMPARE_COMPARISON_H
#define ROCE_COMPARE_COMPARISON_H

#include "dissector/address.h"
#include "engine/latency.h"
#include "engine/units.h"

enum roce_side {
    ROCE_SIDE_FIRST,
    ROCE_SIDE_SECOND,
    ROCE_SIDE_COUNT,
    ROCE_SIDE_UNKNOWN = ROCE_SIDE_COUNT,
};

/* "first" or "second"; NULL for ROCE_SIDE_UNKNOWN. */
const char *roce_side_name(enum roce_side tap);

/* What can be said of a packet. One that both captures hold may have several changes too. */
enum roce_fate {
    ROCE_FATE_MATCHED,
    ROCE_FATE_LOST,
    ROCE_FATE_MISSED_DOWNSTREAM, /* it arrived, as the answers show */
    ROCE_FATE_MISSED_UPSTREAM,
    ROCE_FATE_UNKNOWN,
    ROCE_FATE_OUTSIDE_OVERLAP,
    ROCE_FATE_REORDERED,
    ROCE_FATE_CORRUPTED,
    ROCE_FATE_CE_MARKED,
    ROCE_FATE_DSCP_CHANGED,
    ROCE_FATE_COUNT,
};

/* "lost", "missed_downstream" and so on. */
const char *roce_fate_name(enum roce_fate fate);

/* A packet that one capture lacks, or that changed on its way. */
struct roce_difference {
    unsigned fates;    /* a bit for each */
    bool resent;       /* it was sent more than once */
    bool is_elsewhere; /* as its direction */
    enum roce_side upstream;
    struct roce_address source;
    struct roce_address destination;
    bool is_tcp;
    uint8_t opcode;
    uint32_t target;   /* the destination QP, or TCP port */
    uint32_t sequence; /* the PSN, or TCP's sequence number */
    struct {
        uint64_t frame; /* 0 if this capture lacks it */
        int64_t time_ns;
        uint8_t dscp;
    } at[ROCE_SIDE_COUNT];
};

/* From one host to another. */
struct roce_direction {
    struct roce_address source;
    struct roce_address destination;
    enum roce_side upstream;
    const char *upstream_by; /* "ttl", "timing", "reverse" or "option"; NULL if unknown */
    uint64_t fates[ROCE_FATE_COUNT];
    uint64_t lost_and_resent;
    bool is_elsewhere; /* these hosts' packets pass just one point, which is no sign of trouble */
    /* ROCE_UNKNOWN without a match. The spread is also known where `upstream` is not. */
    int64_t min_delay_ns;
    int64_t mean_delay_ns;
    int64_t max_delay_ns;
    int64_t delay_spread_ns;
};

struct roce_clock {
    uint64_t anchors; /* frames that it was fitted to; with none, the clocks are taken to agree */
    int64_t reference_ns; /* on the first clock */
    int64_t offset_ns;    /* the second clock less the first, at that time */
    bool has_drift;
    double drift; /* seconds that the second clock gains in a second */
    /* Traffic passed both ways. Otherwise the offset includes the least delay. */
    bool separated;
    /* False if many frames are further from the fit than the window, as after a clock's step. */
    bool steady;
};

struct roce_side_summary {
    uint64_t packets;
    uint64_t rdma_packets;
    uint64_t duplicates;
    uint64_t only_here;    /* within the overlap */
    uint64_t before_other; /* only here, and before the other capture's first frame */
    uint64_t after_other;
    int64_t first_ns; /* by its own clock; ROCE_UNKNOWN without a frame */
    int64_t last_ns;
    bool drops_packets; /* by its own account, or by acknowledgements of packets that it lacks */
    struct roce_latency delay; /* of the packets for which this is upstream */
};

struct roce_comparison {
    struct roce_side_summary taps[ROCE_SIDE_COUNT];
    struct roce_clock clock;
    int64_t window_ns;
    int64_t overlap_ns;
    uint64_t fates[ROCE_FATE_COUNT];
    size_t direction_count;
    struct roce_direction
        *directions; /* those that both points share and the worst first; the caller's to free() */
};

#endif
