/* What a pipeline's threads share. */
#ifndef ROCE_PIPELINE_STATE_H
#define ROCE_PIPELINE_STATE_H

#include "gate.h"
#include "interfaces.h"
#include "pipeline/pipeline.h"
#include "turns.h"

/* One thread, and the batch that it carries. */
struct roce_worker {
    _Alignas(ROCE_CACHE_LINE) struct roce_pipeline *pipeline;
    pthread_t thread;
    uint64_t ticket;
    struct roce_batch *batch;
    struct roce_engine_batch *analysis; /* NULL without an engine */
    struct roce_packet *packets;        /* NULL without a hook for them */
};

struct roce_pipeline {
    struct roce_turns turns;
    struct roce_worker workers[ROCE_MAX_THREADS]; /* the first is the caller's thread */
    unsigned worker_count;
    struct roce_pipeline_options options;
    uint64_t batches_read; /* before the run */

    _Atomic uint64_t tickets;
    atomic_bool stopping;
    struct roce_gate gate;

    /* For whoever has the turn to take a batch. */
    unsigned started; /* workers */
    bool ended;

    /* For whoever has the turn to follow the links. */
    struct roce_interfaces told; /* to the engine */
    /* By ticket, for any thread that is past that turn itself. */
    struct roce_engine_batch *analyses[ROCE_MAX_THREADS];

    /* For whoever has the turn to deliver. */
    struct roce_packet *next_packet;
    struct roce_interfaces delivered;
};

/* Carries batches until the run ends. */
void roce_worker_run(struct roce_worker *worker);

#endif
