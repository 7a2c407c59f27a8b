#include "base/bytes.h"
#include "scene.h"

SCENE_SUITE(tracker);

#define NAK_SEQUENCE SYNDROME_NAK(ROCE_NAK_SEQUENCE)

static struct qps usual(void)
{
    return qps(17, 18, linux_port(17, 18));
}

Test(tracker, one_ack_completes_all_before_it_across_the_wrap)
{
    struct qps pair = usual();

    write_part(&pair.out, 0xFFFFFE, 4, 0, 4);
    write_only(&pair.out, 2, 10);
    write_only(&pair.out, 3, 20);
    cr_assert_eq(scene.verdict.relative_psn, 5);
    ack(&pair.back, 2, 2);
    cr_assert_eq(scene.verdict.related_frame, 5);
    cr_assert_eq(scene.verdict.bytes_in_flight, 20);
    assert_work(ROCE_VERB_WRITE, 2, 4 * MTU + 10);
    cr_assert_eq(connection(0).path_mtu, MTU);
    cr_assert_eq(connection(0).ends[0].latency[ROCE_LATENCY_ACK].p50_ns, 2 * US);
    assert_quiet();
}

Test(tracker, each_end_has_its_own_psn_space)
{
    struct qps pair = usual();

    write_only(&pair.out, 100, 1);
    write_only(&pair.back, 100, 2);
    ack(&pair.back, 100, 1);
    ack(&pair.out, 100, 1);
    cr_assert_eq(connection(0).ends[0].counters.completed[ROCE_VERB_WRITE].bytes, 1);
    cr_assert_eq(connection(0).ends[1].counters.completed[ROCE_VERB_WRITE].bytes, 2);
    cr_assert_eq(totals()->retransmitted_packets, 0);
}

Test(tracker, reads_span_psns_before_the_mtu_is_known)
{
    struct qps pair = usual();

    read_request(&pair.out, 10, 4 * MTU);
    cr_assert_eq(read_request(&pair.out, 14, 3 * MTU), 0);
    reply_part(&pair.back, 10, 4, 0, 4);
    cr_assert_eq(scene.verdict.latency_ns, 5 * US);
    reply_part(&pair.back, 14, 3, 0, 2);
    assert_work(ROCE_VERB_READ, 1, 4 * (uint64_t)MTU);
    assert_quiet();
}

Test(tracker, a_read_whose_reth_is_cut_off_is_sized_by_its_replies)
{
    struct qps pair = usual();

    pair.out.path.snap_length = pair.back.path.snap_length = 64;
    read_request(&pair.out, 10, 4 * MTU);
    read_request(&pair.out, 14, 3 * MTU);
    reply_part(&pair.back, 10, 4, 0, 4);
    reply_part(&pair.back, 14, 3, 0, 3);
    assert_work(ROCE_VERB_READ, 2, 7 * (uint64_t)MTU);
    only_finding(ROCE_FINDING_SHORT_SNAPLEN, "2 packets");
}

Test(tracker, one_byte_of_an_aeth_tells_an_ack_from_a_nak)
{
    struct qps pair = usual();

    pair.back.path.snap_length = 55;
    exchange(&pair, 0, 40);
    write_only(&pair.out, 40, 100);
    cr_assert_eq(nak(&pair.back, 40, SYNDROME_RNR(1)), ROCE_VERDICT_NAK_RNR);
    pass(20 * US);
    write_only(&pair.out, 40, 100);
    ack(&pair.back, 40, 41);
    assert_work(ROCE_VERB_WRITE, 41, 4100);
    cr_assert(totals()->nak_rnr == 1 && totals()->timeouts == 0);
    cr_assert(finding(ROCE_FINDING_RNR_RECOVERED) && finding(ROCE_FINDING_SHORT_SNAPLEN));
    cr_assert_eq(result()->finding_count, 2);
}

