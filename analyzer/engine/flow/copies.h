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
    PREPARED_TRACES;
    uint32_t frame; /* the low bits */
    uint16_t interface;
    uint16_t previous; /* how far back the next of its bucket is, or 0 */
};

/*
 * The ring is followed by a bucket for each entry. One that has long been left alone may point at
 * another bucket's packets, which are then compared in vain.
 */
struct recent_bucket {
    uint16_t newest; /* the low bits of its packet's position */
    uint16_t signs;  /* a bit for each of its packets, which spares most searches the ring */
};

static inline struct recent_bucket *copies_bucket(const struct recent_packets *recent,
                                                  uint64_t fingerprint)
{
    return (struct recent_bucket *)(recent->ring + recent->mask + 1) +
           (fingerprint_hash(fingerprint) & recent->mask);
}

/* The ring is fetched into the cache this many entries before they are written. */
#define COPIES_LEAD 6

static inline void copies_prefetch(const struct recent_packets *recent, uint32_t ahead)
{
    roce_prefetch(&recent->ring[(recent->count + ahead) & recent->mask]);
}

/* Entries are judged a part of the ring at a time, so that appending need not read any. */
static inline uint32_t copies_stride(const struct recent_packets *recent)
{
    return (recent->mask + 1) / 4;
}

/* Fetches what the next few packets of the pair will write, or read to make room. */
static inline void copies_prepare(const struct recent_packets *recent)
{
    uint32_t left = recent->free_until - recent->count;

    for (uint32_t ahead = 0; ahead < COPIES_LEAD; ahead += ROCE_CACHE_LINE / sizeof(struct recent))
        copies_prefetch(recent, ahead);
    copies_prefetch(recent, left < 2 * COPIES_LEAD ? left + copies_stride(recent) - 1 : 0);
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
    const struct recent_packets before = *recent;
    struct recent *restrict entry = &before.ring[before.count & before.mask];

    recent->count++;
    entry->fingerprint = packet->fingerprint;
    entry->time_ns = packet->time_ns;
    entry->traces = packet->traces;
    entry->frame = (uint32_t)packet->frame;
    entry->interface = packet->interface;
    copies_prefetch(&before, COPIES_LEAD);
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
