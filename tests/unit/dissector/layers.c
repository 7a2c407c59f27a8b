/* Link layers, IP and tunnels. */
#include <netinet/in.h>

#include "probe.h"

#define OVER_IPV6 .carrier = ROCE_CARRIER_ROCEV2_IPV6

Test(layers, link_types)
{
    static const uint16_t types[] = {ROCE_LINK_ETHERNET, ROCE_LINK_LINUX_SLL, ROCE_LINK_LINUX_SLL2,
                                     ROCE_LINK_ERF, ROCE_LINK_RAW_IP};

    for (size_t i = 0; i < 2 * ROCE_COUNT(types); i++) {
        uint16_t type = types[i / 2];
        struct roce_packet packet =
            decode_write(PATH(.carrier = carriers[i % 2].carrier, .link_type = type,
                              .source = build_host(1), .dscp = 26, .ecn = 3, .trailer_size = 4));
        struct roce_address source = build_host(1);

        expect_write(&packet);
        cr_expect(packet.traffic_class == (26 << 2 | 3) && packet.hop_limit == 64);
        cr_expect(roce_address_equal(&packet.source, &source));
        cr_expect_eq(roce_source_mac(&packet), type == ROCE_LINK_RAW_IP ? 0 : 0x0200C0000201);
        cr_expect_eq(packet.length, 164 + i % 2 * 20 + (type == ROCE_LINK_RAW_IP ? 0 : 14));
    }
}

Test(layers, infiniband_without_a_grh_is_addressed_by_lid)
{
    struct roce_packet packet =
        decode_write(PATH(.carrier = ROCE_CARRIER_INFINIBAND, .no_grh = true, .pcp = 5,
                          .link_type = ROCE_LINK_ERF, .trailer_size = 6));
    struct roce_text source = roce_address_text(&packet.source);

    expect_write(&packet);
    cr_expect_str_eq(source.text, "lid:513");
    cr_expect(packet.flags == ROCE_PACKET_TAGGED && packet.pcp == 5);
    cr_expect_eq(packet.vcrc_status, ROCE_CRC_OK);
    cr_expect_eq(with_byte(&packet, ROCE_HEADER_LRH, 1, 0).other, ROCE_OTHER_INFINIBAND);
}

Test(layers, tunnels_hide_their_own_headers)
{
    for (unsigned i = 2; i < 2 * BUILD_TUNNEL_KINDS; i++) {
        enum build_tunnel_kind kind = i / 2;
        bool overlay = kind >= BUILD_VXLAN;
        bool bare = kind == BUILD_ERSPAN3_IP || kind >= BUILD_IP_IN_IP;
        struct roce_packet packet =
            decode_write(PATH(.tunnels = {kind}, .tunnel_ipv6 = i % 2, .tunnel_vlan = 9, .vni = 7,
                              .trailer_size = 4));
        struct roce_frame mirrored;

        expect_write(&packet);
        cr_expect_eq(packet.scope, overlay && kind <= BUILD_PBB ? UINT64_C(1) << 48 | 7U << 24 : 0);
        cr_expect(packet.pcp == 0 && !(packet.flags & ROCE_PACKET_TAGGED));
        cr_expect_not(roce_has_header(&packet, ROCE_HEADER_IPV6));
        cr_expect_eq(packet.length, kind >= BUILD_MPLS_IN_UDP ? 168 : bare ? 164 : 178);
        cr_assert_eq(roce_mirrored_frame(&packet, &mirrored), !overlay);
        if (overlay)
            continue;
        cr_expect(mirrored.captured_length == packet.length &&
                  mirrored.wire_length == packet.length);

        struct roce_packet inner = decode(mirrored);
        expect_write(&inner);
        cr_expect_eq(inner.wrappers, 0);
    }
}

Test(layers, unwrapping_keeps_overlays_and_the_wire_length)
{
    struct roce_packet packet =
        decode_write(PATH(.tunnels = {BUILD_VXLAN, BUILD_ERSPAN2}, .snap_length = 180));
    struct roce_frame mirrored;

    cr_assert(roce_mirrored_frame(&packet, &mirrored));
    cr_expect(mirrored.captured_length == 130 && mirrored.wire_length == 228);
    cr_expect_eq(decode(mirrored).wrappers, 1 << ROCE_WRAPPER_VXLAN);
}

Test(layers, tags_make_the_scope)
{
    struct roce_packet packet =
        decode_write(PATH(.vlan = 100, .outer_vlan = 10, .pcp = 3, .arista = true));

    expect_write(&packet);
    cr_expect(packet.scope == (10 << 12 | 100) && packet.pcp == 3 && packet.length == 186);
    cr_expect_eq(packet.wrappers,
                 1 << ROCE_WRAPPER_VLAN | 1 << ROCE_WRAPPER_QINQ | 1 << ROCE_WRAPPER_ARISTA);
    cr_expect_eq(decode_write(PATH(.vlan = 100)).scope, 100);
}

Test(layers, every_mirrored_frame_has_its_sequence_number)
{
    struct build_path path = {
        .tunnels = {BUILD_ERSPAN3}, .mirror_sequence = 41, .mirror_session = 1};
    struct roce_packet rdma = decode_write(&path);
    struct roce_packet arp = decode(build_ethernet(buffer, &path, 0x0806, NULL, 28));

    cr_expect(rdma.flags & arp.flags & ROCE_PACKET_MIRROR_SEQUENCE);
    cr_expect(arp.other == ROCE_OTHER_ARP && arp.mirror_sequence == 41);
    cr_expect_eq(arp.mirror_session, rdma.mirror_session);
    path.mirror_session = 2;
    cr_expect_neq(decode_write(&path).mirror_session, rdma.mirror_session);
}

