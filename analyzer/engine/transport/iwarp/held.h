/* The segments of one stream that wait behind a hole, as copies in the order of their bytes. */
#ifndef IWARP_HELD_H
#define IWARP_HELD_H

#include "chunk.h"
#include "core/step.h"

struct held_entry {
    uint32_t sequence;
    uint32_t reach; /* the furthest end of this segment and those before it */
    struct chunk *chunk;
};

/* All zeros is empty. */
struct held {
    struct held_entry *entries;
    uint32_t first;
    uint32_t count;
    uint32_t capacity;
    uint32_t bytes;
};

/* NULL if there is none. */
static inline const struct chunk *held_first(const struct held *held)
{
    return held->count ? held->entries[held->first].chunk : NULL;
}

/* Whether a single held segment has all of the chunk's bytes. */
bool held_covers(const struct held *held, const struct chunk *chunk);

/* False if there is no room. */
bool held_add(struct shard *shard, struct held *held, const struct chunk *chunk);

/* Takes out the first, which the caller frees. */
struct chunk *held_take(struct shard *shard, struct held *held);
void held_release(struct shard *shard, struct held *held);

#endif
