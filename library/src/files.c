#include "files.h"

#include <stdlib.h>

#include "errors.h"

struct files {
    struct roce_reader *reader;
    struct roce_batch *batch;
    size_t taken; /* of the batch's frames */
    bool ended;
    char *filter;
    size_t path_count;
    char **paths;
    struct roce_input_file *described_files;
    struct roce_input_interface *described_interfaces;
    struct roce_drop_tally tally;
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

static bool start_reading(struct files *files, struct roce_error *error)
{
    struct roce_capture_error cause;

    files->reader = roce_reader_open((const char *const *)files->paths, files->path_count,
                                     files->filter, &cause);
    if (!files->reader)
        return set_error(error, ROCE_ERROR_INPUT, "%s", cause.message);
    files->batch = roce_batch_new();
    return files->batch || set_out_of_memory(error);
}

struct files *files_open(const char *const *paths, size_t count, const char *filter,
                         struct roce_error *error)
{
    bool named = paths && count > 0;
    for (size_t i = 0; named && i < count; i++)
        named = paths[i] != NULL;
    if (!named) {
        set_error(error, ROCE_ERROR_USAGE, "no capture file given, or a path is NULL");
        return NULL;
    }

    struct files *files = calloc(1, sizeof *files);
    if (!files || !copy_names(files, paths, count, filter))
        set_out_of_memory(error);
    else if (start_reading(files, error))
        return files;
    files_close(files);
    return NULL;
}

void files_close(struct files *files)
{
    if (!files)
        return;
    if (files->batch)
        roce_batch_free(files->batch);
    if (files->reader)
        roce_reader_close(files->reader);
    for (size_t i = 0; i < files->path_count; i++)
        free(files->paths[i]);
    free(files->paths);
    free(files->filter);
    free(files->described_files);
    free(files->described_interfaces);
    free(files);
}

const struct roce_frame *files_next(struct files *files, struct roce_engine *engine,
                                    uint64_t *drops)
{
    const struct roce_batch *batch = files->batch;

    while (!files->ended && files->taken == batch->count) {
        files->taken = 0;
        files->ended = !roce_reader_read(files->reader, files->batch);
        if (!files->ended)
            *drops =
                roce_add_within_range(*drops, roce_apply_interfaces(engine, batch, &files->tally));
    }
    return files->ended ? NULL : &batch->frames[files->taken++];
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
    return described || set_out_of_memory(error);
}
