#include "scene.h"

SCENE_SUITE(fabric);

#define SPEED_100G UINT64_C(100000000000)
#define LONGEST    65535 /* quanta: 335.5 us */

static struct qps on_priority_3(void)
{
    struct qps pair = qps(17, 18, linux_port(17, 18));

    pair.out.path.dscp = pair.back.path.dscp = 26;
    pair.out.path.ecn = pair.back.path.ecn = 2;
    return pair;
}

static struct way switch_port(uint16_t interface)
{
    return (struct way){.path = {.source = build_host(77), .interface = interface}};
}

static void write_for(const struct qps *pair, uint32_t psn, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        write_only(&pair->out, psn + i, 100);
    ack(&pair->back, psn + count - 1, psn + count);
}

Test(fabric, a_new_pause_replaces_the_timer_and_the_sender_waits)
{
    struct qps pair = on_priority_3();

    scene.options.link_speed = SPEED_100G;
    exchange(&pair, 0, 2);
    play_pause(&pair.back, 3, LONGEST);
    pass(99 * US);
    play_pause(&pair.back, 3, LONGEST);
    pass(99 * US);
    play_pause(&pair.back, 3, 0);
    write_for(&pair, 2, 1);
    cr_assert_eq(result()->pauses[0].paused_ns, 200 * US);
    cr_assert_eq(result()->pauses[0].longest_ns, 200 * US);
    cr_assert_eq(only_finding(ROCE_FINDING_PFC_PAUSE, "priority 3")->connection_count, 1);
    cr_assert_eq(connection(0).ends[0].time_ns[ROCE_TIME_PAUSED], 200 * US);
}

Test(fabric, a_pause_of_another_priority_or_direction_holds_nobody_up)
{
    struct qps pair = on_priority_3();

    scene.options.link_speed = SPEED_100G;
    exchange(&pair, 0, 2);
    play_pause(&pair.back, 4, LONGEST);
    play_pause(&pair.out, 3, LONGEST);
    write_for(&pair, 2, 200);
    cr_assert_null(finding(ROCE_FINDING_PFC_IGNORED));
    cr_assert_eq(connection(0).ends[0].time_ns[ROCE_TIME_PAUSED], 0);
}

Test(fabric, two_interfaces_show_whom_a_switch_port_pauses)
{
    struct qps pair = on_priority_3();
    struct way port = switch_port(1);

    scene.options.link_speed = SPEED_100G;
    pair.back.path.interface = 1;
    exchange(&pair, 0, 2);
    play_pause(&port, 3, LONGEST);
    write_for(&pair, 2, 200);
    cr_assert(result()->pauses[0].direction_known);
    cr_assert_eq(finding(ROCE_FINDING_PFC_IGNORED)->count, 150);
}

Test(fabric, one_interface_does_not)
{
    struct qps pair = on_priority_3();
    struct way port = switch_port(0);

    scene.options.link_speed = SPEED_100G;
    exchange(&pair, 0, 2);
    play_pause(&port, 3, LONGEST);
    write_for(&pair, 2, 200);
    only_finding(ROCE_FINDING_PFC_PAUSE, "does not show in which direction");
}

static void storm(const struct qps *pair)
{
    exchange(pair, 0, 2);
    for (int i = 0; i < 400; i++) {
        play_pause(&pair->back, 3, LONGEST);
        pass(299 * US);
    }
}

Test(fabric, a_storm_that_never_ends_names_the_connections_that_it_silenced)
{
    struct qps pair = on_priority_3();

    scene.options.link_speed = SPEED_100G;
    storm(&pair);
    cr_assert_eq(finding(ROCE_FINDING_PFC_STORM)->connection_count, 1);
    cr_assert_eq(connection(0).severity, ROCE_SEVERITY_ERROR);
}

Test(fabric, without_a_link_speed_a_storm_is_only_suspected)
{
    struct qps pair = on_priority_3();

    storm(&pair);
    only_finding(ROCE_FINDING_PFC_PAUSE, "112 Gb/s or less; give --link-speed");
    cr_assert_eq(result()->pauses[0].paused_ns, ROCE_UNKNOWN);
    cr_assert_eq(connection(0).ends[0].time_ns[ROCE_TIME_PAUSED], ROCE_UNKNOWN);
}

Test(fabric, the_ecn_loop_is_timed)
{
    struct qps pair = on_priority_3();
    struct way marked = pair.out;

    marked.path.ecn = 3;
    write_for(&pair, 0, 20);
    cr_assert_eq(write_only(&marked, 20, 100), ROCE_VERDICT_CE);
    pass(4 * US);
    play(&pair.back, (struct build_transport){.opcode = OP_CNP});
    cr_assert_eq(scene.verdict.related_frame, 22);
    for (uint32_t psn = 21; psn < 40; psn++) {
        pass(9 * US);
        write_only(&pair.out, psn, 100);
    }

    struct roce_end sender = connection(0).ends[0];

    cr_assert_eq(sender.cnp_delay_ns, 5 * US);
    cr_assert_gt(sender.rate_before_cnp, 5 * sender.rate_after_cnp);
    cr_assert_eq(finding(ROCE_FINDING_CONGESTION)->severity, ROCE_SEVERITY_INFO);
}

