/* What adapters do, and what sibling QPs show, in other shapes than those of pcaps/field. */
#include "report/wording.h"
#include "scene.h"

SCENE_SUITE(hardware);

#define NAK_SEQUENCE SYNDROME_NAK(ROCE_NAK_SEQUENCE)

static struct qps numbered(uint32_t n)
{
    return qps(100 + n, 200 + n, linux_port(100 + n, 200 + n));
}

static struct qps carried_by(struct qps pair, enum roce_carrier carrier)
{
    pair.out.path.carrier = pair.back.path.carrier = carrier;
    pair.out.path.source = pair.back.path.destination = build_host6(1);
    pair.out.path.destination = pair.back.path.source = build_host6(2);
    return pair;
}

static void resend_after(const struct qps *pair, uint32_t psn, const int64_t *waits_ms)
{
    write_only(&pair->out, psn, 100);
    for (; *waits_ms; waits_ms++) {
        pass(*waits_ms * MS);
        write_only(&pair->out, psn, 100);
    }
}

static uint32_t send_only(const struct way *way, uint32_t psn)
{
    return play(way,
                (struct build_transport){.opcode = OP_SEND_ONLY, .psn = psn, .payload_length = 24});
}

Test(hardware, adaptive_retransmission_gives_up_at_its_ceiling)
{
    struct qps pair = carried_by(numbered(0), ROCE_CARRIER_ROCEV2_IPV6);

    exchange(&pair, 0, 3);
    resend_after(&pair, 3, (int64_t[]){40, 70, 130, 270, 537, 537, 537, 537, 537, 537, 537, 0});
    linger(900 * MS);
    only_finding(ROCE_FINDING_PATH_LOST,
                 "from 40.0 ms to 537 ms, as with adaptive retransmission, then gave up");
}

Test(hardware, but_below_it_the_next_wait_may_be_longer)
{
    struct qps pair = numbered(0);

    exchange(&pair, 0, 3);
    resend_after(&pair, 3, (int64_t[]){12, 12, 25, 25, 50, 50, 100, 100, 0});
    linger(200 * MS);
    cr_assert_str_eq(
        roce_finding_heading(only_finding(ROCE_FINDING_PATH_LOST, "still trying")).text,
        "Still retrying: the path or the peer went away");
}

Test(hardware, a_fixed_timer_that_misses_its_turn_has_given_up)
{
    struct qps pair = numbered(0);

    exchange(&pair, 0, 3);
    resend_after(&pair, 3, (int64_t[]){288, 280, 290, 0});
    linger(500 * MS);
    only_finding(ROCE_FINDING_PATH_LOST, "gave up");
}

Test(hardware, a_capture_that_begins_at_the_ceiling_shows_no_endless_retries)
{
    struct qps pair = numbered(0);

    keep_trying(&pair, 3, 100, 10);
    only_finding(ROCE_FINDING_NEVER_ANSWERED, "still trying");
}

Test(hardware, nor_a_new_connection_at_each_resend)
{
    struct qps pair = numbered(0);

    resend_after(&pair, 0, (int64_t[]){34360, 34360, 34360, 34360, 0});
    only_finding(ROCE_FINDING_NEVER_ANSWERED, "4 timeouts of about 34.4 s");
    cr_assert_eq(result()->totals.connections, 1);
}

Test(hardware, more_steady_resends_than_any_adapter_makes_do)
{
    struct qps pair = numbered(0);

    keep_trying(&pair, 3, 100, 17);
    only_finding(ROCE_FINDING_NEVER_ANSWERED, "no retry limit");
}

Test(hardware, a_short_timer_also_recovers_a_lost_ack)
{
    struct qps pair = numbered(0);

    exchange(&pair, 0, 4);
    pass(128 * US);
    cr_assert(write_only(&pair.out, 3, 100) & ROCE_VERDICT_TIMEOUT);
    ack(&pair.back, 3, 4);
    only_finding(ROCE_FINDING_TIMEOUT, "its answer had passed here");
}

Test(hardware, a_peer_that_answers_on_another_qp_is_not_dead)
{
    struct qps dying = numbered(0);
    struct qps living = numbered(1);

    exchange(&dying, 0, 3);
    exchange(&living, 5000, 3);
    keep_trying(&dying, 3, 100, 7);
    write_only(&living.out, 5003, 100);
    ack(&living.back, 5003, 4);
    linger(500 * MS);
    only_finding(ROCE_FINDING_PATH_LOST, "alive on 1 other QP");
    assert_advice(ROCE_FINDING_PATH_LOST, "not dead", "longer timeout");
}

