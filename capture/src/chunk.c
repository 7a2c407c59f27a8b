#include "chunk.h"

#include "guard.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>

#define FAULT_AROUND_BYTES (64 << 10) /* what Linux maps for each read fault */

struct roce_chunk *roce_chunk_allocate(size_t size)
{
    struct roce_chunk *chunk = malloc(sizeof *chunk + size);

    if (chunk)
        *chunk = (struct roce_chunk){.data = (uint8_t *)(chunk + 1), .size = size, .holders = 1};
    return chunk;
}

struct roce_chunk *roce_chunk_map(int fd, uint64_t offset, size_t size, atomic_bool *faulted)
{
    struct roce_chunk *chunk = roce_chunk_allocate(0);

    if (!chunk)
        return NULL;
    chunk->data = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, (off_t)offset);
    chunk->size = size;
    chunk->file_offset = offset;
    chunk->mapped = chunk->data != MAP_FAILED;
    if (chunk->mapped && roce_guard_add(chunk->data, size, faulted, &chunk->guard))
        return chunk;

    int cause = chunk->mapped ? ENOMEM : errno;
    roce_chunk_drop(chunk);
    errno = cause;
    return NULL;
}

void roce_chunk_populate(struct roce_chunk *chunk)
{
    const volatile uint8_t *data = chunk->data;

    /* MADV_POPULATE_READ visits every page, so it is slower where the cache has large folios. */
    for (size_t offset = 0; offset < chunk->size; offset += FAULT_AROUND_BYTES)
        (void)data[offset];
}

struct roce_chunk *roce_chunk_hold(struct roce_chunk *chunk)
{
    atomic_fetch_add(&chunk->holders, 1);
    return chunk;
}

void roce_chunk_drop(struct roce_chunk *chunk)
{
    if (!chunk || atomic_fetch_sub(&chunk->holders, 1) > 1)
        return;
    roce_guard_remove(chunk->guard);
    if (chunk->mapped)
        munmap(chunk->data, chunk->size);
    free(chunk);
}

bool roce_chunk_is_shared(struct roce_chunk *chunk)
{
    return atomic_load(&chunk->holders) > 1;
}
