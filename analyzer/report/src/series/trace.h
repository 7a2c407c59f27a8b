/* One connection's packets, thinned to a fixed number so that trouble is the last to go. */
#ifndef ROCE_REPORT_TRACE_H
#define ROCE_REPORT_TRACE_H

#include "engine/engine.h"

#define TRACE_POINTS  4096
#define TRACE_CONTEXT 64 /* healthy packets kept on either side of trouble, while there is room */

enum point_kind {
    POINT_SENT,
    POINT_ACK,
    POINT_REPLY, /* to a READ or an atomic */
    POINT_CNP,
    POINT_LATE,
    POINT_DAMAGED,
    POINT_RESENT,
    POINT_TIMEOUT,
    POINT_NAK,
    POINT_RNR,
    POINT_FATAL,
    POINT_KINDS,
};

const char *roce_point_kind_name(enum point_kind kind);

struct point {
    int64_t time_ns;
    uint64_t frame;
    uint32_t psn; /* on iWARP, the TCP sequence number after the data, or the one acknowledged */
    uint8_t kind;
    uint8_t side : 1; /* which of the trace's flows sent it */
    uint8_t is_response : 1;
    uint8_t is_marked : 1; /* CE */
    uint8_t tier;
    uint8_t rank; /* one point in 2^n of its tier and kind has a rank of n or more */
};

static inline enum point_kind healthy_point_kind(unsigned traits)
{
    if (traits & ROCE_OP_REPLY)
        return POINT_REPLY;
    return traits & ROCE_OP_RESPONSE ? POINT_ACK : POINT_SENT;
}

/* By the gravest of a verdict's flags, or else by the opcode's traits. */
enum point_kind roce_point_kind(uint32_t flags, unsigned traits);

static inline bool point_is_trouble(const struct point *point)
{
    return point->kind >= POINT_LATE;
}

/* In the order in which they give way, but the first two thin together. */
enum tier {
    TIER_HEALTHY,
    TIER_CONTEXT, /* healthy, and next to trouble */
    TIER_ODD,     /* late or damaged */
    TIER_RESENT,
    TIER_ALARM, /* NAKs and timeouts */
    TIERS,
};

/* All zeros is empty. */
struct trace {
    roce_flow flows[2];
    uint64_t offered[POINT_KINDS];
    uint64_t ordinals[TIERS][2][POINT_KINDS];
    uint8_t least_rank[TIERS];
    size_t held[TIERS];
    uint64_t context_total;
    size_t context_left; /* of the points that follow the last trouble */
    size_t first_waiting;
    size_t waiting_count;
    struct point waiting[TRACE_CONTEXT]; /* the newest, which trouble may yet follow */
    size_t count;
    struct point points[TRACE_POINTS]; /* in the capture's order */
};

void roce_trace_add(struct trace *trace, const struct point *point);

/* After the last point. */
void roce_trace_finish(struct trace *trace);

#endif
