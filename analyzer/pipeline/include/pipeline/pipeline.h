/*
 * The one loop that takes frames from a source, through the engine, to whoever wants them. Each
 * thread carries a batch through all stages, and the batches take each stage in order, so no
 * result depends on the number of threads. worker.c shows a batch's way.
 *
 *     pipeline = roce_pipeline_new(&(struct roce_pipeline_options){
 *         .source = roce_files_source(reader), .engine = engine, .threads = 4});
 *     roce_pipeline_run(pipeline);
 *     roce_engine_finish(engine);
 */
#ifndef ROCE_PIPELINE_PIPELINE_H
#define ROCE_PIPELINE_PIPELINE_H

#include "capture/reader.h"
#include "engine/engine.h"
#include "points/router.h"

/* Only `take` is required. The first three are steps as in capture/reader.h. */
struct roce_pipeline_source {
    void *context;
    void (*preload)(void *context, struct roce_batch *batch, uint64_t serial);
    bool (*take)(void *context, struct roce_batch *batch);
    void (*complete)(void *context, struct roce_batch *batch);
    /* Called on another thread when the run is stopped, to end a `take` that waits. */
    void (*abandon)(void *context);
    bool is_paced; /* frames come as they happen, so threads should sleep at once when they wait */
};

/* For a reader that has not been read from. */
struct roce_pipeline_source roce_files_source(struct roce_reader *reader);

/* Both may be NULL. They run in the frames' order and one at a time, but on any of the threads. */
struct roce_pipeline_hooks {
    void *context;
    /* Has each frame decoded in full, which is slow. `verdict` is NULL without an engine. */
    void (*on_packet)(void *context, const struct roce_packet *packet,
                      const struct roce_verdict *verdict);
    /* After a batch's packets and events. False stops the run; batches under way still arrive. */
    bool (*on_batch)(void *context, const struct roce_batch *batch);
};

/*
 * For a stream that may hold several points, each with an engine. The first point's is the
 * pipeline's own. Within a batch, hooks and subscribers then get one point's frames after
 * another's.
 */
struct roce_pipeline_points {
    struct roce_router *router; /* NULL takes the stream for one point */
    /* Runs one at a time, on any thread. The engine stays the caller's. NULL if memory is short. */
    struct roce_engine *(*new_engine)(void *context, size_t point);
    void *context;
    bool is_filtered;
};

struct roce_pipeline_options {
    struct roce_pipeline_source source;
    struct roce_engine *engine; /* may be NULL; must have its subscribers, and not have been fed */
    struct roce_decode_options decode;
    unsigned threads; /* at most so many, the caller's included; 0 is 1 */
    struct roce_pipeline_hooks hooks;
    struct roce_pipeline_points points;
};

struct roce_pipeline;

/* NULL if memory is short. Free the pipeline before its engine. */
struct roce_pipeline *roce_pipeline_new(const struct roce_pipeline_options *options);
void roce_pipeline_free(struct roce_pipeline *pipeline);

/* Returns at the source's end, or when stopped, with no thread left. Call it once. */
void roce_pipeline_run(struct roce_pipeline *pipeline);

/*
 * Before a run, or in its place, for a caller that sets the pace, as one does that reads two
 * captures in step: the next batch, valid until the next read or run, or NULL at the end. The
 * engine learns of its interfaces, but the frames are left to the caller, and no hook is called.
 */
const struct roce_batch *roce_pipeline_read(struct roce_pipeline *pipeline);

/*
 * For hooks, or while nothing runs: the interfaces by their index, as of the latest batch that was
 * delivered or read, and how many frames they have dropped in all.
 */
const struct roce_interface *roce_pipeline_interfaces(const struct roce_pipeline *pipeline);
uint64_t roce_pipeline_drops(const struct roce_pipeline *pipeline);

/* For hooks and subscribers: the point whose frames are being delivered. */
size_t roce_pipeline_point(const struct roce_pipeline *pipeline);

/* What the interfaces that a point's frames came from say of it. Each may be 0. */
struct roce_point_facts {
    uint64_t speed;
    uint64_t drops; /* of an interface that several points share, only the first has them */
    int64_t stopped_ns;
};

/* These two are for times when nothing runs. A stream that is not divided is point 0. */
struct roce_point_facts roce_pipeline_facts(const struct roce_pipeline *pipeline, size_t point);
bool roce_pipeline_lost_frames(const struct roce_pipeline *pipeline); /* for want of memory */

/*
 * Finishes an engine at the time when its capture stopped, so that the silence before that counts.
 * Returns that time, or 0 if it is unknown or the clock's faults leave it in doubt.
 */
int64_t roce_finish_at_stop(struct roce_engine *engine, int64_t stopped_ns,
                            const struct roce_clock_faults *faults);

/*
 * Waits until the batches under way are delivered, and keeps further ones and other holders back
 * until the release. Any thread may hold the pipeline, and so may a source's `take`; hooks may not.
 */
void roce_pipeline_hold(struct roce_pipeline *pipeline);
void roce_pipeline_release(struct roce_pipeline *pipeline);

/* With a hold: as if a batch had brought this change. */
void roce_pipeline_change_interface(struct roce_pipeline *pipeline,
                                    const struct roce_interface *interface);

/*
 * With a hold: goes on with a new engine, which learns the interfaces but not their drops so far.
 * Other points' engines are given up, and asked for again. False, with nothing changed, if memory
 * is short.
 */
bool roce_pipeline_replace_engine(struct roce_pipeline *pipeline, struct roce_engine *engine);

#endif
