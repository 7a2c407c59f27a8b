#include "chunk.h"

#include <stdlib.h>

/* The kernel copies from the page cache fastest to the start of a page. */
#define ALIGNMENT 4096

struct roce_chunk *roce_chunk_allocate(size_t size)
{
    size_t slack = size >= 16 * (size_t)ALIGNMENT ? ALIGNMENT : 1;
    struct roce_chunk *chunk = malloc(sizeof *chunk + slack - 1 + size);

    if (!chunk)
        return NULL;
    uint8_t *data = (uint8_t *)(chunk + 1);

    *chunk = (struct roce_chunk){data + -(uintptr_t)data % slack, size, 1};
    return chunk;
}

struct roce_chunk *roce_chunk_hold(struct roce_chunk *chunk)
{
    atomic_fetch_add(&chunk->holders, 1);
    return chunk;
}

void roce_chunk_drop(struct roce_chunk *chunk)
{
    if (chunk && atomic_fetch_sub(&chunk->holders, 1) == 1)
        free(chunk);
}

bool roce_chunk_is_shared(struct roce_chunk *chunk)
{
    return atomic_load(&chunk->holders) > 1;
}

struct roce_chunk *roce_chunk_reuse(struct roce_chunk *chunk, size_t size)
{
    if (chunk && !roce_chunk_is_shared(chunk))
        return chunk;
    roce_chunk_drop(chunk);
    return roce_chunk_allocate(size);
}
