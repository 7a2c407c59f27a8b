#include "scene.h"

SCENE_SUITE(pairing);

#define QPS 200

static uint32_t shuffled(uint32_t i)
{
    return 17 + i * 37 % QPS;
}

/* All requests pass before any ACK, and the ACKs come in the opposite order. */
static void burst(uint16_t (*port)(uint32_t, uint32_t), uint32_t psn_step)
{
    for (uint32_t round = 0; round < 5; round++) {
        for (uint32_t i = 0; i < 2 * QPS; i++) {
            uint32_t n = i < QPS ? i : 2 * QPS - 1 - i;
            struct qps pair = qps(17 + n, shuffled(n), port(17 + n, shuffled(n)));

            if (i < QPS)
                write_only(&pair.out, n * psn_step + round, 100);
            else
                ack(&pair.back, n * psn_step + round, round + 1);
        }
    }
}

static void assert_all_paired(void)
{
    cr_assert_eq(result()->totals.connections, QPS);
    for (uint32_t n = 0; n < QPS; n++)
        assert_pair(n, 17 + n, shuffled(n));
    assert_work(ROCE_VERB_WRITE, 5 * (uint64_t)QPS, 500 * (uint64_t)QPS);
}

static uint16_t one_port(uint32_t a, uint32_t b)
{
    (void)a;
    (void)b;
    return 49152;
}

static uint16_t port_of_flow_label(uint32_t a, uint32_t b)
{
    (void)b;
    return (uint16_t)(50000 + a * 7);
}

Test(pairing, by_psn_on_one_port)
{
    burst(one_port, 70001);
    assert_all_paired();
    cr_assert_eq(connection(5).paired_by, ROCE_PAIRED_PSN);
}

Test(pairing, by_the_linux_port_when_all_start_at_zero)
{
    burst(linux_port, 0);
    assert_all_paired();
    cr_assert_eq(connection(QPS - 1).paired_by, ROCE_PAIRED_PORT);
}

Test(pairing, by_equal_ports_when_all_start_at_zero)
{
    burst(port_of_flow_label, 0);
    assert_all_paired();
}

Test(pairing, not_at_all_when_nothing_tells_them_apart)
{
    burst(one_port, 0);
    cr_assert_eq(result()->totals.unpaired, 2 * (uint64_t)QPS);
    assert_quiet();
}

Test(pairing, an_ack_from_before_the_capture_takes_no_other_qps_request)
{
    struct qps first = qps(17, 27, 49152);
    struct qps second = qps(18, 28, 49152);

    write_only(&second.out, 500, 100);
    ack(&first.back, 500, 77);
    ack(&second.back, 500, 77);
    cr_assert_eq(result()->totals.unpaired, 3);
}

Test(pairing, equal_qp_numbers_at_both_ends)
{
    struct qps pair = qps(395, 395, 50000);

    exchange(&pair, 9000, 3);
    assert_pair(0, 395, 395);
    assert_work(ROCE_VERB_WRITE, 3, 300);
}

Test(pairing, the_same_addresses_in_other_vlans_and_vnis)
{
    struct build_path networks[] = {{.vlan = 10},
                                    {.vlan = 20},
                                    {.tunnels = {BUILD_VXLAN}, .vni = 1},
                                    {.tunnels = {BUILD_VXLAN}, .vni = 2}};

    for (uint32_t i = 0; i < 8; i++) {
        struct way way = {networks[i % 4], 18};

        /* At once, the same bytes in another VLAN would be a copy from beyond a router. */
        way.path.ip_id = 7;
        pass(20 * US);
        if (i >= 4)
            way = (struct way){build_reverse(&way.path), 17};
        if (i < 4)
            write_only(&way, 0, 100);
        else
            ack(&way, 0, 1);
    }
    cr_assert_eq(result()->totals.connections, 4);
    cr_assert_eq(connection(1).vlan, 20);
    cr_assert_eq(connection(3).vni, 2);
    assert_work(ROCE_VERB_WRITE, 4, 400);
}

Test(pairing, a_mirror_may_tag_one_direction_only)
{
    struct qps pair = qps(17, 18, 50000);

    pair.out.path.vlan = 10;
    exchange(&pair, 9000, 3);
    assert_pair(0, 17, 18);
}

Test(pairing, uc_by_elimination)
{
    struct qps pair = qps(17, 18, 50000);
    struct build_transport send = {.opcode = OP_UC + OP_SEND_ONLY};

    play(&pair.out, send);
    play(&pair.back, send);
    cr_assert_eq(connection(0).paired_by, ROCE_PAIRED_ELIMINATION);
}

Test(pairing, two_rc_halves_that_never_answer_each_other_stay_apart)
{
    struct qps pair = qps(17, 18, 50000);

    write_only(&pair.out, 5, 100);
    write_only(&pair.back, 9000, 100);
    cr_assert_eq(result()->totals.unpaired, 2);
}

Test(pairing, by_cm_which_also_shows_a_lost_first_packet)
{
    struct qps pair = qps(17, 18, 50000);

    set_up_by_cm(&pair, 40, 700);
    cr_assert_eq(write_only(&pair.out, 701, 100), ROCE_VERDICT_GAP);
    cr_assert_eq(scene.verdict.source_qp, 17);
    cr_assert_eq(connection(0).paired_by, ROCE_PAIRED_CM);
    cr_assert_eq(connection(0).setup.port, 4420);
    cr_assert_eq(connection(0).setup.ack_timeout_ns, 67108864);
}

Test(pairing, an_attempt_rejected_after_its_reply_is_no_connection)
{
    struct qps rejected = qps(17, 18, 50000);
    struct qps kept = qps(19, 20, 50001);

    set_up_by_cm(&rejected, 40, 0);
    set_up_by_cm(&kept, 50, 0);
    play_cm(&rejected.out,
            (struct roce_cm){.type = ROCE_CM_REJ, .local_id = 40, .remote_id = 41, .reason = 28});
    only_finding(ROCE_FINDING_CM_REJECTED, "port 4420");
    cr_assert_eq(result()->totals.connections, 1);
    assert_pair(0, 19, 20);
}

Test(pairing, datagrams_are_listed_but_not_counted)
{
    struct qps pair = qps(17, 18, 50000);

    play(&pair.out,
         (struct build_transport){.opcode = OP_UD_SEND, .source_qp = 17, .payload_length = 9});
    cr_assert_eq(result()->totals.connections, 0);
    assert_pair(0, 17, 18);
    assert_work(ROCE_VERB_SEND, 1, 9);
}
