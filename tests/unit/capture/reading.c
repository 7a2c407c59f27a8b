#include "reading.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

struct stored name_descriptor(int fd)
{
    struct stored stored = {.fd = fd};

    cr_assert_geq(fd, 0);
    snprintf(stored.path, sizeof stored.path, "/proc/self/fd/%d", fd);
    return stored;
}

void write_fully(int fd, const uint8_t *data, size_t size)
{
    for (ssize_t count; size && (count = write(fd, data, size)) > 0; size -= (size_t)count)
        data += count;
}

struct stored store(const uint8_t *data, size_t size)
{
    struct stored stored = name_descriptor(memfd_create("capture", 0));

    write_fully(stored.fd, data, size);
    return stored;
}

struct roce_reader *open_path(const char *path)
{
    struct roce_capture_error error;
    struct roce_reader *reader = roce_reader_open(&path, 1, NULL, &error);

    cr_assert_not_null(reader, "%s", error.message);
    return reader;
}

static void note_batch(struct reading *reading, const struct roce_batch *batch)
{
    for (size_t i = 0; i < batch->changed_interface_count; i++)
        if (batch->changed_interfaces[i].index < KEPT_INTERFACES)
            reading->interfaces[batch->changed_interfaces[i].index] = batch->changed_interfaces[i];
    for (size_t i = 0; i < batch->count; i++, reading->count++) {
        reading->intact += is_payload(batch->frames[i].data, batch->frames[i].captured_length);
        if (reading->count < KEPT_FRAMES)
            reading->frames[reading->count] = batch->frames[i];
    }
    cr_assert_geq(batch->progress.done, reading->progress.done);
    reading->progress = batch->progress;
}

struct reading read_to_end(struct roce_reader *reader)
{
    struct reading reading = {.opened = true};
    struct roce_batch *batch = roce_batch_new();

    while (roce_reader_read(reader, batch))
        note_batch(&reading, batch);
    cr_assert_not(roce_reader_read(reader, batch));
    reading.state = roce_reader_state(reader);
    reading.interface_count = roce_reader_interface_count(reader);
    for (size_t i = roce_reader_source_count(reader); i-- > 0;) {
        reading.source = *roce_reader_source(reader, i);
        if (reading.source.problem)
            snprintf(reading.message, sizeof reading.message, "%s", reading.source.problem);
    }
    reading.source.name = reading.source.problem = NULL;
    roce_batch_free(batch);
    roce_reader_close(reader);
    return reading;
}

struct reading read_paths(const char *const *paths, size_t count, const char *filter)
{
    struct roce_capture_error error;
    struct roce_reader *reader = roce_reader_open(paths, count, filter, &error);
    struct reading refused = {0};

    if (reader)
        return read_to_end(reader);
    snprintf(refused.message, sizeof refused.message, "%s", error.message);
    return refused;
}

static struct reading read_and_close(struct stored stored)
{
    struct reading reading = read_paths(&(const char *){stored.path}, 1, NULL);

    close(stored.fd);
    return reading;
}

struct reading read_bytes(const uint8_t *data, size_t size)
{
    return read_and_close(store(data, size));
}

struct feed {
    int fd;
    const uint8_t *data;
    size_t size;
};

static void *feed_pipe(void *argument)
{
    const struct feed *feed = argument;

    write_fully(feed->fd, feed->data, feed->size);
    close(feed->fd);
    return NULL;
}

struct reading read_piped(const uint8_t *data, size_t size)
{
    int ends[2];
    pthread_t thread;

    signal(SIGPIPE, SIG_IGN);
    cr_assert_eq(pipe(ends), 0);
    struct feed feed = {ends[1], data, size};
    cr_assert_eq(pthread_create(&thread, NULL, feed_pipe, &feed), 0);
    struct reading reading = read_and_close(name_descriptor(ends[0]));
    pthread_join(thread, NULL);
    return reading;
}

struct reading read_files(struct file *files, size_t count, const char *filter)
{
    struct stored stored[KEPT_INTERFACES];
    const char *paths[KEPT_INTERFACES] = {0};

    for (size_t i = 0; i < count; i++) {
        stored[i] = store(files[i].data, files[i].size);
        paths[i] = stored[i].path;
        free_file(&files[i]);
    }
    struct reading reading = read_paths(paths, count, filter);
    for (size_t i = 0; i < count; i++)
        close(stored[i].fd);
    return reading;
}

struct reading read_file(struct file *file)
{
    return read_files(file, 1, NULL);
}

void assert_complete(const struct reading *reading, size_t count)
{
    cr_assert_eq(reading->state, ROCE_SOURCE_COMPLETE, "%s", reading->message);
    cr_assert_eq(reading->count, count, "%zu frames, not %zu", reading->count, count);
    cr_assert_eq(reading->intact, count);
}

void assert_damaged(const struct reading *reading, size_t count, const char *cause)
{
    cr_assert_eq(reading->state, ROCE_SOURCE_DAMAGED, "%s", reading->message);
    cr_assert_eq(reading->count, count, "%zu frames, not %zu: %s", reading->count, count,
                 reading->message);
    cr_assert_eq(reading->intact, count);
    assert_contains(reading->message, cause);
}

void assert_refused(const struct reading *reading, const char *cause)
{
    cr_assert_not(reading->opened);
    assert_contains(reading->message, cause);
}
