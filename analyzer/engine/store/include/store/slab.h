/* Objects of one size that never move, numbered by slot so that they can be visited in turn. */
#ifndef ENGINE_SLAB_H
#define ENGINE_SLAB_H

#include <stddef.h>
#include <stdint.h>

#define SLAB_CHUNK_OBJECTS 64u

struct slab {
    size_t object_size;
    char **chunks;
    uint32_t slots; /* ever handed out */
    uint32_t used;
    uint32_t free_list; /* a slot plus one */
};

/* Quicker where the objects' size is a constant. */
static inline void *slab_of(const struct slab *slab, uint32_t slot, size_t object_size)
{
    return slab->chunks[slot / SLAB_CHUNK_OBJECTS] + slot % SLAB_CHUNK_OBJECTS * object_size;
}

static inline void *slab_at(const struct slab *slab, uint32_t slot)
{
    return slab_of(slab, slot, slab->object_size);
}

/* Zeroed, or NULL. */
void *slab_take(struct slab *slab, uint32_t *slot);

/* The object reads as zeros afterwards, its first four bytes aside. */
void slab_give(struct slab *slab, uint32_t slot);

void slab_destroy(struct slab *slab);

#endif
