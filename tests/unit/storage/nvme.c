/* NVMe-oF: matching, the split of the latency, and the findings. */
#include "hosts.h"

TestSuite(nvme, .init = open_queue, .fini = scene_teardown);

Test(nvme, a_read_transfers_from_its_first_data_to_its_last)
{
    warm_up(FLUSH);
    submit(READ, 7, 2 * MTU);
    pass(100 * US);
    request(&target, (struct build_transport){OP_WRITE_FIRST, .rkey = 7, .dma_length = 2 * MTU,
                                              .payload_length = MTU});
    pass(29 * US);
    request(&target, (struct build_transport){OP_WRITE_LAST, .payload_length = MTU});
    target.messages++;
    send_only(&target, completion(7, 0), 16);
    cr_expect(scene.verdict.capsule.latency_ns == 133 * US &&
              scene.verdict.capsule.operation.code == READ);
    expect_split(ROCE_COMMAND_READ, 102, 31);
    cr_expect_eq(queue()->work[ROCE_COMMAND_READ].bytes, 2048);
    cr_expect_eq(connection(0).protocol, ROCE_PROTOCOL_NVME);
    assert_quiet();
}

Test(nvme, a_write_transfers_while_the_target_reads)
{
    warm_up(FLUSH);
    submit(WRITE, 7, 512);
    request(&target, (struct build_transport){OP_READ_REQUEST, .rkey = 7, .dma_length = 512});
    pass(49 * US);
    play(&host.way, (struct build_transport){OP_READ_ONLY, .psn = target.psn - 1,
                                             .payload_length = 512, .msn = ++target.messages});
    pass(200 * US);
    complete(7, 0);
    expect_split(ROCE_COMMAND_WRITE, 202, 51);
}

Test(nvme, data_in_the_capsule_is_transfer)
{
    command(WRITE, 7, 0);
    roce_put_le32(capsule + 32, MTU);
    capsule[39] = 0x01;
    request(&host,
            (struct build_transport){OP_SEND_FIRST, .payload_length = MTU, .payload = capsule});
    pass(9 * US);
    request(&host, (struct build_transport){OP_SEND_LAST, .payload_length = 64});
    host.messages++;
    acknowledge(&host);
    complete(7, 0);
    expect_split(ROCE_COMMAND_WRITE, 1, 11);
}

Test(nvme, a_resent_command_counts_once_and_is_not_the_targets_fault)
{
    warm_up(FLUSH);
    send_only(&host, command(WRITE, 7, 0), 64);
    pass(5 * MS - US);
    host.psn--;
    host.messages--;
    submit(WRITE, 7, 0);
    complete(7, 0);
    cr_expect_eq(queue()->work[ROCE_COMMAND_WRITE].commands, 1);
    expect_split(ROCE_COMMAND_WRITE, 1, 5001);
}

Test(nvme, depth_sizes_and_completions_out_of_order)
{
    for (uint16_t id = 0; id < 4; id++)
        submit(READ, id, 4096U << id);
    complete(99, 0);
    for (uint16_t id = 4; id-- > 1;)
        complete(id, 0);

    const struct roce_storage_work *reads = &queue()->work[ROCE_COMMAND_READ];

    cr_expect(reads->commands == 4 && reads->completed == 3 && reads->bytes == 57344);
    cr_expect(reads->min_size == 4096 && reads->mean_size == 15360 && reads->max_size == 32768);
    cr_expect(queue()->max_depth == 4 && queue()->open == 1 && queue()->unmatched_completions == 1);
    cr_expect_eq(queue()->duration_ns, 14 * US);
    cr_expect_eq(queue()->milli_depth, 1714); /* 4, 8 and 12 us in 14 */
    cr_expect_eq(reads->milli_iops, 214285714);
    cr_expect_not(reads->times[ROCE_SPAN_WAIT].samples, "no data was seen");
}

Test(nvme, opcode_2_on_an_admin_queue_is_no_read)
{
    warm_up(KEEP_ALIVE);
    submit(READ, 7, 512);
    cr_expect(queue()->id == 0 && queue()->work[ROCE_COMMAND_ADMIN].commands == 5);
}

Test(nvme, an_error_is_put_in_words)
{
    submit(READ, 7, 4096);
    complete(7, 0x4281);
    only_finding(ROCE_FINDING_NVME_ERROR,
                 "Read of 4.00 KiB (command 7) failed with \"unrecovered read error\" (type 2, "
                 "code 0x81, do not retry); no loss");
    cr_expect(queue()->work[ROCE_COMMAND_READ].failed == 1 &&
              !queue()->work[ROCE_COMMAND_READ].bytes);
}

Test(nvme, probing_for_features_and_waiting_for_events_are_healthy)
{
    submit(EVENT_REQUEST, 31, 0);
    submit(IDENTIFY, 7, 4096);
    complete(7, 0x4002);
    go_on(100 * SECOND);
    assert_quiet();
    cr_expect(finding(ROCE_FINDING_NVME_ERROR) && !queue()->open && queue()->max_depth == 1);
}

