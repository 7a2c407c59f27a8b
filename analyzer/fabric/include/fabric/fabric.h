/*
 * The results of one or more capture points go in; their clocks, paths and causes come out, with
 * one snapshot in which each packet and connection counts once. It has no I/O.
 */
#ifndef ROCE_FABRIC_FABRIC_H
#define ROCE_FABRIC_FABRIC_H

#include "engine/snapshot.h"
#include "fabric/cause.h"
#include "fabric/job.h"
#include "fabric/nic.h"

#define ROCE_NO_POINT UINT32_MAX

/* One place where packets were captured. All times are by its own clock. */
struct roce_point {
    const char *name;
    struct roce_snapshot *snapshot; /* borrowed, or copied with its trails */
    uint64_t speed;                 /* of its link, as the user or the capture states it; or 0 */
    int64_t stopped_ns;             /* when the capture says that it stopped, or 0 */
};

/* One direction of a link. Rates are in bits a second on the wire, and may be ROCE_UNKNOWN. */
struct roce_load {
    uint64_t packets;
    uint64_t wire_bytes;
    int64_t mean_rate; /* from the point's first RDMA packet to its last */
    int64_t busy_rate; /* what the usual packet met, which leaves out the idle times */
};

struct roce_point_view {
    const struct roce_point *point;
    bool has_host; /* it is on this host's link */
    struct roce_address host;
    int64_t speed; /* stated, or the highest standard one that its packets reach; or ROCE_UNKNOWN */

    /* Its clock less that of the reference, which is the first point that it is tied to. */
    uint32_t reference;
    bool has_clock; /* false if it shares no packet with any other point */
    int64_t clock_offset_ns;
    int64_t clock_drift_ppb;

    /* With a host, the first is what the host sends. Only one if they cannot be told apart. */
    uint32_t direction_count;
    struct roce_load directions[2];
    uint64_t macs[2]; /* the source of each direction, where that is one; or 0 */

    uint64_t xoff;       /* pause frames that were seen here */
    int64_t paused_ns;   /* the most by any sender and priority; or ROCE_UNKNOWN */
    int32_t pause_cause; /* the index of the cause that those pauses spread from, or ROCE_UNKNOWN */
};

struct roce_host_view {
    struct roce_address address;
    uint32_t point; /* on its link, or ROCE_NO_POINT */
    int64_t speed;  /* of that link, or ROCE_UNKNOWN */
    uint32_t connections;
    struct roce_load sent;
    struct roce_load received;
    struct roce_counters counters; /* of its ends, summed */
    uint64_t xoff_sent;
    uint64_t pause_mac;                /* that its pause frames come from, or 0 */
    enum roce_severity severity;       /* of the worst cause that names it */
    const struct roce_nic_view *nic;   /* what its adapter counted, or NULL */
    const struct roce_port_view *port; /* on its link, by sFlow; or NULL */
};

/* An end of a hop: a point, or a host that has none. */
struct roce_place {
    bool is_host;
    uint32_t index;
};

/* Traffic that went from one place to the next, with no point in between. */
struct roce_hop {
    struct roce_place from;
    struct roce_place to;
    uint32_t flows;
    uint64_t packets;
    uint64_t losses;  /* that were placed here */
    int64_t delay_ns; /* the usual one beyond the least, so the queueing; or ROCE_UNKNOWN */
};

struct roce_fabric {
    /* A lone point's own. Otherwise its times are by the points' references. */
    const struct roce_snapshot *snapshot;
    /* For each of its connections, the points that the ends' figures are from; NULL with one. */
    const uint32_t (*end_points)[2];

    size_t point_count;
    struct roce_point_view *points; /* in the order given */
    size_t host_count;
    struct roce_host_view *hosts; /* in the order of their addresses */
    size_t nic_count;
    struct roce_nic_view *nics; /* in the order given */
    size_t port_count;
    struct roce_port_view *ports; /* by agent and ifIndex */
    size_t crossing_count;
    struct roce_crossing *crossings;           /* see roce_fabric_path() */
    uint64_t sampled_packets[ROCE_DSCP_COUNT]; /* estimates, for the flows known from samples */
    size_t hop_count;
    struct roce_hop *hops;
    size_t job_count;
    struct roce_job *jobs;
    size_t cause_count;
    struct roce_cause *causes; /* worst first */
};

/*
 * NULL if memory is short. The points, at least one, must outlive the result. Congestion that costs
 * nothing is demoted to a note, also in a lone point's own snapshot.
 */
struct roce_fabric *roce_fabric_new(const struct roce_point *points, size_t count);
/* The same with adapters' counters, which must outlive it too. It then needs no point. */
struct roce_fabric *roce_fabric_with_nics(const struct roce_point *points, size_t count,
                                          const struct roce_nic *nics, size_t nic_count,
                                          roce_finding_set ignored);
void roce_fabric_free(struct roce_fabric *fabric);

/*
 * The findings that may cost nothing, less those that this fabric, which may be NULL, has found to
 * cost something. Demote them in the snapshots that are taken between two fabrics.
 */
roce_finding_set roce_fabric_harmless(const struct roce_fabric *fabric);

/* Whether the two are the same thing to fix, in results from different moments. */
bool roce_cause_same(const struct roce_cause *a, const struct roce_cause *b);

/* The names of a cause's points, and then of its switch port; NULL after the last. */
const char *roce_cause_point(const struct roce_fabric *fabric, const struct roce_cause *cause,
                             size_t index);

/* NULL if sFlow has said nothing of it. */
const struct roce_port_view *roce_fabric_port(const struct roce_fabric *fabric,
                                              const struct roce_address *agent, uint32_t index);
/* For the tables of points. It has no `point`, and its first direction is into the switch. */
struct roce_point_view roce_port_as_point(const struct roce_port_view *port);
/* `qpn` is the destination's. */
struct roce_path roce_fabric_path(const struct roce_fabric *fabric,
                                  const struct roce_address *source,
                                  const struct roce_address *destination, int32_t qpn);

/* NULL if it has no connection. */
const struct roce_host_view *roce_fabric_host(const struct roce_fabric *fabric,
                                              const struct roce_address *address);

#endif
