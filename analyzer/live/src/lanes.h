/*
 * Each tap has a lane: a short queue of decoded batches. The engine must see a request before its
 * answer, and a pause before what it holds up, whichever port or thread they came through. So a
 * packet leaves its lane only when no other lane can still bring an earlier one.
 */
#ifndef ROCE_LIVE_LANES_H
#define ROCE_LIVE_LANES_H

#include "state.h"

#define LANE_BATCHES 4

struct decoded_batch {
    struct roce_tap_batch raw;
    struct roce_packet packets[ROCE_TAP_FRAMES];
};

struct lane {
    /* For the lane's worker alone. A batch is the worker's until it is counted in `filled`. */
    struct roce_tap *tap;
    size_t worker;
    uint64_t read;    /* batches */
    uint64_t room;    /* how many it may have read before it looks at `emptied` again */
    int64_t stop_ns;  /* how far to read once the session stops */
    bool has_stopped; /* and it has */

    /* Under the session's lock. */
    uint64_t filled;
    uint64_t emptied;
    size_t taken;       /* packets, of the oldest batch */
    int64_t settled_ns; /* no later batch will have an earlier packet */
    int64_t now_ns;
    struct roce_live_interface status;

    struct decoded_batch batches[LANE_BATCHES];
};

struct lanes {
    struct lane *all[ROCE_LIVE_MAX_INTERFACES * ROCE_LIVE_MAX_SHARES];
    size_t count;
    uint64_t frames; /* numbered here, so that the engine sees no gaps */
};

static inline bool lane_is_empty(const struct lane *lane)
{
    return lane->filled == lane->emptied;
}

/* Both need the lock. Feeds the packets whose turn has come, and returns whether there were any. */
bool roce_lanes_merge(struct lanes *lanes, struct roce_session *session);

/* Every packet before this time has been fed. */
int64_t roce_lanes_settled(const struct lanes *lanes);

#endif
