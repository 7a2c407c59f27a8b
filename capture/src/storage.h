/* What stands behind a struct roce_batch. */
#ifndef ROCE_CAPTURE_STORAGE_H
#define ROCE_CAPTURE_STORAGE_H

#include "capture/batch.h"
#include "chunk.h"

/* A batch holds about this much input, so that it stays in its core's L2 cache until delivered. */
#define ROCE_BATCH_BYTES ((size_t)256 << 10)

/* A window of a file, read before its turn. See window.h. */
struct roce_preload {
    struct roce_chunk *buffer; /* kept from one window to the next */
    bool loaded;
    uint64_t start; /* this and the other offsets count from the start of the file */
    size_t window_bytes;
    size_t size;             /* that was read */
    uint64_t layout_version; /* of the layout by which it was walked */
    uint64_t walked_from;
    uint64_t walked_to;
    size_t walked_frames;
    struct roce_moves moves; /* among those */
};

struct roce_batch_storage {
    struct roce_batch batch; /* first, so that the two pointers convert */
    struct roce_preload preload;
    size_t unnumbered;    /* so many frames at the front are numbered from 1, */
    uint64_t number_base; /* and still lack this */
    size_t chunk_count;
    struct roce_frame frames[ROCE_BATCH_FRAMES];
    struct roce_chunk *chunks[ROCE_BATCH_FRAMES];
    struct roce_interface interfaces[ROCE_MAX_INTERFACES];
};

static inline struct roce_batch_storage *roce_batch_storage(struct roce_batch *batch)
{
    return (struct roce_batch_storage *)batch;
}

/* Widens `moves` by those to each of the frames, the first of which follows `before_ns`. */
struct roce_moves roce_measure_moves(struct roce_moves moves, int64_t before_ns,
                                     const struct roce_frame *frames, size_t count);

/* Keeps the chunk until the batch is released. At most one call for each frame. */
static inline void roce_batch_hold(struct roce_batch_storage *storage, struct roce_chunk *chunk)
{
    storage->chunks[storage->chunk_count++] = roce_chunk_hold(chunk);
}

#endif
