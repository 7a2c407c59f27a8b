/* A piece of input that frames point into. The last of its holders to let go frees it. */
#ifndef ROCE_CAPTURE_CHUNK_H
#define ROCE_CAPTURE_CHUNK_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct roce_chunk {
    uint8_t *data;
    size_t size;
    atomic_uint holders;
};

/* A chunk with one holder, or NULL and errno. */
struct roce_chunk *roce_chunk_allocate(size_t size);

struct roce_chunk *roce_chunk_hold(struct roce_chunk *chunk);
void roce_chunk_drop(struct roce_chunk *chunk);
bool roce_chunk_is_shared(struct roce_chunk *chunk);

/* Takes a chunk of `size` bytes, or NULL, and returns one that may be overwritten, or NULL. */
struct roce_chunk *roce_chunk_reuse(struct roce_chunk *chunk, size_t size);

#endif
