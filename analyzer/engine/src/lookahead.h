/*
 * Fetching what a group of packets will need, before the first is fed. Each link of the chain from
 * a hash to a window is fetched for the whole group, so that the waits for memory overlap.
 */
#ifndef ENGINE_LOOKAHEAD_H
#define ENGINE_LOOKAHEAD_H

#include "base/prefetch.h"
#include "steady.h"

#define GROUP ((size_t)32)

struct shortlist {
    const struct half *halves[GROUP];
    size_t count;
};

/* Which packets qualify is as good as random, so this is no branch. */
static inline void shortlist_add_if(struct shortlist *list, const struct half *half, bool qualifies)
{
    list->halves[list->count] = half;
    list->count += qualifies;
}

static inline void prefetch_range(const void *start, size_t size)
{
#pragma GCC unroll 8
    for (size_t offset = 0; offset < size; offset += ROCE_CACHE_LINE)
        roce_prefetch((const char *)start + offset);
}

/* Most likely the packet's half. By the time that it is used, it may be any half or a free slot. */
static inline struct half *guess_half(const struct halves *halves,
                                      const struct roce_prepared *packet)
{
    struct table_cursor at = table_seek((uint32_t)packet->identity);

    return table_next(&halves->table, &at) ? slab_at(&halves->slab, at.slot) : NULL;
}

static inline void prefetch_requesters(const struct shortlist *responders)
{
    for (size_t i = 0; i < responders->count; i++) {
        const struct half *half = responders->halves[i];

        roce_prefetch(&half->key);
        if (half->peer)
            prefetch_range(half->peer, offsetof(struct half, serial));
    }
}

static inline void prefetch_samples(const struct shortlist *responders)
{
    for (size_t i = 0; i < responders->count; i++) {
        const struct half *requester = responders->halves[i]->peer;

        if (requester)
            samples_prefetch(&requester->tracker.latency[ROCE_LATENCY_ACK]);
    }
}

static inline void prefetch_cold_parts(const struct shortlist *paused)
{
    for (size_t i = 0; i < paused->count; i++) {
        roce_prefetch(&paused->halves[i]->key);
        roce_prefetch(&paused->halves[i]->hosts);
        roce_prefetch(&paused->halves[i]->direction);
    }
}

static inline void prefetch_paths(const struct roce_engine *engine, const struct shortlist *paused)
{
    for (size_t i = 0; i < paused->count; i++) {
        roce_prefetch(&half_path(paused->halves[i])->dest_mac);
        roce_prefetch(&engine->ledger.marks[paused->halves[i]->slot]);
    }
}

/* `left` counts the group's packets and all that follow them. */
static inline void look_ahead(const struct roce_engine *engine, const struct roce_prepared *packets,
                              size_t left, struct half *guesses[GROUP])
{
    const struct halves halves = engine->halves;
    const size_t count = ROCE_MIN(left, GROUP);
    struct shortlist responders;
    struct shortlist paused;

    if (left >= 3 * GROUP) {
#pragma GCC unroll 4
        for (size_t i = GROUP; i < 2 * GROUP; i++) {
            roce_prefetch(&packets[i + GROUP]);
            roce_prefetch(&halves.table.entries[packets[i].identity & halves.table.mask]);
        }
    }
    for (size_t i = 0; i < count; i++) {
        guesses[i] = guess_half(&halves, &packets[i]);
        if (guesses[i])
            prefetch_range(&guesses[i]->identity, offsetof(struct half, tracker.messages_finished) -
                                                      offsetof(struct half, identity));
    }
    responders.count = paused.count = 0;
    for (size_t i = 0; i < count; i++) {
        const struct half *half = guesses[i];

        if (!half)
            continue;
        window_prefetch_tail(&half->tracker.window);
        shortlist_add_if(&responders, half, packets[i].flags & PREPARED_RESPONSE);
        shortlist_add_if(&paused, half,
                         half->steady &
                             pauses_since(&engine->pauses, half->priority, half->tracker.clock_ns));
    }
    prefetch_requesters(&responders);
    prefetch_cold_parts(&paused);
    prefetch_samples(&responders);
    prefetch_paths(engine, &paused);
}

#endif
