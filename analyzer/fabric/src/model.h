/*
 * What the fabric's stages share. They run in the order of their declarations here, and each adds
 * to what the ones before have found.
 */
#ifndef FABRIC_MODEL_H
#define FABRIC_MODEL_H

#include "base/array.h"
#include "engine/sequence.h"
#include "fabric/fabric.h"
#include "store/table.h"
#include "thresholds.h"

#define NONE UINT32_MAX

/* One direction of a connection, at one point. */
struct visit {
    uint32_t source; /* these two are hosts */
    uint32_t destination;
    int32_t qpn;
    int32_t source_id; /* what tells UD and TCP flows apart; otherwise 0 */
    uint32_t point;
    uint32_t connection; /* its index there */
    uint32_t number;     /* and its number there */
    uint32_t flow;
    uint8_t end;
    bool is_paired;     /* the point has the other direction too */
    uint8_t direction;  /* of the point's link */
    bool partial;       /* many of its packets went another way */
    bool is_unreliable; /* UC or UD, which send nothing again */
    bool is_stream;     /* TCP */
    bool is_sampled;    /* so it is partial too, and its counts are estimates */
    int64_t order;      /* lower is nearer to its source */
    uint64_t packets;   /* resends aside */
    uint64_t marks;
    uint64_t resent;
    uint64_t unseen;
    uint64_t missing; /* packets, of the losses before it */
    uint64_t damaged;
    uint64_t late;
    int64_t round_trip_ns; /* of its requests, or 0 */
    struct roce_trail trail;
    const struct roce_sample *back_samples; /* of the other direction */
    uint32_t back_sample_count;
    uint64_t samples;
};

/* One direction of a connection, along its whole path. Times are by the reference clock. */
struct flow {
    struct visit *visits; /* in the order that its packets pass them, the partial ones last */
    uint32_t visit_count;
    uint32_t path_length;      /* the visits that are not partial */
    const struct visit *owner; /* which its figures are from */
    struct flow *peer;         /* or NULL */
    uint32_t source;
    uint32_t destination;
    uint32_t number; /* of its connection in the fabric's snapshot */
    int32_t source_port;
    int16_t dscp;
    int16_t priority;
    int16_t routers;       /* on its path, or ROCE_UNKNOWN */
    bool is_near_cause;    /* it shares a switch with flows whose pauses spread */
    bool is_untimed;       /* its busy time is in doubt */
    bool is_seen_arriving; /* its figures are from its receiver's link */
    bool is_queued;
    bool is_bystander;
    uint32_t cause;  /* the serial of the one that it is put down to, or 0 */
    uint64_t losses; /* that are not yet explained */

    uint64_t requests; /* about as many packets as would be missed if they were lost */
    uint64_t wire_bytes;
    uint64_t resent_bytes;
    uint64_t marks;
    uint64_t cnps;
    uint64_t timeouts;
    int64_t first_ns;
    int64_t last_ns;
    int64_t busy_ns; /* with work under way; these four are 0 where they are not known */
    int64_t paused_ns;
    int64_t round_trip_ns;
    int64_t least_round_trip_ns;
    uint64_t message_bytes; /* the mean */
    struct roce_cost recovery;
    int64_t trouble_ns; /* when its first loss or timeout began, or 0 */
    roce_finding_set findings;
    const struct roce_digest *failure; /* it has used up its retries, or is about to; or NULL */
};

/* Packets that a flow lost between two of its stops. Stop 0 is its source, and its visits follow.
 */
struct loss {
    struct flow *flow;
    uint32_t from;
    uint32_t to;
    uint64_t count;
    bool is_explained;
};

/* How fast a link or a flow ran, by its samples. Rates are 0 where there are too few. */
struct pace {
    uint32_t samples;
    int64_t usual;
    int64_t top;
    int64_t speed; /* the Ethernet speed that it reached and never passed, or 0 */
    uint32_t percent_at_speed;
};
struct flow_list {
    struct flow **flows;
    uint32_t count;
};

struct host {
    struct roce_host_view view;
    struct flow_list sent;
    struct flow_list received;
    struct pace sending;
    struct pace receiving;
    uint32_t leaf; /* one host stands for all that are known to share a switch */
    int64_t last_sent_ns;
    int64_t sent_rate; /* these two by sum_of_rates() */
    int64_t received_rate;
    unsigned causes; /* a bit for each kind that names it */
    bool overflows;  /* the queue in front of it drops packets */
    bool is_reached;
};

/* The end of a point's link that a MAC address is on, if all packets come from it or go to it. */
struct station {
    uint64_t mac;
    uint32_t host; /* whose packets it sends without having routed them, or NONE */
    bool is_common;
};

struct site {
    struct roce_point_view *view;
    const struct roce_snapshot *snapshot;
    struct station stations[2];
    bool is_mixed;         /* it has the traffic of several links */
    uint32_t host;         /* or NONE */
    uint32_t *pausers;     /* for each row of pauses, the host that sent them or NONE */
    struct visit **visits; /* two places for each connection, which may be NULL */
    uint64_t gateway;      /* the MAC address of its host's router, or 0 */
    uint8_t outward;       /* the direction in which its host sends */
    struct pace paces[2];
    uint64_t owned_packets;
    roce_finding_set without_connection;
    int64_t anchor_ns; /* when its clock had the offset that the view gives */
};

