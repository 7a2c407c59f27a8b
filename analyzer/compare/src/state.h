/* What the steps of a comparison share. */
#ifndef COMPARE_STATE_H
#define COMPARE_STATE_H

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/array.h"
#include "base/macros.h"
#include "compare/compare.h"
#include "engine/thresholds.h"
#include "store/table.h"
#include "waitlist.h"

#define NOT_FOUND UINT32_MAX

/* Of the coarsest timestamps that captures usually have. */
#define RESOLUTION_NS MICROSECONDS

#define DSCP_SHIFT 2

#define NO_POSITION INT64_MIN

/*
 * Nearly all packets find their partner within a short time, and are then forgotten. Only the rest
 * wait for the whole window, so that a long window costs little memory.
 */
enum tier {
    TIER_PROMPT,
    TIER_LATE,
    TIER_COUNT,
};

/* A lag is the time at the second point less the time at the first, on one clock. */
struct direction {
    struct roce_direction view;
    int64_t recent_lag_ns;
    int64_t least_lag_ns; /* of all matches */
    int64_t most_lag_ns;
    int64_t least_prompt_lag_ns; /* of anchors and prompt matches */
    int64_t most_prompt_lag_ns;
    double lag_sum_ns;
    bool has_lag;

    /* While the clock is fitted. The votes are kept on the even direction of a pair. */
    uint32_t hop_votes[ROCE_SIDE_COUNT];
    uint32_t timing_votes[ROCE_SIDE_COUNT];
    const struct anchor_pair *last_anchor;
};

enum stream_kind {
    STREAM_REQUESTS, /* of a reliable connection */
    STREAM_RESPONSES,
    STREAM_OTHER,
    STREAM_TCP,
};

#define PEER_AMBIGUOUS (NOT_FOUND - 1)

/* The packets of one kind to one QP or TCP port, which a network should keep in order. */
struct stream {
    uint64_t key; /* a hash of its name, which stands for that */
    uint32_t direction;
    uint32_t target;
    uint32_t peer; /* the stream that this one acknowledges, or NOT_FOUND or PEER_AMBIGUOUS */
    uint8_t kind;
    bool has_gone_back;
    int64_t last_position;
    int64_t acknowledged;
    int64_t delivered;              /* the highest position that both captures hold */
    uint64_t overtaken[TIER_COUNT]; /* the last upstream frame to have arrived downstream */
    struct {
        uint32_t longest;
        uint16_t ip_id;
        bool id_varies;
    } at[ROCE_SIDE_COUNT];
};

/* A frame that both captures hold. */
struct anchor_pair {
    int64_t time_ns;       /* on the first clock */
    int64_t difference_ns; /* the second timestamp less the first */
    uint32_t direction;    /* NOT_FOUND if the frame says nothing about one */
    int hops;              /* the first TTL less the second */
};

#define DAMAGED_KEPT 16

struct comparer {
    struct roce_compare_options options;
    const struct roce_compare_io *io;
    struct roce_comparison result;
    enum roce_compare_result status;

    struct roce_array directions; /* in pairs: the reverse of n is n ^ 1 */
    struct table direction_index;
    struct roce_array streams;
    struct table stream_index;
    bool has_iwarp;

    int64_t horizons_ns[TIER_COUNT];
    struct waitlist waitlists[TIER_COUNT][ROCE_SIDE_COUNT];
    int64_t starts_ns[ROCE_SIDE_COUNT]; /* the captures' spans, on the first clock */
    int64_t ends_ns[ROCE_SIDE_COUNT];
    struct roce_histogram delays[ROCE_SIDE_COUNT];
    struct {
        struct entry ring[DAMAGED_KEPT]; /* the last packets that failed their ICRC */
        uint64_t count;
    } damaged[ROCE_SIDE_COUNT];
};

static inline enum roce_side other_tap(enum roce_side tap)
{
    return tap == ROCE_SIDE_FIRST ? ROCE_SIDE_SECOND : ROCE_SIDE_FIRST;
}

static inline struct direction *direction_at(const struct comparer *comparer, uint32_t number)
{
    return (struct direction *)comparer->directions.items + number;
}

static inline struct stream *stream_at(const struct comparer *comparer, uint32_t number)
{
    return (struct stream *)comparer->streams.items + number;
}

static inline struct direction *direction_of(const struct comparer *comparer,
                                             const struct entry *entry)
{
    return direction_at(comparer, stream_at(comparer, entry->stream)->direction);
}

/* A lag as a delay. Where the way is unknown, the first point stands in as upstream. */
static inline int64_t delay_of(const struct direction *direction, int64_t lag_ns)
{
    return direction->view.upstream == ROCE_SIDE_SECOND ? -lag_ns : lag_ns;
}

static inline bool has_memory(struct comparer *comparer, bool allocated)
{
    if (!allocated)
        comparer->status = ROCE_COMPARE_OUT_OF_MEMORY;
    return allocated;
}

/* streams.c. These add what is not there yet, and return NOT_FOUND if memory is short. */
struct stream_name {
    struct roce_address source;
    struct roce_address destination;
    uint32_t kind;
    uint32_t target;
    uint32_t source_port; /* of TCP alone */
};

uint32_t roce_compare_direction(struct comparer *comparer, const struct roce_address *source,
                                const struct roce_address *destination);
uint32_t roce_compare_stream(struct comparer *comparer, const struct stream_name *name);
uint32_t roce_compare_find_stream(const struct comparer *comparer, const struct stream_name *name);

/* Tells a direction which point is upstream, and its reverse too if that does not know. */
void roce_compare_orient(struct comparer *comparer, uint32_t direction, enum roce_side upstream,
                         const char *by);
void roce_compare_note_lag(struct direction *direction, int64_t lag_ns);

/* first_reading.c: fills in the captures' spans and fits the clock. */
void roce_compare_first_reading(struct comparer *comparer);

/* clock.c. Reorders the pairs. */
void roce_compare_fit_clock(struct comparer *comparer, struct anchor_pair *pairs, size_t count);
int64_t roce_compare_time(const struct roce_clock *clock, enum roce_side tap, int64_t stamp_ns);

/* intake.c */
struct arrival {
    struct roce_packet packet;
    uint32_t verdict; /* its flags, by the engine that follows this capture */
};

void roce_compare_take(struct comparer *comparer, enum roce_side tap, const struct arrival *arrival,
                       int64_t due_ns);

/* align.c */
bool roce_compare_alike(const struct entry *a, const struct entry *b);
/* For the oldest entry of its tier. NULL if it has no partner there. */
struct entry *roce_compare_partner(const struct comparer *comparer, enum tier tier,
                                   enum roce_side tap, struct entry *entry);

/* match.c: settles every packet that has waited long enough by `now_ns`. */
void roce_compare_settle(struct comparer *comparer, int64_t now_ns);

/* judge.c */
void roce_compare_judge_missing(struct comparer *comparer, enum roce_side tap,
                                const struct entry *entry);
/* Whether the captures share traffic, but none between these hosts. */
bool roce_compare_is_elsewhere(const struct comparer *comparer, uint32_t direction);
void roce_compare_judge_changed(struct comparer *comparer, enum roce_side tap,
                                const struct entry *entry);

#endif
