#include "pipeline.h"

#include <stdlib.h>

#include "capture/reader.h"
#include "dissector/iwarp.h"
#include "inputs/inputs.h"
#include "interrupt.h"
#include "paths.h"
#include "progress.h"
#include "read_ahead.h"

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

void pipeline_close(struct pipeline *pipeline)
{
    free(pipeline->inputs.files);
    free(pipeline->inputs.interfaces);
    roce_engine_destroy(pipeline->engine);
    roce_reader_close(pipeline->reader);
}

static void analyse(struct roce_engine *engine, const struct decoded_batch *batch,
                    const struct pipeline_hooks *hooks)
{
    if (!hooks->packet) {
        roce_engine_feed_prepared(engine, &batch->bulk);
        return;
    }
    for (size_t i = 0; i < batch->source->count; i++) {
        struct roce_packet packet = batch->packets[i];
        struct roce_verdict verdict;
        roce_engine_feed(engine, &packet, &verdict);
        roce_iwarp_apply(&packet, &verdict.framing);
        hooks->packet(hooks->context, &packet, &verdict);
    }
}

/* A thread that waits on a quiet pipe could not be stopped, so only the caller's reads pipes. */
static unsigned thread_count(const struct settings *settings)
{
    if (count_pipes(settings->paths, settings->path_count))
        return 1;
    return settings->threads ? settings->threads : default_thread_count();
}

static void read_all(struct pipeline *pipeline, struct read_ahead *ahead,
                     const struct pipeline_hooks *hooks)
{
    const struct settings *settings = pipeline->settings;
    struct progress progress = progress_start(!hooks->hide_progress);
    struct roce_drop_tally tally = {0};
    uint64_t drops = 0;
    uint64_t packets = 0;
    /* An interrupt ends pipes by itself, and what they had delivered cannot be read again. */
    bool drains = count_pipes(settings->paths, settings->path_count) == settings->path_count;

    catch_interrupts(settings->paths, settings->path_count);
    while (drains || !was_interrupted()) {
        const struct decoded_batch *batch = read_ahead_next(ahead);
        if (!batch)
            break;
        drops = roce_add_within_range(
            drops, roce_apply_interfaces(pipeline->engine, batch->source, &tally));
        roce_engine_set_capture_drops(pipeline->engine, drops);
        analyse(pipeline->engine, batch, hooks);
        packets += batch->source->count;
        progress_update(&progress, batch->source->progress, packets);
        if (hooks->between_batches && !hooks->between_batches(hooks->context))
            break;
    }
    release_interrupts();
    progress_clear(&progress);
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

bool pipeline_run(struct pipeline *pipeline, const struct pipeline_hooks *hooks)
{
    const struct settings *settings = pipeline->settings;
    struct read_ahead *ahead =
        read_ahead_start(pipeline->reader, &settings->decode,
                         hooks->packet ? NULL : pipeline->engine, thread_count(settings));
    if (!ahead) {
        fail("out of memory");
        return false;
    }
    read_all(pipeline, ahead, hooks);
    read_ahead_stop(ahead);
    roce_engine_finish(pipeline->engine);
    return describe_inputs(pipeline);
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
