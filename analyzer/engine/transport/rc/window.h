/*
 * The request packets that were seen and are not yet finished, in PSN order. A PSN that lies
 * between two of them is a hole. They are kept in pages of consecutive PSNs, so a late packet
 * finds its place at once, however many have overtaken it.
 */
#ifndef RC_WINDOW_H
#define RC_WINDOW_H

#include <stdbool.h>
#include <stdint.h>

#include "base/macros.h"
#include "store/pool.h"

#define PAGE_PSNS 16

enum sent_flag {
    SENT_DAMAGED = 1 << 0, /* with a bad ICRC, so the responder will drop it */
    SENT_LATE = 1 << 1,    /* it passed after later ones */
    SENT_REFILL = 1 << 2,  /* a resend that filled a hole */
    SENT_UNSIZED = 1 << 3, /* a READ whose RETH the capture cut off */
};

struct sent {
    int64_t time_ns;
    uint64_t frame;
    uint64_t address;
    uint32_t dma_length;
    uint32_t rkey;
    int64_t psn;
    uint16_t payload;
    uint16_t ip_id;
    uint8_t opcode;
    uint8_t flags;
    uint16_t round; /* of resends, in which it last passed */
    uint32_t span;  /* the PSNs that it uses: more than one for a long READ */
    uint32_t message;
};

/* No page in a window is empty, and their bases differ by multiples of PAGE_PSNS. */
struct page {
    _Alignas(ROCE_CACHE_LINE) int64_t base;
    uint32_t present; /* a bit for each slot */
    struct sent slots[PAGE_PSNS];
};

/* All zeros is empty. */
struct window {
    struct page *tail; /* the last page, or NULL */
    uint32_t count;    /* packets */
    uint16_t first;    /* the pages are at first..end-1 */
    uint16_t end;
    uint16_t capacity; /* of `many`; 0 while `few` is enough */
    union {
        struct page *few[2];
        struct page **many;
    };
};

/* Where pages come from, and who is charged for them. */
struct page_source {
    struct pool *pool;
    uint32_t *charged;
};

static inline int64_t sent_end(const struct sent *sent)
{
    return sent->psn + sent->span;
}

static inline struct page *const *window_pages(const struct window *window)
{
    return window->capacity ? window->many : window->few;
}

/* These two need a window that is not empty. */
static inline struct sent *window_oldest(const struct window *window)
{
    struct page *page = window_pages(window)[window->first];

    return &page->slots[__builtin_ctz(page->present)];
}

static inline struct sent *window_newest(const struct window *window)
{
    return &window->tail->slots[31 - __builtin_clz(window->tail->present)];
}

static inline bool window_tail_covers(const struct window *window, int64_t psn)
{
    return window->tail && (uint64_t)(psn - window->tail->base) < PAGE_PSNS;
}

/* The place for a packet, which must not be in the window yet. */
static inline struct sent *window_put_in(struct window *window, struct page *page, int64_t psn)
{
    page->present |= 1u << (psn - page->base);
    window->count++;
    return &page->slots[psn - page->base];
}

/* The same in any page, which is added if need be. NULL if memory is short. */
struct sent *window_put(struct window *window, struct page_source source, int64_t psn);
bool window_has_page_for(const struct window *window, int64_t psn);

/* Fetches the place of a packet into the cache. */
void window_prefetch(const struct window *window, int64_t psn);

/* These four return NULL if there is no such packet. This one begins at `psn` or before. */
struct sent *window_at_or_before(const struct window *window, int64_t psn);
struct sent *window_after(const struct window *window, int64_t psn);
/* The packet that uses `psn`. */
struct sent *window_find(const struct window *window, int64_t psn);
/* That one, or else the first after it. */
struct sent *window_from(const struct window *window, int64_t psn);

/* In a window that is not empty, the packet that begins at `psn`. NULL after a missing page too. */
static inline struct sent *window_at_once(const struct window *window, int64_t psn)
{
    struct page *const *pages = window_pages(window) + window->first;
    uint64_t ahead = (uint64_t)(psn - pages[0]->base);

    if (ahead / PAGE_PSNS >= (uint64_t)(window->end - window->first))
        return NULL;
    struct page *page = pages[ahead / PAGE_PSNS];
    uint64_t slot = (uint64_t)(psn - page->base);

    return slot < PAGE_PSNS && (page->present >> slot & 1) ? &page->slots[slot] : NULL;
}

/* Takes out the packets that begin at `psn` or before, which are `count` in number. */
void window_pop_through(struct window *window, struct page_source source, int64_t psn,
                        uint32_t count);
void window_release(struct window *window, struct page_source source);

#endif
