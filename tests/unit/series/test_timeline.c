#include <criterion/criterion.h>

#include "base/macros.h"
#include "series/timeline.h"

#define SECOND INT64_C(1000000000)
#define TODAY  (1700000000 * SECOND)

static struct timeline timeline;

static void count_at(int64_t time_ns)
{
    timeline_at(&timeline, time_ns)->values[COLUMN_PACKETS]++;
}

/* Each bucket must hold exactly those of the evenly spaced packets that fall in it. */
static void expect_even(int64_t step_ns, int64_t packets)
{
    uint64_t total = 0;
    roce_timeline_sort(&timeline);
    for (size_t i = 0; i < timeline.count; i++) {
        int64_t from = ROCE_MAX(bucket_start(&timeline, &timeline.buckets[i]) - TODAY, 0);
        int64_t to = bucket_start(&timeline, &timeline.buckets[i]) - TODAY + timeline.width_ns;
        int64_t expected =
            ROCE_MIN((to + step_ns - 1) / step_ns, packets) - (from + step_ns - 1) / step_ns;
        cr_assert_eq(timeline.buckets[i].values[COLUMN_PACKETS], (uint64_t)expected);
        cr_assert(i == 0 || timeline.buckets[i].number > timeline.buckets[i - 1].number);
        total += (uint64_t)expected;
    }
    cr_assert_eq(total, (uint64_t)packets);
}

Test(timeline, widens_from_microseconds_to_hours)
{
    static const int64_t steps_and_widths[][2] = {
        {70, 1000}, {1003, 20000}, {SECOND / 1000, SECOND / 50}, {700 * SECOND, 10000 * SECOND}};
    for (size_t i = 0; i < ROCE_COUNT(steps_and_widths); i++) {
        memset(&timeline, 0, sizeof timeline);
        for (int64_t packet = 0; packet < 100000; packet++)
            count_at(TODAY + packet * steps_and_widths[i][0]);
        cr_expect_eq(timeline.width_ns, steps_and_widths[i][1]);
        expect_even(steps_and_widths[i][0], 100000);
    }
}

Test(timeline, time_may_run_backwards)
{
    for (int64_t packet = 100000; packet-- > 0;)
        count_at(TODAY + packet * 777);
    expect_even(777, 100000);
}

Test(timeline, wild_times_cost_no_resolution)
{
    count_at(0);
    for (int64_t packet = 0; packet < 1000; packet++) {
        count_at(TODAY + packet * 1000);
        if (packet == 500)
            count_at(ROCE_TIME_MAX);
    }
    roce_timeline_sort(&timeline);
    roce_timeline_fit(&timeline);
    struct bucket_run run = roce_timeline_main_run(&timeline);
    cr_expect_eq(timeline.width_ns, 1000);
    cr_expect_eq(timeline.count, 1002);
    cr_expect(run.first == 1 && run.end == 1001);
}

Test(timeline, survives_nothing_but_wild_times)
{
    uint64_t total = 0;
    for (uint64_t packet = 1; packet <= 100000; packet++)
        count_at((int64_t)(packet * UINT64_C(0x9E3779B97F4A7C15) >> 2));
    roce_timeline_sort(&timeline);
    roce_timeline_fit(&timeline);
    for (size_t i = 0; i < timeline.count; i++)
        total += timeline.buckets[i].values[COLUMN_PACKETS];
    cr_expect_eq(total, 100000);
}

Test(timeline, fitting_makes_room_for_a_silence)
{
    count_at(TODAY);
    count_at(TODAY + 4 * SECOND);
    roce_timeline_sort(&timeline);
    cr_expect_eq(timeline.width_ns, 1000);
    roce_timeline_fit(&timeline);
    cr_expect_eq(timeline.width_ns, SECOND / 1000);
}

Test(timeline, a_long_span_is_shared_out_whole)
{
    int64_t total = 0;
    count_at(TODAY);
    roce_timeline_spread(&timeline, COLUMN_PAUSED, TODAY + 123, TODAY + 123 + 3600 * SECOND);
    for (size_t i = 0; i < timeline.count; i++) {
        cr_assert_leq(timeline.buckets[i].values[COLUMN_PAUSED], (uint64_t)timeline.width_ns);
        total += (int64_t)timeline.buckets[i].values[COLUMN_PAUSED];
    }
    cr_expect_eq(total, 3600 * SECOND);
}
