/* Recognising connections, counting their work, and the findings. */
#include "seeded/random.h"
#include "sender.h"

#define MSS 1460

static const uint8_t options[] = {0, SETUP_CRC, SETUP_MARKERS, SETUP_CRC | SETUP_MARKERS};

static void open_stream(void)
{
    scene_setup();
    open_tcp(40000, 4000);
}

TestSuite(streams, .init = open_stream, .fini = scene_teardown);

static void restart(void)
{
    scene_teardown();
    open_stream();
}

static void put_write(uint32_t size, uint32_t most_per_fpdu)
{
    put_message(&client, (struct segment){ROCE_RDMAP_WRITE, .stag = 5, .size = size},
                most_per_fpdu);
}

static void put_writes(unsigned count, uint32_t size)
{
    while (count--)
        put_write(size, size);
}

Test(streams, a_connection_has_ports_and_its_options)
{
    connect_mpa(SETUP_CRC, true);
    cr_expect(scene.verdict.relation == ROCE_RELATION_ACCEPTS && scene.verdict.related_frame == 1);
    client.tcp_flags = TCP_FIN;
    play_ack(&client);
    cr_expect(scene.verdict.flow && !roce_is_iwarp(&played));

    struct roce_connection found = connection(0);

    cr_expect(found.transport == ROCE_TRANSPORT_IWARP && found.paired_by == ROCE_PAIRED_TCP);
    cr_expect(found.ends[0].source_port == 40000 && found.ends[1].source_port == 4000);
    cr_expect(found.ends[0].qpn == ROCE_UNKNOWN && found.setup.port == 4000);
    cr_expect(found.setup.mpa_crc && !found.setup.mpa_markers && found.setup.disconnected);
    cr_expect(result()->capture.rdma_packets == 2 && result()->capture.others[ROCE_OTHER_TCP] == 1);
    assert_quiet();
}

Test(streams, a_refused_set_up_is_no_connection)
{
    put_setup(&client, 0, NULL, 0);
    flush(&client, MSS);
    put_setup(&server, SETUP_REJECT, NULL, 0);
    flush(&server, MSS);
    cr_expect_eq(only_finding(ROCE_FINDING_CM_REJECTED, "port 4000")->count, 1);
    cr_expect(!result()->connection_count && !result()->totals.connections);
    cr_expect_eq(totals()->packets, 2);
}

Test(streams, ports_may_be_used_again)
{
    connect_mpa(0, true);
    put_writes(1, 100);
    flush(&client, MSS);
    open_tcp(40000, 4000);
    client.tcp_flags = TCP_SYN;
    client.first_sequence--;
    play_ack(&client);
    client.first_sequence++;
    client.tcp_flags = 0;
    connect_mpa(SETUP_MARKERS, true);
    put_writes(1, 1000);
    flush(&client, MSS);
    cr_expect_eq(result()->totals.connections, 2);
    assert_work(ROCE_VERB_WRITE, 2, 1100);
    assert_quiet();
}

Test(streams, the_ready_signal_is_no_message)
{
    const uint8_t peer_to_peer_by_read[] = {0x80, 1, 0x40, 1};

    put_setup(&client, SETUP_ENHANCED, peer_to_peer_by_read, 4);
    flush(&client, MSS);
    put_setup(&server, SETUP_ENHANCED, peer_to_peer_by_read, 4);
    flush(&server, MSS);
    for (unsigned i = 0; i < 2; i++) {
        put_read_request(&client, 1, 0, 1);
        flush(&client, MSS);
        put_fpdu(&server, (struct segment){ROCE_RDMAP_READ_RESPONSE, .stag = 1});
        flush(&server, MSS);
    }
    assert_work(ROCE_VERB_READ, 1, 0);
    cr_expect_eq(connection(0).setup.mpa_revision, 2);
}

