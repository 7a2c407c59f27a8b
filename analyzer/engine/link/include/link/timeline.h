/*
 * What a shard may know of the links, as of one frame. It is all that a host pair's result depends
 * on beside its own packets. Only the link stage changes it, and lists the changes for the shards.
 */
#ifndef LINK_TIMELINE_H
#define LINK_TIMELINE_H

#include "dissector/pause.h"
#include "engine/caps.h"
#include "engine/engine.h"

#define SERVICE_LEVELS 16 /* a half's priority is an InfiniBand SL or an Ethernet priority */

/* A pause without a break, however often it was renewed. */
struct stretch {
    int64_t start_ns;
    uint64_t frame;  /* of its first XOFF */
    uint64_t source; /* MAC */
    uint16_t timer;
    uint16_t interface;
    uint8_t link;       /* its bit in a set of links */
    uint8_t priority;   /* or ROCE_PRIORITY_ALL */
    bool from_station;  /* its source also sends or receives data */
    bool link_has_data; /* so the link is more than a feed of pause frames */
};

struct timeline {
    int64_t until_ns[SERVICE_LEVELS]; /* when the last timer of any sender ends */
    int64_t start_ns;                 /* of the capture's first frame */
    int64_t tick_ns;                  /* a frame came up to this long after its timestamp */
    uint32_t priority_epoch;          /* rises whenever the next two change */
    uint8_t priority_of_dscp[ROCE_DSCP_COUNT];
    uint64_t trusted_dscps; /* DCBX gives these a priority, and such a port ignores the tag's */
    bool capture_drops;     /* the capture or its mirror has owned up to dropping packets */
    uint32_t sample_rate;   /* it has one packet in about so many; 0 if it is taken for complete */
    /* The ends stand apart, since most questions need no more. One that is unused ends at 0. */
    int64_t ends_ns[ROCE_PRIORITIES + 1][RECENT_STRETCHES];
    struct stretch stretches[ROCE_PRIORITIES + 1][RECENT_STRETCHES];
    uint8_t link_of_interface[ROCE_MAX_INTERFACES]; /* as in struct stretch */
};

enum change_kind {
    CHANGE_STRETCH,
    CHANGE_PRIORITY,
    CHANGE_CAPTURE_DROPS,
    CHANGE_SAMPLED,
};

struct timeline_change {
    uint64_t frame; /* the first that it holds for */
    enum change_kind kind;
    uint8_t place;    /* among its priority's stretches, or the DSCP */
    uint8_t priority; /* of the DSCP */
    int64_t end_ns;
    struct stretch stretch;
    uint32_t sample_rate;
};

void timeline_apply(struct timeline *timeline, const struct timeline_change *change);

static inline bool timeline_paused_since(const struct timeline *timeline, uint8_t priority,
                                         int64_t time_ns)
{
    return timeline->until_ns[priority % SERVICE_LEVELS] > time_ns;
}

static inline bool timeline_trusts(const struct timeline *timeline, uint8_t traffic_class,
                                   uint8_t carrier)
{
    return (timeline->trusted_dscps >> (traffic_class >> 2) & 1) &&
           (carrier == ROCE_CARRIER_ROCEV2_IPV4 || carrier == ROCE_CARRIER_ROCEV2_IPV6);
}

static inline uint8_t timeline_priority_of(const struct timeline *timeline, bool tagged,
                                           uint8_t pcp, uint8_t traffic_class, uint8_t carrier)
{
    return tagged && !timeline_trusts(timeline, traffic_class, carrier)
               ? pcp
               : timeline->priority_of_dscp[traffic_class >> 2];
}

static inline uint8_t timeline_priority(const struct timeline *timeline,
                                        const struct roce_packet *packet)
{
    return timeline_priority_of(timeline, packet->flags & ROCE_PACKET_TAGGED, packet->pcp,
                                packet->traffic_class, packet->carrier);
}

/* Sets of links and of interfaces are one word. Beyond 64, two share a bit, which only blurs. */
#define SET_BITS 64

static inline uint64_t set_bit(unsigned number)
{
    return UINT64_C(1) << number % SET_BITS;
}

#endif
