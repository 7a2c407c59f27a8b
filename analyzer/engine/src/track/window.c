#include "track/window.h"

#include <stdlib.h>
#include <string.h>

#define POOL_IDLE_BYTES (4u << 20)

static int64_t search_after(const struct window *window, int64_t low, int64_t high, int64_t psn)
{
    while (low < high) {
        int64_t middle = low + (high - low) / 2;

        if (window_at(window, middle)->psn <= psn)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

uint32_t window_after(const struct window *window, int64_t psn)
{
    if (!window->count)
        return 0;

    /* Without holes or long READs, a packet's place follows from its PSN. */
    int64_t guess = psn - window_at(window, 0)->psn;

    if (guess < 0)
        return 0;
    if (guess < window->count && window_at(window, guess)->psn == psn)
        return (uint32_t)guess + 1;
    return (uint32_t)search_after(window, 0, window->count, psn);
}

static struct sent *if_covers(struct sent *sent, int64_t psn)
{
    return psn < sent_end(sent) ? sent : NULL;
}

struct sent *window_find(const struct window *window, int64_t psn)
{
    uint32_t after = window_after(window, psn);

    return after ? if_covers(window_at(window, after - 1), psn) : NULL;
}

const struct sent *window_recall(const struct window *window, int64_t psn)
{
    int64_t oldest = -(int64_t)window->history;
    int64_t after = search_after(window, oldest, window->count, psn);

    return after > oldest ? if_covers(window_at(window, after - 1), psn) : NULL;
}

/* Moves whichever side is shorter: a resend fills near the head, a late packet near the tail. */
struct sent *window_insert(struct window *window, uint32_t index)
{
    if (index + window->history < window->count - index) {
        window->history -= window->history + window->count == window->capacity;
        for (int64_t at = -(int64_t)window->history; at < index; at++)
            *window_at(window, at - 1) = *window_at(window, at);
        window->head--;
        window->count++;
    } else {
        window_append(window);
        for (int64_t at = (int64_t)window->count - 1; at > index; at--)
            *window_at(window, at) = *window_at(window, at - 1);
    }
    return window_at(window, index);
}

static struct sent *take_ring(struct window_pool *pool, unsigned order)
{
    size_t size = sizeof(struct sent) << order;
    void *ring = pool->idle[order];

    if (ring) {
        memcpy(&pool->idle[order], ring, sizeof(void *));
        pool->idle_bytes -= size;
    } else {
        ring = aligned_alloc(_Alignof(struct sent), size);
    }
    if (ring)
        pool->used_bytes += size;
    return ring;
}

bool window_resize(struct window *window, struct window_pool *pool, unsigned order)
{
    struct window larger = {take_ring(pool, order), 0, window->count, 1u << order, window->history};

    if (!larger.ring)
        return false;
    for (int64_t at = -(int64_t)window->history; at < window->count; at++)
        *window_at(&larger, at) = *window_at(window, at);
    window_release(window, pool);
    *window = larger;
    return true;
}

void window_release(struct window *window, struct window_pool *pool)
{
    size_t size = sizeof(struct sent) * window->capacity;

    if (!window->ring)
        return;
    pool->used_bytes -= size;
    if (pool->idle_bytes + size > POOL_IDLE_BYTES) {
        free(window->ring);
    } else {
        void **idle = &pool->idle[__builtin_ctz(window->capacity)];

        memcpy(window->ring, idle, sizeof *idle);
        *idle = window->ring;
        pool->idle_bytes += size;
    }
    *window = (struct window){0};
}

void window_pool_destroy(struct window_pool *pool)
{
    for (unsigned order = 0; order <= WINDOW_MAX_ORDER; order++) {
        while (pool->idle[order])
            free(take_ring(pool, order));
    }
}
