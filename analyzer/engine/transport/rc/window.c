#include "window.h"

/* An idle window keeps a list of pages up to this size for its next burst. */
#define KEPT_CAPACITY 32

/* The pages' bases follow the pointers in `many`, so that a search need not touch the pages. */
static int64_t *bases_of(const struct window *window)
{
    return (int64_t *)(window->many + window->capacity);
}

static inline int64_t base_at(const struct window *window, int64_t at)
{
    return window->capacity ? bases_of(window)[at] : window->few[at]->base;
}

struct bounds {
    int64_t least;
    int64_t most;
};

/* Pages are at least PAGE_PSNS apart, so each one bounds page_after() from both sides. */
static inline struct bounds narrow(struct bounds bounds, const struct window *window, int64_t at,
                                   int64_t psn)
{
    int64_t ahead = psn - base_at(window, at);
    int64_t gapless = at + 1 + (ahead - (ahead < 0 ? PAGE_PSNS - 1 : 0)) / PAGE_PSNS;
    int64_t least = ahead < 0 ? gapless : at + 1;
    int64_t most = ahead < 0 ? at : gapless;

    return (struct bounds){ROCE_MAX(bounds.least, least), ROCE_MIN(bounds.most, most)};
}

ROCE_NOINLINE static unsigned search(const struct window *window, int64_t psn)
{
    struct bounds bounds = {window->first, window->end};

    bounds = narrow(narrow(bounds, window, window->first, psn), window, window->end - 1, psn);
    while (bounds.least < bounds.most)
        bounds = narrow(bounds, window, (bounds.least + bounds.most) / 2, psn);
    return (unsigned)bounds.least;
}

/* The index of the first page that begins after `psn`. */
static inline unsigned page_after(const struct window *window, int64_t psn)
{
    if (!window->tail || psn >= window->tail->base)
        return window->end;
    /* Without long holes or READs, a page's place follows from its PSNs. */
    uint64_t guess = window->first + (uint64_t)(psn - base_at(window, window->first)) / PAGE_PSNS;

    return guess < window->end && base_at(window, (int64_t)guess) <= psn ? (unsigned)guess + 1
                                                                         : search(window, psn);
}

void window_prefetch(const struct window *window, int64_t psn)
{
    unsigned at = page_after(window, psn);

    if (at == window->first)
        return;
    const struct page *page = window_pages(window)[at - 1];

    roce_prefetch(page);
    roce_prefetch_range(&page->slots[(psn - window->tail->base) & (PAGE_PSNS - 1)],
                        3 * sizeof(struct sent));
}

/* The page's packets that begin at `psn` or before. The page must not begin after it. */
static uint32_t present_through(const struct page *page, int64_t psn)
{
    return page->present & ((2u << ROCE_MIN(psn - page->base, PAGE_PSNS - 1)) - 1);
}

/* In these two, `at` is page_after(). */
static inline struct sent *at_or_before(const struct window *window, unsigned at, int64_t psn)
{
    for (; at > window->first; at--) {
        struct page *page = window_pages(window)[at - 1];
        uint32_t present = present_through(page, psn);

        if (present)
            return &page->slots[31 - __builtin_clz(present)];
    }
    return NULL;
}

static inline struct sent *after(const struct window *window, unsigned at, int64_t psn)
{
    for (at -= at > window->first; at < window->end; at++) {
        struct page *page = window_pages(window)[at];
        uint32_t present = page->present & ~(psn < page->base ? 0 : present_through(page, psn));

        if (present)
            return &page->slots[__builtin_ctz(present)];
    }
    return NULL;
}

static inline struct sent *if_using(struct sent *sent, int64_t psn)
{
    return sent && psn < sent_end(sent) ? sent : NULL;
}

struct sent *window_at_or_before(const struct window *window, int64_t psn)
{
    return at_or_before(window, page_after(window, psn), psn);
}

struct sent *window_after(const struct window *window, int64_t psn)
{
    return after(window, page_after(window, psn), psn);
}

