#include "series/timeline.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/macros.h"

#define FIRST_WIDTH_NS 1000
#define DAY_NS         (INT64_C(86400) * 1000000000)

static const struct {
    const char *name;
    uint32_t flag; /* it counts the packets with this verdict */
} columns[COLUMN_XOFF] = {
    [COLUMN_PACKETS] = {"packets", 0},
    [COLUMN_WIRE_BYTES] = {"wire_bytes", 0},
    [COLUMN_GOODPUT_BYTES] = {"goodput_bytes", 0},
    [COLUMN_RESENT] = {"retransmitted_packets", ROCE_VERDICT_RETRANSMISSION},
    [COLUMN_TIMEOUTS] = {"timeouts", ROCE_VERDICT_TIMEOUT},
    [COLUMN_NAK_SEQUENCE] = {"nak_sequence", ROCE_VERDICT_NAK_SEQUENCE},
    [COLUMN_NAK_RNR] = {"nak_rnr", ROCE_VERDICT_NAK_RNR},
    [COLUMN_NAK_FATAL] = {"nak_fatal", ROCE_VERDICT_NAK_FATAL},
    [COLUMN_CE] = {"ecn_ce", ROCE_VERDICT_CE},
    [COLUMN_CNP] = {"cnp", ROCE_VERDICT_CNP},
    [COLUMN_ICRC_BAD] = {"icrc_bad", ROCE_VERDICT_BAD_ICRC},
};

struct roce_text roce_column_name(enum timeline_column column)
{
    static const char *const classes[PAUSE_CLASSES] = {"0", "1", "2", "3",  "4",
                                                       "5", "6", "7", "all"};
    struct roce_text name;
    if (column < COLUMN_XOFF)
        snprintf(name.text, sizeof name.text, "%s", columns[column].name);
    else if (column < COLUMN_PAUSED)
        snprintf(name.text, sizeof name.text, "xoff_%s", classes[column - COLUMN_XOFF]);
    else
        snprintf(name.text, sizeof name.text, "paused_%s_ns", classes[column - COLUMN_PAUSED]);
    return name;
}

static int64_t divide_down(int64_t dividend, int64_t divisor)
{
    return dividend / divisor - (dividend % divisor < 0);
}

/* The index's entry for this bucket, or the free one where it belongs. */
static uint16_t *entry_of(struct timeline *timeline, int64_t number)
{
    size_t at = (uint64_t)number * UINT64_C(0x9E3779B97F4A7C15) >> (64 - TIMELINE_INDEX_BITS);
    while (timeline->index[at] && timeline->buckets[timeline->index[at] - 1].number != number)
        at = (at + 1) % ROCE_COUNT(timeline->index);
    return &timeline->index[at];
}

/* Merges the buckets by `factor` at a time. Keeps their order. */
static void regroup(struct timeline *timeline, int64_t factor)
{
    size_t count = timeline->count;

    memset(timeline->index, 0, sizeof timeline->index);
    timeline->width_ns *= factor;
    timeline->count = 0;
    timeline->last_used = NULL;
    for (size_t i = 0; i < count; i++) {
        struct bucket old = timeline->buckets[i];
        old.number = divide_down(old.number, factor);
        uint16_t *entry = entry_of(timeline, old.number);
        if (*entry) {
            for (size_t column = 0; column < TIMELINE_COLUMNS; column++)
                timeline->buckets[*entry - 1].values[column] += old.values[column];
        } else {
            timeline->buckets[timeline->count++] = old;
            *entry = (uint16_t)timeline->count;
        }
    }
}

/* Widths go 1, 2, 10, 20, 100: round numbers, of which each divides the next. */
static void widen(struct timeline *timeline)
{
    int64_t leading = timeline->width_ns;
    while (leading >= 10)
        leading /= 10;
    regroup(timeline, leading == 1 ? 2 : 5);
}

static struct bucket *find_or_add(struct timeline *timeline, int64_t time_ns)
{
    for (;; widen(timeline)) {
        int64_t number = divide_down(time_ns - timeline->origin_ns, timeline->width_ns);
        uint16_t *entry = entry_of(timeline, number);
        if (!*entry && timeline->count < TIMELINE_BUCKETS) {
            timeline->buckets[timeline->count++] = (struct bucket){.number = number};
            *entry = (uint16_t)timeline->count;
        }
        if (*entry)
            return &timeline->buckets[*entry - 1];
    }
}

struct bucket *roce_timeline_find(struct timeline *timeline, int64_t time_ns)
{
    if (timeline->count == 0) {
        timeline->origin_ns = time_ns;
        timeline->width_ns = FIRST_WIDTH_NS;
    }
    struct bucket *bucket = find_or_add(timeline, time_ns);
    timeline->last_used = bucket;
    timeline->last_start_ns = bucket_start(timeline, bucket);
    return bucket;
}

void roce_timeline_count_flags(struct bucket *bucket, uint32_t flags)
{
    for (size_t column = 0; column < ROCE_COUNT(columns); column++)
        bucket->values[column] += (flags & columns[column].flag) != 0;
}

void roce_timeline_spread(struct timeline *timeline, enum timeline_column column, int64_t from_ns,
                          int64_t to_ns)
{
    while (from_ns < to_ns) {
        struct bucket *bucket = timeline_at(timeline, from_ns);
        int64_t until_ns = ROCE_MIN(to_ns, bucket_start(timeline, bucket) + timeline->width_ns);
        bucket->values[column] += (uint64_t)(until_ns - from_ns);
        from_ns = until_ns;
    }
}

static int compare_buckets(const void *first, const void *second)
{
    int64_t a = ((const struct bucket *)first)->number;
    int64_t b = ((const struct bucket *)second)->number;
    return (a > b) - (a < b);
}

void roce_timeline_sort(struct timeline *timeline)
{
    qsort(timeline->buckets, timeline->count, sizeof *timeline->buckets, compare_buckets);
    regroup(timeline, 1);
}

struct bucket_run roce_timeline_main_run(const struct timeline *timeline)
{
    const struct bucket *buckets = timeline->buckets;
    struct bucket_run best = {0};
    uint64_t most = 0;
    uint64_t packets = 0;

    for (size_t first = 0, i = 0; i < timeline->count; i++) {
        if (i > 0 && buckets[i].number - buckets[i - 1].number - 1 > DAY_NS / timeline->width_ns) {
            first = i;
            packets = 0;
        }
        for (size_t priority = 0; priority < PAUSE_CLASSES; priority++)
            packets += buckets[i].values[COLUMN_XOFF + priority];
        packets += buckets[i].values[COLUMN_PACKETS];
        if (packets >= most) {
            most = packets;
            best = (struct bucket_run){first, i + 1};
        }
    }
    return best;
}

void roce_timeline_fit(struct timeline *timeline)
{
    for (; timeline->count > 0; widen(timeline)) {
        struct bucket_run run = roce_timeline_main_run(timeline);
        if (timeline->buckets[run.end - 1].number - timeline->buckets[run.first].number <
            TIMELINE_BUCKETS)
            return;
    }
}

void roce_timeline_thin(struct timeline *timeline, size_t most)
{
    while (timeline->count > most)
        widen(timeline);
}
