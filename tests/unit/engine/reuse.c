#include "scene.h"

SCENE_SUITE(reuse);

static void assert_two_clean_connections(uint64_t first, uint64_t second)
{
    cr_assert_eq(result()->totals.connections, 2);
    cr_assert_eq(connection(0).ends[0].counters.completed[ROCE_VERB_WRITE].messages, first);
    cr_assert_eq(connection(1).ends[0].counters.completed[ROCE_VERB_WRITE].messages, second);
    cr_assert_eq(connection(1).ends[0].counters.packets, second);
    cr_assert_eq(totals()->retransmitted_packets, 0);
    assert_quiet();
}

Test(reuse, with_a_new_psn_ahead_and_behind)
{
    struct qps pair = qps(17, 18, linux_port(17, 18));

    exchange(&pair, 5000000, 5);
    pass(50 * MS);
    exchange(&pair, 9000000, 3);
    pass(50 * MS);
    exchange(&pair, 4000000, 2);
    cr_assert_eq(result()->totals.connections, 3);
    assert_work(ROCE_VERB_WRITE, 10, 1000);
    assert_quiet();
}

Test(reuse, by_a_second_run_from_psn_zero)
{
    struct qps pair = qps(17, 18, linux_port(17, 18));

    exchange(&pair, 0, 20);
    pass(2000 * MS);
    for (uint32_t psn = 0; psn < 3; psn++)
        write_only(&pair.out, psn, 100);
    ack(&pair.back, 2, 3);
    assert_two_clean_connections(20, 3);
}

Test(reuse, but_not_when_the_msn_shows_a_resend)
{
    struct qps pair = qps(17, 18, linux_port(17, 18));

    exchange(&pair, 0, 3);
    pass(2000 * MS);
    for (uint32_t psn = 0; psn < 3; psn++)
        write_only(&pair.out, psn, 100);
    ack(&pair.back, 2, 3);
    cr_assert_eq(result()->totals.connections, 1);
    only_finding(ROCE_FINDING_TIMEOUT, "PSN 0");
}

Test(reuse, at_the_requester_alone)
{
    struct qps old = qps(17, 18, 49152);
    struct qps new = qps(17, 25, 49152);

    exchange(&old, 0, 20);
    pass(100 * MS);
    exchange(&new, 0, 4);
    assert_two_clean_connections(20, 4);
    assert_pair(1, 17, 25);
}

Test(reuse, at_the_responder_alone)
{
    struct qps old = qps(17, 18, linux_port(17, 18));
    struct qps new = qps(30, 18, linux_port(30, 18));

    exchange(&old, 0, 20);
    pass(100 * MS);
    exchange(&new, 0, 4);
    assert_two_clean_connections(20, 4);
    assert_pair(1, 30, 18);
}

Test(reuse, announced_by_cm)
{
    struct qps pair = qps(17, 18, 50000);

    set_up_by_cm(&pair, 40, 0);
    exchange(&pair, 0, 5);
    set_up_by_cm(&pair, 60, 0);
    exchange(&pair, 0, 2);
    assert_two_clean_connections(5, 2);
}

Test(reuse, a_long_hole_in_a_fast_flow_is_a_gap)
{
    struct qps pair = qps(17, 18, linux_port(17, 18));

    exchange(&pair, 0, 50);
    pass(200 * MS);
    write_only(&pair.out, 100000, 100);
    ack(&pair.back, 100000, 100001);
    cr_assert_eq(result()->totals.connections, 1);
    only_finding(ROCE_FINDING_CAPTURE_GAP, "99,950 PSNs");
}