Test(streams, reads_and_atomics_are_timed_to_their_last_byte)
{
    uint8_t atomic[52] = {[7] = 42};

    connect_mpa(SETUP_CRC, true);
    put_read_request(&client, 1, 3000, 2);
    put_fpdu(&client, (struct segment){ROCE_RDMAP_ATOMIC_REQUEST, .data = atomic, .size = 52});
    flush(&client, MSS);
    pass(100 * US);
    put_message(&server, (struct segment){ROCE_RDMAP_READ_RESPONSE, .stag = 1, .size = 3000}, 2000);
    flush(&server, MSS);
    cr_expect(scene.verdict.related_frame == 3 && scene.verdict.latency_ns == 103 * US);
    put_fpdu(&server, (struct segment){ROCE_RDMAP_ATOMIC_RESPONSE, .data = atomic + 4, .size = 12});
    flush(&server, MSS);
    cr_expect_eq(connection(0).ends[0].latency[ROCE_LATENCY_READ].max_ns, 104 * US);
    cr_expect_eq(connection(0).ends[0].counters.completed[ROCE_VERB_READ].bytes, 3000);
    assert_work(ROCE_VERB_ATOMIC, 1, 8);
}

Test(streams, a_terminate_is_put_in_words)
{
    connect_mpa(0, true);
    put_fpdu(&server, (struct segment){ROCE_RDMAP_TERMINATE, .data = "\x12\x02\0", .size = 4});
    cr_expect_eq(flush(&server, MSS), ROCE_VERDICT_TERMINATE);
    only_finding(ROCE_FINDING_TERMINATE, "DDP, untagged buffer error, no receive buffer");
}

Test(streams, a_bad_crc_is_found_across_segments)
{
    connect_mpa(SETUP_CRC | SETUP_MARKERS, true);
    put_fpdu(&client, (struct segment){ROCE_RDMAP_SEND, .size = 4000, .crc_error = 1});
    cr_expect_eq(flush(&client, MSS), ROCE_VERDICT_BAD_MPA_CRC);
    cr_expect_eq(played.framing.rest_crc, ROCE_CRC_BAD);
    put_writes(3, 900);
    cr_expect_eq(flush(&client, MSS), 0);
    only_finding(ROCE_FINDING_BAD_MPA_CRC, "ends in frame 5");
    cr_expect_eq(result()->totals.mpa_crc_bad, 1);
}

Test(streams, a_crc_that_nobody_asked_for_is_not_checked)
{
    connect_mpa(0, true);
    client.crc = true;
    put_fpdu(&client, (struct segment){ROCE_RDMAP_SEND, .size = 40, .crc_error = 1});
    flush(&client, MSS);
    assert_quiet();
}

Test(streams, missing_markers_are_a_violation)
{
    connect_mpa(SETUP_MARKERS, true);
    put_writes(1, 100);
    client.markers = false;
    put_writes(3, 1000);
    flush(&client, MSS);
    cr_expect_not_null(finding(ROCE_FINDING_MPA_FRAMING));
}

Test(streams, a_resend_is_placed_before_or_after_the_capture_point)
{
    for (int before = 0; before < 2; before++) {
        restart();
        connect_mpa(SETUP_CRC, true);
        put_writes(3, 980);
        if (!before)
            play_range(&client, 27, 1027);
        cr_expect_eq(play_range(&client, 1027, 3027), before ? ROCE_VERDICT_GAP : 0);
        play_ack(&server);
        pass(MS);
        cr_expect_eq(play_range(&client, 27, 1027), ROCE_VERDICT_RETRANSMISSION);
        only_finding(ROCE_FINDING_TCP_RETRANSMISSION, before ? "lost before" : "had passed here");
        cr_expect(totals()->retransmitted_packets == 1 && totals()->retransmitted_bytes == 1000);
        assert_work(ROCE_VERB_WRITE, 3, 2940);
    }
}

Test(streams, late_segments_copies_and_keep_alives_are_no_resends)
{
    connect_mpa(SETUP_CRC, true);
    put_writes(2, 980);
    client.path.ip_id = 901;
    play_range(&client, 1027, 2027);
    client.path.ip_id = 900;
    cr_expect_eq(play_range(&client, 27, 1027), ROCE_VERDICT_OUT_OF_ORDER);
    pass(100 * US);
    cr_expect_eq(play_range(&client, 27, 1027), ROCE_VERDICT_DUPLICATE);
    client.path.ip_id = 902;
    cr_expect_eq(play_range(&client, 2026, 2027), 0);
    cr_expect(!totals()->retransmitted_packets && totals()->out_of_order_packets == 1);
    cr_expect(result()->capture.duplicate_packets == 1 && result()->capture.rdma_packets == 5);
    assert_work(ROCE_VERB_WRITE, 2, 1960);
}

