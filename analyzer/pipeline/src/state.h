/* What a pipeline's threads share. */
#ifndef ROCE_PIPELINE_STATE_H
#define ROCE_PIPELINE_STATE_H

#include "gate.h"
#include "interfaces.h"
#include "pipeline/pipeline.h"
#include "turns.h"

/* The frames of a batch that go to one engine. */
struct roce_part {
    struct roce_engine_batch *analysis;
    size_t point;
    int64_t last_ns; /* 0 without a frame */
    bool has_followed_links;
};

/* What a worker needs to divide its batch among points. */
struct roce_division {
    struct roce_engine_batch *analyses[ROCE_STREAM_POINTS]; /* made when first needed */
    struct roce_part parts[ROCE_STREAM_POINTS];
    struct roce_routing labels;
};

#define ROCE_WORD_BITS 64

/* Which interfaces and engine each point has. */
struct roce_shares {
    /* For whoever has the turn to place a batch. */
    size_t engine_count;
    struct roce_engine *engines[ROCE_STREAM_POINTS]; /* NULL where memory was short */

    /* For whoever has the turn to follow the links. */
    size_t told_count;
    uint64_t uses[ROCE_STREAM_POINTS][ROCE_MAX_INTERFACES / ROCE_WORD_BITS];
    uint16_t first_users[ROCE_MAX_INTERFACES]; /* points, from 1 */
};

/* A batch, and all that a thread needs to carry it. Threads may trade workers among the shards. */
struct roce_worker {
    _Alignas(ROCE_CACHE_LINE) struct roce_pipeline *pipeline;
    uint64_t ticket;
    struct roce_batch *batch;
    struct roce_engine_batch *analysis; /* NULL without an engine */
    struct roce_packet *packets;        /* NULL without a hook for them */
    struct roce_division *division;     /* NULL without a router */
    bool is_routed;                     /* its batch */
    struct roce_part *parts;            /* `whole`, or the division's */
    size_t part_count;
    struct roce_part whole;
};

struct roce_pipeline {
    struct roce_turns turns;
    struct roce_worker workers[ROCE_MAX_THREADS];
    pthread_t threads[ROCE_MAX_THREADS]; /* the first is the caller's, and is not kept */
    unsigned worker_count;
    struct roce_pipeline_options options;
    uint64_t batches_read; /* before the run */

    _Atomic uint64_t tickets;
    atomic_bool stopping;
    struct roce_gate gate;
    struct roce_shares *shares; /* NULL without a router */
    atomic_bool lost_frames;

    /* For whoever has the turn to take a batch. */
    unsigned started; /* threads */
    bool ended;
    bool is_routing;

    /* For whoever has the turn to follow the links. */
    struct roce_interfaces told; /* to the engine */
    /* By ticket, for any thread that is past that turn itself. */
    struct roce_worker *carriers[ROCE_MAX_THREADS];

    /* For whoever has the turn to deliver. */
    struct roce_packet *next_packet;
    struct roce_interfaces delivered;
    size_t point;
    int64_t last_ns[ROCE_STREAM_POINTS];
};

/* Has the engine's packets shown to the hook for them, if there is one. */
bool roce_pipeline_subscribe(struct roce_pipeline *pipeline, struct roce_engine *engine);

/* shares.c. In the turn to place a batch, and then in no turn. */
void roce_shares_add_engines(struct roce_pipeline *pipeline, size_t point_count);
void roce_shares_prepare(struct roce_worker *worker);

/* In the turn to follow the links: tells the engines. `labels` may be NULL. */
void roce_shares_update(struct roce_pipeline *pipeline, const struct roce_interface *changed,
                        size_t count, const struct roce_routing *labels);

/* Gives up the points' engines. */
void roce_shares_clear(struct roce_pipeline *pipeline);

/* Carries batches until the run ends. */
void roce_worker_run(struct roce_worker *worker);

#endif