/* A trimmed packet's data is lost, so it leaves the gap that any other loss would. */
Test(tracker, a_trimmed_packet_is_a_loss_before_the_tap_and_no_more)
{
    struct qps pair = usual();
    uint8_t buffer[BUILD_BUFFER_SIZE];

    write_part(&pair.out, 0, 8, 0, 2);

    struct build_path path = stamped(&pair.out.path);
    struct roce_frame frame = build_transport(
        buffer, &path,
        &(struct build_transport){
            .opcode = OP_WRITE_MIDDLE, .dest_qp = pair.out.qp, .psn = 2, .payload_length = MTU});
    frame.captured_length = frame.wire_length = 14 + 256;
    roce_put_be16(buffer + (frame.data - buffer) + 16, 256);
    cr_assert_eq(play_frame(frame), 0);
    write_part(&pair.out, 0, 8, 3, 8);
    nak(&pair.back, 2, NAK_SEQUENCE);
    write_part(&pair.out, 0, 8, 2, 8);
    ack(&pair.back, 7, 1);

    only_finding(ROCE_FINDING_LOSS_BEFORE_TAP, "PSN 2");
    assert_advice(ROCE_FINDING_LOSS_BEFORE_TAP, "trimmed packets", "Between");
    assert_work(ROCE_VERB_WRITE, 1, 8 * (uint64_t)MTU);
    cr_assert(result()->capture.others[ROCE_OTHER_TRIMMED] == 1 &&
              result()->capture.malformed_packets == 0);
}

Test(tracker, go_back_n_after_a_loss_before_the_tap)
{
    struct qps pair = usual();

    write_part(&pair.out, 0, 8, 0, 2);
    write_part(&pair.out, 0, 8, 4, 5);
    cr_assert_eq(scene.verdict.gap, 2);
    write_part(&pair.out, 0, 8, 5, 8);
    nak(&pair.back, 2, NAK_SEQUENCE);
    write_part(&pair.out, 0, 8, 2, 8);
    cr_assert_eq(scene.verdict.related_frame, 6);
    ack(&pair.back, 7, 1);

    const struct roce_finding *loss = only_finding(ROCE_FINDING_LOSS_BEFORE_TAP, "PSNs 2 to 3");

    cr_assert_eq(loss->cost.packets, 2);
    cr_assert_eq(loss->cost.resent_bytes, 6 * (uint64_t)MTU);
    cr_assert_eq(loss->cost.time_ns, 11 * US);
    cr_assert_eq(connection(0).ends[0].time_ns[ROCE_TIME_RECOVERING], 11 * US);
    cr_assert_eq(connection(0).ends[0].latency[ROCE_LATENCY_ACK].samples, 0);
    assert_work(ROCE_VERB_WRITE, 1, 8 * (uint64_t)MTU);
}

Test(tracker, selective_repeat_after_a_loss_beyond_the_tap)
{
    struct qps pair = usual();

    write_part(&pair.out, 0, 8, 0, 8);
    nak(&pair.back, 3, NAK_SEQUENCE);
    play(&pair.back, (struct build_transport){.opcode = OP_CNP});
    write_part(&pair.out, 0, 8, 3, 4);
    ack(&pair.back, 7, 1);
    cr_assert_eq(only_finding(ROCE_FINDING_LOSS_AFTER_TAP, "PSN 3")->cost.resent_packets, 1);
    cr_assert_null(finding(ROCE_FINDING_CONGESTION));
}

Test(tracker, a_read_resumed_with_first_counts_once)
{
    struct qps pair = usual();

    read_request(&pair.out, 0, 6 * MTU);
    reply_part(&pair.back, 0, 6, 0, 2);
    reply_part(&pair.back, 0, 6, 3, 6);
    cr_assert_eq(read_request(&pair.out, 2, 4 * MTU), ROCE_VERDICT_RETRANSMISSION);
    reply_part(&pair.back, 2, 4, 0, 4);
    only_finding(ROCE_FINDING_LOSS_BEFORE_TAP, "192.0.2.2 QP 18 -> 192.0.2.1 QP 17");
    assert_work(ROCE_VERB_READ, 1, 6 * (uint64_t)MTU);
}

Test(tracker, a_resend_after_silence_is_a_timeout)
{
    struct qps pair = usual();

    exchange(&pair, 0, 3);
    write_only(&pair.out, 3, 100);
    pass(67 * MS);
    cr_assert_eq(write_only(&pair.out, 3, 100), ROCE_VERDICT_RETRANSMISSION | ROCE_VERDICT_TIMEOUT);
    ack(&pair.back, 3, 4);
    only_finding(ROCE_FINDING_TIMEOUT, "67.0 ms");
    assert_work(ROCE_VERB_WRITE, 4, 400);
}