struct model {
    struct roce_fabric *fabric;
    struct roce_snapshot *snapshot;
    struct roce_snapshot *merged; /* the same, with several points */
    struct site *sites;
    size_t site_count;
    struct roce_array hosts; /* struct host */
    struct table host_index;
    struct roce_array visits;
    struct roce_array flows;
    struct flow **lists;
    struct roce_array losses;
    struct roce_array causes; /* struct draft */
    uint32_t last_serial;
    roce_finding_set ignored;  /* which counters must not bring back */
    int64_t usual_speed;       /* of a host's link, or 0 */
    struct roce_array scratch; /* doubles */
    bool out_of_memory;
};

/* NOLINTBEGIN(bugprone-macro-parentheses): their arguments are declared */
#define FOR_EACH(type, it, array)                                                                  \
    for (type *it = (array).items, *it##_end = (array).count ? it + (array).count : it;            \
         it != it##_end; it++)

#define FOR_EACH_FLOW(it, list)                                                                    \
    for (struct flow **it##_at = (list).flows, *it;                                                \
         it##_at != (list).flows + (list).count && (it = *it##_at); it##_at++)
/* NOLINTEND(bugprone-macro-parentheses) */

static inline struct host *host_at(const struct model *model, uint32_t index)
{
    return (struct host *)model->hosts.items + index;
}

/* Zeroed, and never NULL for no items. Remembers a failure. */
static inline void *model_allocate(struct model *model, size_t count, size_t size)
{
    void *memory = calloc(count ? count : 1, size);

    model->out_of_memory |= !memory;
    return memory;
}

static inline void model_add(struct model *model, struct roce_array *array, const void *item,
                             size_t size)
{
    model->out_of_memory |= !roce_array_add(array, item, size);
}

static inline struct flow *flow_of(const struct model *model, const struct visit *visit)
{
    return (struct flow *)model->flows.items + visit->flow;
}

/* The other direction at the same point, or NULL. */
static inline const struct visit *visit_back(const struct model *model, const struct visit *visit)
{
    return model->sites[visit->point].visits[2 * visit->connection + !visit->end];
}

static inline void add_cost(struct roce_cost *sum, const struct roce_cost *more)
{
    sum->packets += more->packets;
    sum->resent_packets += more->resent_packets;
    sum->resent_bytes += more->resent_bytes;
    add_time(&sum->time_ns, ROCE_MAX(more->time_ns, 0));
}

/* From a point's clock to its reference's. */
int64_t common_time(const struct model *model, uint32_t point, int64_t time_ns);

/* visits.c: lists the hosts and visits, and what each point's traffic says of its link. */
void gather_visits(struct model *model);
/* The first gives NONE for a stranger, and the second adds it. */
uint32_t find_host(const struct model *model, const struct roce_address *address);
uint32_t host_of(struct model *model, const struct roce_address *address);
void count_for_hosts(struct model *model, const struct roce_connection *connection,
                     const uint32_t hosts[2]);
/* How many routers a packet with this hop limit has passed. */
int routers_passed(uint8_t hop_limit);

/* flows.c: brings the visits of one QP together, each in the order of its path. */
void sort_visits(struct model *model);
int compare_keys(const struct visit *a, const struct visit *b);

/* clocks.c */
void fit_clocks(struct model *model);
/* The times from one visit to the other of the packets that both sampled. Returns how many. */
struct passing {
    int64_t time_ns;
    int64_t delay_ns;
};
size_t match_samples(const struct roce_trail *from, const struct roce_trail *to,
                     struct passing *passings);

/* flows.c: joins visits into flows, and places the points and hosts. */
void trace_flows(struct model *model);

/* merge.c: one snapshot for several points. */
void merge_points(struct model *model);
/* For a point's digests in their order. `cursor` begins at 0. NULL if the visit was not kept. */
const struct visit *visit_of_digest(const struct model *model, uint32_t point,
                                    const struct roce_digest *digest, size_t *cursor);
/* storage.c. The first may change the digest's kind, and is false if another point knows better. */
bool weigh_slow_commands(const struct model *model, const struct visit *visit,
                         struct roce_digest *digest);
void settle_queue(const struct model *model, const struct flow *flow,
                  struct roce_storage_queue *queue);
/* totals.c */
void merge_totals(struct model *model);

/* measure.c: what each flow achieved and suffered, and the loads of links and hosts. */
void measure(struct model *model);

#define OWN_RATE  offsetof(struct roce_sample, own_rate)
#define FROM_RATE offsetof(struct roce_sample, from_rate)
#define TO_RATE   offsetof(struct roce_sample, to_rate)
/* The first adds one of those rates of each sample to model.scratch, and the second empties that.
 */
void add_rates(struct model *model, const struct visit *visit, size_t offset);
struct pace pace_of(struct roce_array *rates);
/* The Ethernet speed that a rate is within so many percent of, or 0. */
int64_t ethernet_speed_near(int64_t rate, unsigned percent);

/* causes.c */
void find_causes(struct model *model);
roce_finding_set signs_of_loss(void);

/* jobs.c: a rule among those for causes, which also lists the jobs. */
void find_jobs(struct model *model);
void free_jobs(struct roce_fabric *fabric);

/* hops.c */
void list_hops(struct model *model);
/* How much longer the usual packet took than the quickest, or ROCE_UNKNOWN. */
int64_t queueing_between(const struct model *model, const struct visit *from,
                         const struct visit *to);

#endif
