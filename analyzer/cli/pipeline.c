#include "pipeline.h"

#include <stdlib.h>

#include "interrupt.h"
#include "paths.h"
#include "pipeline/threads.h"
#include "progress.h"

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
    roce_mender_free(pipeline->mender);
    roce_engine_destroy(pipeline->engine);
}

void pipeline_close(struct pipeline *pipeline)
{
    discard_run(pipeline);
    roce_repair_free(pipeline->repair);
    roce_reader_close(pipeline->reader);
}

struct run {
    const struct pipeline_hooks *hooks;
    struct progress progress;
    uint64_t packets;
    bool drains; /* an interrupt ends pipes by itself, and what they gave cannot be read again */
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
        .icrc_skipped = settings->decode.skip_crc,
        .interrupted = was_interrupted(),
        .out_of_memory = roce_engine_out_of_memory(pipeline->engine),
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

static void on_tick(void *context, const struct roce_clock_faults *faults)
{
    struct pipeline *pipeline = context;

    roce_pipeline_hold(pipeline->stages);
    roce_engine_set_clock_faults(pipeline->engine, faults);
    roce_pipeline_release(pipeline->stages);
}

/* Has no `take` if memory is short. */
static struct roce_pipeline_source make_source(struct pipeline *pipeline, bool mends_clock)
{
    struct roce_mender_options options = {.source = roce_files_source(pipeline->reader),
                                          .decode = pipeline->settings->decode,
                                          .on_tick = on_tick,
                                          .context = pipeline};
    if (pipeline->repair)
        return roce_repair_source(pipeline->repair);
    if (!mends_clock)
        return options.source;
    pipeline->mender = roce_mender_new(&options);
    return pipeline->mender ? roce_mender_source(pipeline->mender)
                            : (struct roce_pipeline_source){0};
}

bool pipeline_run(struct pipeline *pipeline, const struct pipeline_hooks *hooks)
{
    const struct settings *settings = pipeline->settings;
    struct run run = {
        .hooks = hooks,
        .progress = progress_start(!hooks->hide_progress),
        .drains = count_pipes(settings->paths, settings->path_count) == settings->path_count,
    };

    struct roce_pipeline_source source = make_source(pipeline, hooks->mends_clock);

    pipeline->stages = roce_pipeline_new(&(struct roce_pipeline_options){
        .source = source,
        .engine = pipeline->engine,
        .decode = settings->decode,
        .threads = settings->threads ? settings->threads : roce_default_threads(),
        .hooks = {&run, hooks->packet ? on_packet : NULL, on_batch},
    });
    if (!source.take || !pipeline->stages) {
        fail("out of memory");
        return false;
    }
    catch_interrupts(settings->paths, settings->path_count);
    roce_pipeline_run(pipeline->stages);
    release_interrupts();
    progress_clear(&run.progress);
    if (pipeline->mender) {
        struct roce_clock_faults faults = roce_mender_faults(pipeline->mender);

        roce_engine_set_clock_faults(pipeline->engine, &faults);
    }
    roce_engine_finish(pipeline->engine);
    return describe_inputs(pipeline);
}

bool pipeline_start_over(struct pipeline *pipeline, const struct roce_snapshot *snapshot)
{
    const struct settings *settings = pipeline->settings;
    const struct roce_repair_files files = {settings->paths, settings->path_count, settings->filter,
                                            pipeline->reader};

    if (!pipeline->mender || pipeline->inputs.interrupted ||
        !can_be_reread(settings->paths, settings->path_count))
        return false;
    struct roce_repair *repair = roce_repair_plan(&files, pipeline->mender, snapshot);
    struct roce_engine *engine = repair ? roce_engine_create(&settings->engine) : NULL;

    if (!engine) {
        roce_repair_free(repair);
        return false;
    }
    discard_run(pipeline);
    *pipeline = (struct pipeline){settings, pipeline->reader, engine, .repair = repair};
    roce_engine_set_clock_faults(engine, roce_repair_faults(repair));
    return true;
}

enum exit_status pipeline_conclude(const struct pipeline *pipeline)
{
    const struct roce_inputs *inputs = &pipeline->inputs;
    for (size_t i = 0; i < inputs->file_count; i++)
        if (inputs->files[i].problem)
            warning("%s", inputs->files[i].problem);
    if (inputs->interrupted)
        warning("interrupted; the output covers what had been read");
    if (inputs->out_of_memory)
        warning("memory ran out, so the figures are incomplete; try a lower --max-connections");
    return roce_inputs_complete(inputs) ? STATUS_DONE : STATUS_INCOMPLETE;
}
