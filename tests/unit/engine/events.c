/* What subscribers hear, and that their listening changes nothing. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "scene.h"

#define SEQUENCE_NAK 0x60

SCENE_SUITE(events);

static struct {
    unsigned counts[ROCE_EVENT_KINDS];
    uint64_t last_frame;
    bool disordered;
    struct roce_sequence_event gap;
    struct roce_recovery_event recovery;
} heard;

static void hear(void *context, const struct roce_event *event)
{
    (void)context;
    heard.counts[event->kind]++;
    heard.disordered |= event->frame < heard.last_frame;
    heard.last_frame = event->frame;
    if (event->kind == ROCE_EVENT_GAP)
        heard.gap = event->sequence;
    if (event->kind == ROCE_EVENT_RECOVERY)
        heard.recovery = event->recovery;
}

/* PSN 105 is lost before the tap, and the requester goes back to it. */
static void play_a_loss(void)
{
    struct qps pair = qps(10, 20, 50000);

    exchange(&pair, 100, 5);
    write_only(&pair.out, 106, 100);
    nak(&pair.back, 105, SEQUENCE_NAK);
    pass(20 * US);
    write_only(&pair.out, 105, 100);
    write_only(&pair.out, 106, 100);
    ack(&pair.back, 106, 7);
}

Test(events, a_loss_is_told_step_by_step)
{
    static const unsigned expected[ROCE_EVENT_KINDS] = {
        [ROCE_EVENT_PACKET] = 15,   [ROCE_EVENT_OPENED] = 2,
        [ROCE_EVENT_PAIRED] = 1,    [ROCE_EVENT_MESSAGE] = 7,
        [ROCE_EVENT_GAP] = 1,       [ROCE_EVENT_NAK] = 1,
        [ROCE_EVENT_RECOVERY] = 1,  [ROCE_EVENT_RETRANSMISSION] = 2,
        [ROCE_EVENT_OCCURRENCE] = 1};

    scene.subscriber = (struct roce_subscriber){~ROCE_EVENT_BIT(ROCE_EVENT_RELATION), hear, NULL};
    play_a_loss();
    result();
    for (unsigned kind = 0; kind < ROCE_EVENT_KINDS; kind++)
        cr_expect_eq(heard.counts[kind], expected[kind], "kind %u: %u", kind, heard.counts[kind]);
    cr_assert_not(heard.disordered);
    cr_assert(heard.gap.psn == 105 && heard.gap.amount == 1);
    cr_assert(heard.recovery.recovered && heard.recovery.resent_packets == 2);
}

Test(events, listening_changes_no_result)
{
    play_a_loss();
    struct roce_totals totals = result()->totals;
    struct roce_end requester = connection(0).ends[0];

    scene_teardown();
    scene_setup();
    scene.subscriber = (struct roce_subscriber){UINT32_MAX, hear, NULL};
    play_a_loss();
    cr_assert_arr_eq(result()->totals.opcodes, totals.opcodes, sizeof totals.opcodes);
    for (size_t i = 0; i < roce_metric_count; i++)
        cr_expect_eq(roce_metric_value(&roce_metrics[i], &result()->totals.counters),
                     roce_metric_value(&roce_metrics[i], &totals.counters));
    cr_assert_arr_eq(connection(0).ends[0].latency, requester.latency, sizeof requester.latency);
    cr_assert_arr_eq(connection(0).ends[0].time_ns, requester.time_ns, sizeof requester.time_ns);
    cr_assert_gt(heard.counts[ROCE_EVENT_RELATION], 0);
}

static void note_verdict(void *text, const struct roce_event *event)
{
    const struct roce_verdict *it = event->packet.verdict;

    fprintf(text, "%" PRIx32 " %" PRId64 " %" PRId64 " %" PRId64 " %" PRId64 " %d %" PRIu64 "\n",
            it->flags, it->relative_psn, it->message, it->bytes_in_flight, it->latency_ns,
            (int)it->relation, it->related_frame);
}

static char *verdicts_of_steady_work(bool asks_no_verdict)
{
    char *text;
    size_t size;
    FILE *stream = open_memstream(&text, &size);

    scene_teardown();
    scene_setup();
    scene.asks_no_verdict = asks_no_verdict;
    scene.subscriber =
        (struct roce_subscriber){ROCE_EVENT_BIT(ROCE_EVENT_PACKET), note_verdict, stream};
    struct qps pair = qps(10, 20, linux_port(10, 20));

    for (uint32_t round = 0, psn = 100; round < 8; round++, psn += 6) {
        write_part(&pair.out, psn, 3, 0, 3);
        read_request(&pair.out, psn + 3, 3 * MTU);
        ack(&pair.back, psn + 2, 2 * round + 1);
        reply_part(&pair.back, psn + 3, 3, 0, 3);
    }
    result();
    cr_assert_eq(fclose(stream), 0);
    return text;
}

/* A caller that asks for verdicts has originals remembered, and so no ACK takes the fast path. */
Test(events, both_paths_give_the_same_verdicts)
{
    char *slow = verdicts_of_steady_work(false);
    char *fast = verdicts_of_steady_work(true);

    cr_assert_gt(strlen(slow), 0);
    cr_assert_str_eq(fast, slow);
    free(slow);
    free(fast);
}
