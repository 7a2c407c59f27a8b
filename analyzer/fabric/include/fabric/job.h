/* A job that runs collectives with NCCL, as its clear-to-sends show it. docs/jobs.md has the
 * method. */
#ifndef ROCE_FABRIC_JOB_H
#define ROCE_FABRIC_JOB_H

#include "engine/snapshot.h"

#define ROCE_NO_MEMBER    UINT32_MAX
#define ROCE_MEMBER_RANKS 8

enum roce_pattern {
    ROCE_PATTERN_OTHER,
    ROCE_PATTERN_RING,
    ROCE_PATTERN_TREE,
    ROCE_PATTERN_ALL_TO_ALL,
};

/* "ring", "tree", "all-to-all" or "other". */
const char *roce_pattern_name(enum roce_pattern pattern);

enum roce_rank_activity {
    ROCE_RANK_SENDING,
    ROCE_RANK_RECEIVER, /* waiting for it to be ready */
    ROCE_RANK_UPSTREAM, /* waiting for its own */
    ROCE_RANK_NETWORK,
    ROCE_RANK_OUTSIDE,
    ROCE_RANK_ACTIVITY_COUNT,
};

/* "sending", "receiver", "upstream", "network" or "outside". */
const char *roce_rank_activity_name(enum roce_rank_activity activity);

/* One address in a job. The wire does not show which of its ranks receives, so they go together. */
struct roce_job_member {
    struct roce_address address;
    uint32_t rank_count; /* 0 if it sends no data here, or the capture has cut the ranks off */
    int32_t ranks[ROCE_MEMBER_RANKS]; /* the lowest, in order */
    bool is_timed;                    /* the capture has its clear-to-sends, and so its entries */
    /* Over the complete operations; ROCE_UNKNOWN without one, or where the capture lacks a side of
     * it. */
    int64_t time_ns[ROCE_RANK_ACTIVITY_COUNT];
    uint32_t times_last; /* to enter */
    uint32_t times_late;
    int64_t late_ns; /* summed over those */
    /* The mean from its entry to the first data that it got, or ROCE_UNKNOWN. */
    int64_t first_data_ns;
};

/* What its activities add up to. */
static inline uint64_t roce_member_time(const struct roce_job_member *member)
{
    uint64_t sum = 0;

    for (unsigned activity = 0; activity < ROCE_RANK_ACTIVITY_COUNT; activity++)
        sum += (uint64_t)ROCE_MAX(member->time_ns[activity], 0);
    return member->time_ns[ROCE_RANK_SENDING] < 0 ? 0 : sum;
}

/* The mean, over the times that it was late; or ROCE_UNKNOWN. */
static inline int64_t roce_member_lateness(const struct roce_job_member *member)
{
    return member->times_late ? member->late_ns / member->times_late : ROCE_UNKNOWN;
}

/* A member's part in an operation. All zeros if it has none. */
struct roce_turn {
    int64_t entered_ns;  /* 0 if that is not in the capture */
    int64_t received_ns; /* its last data */
    int64_t sent_ns;
    int64_t late_ns; /* behind the usual member, as far as the last operation did not hold it up */
    bool is_late;    /* by enough to matter */
};

/* A run of traffic between the members' quiet periods. Times are by the reference clock. */
struct roce_operation {
    bool is_complete; /* it lies wholly in the capture, and has ended */
    uint32_t last_to_enter;
    int64_t first_entry_ns;
    int64_t last_entry_ns;
    int64_t waited_ns; /* for the last to enter, after the one before it */
    int64_t last_ns;
    uint64_t bytes;      /* that all members sent */
    int64_t duration_ns; /* from the last entry; these two are ROCE_UNKNOWN unless it is complete */
    int64_t bus_rate;    /* bits a second, as nccl-tests defines it */
    uint32_t point;      /* these two have the last entry */
    uint64_t frame;
    struct roce_turn *turns; /* one for each member */
};

/* From the operation's first entry; or ROCE_UNKNOWN. */
static inline int64_t roce_turn_entered_after(const struct roce_operation *operation,
                                              uint32_t member)
{
    int64_t entered_ns = operation->turns[member].entered_ns;

    return entered_ns ? entered_ns - operation->first_entry_ns : ROCE_UNKNOWN;
}

static inline int64_t roce_turn_finished_after(const struct roce_operation *operation,
                                               uint32_t member)
{
    int64_t last_ns =
        ROCE_MAX(operation->turns[member].received_ns, operation->turns[member].sent_ns);

    return last_ns ? last_ns - operation->first_entry_ns : ROCE_UNKNOWN;
}

struct roce_job {
    enum roce_pattern pattern;
    const char *protocol; /* "Simple", "LL128", "LL", or NULL */
    enum roce_nccl_layout layout;
    bool is_whole;     /* what each member sends and receives is in the capture */
    uint32_t channels; /* the most from one member to another */
    uint32_t qps;
    int64_t link_speed; /* or ROCE_UNKNOWN */
    int64_t first_ns;
    int64_t last_ns;
    uint32_t member_count;
    struct roce_job_member *members; /* a ring's follow the data, and others go by rank */

    bool has_earlier; /* operations than those that were kept */
    uint32_t operation_count;
    uint32_t complete_count;
    struct roce_operation *operations;
    int64_t usual_duration_ns; /* the median; these two may be ROCE_UNKNOWN */
    int64_t bus_rate;          /* of all complete operations together */
};

#endif