Test(fabric, marks_in_a_one_way_capture_say_nothing_about_cnps)
{
    struct qps pair = on_priority_3();

    pair.out.path.ecn = 3;
    for (uint32_t psn = 0; psn < 10; psn++)
        write_only(&pair.out, psn, 100);
    cr_assert_null(finding(ROCE_FINDING_ECN_WITHOUT_CNP));
    cr_assert_not_null(finding(ROCE_FINDING_ONE_DIRECTION));
}

Test(fabric, priority_comes_from_the_tag_the_option_dcbx_or_the_dscp)
{
    struct roce_dcbx dcbx = {.application_count = 2,
                             .applications = {{5, ROCE_DCBX_DSCP, 10}, {5, ROCE_DCBX_DSCP, 12}}};
    const struct {
        struct build_path path;
        int32_t priority;
    } cases[] = {
        {{.dscp = 26, .pcp = 6}, 6}, {{.dscp = 12}, 2},           {{.dscp = 10}, 5},
        {{.dscp = 26}, 3},           {{.dscp = 10, .pcp = 6}, 5}, /* a port that announces a DSCP
                                                                     trusts it over the tag */
    };

    scene.options.dscp_priority[12] = 2;
    play_dcbx(&(struct way){0}, &dcbx);
    for (uint32_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        write_only(&(struct way){cases[i].path, 20 + i}, 0, 4);
        cr_assert_eq(scene.verdict.priority, cases[i].priority);
    }
}

Test(fabric, traffic_outside_the_announced_pfc_priorities)
{
    struct qps pair = on_priority_3();

    play_dcbx(&pair.back, &(struct roce_dcbx){.has_pfc = true, .pfc_enabled = 1 << 4});
    exchange(&pair, 0, 2);
    only_finding(ROCE_FINDING_QOS_DCBX, "sends on priority 3, but");
}

Test(fabric, link_partners_that_disagree)
{
    struct qps pair = on_priority_3();

    play_dcbx(&pair.out, &(struct roce_dcbx){.has_pfc = true, .pfc_enabled = 1 << 3});
    play_dcbx(&pair.back, &(struct roce_dcbx){.has_pfc = true, .pfc_enabled = 3 << 3});
    exchange(&pair, 0, 2);
    only_finding(ROCE_FINDING_QOS_LINK_PARTNERS, "priorities 3, 4");
}

static void mirror_with(uint32_t sequence, uint32_t psn)
{
    write_only(&(struct way){{.tunnels = {BUILD_ERSPAN2}, .mirror_sequence = sequence}, 18}, psn,
               4);
}

Test(fabric, erspan_sequence_numbers_count_lost_copies_but_not_late_or_filtered_ones)
{
    mirror_with(0xFFFFFFFE, 0);
    mirror_with(3, 1);
    mirror_with(1, 2);
    scene.frames += 10;
    mirror_with(14, 3);
    cr_assert_eq(result()->capture.mirror_drops, 3);
    cr_assert_eq(finding(ROCE_FINDING_MIRROR_DROPS)->frames[0], 2);
}

Test(fabric, the_captures_own_drops_excuse_a_gap)
{
    struct way way = {.qp = 18};

    play(&way, (struct build_transport){.opcode = OP_UC + OP_SEND_ONLY, .psn = 0});
    play(&way, (struct build_transport){.opcode = OP_UC + OP_SEND_ONLY, .psn = 3});
    roce_engine_set_capture_drops(scene.engine, 2);
    only_finding(ROCE_FINDING_CAPTURE_DROPS, "2 packets");
}

static void play_udp(uint16_t port)
{
    struct build_path path = stamped(&(struct build_path){.dest_port = port});
    uint8_t buffer[BUILD_BUFFER_SIZE];

    play_frame(build_transport(buffer, &path, &(struct build_transport){.icrc_error = 1}));
}

Test(fabric, the_busiest_other_traffic_outlasts_a_port_scan)
{
    uint8_t buffer[BUILD_BUFFER_SIZE];

    for (uint16_t port = 10000; port < 15000; port++) {
        struct build_path path =
            stamped(&(struct build_path){.source = build_host(port % 40 + 3), .dest_port = 22});

        play_frame(build_tcp(buffer, &path, 1, NULL, 0));
        play_udp(port);
        if (port >= 14000)
            play_udp(53);
    }

    const struct roce_other_row *rows = result()->other_rows;
    cr_assert_eq(result()->other_row_count, ROCE_OTHER_ROWS);
    cr_expect(rows[0].other == ROCE_OTHER_TCP && rows[0].number == 22 && rows[0].packets == 5000);
    cr_expect(rows[1].other == ROCE_OTHER_UDP && rows[1].number == 53 && rows[1].packets == 1000);
    cr_expect_eq(rows[2].packets, 1);
}
