/*
 * Counts by time. Only buckets that hold something exist, so a silence or a wild timestamp costs no
 * resolution. When they run out, all become wider.
 */
#ifndef ROCE_REPORT_TIMELINE_H
#define ROCE_REPORT_TIMELINE_H

#include "dissector/pause.h"
#include "engine/engine.h"

#define TIMELINE_BUCKETS    8192
#define TIMELINE_INDEX_BITS 15
#define PAUSE_CLASSES       (ROCE_PRIORITY_ALL + 1)

enum timeline_column {
    COLUMN_PACKETS,
    COLUMN_WIRE_BYTES,
    COLUMN_GOODPUT_BYTES,
    COLUMN_RESENT,
    COLUMN_TIMEOUTS,
    COLUMN_NAK_SEQUENCE,
    COLUMN_NAK_RNR,
    COLUMN_NAK_FATAL,
    COLUMN_CE,
    COLUMN_CNP,
    COLUMN_ICRC_BAD,
    COLUMN_XOFF, /* this and the next have one for each priority, and one for 802.3x */
    COLUMN_PAUSED = COLUMN_XOFF + PAUSE_CLASSES,
    TIMELINE_COLUMNS = COLUMN_PAUSED + PAUSE_CLASSES,
};

/* Its name in CSV and in the page's data. */
struct roce_text roce_column_name(enum timeline_column column);

struct bucket {
    int64_t number; /* it starts this many widths after the origin */
    uint64_t values[TIMELINE_COLUMNS];
};

/* All zeros is empty. */
struct timeline {
    int64_t origin_ns; /* the first time that was given */
    int64_t width_ns;  /* 1 or 2, times a power of ten */
    size_t count;
    struct bucket *last_used;
    int64_t last_start_ns;
    uint16_t index[1 << TIMELINE_INDEX_BITS]; /* open-addressed positions, plus one */
    struct bucket buckets[TIMELINE_BUCKETS];
};

struct bucket *roce_timeline_find(struct timeline *timeline, int64_t time_ns);

/* Valid until the next call. */
static inline struct bucket *timeline_at(struct timeline *timeline, int64_t time_ns)
{
    if (ROCE_LIKELY(timeline->last_used && time_ns >= timeline->last_start_ns &&
                    time_ns - timeline->last_start_ns < timeline->width_ns))
        return timeline->last_used;
    return roce_timeline_find(timeline, time_ns);
}

/* Counts a packet in the columns of its verdict's flags. */
void roce_timeline_count_flags(struct bucket *bucket, uint32_t flags);

/* Shares the time between the two moments among the buckets that it covers. */
void roce_timeline_spread(struct timeline *timeline, enum timeline_column column, int64_t from_ns,
                          int64_t to_ns);

/* Puts the buckets in the order of time. */
void roce_timeline_sort(struct timeline *timeline);

static inline int64_t bucket_start(const struct timeline *timeline, const struct bucket *bucket)
{
    return timeline->origin_ns + bucket->number * timeline->width_ns;
}

/* Positions of buckets, from `first` up to but without `end`. */
struct bucket_run {
    size_t first;
    size_t end;
};

/* Of a sorted timeline: the buckets with the most packets, and with no day's silence among them. */
struct bucket_run roce_timeline_main_run(const struct timeline *timeline);

/* Widens a sorted timeline until its main run would fit even with its empty buckets. */
void roce_timeline_fit(struct timeline *timeline);

/* Widens a sorted timeline until it has at most so many buckets, which must be 2 or more. */
void roce_timeline_thin(struct timeline *timeline, size_t most);

#endif
