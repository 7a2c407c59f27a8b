/* What the rules for causes share. A rule drafts a cause, blames flows on it, and adds it. */
#ifndef FABRIC_BLAME_H
#define FABRIC_BLAME_H

#include "model.h"

struct draft {
    struct roce_cause cause;
    uint32_t serial;                       /* as in flow.cause */
    int64_t costs[ROCE_CAUSE_CONNECTIONS]; /* of the connections that it lists */
    bool is_short;                         /* only the links at its two points lie in its stretch */
};

/* blame.c */
struct draft draft_cause(struct model *model, enum roce_cause_kind kind,
                         enum roce_severity severity);
void name_host(const struct model *model, struct draft *draft, uint32_t host);
void name_point(struct draft *draft, uint32_t point);
/* Puts the flow down to the cause, with the time that it lost. `since_ns` may be 0. */
void blame(const struct model *model, struct draft *draft, struct flow *flow, int64_t lost_ns,
           int64_t since_ns);
/* The same for the flows that only share a way with those that are blamed already. */
void blame_bystanders(const struct model *model, struct draft *draft);
void list_host(struct roce_host_list *list, const struct roce_address *address);
/* Says to capture at the host, if that has no point. */
void want_capture(const struct model *model, struct draft *draft, uint32_t host);
void explain(struct draft *draft, const char *finding_id);
void add_cause(struct model *model, const struct draft *draft);
bool has_cause(const struct model *model, enum roce_cause_kind kind, uint32_t host);

static inline bool is_bulk(const struct flow *flow)
{
    return flow->wire_bytes >= BULK_BYTES && flow->busy_ns > 0;
}

/* While it had work under way. */
static inline int64_t rate_of(const struct flow *flow)
{
    return flow->busy_ns > 0 ? roce_rate(flow->wire_bytes, flow->busy_ns) : 0;
}

/* The time that it would have saved at this rate. */
static inline int64_t time_below(const struct flow *flow, int64_t rate)
{
    double share = rate > 0 ? (double)rate_of(flow) / (double)rate : 1;

    return share < 1 ? (int64_t)((double)flow->busy_ns * (1 - share)) : 0;
}

static inline bool reaches(double part, double whole, unsigned percent)
{
    return part * 100 >= whole * percent;
}

static inline bool is_marked(const struct flow *flow)
{
    return flow->cnps >= LEAST_CNPS ||
           (flow->marks >= LEAST_CNPS && flow->marks * 1000 >= flow->requests * MARKED_PER_MILLE);
}

static inline bool is_paused(const struct flow *flow)
{
    return flow->paused_ns > 0 &&
           reaches((double)flow->paused_ns, (double)flow->busy_ns, COSTLY_PERCENT);
}

/* The rates of the bulk flows, as if they were all at work at once. */
int64_t sum_of_rates(struct flow_list flows);
/* Of the host's link, or else the best guess; or 0. */
int64_t speed_of(const struct model *model, const struct host *host);

/*
 * The links that a flow passes. The stops are as in struct loss, and a host's own point is the same
 * link as the host.
 */
struct link {
    bool is_host;
    uint32_t index;    /* of the host or the point */
    uint8_t direction; /* for a host, 1 is to it */
};
struct link link_at(const struct model *model, const struct flow *flow, uint32_t stop);
/* A number for each link and direction, below link_count(). */
size_t link_number(const struct model *model, struct link link);
size_t link_count(const struct model *model);
/* Whether there may be links between two stops that no point is on. */
bool is_long(const struct model *model, const struct flow *flow, uint32_t from, uint32_t to);
/* The point at a stop, or ROCE_NO_POINT. */
uint32_t point_at(const struct model *model, const struct flow *flow, uint32_t stop);

/* The rules, in the order in which they run. A flow goes to the first that accounts for it. */
void find_pause_origins(struct model *model); /* pauses.c */
void place_losses(struct model *model);       /* losses.c */
void find_lossy_places(struct model *model);  /* lossy.c */
void find_dead_hosts(struct model *model);    /* dead.c */
void find_dead_links(struct model *model);
void find_slow_hosts(struct model *model); /* crowding.c */
void find_deaf_senders(struct model *model);
void find_incasts(struct model *model);
void find_slow_paths(struct model *model); /* slow_paths.c */

/* causes.c: the findings that a warning or an error accounts for. */
roce_finding_set explained(const struct model *model);

/* pauses.c */
void explain_pauses(struct draft *draft);
int64_t working_time(struct flow_list flows);

/* crowding.c */
bool is_incast(const struct model *model, const struct host *host);
bool congestion_is_free(const struct model *model);

#endif