static void fail_beside_sibling(uint32_t works, uint32_t fails, uint32_t answered_before)
{
    struct qps first = carried_by(numbered(0), ROCE_CARRIER_ROCEV2_IPV6);
    struct qps second = carried_by(numbered(1), ROCE_CARRIER_ROCEV2_IPV6);

    write_only(&first.out, 0, works);
    ack(&first.back, 0, 1);
    exchange(&second, 5000, answered_before);
    keep_trying(&second, 5000 + answered_before, fails, 7);
}

Test(hardware, a_sibling_shows_the_limit_over_ipv6)
{
    fail_beside_sibling(1424, 1425, 0);
    only_finding(ROCE_FINDING_MTU_BLACK_HOLE, "1424 bytes get through on another QP");
}

Test(hardware, or_an_unusual_one_after_small_packets_got_through)
{
    fail_beside_sibling(2900, 2944, 2);
    only_finding(ROCE_FINDING_MTU_BLACK_HOLE, "2944 bytes never does");
}

Test(hardware, but_its_small_packets_do_not_explain_a_qp_that_never_worked)
{
    fail_beside_sibling(64, 4096, 0);
    assert_advice(ROCE_FINDING_NEVER_ANSWERED, "check the MTU too", "ibstat");
}

Test(hardware, and_its_large_ones_rule_the_mtu_out)
{
    fail_beside_sibling(4096, 4096, 2);
    only_finding(ROCE_FINDING_PATH_LOST, "it worked for 2 PSNs");
}

/* Three WRITEs on each of six QPs. A bit of `lossy` has that QP lose a packet of each. */
static void lose_in_classes(const uint8_t dscps[6], unsigned lossy)
{
    for (uint32_t n = 0; n < 6; n++) {
        struct qps pair = numbered(n);

        pair.out.path.dscp = pair.back.path.dscp = dscps[n];
        for (uint32_t psn = 5000 * n; psn < 5000 * n + 15; psn += 5) {
            write_part(&pair.out, psn, 5, 0, 5);
            if (lossy >> n & 1) {
                nak(&pair.back, psn + 1, NAK_SEQUENCE);
                write_part(&pair.out, psn, 5, 1, 5);
            }
            ack(&pair.back, psn + 4, psn % 5000 / 5 + 1);
        }
    }
}

Test(hardware, any_class_may_be_the_lossy_one)
{
    lose_in_classes((uint8_t[]){26, 10, 26, 26, 10, 26}, 1 << 1 | 1 << 4);
    assert_advice(ROCE_FINDING_QOS_LOSSY_CLASS, "QPs to DSCP 26", "DSCP 0");
}

Test(hardware, but_nobody_is_sent_to_the_default_class)
{
    lose_in_classes((uint8_t[]){0, 26, 0, 0, 26, 0}, 1 << 1 | 1 << 4);
    assert_advice(ROCE_FINDING_QOS_LOSSY_CLASS, "keep DSCP 26 lossless", "Move");
}

Test(hardware, and_losses_in_two_classes_blame_neither)
{
    lose_in_classes((uint8_t[]){26, 10, 26, 26, 10, 26}, 1 << 1 | 1 << 4 | 1 << 5);
    only_finding(ROCE_FINDING_LOSS_AFTER_TAP, "9 losses");
    cr_assert_not(roce_findings_have(connection(1).findings, ROCE_FINDING_QOS_LOSSY_CLASS));
}

static void stop_short_after_a_nak(void)
{
    struct qps pair = numbered(0);

    exchange(&pair, 0, 2);
    for (uint32_t psn = 2; psn < 8; psn++)
        send_only(&pair.out, psn);
    nak(&pair.back, 2, NAK_SEQUENCE);
    send_only(&pair.out, 2);
    send_only(&pair.out, 3);
    ack(&pair.back, 3, 4);
}

Test(hardware, a_go_back_that_stops_short_is_the_requesters_fault)
{
    stop_short_after_a_nak();
    linger(2000 * MS);
    only_finding(ROCE_FINDING_INCOMPLETE_RESEND, "never PSNs 4 to 7");
}

