/* Order, holds and stops, with a source of many tiny batches so that the threads jostle. */
#include <criterion/criterion.h>

#include "base/macros.h"
#include "engine/snapshot.h"
#include "pipeline/pipeline.h"
#include "pipeline/threads.h"
#include "storage.h"

#define BATCHES 3000

struct rig {
    struct roce_engine *engine;
    struct roce_pipeline *pipeline;
    uint64_t stop_after; /* batches; 0 for never */
    atomic_bool abandoned;

    uint64_t batches_taken;
    uint64_t frames_taken;

    uint64_t batches_seen;
    uint64_t frames_seen;
    uint64_t faults;
};

/* Batch N has N % 4 frames, and says that N frames have been dropped so far. */
static bool take(void *context, struct roce_batch *batch)
{
    static const uint8_t bytes[60];
    struct rig *rig = context;
    struct roce_batch_storage *storage = roce_batch_storage(batch);

    if (rig->batches_taken == BATCHES)
        return false;
    batch->count = ++rig->batches_taken % 4;
    for (size_t i = 0; i < batch->count; i++)
        storage->frames[i] = (struct roce_frame){
            bytes, 1, ++rig->frames_taken, sizeof bytes, sizeof bytes, ROCE_LINK_ETHERNET, 0};
    storage->interfaces[0] = (struct roce_interface){.drops = rig->batches_taken};
    batch->changed_interface_count = 1;
    return true;
}

static void abandon(void *rig)
{
    ((struct rig *)rig)->abandoned = true;
}

static void on_packet(void *context, const struct roce_packet *packet,
                      const struct roce_verdict *verdict)
{
    struct rig *rig = context;

    rig->faults += packet->frame.number != ++rig->frames_seen || !verdict != !rig->engine;
}

static bool on_batch(void *context, const struct roce_batch *batch)
{
    struct rig *rig = context;

    rig->batches_seen++;
    rig->faults += batch->count != rig->batches_seen % 4;
    rig->faults += roce_pipeline_interfaces(rig->pipeline)[0].drops != rig->batches_seen;
    return rig->batches_seen != rig->stop_after;
}

static struct roce_engine *new_engine(void)
{
    struct roce_engine_options options;

    roce_engine_default_options(&options);
    return roce_engine_create(&options);
}

static void set_up(struct rig *rig, struct roce_engine *engine, unsigned threads)
{
    *rig = (struct rig){.engine = engine};
    rig->pipeline = roce_pipeline_new(&(struct roce_pipeline_options){
        .source = {rig, .take = take, .abandon = abandon},
        .engine = engine,
        .threads = threads,
        .hooks = {rig, on_packet, on_batch},
    });
    cr_assert_not_null(rig->pipeline);
}

static void tear_down(struct rig *rig)
{
    roce_pipeline_free(rig->pipeline);
    if (rig->engine)
        roce_engine_destroy(rig->engine);
    cr_assert_eq(rig->faults, 0);
    cr_assert(rig->batches_seen == rig->batches_taken && rig->frames_seen == rig->frames_taken);
}

static void assert_engine_has(const struct rig *rig, uint64_t packets, uint64_t drops)
{
    struct roce_snapshot *snapshot = roce_snapshot_take(rig->engine, ROCE_SNAPSHOT_BORROW);

    cr_assert_eq(snapshot->capture.packets, packets);
    cr_assert_eq(snapshot->capture.dropped_packets, drops);
    roce_snapshot_free(snapshot);
}

Test(pipeline, everything_arrives_in_order_with_an_engine_or_without)
{
    static const unsigned threads[] = {1, 2, 7, ROCE_MAX_THREADS};
    struct rig rig;

    for (size_t i = 0; i < 2 * ROCE_COUNT(threads); i++) {
        set_up(&rig, i % 2 ? new_engine() : NULL, threads[i / 2]);
        roce_pipeline_run(rig.pipeline);
        cr_assert_eq(rig.batches_seen, BATCHES);
        if (rig.engine)
            assert_engine_has(&rig, rig.frames_taken, BATCHES);
        tear_down(&rig);
    }
}

Test(pipeline, a_stop_loses_no_batch_that_was_taken)
{
    struct rig rig;

    set_up(&rig, new_engine(), 8);
    rig.stop_after = 100;
    roce_pipeline_run(rig.pipeline);
    cr_assert(rig.abandoned && rig.batches_seen >= 100 && rig.batches_seen < 100 + 8);
    assert_engine_has(&rig, rig.frames_taken, rig.batches_taken);
    tear_down(&rig);
}

Test(pipeline, a_run_goes_on_where_reads_left_off)
{
    struct rig rig;

    set_up(&rig, new_engine(), 3);
    for (; rig.batches_seen < 5; rig.batches_seen++)
        rig.frames_seen += roce_pipeline_read(rig.pipeline)->count;
    const uint64_t left_to_the_caller = rig.frames_seen;

    assert_engine_has(&rig, 0, 5);
    roce_pipeline_run(rig.pipeline);
    assert_engine_has(&rig, rig.frames_taken - left_to_the_caller, BATCHES);
    cr_assert_null(roce_pipeline_read(rig.pipeline));
    tear_down(&rig);
}

static void *run(void *pipeline)
{
    roce_pipeline_run(pipeline);
    return NULL;
}

Test(pipeline, a_holder_finds_the_engine_at_rest_and_may_replace_it)
{
    struct rig rig;
    pthread_t thread;
    uint64_t frames_before = 0;
    uint64_t batches_before = 0;

    set_up(&rig, new_engine(), 5);
    cr_assert_eq(roce_thread_start(&thread, run, rig.pipeline), 0);
    for (bool ended = false; !ended; roce_pipeline_release(rig.pipeline)) {
        roce_pipeline_hold(rig.pipeline);
        assert_engine_has(&rig, rig.frames_seen - frames_before, rig.batches_seen - batches_before);
        ended = rig.batches_seen == BATCHES;
        if (rig.batches_seen < batches_before + BATCHES / 10)
            continue;
        struct roce_engine *fresh = new_engine();

        cr_assert(roce_pipeline_replace_engine(rig.pipeline, fresh));
        roce_engine_destroy(rig.engine);
        rig.engine = fresh;
        frames_before = rig.frames_seen;
        batches_before = rig.batches_seen;
    }
    pthread_join(thread, NULL);
    tear_down(&rig);
}
