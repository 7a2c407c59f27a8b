#include "lanes.h"

/* The earliest time that the lane can still bring. */
static int64_t next_time(const struct lane *lane)
{
    if (lane_is_empty(lane))
        return lane->settled_ns;
    const struct decoded_batch *batch = &lane->batches[lane->emptied % LANE_BATCHES];
    int64_t time_ns = batch->packets[lane->taken].frame.time_ns;

    /* After the clock is set back, what came before must not wait for it to catch up. */
    return time_ns > lane->now_ns + ROCE_SECOND ? 0 : time_ns;
}

/* Feeds the lane's next packet, and those behind it in the batch up to a time. */
static void feed_run(struct lanes *lanes, struct lane *lane, int64_t until_ns,
                     struct roce_session *session)
{
    struct decoded_batch *batch = &lane->batches[lane->emptied % LANE_BATCHES];
    size_t first = lane->taken;
    do
        batch->packets[lane->taken++].frame.number = ++lanes->frames;
    while (lane->taken < batch->raw.count && batch->packets[lane->taken].frame.time_ns <= until_ns);

    roce_session_feed(session, &batch->packets[first], lane->taken - first);
    if (lane->taken == batch->raw.count) {
        lane->taken = 0;
        lane->emptied++;
    }
}

bool roce_lanes_merge(struct lanes *lanes, struct roce_session *session)
{
    for (bool fed = false;; fed = true) {
        struct lane *earliest = NULL;
        int64_t earliest_ns = INT64_MAX;
        int64_t others_ns = INT64_MAX;

        for (size_t i = 0; i < lanes->count; i++) {
            int64_t time_ns = next_time(lanes->all[i]);
            if (!lane_is_empty(lanes->all[i]) && time_ns < earliest_ns) {
                others_ns = ROCE_MIN(others_ns, earliest_ns);
                earliest = lanes->all[i];
                earliest_ns = time_ns;
            } else {
                others_ns = ROCE_MIN(others_ns, time_ns);
            }
        }
        if (!earliest || earliest_ns > others_ns)
            return fed;
        feed_run(lanes, earliest, others_ns, session);
    }
}

int64_t roce_lanes_settled(const struct lanes *lanes)
{
    int64_t settled_ns = INT64_MAX;
    for (size_t i = 0; i < lanes->count; i++)
        settled_ns = ROCE_MIN(settled_ns, next_time(lanes->all[i]));
    return settled_ns;
}
