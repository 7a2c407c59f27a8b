/* All that is known of one capture point: its links, its shards, and what they have merged into. */
#ifndef RESULT_POINT_H
#define RESULT_POINT_H

#include <stdatomic.h>

#include "flow/flows.h"
#include "link/links.h"
#include "result/digests.h"
#include "result/finding_table.h"
#include "result/numbering.h"

#define MAX_SUBSCRIBERS 8

struct point {
    struct roce_engine_options options;
    struct roce_capture_counts capture; /* less what the links and shards hold */
    struct other_counts others;         /* likewise */
    struct prepared rest; /* the time and the last frame, for steps without a packet */
    struct links links;
    _Atomic uint64_t sampled_from; /* the frame that showed a sampled mirror, for delivering */
    struct shard link_shard;       /* by which the link stage posts its events */

    /* Delivering events keeps these. */
    struct numbering numbering;
    struct finding_table findings;
    struct digests digests;
    size_t subscriber_count;
    struct roce_subscriber subscribers[MAX_SUBSCRIBERS];

    struct flows *shards[ROCE_SHARDS];
};

/* deliver.c: where every event ends up, in the order of the frames. This is a struct outlet's. */
void point_deliver(void *context, const struct roce_event *event);
void point_tell_subscribers(const struct point *point, const struct roce_event *event);

/* eviction.c. These take all shards, which must be at rest or on the calling thread. */
uint32_t point_connections(const struct point *point);
void point_make_room(void *context);
void point_evict_idle(struct point *point, int64_t before_ns);

/* view.c. `leader` is the half that leads its connection. Leaves out the number and findings. */
void point_view_connection(const struct point *point, const struct half *leader,
                           struct roce_connection *connection);
void add_connection_to_totals(const struct point *point, const struct half *leader,
                              struct roce_totals *totals);

/* A review that begins with what the half's connection is marked with. */
struct review review_of(const struct half *half, struct outlet outlet);

/* snapshot.c. NULL if memory is short. */
struct roce_snapshot *point_snapshot(const struct point *point, enum roce_snapshot_mode mode);

/* Whether all that it has of RDMA is samples. */
static inline bool point_is_sampled(const struct point *point)
{
    return point->links.timeline.sample_rate ||
           (point->links.agents.has_rdma && !point->capture.rdma_packets);
}

static inline struct half *point_half(const struct point *point, roce_flow flow)
{
    return flows_half_of(point->shards[flow_shard(flow) % ROCE_SHARDS], flow);
}

#endif
