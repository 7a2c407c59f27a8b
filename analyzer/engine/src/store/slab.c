#include "store/slab.h"

#include "base/prefetch.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/*
 * Once a slab is large, its chunks come a block at a time and in huge pages, which saves most of
 * the page faults. Small slabs stay small.
 */
#define BLOCK_CHUNKS 256
#define HUGE_PAGE    ((size_t)2 << 20)

static bool is_allocation(size_t chunk)
{
    return chunk < BLOCK_CHUNKS || chunk % BLOCK_CHUNKS == 0;
}

static char *allocate_block(size_t chunk_size)
{
    size_t size = (BLOCK_CHUNKS * chunk_size + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE;
    char *block = aligned_alloc(HUGE_PAGE, size);

    if (block)
        madvise(block, size, MADV_HUGEPAGE);
    return block;
}

/* With the first chunk that begins in a huge page, names the page after that. */
static void announce_page(struct slab *slab, char *block, size_t chunk, size_t chunk_size)
{
    size_t start = chunk * chunk_size;
    size_t next = (start / HUGE_PAGE + 1) * HUGE_PAGE;

    if (start % HUGE_PAGE < chunk_size && next < BLOCK_CHUNKS * chunk_size)
        atomic_store(&slab->next_page, block + next);
}

static bool add_chunk(struct slab *slab)
{
    size_t count = slab->slots / SLAB_CHUNK_OBJECTS;
    size_t size = SLAB_CHUNK_OBJECTS * slab->object_size;
    char **chunks = realloc(slab->chunks, (count + 1) * sizeof *chunks);

    if (!chunks)
        return false;
    slab->chunks = chunks;
    if (!is_allocation(count))
        chunks[count] = chunks[count - 1] + size;
    else
        chunks[count] =
            count < BLOCK_CHUNKS ? aligned_alloc(ROCE_CACHE_LINE, size) : allocate_block(size);
    if (chunks[count] && count >= BLOCK_CHUNKS)
        announce_page(slab, chunks[count - count % BLOCK_CHUNKS], count % BLOCK_CHUNKS, size);
    return chunks[count] != NULL;
}

void slab_map_ahead(struct slab *slab)
{
    char *page = atomic_load(&slab->next_page) ? atomic_exchange(&slab->next_page, NULL) : NULL;

    if (page)
        madvise(page, HUGE_PAGE, MADV_POPULATE_WRITE);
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
        if (is_allocation(chunk))
            free(slab->chunks[chunk]);
    }
    free(slab->chunks);
}
