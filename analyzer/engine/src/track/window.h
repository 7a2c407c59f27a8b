/*
 * The request packets that were seen and are not yet finished, in PSN order. A PSN that lies
 * between two of them is a hole.
 */
#ifndef ENGINE_WINDOW_H
#define ENGINE_WINDOW_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/prefetch.h"

#define WINDOW_MIN_ORDER 3
#define WINDOW_MAX_ORDER 16 /* 65,536 packets: over 5 ms in flight at 400 Gb/s */

enum sent_flag {
    SENT_DAMAGED = 1 << 0, /* with a bad ICRC, so the responder will drop it */
    SENT_LATE = 1 << 1,    /* it passed after later ones */
    SENT_REFILL = 1 << 2,  /* a resend that filled a hole */
    SENT_UNSIZED = 1 << 3, /* a READ whose RETH the capture cut off */
};

struct sent {
    _Alignas(ROCE_CACHE_LINE) int64_t psn;
    int64_t time_ns;
    uint64_t frame;
    uint64_t address;
    uint32_t rkey;
    uint32_t dma_length;
    uint32_t span; /* the PSNs that it uses: more than one for a long READ */
    uint32_t message;
    uint16_t payload;
    uint16_t ip_id;
    uint16_t round; /* of resends, in which it last passed */
    uint8_t opcode;
    uint8_t flags;
};

/* A ring. Finished packets stay readable at negative indexes until their place is needed. */
struct window {
    struct sent *ring;
    uint32_t head;
    uint32_t count;
    uint32_t capacity; /* 0 or a power of two */
    uint32_t history;
};

/* Rings come and go with every burst, so the idle ones are kept for the next. */
struct window_pool {
    void *idle[WINDOW_MAX_ORDER + 1];
    size_t idle_bytes;
    size_t used_bytes;
};

static inline int64_t sent_end(const struct sent *sent)
{
    return sent->psn + sent->span;
}

static inline struct sent *window_at(const struct window *window, int64_t index)
{
    return &window->ring[(window->head + (uint32_t)index) & (window->capacity - 1)];
}

static inline bool window_is_full(const struct window *window)
{
    return window->count && window->count == window->capacity;
}

/* Without a ring the index is 0, and any place will do. A branch here would often be mispredicted.
 */
static inline void window_prefetch_tail(const struct window *window)
{
    const char *ring = window->ring ? (const char *)window->ring : (const char *)window;
    size_t index = (window->head + window->count) & (window->capacity - 1);

    roce_prefetch(ring + index * sizeof(struct sent));
}

/* What an ACK is most likely to name, and the first that it finishes. */
static inline void window_prefetch_ends(const struct window *window)
{
    if (!window->ring)
        return;
    roce_prefetch(window_at(window, 0));
    roce_prefetch(window_at(window, (int64_t)window->count - 1));
}

/* Both this and window_insert() need count to be below capacity. */
static inline struct sent *window_append(struct window *window)
{
    window->history -= window->history + window->count == window->capacity;
    return window_at(window, window->count++);
}

static inline void window_pop(struct window *window, uint32_t count)
{
    window->head += count;
    window->count -= count;
    window->history += count;
}

/* The index of the first unfinished packet that begins after `psn`, or the count. */
uint32_t window_after(const struct window *window, int64_t psn);

/* The unfinished packet that uses `psn`, or NULL. */
struct sent *window_find(const struct window *window, int64_t psn);

/* The same, among the finished ones too. */
const struct sent *window_recall(const struct window *window, int64_t psn);

struct sent *window_insert(struct window *window, uint32_t index);
bool window_resize(struct window *window, struct window_pool *pool, unsigned order);
void window_release(struct window *window, struct window_pool *pool);
void window_pool_destroy(struct window_pool *pool);

#endif
