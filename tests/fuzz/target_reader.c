/* The file reader. An input is a capture, which must read alike as a file, a pipe and a pair. */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

#include "base/macros.h"
#include "capture/reader.h"
#include "fuzz.h"

#define PIPE_SIZE (64 << 10)

/* Sums, since a merge need not keep the order. */
struct outcome {
    bool opened;
    enum roce_source_state state;
    uint64_t frames;
    uint64_t digest;
};

static void take_batch(struct outcome *outcome, const struct roce_reader *reader,
                       const struct roce_batch *batch)
{
    REQUIRE(batch->count <= ROCE_BATCH_FRAMES);
    for (size_t i = 0; i < batch->changed_interface_count; i++) {
        const struct roce_interface *interface = &batch->changed_interfaces[i];

        REQUIRE(interface->index < ROCE_MAX_INTERFACES);
        REQUIRE(memchr(interface->name, 0, sizeof interface->name));
    }
    for (size_t i = 0; i < batch->count; i++) {
        const struct roce_frame *frame = &batch->frames[i];

        REQUIRE(frame->time_ns >= 0 && frame->time_ns <= ROCE_TIME_MAX);
        REQUIRE(frame->captured_length <= ROCE_MAX_RECORD_BYTES);
        REQUIRE(frame->captured_length <= frame->wire_length);
        REQUIRE(frame->interface < roce_reader_interface_count(reader));
        REQUIRE(frame->number > outcome->frames);
        outcome->frames++;
        outcome->digest += crc32(frame->link_type, frame->data, frame->captured_length) ^
                           (uint64_t)frame->time_ns ^ frame->wire_length;
    }
}

static struct outcome read_all(int descriptor, size_t copies, const char *filter)
{
    char path[32];
    struct roce_capture_error error = {.message = ""};

    snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);

    struct roce_reader *reader =
        roce_reader_open((const char *[]){path, path}, copies, filter, &error);

    if (!reader) {
        REQUIRE(strlen(error.message) > 0);
        return (struct outcome){0};
    }

    struct outcome outcome = {.opened = true};
    struct roce_batch *batch = roce_batch_new();

    REQUIRE(batch);
    while (roce_reader_read(reader, batch))
        take_batch(&outcome, reader, batch);
    outcome.state = roce_reader_state(reader);
    REQUIRE(outcome.state != ROCE_SOURCE_READING);
    if (copies == 1 && outcome.state != ROCE_SOURCE_COMPLETE)
        REQUIRE(strstr(roce_reader_source(reader, 0)->problem, path));
    roce_batch_free(batch);
    roce_reader_close(reader);
    return outcome;
}

static struct outcome read_as_pipe(const uint8_t *data, size_t size)
{
    int ends[2];

    REQUIRE(pipe(ends) == 0 && fcntl(ends[1], F_SETPIPE_SZ, PIPE_SIZE) >= PIPE_SIZE);
    REQUIRE(write(ends[1], data, size) == (ssize_t)size);
    close(ends[1]);

    struct outcome outcome = read_all(ends[0], 1, NULL);

    close(ends[0]);
    return outcome;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int file = memfd_create("capture", 0);

    size = ROCE_MIN(size, PIPE_SIZE);
    REQUIRE(file >= 0 && write(file, data, size) == (ssize_t)size);

    /* ASan does not watch mapped files; it is the pipe that shows a read beyond the data. */
    struct outcome mapped = read_all(file, 1, NULL);
    struct outcome piped = read_as_pipe(data, size);

    REQUIRE(piped.opened == mapped.opened && piped.state == mapped.state);
    REQUIRE(piped.frames == mapped.frames && piped.digest == mapped.digest);
    if (mapped.opened) {
        struct outcome pair = read_all(file, 2, NULL);

        /* Together, the two may have too many interfaces. */
        if (pair.state == ROCE_SOURCE_COMPLETE)
            REQUIRE(pair.frames == 2 * mapped.frames && pair.digest == 2 * mapped.digest);
        REQUIRE(read_all(file, 1, "udp port 4791").frames <= mapped.frames);
    }
    close(file);
    return 0;
}
