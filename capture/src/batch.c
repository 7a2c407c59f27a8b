#include "batch.h"

#include <stdlib.h>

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
    if (storage->ahead) {
        roce_chunk_populate(storage->ahead);
        roce_chunk_drop(storage->ahead);
        storage->ahead = NULL;
    }
    batch->count = 0;
    batch->changed_interface_count = 0;
}

void roce_batch_free(struct roce_batch *batch)
{
    if (batch)
        roce_batch_release(batch);
    free(batch);
}
