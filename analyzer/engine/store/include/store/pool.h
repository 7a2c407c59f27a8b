/* Blocks of one size that come and go often. The last one given back is still in the cache. */
#ifndef STORE_POOL_H
#define STORE_POOL_H

#include <stdlib.h>
#include <string.h>

#include "base/prefetch.h"

#define POOL_MOST_IDLE 512

/* All zeros is empty. */
struct pool {
    void *idle; /* each begins with a pointer to the next */
    size_t idle_count;
    size_t used;
};

/* Not zeroed; NULL if memory is short. The size is a multiple of a cache line. */
static inline void *pool_take(struct pool *pool, size_t size)
{
    void *block = pool->idle;

    if (block) {
        memcpy(&pool->idle, block, sizeof pool->idle);
        pool->idle_count--;
    } else {
        block = aligned_alloc(ROCE_CACHE_LINE, size);
    }
    pool->used += block != NULL;
    return block;
}

static inline void pool_give(struct pool *pool, void *block)
{
    pool->used--;
    if (pool->idle_count == POOL_MOST_IDLE) {
        free(block);
        return;
    }
    memcpy(block, &pool->idle, sizeof pool->idle);
    pool->idle = block;
    pool->idle_count++;
}

static inline void pool_destroy(struct pool *pool)
{
    while (pool->idle)
        free(pool_take(pool, 0));
}

#endif
