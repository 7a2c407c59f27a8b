#include "scene.h"

SCENE_SUITE(table);

static struct qps numbered(uint32_t n)
{
    return qps(100 + n, 50000 + n, linux_port(100 + n, 50000 + n));
}

static void count_evicted(void *context, const struct roce_event *event)
{
    *(uint64_t *)context += event->evicted->ends[0].counters.completed[ROCE_VERB_WRITE].messages;
}

Test(table, at_the_cap_the_oldest_go_and_their_counts_stay)
{
    uint64_t evicted_messages = 0;
    struct qps busy = numbered(0);

    scene.options.max_connections = 50;
    scene.subscriber = (struct roce_subscriber){ROCE_EVENT_BIT(ROCE_EVENT_EVICTED), count_evicted,
                                                &evicted_messages};
    for (uint32_t n = 1; n <= 500; n++) {
        struct qps brief = numbered(n);

        write_only(&busy.out, n, 100);
        ack(&busy.back, n, n);
        exchange(&brief, 0, 1);
    }
    cr_assert_leq(result()->connection_count, 50);
    cr_assert_eq(result()->totals.connections, 501);
    cr_assert_eq(result()->totals.evicted + result()->connection_count, 501);
    cr_assert_eq(evicted_messages, result()->totals.evicted);
    assert_pair(0, 100, 50000);
    cr_assert_eq(connection(result()->connection_count - 1).number, 501);
    assert_work(ROCE_VERB_WRITE, 1000, 100000);
}

Test(table, numbers_have_no_holes_however_late_halves_pair)
{
    const uint32_t count = 5000;

    /* A request from the other end comes first, so each of its halves draws a number. */
    for (uint32_t step = 0; step < 3; step++) {
        for (uint32_t n = 0; n < count; n++) {
            struct qps pair = numbered(n);

            if (step < 2)
                write_only(step ? &pair.back : &pair.out, n * 3000, 4);
            else
                ack(&pair.back, n * 3000, 1);
        }
    }
    cr_assert_eq(result()->connection_count, count);
    for (uint32_t n = 0; n < count; n++)
        assert_pair(n, 100 + n, 50000 + n);
}

static void count_occurrence(void *context, const struct roce_event *event)
{
    *(unsigned *)context += event->occurrence->kind == ROCE_FINDING_PATH_LOST;
}

Test(table, a_live_clock_concludes_a_failure_once_and_then_expires_it)
{
    unsigned deaths = 0;
    struct qps pair = numbered(0);

    scene.options.idle_timeout_ns = 10000 * MS;
    scene.subscriber =
        (struct roce_subscriber){ROCE_EVENT_BIT(ROCE_EVENT_OCCURRENCE), count_occurrence, &deaths};
    exchange(&pair, 0, 3);
    for (int i = 0; i < 5; i++) {
        write_only(&pair.out, 3, 100);
        pass(67 * MS);
        roce_engine_advance(scene.engine, scene.now_ns);
        roce_snapshot_free(roce_snapshot_take(scene.engine, ROCE_SNAPSHOT_COPY));
    }
    cr_assert_eq(deaths, 0);
    roce_engine_advance(scene.engine, scene.now_ns + 1000 * MS);
    cr_assert_eq(deaths, 1);
    roce_engine_advance(scene.engine, scene.now_ns + 20000 * MS);
    cr_assert_eq(result()->connection_count, 0);
    cr_assert_eq(only_finding(ROCE_FINDING_PATH_LOST, "gave up")->count, 1);
}

static void note_link(void *context, const struct roce_event *event)
{
    if (event->relation.relation == ROCE_RELATION_ACKNOWLEDGES)
        ((uint64_t *)context)[event->relation.earlier_frame] = event->relation.frame;
}

Test(table, links_name_every_packet_that_an_ack_covers)
{
    uint64_t acknowledged_in[8] = {0};
    struct qps pair = numbered(0);

    scene.subscriber =
        (struct roce_subscriber){ROCE_EVENT_BIT(ROCE_EVENT_RELATION), note_link, acknowledged_in};
    write_part(&pair.out, 0, 4, 0, 4);
    ack(&pair.back, 2, 0);
    ack(&pair.back, 3, 1);
    cr_assert_arr_eq(acknowledged_in, ((uint64_t[]){0, 5, 5, 5, 6}), 5 * sizeof(uint64_t));
    pass(67 * MS);
    write_part(&pair.out, 0, 4, 1, 2);
    cr_assert_eq(scene.verdict.related_frame, 2);
}