Test(nvme, a_silent_target_is_blamed)
{
    warm_up(FLUSH);
    submit(READ, 7, 4096);
    submit(READ, 8, 4096);
    go_on(2 * SECOND);
    cr_expect_eq(only_finding(ROCE_FINDING_NVME_UNANSWERED, "points to the target")->count, 2);
}

Test(nvme, commands_at_the_end_of_a_capture_are_not_unanswered)
{
    warm_up(FLUSH);
    submit(READ, 7, 4096);
    go_on(SECOND / 2);
    assert_quiet();
}

Test(nvme, a_slow_command_points_to_an_rnr)
{
    warm_up(FLUSH);
    send_only(&host, command(READ, 7, 0), 64);
    nak(&target.way, --host.psn, SYNDROME_RNR(0));
    host.messages--;
    pass(2 * SECOND);
    submit(READ, 7, 0);
    complete(7, 0);
    cr_expect(strstr(roce_finding_summary(finding(ROCE_FINDING_NVME_UNANSWERED)).text,
                     "only after 2.00 s; meanwhile the connection had an RNR NAK (frame 18)"));
}

Test(nvme, an_open_command_points_to_a_pause)
{
    scene.options.link_speed = 1000000000;
    warm_up(FLUSH);
    submit(READ, 7, 4096);
    play_pause(&host.way, 0, 50000);
    go_on(2 * SECOND);
    cr_expect(strstr(roce_finding_summary(finding(ROCE_FINDING_NVME_UNANSWERED)).text,
                     "paused for 25.6 ms"));
}

Test(nvme, a_completion_that_the_capture_missed_is_no_alarm)
{
    warm_up(FLUSH);
    submit(READ, 7, 0);
    target.psn++;
    target.messages++;
    acknowledge(&target);
    go_on(2 * SECOND);
    cr_expect_eq(finding(ROCE_FINDING_NVME_UNANSWERED)->severity, ROCE_SEVERITY_INFO);
}

Test(nvme, a_completion_ahead_of_its_command_is_no_alarm)
{
    warm_up(FLUSH);
    complete(7, 0);
    submit(READ, 7, 0);
    go_on(2 * SECOND);
    assert_quiet();
    cr_expect_not(queue()->open);
}

Test(nvme, a_disconnect_ends_the_wait)
{
    warm_up(FLUSH);
    submit(READ, 7, 4096);
    play_cm(&host.way, (struct roce_cm){.type = ROCE_CM_DREQ, .local_id = 1, .qpn = host.way.qp});
    go_on(2 * SECOND);
    assert_quiet();
    cr_expect_eq(queue()->open, 1);
}

Test(nvme, a_live_capture_reports_an_open_command_once)
{
    warm_up(FLUSH);
    submit(READ, 7, 4096);
    roce_engine_advance(scene.engine, scene.now_ns + 2 * SECOND);
    pass(3 * SECOND);
    complete(7, 0);
    cr_expect_eq(only_finding(ROCE_FINDING_NVME_UNANSWERED, "still open after 2.00 s")->count, 1);
}

Test(nvme, one_direction_gives_counts_and_no_alarm)
{
    for (uint16_t id = 0; id < 300; id++)
        send_only(&host, command(READ, id, 4096), 64);
    go_on(2 * SECOND);
    cr_expect(queue()->work[ROCE_COMMAND_READ].commands == 300 && !queue()->max_depth);
    cr_expect_null(finding(ROCE_FINDING_NVME_UNANSWERED));
}

Test(nvme, open_commands_are_capped)
{
    for (uint16_t id = 0; id < 1500; id++)
        submit(READ, id, 4096);
    complete(0, 0);
    complete(1499, 0);
    cr_expect(queue()->max_depth == 1024 && queue()->unmatched_completions == 1);
}

Test(nvme, over_iwarp)
{
    open_tcp(40000, 4420);
    put_setup(&client, SETUP_CRC | SETUP_ENHANCED, "\0\0\0\0\0\0\3\0\x80\0\x7F", 12);
    flush(&client, 1460);
    put_setup(&server, SETUP_CRC | SETUP_ENHANCED, "\0\0\0", 4);
    flush(&server, 1460);
    put_fpdu(&client,
             (struct segment){ROCE_RDMAP_SEND, .data = command(READ, 7, 4096), .size = 64});
    put_fpdu(&client,
             (struct segment){ROCE_RDMAP_SEND, .data = command(WRITE, 8, 512), .size = 64});
    flush(&client, 1460);
    pass(100 * US);
    put_message(&server, (struct segment){ROCE_RDMAP_WRITE, .stag = 7, .size = 4096}, 2048);
    put_fpdu(&server, (struct segment){ROCE_RDMAP_SEND, .data = completion(7, 0), .size = 16});
    put_read_request(&server, 1, 512, 8);
    flush(&server, 1460);
    pass(19 * US);
    put_fpdu(&client, (struct segment){ROCE_RDMAP_READ_RESPONSE, .stag = 1, .size = 512});
    flush(&client, 1460);
    put_fpdu(&server, (struct segment){ROCE_RDMAP_SEND, .data = completion(8, 0), .size = 16});
    flush(&server, 1460);
    expect_split(ROCE_COMMAND_READ, 101, 2);
    expect_split(ROCE_COMMAND_WRITE, 104, 20);
    cr_expect_eq(queue()->id, 3);
}
