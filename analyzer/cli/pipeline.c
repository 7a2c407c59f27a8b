#include "pipeline.h"

#include <stdlib.h>

#include "interrupt.h"
#include "paths.h"
#include "pipeline/threads.h"
#include "progress.h"
#include "shortage.h"

bool pipeline_open(struct pipeline *pipeline, const struct settings *settings)
{
    *pipeline = (struct pipeline){.settings = settings};
    if (settings->path_count == 0) {
        fail("no capture file given; name one, or - for standard input");
        return false;
    }

    struct roce_capture_error error;
    pipeline->reader =
        roce_reader_open(settings->paths, settings->path_count, settings->filter, &error);
    if (!pipeline->reader) {
        fail("%s", error.message);
        return false;
    }
    pipeline->engine = roce_engine_create(&settings->engine);
    if (!pipeline->engine) {
        roce_reader_close(pipeline->reader);
        fail("out of memory");
        return false;
    }
    return true;
}

static void discard_run(struct pipeline *pipeline)
{
    free(pipeline->inputs.files);
    free(pipeline->inputs.interfaces);
    roce_pipeline_free(pipeline->stages);
    roce_engine_destroy(pipeline->engine);
}

void pipeline_close(struct pipeline *pipeline)
{
    discard_run(pipeline);
    roce_timekeeper_free(pipeline->timekeeper);
    roce_reader_close(pipeline->reader);
}

struct run {
    const struct pipeline_hooks *hooks;
    const struct roce_engine *engine;
    struct progress progress;
    uint64_t packets;
    uint64_t bytes; /* that the joint progress knows of */
    bool drains;    /* an interrupt ends pipes by itself, and what they gave cannot be read again */
};

static void on_packet(void *context, const struct roce_packet *packet,
                      const struct roce_verdict *verdict)
{
    const struct pipeline_hooks *hooks = ((struct run *)context)->hooks;

    hooks->packet(hooks->context, packet, verdict);
}

static bool on_batch(void *context, const struct roce_batch *batch)
{
    struct run *run = context;
    const struct pipeline_hooks *hooks = run->hooks;

    run->packets += batch->count;
    progress_update(&run->progress, batch->progress, run->packets);
    if (hooks->joint)
        joint_progress_add(hooks->joint,
                           batch->progress.done - ROCE_MIN(run->bytes, batch->progress.done),
                           batch->count);
    run->bytes = batch->progress.done;
    if (has_run_short(run->engine))
        return false;
    if (hooks->between_batches && !hooks->between_batches(hooks->context))
        return false;
    return run->drains || !was_interrupted();
}

static bool describe_inputs(struct pipeline *pipeline)
{
    const struct settings *settings = pipeline->settings;
    const char *unusable = roce_unusable_source(pipeline->reader);
    struct roce_inputs *inputs = &pipeline->inputs;

    *inputs = (struct roce_inputs){
        .filter = settings->filter,
        .link_speed = settings->engine.link_speed,
        .ignored = settings->engine.ignored,
        .strict = settings->engine.strict,
        .icrc_skipped = settings->decode.skip_crc,
        .interrupted = was_interrupted(),
        .out_of_memory = roce_engine_out_of_memory(pipeline->engine) ||
                         roce_pipeline_lost_frames(pipeline->stages),
    };
    if (unusable || !roce_describe_reader(pipeline->reader, inputs)) {
        fail("%s", unusable ? unusable : "out of memory");
        return false;
    }
    /* An interrupt may end a pipe in the middle of a packet, which is no fault of the input. */
    for (size_t i = 0; inputs->interrupted && i < inputs->file_count; i++)
        inputs->files[i].problem = NULL;
    return true;
}

static void set_faults(struct pipeline *pipeline, const struct roce_clock_faults *faults)
{
    pipeline->faults = *faults;
    roce_engine_set_clock_faults(pipeline->engine, faults);
    if (pipeline->hooks->on_faults)
        pipeline->hooks->on_faults(pipeline->hooks->context, faults);
}

static void on_faults(void *context, const struct roce_clock_faults *faults)
{
    struct pipeline *pipeline = context;

    roce_pipeline_hold(pipeline->stages);
    set_faults(pipeline, faults);
    roce_pipeline_release(pipeline->stages);
}

