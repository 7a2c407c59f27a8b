/* The merge of taps, at moments that real sockets cannot be made to meet. */
#include <criterion/criterion.h>
#include <stdlib.h>

#include "backlog.h"
#include "base/time.h"

#define TIMES(...) ((const int64_t[]){__VA_ARGS__, 0})

static struct roce_backlog all[3];
static struct roce_backlogs backlogs = {.all = all, .count = 3};
static uint64_t frames_seen;

/* One run, from times that end with 0. */
static void bring(size_t index, const int64_t *times)
{
    struct roce_run *run = roce_backlog_room(&all[index]);

    *run = (struct roce_run){.chunk = roce_chunk_allocate(0)};
    for (; *times; times++) {
        run->frames[run->count++].time_ns = *times;
        all[index].settled_ns = *times;
    }
    all[index].filled++;
}

/* Returns how far the batch has settled. */
static int64_t expect_batch(const int64_t *times)
{
    struct roce_batch *batch = roce_batch_new();

    roce_backlogs_merge(&backlogs, roce_batch_storage(batch));
    for (size_t i = 0; i < batch->count; i++) {
        cr_assert_eq(batch->frames[i].time_ns, times[i]);
        cr_assert_eq(batch->frames[i].number, ++frames_seen);
    }
    cr_assert_eq(times[batch->count], 0);

    int64_t settled_ns = batch->settled_ns;
    roce_batch_free(batch);
    return settled_ns;
}

Test(backlogs, a_frame_waits_for_every_tap_that_could_precede_it)
{
    bring(0, TIMES(10, 30, 50));
    bring(1, TIMES(20, 21, 40));
    expect_batch(TIMES(0));

    all[2].settled_ns = 25;
    cr_assert_eq(expect_batch(TIMES(10, 20, 21)), 25);

    bring(2, TIMES(26, 60));
    expect_batch(TIMES(26, 30, 40));
    all[1].settled_ns = all[0].settled_ns = INT64_MAX;
    expect_batch(TIMES(50, 60));
}

Test(backlogs, a_clock_that_is_set_back_stalls_nothing)
{
    bring(0, TIMES(3600 * ROCE_SECOND, 12));
    bring(1, TIMES(11, 13));
    all[2].settled_ns = 20;
    expect_batch(TIMES(3600 * ROCE_SECOND, 11, 12));
}
