#include <string.h>

#include "scene.h"

SCENE_SUITE(conformance);

static struct qps started(void)
{
    struct qps pair = qps(17, 18, linux_port(17, 18));

    write_part(&pair.out, 0, 2, 0, 2);
    ack(&pair.back, 1, 1);
    return pair;
}

static uint32_t send(const struct qps *pair, uint8_t opcode, uint32_t psn, uint32_t size)
{
    return play(&pair->out,
                (struct build_transport){.opcode = opcode, .psn = psn, .payload_length = size});
}

Test(conformance, middle_without_first)
{
    struct qps pair = started();

    cr_assert_eq(send(&pair, OP_SEND_MIDDLE, 2, MTU), ROCE_VERDICT_VIOLATION);
    only_finding(ROCE_FINDING_OPCODE_ORDER,
                 "RC SEND Middle at PSN 2 directly follows RC WRITE Last");
}

Test(conformance, but_not_across_a_gap)
{
    struct qps pair = started();

    cr_assert_eq(send(&pair, OP_SEND_MIDDLE, 3, MTU), ROCE_VERDICT_GAP);
    cr_assert_null(finding(ROCE_FINDING_OPCODE_ORDER));
}

Test(conformance, a_short_middle)
{
    struct qps pair = started();

    send(&pair, OP_SEND_FIRST, 2, MTU);
    send(&pair, OP_SEND_MIDDLE, 3, 512);
    only_finding(ROCE_FINDING_PAYLOAD_SIZE, "exactly the path MTU, 1024");
}

Test(conformance, an_empty_last_and_an_only_beyond_the_mtu)
{
    struct qps pair = started();

    send(&pair, OP_SEND_FIRST, 2, MTU);
    send(&pair, OP_SEND_LAST, 3, 0);
    send(&pair, OP_SEND_ONLY, 4, MTU + 4);
    cr_assert_eq(only_finding(ROCE_FINDING_PAYLOAD_SIZE, "2 payloads")->count, 2);
}

Test(conformance, a_write_shorter_than_its_reth)
{
    struct qps pair = started();

    write_part(&pair.out, 2, 2, 0, 1);
    send(&pair, OP_WRITE_LAST, 3, 1000);
    only_finding(ROCE_FINDING_RETH_LENGTH, "leaves 1024 to come");
}

Test(conformance, a_reply_shorter_than_its_read)
{
    struct qps pair = started();

    read_request(&pair.out, 2, 600);
    play(&pair.back,
         (struct build_transport){.opcode = OP_READ_ONLY, .psn = 2, .payload_length = 500});
    only_finding(ROCE_FINDING_RETH_LENGTH, "leaves 600 to come");
}

Test(conformance, a_padded_first)
{
    struct qps pair = started();

    send(&pair, OP_SEND_FIRST, 2, MTU - 1);
    only_finding(ROCE_FINDING_PAD, "pad count of 1");
}

Test(conformance, an_msn_that_counts_packets)
{
    struct qps pair = started();

    write_part(&pair.out, 2, 4, 0, 4);
    ack(&pair.back, 5, 5);
    only_finding(ROCE_FINDING_MSN, "MSN 5 after 1");
}

Test(conformance, an_msn_that_stands_still)
{
    struct qps pair = started();

    for (uint32_t psn = 2; psn < 5; psn++) {
        write_only(&pair.out, psn, 4);
        ack(&pair.back, psn, 1);
    }
    only_finding(ROCE_FINDING_MSN, "MSN 1 after 1");
}

Test(conformance, an_msn_may_lag_and_catch_up)
{
    struct qps pair = started();

    write_only(&pair.out, 2, 4);
    ack(&pair.back, 2, 1);
    write_only(&pair.out, 3, 4);
    ack(&pair.back, 3, 3);
    assert_quiet();
}

Test(conformance, an_icrc_in_the_wrong_byte_order_is_named)
{
    uint8_t buffer[BUILD_BUFFER_SIZE];
    struct roce_frame frame = build_transport(
        buffer, &(struct build_path){0},
        &(struct build_transport){.opcode = OP_SEND_ONLY, .dest_qp = 9, .payload_length = 16});
    uint8_t *icrc = buffer + (frame.data - buffer) + frame.captured_length - 4;
    uint8_t reversed[] = {icrc[3], icrc[2], icrc[1], icrc[0]};

    memcpy(icrc, reversed, sizeof reversed);
    cr_assert_eq(play_frame(frame), ROCE_VERDICT_BAD_ICRC);
    only_finding(ROCE_FINDING_ICRC_MISCOMPUTED, "wrong order");
}

Test(conformance, a_damaged_header_makes_no_connection_and_no_gap)
{
    struct qps pair = started();
    struct way astray = {pair.out.path, 999};
    struct build_transport damaged = {.opcode = OP_SEND_ONLY, .psn = 4000, .icrc_error = 0x1234};

    play(&astray, damaged);
    play(&pair.out, damaged);
    cr_assert_eq(write_only(&pair.out, 2, 4), 0);
    cr_assert_eq(result()->totals.connections, 1);
    cr_assert_eq(only_finding(ROCE_FINDING_ICRC_CORRUPTED, "2 packets")->count, totals()->icrc_bad);
}
