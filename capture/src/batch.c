#include "storage.h"

#include "base/macros.h"

#include <stdlib.h>
#include <string.h>

struct roce_batch *roce_batch_new(void)
{
    struct roce_batch_storage *storage = calloc(1, sizeof *storage);

    if (!storage)
        return NULL;
    storage->batch.frames = storage->frames;
    storage->batch.changed_interfaces = storage->interfaces;
    return &storage->batch;
}

void roce_batch_release(struct roce_batch *batch)
{
    struct roce_batch_storage *storage = roce_batch_storage(batch);

    while (storage->chunk_count)
        roce_chunk_drop(storage->chunks[--storage->chunk_count]);
    storage->unnumbered = 0;
    batch->count = 0;
    batch->changed_interface_count = 0;
    batch->settled_ns = 0;
}

void roce_batch_free(struct roce_batch *batch)
{
    if (!batch)
        return;
    roce_batch_release(batch);
    roce_chunk_drop(roce_batch_storage(batch)->preload.buffer);
    free(batch);
}

struct roce_frame *roce_batch_frames(struct roce_batch *batch)
{
    roce_batch_storage(batch)->unnumbered = 0;
    return roce_batch_storage(batch)->frames;
}

struct roce_moves roce_measure_moves(struct roce_moves moves, int64_t before_ns,
                                     const struct roce_frame *frames, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        int64_t move_ns = frames[i].time_ns - before_ns;

        before_ns = frames[i].time_ns;
        moves.least_ns = ROCE_MIN(moves.least_ns, move_ns);
        moves.most_ns = ROCE_MAX(moves.most_ns, move_ns);
    }
    return moves;
}

struct roce_moves roce_batch_moves(const struct roce_batch *batch, int64_t before_ns)
{
    const struct roce_batch_storage *storage = (const struct roce_batch_storage *)batch;
    const size_t done = ROCE_MAX(storage->unnumbered, 1);
    struct roce_moves moves = storage->unnumbered ? storage->preload.moves : (struct roce_moves){0};

    moves = roce_measure_moves(moves, before_ns, batch->frames, 1);
    return roce_measure_moves(moves, batch->frames[done - 1].time_ns, batch->frames + done,
                              batch->count - done);
}

bool roce_batch_keep(struct roce_batch *batch, const struct roce_batch *other)
{
    const struct roce_batch_storage *from = (const struct roce_batch_storage *)other;
    struct roce_batch_storage *to = roce_batch_storage(batch);

    if (to->chunk_count + from->chunk_count > ROCE_BATCH_FRAMES)
        return false;
    for (size_t i = 0; i < from->chunk_count; i++)
        roce_batch_hold(to, from->chunks[i]);
    return true;
}

void roce_batch_slice(struct roce_batch *part, const struct roce_batch *whole, size_t first,
                      size_t count)
{
    const struct roce_batch_storage *from = (const struct roce_batch_storage *)whole;
    struct roce_batch_storage *to = roce_batch_storage(part);

    roce_batch_release(part);
    roce_batch_keep(part, whole);
    part->count = count;
    part->changed_interface_count = first == 0 ? whole->changed_interface_count : 0;
    part->progress = whole->progress;
    memcpy(to->frames, from->frames + first, count * sizeof *to->frames);
    memcpy(to->interfaces, from->interfaces,
           part->changed_interface_count * sizeof *to->interfaces);
}
