/* The bytes of one source: a window that moves over a mapped file, a pipe or decompressed data. */
#ifndef ROCE_CAPTURE_INPUT_H
#define ROCE_CAPTURE_INPUT_H

#include "chunk.h"
#include "decompress.h"

struct roce_input {
    const uint8_t *at, *end; /* what is at hand and unread; parsers advance `at` */
    struct roce_chunk *chunk;
    struct roce_chunk *ahead; /* the next window, if it is mapped already */
    uint64_t end_offset;      /* of `end`, in the decompressed data */
    size_t window_bytes;

    int fd;
    bool is_file; /* a regular file, so reading never waits for a writer */
    bool mapped;
    bool ended;
    uint64_t file_size; /* the largest seen */
    atomic_bool faulted;
    atomic_bool abandoned; /* by another thread: a pipe is to end where it is */

    const char *compression;
    struct roce_decompressor *decompressor;
    uint8_t *compressed;
    const uint8_t *compressed_at, *compressed_end;
    uint64_t bytes_read;

    char problem[160]; /* why the input ended early; empty if it did not */
};

/*
 * `path` NULL is standard input. `window_bytes` is a power of two, and at least a page. Sets
 * `problem` on failure; close the input either way.
 */
bool roce_input_open(struct roce_input *input, const char *path, size_t window_bytes);
void roce_input_close(struct roce_input *input);

/*
 * Brings `bytes` bytes to hand, waiting if need be; false if the input ends first. This may move
 * the window, and what was read before then stays valid only for those who hold the old chunk.
 */
bool roce_input_need(struct roce_input *input, size_t bytes);

/*
 * Maps the window after the current one and returns it with a hold for the caller, who can populate
 * it at leisure. NULL if there is none, or if that was done before.
 */
struct roce_chunk *roce_input_map_ahead(struct roce_input *input);

/* Frees the window of an input that will be read no further. */
void roce_input_drop_window(struct roce_input *input);

/* Whether a mapped file lost pages while it was read. If so, `problem` says how. */
bool roce_input_lost_pages(struct roce_input *input);

/* How far reading has come in the input as it is stored. */
uint64_t roce_input_stored_offset(const struct roce_input *input);

static inline size_t roce_input_available(const struct roce_input *input)
{
    return (size_t)(input->end - input->at);
}

static inline uint64_t roce_input_offset(const struct roce_input *input)
{
    return input->end_offset - roce_input_available(input);
}

#endif
