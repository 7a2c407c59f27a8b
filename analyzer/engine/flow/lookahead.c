/*
 * From a hash to a half's histogram is a chain of pointers, so a row of packets takes one pass for
 * each link, and their cache misses overlap.
 */
#include "lookahead.h"

#include "copies.h"
#include "pairing.h"

/* A row has far fewer halves than this, so few are taken for one another. */
#define HALVES_TOLD_APART 256

/* The guess for a hash that no half has. Without a signature or a peer, it takes no packet. */
static const struct half nobody;

static inline struct half *guess_half(const struct flows *flows, const struct prepared *packet)
{
    uint32_t slot;

    return ROCE_LIKELY(table_guess(&flows->half_index, (uint32_t)packet->identity, &slot))
               ? slab_of(&flows->halves, slot, sizeof(struct half))
               : (struct half *)&nobody;
}

bool guess_again(const struct flows *flows, const struct prepared *packet, struct guess *guess)
{
    if (guess->half != &nobody)
        return false;
    guess->half = guess_half(flows, packet);
    return guess->half != &nobody;
}

/* Lists the halves that the packets are guessed to be of, most of them once. */
static size_t guess_halves(const struct flows *flows, const struct prepared *packets, size_t count,
                           struct guess *guesses, const struct half **halves)
{
    uint16_t listed[HALVES_TOLD_APART] = {0};
    size_t half_count = 0;

    for (size_t i = 0; i < count; i++) {
        uint16_t tag = (uint16_t)(packets[i].identity >> 48);

        halves[half_count] = guesses[i].half = guess_half(flows, &packets[i]);
        /* Which packets are their halves' first is as good as random, so this is no branch. */
        half_count += listed[tag % HALVES_TOLD_APART] != tag;
        listed[tag % HALVES_TOLD_APART] = tag;
    }
    return half_count;
}

static void fetch_pairs(const struct timeline *timeline, const struct half *const *halves,
                        size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const struct half *half = halves[i];

        roce_prefetch(half->pair);
        if (ROCE_LIKELY(half->peer))
            roce_prefetch_range(half->peer, 2 * (size_t)ROCE_CACHE_LINE);
        else
            roce_prefetch(&half->unpaired);
        if (half->pair && timeline_paused_since(timeline, half->priority, half->last_ns)) {
            roce_prefetch(&half->pair->links);
            roce_prefetch(&half_path(half)->dest_mac);
            roce_prefetch(&cold_or_none(half)->findings);
        }
    }
}

static void fetch_rings(const struct half *const *halves, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const struct pair *pair = halves[i]->pair;

        if (pair && pair->recent.ring)
            copies_prepare(&pair->recent);
    }
}

/* Every response of a half without a peer is added to its backlog. */
static void fetch_backlogs(const struct half *const *halves, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (!halves[i]->peer && !halves[i]->has_data)
            roce_prefetch(halves[i]->unpaired);
    }
    for (size_t i = 0; i < count; i++) {
        if (!halves[i]->peer && !halves[i]->has_data && backlog_of(halves[i]))
            roce_prefetch_range(backlog_of(halves[i]), sizeof(struct backlog));
    }
}

void fetch_for_slow_path(const struct packet_source *source, const struct prepared *packet,
                         const struct half *half)
{
    roce_prefetch_range(source->frames[packet->index].data, 2 * (size_t)ROCE_CACHE_LINE);
    if (half->pair && half->pair->recent.ring)
        roce_prefetch(copies_bucket(&half->pair->recent, packet->fingerprint));
    if (packet->role.traits & ROCE_OP_REQUEST)
        rc_fetch_place(half, packet->psn);
}

void look_ahead(const struct flows *flows, const struct prepared *packets, size_t count,
                struct guess *guesses)
{
    const struct table *index = &flows->half_index;
    const struct half *halves[ROW_PACKETS];

    if (count == 1) {
        guesses->half = guess_half(flows, packets);
        return;
    }
    for (size_t i = 0; i < count; i++)
        roce_prefetch(&index->entries[packets[i].identity & index->mask]);
    size_t half_count = guess_halves(flows, packets, count, guesses, halves);

    for (size_t i = 0; i < half_count; i++)
        roce_prefetch_range(halves[i], 2 * (size_t)ROCE_CACHE_LINE);
    fetch_pairs(flows->shard.timeline, halves, half_count);
    rc_fetch_state(halves, half_count);
    fetch_rings(halves, half_count);
    if (flows->unpaired.used)
        fetch_backlogs(halves, half_count);
}
