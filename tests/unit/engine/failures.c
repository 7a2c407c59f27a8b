#include "scene.h"

SCENE_SUITE(failures);

Test(failures, never_answered)
{
    struct qps pair = qps(17, 18, 50000);

    keep_trying(&pair, 700, 100, 7);
    linger(500 * MS);
    cr_assert_eq(only_finding(ROCE_FINDING_NEVER_ANSWERED, "gave up")->severity,
                 ROCE_SEVERITY_ERROR);
    cr_assert_eq(totals()->timeouts, 7);
}

Test(failures, a_path_lost_as_the_capture_ends)
{
    struct qps pair = qps(17, 18, 50000);

    exchange(&pair, 0, 5);
    keep_trying(&pair, 5, 100, 2);
    only_finding(ROCE_FINDING_PATH_LOST, "still trying");
}

Test(failures, a_path_that_comes_back_has_only_timeouts)
{
    struct qps pair = qps(17, 18, 50000);

    exchange(&pair, 0, 5);
    keep_trying(&pair, 5, 100, 6);
    ack(&pair.back, 5, 6);
    cr_assert_eq(only_finding(ROCE_FINDING_TIMEOUT, "6 ACK timeouts")->count, 6);
}

Test(failures, only_large_packets_fail)
{
    struct qps pair = qps(17, 18, 50000);

    exchange(&pair, 0, 5);
    keep_trying(&pair, 5, 4096, 4);
    only_finding(ROCE_FINDING_MTU_BLACK_HOLE, "4096 bytes");
}

Test(failures, acks_that_pass_and_are_ignored)
{
    struct qps pair = qps(17, 18, 50000);

    exchange(&pair, 0, 5);
    for (int i = 0; i < 4; i++) {
        pass(67 * MS);
        write_only(&pair.out, 4, 100);
        ack(&pair.back, 4, 5);
    }
    only_finding(ROCE_FINDING_ACKS_LOST, "IBV_WC_RETRY_EXC_ERR");
}

static void refuse(const struct qps *pair, unsigned times)
{
    for (unsigned i = 0; i < times; i++) {
        pass(i ? 1280 * US : 0);
        play(&pair->out, (struct build_transport){.opcode = OP_SEND_ONLY, .psn = 0});
        nak(&pair->back, 0, SYNDROME_RNR(14));
    }
}

Test(failures, rnr_retries_run_out_when_the_sender_stops)
{
    struct qps pair = qps(17, 18, 50000);

    refuse(&pair, 4);
    linger(100 * MS);
    only_finding(ROCE_FINDING_RNR_EXHAUSTED, "status 13");
}

Test(failures, or_when_cm_gave_their_number)
{
    struct qps pair = qps(17, 18, 50000);

    set_up_by_cm(&pair, 40, 0);
    refuse(&pair, 3);
    only_finding(ROCE_FINDING_RNR_EXHAUSTED, "3 RNR NAKs");
}

Test(failures, but_not_because_the_capture_ends)
{
    struct qps pair = qps(17, 18, 50000);

    refuse(&pair, 4);
    only_finding(ROCE_FINDING_RNR_UNRESOLVED, "still waiting");
}

Test(failures, a_sequence_nak_behind_an_rnr_nak_is_no_loss)
{
    struct qps pair = qps(17, 18, 50000);

    refuse(&pair, 2);
    nak(&pair.back, 0, SYNDROME_NAK(ROCE_NAK_SEQUENCE));
    pass(1280 * US);
    play(&pair.out, (struct build_transport){.opcode = OP_SEND_ONLY, .psn = 0});
    ack(&pair.back, 0, 1);
    only_finding(ROCE_FINDING_RNR_RECOVERED, "1.28 ms");
    cr_assert_gt(connection(0).ends[0].time_ns[ROCE_TIME_RNR], 2560 * US);
}

Test(failures, a_fatal_nak_names_the_message_that_it_refuses)
{
    struct qps pair = qps(17, 18, 50000);

    exchange(&pair, 0, 2);
    play(&pair.out, (struct build_transport){.opcode = OP_WRITE_FIRST,
                                             .psn = 2,
                                             .rkey = 0xBAD,
                                             .virtual_address = 0x7000,
                                             .dma_length = 3 * MTU,
                                             .payload_length = MTU});
    write_part(&pair.out, 2, 3, 1, 3);
    nak(&pair.back, 3, SYNDROME_NAK(ROCE_NAK_REMOTE_ACCESS));
    only_finding(ROCE_FINDING_REMOTE_ACCESS, "rkey 0xbad, address 0x7000, length 3072");
    assert_work(ROCE_VERB_WRITE, 2, 200);
}

Test(failures, even_if_only_its_direction_was_captured)
{
    struct qps pair = qps(17, 18, 50000);

    nak(&pair.back, 3, SYNDROME_NAK(ROCE_NAK_INVALID_REQUEST));
    only_finding(ROCE_FINDING_INVALID_REQUEST, "not in the capture");
}

Test(failures, a_thousand_losses_to_one_host_are_one_finding)
{
    for (uint32_t n = 0; n < 1000; n++) {
        struct qps pair = qps(100 + n, 5000 + n, linux_port(100 + n, 5000 + n));

        pair.out.path.source = pair.back.path.destination = build_host(10 + n % 50);
        write_only(&pair.out, 0, 100);
        write_only(&pair.out, 1, 100);
        nak(&pair.back, 0, SYNDROME_NAK(ROCE_NAK_SEQUENCE));
        write_only(&pair.out, 0, 100);
        write_only(&pair.out, 1, 100);
        ack(&pair.back, 1, 2);
    }

    const struct roce_finding *loss =
        only_finding(ROCE_FINDING_LOSS_AFTER_TAP, "1,000 connections, all to 192.0.2.2");

    cr_assert_eq(loss->connection_count, 1000);
    cr_assert_eq(loss->frames[0], 1);
}

Test(failures, an_ignored_finding_marks_no_connection)
{
    struct qps pair = qps(17, 18, 50000);

    scene.options.ignored = roce_finding_lookup("rnr-stall");
    refuse(&pair, 4);
    cr_assert_eq(result()->finding_count, 0);
    cr_assert_eq(connection(0).severity, ROCE_SEVERITY_NONE);
    cr_assert_eq(totals()->nak_rnr, 4);
}
