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

static void acknowledge_unseen_resends(const struct qps *pair)
{
    pass(268 * MS);
    for (int resend = 0; resend < 4; resend++)
        ack(&pair->back, 3, 4);
    cr_assert_eq(result()->capture.duplicate_packets, 0);
}

Test(duplicates, acks_of_resends_on_another_path_are_no_copies)
{
    struct qps pair = qps(17, 18, linux_port(17, 18));

    scene.constant_ip_id = true;
    for (uint32_t psn = 0; psn < 4; psn++)
        ack(&pair.back, psn, psn + 1);
    acknowledge_unseen_resends(&pair);
}

Test(duplicates, nor_are_they_where_the_originals_passed)
{
    struct qps pair = qps(17, 18, linux_port(17, 18));

    scene.constant_ip_id = true;
    exchange(&pair, 0, 4);
    acknowledge_unseen_resends(&pair);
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

/* Plays a WRITE, and then a copy that `change` has made from its way. Returns the copy's flags. */
static uint32_t write_twice(const struct way *way, uint32_t psn, int64_t delay_ns,
                            void (*change)(struct build_path *path))
{
    struct way same = {stamped(&way->path), way->qp};

    write_only(&same, psn, 200);
    pass(delay_ns);
    change(&same.path);
    return write_only(&same, psn, 200);
}

static void cut_in_payload(struct build_path *path)
{
    path->snap_length = 128;
}

static void cut_in_headers(struct build_path *path)
{
    path->snap_length = 56;
}

static void leave_whole(struct build_path *path)
{
    path->snap_length = 0;
}

static void retag(struct build_path *path)
{
    path->vlan = 200;
}

static void move_to_other_interface(struct build_path *path)
{
    path->interface = 1;
}

static void mark(struct build_path *path)
{
    path->ecn = 3;
}

static void mark_and_retag(struct build_path *path)
{
    mark(path);
    retag(path);
}

static void assert_three_copies(void)
{
    cr_assert_eq(result()->capture.duplicate_packets, 3);
    cr_assert_eq(result()->totals.connections, 1);
    cr_assert_eq(totals()->retransmitted_packets, 0);
}

Test(duplicates, a_copy_may_be_cut_shorter_or_less)
{
    struct qps pair = qps(17, 18, linux_port(17, 18));

    write_twice(&pair.out, 0, 0, cut_in_payload);
    write_twice(&pair.out, 1, 0, cut_in_headers);
    pair.out.path.snap_length = 128;
    write_twice(&pair.out, 2, 0, leave_whole);
    assert_three_copies();
    cr_assert_eq(result()->totals.icrc_ok, 3);
    cr_assert_eq(result()->totals.icrc_unchecked, 0);
}

Test(duplicates, a_router_may_change_only_the_tag)
{
    struct qps pair = qps(17, 18, linux_port(17, 18));

    pair.out.path.vlan = 100;
    for (uint32_t psn = 0; psn < 3; psn++)
        write_twice(&pair.out, psn, 0, retag);
    assert_three_copies();
}

Test(duplicates, two_interfaces_need_no_varying_id)
{
    struct qps pair = qps(17, 18, linux_port(17, 18));

    scene.constant_ip_id = true;
    for (uint32_t psn = 0; psn < 3; psn++)
        write_twice(&pair.out, psn, 40 * US, move_to_other_interface);
    assert_three_copies();
}

Test(duplicates, a_mark_on_either_copy_counts_once)
{
    struct qps pair = qps(17, 18, linux_port(17, 18));

    pair.out.path.vlan = 100;
    cr_assert_eq(write_twice(&pair.out, 0, 0, mark), ROCE_VERDICT_DUPLICATE | ROCE_VERDICT_CE);
    write_twice(&pair.out, 1, 0, mark_and_retag);
    mark(&pair.out.path);
    write_twice(&pair.out, 2, 0, mark);
    assert_three_copies();
    cr_assert_eq(connection(0).ends[0].counters.ecn_ce, 3);
}

/* `from_end` chooses the byte: 1 is in the ICRC, and 10 in the payload. */
static void play_damaged(const struct way *way, uint32_t psn, size_t from_end)
{
    uint8_t buffer[BUILD_BUFFER_SIZE];
    struct roce_frame frame = build_transport(buffer, &way->path,
                                              &(struct build_transport){.opcode = OP_WRITE_ONLY,
                                                                        .dest_qp = way->qp,
                                                                        .psn = psn,
                                                                        .dma_length = 100,
                                                                        .payload_length = 100});

    buffer[(size_t)(frame.data - buffer) + frame.captured_length - ROCE_MAX(from_end, 1)] ^=
        from_end != 0;
    play_frame(frame);
}

Test(duplicates, a_bad_icrc_on_either_copy_counts_once)
{
    static const size_t damage[][2] = {{0, 0}, {0, 10}, {0, 1}, {10, 0}, {10, 10}};
    struct qps pair = qps(17, 18, linux_port(17, 18));

    for (uint32_t psn = 0; psn < ROCE_COUNT(damage); psn++) {
        struct way way = {stamped(&pair.out.path), pair.out.qp};

        play_damaged(&way, psn, damage[psn][0]);
        play_damaged(&way, psn, damage[psn][1]);
    }
    cr_assert_eq(result()->capture.duplicate_packets, 5);
    cr_assert_eq(totals()->icrc_bad, 4);
    cr_assert_eq(result()->totals.icrc_ok, 1);
    cr_assert_not_null(finding(ROCE_FINDING_ICRC_CORRUPTED));
}

Test(duplicates, a_whole_copy_makes_up_for_an_ack_that_was_cut)
{
    struct qps pair = qps(17, 18, linux_port(17, 18));

    exchange(&pair, 0, 2);
    write_only(&pair.out, 2, 100);

    struct way back = {stamped(&pair.back.path), pair.back.qp};
    back.path.snap_length = 54;
    ack(&back, 2, 3);
    back.path.snap_length = 0;
    ack(&back, 2, 3);
    assert_work(ROCE_VERB_WRITE, 3, 300);
    cr_assert_eq(totals()->packets, 6);
}

Test(duplicates, cnps_with_one_id_among_data_that_counts_its_own)
{
    struct qps pair = qps(17, 18, linux_port(17, 18));

    exchange(&pair, 0, 5);
    pair.back.path.ip_id = 30000;
    for (int i = 0; i < 4; i++) {
        pass(50 * US);
        play(&pair.back, (struct build_transport){.opcode = OP_CNP});
    }
    cr_assert_eq(totals()->cnp, 4);
}

Test(duplicates, each_cnp_of_a_long_run_is_told_from_its_copy)
{
    struct qps pair = qps(17, 18, linux_port(17, 18));

    exchange(&pair, 0, 5);
    for (int i = 0; i < 200; i++) {
        struct way same = {stamped(&pair.back.path), pair.back.qp};

        pass(i % 50 ? 50 * US : 30 * MS);
        cr_assert_eq(play(&same, (struct build_transport){.opcode = OP_CNP}), ROCE_VERDICT_CNP);
        cr_assert_eq(play(&same, (struct build_transport){.opcode = OP_CNP}),
                     ROCE_VERDICT_DUPLICATE);
    }
}

/* The ring's index keeps 16 bits of a packet's position. */
Test(duplicates, copies_are_found_after_more_packets_than_the_index_can_number)
{
    struct qps pair = qps(17, 18, linux_port(17, 18));
    uint32_t copies = 0;

    for (uint32_t psn = 0; psn < 70000; psn++) {
        struct way same = {stamped(&pair.out.path), pair.out.qp};

        write_only(&same, psn, 100);
        ack(&pair.back, psn, psn + 1);
        if (psn % 7000 < 50)
            copies += write_only(&same, psn, 100) == ROCE_VERDICT_DUPLICATE;
    }
    cr_assert_eq(copies, 500);
    cr_assert_eq(totals()->retransmitted_packets, 0);
}

Test(duplicates, a_copied_pause_frame_counts_once)
{
    struct qps pair = qps(17, 18, linux_port(17, 18));

    scene.options.link_speed = UINT64_C(100000000000);
    for (int i = 0; i < 3; i++) {
        play_pause(&pair.back, 3, 0xFFFF);
        play_pause(&pair.back, 3, 0xFFFF);
        cr_assert_eq(scene.verdict.flags, ROCE_VERDICT_DUPLICATE);
        pass(100 * US);
    }
    /* An XOFF right after an XON is news, however soon it follows the XOFF before. */
    play_pause(&pair.back, 3, 0xFFFF);
    play_pause(&pair.back, 3, 0);
    play_pause(&pair.back, 3, 0xFFFF);
    cr_assert_eq(result()->totals.pause_frames, 6);
    cr_assert_eq(result()->pauses[0].xoff, 5);
}

Test(duplicates, other_hosts_cannot_push_an_original_out)
{
    struct qps pair = qps(17, 18, linux_port(17, 18));
    struct qps other = qps(19, 20, linux_port(19, 20));

    exchange(&pair, 0, 2);

    struct way same = {stamped(&pair.out.path), pair.out.qp};
    write_only(&same, 2, 100);
    cr_assert(roce_address_parse("198.51.100.7", &other.out.path.source));
    for (uint32_t psn = 0; psn < 10000; psn++)
        write_only(&other.out, psn, 4);
    cr_assert_eq(write_only(&same, 2, 100), ROCE_VERDICT_DUPLICATE);
}