static struct roce_timekeeper *new_timekeeper(struct pipeline *pipeline,
                                              const struct pipeline_hooks *hooks)
{
    return roce_timekeeper_new(&(struct roce_timekeeper_options){
        .reader = pipeline->reader,
        .paths = pipeline->settings->paths,
        .filter = pipeline->settings->filter,
        .decode = pipeline->settings->decode,
        .is_prompt = hooks->keeps_times,
        .only_watches = hooks->keeps_times,
        .on_faults = on_faults,
        .context = pipeline,
    });
}

static void run_guarded(const struct pipeline *pipeline)
{
    catch_interrupts(pipeline->settings->paths, pipeline->settings->path_count);
    void *reserve = hold_reserve();
    roce_pipeline_run(pipeline->stages);
    release_reserve(reserve);
    release_interrupts();
}

static void finish(struct pipeline *pipeline)
{
    const struct pipeline_hooks *hooks = pipeline->hooks;

    if (hooks->on_end && hooks->on_end(hooks->context))
        roce_timekeeper_allow_offsets(pipeline->timekeeper);
    set_faults(pipeline, roce_timekeeper_conclude(pipeline->timekeeper));
    pipeline->stopped_ns = roce_finish_at_stop(
        pipeline->engine, roce_pipeline_facts(pipeline->stages, 0).stopped_ns, &pipeline->faults);
    pipeline->hooks = NULL;
}

bool pipeline_run(struct pipeline *pipeline, const struct pipeline_hooks *hooks)
{
    const struct settings *settings = pipeline->settings;
    struct run run = {
        .hooks = hooks,
        .engine = pipeline->engine,
        .progress = progress_start(!hooks->hide_progress && !hooks->joint),
        .drains = count_pipes(settings->paths, settings->path_count) == settings->path_count,
    };

    pipeline->hooks = hooks;
    if (!pipeline->timekeeper)
        pipeline->timekeeper = new_timekeeper(pipeline, hooks);
    if (pipeline->timekeeper)
        pipeline->stages = roce_pipeline_new(&(struct roce_pipeline_options){
            .source = roce_timekeeper_source(pipeline->timekeeper),
            .engine = pipeline->engine,
            .decode = settings->decode,
            .threads = settings->threads ? settings->threads : roce_default_threads(),
            .hooks = {&run, hooks->packet ? on_packet : NULL, on_batch},
            .points = hooks->points,
        });
    if (!pipeline->stages) {
        fail("out of memory");
        return false;
    }
    if (hooks->joint)
        roce_pipeline_run(pipeline->stages);
    else
        run_guarded(pipeline);
    progress_clear(&run.progress);
    finish(pipeline);
    return describe_inputs(pipeline);
}

bool pipeline_can_do_better(struct pipeline *pipeline, const struct roce_snapshot *snapshot)
{
    return !pipeline->inputs.interrupted && !pipeline->inputs.out_of_memory &&
           roce_timekeeper_plan(pipeline->timekeeper, snapshot);
}

bool pipeline_start_over(struct pipeline *pipeline)
{
    discard_run(pipeline);
    *pipeline = (struct pipeline){pipeline->settings, pipeline->reader,
                                  roce_engine_create(&pipeline->settings->engine),
                                  .timekeeper = pipeline->timekeeper, .is_sorted = true};
    if (pipeline->engine && roce_timekeeper_rewind(pipeline->timekeeper))
        return true;
    fail("out of memory or of open files, in sorting the frames by time; try reordercap");
    return false;
}

void warn_of_clock(const struct roce_clock_faults *faults, const char *remark)
{
    for (unsigned kind = 0; kind < ROCE_CLOCK_FAULT_KINDS; kind++) {
        if (faults->of[kind].count && kind != ROCE_CLOCK_COARSE) {
            warning("'rocescope report' finds capture-clock:%s; %s",
                    roce_finding_types[ROCE_FINDING_CLOCK_OFFSET + kind].cause, remark);
            return;
        }
    }
}

enum exit_status conclude_inputs(const struct roce_inputs *inputs)
{
    for (size_t i = 0; i < inputs->file_count; i++)
        if (inputs->files[i].problem)
            warning("%s", inputs->files[i].problem);
    if (inputs->interrupted)
        warning("interrupted; the output covers what had been read");
    if (inputs->out_of_memory)
        warning("memory ran out, so the figures are incomplete; try a lower --max-connections");
    return roce_inputs_complete(inputs) ? STATUS_DONE : STATUS_INCOMPLETE;
}

enum exit_status pipeline_conclude(const struct pipeline *pipeline)
{
    return conclude_inputs(&pipeline->inputs);
}