Test(streams, a_held_segment_is_known_behind_shorter_ones_that_begin_later)
{
    connect_mpa(SETUP_CRC, true);
    put_writes(5, 980);
    play_range(&client, 2027, 2127);
    play_range(&client, 4027, 5027);
    client.path.ip_id = 900;
    play_range(&client, 1027, 3527);
    client.path.ip_id = 1;
    pass(US);
    cr_expect_eq(play_range(&client, 2527, 3027), ROCE_VERDICT_RETRANSMISSION);
    play_range(&client, 3027, 4027);
    play_range(&client, 27, 1027);
    assert_work(ROCE_VERB_WRITE, 5, 4900);
}

Test(streams, thousands_of_single_bytes_are_put_back_in_order)
{
    const uint32_t size = 15000;
    const uint32_t stride = 7919; /* a prime, so that every byte gets one turn */

    connect_mpa(SETUP_CRC, true);
    put_writes(15, 980);
    for (uint32_t turn = 1; turn <= size; turn++) {
        uint32_t at = 27 + turn * stride % size;

        play_range(&client, at, at + 1);
    }
    assert_work(ROCE_VERB_WRITE, 15, 14700);
}

Test(streams, the_next_fpdu_is_found_after_a_hole)
{
    for (size_t i = 0; i < ROCE_COUNT(options); i++) {
        restart();
        connect_mpa(options[i], true);
        put_writes(2, 3000);
        flush(&client, MSS);
        put_writes(2, 3000);
        client.sent = client.size - 1999;
        put_writes(5, 3000);
        flush(&client, MSS);
        play_ack(&server);
        assert_work(ROCE_VERB_WRITE, 7, 21000);
        only_finding(ROCE_FINDING_STREAM_GAP, "and 1,999 bytes could not be followed");
    }
}

Test(streams, a_hole_in_one_message_costs_no_work)
{
    connect_mpa(SETUP_CRC, true);
    put_write(9800, 980);
    play_range(&client, 27, 1500);
    client.sent = 4027;
    flush(&client, 1000);
    assert_work(ROCE_VERB_WRITE, 1, 9800);
    only_finding(ROCE_FINDING_STREAM_GAP, "2,527 bytes of the TCP stream never passed");
}

Test(streams, a_stream_that_cannot_be_followed_is_said_to_be_so)
{
    connect_mpa(0, true);
    put_writes(1, 9000);
    client.sent += 100;
    flush(&client, MSS);
    only_finding(ROCE_FINDING_STREAM_GAP, "no later FPDU was found");
}

Test(streams, a_lost_end_shows_in_the_acks)
{
    connect_mpa(0, true);
    put_writes(1, 980);
    lose(&client);
    play_ack(&server);
    pass(10 * MS);
    play_ack(&server);
    only_finding(ROCE_FINDING_STREAM_GAP, "1,000 bytes");
}

Test(streams, a_capture_may_start_in_mid_stream)
{
    for (size_t i = 0; i < 2 * ROCE_COUNT(options); i++) {
        uint32_t size = i % 2 ? 5000 : 300;

        restart();
        connect_mpa(options[i / 2], false);
        put_writes(1, 40);
        lose(&client);
        for (unsigned count = 0; count < 10; count++) {
            put_writes(1, size);
            flush(&client, MSS);
            play_ack(&server);
        }

        /* Where an FPDU is longer than a segment, it takes the second to be sure. */
        uint64_t seen = size > MSS ? 9 : 10;
        struct roce_setup setup = connection(0).setup;

        assert_work(ROCE_VERB_WRITE, seen, seen * size);
        cr_expect(!setup.seen && setup.mpa_crc == client.crc && setup.mpa_markers == client.markers,
                  "case %zu", i);
        assert_quiet();
    }
}

