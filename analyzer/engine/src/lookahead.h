/*
 * Fetching what packets will need, before their turn. The way from a hash to a half's windows and
 * histograms is a chain of pointers, so groups of packets pass through one stage for each link.
 * What one stage has asked for arrives while another group is fed.
 */
#ifndef ENGINE_LOOKAHEAD_H
#define ENGINE_LOOKAHEAD_H

#include "base/prefetch.h"
#include "steady.h"

#define GROUP ((size_t)32)

/* How many groups ahead of the one being fed each stage works. */
enum lead {
    LEAD_DETAILS = 1,
    LEAD_WINDOWS,
    LEAD_HALVES,
    LEAD_TABLE,
    LEAD_PACKETS = LEAD_TABLE + 2, /* these come from another core */
};

struct shortlist {
    const struct half *halves[GROUP];
    size_t count;
};

/* By the time that one of these halves is used, it may be any half or a free slot. */
struct group {
    struct half *guesses[GROUP]; /* or NULL */
    struct shortlist responders;
    struct shortlist paused;
};

struct lookahead {
    const struct roce_prepared *packets;
    size_t count;
    struct group groups[LEAD_HALVES + 1];
};

static inline struct group *group_at(struct lookahead *ahead, size_t first)
{
    return &ahead->groups[first / GROUP % ROCE_COUNT(ahead->groups)];
}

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

static inline void fetch_entries(const struct table table, const struct roce_prepared *packets)
{
#pragma GCC unroll 8
    for (size_t i = 0; i < GROUP; i++)
        roce_prefetch(&table.entries[packets[i].identity & table.mask]);
}

static inline void fetch_halves(const struct halves halves, const struct roce_prepared *packets,
                                size_t count, struct group *restrict group)
{
    group->responders.count = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t slot;
        bool found = table_guess(&halves.table, (uint32_t)packets[i].identity, &slot);

        group->guesses[i] = found ? slab_at(&halves.slab, slot) : NULL;
        if (!found)
            continue;
        prefetch_range(&group->guesses[i]->identity, HALF_HOT_SIZE);
        shortlist_add_if(&group->responders, group->guesses[i],
                         packets[i].flags & PREPARED_RESPONSE);
    }
    for (size_t i = 0; i < group->responders.count; i++)
        roce_prefetch(group->responders.halves[i]);
}

static inline void fetch_windows(const struct pauses *pauses, size_t count,
                                 struct group *restrict group)
{
    group->paused.count = 0;
    for (size_t i = 0; i < count; i++) {
        const struct half *half = group->guesses[i];

        if (!half)
            continue;
        window_prefetch_tail(&half->tracker.window);
        shortlist_add_if(&group->paused, half,
                         half->steady &
                             pauses_since(pauses, half->priority, half->tracker.clock_ns));
    }
    for (size_t i = 0; i < group->responders.count; i++) {
        const struct half *half = group->responders.halves[i];

        if (half->peer)
            prefetch_range(half->peer, offsetof(struct half, tracker.first));
    }
    for (size_t i = 0; i < group->paused.count; i++)
        roce_prefetch(group->paused.halves[i]);
}

static inline void fetch_details(const struct roce_engine *engine, const struct group *group)
{
    for (size_t i = 0; i < group->responders.count; i++) {
        const struct half *requester = group->responders.halves[i]->peer;

        if (!requester)
            continue;
        samples_prefetch(&requester->tracker.latency[tracker_next_latency(&requester->tracker)]);
        window_prefetch_ends(&requester->tracker.window);
    }
    for (size_t i = 0; i < group->paused.count; i++) {
        const struct half *half = group->paused.halves[i];

        if (!half->hosts)
            continue;
        roce_prefetch(&half_path(half)->dest_mac);
        roce_prefetch(&engine->ledger.marks[half->slot]);
    }
}

/* Runs each stage on its group. `newest` is the first packet of the one that is furthest ahead. */
static inline void look_ahead(const struct roce_engine *engine, struct lookahead *ahead,
                              size_t newest)
{
    const struct roce_prepared *packets = ahead->packets;
    const size_t count = ahead->count;

    /* Before a stage's first group, its position wraps round to beyond the count. */
    size_t first = newest - (LEAD_PACKETS - LEAD_DETAILS) * GROUP;

    if (first < count)
        fetch_details(engine, group_at(ahead, first));
    first += (LEAD_WINDOWS - LEAD_DETAILS) * GROUP;
    if (first < count)
        fetch_windows(&engine->pauses, ROCE_MIN(count - first, GROUP), group_at(ahead, first));
    first += (LEAD_HALVES - LEAD_WINDOWS) * GROUP;
    if (first < count)
        fetch_halves(engine->halves, packets + first, ROCE_MIN(count - first, GROUP),
                     group_at(ahead, first));
    first += (LEAD_TABLE - LEAD_HALVES) * GROUP;
    if (first < count && count - first >= GROUP)
        fetch_entries(engine->halves.table, packets + first);
    if (newest + GROUP <= count)
        prefetch_range(packets + newest, GROUP * sizeof *packets);
}

#endif
