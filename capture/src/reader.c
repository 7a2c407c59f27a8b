#include "capture/reader.h"

#include "filter.h"
#include "merge.h"
#include "window.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

/* Many sources share a budget for their buffers, down to a floor. */
#define LARGEST_BUFFER  ((size_t)512 << 10)
#define SMALLEST_BUFFER ((size_t)64 << 10)
#define BUFFER_BUDGET   ((size_t)4 << 20)

struct roce_reader {
    struct roce_source *sources;
    size_t source_count;
    struct roce_merge *merge;    /* NULL for a single source */
    struct roce_windows windows; /* has a source only for a lone, uncompressed file */
    struct roce_filter *filter;  /* NULL for none */
    size_t filtered_interfaces;
    bool stopped;
    struct roce_interface_table interfaces;
};

static bool refuse(struct roce_capture_error *error, const char *message)
{
    snprintf(error->message, sizeof error->message, "%s", message);
    return false;
}

static bool check_paths(const char *const *paths, size_t count, struct roce_capture_error *error)
{
    size_t stdin_count = 0;

    if (count == 0)
        return refuse(error, "no capture file was given");
    if (count > ROCE_MAX_INTERFACES) {
        snprintf(error->message, sizeof error->message,
                 "%zu files were given, and the limit is %d; join some with mergecap", count,
                 ROCE_MAX_INTERFACES);
        return false;
    }
    for (size_t i = 0; i < count; i++)
        stdin_count += strcmp(paths[i], "-") == 0;
    return stdin_count <= 1 || refuse(error, "standard input can be read only once");
}

/* A capture that has just moved on to a new file has written none of its header, or only part. */
static bool tolerate_in_a_set(struct roce_source *source)
{
    if (source->is_empty) {
        source->info.state = ROCE_SOURCE_COMPLETE;
        source->info.problem = NULL;
    }
    return source->is_empty || source->info.state == ROCE_SOURCE_DAMAGED;
}

static bool refuse_source(struct roce_capture_error *error, const struct roce_source *source)
{
    if (source->is_foreign || source->is_empty)
        error->refusal = source->is_empty ? ROCE_REFUSED_AS_EMPTY : ROCE_REFUSED_AS_FOREIGN;
    else if (source->info.state == ROCE_SOURCE_DAMAGED)
        error->refusal = ROCE_REFUSED_AS_DAMAGED;
    return refuse(error, source->problem.message);
}

static bool open_sources(struct roce_reader *reader, const char *const *paths, size_t count,
                         struct roce_capture_error *error)
{
    size_t buffer_bytes = LARGEST_BUFFER;
    bool any_opened = false;

    while (buffer_bytes > SMALLEST_BUFFER && buffer_bytes * count > BUFFER_BUDGET)
        buffer_bytes /= 2;
    for (size_t i = 0; i < count; i++) {
        struct roce_source *source = &reader->sources[reader->source_count++];

        source->index = (uint32_t)i;
        source->interfaces = &reader->interfaces;
        if (roce_source_open(source, paths[i], buffer_bytes))
            any_opened = true;
        else if (!tolerate_in_a_set(source))
            return refuse_source(error, source);
        if (!reader->merge)
            break;
        roce_merge_park(reader->merge, i);
        if (strcmp(paths[i], "-") != 0)
            roce_input_spare_descriptor(&source->input, source->name);
    }
    return any_opened || refuse_source(error, &reader->sources[0]);
}

/* Compiles the filter for the interfaces that are new. Returns the source at fault, or NULL. */
static struct roce_source *extend_filter(struct roce_reader *reader)
{
    while (reader->filter && reader->filtered_interfaces < reader->interfaces.count) {
        const struct roce_interface *interface =
            &reader->interfaces.all[reader->filtered_interfaces++];
        struct roce_source *source = &reader->sources[interface->source];
        struct roce_capture_error error;

        if (!roce_filter_add_interface(reader->filter, interface, &error)) {
            roce_source_unusable(source, "%s", error.message);
            return source;
        }
    }
    return NULL;
}

static bool start(struct roce_reader *reader, const char *const *paths, size_t count,
                  const char *filter, struct roce_capture_error *error)
{
    reader->sources = calloc(count, sizeof *reader->sources);
    if (!reader->sources)
        return refuse(error, strerror(ENOMEM));
    reader->merge = count > 1 ? roce_merge_new(reader->sources, count) : NULL;
    reader->filter = filter ? roce_filter_new(filter) : NULL;
    if ((count > 1 && !reader->merge) || (filter && !reader->filter))
        return refuse(error, strerror(ENOMEM));
    if (!open_sources(reader, paths, count, error))
        return false;
    if (!reader->merge && roce_input_is_plain_file(&reader->sources[0].input))
        roce_windows_start(&reader->windows, &reader->sources[0]);

    const struct roce_source *at_fault = extend_filter(reader);
    return !at_fault || refuse(error, at_fault->problem.message);
}

