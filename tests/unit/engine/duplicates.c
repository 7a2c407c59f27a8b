#include "scene.h"

SCENE_SUITE(duplicates);

Test(duplicates, a_varying_id_is_proof_long_after)
{
    struct qps pair = qps(17, 18, linux_port(17, 18));

    exchange(&pair, 0, 2);

    struct way same = {stamped(&pair.out.path), pair.out.qp};

    write_only(&same, 2, 100);
    ack(&pair.back, 2, 3);
    pass(800 * US);
    cr_assert_eq(write_only(&same, 2, 100), ROCE_VERDICT_DUPLICATE);
    cr_assert_eq(scene.verdict.related_frame, 5);
    cr_assert_eq(totals()->packets, 6);
    cr_assert_eq(result()->capture.rdma_packets, 7);
}

Test(duplicates, without_one_the_copy_must_follow_at_once)
{
    struct qps pair = qps(17, 18, linux_port(17, 18));

    scene.constant_ip_id = true;
    exchange(&pair, 0, 2);
    write_only(&pair.out, 2, 100);
    cr_assert_eq(write_only(&pair.out, 2, 100), ROCE_VERDICT_DUPLICATE);
    pass(800 * US);
    cr_assert(write_only(&pair.out, 2, 100) & ROCE_VERDICT_RETRANSMISSION);
}

Test(duplicates, a_nak_or_a_resend_explains_a_repeat)
{
    struct qps pair = qps(17, 18, linux_port(17, 18));

    scene.constant_ip_id = true;
    exchange(&pair, 0, 2);
    write_only(&pair.out, 2, 100);
    write_only(&pair.out, 3, 100);
    nak(&pair.back, 2, SYNDROME_NAK(ROCE_NAK_SEQUENCE));
    write_only(&pair.out, 2, 100);
    write_only(&pair.out, 3, 100);
    ack(&pair.back, 3, 4);
    ack(&pair.back, 3, 4);
    cr_assert_eq(result()->capture.duplicate_packets, 0);
    cr_assert_eq(totals()->retransmitted_packets, 2);
}

Test(duplicates, copies_from_the_other_side_of_a_switch)
{
    struct qps pair = qps(17, 18, linux_port(17, 18));

    pair.out.path.vlan = 10;
    for (uint32_t psn = 0; psn < 3; psn++) {
        struct way way = {stamped(&pair.out.path), pair.out.qp};

        write_only(&way, psn, 100);
        way.path.vlan = psn ? 20 : 0;
        way.path.hop_limit = psn ? 63 : 64;
        cr_assert_eq(write_only(&way, psn, 100), ROCE_VERDICT_DUPLICATE);
    }
    cr_assert_eq(result()->totals.connections, 1);
}

Test(duplicates, cnps_are_alike_without_being_copies)
{
    struct qps pair = qps(17, 18, linux_port(17, 18));

    scene.constant_ip_id = true;
    exchange(&pair, 0, 2);
    for (int i = 0; i < 3; i++)
        play(&pair.back, (struct build_transport){.opcode = OP_CNP});
    cr_assert_eq(connection(0).ends[0].counters.cnp, 3);
}
