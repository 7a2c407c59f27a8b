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
    uint64_t file_offset;
    atomic_uint holders;
    bool mapped;
    struct roce_guard_slot *guard;
};

/* Both return a chunk with one holder, or NULL and errno. See roce_guard_add() for `faulted`. */
struct roce_chunk *roce_chunk_allocate(size_t size);
struct roce_chunk *roce_chunk_map(int fd, uint64_t offset, size_t size, atomic_bool *faulted);

/* Takes the page faults of a mapped chunk now, so that its reader meets none. */
void roce_chunk_populate(struct roce_chunk *chunk);

struct roce_chunk *roce_chunk_hold(struct roce_chunk *chunk);
void roce_chunk_drop(struct roce_chunk *chunk);
bool roce_chunk_is_shared(struct roce_chunk *chunk);

#endif
