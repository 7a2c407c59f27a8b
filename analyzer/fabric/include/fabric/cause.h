/* Findings are symptoms. A cause is the one thing to fix. report/wording.h puts it into words. */
#ifndef ROCE_FABRIC_CAUSE_H
#define ROCE_FABRIC_CAUSE_H

#include "engine/findings.h"
#include "fabric/nic.h"
#include "fabric/port.h"

enum roce_cause_kind {
    ROCE_CAUSE_DEAD_HOST,
    ROCE_CAUSE_DEAD_LINK,
    ROCE_CAUSE_PFC_STORM,
    ROCE_CAUSE_QOS_MISMATCH,
    ROCE_CAUSE_CNP_IGNORED,
    ROCE_CAUSE_LOSSY_LINK,
    ROCE_CAUSE_SLOW_LINK,
    ROCE_CAUSE_SLOW_RECEIVER,
    ROCE_CAUSE_ECMP_COLLISION,
    ROCE_CAUSE_INCAST,
    ROCE_CAUSE_STRAGGLER,
    ROCE_CAUSE_HANG,
    ROCE_CAUSE_FINDING, /* a failure of single connections, which is its own cause */
    ROCE_CAUSE_KIND_COUNT,
};

#define ROCE_CAUSE_POINTS      2
#define ROCE_CAUSE_CONNECTIONS 16
#define ROCE_CAUSE_HOSTS       8

/* The first few in the order of their addresses, and how many there are. */
struct roce_host_list {
    uint32_t total;
    uint32_t count;
    struct roce_address addresses[ROCE_CAUSE_HOSTS];
    struct roce_address last; /* that was added */
};

/* The traffic that suffered most. With the port, an operator can trace its path. */
struct roce_cause_example {
    struct roce_address source;
    struct roce_address destination;
    int32_t source_port; /* or ROCE_UNKNOWN */
};

/* The numbers behind a cause. Each kind uses a few, and leaves the rest 0. */
struct roce_cause_facts {
    uint64_t events;    /* losses, XOFFs or CNPs */
    uint64_t out_of;    /* the packets that could have been lost */
    uint32_t flows;     /* directions of connections that suffered */
    uint32_t spared;    /* those that are like them, and did not */
    int64_t rate;       /* bits a second, on the link or of the flows at issue */
    int64_t reference;  /* what it could be: the link's speed, or the rate of their like */
    int64_t time_ns;    /* a round trip, or the longest pause */
    int64_t usual_ns;   /* the round trip of their like, or the time that was observed */
    int64_t longest_ns; /* where `time_ns` is a mean */
    uint64_t mac;       /* that sent the pauses */
    int16_t dscp;       /* these two may be ROCE_UNKNOWN */
    int16_t usual_dscp;
    uint8_t priority;
    bool inbound; /* it is the traffic to the host that suffers, or the traffic from it, or both */
    bool outbound;
    bool marked; /* CE marks or pauses hold the flows back */
    bool paused;
    bool dropped; /* by a switch's own report */
    bool sampled; /* it rests on estimates, or on a switch port's counters */
    bool between; /* it lies somewhere between the two points, and need not be on either's link */
};

/* The adapter's counter that shows a cause. All zeros for none. */
struct roce_cause_counts {
    const struct roce_nic_view *nic; /* among the fabric's */
    enum roce_nic_event event;
    bool is_basis;     /* the packets alone do not show the cause */
    bool is_culprit;   /* the cause lies at this adapter, even if that is tied to no host */
    uint32_t adapters; /* that counted the like, or that send to the congested one */
    const struct roce_nic_view *other; /* the receiver, for a sender in the wrong class */
};

struct roce_cause {
    enum roce_cause_kind kind;
    enum roce_finding_kind finding; /* only for ROCE_CAUSE_FINDING */
    enum roce_severity severity;    /* what is merely possible is ROCE_SEVERITY_INFO */
    bool has_host;                  /* false if it lies in the fabric, or the host is not certain */
    struct roce_address host;
    uint32_t point_count;
    uint32_t points[ROCE_CAUSE_POINTS]; /* indices, in the order of the traffic */
    char port[ROCE_PORT_LABEL_SIZE];    /* the name of the switch port that it is at, or empty */
    int64_t since_ns;
    struct roce_cost cost; /* its time is summed over the flows that it held up */
    roce_finding_set explains;

    uint32_t connection_total;
    uint32_t connection_count;
    uint32_t connections[ROCE_CAUSE_CONNECTIONS]; /* numbers, the worst hit first */
    struct roce_cause_example example;
    struct roce_host_list senders;    /* of the traffic that suffered */
    struct roce_host_list bystanders; /* whose traffic to other hosts its pauses held up */
    struct roce_host_list
        near; /* for a link in the fabric: the hosts of a switch that all its flows pass */
    struct roce_host_list capture_at; /* where a capture would tell more */
    struct roce_cause_facts evidence;
    struct roce_cause_counts counted;
    struct {
        uint32_t index;
        uint32_t member;    /* if it has a host */
        uint32_t operation; /* the worst, or the one that hangs */
        int64_t last_ns;    /* when it last showed */
        bool has_entered;
    } job;
};

static inline bool roce_cause_is_of_job(const struct roce_cause *cause)
{
    return cause->kind == ROCE_CAUSE_STRAGGLER || cause->kind == ROCE_CAUSE_HANG;
}

/* Whether its evidence has the losses, and the packets that they were among. */
static inline bool roce_cause_has_loss(const struct roce_cause *cause)
{
    return (cause->kind == ROCE_CAUSE_LOSSY_LINK || cause->kind == ROCE_CAUSE_QOS_MISMATCH) &&
           !cause->counted.is_basis;
}

/* Such as "lossy-link"; for ROCE_CAUSE_FINDING, the finding's id. */
const char *roce_cause_id(const struct roce_cause *cause);
/* NULL for ROCE_CAUSE_FINDING. */
const char *roce_cause_kind_id(enum roce_cause_kind kind);

#endif
