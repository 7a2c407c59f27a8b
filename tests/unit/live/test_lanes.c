/* The merge, at moments that real sockets cannot be made to meet. */
#include <criterion/criterion.h>
#include <stdlib.h>

#include "lanes.h"

static struct roce_session *session;
static struct lanes lanes;

static void set_up(void)
{
    session = calloc(1, sizeof *session);
    session->options.recent_bytes = 1 << 20;
    roce_engine_default_options(&session->options.engine);
    session->engine = roce_session_new_engine(session);
    cr_assert(roce_recent_init(&session->recent, &session->options));
    for (lanes.count = 0; lanes.count < 3; lanes.count++)
        lanes.all[lanes.count] = calloc(1, sizeof(struct lane));
}

static void tear_down(void)
{
    for (size_t i = 0; i < lanes.count; i++)
        free(lanes.all[i]);
    session->news_fd = -1;
    roce_session_close(session);
}

TestSuite(lanes, .init = set_up, .fini = tear_down);

/* One batch, from times that end with 0. */
static void bring(size_t index, const int64_t *times)
{
    struct lane *lane = lanes.all[index];
    struct decoded_batch *batch = &lane->batches[lane->filled++ % LANE_BATCHES];
    for (batch->raw.count = 0; *times; times++) {
        struct roce_frame frame = {.data = batch->raw.bytes, .time_ns = *times};
        roce_decode(&session->options.decode, &frame, &batch->packets[batch->raw.count++]);
        lane->settled_ns = *times;
    }
}

static void expect_fed(const int64_t *times)
{
    roce_lanes_merge(&lanes, session);
    struct roce_recording *fed = roce_session_recent(session, &(struct roce_recent_query){0});
    for (size_t i = 0; i < fed->count; i++) {
        cr_assert_eq(fed->frames[i].frame.time_ns, times[i]);
        cr_assert_eq(fed->frames[i].frame.number, i + 1);
    }
    cr_assert_eq(times[fed->count], 0);
    roce_recording_free(fed);
}

#define TIMES(...) ((const int64_t[]){__VA_ARGS__, 0})

Test(lanes, a_packet_waits_for_every_lane_that_could_precede_it)
{
    bring(0, TIMES(10, 30, 50));
    bring(1, TIMES(20, 21, 40));
    expect_fed(TIMES(0));

    lanes.all[2]->settled_ns = 25;
    expect_fed(TIMES(10, 20, 21));
    cr_assert_eq(roce_lanes_settled(&lanes), 25);

    bring(2, TIMES(26, 60));
    expect_fed(TIMES(10, 20, 21, 26, 30, 40));
    lanes.all[1]->settled_ns = lanes.all[0]->settled_ns = INT64_MAX;
    expect_fed(TIMES(10, 20, 21, 26, 30, 40, 50, 60));
}

Test(lanes, a_clock_that_is_set_back_stalls_nothing)
{
    bring(0, TIMES(3600 * ROCE_SECOND, 12));
    bring(1, TIMES(11, 13));
    lanes.all[2]->settled_ns = 20;
    expect_fed(TIMES(3600 * ROCE_SECOND, 11, 12));
}
