#include "files.h"

#include <stdlib.h>

#include "clock/timekeeper.h"
#include "errors.h"
#include "points/names.h"

struct files {
    struct roce_reader *reader;
    struct roce_timekeeper *timekeeper;
    struct roce_pipeline *pipeline;
    struct roce_engine *engine;
    struct options options;
    const struct roce_frame *next, *end; /* what is left of the batch that was read last */
    char *filter;
    size_t path_count;
    char **paths;
    char *point_name;
    struct roce_input_point point;
    struct roce_input_file *described_files;
    struct roce_input_interface *described_interfaces;
};

static bool copy_names(struct files *files, const char *const *paths, size_t count,
                       const char *filter)
{
    files->paths = calloc(count, sizeof *files->paths);
    if (!files->paths)
        return false;
    for (; files->path_count < count; files->path_count++) {
        files->paths[files->path_count] = strdup(paths[files->path_count]);
        if (!files->paths[files->path_count])
            return false;
    }
    files->filter = filter ? strdup(filter) : NULL;
    return !filter || files->filter;
}

static void on_faults(void *context, const struct roce_clock_faults *faults)
{
    struct files *files = context;

    roce_pipeline_hold(files->pipeline);
    roce_engine_set_clock_faults(files->engine, faults);
    roce_pipeline_release(files->pipeline);
}

static bool make_pipeline(struct files *files, struct roce_engine *engine)
{
    files->engine = engine;
    files->pipeline = roce_pipeline_new(&(struct roce_pipeline_options){
        .source = roce_timekeeper_source(files->timekeeper),
        .engine = engine,
        .decode = files->options.decode,
        .threads = files->options.threads,
    });
    return files->pipeline != NULL;
}

static bool start_reading(struct files *files, const struct options *options,
                          struct roce_engine *engine, struct roce_error *error)
{
    struct roce_capture_error cause;

    files->reader = roce_reader_open((const char *const *)files->paths, files->path_count,
                                     files->filter, &cause);
    if (!files->reader)
        return set_error(error, ROCE_ERROR_INPUT, "%s", cause.message);
    files->options = *options;
    files->timekeeper = roce_timekeeper_new(&(struct roce_timekeeper_options){
        .reader = files->reader,
        .paths = (const char *const *)files->paths,
        .filter = files->filter,
        .decode = options->decode,
        .is_prompt = true,
        .on_faults = on_faults,
        .context = files,
    });
    return (files->timekeeper && make_pipeline(files, engine)) || set_out_of_memory(error);
}

struct files *files_open(const char *const *paths, size_t count, const struct options *options,
                         struct roce_engine *engine, struct roce_error *error)
{
    bool named = paths && count > 0;
    for (size_t i = 0; named && i < count; i++)
        named = paths[i] != NULL;
    if (!named) {
        set_error(error, ROCE_ERROR_USAGE, "no capture file given, or a path is NULL");
        return NULL;
    }

    struct files *files = calloc(1, sizeof *files);
    if (!files || !copy_names(files, paths, count, options->filter))
        set_out_of_memory(error);
    else if (start_reading(files, options, engine, error))
        return files;
    files_close(files);
    return NULL;
}

void files_close(struct files *files)
{
    if (!files)
        return;
    roce_pipeline_free(files->pipeline);
    roce_timekeeper_free(files->timekeeper);
    roce_reader_close(files->reader);
    for (size_t i = 0; i < files->path_count; i++)
        free(files->paths[i]);
    free(files->paths);
    free(files->filter);
    free(files->point_name);
    free(files->described_files);
    free(files->described_interfaces);
    free(files);
}

const struct roce_frame *files_next(struct files *files, uint64_t *drops)
{
    const uint64_t drops_before = roce_pipeline_drops(files->pipeline);

    while (files->next == files->end) {
        const struct roce_batch *batch = roce_pipeline_read(files->pipeline);

        if (!batch)
            return NULL;
        files->next = batch->frames;
        files->end = batch->frames + batch->count;
    }
    *drops = roce_pipeline_drops(files->pipeline) - drops_before;
    return files->next++;
}

void files_feed_rest(struct files *files)
{
    for (struct roce_packet packet; files->next != files->end; files->next++) {
        roce_decode(&files->options.decode, files->next, &packet);
        roce_engine_feed(files->engine, &packet, NULL);
    }
    roce_pipeline_run(files->pipeline);
}

int64_t files_finish(struct files *files)
{
    const struct roce_clock_faults *faults = roce_timekeeper_conclude(files->timekeeper);

    roce_engine_set_clock_faults(files->engine, faults);
    return roce_finish_at_stop(files->engine, roce_pipeline_facts(files->pipeline, 0).stopped_ns,
                               faults);
}

bool files_can_do_better(struct files *files, const struct roce_snapshot *snapshot)
{
    return roce_timekeeper_plan(files->timekeeper, snapshot);
}

bool files_start_over(struct files *files, struct roce_engine **engine)
{
    roce_pipeline_free(files->pipeline);
    files->pipeline = NULL;
    roce_engine_destroy(*engine);
    *engine = roce_engine_create(&files->options.engine);
    return *engine && roce_timekeeper_rewind(files->timekeeper) && make_pipeline(files, *engine);
}

/* All is merged by time, as with --one-point, and the point is named after the first file. */
static bool describe_point(struct files *files, struct roce_inputs *inputs)
{
    const bool is_merged = files->path_count > 1 || inputs->interface_count > 1;

    files->point_name =
        roce_name_of_file(strcmp(files->paths[0], "-") == 0 ? "stdin" : files->paths[0]);
    files->point = (struct roce_input_point){files->point_name, is_merged ? ROCE_FORMED_BY_USER : 0,
                                             files->path_count};
    for (size_t i = 0; i < inputs->file_count; i++)
        inputs->files[i].point_count = 1;
    inputs->point_count = 1;
    inputs->points = &files->point;
    return files->point_name != NULL;
}

bool files_describe(struct files *files, struct roce_inputs *inputs, struct roce_error *error)
{
    const char *unusable = roce_unusable_source(files->reader);

    if (unusable)
        return set_error(error, ROCE_ERROR_INPUT, "%s", unusable);

    bool described = roce_describe_reader(files->reader, inputs);

    inputs->filter = files->filter;
    files->described_files = inputs->files;
    files->described_interfaces = inputs->interfaces;
    return (described && describe_point(files, inputs)) || set_out_of_memory(error);
}