Test(streams, cut_segments_are_counted_if_each_opens_an_fpdu)
{
    connect_mpa(SETUP_CRC, true);
    client.path.snap_length = 96;
    for (unsigned i = 0; i < 5; i++) {
        put_writes(1, 1000);
        flush(&client, MSS);
    }
    assert_work(ROCE_VERB_WRITE, 5, 5000);
    cr_expect_eq(result()->capture.truncated_packets, 5);
    assert_quiet();
}

Test(streams, a_hole_is_given_up_at_the_memory_limit)
{
    connect_mpa(0, true);
    put_writes(1, 100);
    client.sent = client.size;
    put_writes(1000, 5000);
    while (client.sent < client.size)
        play_range(&client, client.sent, client.sent + 5020);

    struct roce_connection found;

    cr_assert(roce_engine_connection(scene.engine, scene.verdict.flow, &found));
    cr_expect_eq(found.ends[0].counters.completed[ROCE_VERB_WRITE].messages, 1000);
}

Test(streams, reads_beyond_the_limit_count_without_a_latency)
{
    connect_mpa(0, true);
    for (uint32_t stag = 1; stag <= 1100; stag++) {
        put_read_request(&client, stag, 10, 1);
        put_fpdu(&server, (struct segment){ROCE_RDMAP_READ_RESPONSE, .stag = stag, .size = 10});
    }
    flush(&client, MSS);
    flush(&server, MSS);
    assert_work(ROCE_VERB_READ, 1100, 11000);
    cr_expect_eq(connection(0).ends[0].latency[ROCE_LATENCY_READ].samples, 1024);
}

Test(streams, a_set_up_far_from_the_stream_is_a_new_connection)
{
    connect_mpa(0, true);
    open_tcp(40000, 4000);
    client.first_sequence += 1U << 30;
    connect_mpa(0, true);
    cr_expect_eq(result()->totals.connections, 2);
    assert_quiet();
}

Test(streams, evicted_connections_stay_in_the_totals)
{
    scene.options.max_connections = 4;
    for (uint16_t port = 1; port <= 20; port++) {
        open_tcp(port, 4000);
        connect_mpa(0, true);
        put_writes(2, 80);
        play_range(&client, 127, 227);
    }
    cr_expect(result()->totals.connections == 20 && result()->connection_count <= 4);
    assert_work(ROCE_VERB_WRITE, 20, 1600);
}

/* Far more segments than by chance open with the right control bytes and length. */
Test(streams, other_tcp_is_not_taken_for_iwarp)
{
    uint64_t random = 1;

    for (unsigned i = 0; i < 200000; i++) {
        uint32_t size = 4 * (6 + random_below(&random, 20));

        for (uint32_t at = 0; at < size; at += 4)
            roce_put_be32(client.bytes + at, (uint32_t)random_next(&random));
        roce_put_be16(client.bytes, (uint16_t)(size - (i % 2 ? 6 : 2)));
        client.bytes[2] = (client.bytes[2] & 0xC0) | 0x01;
        client.bytes[3] = (client.bytes[3] & 0x0F) | 0x40;
        play_range(&client, 0, size);
        client.first_sequence += size;
    }
    cr_expect(!result()->capture.rdma_packets && !result()->connection_count);
}

Test(streams, damaged_streams_do_no_harm)
{
    for (uint64_t seed = 0; seed < 200; seed++) {
        uint64_t random = seed;

        restart();
        connect_mpa(options[seed % 4], seed % 3);
        for (unsigned i = 0; i < 40; i++)
            put_fpdu(&client, (struct segment){(uint8_t)random_below(&random, 16),
                                               .size = random_below(&random, 300)});
        for (unsigned i = 0; i < 20; i++)
            client.bytes[random_below(&random, client.size)] = (uint8_t)random_next(&random);
        for (unsigned i = 0; i < 100; i++) {
            uint32_t from = random_below(&random, 3) ? client.sent : random_below(&random, 9000);

            client.path.snap_length = random_below(&random, 4) ? 0 : 54 + random_below(&random, 99);
            play_range(&client, from, from + random_below(&random, 400));
            expect_fields_within_frame();
        }
        cr_assert_leq(totals()->packets, 102);
    }
}
