/* The bytes of one source: a buffer that moves over a file, a pipe or decompressed data. */
#ifndef ROCE_CAPTURE_INPUT_H
#define ROCE_CAPTURE_INPUT_H

#include <sys/types.h>

#include "chunk.h"
#include "decompress.h"

/* A file is read this far beyond what is wanted, which holds a last packet of RoCE's largest MTU.
 */
#define ROCE_OVERLAP_BYTES ((size_t)4608)

struct roce_input {
    const uint8_t *at, *end; /* what is at hand and unread; parsers advance `at` */
    struct roce_chunk *chunk;
    size_t buffer_bytes;
    /* Both are offsets in the decompressed data. */
    uint64_t end_offset;  /* of `end` */
    uint64_t stop_offset; /* records that start here or later are not wanted yet */

    int fd;
    bool is_file;  /* a regular file, so reading never waits for a writer */
    bool seekable; /* and it is read by offset, from its start */
    bool ended;
    atomic_bool abandoned; /* by another thread: a pipe is to end where it is */
    uint64_t file_size;    /* the largest seen */
    uint64_t bytes_read;

    const char *reopen_path; /* if set, the file is open only while it is read */
    dev_t device;
    ino_t inode;

    const struct roce_codec *codec;
    struct roce_decompressor *decompressor; /* NULL while suspended */
    uint8_t *compressed;
    const uint8_t *compressed_at, *compressed_end;
    uint64_t decompressed; /* less than `end_offset` while it catches up after a suspension */

    char problem[160]; /* why the input ended early; empty if it did not */
};

/* `path` NULL is standard input. Sets `problem` on failure; close the input either way. */
bool roce_input_open(struct roce_input *input, const char *path, size_t buffer_bytes);
void roce_input_close(struct roce_input *input);

/*
 * Brings `bytes` bytes to hand, waiting if need be; false if the input ends first. This may move
 * the buffer, and what was read before then stays valid only for those who hold the old chunk.
 */
bool roce_input_need(struct roce_input *input, size_t bytes);

/* For a plain file: goes on in a chunk that has `size` bytes of it from `start`, if they help. */
void roce_input_borrow(struct roce_input *input, struct roce_chunk *chunk, uint64_t start,
                       size_t size);

/*
 * Frees the buffers and the decompressor. A seekable input can still go on where it was, though a
 * compressed one has to decompress everything up to there again.
 */
void roce_input_suspend(struct roce_input *input);

/* Closes a seekable file if descriptors are getting scarce. `path` must outlive the input. */
void roce_input_spare_descriptor(struct roce_input *input, const char *path);

/* If the file is now shorter than it was, ends the input with that as its `problem`. */
bool roce_input_check_size(struct roce_input *input);

/* How far reading has come in the input as it is stored. */
uint64_t roce_input_stored_offset(const struct roce_input *input);

static inline bool roce_input_is_plain_file(const struct roce_input *input)
{
    return input->seekable && !input->codec;
}

static inline size_t roce_input_available(const struct roce_input *input)
{
    return (size_t)(input->end - input->at);
}

static inline uint64_t roce_input_offset(const struct roce_input *input)
{
    return input->end_offset - roce_input_available(input);
}

#endif
