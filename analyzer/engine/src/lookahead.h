/*
 * Fetching what packets will need, before their turn. The way from a hash to a half's windows and
 * histograms is a chain of pointers, so groups of packets pass through one stage for each link.
 * What one stage has asked for arrives while another group is fed.
 */
#ifndef ENGINE_LOOKAHEAD_H
#define ENGINE_LOOKAHEAD_H

#include "base/prefetch.h"
#include "dissector/glance.h"
#include "pair/backlog.h"
#include "steady.h"

#define GROUP ((size_t)32)

/* engine->detours loses this share with each group, so it is that many groups' worth. */
#define DETOUR_MEMORY 16
#define MANY_DETOURS  (DETOUR_MEMORY * 2)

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
    struct shortlist detours;
};

struct lookahead {
    const struct roce_bulk *bulk;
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

/* The responses before it touch little of the requester, and that has just been in use. */
static inline bool is_final_response(const struct roce_prepared *packet)
{
    return !(~packet->flags & (PREPARED_RESPONSE | PREPARED_LAST));
}

static inline void fetch_entries(const struct table table, const struct roce_prepared *packets)
{
#pragma GCC unroll 8
    for (size_t i = 0; i < GROUP; i++)
        roce_prefetch(&table.entries[packets[i].identity & table.mask]);
}

static inline void fetch_halves(const struct halves *halves, const struct roce_prepared *packets,
                                size_t count, struct group *restrict group)
{
    group->responders.count = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t slot;
        bool found = table_guess(&halves->table, (uint32_t)packets[i].identity, &slot);

        group->guesses[i] = found ? slab_at(&halves->slab, slot) : NULL;
        if (!found)
            continue;
        roce_prefetch_range(&group->guesses[i]->identity, HALF_HOT_SIZE);
        shortlist_add_if(&group->responders, group->guesses[i], is_final_response(&packets[i]));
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
            roce_prefetch_range(half->peer, offsetof(struct half, tracker.first));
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

static inline bool will_cut_short(const struct half *half, const struct roce_prepared *packet)
{
    return half && half->steady && half->habit == packet->habit &&
           !(half->watch & traits_of(packet->opcode)) &&
           !psn_on_wire(half->tracker.next ^ packet->psn);
}

/* The window's tail is its oldest too, but other packets of this half may come first. */
static inline void prefetch_for_spill(const struct half *half)
{
    roce_prefetch(window_at(&half->tracker.window, 1));
    roce_prefetch(window_at(&half->tracker.window, 2));
    roce_prefetch(&half->trouble);
    roce_prefetch(&half->tracker.spilled);
}

/*
 * The general path reads the frame again and all of the half, and a full window spills. Telling
 * early which packets will come to that costs time too, so it is only done while many have.
 */
static void fetch_for_detours(const struct roce_engine *engine, const struct roce_bulk *bulk,
                              size_t first, struct group *group)
{
    for (size_t i = 0; i < ROCE_MIN(bulk->count - first, GROUP); i++) {
        const struct roce_prepared *packet = &bulk->prepared[first + i];
        const struct half *half = group->guesses[i];

        if (will_cut_short(half, packet)) {
            if (window_is_full(&half->tracker.window))
                prefetch_for_spill(half);
            continue;
        }
        if (!(packet->flags & PREPARED_KEPT)) {
            roce_prefetch(bulk->frames[first + i].data);
            roce_prefetch(bulk->frames[first + i].data + ROCE_GLANCE_LEAST - 1);
        }
        duplicates_prefetch(&engine->duplicates, packet->fingerprint);
        if (half)
            roce_prefetch_range(half, sizeof *half);
        shortlist_add_if(&group->detours, half, half != NULL);
    }
}

static inline void fetch_troubles(struct group *group)
{
    for (; group->detours.count; group->detours.count--) {
        const struct half *half = group->detours.halves[group->detours.count - 1];

        if (half->backlog)
            roce_prefetch_range(half->backlog, sizeof *half->backlog);
        else if (half->trouble)
            roce_prefetch_range(half->trouble, offsetof(struct trouble, spill));
    }
}

/* Runs each stage on its group. `newest` is the first packet of the one that is furthest ahead. */
static inline void look_ahead(const struct roce_engine *engine, struct lookahead *ahead,
                              size_t newest)
{
    const struct roce_prepared *packets = ahead->bulk->prepared;
    const size_t count = ahead->bulk->count;
    const bool wary = engine->detours >= MANY_DETOURS;

    /* Before a stage's first group, its position wraps round to beyond the count. */
    size_t first = newest - (LEAD_PACKETS - LEAD_DETAILS) * GROUP;

    if (first < count) {
        fetch_details(engine, group_at(ahead, first));
        fetch_troubles(group_at(ahead, first));
    }
    first += (LEAD_WINDOWS - LEAD_DETAILS) * GROUP;
    if (first < count)
        fetch_windows(&engine->pauses, ROCE_MIN(count - first, GROUP), group_at(ahead, first));
    if (first < count && wary)
        fetch_for_detours(engine, ahead->bulk, first, group_at(ahead, first));
    first += (LEAD_HALVES - LEAD_WINDOWS) * GROUP;
    if (first < count)
        fetch_halves(&engine->halves, packets + first, ROCE_MIN(count - first, GROUP),
                     group_at(ahead, first));
    if (first < count && count - first >= GROUP && wary && ahead->bulk->frames)
        roce_prefetch_range(ahead->bulk->frames + first, GROUP * sizeof *ahead->bulk->frames);
    first += (LEAD_TABLE - LEAD_HALVES) * GROUP;
    if (first < count && count - first >= GROUP)
        fetch_entries(engine->halves.table, packets + first);
    if (newest + GROUP <= count)
        roce_prefetch_range(packets + newest, GROUP * sizeof *packets);
}

#endif