Test(tracker, out_of_order_placement_is_no_resend)
{
    struct qps pair = usual();

    scene.constant_ip_id = true;
    exchange(&pair, 0, 1);
    write_part(&pair.out, 1, 4, 0, 1);
    write_part(&pair.out, 1, 4, 2, 4);
    write_part(&pair.out, 1, 4, 1, 2);
    cr_assert_eq(scene.verdict.flags, ROCE_VERDICT_OUT_OF_ORDER);
    ack(&pair.back, 4, 2);
    cr_assert_eq(only_finding(ROCE_FINDING_REORDERING, "1 packet")->severity, ROCE_SEVERITY_INFO);
    cr_assert_eq(totals()->retransmitted_packets, 0);
    assert_work(ROCE_VERB_WRITE, 2, 4 * MTU + 100);
}

Test(tracker, the_nak_for_an_overtaking_packet_is_no_loss)
{
    struct qps pair = usual();

    exchange(&pair, 0, 5);

    struct way late = {stamped(&pair.out.path), pair.out.qp};

    write_only(&pair.out, 6, 100);
    write_only(&late, 5, 100);
    nak(&pair.back, 5, NAK_SEQUENCE);
    write_only(&pair.out, 5, 100);
    nak(&pair.back, 6, NAK_SEQUENCE);
    write_only(&pair.out, 6, 100);
    ack(&pair.back, 6, 7);
    cr_assert_eq(only_finding(ROCE_FINDING_REORDERING, "PSN 5")->cost.resent_packets, 2);
}

Test(tracker, acknowledged_packets_that_never_passed_are_the_captures_fault)
{
    struct qps pair = usual();

    write_part(&pair.out, 0, 8, 0, 2);
    write_part(&pair.out, 0, 8, 5, 8);
    ack(&pair.back, 7, 1);
    cr_assert_eq(only_finding(ROCE_FINDING_CAPTURE_GAP, "3 PSNs")->count, 3);
    assert_work(ROCE_VERB_WRITE, 1, 8 * (uint64_t)MTU);
}

Test(tracker, an_ack_just_before_its_request_is_no_gap)
{
    struct qps pair = usual();

    exchange(&pair, 0, 2);
    ack(&pair.back, 2, 3);
    cr_assert_eq(write_only(&pair.out, 2, 100), 0);
    ack(&pair.back, 3, 4); /* and the capture ends before this one's */
    assert_work(ROCE_VERB_WRITE, 3, 300);
    cr_assert_eq(result()->finding_count, 0);
}

Test(tracker, uc_counts_at_the_last_packet_and_cannot_place_a_gap)
{
    struct qps pair = usual();

    for (uint32_t psn = 0; psn < 5; psn++) {
        if (psn != 2)
            play(&pair.out, (struct build_transport){
                                .opcode = OP_UC + OP_SEND_ONLY, .psn = psn, .payload_length = 8});
    }
    assert_work(ROCE_VERB_SEND, 4, 32);
    only_finding(ROCE_FINDING_SEQUENCE_GAP, "UC has no ACKs");
}

Test(tracker, work_that_overflows_the_window_waits_for_its_ack)
{
    struct qps pair = usual();

    for (uint32_t psn = 0; psn < 70000; psn++)
        write_only(&pair.out, psn, 4);
    ack(&pair.back, 69998, 69999);
    assert_work(ROCE_VERB_WRITE, 69999, 4 * UINT64_C(69999));
    assert_quiet();
}

Test(tracker, wild_timestamps_change_no_count)
{
    struct qps pair = usual();
    const int64_t times[] = {0, ROCE_TIME_MAX - 10 * US, 5 * US, ROCE_TIME_MAX / 2};

    for (uint32_t psn = 0; psn < 400; psn++) {
        scene.now_ns = times[psn % 4];
        write_only(&pair.out, psn, 4);
        scene.now_ns = times[psn % 3];
        ack(&pair.back, psn, psn + 1);
    }
    assert_work(ROCE_VERB_WRITE, 400, 1600);
    assert_quiet();
}