Test(hardware, unless_its_timer_may_yet_run_out)
{
    stop_short_after_a_nak();
    linger(300 * MS);
    only_finding(ROCE_FINDING_LOSS_AFTER_TAP, "PSN 2");
}

Test(hardware, a_psn_may_be_reused_before_the_mtu_is_known)
{
    struct qps pair = numbered(0);

    exchange(&pair, 0, 2);
    read_request(&pair.out, 2, 3 * MTU);
    send_only(&pair.out, 4);
    reply_part(&pair.back, 2, 3, 0, 3);
    only_finding(ROCE_FINDING_PSN_REUSED, "SEND Only has PSN 4");
}

Test(hardware, or_by_another_read)
{
    struct qps pair = numbered(0);

    exchange(&pair, 0, 2);
    read_request(&pair.out, 2, 5 * MTU);
    reply_part(&pair.back, 2, 5, 0, 5);
    read_request(&pair.out, 6, 5 * MTU);
    only_finding(ROCE_FINDING_PSN_REUSED, "it takes 5 PSNs");
    cr_assert_eq(totals()->retransmitted_packets, 0);
}

Test(hardware, bad_icrcs_of_no_known_kind_leave_a_doubt)
{
    struct qps pair = numbered(0);

    for (unsigned i = 0; i < 5; i++, pass(67 * MS))
        play(&pair.out, (struct build_transport){.opcode = OP_SEND_ONLY, .icrc_error = 0x1234});
    assert_advice(ROCE_FINDING_DROPPED_FOR_ICRC, "the path is at fault after all", "responder's");
}

Test(hardware, each_uc_gap_is_located_and_is_no_time_spent_sending)
{
    struct qps pair = numbered(0);
    const uint8_t uc = 0x20;

    for (uint32_t psn = 0; psn < 40; psn++, pass(100 * US)) {
        if (psn != 7 && psn != 20 && psn != 21)
            play(&pair.out, (struct build_transport){.opcode = uc | OP_SEND_ONLY, .psn = psn});
    }
    const struct roce_finding *gaps = only_finding(ROCE_FINDING_SEQUENCE_GAP, "3 PSNs");

    cr_assert_eq(gaps->occurrence_count, 2);
    cr_assert(gaps->occurrences[0].facts.gap.psn == 7 && gaps->occurrences[0].count == 1);
    cr_assert(gaps->occurrences[1].facts.gap.psn == 20 && gaps->occurrences[1].count == 2);
    cr_assert_eq(connection(0).ends[0].time_ns[ROCE_TIME_SENDING], 0);
}

static void end_amid_reordering(void)
{
    static const uint32_t order[] = {2, 5, 3, 4, 6, 9};
    struct qps pair = numbered(0);

    scene.constant_ip_id = true;
    exchange(&pair, 0, 2);
    for (size_t i = 0; i < sizeof order / sizeof *order; i++)
        write_only(&pair.out, order[i], 100);
}

Test(hardware, a_capture_may_end_before_the_late_packets_come)
{
    end_amid_reordering();
    assert_quiet();
}

Test(hardware, but_those_that_never_come_are_a_gap)
{
    end_amid_reordering();
    linger(50 * MS);
    only_finding(ROCE_FINDING_SEQUENCE_GAP, "2 PSNs");
}

Test(hardware, infiniband_has_no_pfc_to_check)
{
    struct qps pair = carried_by(numbered(0), ROCE_CARRIER_INFINIBAND);

    write_part(&pair.out, 0, 4, 0, 4);
    nak(&pair.back, 1, NAK_SEQUENCE);
    write_part(&pair.out, 0, 4, 1, 4);
    ack(&pair.back, 3, 1);
    assert_advice(ROCE_FINDING_LOSS_AFTER_TAP, "perfquery", "PFC");
}

Test(hardware, a_capture_of_headers_is_not_told_to_cut_packets)
{
    struct qps pair = numbered(0);

    pair.out.path.snap_length = 128;
    write_part(&pair.out, 0, 4, 0, 2);
    write_part(&pair.out, 0, 4, 3, 4);
    ack(&pair.back, 3, 1);
    linger(10 * MS);
    assert_advice(ROCE_FINDING_CAPTURE_GAP, "capture buffer", "-s 128");
}