struct roce_reader *roce_reader_open(const char *const *paths, size_t count, const char *filter,
                                     struct roce_capture_error *error)
{
    error->refusal = ROCE_REFUSED_OTHERWISE;
    if (!check_paths(paths, count, error))
        return NULL;
    struct roce_reader *reader = calloc(1, sizeof *reader);

    if (!reader) {
        refuse(error, strerror(ENOMEM));
    } else if (!start(reader, paths, count, filter, error)) {
        roce_reader_close(reader);
        reader = NULL;
    }
    return reader;
}

void roce_reader_close(struct roce_reader *reader)
{
    if (!reader)
        return;
    roce_merge_free(reader->merge);
    for (size_t i = 0; i < reader->source_count; i++)
        roce_source_close(&reader->sources[i]);
    roce_filter_free(reader->filter);
    free(reader->sources);
    free(reader);
}

static size_t take_frames(struct roce_reader *reader, struct roce_batch_storage *storage)
{
    if (reader->merge)
        return roce_merge_read(reader->merge, storage);
    if (reader->windows.source)
        return roce_windows_take(&reader->windows, storage);

    struct roce_source *source = &reader->sources[0];
    size_t count = roce_source_read_on(source, storage->frames, ROCE_BATCH_FRAMES);

    if (count)
        roce_batch_hold(storage, source->input.chunk);
    return count;
}

static struct roce_progress progress(const struct roce_reader *reader)
{
    struct roce_progress sum = {0};
    bool total_known = true;

    for (size_t i = 0; i < reader->source_count; i++) {
        const struct roce_source *source = &reader->sources[i];
        uint64_t done = roce_input_stored_offset(&source->input);
        uint64_t size = ROCE_MAX(source->input.file_size, done);

        sum.done += source->info.state == ROCE_SOURCE_READING ? done : size;
        sum.total += size;
        total_known &= source->input.seekable || source->is_empty;
    }
    if (!total_known)
        sum.total = 0;
    return sum;
}

void roce_reader_preload(struct roce_reader *reader, struct roce_batch *batch, uint64_t serial)
{
    if (reader->windows.source)
        roce_windows_preload(&reader->windows, roce_batch_storage(batch), serial);
}

bool roce_reader_take(struct roce_reader *reader, struct roce_batch *batch)
{
    struct roce_batch_storage *storage = roce_batch_storage(batch);

    roce_batch_release(batch);
    if (reader->stopped)
        return false;
    batch->count = take_frames(reader, storage);
    reader->stopped = extend_filter(reader) != NULL;
    batch->changed_interface_count =
        roce_interfaces_take_changes(&reader->interfaces, storage->interfaces);
    batch->progress = progress(reader);
    return batch->count > 0 || batch->changed_interface_count > 0 ||
           roce_reader_state(reader) == ROCE_SOURCE_READING;
}

void roce_reader_complete(const struct roce_reader *reader, struct roce_batch *batch)
{
    struct roce_batch_storage *storage = roce_batch_storage(batch);
    const size_t unnumbered = storage->unnumbered;
    const uint64_t base = storage->number_base;

    for (size_t i = 0; i < unnumbered; i++)
        storage->frames[i].number = base + 1 + i;
    if (reader->filter)
        batch->count = roce_filter_apply(reader->filter, storage->frames, batch->count);
}

bool roce_reader_read(struct roce_reader *reader, struct roce_batch *batch)
{
    if (!roce_reader_take(reader, batch))
        return false;
    roce_reader_complete(reader, batch);
    return true;
}

bool roce_reader_skip_to_tail(struct roce_reader *reader, size_t bytes)
{
    if (!reader->windows.source || !roce_source_skip_to_tail(reader->windows.source, bytes))
        return false;
    reader->windows.source = NULL;
    return true;
}

void roce_reader_abandon_pipes(struct roce_reader *reader)
{
    for (size_t i = 0; i < reader->source_count; i++)
        reader->sources[i].input.abandoned = true;
}

enum roce_source_state roce_reader_state(const struct roce_reader *reader)
{
    enum roce_source_state worst = ROCE_SOURCE_COMPLETE;
    bool reading = false;

    for (size_t i = 0; i < reader->source_count; i++) {
        enum roce_source_state state = roce_reader_source(reader, i)->state;

        worst = ROCE_MAX(worst, state);
        reading |= state == ROCE_SOURCE_READING;
    }
    return worst == ROCE_SOURCE_COMPLETE && reading ? ROCE_SOURCE_READING : worst;
}

size_t roce_reader_source_count(const struct roce_reader *reader)
{
    return reader->source_count;
}

const struct roce_source_info *roce_reader_source(const struct roce_reader *reader, size_t index)
{
    return &reader->sources[index].info;
}

size_t roce_reader_interface_count(const struct roce_reader *reader)
{
    return reader->interfaces.count;
}

const struct roce_interface *roce_reader_interface(const struct roce_reader *reader, size_t index)
{
    return &reader->interfaces.all[index];
}
