#include "store/slab.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "base/macros.h"
#include "base/prefetch.h"
#include "store/pages.h"

/* Chunks are allocated in blocks that double up to this size, so a large slab is in huge pages. */
#define MOST_CHUNKS 1024

static size_t block_length(size_t chunk)
{
    return chunk ? ROCE_MIN((size_t)1 << (63 - __builtin_clzll(chunk)), MOST_CHUNKS) : 1;
}

static size_t place_in_block(size_t chunk)
{
    return chunk % block_length(chunk);
}

static char *allocate_block(size_t size)
{
    if (size < HUGE_PAGE)
        return aligned_alloc(ROCE_CACHE_LINE, size);
    size = (size + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE;

    char *block = aligned_alloc(HUGE_PAGE, size);

    if (block)
        prefer_huge_pages(block, size);
    return block;
}

static bool add_chunk(struct slab *slab)
{
    size_t count = slab->slots / SLAB_CHUNK_OBJECTS;
    size_t size = SLAB_CHUNK_OBJECTS * slab->object_size;
    char **chunks = realloc(slab->chunks, (count + 1) * sizeof *chunks);

    if (!chunks)
        return false;
    slab->chunks = chunks;
    chunks[count] = place_in_block(count) ? chunks[count - 1] + size
                                          : allocate_block(block_length(count) * size);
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
    for (size_t chunk = 0; chunk * SLAB_CHUNK_OBJECTS < slab->slots; chunk++) {
        if (!place_in_block(chunk))
            free(slab->chunks[chunk]);
    }
    free(slab->chunks);
}
