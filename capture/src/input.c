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
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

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

static void move_buffer(struct roce_input *input, struct roce_chunk *chunk, size_t from, size_t to)
{
    roce_chunk_drop(input->chunk);
    input->chunk = chunk;
    input->at = chunk->data + from;
    input->end = chunk->data + to;
}

static bool check_size(struct roce_input *input, int fd)
{
    struct stat status;

    if (fstat(fd, &status) != 0 || (uint64_t)status.st_size >= input->file_size)
        return true;
    return fail(input, "the file shrank from %" PRIu64 " to %" PRIu64 " bytes while being read",
                input->file_size, (uint64_t)status.st_size);
}

bool roce_input_check_size(struct roce_input *input)
{
    return !input->seekable || input->fd < 0 || check_size(input, input->fd);
}

/* Returns -1 on failure. O_NONBLOCK is for a FIFO that may have taken the file's place. */
static int reopen(struct roce_input *input)
{
    int fd = open(input->reopen_path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    struct stat status;

    if (fd < 0 || fstat(fd, &status) != 0)
        fail_with_errno(input);
    else if (status.st_dev != input->device || status.st_ino != input->inode)
        fail(input, "the file was replaced while being read");
    else
        return fd;
    if (fd >= 0)
        close(fd);
    return -1;
}

static size_t read_file(struct roce_input *input, uint8_t *to, size_t room)
{
    int fd = input->reopen_path ? reopen(input) : input->fd;

    if (fd < 0)
        return 0;
    ssize_t count = TEMP_FAILURE_RETRY(pread(fd, to, room, (off_t)input->bytes_read));

    if (count < 0)
        fail_with_errno(input);
    else if (count == 0)
        check_size(input, fd);
    else
        input->file_size = ROCE_MAX(input->file_size, input->bytes_read + (size_t)count);
    if (input->reopen_path)
        close(fd);
    return (size_t)ROCE_MAX(count, 0);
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

static size_t read_stream(struct roce_input *input, uint8_t *to, size_t room)
{
    for (;;) {
        ssize_t count = input->is_file || await_writer(input) ? read(input->fd, to, room) : 0;

        if (count >= 0)
            return (size_t)count;
        if (errno != EAGAIN && errno != EINTR) {
            fail_with_errno(input);
            return 0;
        }
    }
}

/* Returns 0 at the end of the input, and after an error. */
static size_t read_some(struct roce_input *input, uint8_t *to, size_t room)
{
    size_t count = (input->seekable ? read_file : read_stream)(input, to, room);

    input->bytes_read += count;
    input->ended = count == 0;
    return count;
}

static bool start_decompressing(struct roce_input *input)
{
    input->decompressor = roce_decompressor_new(input->codec);
    input->compressed = malloc(COMPRESSED_BYTES);
    input->compressed_at = input->compressed_end = input->compressed;
    return (input->decompressor && input->compressed) || fail(input, "%s", strerror(ENOMEM));
}

static size_t decompress_some(struct roce_input *input, uint8_t *to, size_t room)
{
    struct roce_transfer transfer = {input->compressed_at, input->compressed_end, to, to + room};
    const char *name = roce_codec_name(input->codec);
    const char *problem = roce_decompress(input->decompressor, &transfer);

    input->compressed_at = transfer.in;
    if (problem) {
        fail(input, "the %s data cannot be decompressed (%s)", name, problem);
    } else if (transfer.out == to) {
        size_t count = read_some(input, input->compressed, COMPRESSED_BYTES);

        input->compressed_at = input->compressed;
        input->compressed_end = input->compressed + count;
        if (!count && !*input->problem && !roce_decompressor_at_boundary(input->decompressor))
            fail(input, "the %s data is cut short", name);
    }
    input->decompressed += (size_t)(transfer.out - to);
    return (size_t)(transfer.out - to);
}

/* After a suspension, what was read before has to be decompressed again, and is thrown away. */
static size_t decompress_new(struct roce_input *input, uint8_t *to, size_t room)
{
    if (!input->decompressor && !start_decompressing(input))
        return 0;
    if (input->decompressed == input->end_offset)
        return decompress_some(input, to, room);
    decompress_some(input, to, ROCE_MIN(room, input->end_offset - input->decompressed));
    return 0;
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
        chunk = roce_chunk_allocate(ROCE_MAX(bytes, input->buffer_bytes));
    if (!chunk)
        return fail_with_errno(input);
    if (kept)
        memmove(chunk->data, input->at, kept);
    move_buffer(input, chunk, 0, kept);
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

    uint64_t wanted_to = ROCE_MAX(input->stop_offset, roce_input_offset(input) + bytes);

    if (roce_input_is_plain_file(input))
        room = ROCE_MIN(room, wanted_to + ROCE_OVERLAP_BYTES - input->end_offset);
    extend(input, (input->codec ? decompress_new : read_some)(input, to, room));
}

bool roce_input_need(struct roce_input *input, size_t bytes)
{
    while (roce_input_available(input) < bytes) {
        if (input->ended)
            return false;
        buffer_more(input, bytes);
    }
    return true;
}

void roce_input_borrow(struct roce_input *input, struct roce_chunk *chunk, uint64_t start,
                       size_t size)
{
    uint64_t offset = roce_input_offset(input);

    if (start + size <= offset)
        return;
    move_buffer(input, roce_chunk_hold(chunk), offset - start, size);
    input->bytes_read = input->end_offset = start + size;
    input->file_size = ROCE_MAX(input->file_size, input->end_offset);
}

void roce_input_suspend(struct roce_input *input)
{
    input->end_offset = roce_input_offset(input);
    roce_chunk_drop(input->chunk);
    roce_decompressor_free(input->decompressor);
    free(input->compressed);
    input->chunk = NULL;
    input->decompressor = NULL;
    input->at = input->end = input->compressed_at = input->compressed_end = input->compressed =
        NULL;
    if (!input->seekable)
        return;
    /* An end or a fault that lay ahead will be met again. */
    input->bytes_read = input->codec ? 0 : input->end_offset;
    input->decompressed = 0;
    input->ended = false;
    input->problem[0] = '\0';
}

void roce_input_spare_descriptor(struct roce_input *input, const char *path)
{
    struct rlimit limit;

    /* A new descriptor is the lowest that is free, so it tells how many are in use. */
    if (!input->seekable || getrlimit(RLIMIT_NOFILE, &limit) != 0 ||
        (rlim_t)input->fd < limit.rlim_cur / 2)
        return;
    close(input->fd);
    input->fd = -1;
    input->reopen_path = path;
}

uint64_t roce_input_stored_offset(const struct roce_input *input)
{
    if (input->codec)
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
    input->seekable = input->is_file && status.st_size > 0 && lseek(input->fd, 0, SEEK_CUR) == 0;
    if (input->seekable) {
        input->device = status.st_dev;
        input->inode = status.st_ino;
        input->file_size = (uint64_t)status.st_size;
        posix_fadvise(input->fd, 0, 0, POSIX_FADV_SEQUENTIAL);
    }
    return true;
}

bool roce_input_open(struct roce_input *input, const char *path, size_t buffer_bytes)
{
    uint8_t magic[ROCE_MAGIC_BYTES];
    size_t count = 0;

    *input = (struct roce_input){.buffer_bytes = buffer_bytes};
    if (!open_descriptor(input, path))
        return false;
    while (count < sizeof magic && !input->ended)
        count += read_some(input, magic + count, sizeof magic - count);
    if (*input->problem)
        return false;

    input->codec = count == sizeof magic ? roce_codec_for(magic) : NULL;
    if (input->codec) {
        if (!start_decompressing(input))
            return false;
        memcpy(input->compressed, magic, count);
        input->compressed_end += count;
        return true;
    }
    if (!make_room(input, sizeof magic))
        return false;
    memcpy(input->chunk->data, magic, count);
    extend(input, count);
    return true;
}

void roce_input_close(struct roce_input *input)
{
    roce_input_suspend(input);
    if (input->fd >= 0)
        close(input->fd);
}
