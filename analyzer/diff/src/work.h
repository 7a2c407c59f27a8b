/* What the stages of a diff share. They run in the order of their declarations here. */
#ifndef DIFF_WORK_H
#define DIFF_WORK_H

#include "base/array.h"
#include "diff/diff.h"
#include "noise.h"

#define FOR_EACH_RUN(run)    for (enum roce_run run = ROCE_BEFORE; (run) < ROCE_RUNS; (run)++)
#define FOR_EACH_MEASURE(it) for (enum roce_measure it = 0; (it) < ROCE_MEASURE_COUNT; (it)++)

/* The measures before this one are means, and the rest shares. */
#define FIRST_SHARE ROCE_MEASURE_RESENDS

/* One measure of some traffic in one run. All zeros is empty. */
union sum {
    struct mean mean;
    struct share share;
};

struct tally {
    union sum sums[ROCE_MEASURE_COUNT];
    struct mean message_size; /* of the usual byte */
    double connections;       /* that the bytes are spread over */
};

/* The evidence for one row. */
struct tallies {
    struct tally of[ROCE_RUNS];
    double scatter[ROCE_MEASURE_COUNT];   /* the least variance of a mean's change */
    size_t mute_rows[ROCE_MEASURE_COUNT]; /* of its kind, which can show no change */
    enum roce_doubt doubts[ROCE_MEASURE_COUNT];
};

struct work {
    struct roce_diff *diff;
    double tolerance;
    struct tallies *pair_tallies; /* in the order of the pairs, which is by address until the end */
    bool out_of_memory;
};

/* Zeroed, and never NULL for no items. Remembers a failure. */
static inline void *work_allocate(struct work *work, size_t count, size_t size)
{
    void *memory = calloc(count ? count : 1, size);

    work->out_of_memory |= !memory;
    return memory;
}

static inline bool is_shared(const struct roce_diff_row *row)
{
    return row->is_in[ROCE_BEFORE] && row->is_in[ROCE_AFTER];
}

static inline bool is_round_trip(enum roce_measure measure)
{
    return measure == ROCE_MEASURE_LATENCY || measure == ROCE_MEASURE_LATENCY_TAIL;
}

/* measures.c: fills the figures of a row, which is one of `row_count` of its kind. */
void judge_row(const struct work *work, struct roce_diff_row *row, const struct tallies *tallies,
               size_t row_count);
/* The logarithm of a mean's change. Both runs must have it. */
double log_change(const struct tallies *tallies, enum roce_measure measure);
/* Of two sizes or counts above 0. */
bool is_other_work(double before, double after);
/* Doubts the times and rates if the runs did different work. */
void doubt_workload(struct tallies *tallies);

/* pairs.c */
void compare_pairs(struct work *work);
/* Whether only one of the runs has a point on this host's link. */
bool has_moved(const struct roce_diff *diff, const struct roce_address *host);

/* Which pairs are in a group, in each run. */
struct group {
    const struct roce_address *hosts[ROCE_RUNS]; /* sorted; NULL for all pairs */
    size_t counts[ROCE_RUNS];
    bool needs_one; /* of a pair's hosts to be among them, and not both */
};

static inline int by_address(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(struct roce_address));
}

/* groups.c. The first adds the measures of the group's pairs, and their bytes to the row. */
void sum_group(const struct work *work, const struct group *group, struct tallies *tallies,
               struct roce_diff_row *row);
void compare_all(struct work *work);

/* jobs.c, targets.c and troubles.c */
void compare_jobs(struct work *work);
void compare_targets(struct work *work);
void compare_troubles(struct work *work);

#endif
