/* One capture's recent packets: a queue in which those of one stream and PSN are found together. */
#ifndef COMPARE_WAITLIST_H
#define COMPARE_WAITLIST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum entry_flag {
    ENTRY_MATCHED = 1 << 0,
    ENTRY_COPY = 1 << 1,    /* probably a duplicate of the packet just before it */
    ENTRY_RESENT = 1 << 2,  /* the same PSN passed again later */
    ENTRY_REPEAT = 1 << 3,  /* ...or had passed earlier */
    ENTRY_AWAITED = 1 << 4, /* it was not yet acknowledged when it passed */
    ENTRY_HAS_DETAIL = 1 << 5,
    ENTRY_HAS_CONTENT = 1 << 6,
    ENTRY_INTACT = 1 << 7, /* its checksum verifies */
    ENTRY_DAMAGED = 1 << 8,
    ENTRY_OUT_OF_TURN = 1 << 9, /* it holds the result of its match although it is upstream */
};

struct entry {
    int64_t time_ns;  /* on the first clock */
    int64_t due_ns;   /* the same, but never after a later frame's */
    int64_t stamp_ns; /* as captured */
    uint64_t frame;
    int64_t position; /* the sequence number without wrapping */
    uint32_t stream;
    uint32_t sequence;
    uint32_t length;
    uint32_t detail;  /* a hash of the extension headers */
    uint32_t content; /* the ICRC, or a hash of a TCP segment's data */
    uint32_t newer;   /* how far on the next entry of the same bucket is, or 0 */
    uint32_t older;
    uint16_t ip_id;
    uint16_t source_port;
    uint16_t flags;
    uint16_t fates;
    uint8_t opcode;
    uint8_t traffic_class;
    uint8_t hop_limit;
    uint8_t partner_class;
    int64_t partner_stamp_ns;
    /* Until it is matched: the last frame of the other capture to be overtaken by then. */
    uint64_t partner_frame;
};

#define BUCKETS_PER_ENTRY 2

struct bucket {
    uint32_t oldest; /* slots, plus one; 0 if the bucket is empty */
    uint32_t newest;
};

/* All zeros is empty. */
struct waitlist {
    struct entry *entries;
    struct bucket *buckets;
    uint32_t size; /* of `entries`; a power of two */
    uint32_t head;
    uint32_t count;
};

static inline struct bucket *waitlist_bucket(const struct waitlist *waitlist,
                                             const struct entry *like)
{
    /* Neighbouring PSNs get neighbouring buckets, which share cache lines. */
    return &waitlist->buckets[(like->stream * 0x9E3779B1U + like->sequence) &
                              (waitlist->size * BUCKETS_PER_ENTRY - 1)];
}

static inline struct entry *waitlist_step(const struct waitlist *waitlist, const struct entry *from,
                                          uint32_t distance)
{
    return distance ? &waitlist->entries[((size_t)(from - waitlist->entries) + distance) &
                                         (waitlist->size - 1)]
                    : NULL;
}

/* These four walk a bucket, which holds other packets too. */
static inline struct entry *waitlist_oldest_like(const struct waitlist *waitlist,
                                                 const struct entry *like)
{
    uint32_t slot = waitlist->count ? waitlist_bucket(waitlist, like)->oldest : 0;
    return slot ? &waitlist->entries[slot - 1] : NULL;
}

static inline struct entry *waitlist_newest_like(const struct waitlist *waitlist,
                                                 const struct entry *like)
{
    uint32_t slot = waitlist->count ? waitlist_bucket(waitlist, like)->newest : 0;
    return slot ? &waitlist->entries[slot - 1] : NULL;
}

static inline struct entry *waitlist_newer(const struct waitlist *waitlist,
                                           const struct entry *entry)
{
    return waitlist_step(waitlist, entry, entry->newer);
}

static inline struct entry *waitlist_older(const struct waitlist *waitlist,
                                           const struct entry *entry)
{
    return waitlist_step(waitlist, entry, -entry->older);
}

static inline struct entry *waitlist_head(const struct waitlist *waitlist)
{
    return waitlist->count ? &waitlist->entries[waitlist->head] : NULL;
}

static inline bool same_sequence(const struct entry *a, const struct entry *b)
{
    return a->stream == b->stream && a->sequence == b->sequence;
}

/* May move every entry. False if memory is short. */
bool roce_waitlist_push(struct waitlist *waitlist, const struct entry *entry);
void roce_waitlist_pop(struct waitlist *waitlist);
void roce_waitlist_free(struct waitlist *waitlist);

#endif