Test(layers, nesting_has_a_limit)
{
    struct build_path path = {0};

    for (size_t i = 0; i < ROCE_MAX_TUNNEL_DEPTH; i++)
        path.tunnels[i] = BUILD_GRE + i % 5;
    cr_expect_eq(decode_write(&path).kind, ROCE_KIND_TRANSPORT);
    path.tunnels[ROCE_MAX_TUNNEL_DEPTH] = BUILD_ERSPAN1;
    cr_expect_eq(decode_write(&path).other, ROCE_OTHER_TOO_DEEP);

    static uint8_t tags[70000];
    for (size_t at = 0; at < sizeof tags; at += 2)
        tags[at] = 0x81;
    struct roce_frame frame = {
        .data = tags, .captured_length = sizeof tags, .link_type = ROCE_LINK_ETHERNET};
    cr_expect_eq(decode(frame).other, ROCE_OTHER_TOO_DEEP);
}

Test(layers, lengths_that_disagree_are_named)
{
    static const struct {
        uint8_t carrier; /* in `carriers` */
        uint8_t header;
        uint8_t offset;
        uint16_t value;
        uint8_t fault;
    } cases[] = {
        {0, ROCE_HEADER_IPV4, 0, 0x5500, ROCE_FAULT_IP_VERSION},
        {0, ROCE_HEADER_IPV4, 0, 0x4400, ROCE_FAULT_IP_HEADER_LENGTH},
        {0, ROCE_HEADER_IPV4, 2, 0, ROCE_FAULT_IP_LENGTH},
        {0, ROCE_HEADER_IPV4, 2, 27, ROCE_FAULT_IP_LENGTH},
        {0, ROCE_HEADER_UDP, 4, 140, ROCE_FAULT_UDP_LENGTH},
        {1, ROCE_HEADER_UDP, 4, 148, ROCE_FAULT_UDP_LENGTH},
        {1, ROCE_HEADER_IPV6, 0, 0x4000, ROCE_FAULT_IP_VERSION},
        {2, ROCE_HEADER_GRH, 4, 8, ROCE_FAULT_NO_BTH},
        {2, ROCE_HEADER_GRH, 4, 32, ROCE_FAULT_SHORT_FOR_OPCODE},
        {3, ROCE_HEADER_GRH, 4, 132, ROCE_FAULT_GRH_LENGTH},
        {3, ROCE_HEADER_LRH, 4, 11, ROCE_FAULT_LRH_LENGTH},
        {4, ROCE_HEADER_LRH, 4, 4, ROCE_FAULT_NO_BTH},
    };

    for (size_t i = 0; i < ROCE_COUNT(cases); i++) {
        struct roce_packet packet = decode_write(&carriers[cases[i].carrier]);

        packet = with_word(&packet, cases[i].header, cases[i].offset, cases[i].value);
        cr_expect(packet.fault == cases[i].fault && (packet.flags & ROCE_PACKET_MALFORMED),
                  "case %zu: %s", i, roce_fault_text(packet.fault));
    }
}

Test(layers, what_only_looks_like_rdma_is_not)
{
    struct roce_packet packet = decode_write(PATH());
    uint8_t error[8 + 164] = {3, 3};

    memcpy(error + 8, roce_header(&packet, ROCE_HEADER_IPV4), 164);
    cr_expect_eq(with_word(&packet, ROCE_HEADER_IPV4, 6, 0x2000).other, ROCE_OTHER_FRAGMENT);
    packet = decode(build_ip(buffer, PATH(), IPPROTO_ICMP, error, sizeof error));
    cr_expect(packet.kind == ROCE_KIND_OTHER && packet.other == ROCE_OTHER_ICMP);

    const uint8_t fragment[48] = {IPPROTO_UDP, 0, 0, 1};
    packet = decode(build_ip(buffer, PATH(OVER_IPV6), IPPROTO_FRAGMENT, fragment, sizeof fragment));
    cr_expect_eq(packet.other, ROCE_OTHER_FRAGMENT);
}

Test(layers, other_ports_by_option)
{
    struct roce_packet packet = decode_write(PATH(.source_port = 4791, .dest_port = 4792));
    struct roce_decode_options options = {.extra_port_count = 2, .extra_ports = {9, 4792}};
    struct roce_frame frame = packet.frame;

    cr_expect(packet.kind == ROCE_KIND_OTHER && packet.other == ROCE_OTHER_ROCE_PORT);
    cr_expect_eq(packet.other_number, 4792);
    roce_decode(&options, &frame, &packet);
    expect_write(&packet);
}

Test(layers, tcp_with_and_without_an_ip_length)
{
    struct roce_packet packet =
        decode(build_tcp(buffer, PATH(.dest_port = 7174, .snap_length = 96), 1, NULL, 3000));

    cr_expect(packet.kind == ROCE_KIND_TCP && packet.other == ROCE_OTHER_TCP);
    cr_expect(packet.dest_port == 7174 && packet.payload_offset == 54 &&
              packet.payload_length == 3000);
    cr_expect_eq(with_word(&packet, ROCE_HEADER_IPV4, 2, 0).payload_length, 3000);
    cr_expect_eq(with_byte(&packet, ROCE_HEADER_TCP, 12, 0x40).fault, ROCE_FAULT_TCP_HEADER_LENGTH);

    packet = decode(build_tcp(buffer, PATH(OVER_IPV6), 1, NULL, 3000));
    cr_expect_eq(with_word(&packet, ROCE_HEADER_IPV6, 4, 0).payload_length, 3000);
}
