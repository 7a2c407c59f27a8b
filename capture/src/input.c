#include "input.h"

#include "base/macros.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A mapping overlaps the next by this much, which holds the record that straddles the two. */
#define OVERLAP_BYTES    ((size_t)16 << 10)
#define BUFFER_BYTES     ((size_t)512 << 10)
#define COMPRESSED_BYTES ((size_t)64 << 10)
#define PIPE_BYTES       (1 << 20)
#define PIPE_WAIT_MS     100

ROCE_PRINTF(2, 3) static bool fail(struct roce_input *input, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(input->problem, sizeof input->problem, format, arguments);
    va_end(arguments);
    input->ended = true;
    return false;
}

static bool fail_with_errno(struct roce_input *input)
{
    return fail(input, "%s", strerror(errno));
}

static void move_window(struct roce_input *input, struct roce_chunk *chunk, size_t from, size_t to)
{
    roce_chunk_drop(input->chunk);
    input->chunk = chunk;
    input->at = chunk->data + from;
    input->end = chunk->data + to;
}

/* Follows a file that grows. Returns false if it has shrunk. */
static bool update_file_size(struct roce_input *input)
{
    struct stat status;

    if (fstat(input->fd, &status) != 0)
        return fail_with_errno(input);
    if ((uint64_t)status.st_size < input->file_size)
        return fail(input, "the file shrank from %" PRIu64 " to %" PRIu64 " bytes while being read",
                    input->file_size, (uint64_t)status.st_size);
    input->file_size = (uint64_t)status.st_size;
    return true;
}

/* Windows are aligned to their size, so that the kernel can map a huge page with one entry. */
static struct roce_chunk *map_from(struct roce_input *input, uint64_t start, uint64_t at_least_to)
{
    uint64_t end = ROCE_MAX(start + input->window_bytes + OVERLAP_BYTES, at_least_to);

    return roce_chunk_map(input->fd, start, ROCE_MIN(end, input->file_size) - start,
                          &input->faulted);
}

static bool map_window(struct roce_input *input, uint64_t offset, size_t bytes)
{
    uint64_t start = offset - offset % input->window_bytes;
    struct roce_chunk *chunk = input->ahead;

    input->ahead = NULL;
    if (!chunk || chunk->file_offset != start || start + chunk->size < offset + bytes) {
        roce_chunk_drop(chunk);
        chunk = map_from(input, start, offset + bytes);
    }
    if (!chunk)
        return false;
    move_window(input, chunk, offset - start, chunk->size);
    input->end_offset = start + chunk->size;
    return true;
}

struct roce_chunk *roce_input_map_ahead(struct roce_input *input)
{
    if (!input->mapped || input->ahead || input->ended || input->end_offset == input->file_size)
        return NULL;
    input->ahead = map_from(input, input->chunk->file_offset + input->window_bytes, 0);
    return input->ahead ? roce_chunk_hold(input->ahead) : NULL;
}

static void map_more(struct roce_input *input, size_t bytes)
{
    if (roce_input_lost_pages(input))
        return;
    if (input->end_offset == input->file_size)
        input->ended = true;
    else if (!map_window(input, roce_input_offset(input), bytes))
        fail_with_errno(input);
}

/* Returns false if the pipe was abandoned. */
static bool await_writer(const struct roce_input *input)
{
    struct pollfd readable = {.fd = input->fd, .events = POLLIN};

    while (!input->abandoned)
        if (poll(&readable, 1, PIPE_WAIT_MS) > 0)
            return true;
    return false;
}

/* Returns 0 at the end of the input, and after an error. */
static size_t read_some(struct roce_input *input, uint8_t *to, size_t room)
{
    for (;;) {
        ssize_t count = input->is_file || await_writer(input) ? read(input->fd, to, room) : 0;

        if (count >= 0) {
            input->bytes_read += (size_t)count;
            input->ended = count == 0;
            return (size_t)count;
        }
        if (errno != EAGAIN && errno != EINTR) {
            fail_with_errno(input);
            return 0;
        }
    }
}

static size_t decompress_some(struct roce_input *input, uint8_t *to, size_t room)
{
    struct roce_transfer transfer = {input->compressed_at, input->compressed_end, to, to + room};
    const char *problem = roce_decompress(input->decompressor, &transfer);

    input->compressed_at = transfer.in;
    if (problem) {
        fail(input, "the %s data cannot be decompressed (%s)", input->compression, problem);
    } else if (transfer.out == to) {
        size_t count = read_some(input, input->compressed, COMPRESSED_BYTES);

        input->compressed_at = input->compressed;
        input->compressed_end = input->compressed + count;
        if (!count && !*input->problem && !roce_decompressor_at_boundary(input->decompressor))
            fail(input, "the %s data is cut short", input->compression);
    }
    return (size_t)(transfer.out - to);
}

