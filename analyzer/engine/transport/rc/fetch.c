/* Fetching trackers into the cache before their packets' turn. No result depends on this. */
#include "tracker.h"

/* A half that only answers works on its peer's tracker. Which halves do is as good as random. */
static inline const struct half *requester_for(const struct half *half)
{
    const struct half *choices[] = {half, half->peer};

    return choices[!half->has_data & (half->peer != NULL)];
}

static inline const struct tracker *tracker_if_any(const struct half *half)
{
    return half->ops == &rc_ops ? tracker_of(half) : NULL;
}

static inline void fetch_window(const struct half *requester, const struct tracker *tracker)
{
    const struct window *window = &tracker->window;

    roce_prefetch(window->tail);
    /* Without ACKs, a new page takes the place of the oldest. */
    if (ROCE_UNLIKELY(!requester->peer && tracker->spilled && window->count)) {
        roce_prefetch_range(window_pages(window)[window->first], sizeof(struct page));
        roce_prefetch(&tracker->finishing);
        roce_prefetch(&tracker->cold);
    }
}

void rc_fetch_state(const struct half *const *halves, size_t count)
{
    const struct tracker *sending[ROW_PACKETS];
    size_t sending_count = 0;

    for (size_t i = 0; i < count; i++) {
        const struct work *work = requester_for(halves[i])->work;

        if (work)
            roce_prefetch_range(work, offsetof(struct tracker, finishing));
    }
    for (size_t i = 0; i < count; i++) {
        const struct half *requester = requester_for(halves[i]);
        const struct tracker *tracker = tracker_if_any(requester);

        if (!tracker)
            continue;
        fetch_window(requester, tracker);
        samples_prefetch(&tracker->work.latency[ROCE_LATENCY_ACK]);
        sending[sending_count] = tracker;
        sending_count += (requester == halves[i]) & (tracker->window.tail != NULL);
    }
    for (size_t i = 0; i < sending_count; i++) {
        const struct page *tail = sending[i]->window.tail;

        roce_prefetch_range(&tail->slots[(sending[i]->next - tail->base) & (PAGE_PSNS - 1)],
                            2 * (size_t)ROCE_CACHE_LINE);
    }
}

void rc_fetch_place(const struct half *half, uint32_t psn)
{
    const struct tracker *tracker = tracker_if_any(half);

    if (tracker)
        window_prefetch(&tracker->window, psn_unwrap(tracker->next, psn));
}
