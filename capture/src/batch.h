/* What stands behind a struct roce_batch. */
#ifndef ROCE_CAPTURE_BATCH_H
#define ROCE_CAPTURE_BATCH_H

#include "capture/reader.h"
#include "chunk.h"

struct roce_batch_storage {
    struct roce_batch batch;  /* first, so that the two pointers convert */
    struct roce_chunk *ahead; /* a window that later batches will need; releasing populates it */
    size_t chunk_count;
    struct roce_frame frames[ROCE_BATCH_FRAMES];
    struct roce_chunk *chunks[ROCE_BATCH_FRAMES];
    struct roce_interface interfaces[ROCE_MAX_INTERFACES];
};

static inline struct roce_batch_storage *roce_batch_storage(struct roce_batch *batch)
{
    return (struct roce_batch_storage *)batch;
}

/* Keeps the chunk until the batch is released. At most one call for each frame. */
static inline void roce_batch_hold(struct roce_batch_storage *storage, struct roce_chunk *chunk)
{
    storage->chunks[storage->chunk_count++] = roce_chunk_hold(chunk);
}

#endif
