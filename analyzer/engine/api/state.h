/* An engine is one capture point, and the batches that are on their way through it. */
#ifndef API_STATE_H
#define API_STATE_H

#include <stdatomic.h>

#include "engine/batch.h"
#include "flow/prepare.h"
#include "result/point.h"

/* The last frames that the link stage saw, as in struct passages. */
struct last_passages {
    uint16_t lengths[PASSAGES_KEPT];
    uint16_t stations[2][PASSAGES_KEPT];
    int64_t times_ns[PASSAGES_KEPT];
};

struct roce_engine {
    struct point point;
    uint32_t wanted; /* the kinds of event that subscribers have asked for */
    /* No more connections than this can exist once the batches under way are analysed. */
    _Atomic int64_t connections_at_most;

    struct last_passages passages;
    struct roce_engine_batch *single; /* for roce_engine_feed() */
};

/* The events of one stage and one batch, which wait for their turn to be delivered. */
struct outbox {
    struct roce_engine_batch *batch;
    const struct shard *shard;
    struct roce_array events; /* struct posted */
    struct roce_array raised; /* for the events that are occurrences, in their order */
    size_t delivered;
    size_t raised_delivered;
    int64_t new_connections;
};

#define LINK_OUTBOX ROCE_SHARDS

struct roce_engine_batch {
    struct roce_engine *engine;
    struct packet_source source;
    size_t count;
    struct roce_capture_counts counts;
    uint8_t *has_events; /* by frame */
    struct outbox outboxes[ROCE_SHARDS + 1];
    struct timeline timeline; /* as it was before the first frame */
    struct roce_array changes;
    struct sorted_frames sorted;
};

/* batch.c */
struct roce_engine_batch *batch_new(struct roce_engine *engine, size_t capacity);
/* Runs a prepared batch through all stages one frame at a time, so that it may evict. */
void batch_feed_in_order(struct roce_engine_batch *batch);
void batch_clear_verdicts(struct roce_engine_batch *batch);

/* samples.c. The first gives the change that makes the capture a sample, or all zeros. */
struct timeline_change batch_probe(const struct roce_engine_batch *batch);
/* Makes that change, once, if it holds for the frame. */
void batch_apply_probe(struct roce_engine_batch *batch, struct timeline_change *change,
                       uint64_t frame);
/* Needs all shards. */
void batch_take_sflow(struct roce_engine_batch *batch, const struct roce_packet *packet);

static inline void engine_recount(struct roce_engine *engine)
{
    atomic_store_explicit(&engine->connections_at_most, point_connections(&engine->point),
                          memory_order_relaxed);
}

#endif
