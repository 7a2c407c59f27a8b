/* A pipeline's life. */
#include <stdlib.h>
#include <string.h>

#include "base/macros.h"
#include "engine/events.h"
#include "state.h"

static void show_packet(void *context, const struct roce_event *event)
{
    struct roce_pipeline *pipeline = context;
    const struct roce_verdict *verdict = event->packet.verdict;
    const struct roce_pipeline_hooks *hooks = &pipeline->options.hooks;
    struct roce_packet *packet = pipeline->next_packet++;

    roce_verdict_apply(verdict, packet);
    hooks->on_packet(hooks->context, packet, verdict);
}

bool roce_pipeline_subscribe(struct roce_pipeline *pipeline, struct roce_engine *engine)
{
    const struct roce_subscriber packets = {ROCE_EVENT_BIT(ROCE_EVENT_PACKET), show_packet,
                                            pipeline};

    return !pipeline->options.hooks.on_packet || roce_engine_subscribe(engine, &packets);
}

/* Gives each worker a batch of this engine's, or changes nothing. */
static bool attach(struct roce_pipeline *pipeline, struct roce_engine *engine)
{
    struct roce_engine_batch *batches[ROCE_MAX_THREADS] = {0};
    bool attached = roce_pipeline_subscribe(pipeline, engine);

    for (unsigned i = 0; attached && i < pipeline->worker_count; i++) {
        batches[i] = roce_engine_batch_new(engine);
        attached = batches[i] != NULL;
    }
    for (unsigned i = 0; i < pipeline->worker_count; i++) {
        struct roce_engine_batch **own = &pipeline->workers[i].analysis;
        struct roce_engine_batch *unwanted = attached ? *own : batches[i];

        if (attached)
            *own = batches[i];
        if (unwanted)
            roce_engine_batch_free(unwanted);
    }
    if (attached)
        pipeline->options.engine = engine;
    return attached;
}

/* Most of this is never touched, so only what has to be is cleared. */
static bool equip_for_points(struct roce_pipeline *pipeline)
{
    pipeline->shares = calloc(1, sizeof *pipeline->shares);
    for (unsigned i = 0; i < pipeline->worker_count; i++) {
        struct roce_division *division = malloc(sizeof *division);

        if (!division)
            return false;
        memset(division->analyses, 0, sizeof division->analyses);
        pipeline->workers[i].division = division;
    }
    return pipeline->shares != NULL;
}

static bool equip(struct roce_pipeline *pipeline)
{
    if (pipeline->options.points.router && !equip_for_points(pipeline))
        return false;
    for (unsigned i = 0; i < pipeline->worker_count; i++) {
        struct roce_worker *worker = &pipeline->workers[i];

        worker->pipeline = pipeline;
        worker->batch = roce_batch_new();
        if (pipeline->options.hooks.on_packet)
            worker->packets = malloc(ROCE_BATCH_FRAMES * sizeof *worker->packets);
        if (!worker->batch || (pipeline->options.hooks.on_packet && !worker->packets))
            return false;
    }
    return !pipeline->options.engine || attach(pipeline, pipeline->options.engine);
}

struct roce_pipeline *roce_pipeline_new(const struct roce_pipeline_options *options)
{
    struct roce_pipeline *pipeline =
        aligned_alloc(_Alignof(struct roce_pipeline), sizeof *pipeline);
    unsigned threads = ROCE_MIN(ROCE_MAX(options->threads, 1), ROCE_MAX_THREADS);

    if (!pipeline)
        return NULL;
    memset(pipeline, 0, sizeof *pipeline);
    pipeline->options = *options;
    pipeline->worker_count = threads;
    pipeline->started = 1;
    pipeline->gate = ROCE_GATE_INITIALIZER;
    /* With more threads than cores, one that spins may keep the very one that it waits for out. */
    pipeline->turns.spins =
        threads > 1 && !options->source.is_paced && threads <= roce_usable_cores();
    if (equip(pipeline))
        return pipeline;
    roce_pipeline_free(pipeline);
    return NULL;
}

void roce_pipeline_free(struct roce_pipeline *pipeline)
{
    if (!pipeline)
        return;
    roce_shares_clear(pipeline);
    free(pipeline->shares);
    for (unsigned i = 0; i < pipeline->worker_count; i++) {
        struct roce_worker *worker = &pipeline->workers[i];

        if (worker->analysis)
            roce_engine_batch_free(worker->analysis);
        roce_batch_free(worker->batch);
        free(worker->packets);
        free(worker->division);
    }
    free(pipeline);
}

void roce_pipeline_run(struct roce_pipeline *pipeline)
{
    roce_batch_release(pipeline->workers[0].batch);
    roce_worker_run(&pipeline->workers[0]);
    for (unsigned i = 1; i < pipeline->started; i++)
        pthread_join(pipeline->threads[i], NULL);
}

const struct roce_batch *roce_pipeline_read(struct roce_pipeline *pipeline)
{
    const struct roce_pipeline_source *source = &pipeline->options.source;
    struct roce_batch *batch = pipeline->workers[0].batch;

    pipeline->ended = pipeline->ended || !source->take(source->context, batch);
    if (pipeline->ended)
        return NULL;
    pipeline->batches_read++;
    if (batch->count)
        pipeline->last_ns[0] = batch->frames[batch->count - 1].time_ns;
    if (source->complete)
        source->complete(source->context, batch);
    for (size_t i = 0; i < batch->changed_interface_count; i++)
        roce_pipeline_change_interface(pipeline, &batch->changed_interfaces[i]);
    return batch;
}

void roce_pipeline_hold(struct roce_pipeline *pipeline)
{
    roce_gate_hold(&pipeline->gate);
}

void roce_pipeline_release(struct roce_pipeline *pipeline)
{
    roce_gate_release(&pipeline->gate);
}

bool roce_pipeline_replace_engine(struct roce_pipeline *pipeline, struct roce_engine *engine)
{
    if (!attach(pipeline, engine))
        return false;
    roce_shares_clear(pipeline);
    memset(pipeline->last_ns, 0, sizeof pipeline->last_ns);
    pipeline->told.drops = 0;
    roce_interfaces_update(&pipeline->told, pipeline->told.all, pipeline->told.count, engine);
    return true;
}

void roce_pipeline_change_interface(struct roce_pipeline *pipeline,
                                    const struct roce_interface *interface)
{
    if (pipeline->options.points.router)
        roce_router_learn(pipeline->options.points.router, interface);
    roce_shares_update(pipeline, interface, 1, NULL);
    roce_interfaces_update(&pipeline->delivered, interface, 1, NULL);
}

const struct roce_interface *roce_pipeline_interfaces(const struct roce_pipeline *pipeline)
{
    return pipeline->delivered.all;
}

uint64_t roce_pipeline_drops(const struct roce_pipeline *pipeline)
{
    return pipeline->delivered.drops;
}

size_t roce_pipeline_point(const struct roce_pipeline *pipeline)
{
    return pipeline->point;
}

bool roce_pipeline_lost_frames(const struct roce_pipeline *pipeline)
{
    return pipeline->lost_frames;
}

int64_t roce_finish_at_stop(struct roce_engine *engine, int64_t stopped_ns,
                            const struct roce_clock_faults *faults)
{
    const struct roce_clock_fault *of = faults->of;

    if (of[ROCE_CLOCK_OFFSET].count || of[ROCE_CLOCK_STEP].count || of[ROCE_CLOCK_STRAY].count)
        stopped_ns = 0;
    if (stopped_ns)
        roce_engine_advance(engine, stopped_ns);
    roce_engine_finish(engine);
    return stopped_ns;
}
