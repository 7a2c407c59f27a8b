/* A batch's way through the pipeline. Its frames stay in one core's cache from first to last. */
#include "state.h"

_Static_assert(ROCE_BATCH_FRAMES <= ROCE_ENGINE_BATCH_MAX, "the engine must take any batch");

/* scripts/bench tells work that runs in parallel by the names of these functions in call stacks. */
#define PARALLEL __attribute__((noinline))

#define FOR_EACH_PART(part, worker)                                                                \
    for (struct roce_part * (part) = (worker)->parts;                                              \
         (part) < (worker)->parts + (worker)->part_count; (part)++)

static void await_turn(struct roce_worker *worker, enum roce_stage stage)
{
    roce_turn_await(&worker->pipeline->turns, (struct roce_turn){worker->ticket, stage});
}

static void pass_turn(struct roce_worker *worker, unsigned stage)
{
    roce_turn_pass(&worker->pipeline->turns, (struct roce_turn){worker->ticket, stage});
}

static void *run_thread(void *worker)
{
    roce_worker_run(worker);
    return NULL;
}

/* One more thread for each batch after the first, so that a small capture needs none. */
static void add_thread(struct roce_pipeline *pipeline)
{
    if (pipeline->started == pipeline->worker_count)
        return;
    struct roce_worker *next = &pipeline->workers[pipeline->started];

    pipeline->started +=
        roce_thread_start(&pipeline->threads[pipeline->started], run_thread, next) == 0;
}

static void glance(struct roce_worker *worker)
{
    struct roce_pipeline *pipeline = worker->pipeline;
    struct roce_router *router = pipeline->options.points.router;

    worker->is_routed = router && roce_router_glance(router, worker->batch);
    if (worker->is_routed && !pipeline->is_routing)
        roce_turn_begin(&pipeline->turns, (struct roce_turn){worker->ticket, ROCE_STAGE_PLACE});
    pipeline->is_routing = worker->is_routed;
}

/* Batches enter the gate in their order, so those inside never wait for one that is kept out. */
static bool take_batch(struct roce_worker *worker)
{
    struct roce_pipeline *pipeline = worker->pipeline;
    const struct roce_pipeline_source *source = &pipeline->options.source;

    worker->ticket = pipeline->tickets++;
    if (source->preload)
        source->preload(source->context, worker->batch, pipeline->batches_read + worker->ticket);

    await_turn(worker, ROCE_STAGE_TAKE);
    bool taken =
        !pipeline->ended && !pipeline->stopping && source->take(source->context, worker->batch);

    pipeline->ended = !taken;
    if (taken && worker->ticket > 0)
        add_thread(pipeline);
    if (taken) {
        roce_gate_enter(&pipeline->gate);
        glance(worker);
    }
    pass_turn(worker, ROCE_STAGE_TAKE);
    return taken;
}

/* Returns the frames, with each point's together. */
static const struct roce_frame *route(struct roce_worker *worker)
{
    struct roce_router *router = worker->pipeline->options.points.router;
    struct roce_routing *labels = &worker->division->labels;

    roce_router_label(router, worker->batch, labels);
    await_turn(worker, ROCE_STAGE_PLACE);
    roce_router_place(router, worker->batch, labels);
    roce_shares_add_engines(worker->pipeline, labels->point_count);
    pass_turn(worker, ROCE_STAGE_PLACE);
    roce_routing_sort(labels, worker->batch);
    return labels->frames;
}

static void prepare_whole(struct roce_worker *worker)
{
    const struct roce_batch *batch = worker->batch;

    roce_engine_prepare(worker->analysis, &worker->pipeline->options.decode, batch->frames,
                        batch->count);
    worker->whole = (struct roce_part){
        worker->analysis, .last_ns = batch->count ? batch->frames[batch->count - 1].time_ns : 0};
    worker->parts = &worker->whole;
    worker->part_count = 1;
}

PARALLEL static void prepare_batch(struct roce_worker *worker)
{
    const struct roce_pipeline_options *options = &worker->pipeline->options;
    const struct roce_batch *batch = worker->batch;

    if (options->source.complete)
        options->source.complete(options->source.context, worker->batch);

    const struct roce_frame *frames = worker->is_routed ? route(worker) : batch->frames;
    const bool is_divided = worker->is_routed && worker->division->labels.point_count > 1;

    worker->part_count = 0;
    if (worker->analysis && !is_divided)
        prepare_whole(worker);
    if (is_divided)
        roce_shares_prepare(worker);
    for (size_t i = 0; worker->packets && i < batch->count; i++)
        roce_decode(&options->decode, &frames[i], &worker->packets[i]);
}

