/*
 * Recognising a second copy of a packet, as mirrors and now and then networks make them. Each pair
 * of hosts has a ring of its own last packets, so other traffic cannot push an original out.
 */
#ifndef FLOW_COPIES_H
#define FLOW_COPIES_H

#include "tables.h"

/* Beside the prepared packet's own flags. */
enum recent_flag {
    RECENT_COPIED = 1 << 6,
    RECENT_UNREAD = 1 << 7, /* the capture cut it too short to be of use */
};

struct recent {
    uint64_t fingerprint;
    int64_t time_ns;
    uint32_t icrc;
    uint16_t scope; /* folded */
    uint8_t hop_limit;
    uint8_t flags;
    uint32_t frame; /* the low bits */
    uint16_t interface;
    uint16_t previous; /* how far back the next of its bucket is, or 0 */
};

/* The ring is fetched into the cache this many entries before they are written. */
#define COPIES_LEAD 6

static inline void copies_prefetch(const struct recent_packets *recent, uint32_t ahead)
{
    roce_prefetch(&recent->ring[(recent->count + ahead) & recent->mask]);
}

void copies_make_room(struct flows *flows, struct recent_packets *recent, int64_t now_ns);

/* Only appends. The index is brought up to date when a packet is looked for, which is rare. */
static inline void copies_remember(struct flows *flows, struct pair *pair,
                                   const struct prepared *restrict packet)
{
    struct recent_packets *recent = &pair->recent;

    if (ROCE_UNLIKELY(recent->count == recent->free_until)) {
        copies_make_room(flows, recent, packet->time_ns);
        if (!recent->ring)
            return;
    }
    struct recent *restrict entry = &recent->ring[recent->count++ & recent->mask];
    entry->fingerprint = packet->fingerprint;
    entry->time_ns = packet->time_ns;
    entry->icrc = packet->icrc;
    entry->scope = packet->scope;
    entry->hop_limit = packet->hop_limit;
    entry->flags = packet->flags;
    entry->frame = (uint32_t)packet->frame;
    entry->interface = packet->interface;
    copies_prefetch(recent, COPIES_LEAD);
}

/* For the packet that was remembered last. */
static inline void copies_note_unread(struct pair *pair)
{
    if (pair->recent.ring)
        pair->recent.ring[(pair->recent.count - 1) & pair->recent.mask].flags |= RECENT_UNREAD;
}

/* If the step's packet is a copy, counts it and returns its original. `half` may be NULL. */
struct recent *copies_check(struct step *step, struct pair *pair, struct half *half);

void copies_forget(struct flows *flows, struct pair *pair);

#endif