struct sent *window_find(const struct window *window, int64_t psn)
{
    return if_using(at_or_before(window, page_after(window, psn), psn), psn);
}

struct sent *window_from(const struct window *window, int64_t psn)
{
    unsigned at = page_after(window, psn);
    struct sent *sent = if_using(at_or_before(window, at, psn), psn);

    return sent ? sent : after(window, at, psn);
}

static struct page *page_before(const struct window *window, unsigned at, int64_t psn)
{
    struct page *page = at > window->first ? window_pages(window)[at - 1] : NULL;

    return page && psn - page->base < PAGE_PSNS ? page : NULL;
}

bool window_has_page_for(const struct window *window, int64_t psn)
{
    return page_before(window, page_after(window, psn), psn) != NULL;
}

static struct page **own_pages(struct window *window)
{
    return window->capacity ? window->many : window->few;
}

/* Moves the pages to the start of their list, or to a longer list if they fill half of it. */
static bool make_room_at_end(struct window *window)
{
    unsigned used = window->end - window->first;
    bool grows = window->capacity ? 2 * used > window->capacity : used == ROCE_COUNT(window->few);
    unsigned capacity = grows ? 4 * used : window->capacity;
    struct page **old = own_pages(window);
    struct page **pages = grows ? calloc(capacity, sizeof(struct page *) + sizeof(int64_t)) : old;

    if (!pages)
        return false;
    for (unsigned i = 0; capacity && i < used; i++)
        ((int64_t *)(pages + capacity))[i] = base_at(window, window->first + i);
    memmove(pages, old + window->first, used * sizeof(struct page *));
    if (grows && window->capacity)
        free(old);
    if (grows)
        window->many = pages;
    window->capacity = (uint16_t)capacity;
    window->first = 0;
    window->end = (uint16_t)used;
    return true;
}

/* Puts the page in the list, before the last `later` ones. */
static void enter(struct window *window, struct page *page, unsigned later)
{
    unsigned at = window->end++ - later;
    struct page **place = own_pages(window) + at;
    int64_t *base = window->capacity ? bases_of(window) + at : NULL;

    if (later)
        memmove(place + 1, place, later * sizeof(struct page *));
    else
        window->tail = page;
    *place = page;
    if (base && later)
        memmove(base + 1, base, later * sizeof *base);
    if (base)
        *base = page->base;
}

static struct page *add_page(struct window *window, struct page_source source, unsigned at,
                             int64_t psn)
{
    unsigned later = window->end - at;

    if (window->end == ROCE_MAX(window->capacity, ROCE_COUNT(window->few)) &&
        !make_room_at_end(window))
        return NULL;
    struct page *page = pool_take(source.pool, sizeof *page);
    if (!page)
        return NULL;
    ++*source.charged;
    page->base = window->tail ? psn - ((psn - window->tail->base) & (PAGE_PSNS - 1)) : psn;
    page->present = 0;
    enter(window, page, later);
    return page;
}

struct sent *window_put(struct window *window, struct page_source source, int64_t psn)
{
    unsigned at = page_after(window, psn);
    struct page *page = page_before(window, at, psn);

    if (!page)
        page = add_page(window, source, at, psn);
    return page ? window_put_in(window, page, psn) : NULL;
}

void window_pop_through(struct window *window, struct page_source source, int64_t psn,
                        uint32_t count)
{
    struct page *const *pages = window_pages(window);

    window->count -= count;
    for (; window->first < window->end && base_at(window, window->first) <= psn; window->first++) {
        struct page *page = pages[window->first];

        page->present &= ~present_through(page, psn);
        if (page->present)
            return;
        pool_give(source.pool, page);
        --*source.charged;
    }
    if (window->count)
        return;
    window->tail = NULL;
    window->first = window->end = 0;
    if (window->capacity > KEPT_CAPACITY) {
        free(window->many);
        window->capacity = 0;
    }
}

void window_release(struct window *window, struct page_source source)
{
    if (window->count)
        window_pop_through(window, source, window_newest(window)->psn, window->count);
    if (window->capacity)
        free(window->many);
    *window = (struct window){0};
}