/* False if the batch has to be analysed alone. Then it keeps its turn, so that no other follows. */
static bool follow_links(struct roce_worker *worker)
{
    struct roce_pipeline *pipeline = worker->pipeline;
    const struct roce_batch *batch = worker->batch;

    await_turn(worker, ROCE_STAGE_LINKS);
    roce_shares_update(pipeline, batch->changed_interfaces, batch->changed_interface_count,
                       worker->is_routed ? &worker->division->labels : NULL);
    FOR_EACH_PART(part, worker)
    {
        part->has_followed_links = roce_engine_follow_links(part->analysis);
        if (!part->has_followed_links)
            return false;
    }
    pipeline->carriers[worker->ticket % ROCE_MAX_THREADS] = worker;
    pass_turn(worker, ROCE_STAGE_LINKS);
    return true;
}

/*
 * Takes the shards in whichever order the batch before lets go of them, and helps it along. Returns
 * the worker whose batch this thread is to deliver.
 */
PARALLEL static struct roce_worker *analyse_shards(const struct roce_worker *worker)
{
    struct roce_pipeline *pipeline = worker->pipeline;
    uint64_t ticket = worker->ticket;

    for (struct roce_turn turn; roce_turn_await_shard(&pipeline->turns, &ticket, &turn);) {
        FOR_EACH_PART(part, pipeline->carriers[turn.ticket % ROCE_MAX_THREADS])
        roce_engine_analyse(part->analysis, turn.stage);
        roce_turn_pass_shard(&pipeline->turns, &ticket, turn);
    }
    return pipeline->carriers[ticket % ROCE_MAX_THREADS];
}

static void turn_to(struct roce_pipeline *pipeline, const struct roce_part *part)
{
    pipeline->point = part->point;
    if (part->last_ns)
        pipeline->last_ns[part->point] = part->last_ns;
}

/* With the turn to deliver, so all earlier batches are done. */
static void analyse_alone(struct roce_worker *worker)
{
    FOR_EACH_PART(part, worker)
    {
        turn_to(worker->pipeline, part);
        for (unsigned shard = 0; part->has_followed_links && shard < ROCE_SHARDS; shard++)
            roce_engine_analyse(part->analysis, shard);
        (part->has_followed_links ? roce_engine_deliver : roce_engine_feed_alone)(part->analysis);
    }
    for (unsigned shard = 0; shard < ROCE_SHARDS; shard++)
        pass_turn(worker, shard);
    pass_turn(worker, ROCE_STAGE_LINKS);
}

static void show_packets(struct roce_worker *worker)
{
    const struct roce_pipeline_hooks *hooks = &worker->pipeline->options.hooks;

    for (size_t i = 0; worker->packets && i < worker->batch->count; i++)
        hooks->on_packet(hooks->context, &worker->packets[i], NULL);
}

static void stop(struct roce_pipeline *pipeline)
{
    const struct roce_pipeline_source *source = &pipeline->options.source;

    pipeline->stopping = true;
    if (source->abandon)
        source->abandon(source->context);
}

/* `hand_over` sends the batch's packets and events on their way. */
static void deliver(struct roce_worker *worker, void (*hand_over)(struct roce_worker *))
{
    struct roce_pipeline *pipeline = worker->pipeline;
    const struct roce_pipeline_hooks *hooks = &pipeline->options.hooks;
    const struct roce_batch *batch = worker->batch;

    await_turn(worker, ROCE_STAGE_DELIVER);
    roce_interfaces_update(&pipeline->delivered, batch->changed_interfaces,
                           batch->changed_interface_count, NULL);
    pipeline->next_packet = worker->packets;
    hand_over(worker);
    if (hooks->on_batch && !hooks->on_batch(hooks->context, batch))
        stop(pipeline);
    pass_turn(worker, ROCE_STAGE_DELIVER);
}

static void send_events(struct roce_worker *worker)
{
    FOR_EACH_PART(part, worker)
    {
        turn_to(worker->pipeline, part);
        roce_engine_deliver(part->analysis);
    }
}

void roce_worker_run(struct roce_worker *worker)
{
    while (take_batch(worker)) {
        prepare_batch(worker);
        if (!worker->analysis) {
            deliver(worker, show_packets);
        } else if (follow_links(worker)) {
            worker = analyse_shards(worker);
            deliver(worker, send_events);
        } else {
            deliver(worker, analyse_alone);
        }
        roce_batch_release(worker->batch);
        roce_gate_leave(&worker->pipeline->gate);
    }
}
