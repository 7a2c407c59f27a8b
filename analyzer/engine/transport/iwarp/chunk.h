/* A piece of a TCP stream. */
#ifndef IWARP_CHUNK_H
#define IWARP_CHUNK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/macros.h"

/* Stream bytes, of which the first `captured` are in `bytes`. */
struct chunk {
    const uint8_t *bytes;
    uint32_t sequence;
    uint32_t length;
    uint32_t captured;
    bool skip_crc;
    bool is_hole; /* the time and frame are then those of the packet that revealed it */
    int64_t time_ns;
    uint64_t frame;
};

static inline int32_t sequence_distance(uint32_t from, uint32_t to)
{
    return (int32_t)(to - from);
}

static inline uint32_t chunk_end(const struct chunk *chunk)
{
    return chunk->sequence + chunk->length;
}

static inline struct chunk chunk_after(struct chunk chunk, uint32_t size)
{
    uint32_t captured = ROCE_MIN(size, chunk.captured);

    chunk.bytes = captured < chunk.captured ? chunk.bytes + captured : NULL;
    chunk.captured -= captured;
    chunk.sequence += size;
    chunk.length -= size;
    return chunk;
}

#endif