/* Sees to it that `bytes` bytes fit in the chunk from `at` on. */
static bool make_room(struct roce_input *input, size_t bytes)
{
    struct roce_chunk *chunk = input->chunk;
    size_t kept = roce_input_available(input);

    if (chunk && bytes <= (size_t)(chunk->data + chunk->size - input->at))
        return true;
    if (chunk && bytes <= chunk->size && !roce_chunk_is_shared(chunk))
        roce_chunk_hold(chunk);
    else
        chunk = roce_chunk_allocate(ROCE_MAX(bytes, ROCE_MIN(input->window_bytes, BUFFER_BYTES)));
    if (!chunk)
        return fail_with_errno(input);
    if (kept)
        memmove(chunk->data, input->at, kept);
    move_window(input, chunk, 0, kept);
    return true;
}

static void extend(struct roce_input *input, size_t count)
{
    input->end += count;
    input->end_offset += count;
}

static void buffer_more(struct roce_input *input, size_t bytes)
{
    if (!make_room(input, bytes))
        return;
    size_t used = (size_t)(input->end - input->chunk->data);
    uint8_t *to = input->chunk->data + used;
    size_t room = input->chunk->size - used;

    extend(input, (input->decompressor ? decompress_some : read_some)(input, to, room));
}

bool roce_input_need(struct roce_input *input, size_t bytes)
{
    while (roce_input_available(input) < bytes) {
        if (input->ended)
            return false;
        (input->mapped ? map_more : buffer_more)(input, bytes);
    }
    return true;
}

void roce_input_drop_window(struct roce_input *input)
{
    roce_chunk_drop(input->chunk);
    roce_chunk_drop(input->ahead);
    input->chunk = input->ahead = NULL;
    input->at = input->end = NULL;
    input->ended = true;
}

bool roce_input_lost_pages(struct roce_input *input)
{
    if (!input->mapped)
        return false;
    if (!update_file_size(input))
        return true;
    if (!input->faulted)
        return false;
    fail(input, "part of the file vanished while being read: it was rewritten, or the disk failed");
    return true;
}

uint64_t roce_input_stored_offset(const struct roce_input *input)
{
    if (input->decompressor)
        return input->bytes_read - (uint64_t)(input->compressed_end - input->compressed_at);
    return roce_input_offset(input);
}

static bool open_descriptor(struct roce_input *input, const char *path)
{
    struct stat status;

    input->fd = path ? open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY)
                     : fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
    if (input->fd < 0 || fstat(input->fd, &status) != 0)
        return fail_with_errno(input);
    if (S_ISDIR(status.st_mode))
        return fail(input, "is a directory; name the capture files in it");
    if (isatty(input->fd))
        return fail(input, "is a terminal; pipe a capture in, or name a file");
    if (S_ISFIFO(status.st_mode))
        fcntl(input->fd, F_SETPIPE_SZ, PIPE_BYTES); /* if allowed: fewer wake-ups for both ends */
    input->is_file = S_ISREG(status.st_mode);
    /* Standard input may be a file that someone has already read from. */
    if (input->is_file && lseek(input->fd, 0, SEEK_CUR) == 0) {
        input->file_size = (uint64_t)status.st_size;
        posix_fadvise(input->fd, 0, 0, POSIX_FADV_SEQUENTIAL);
    }
    return true;
}

static bool start_decompressing(struct roce_input *input, const struct roce_codec *codec,
                                const uint8_t magic[ROCE_MAGIC_BYTES])
{
    input->compression = roce_codec_name(codec);
    input->decompressor = roce_decompressor_new(codec);
    input->compressed = malloc(COMPRESSED_BYTES);
    if (!input->decompressor || !input->compressed)
        return fail(input, "%s", strerror(ENOMEM));
    memcpy(input->compressed, magic, ROCE_MAGIC_BYTES);
    input->compressed_at = input->compressed;
    input->compressed_end = input->compressed + ROCE_MAGIC_BYTES;
    return true;
}

bool roce_input_open(struct roce_input *input, const char *path, size_t window_bytes)
{
    uint8_t magic[ROCE_MAGIC_BYTES];
    size_t count = 0;

    *input = (struct roce_input){.window_bytes = window_bytes};
    if (!open_descriptor(input, path))
        return false;
    while (count < sizeof magic && !input->ended)
        count += read_some(input, magic + count, sizeof magic - count);
    if (*input->problem)
        return false;

    const struct roce_codec *codec = count == sizeof magic ? roce_codec_for(magic) : NULL;
    if (codec)
        return start_decompressing(input, codec, magic);

    /* Where mapping fails, as on some FUSE file systems, the file is read like a pipe. */
    input->mapped = input->file_size > 0 && map_window(input, 0, 0);
    if (input->mapped)
        return true;
    if (!make_room(input, sizeof magic))
        return false;
    memcpy(input->chunk->data, magic, count);
    extend(input, count);
    return true;
}

void roce_input_close(struct roce_input *input)
{
    roce_input_drop_window(input);
    roce_decompressor_free(input->decompressor);
    free(input->compressed);
    if (input->fd >= 0)
        close(input->fd);
}
