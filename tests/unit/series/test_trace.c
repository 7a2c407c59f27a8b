#include <criterion/criterion.h>

#include "base/macros.h"
#include "series/trace.h"

#define PACKETS 1000000

static struct trace trace;
static size_t kept[POINT_KINDS];

/* A NAK at each multiple of `period`, and resends right after it. */
static void run(uint64_t packets, uint64_t period, uint64_t resends)
{
    memset(&trace, 0, sizeof trace);
    memset(kept, 0, sizeof kept);
    for (uint64_t frame = 1; frame <= packets; frame++) {
        struct point point = {.frame = frame, .kind = frame % 2 ? POINT_SENT : POINT_ACK};
        if (frame >= period && frame % period <= resends)
            point.kind = frame % period ? POINT_RESENT : POINT_NAK;
        roce_trace_add(&trace, &point);
    }
    roce_trace_finish(&trace);
    for (size_t i = 0; i < trace.count; i++) {
        cr_assert(i == 0 || trace.points[i].frame > trace.points[i - 1].frame);
        kept[trace.points[i].kind]++;
    }
}

static size_t kept_between(uint64_t first, uint64_t last)
{
    size_t count = 0;
    for (size_t i = 0; i < trace.count; i++)
        count += trace.points[i].frame >= first && trace.points[i].frame <= last;
    return count;
}

Test(trace, what_fits_is_kept_whole)
{
    run(TRACE_POINTS, 100, 5);
    cr_expect_eq(trace.count, TRACE_POINTS);
}

Test(trace, healthy_points_thin_evenly_and_keep_both_ends)
{
    run(PACKETS, UINT64_MAX, 0);
    cr_expect_eq(trace.points[0].frame, 1);
    cr_expect_eq(trace.points[trace.count - 1].frame, PACKETS);
    cr_expect(kept[POINT_SENT] >= TRACE_POINTS / 4 && kept[POINT_ACK] >= TRACE_POINTS / 4);
    for (uint64_t first = 0; first < PACKETS; first += PACKETS / 10)
        cr_expect_geq(kept_between(first, first + PACKETS / 10), trace.count / 11);
}

Test(trace, the_packets_around_rare_trouble_are_all_kept)
{
    const uint64_t nak = 300000;
    run(PACKETS, nak, 10);
    cr_expect_eq(kept_between(nak - TRACE_CONTEXT, nak + 10 + TRACE_CONTEXT),
                 2 * TRACE_CONTEXT + 11);
}

Test(trace, no_nak_or_resend_gives_way_to_a_healthy_point)
{
    for (uint64_t period = 20; period < PACKETS; period += period / 2) {
        run(PACKETS, period, 9);
        bool naks_whole = kept[POINT_NAK] == trace.offered[POINT_NAK];
        bool resends_whole = kept[POINT_RESENT] == trace.offered[POINT_RESENT];
        bool trouble_fits = trace.offered[POINT_NAK] + trace.offered[POINT_RESENT] <= TRACE_POINTS;

        cr_expect_eq(naks_whole && resends_whole, trouble_fits);
        cr_expect(trouble_fits || kept[POINT_SENT] + kept[POINT_ACK] == 0);
        cr_expect(naks_whole || kept[POINT_RESENT] == 0);
        cr_expect_geq(trace.count, TRACE_POINTS / 3);
    }
}

Test(trace, the_first_episode_outlasts_later_ones)
{
    run(PACKETS, 1000, 9);
    cr_expect_lt(kept[POINT_RESENT], trace.offered[POINT_RESENT]);
    cr_expect_eq(kept_between(1000, 1009), 10);
}
