#include "store/slab.h"

#include "base/prefetch.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static bool add_chunk(struct slab *slab)
{
    size_t count = slab->slots / SLAB_CHUNK_OBJECTS;
    char **chunks = realloc(slab->chunks, (count + 1) * sizeof *chunks);

    if (!chunks)
        return false;
    slab->chunks = chunks;
    chunks[count] = aligned_alloc(ROCE_CACHE_LINE, SLAB_CHUNK_OBJECTS * slab->object_size);
    return chunks[count] != NULL;
}

void *slab_take(struct slab *slab, uint32_t *slot)
{
    if (slab->free_list) {
        *slot = slab->free_list - 1;
        memcpy(&slab->free_list, slab_at(slab, *slot), sizeof slab->free_list);
    } else {
        if (slab->slots % SLAB_CHUNK_OBJECTS == 0 && !add_chunk(slab))
            return NULL;
        *slot = slab->slots++;
    }
    slab->used++;
    return memset(slab_at(slab, *slot), 0, slab->object_size);
}

void slab_give(struct slab *slab, uint32_t slot)
{
    void *object = memset(slab_at(slab, slot), 0, slab->object_size);

    memcpy(object, &slab->free_list, sizeof slab->free_list);
    slab->free_list = slot + 1;
    slab->used--;
}

void slab_destroy(struct slab *slab)
{
    for (uint32_t slot = 0; slot < slab->slots; slot += SLAB_CHUNK_OBJECTS)
        free(slab->chunks[slot / SLAB_CHUNK_OBJECTS]);
    free(slab->chunks);
}
