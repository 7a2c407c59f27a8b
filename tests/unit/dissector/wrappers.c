/* Tags, MPLS, fragments, and what a tunnel's outer header means for the packet inside. */
#include <netinet/in.h>

#include "probe.h"

enum {
    NOT_ECT,
    ECT1,
    ECT0,
    CE
};

static void expect_other(struct roce_packet packet, enum roce_other other, unsigned number)
{
    cr_expect(packet.other == other && packet.other_number == number && !packet.fault,
              "%s %u is not %s %u", roce_other_name(packet.other), packet.other_number,
              roce_other_name(other), number);
}

/* Changes a word at an offset from the start of the frame. */
static struct roce_packet with_outer_word(const struct roce_packet *packet, int at, unsigned value)
{
    roce_put_be16(buffer + (packet->frame.data - buffer) + at, (uint16_t)value);
    return decode(packet->frame);
}

Test(wrappers, a_tag_leaves_the_frame_its_vlan_and_addresses)
{
    static const uint8_t wrappers[BUILD_SHIMS] = {
        [BUILD_VN_TAG] = ROCE_WRAPPER_VN_TAG,
        [BUILD_E_TAG] = ROCE_WRAPPER_E_TAG,
        [BUILD_CISCO_METADATA] = ROCE_WRAPPER_CISCO_METADATA,
        [BUILD_MACSEC] = ROCE_WRAPPER_MACSEC,
        [BUILD_MACSEC_SCI] = ROCE_WRAPPER_MACSEC,
    };

    for (enum build_shim shim = BUILD_VN_TAG; shim < BUILD_SHIMS; shim++) {
        struct roce_packet packet = decode_write(PATH(.shim = shim, .vlan = 100, .pcp = 3));

        expect_write(&packet);
        cr_expect_eq(packet.wrappers, 1U << wrappers[shim] | 1U << ROCE_WRAPPER_VLAN);
        cr_expect(packet.scope == 100 && packet.pcp == 3);
        cr_expect_eq(packet.length, packet.frame.wire_length);
        cr_expect_eq(roce_source_mac(&packet), 0x0200C0000201);
    }
}

Test(wrappers, macsec_is_opened_unless_it_is_encrypted)
{
    struct roce_packet packet = decode_write(PATH(.shim = BUILD_MACSEC_SCI));

    packet = with_outer_word(&packet, 14, 0x2400); /* only the check value's size is unusual */
    expect_write(&packet);
    expect_other(with_outer_word(&packet, 14, 0x2C00), ROCE_OTHER_MACSEC, 0);
}

Test(wrappers, ip_after_a_stack_of_labels)
{
    for (uint8_t labels = 1; labels < 6; labels++) {
        struct roce_packet packet =
            decode_write(PATH(.carrier = carriers[labels % 2].carrier, .labels = labels));

        expect_write(&packet);
        cr_expect(packet.wrappers == 1U << ROCE_WRAPPER_MPLS && packet.tunnel_depth == 0);
        cr_expect_eq(packet.length, packet.frame.wire_length);
    }

    /* Where an EtherType would be, this source address has IPv4's and then its version. */
    struct roce_address like_ethernet = {{[10] = 0xFF, 0xFF, 8, 0, 0x45, 1}};
    struct roce_packet packet = decode_write(PATH(.labels = 1, .source = like_ethernet));
    expect_write(&packet);

    packet = decode_write(PATH(.labels = 1));
    packet = with_word(&packet, ROCE_HEADER_IPV4, 10, 0);
    expect_write(&packet);
    expect_other(with_byte(&packet, ROCE_HEADER_IPV4, 0, 0x10), ROCE_OTHER_ETHERNET, 0x8847);
}

Test(wrappers, a_pseudowire_is_found_whatever_its_mac_address_starts_with)
{
    for (unsigned i = 0; i < 12; i++) {
        struct roce_packet packet = decode_write(
            PATH(.carrier = carriers[i % 3].carrier, .tunnels = {BUILD_PSEUDOWIRE + i % 2},
                 .vlan = (uint16_t)(i / 6), .outer_vlan = (uint16_t)(i / 9)));

        for (unsigned first = 0; first < 256; first += 2) {
            packet = with_byte(&packet, ROCE_HEADER_ETHERNET, 0, first);
            cr_assert_eq(packet.icrc_status, ROCE_CRC_OK, "form %u, first byte %#x", i, first);
        }
    }
}

Test(wrappers, segment_routing_without_a_tunnel_keeps_the_last_destination)
{
    struct roce_packet packet =
        decode_write(PATH(.carrier = ROCE_CARRIER_ROCEV2_IPV6, .options_size = 24));

    with_byte(&packet, ROCE_HEADER_IPV6, 6, IPPROTO_ROUTING);
    with_word(&packet, ROCE_HEADER_IPV6, 42, 0x0401);
    packet = with_byte(&packet, ROCE_HEADER_IPV6, 63, 9);
    cr_expect(packet.kind == ROCE_KIND_TRANSPORT && packet.wrappers == 1U << ROCE_WRAPPER_SRV6);
    cr_expect(roce_address_equal(&packet.destination, &(struct roce_address){{[15] = 9}}));
}

Test(wrappers, a_tunnels_first_fragment_is_a_cut_frame)
{
    static const enum build_tunnel_kind kinds[] = {
        BUILD_ERSPAN2, BUILD_TZSP, BUILD_VXLAN, BUILD_GENEVE, BUILD_IP_IN_IP, BUILD_MPLS_IN_UDP};

    for (size_t i = 0; i < ROCE_COUNT(kinds); i++) {
        struct roce_packet packet = decode_write(PATH(.tunnels = {kinds[i]}));

        with_outer_word(&packet, 16, 140);
        packet = with_outer_word(&packet, 20, 0x2000);
        cr_expect(packet.kind == ROCE_KIND_TRANSPORT && packet.payload_length == 101);
        cr_expect(packet.icrc_status == ROCE_CRC_CUT && !packet.fault);
        expect_other(with_outer_word(&packet, 20, 15), ROCE_OTHER_FRAGMENT, 0);
    }
}

static unsigned ecn_after(const struct build_path *path)
{
    return decode_write(path).traffic_class & 3;
}

Test(wrappers, ecn_leaves_an_overlay_as_rfc_6040_has_it)
{
    static const uint8_t by_inner_and_outer[4][4] = {
        [NOT_ECT] = {NOT_ECT, NOT_ECT, NOT_ECT, NOT_ECT},
        [ECT1] = {ECT1, ECT1, ECT1, CE},
        [ECT0] = {ECT0, ECT1, ECT0, CE},
        [CE] = {CE, CE, CE, CE},
    };

    for (uint8_t i = 0; i < 16; i++)
        cr_expect_eq(ecn_after(PATH(.ecn = i / 4, .tunnels = {BUILD_VXLAN}, .tunnel_ecn = {i % 4})),
                     by_inner_and_outer[i / 4][i % 4], "case %u", i);

    struct roce_packet packet =
        decode_write(PATH(.dscp = 26, .ecn = ECT0, .tunnels = {BUILD_SRV6}, .tunnel_ecn = {CE}));
    cr_expect_eq(packet.traffic_class, 26 << 2 | CE);
    expect_field(&packet, "roce.packet.outer_ecn", "CE");
    expect_field(&packet, "roce.ip.ecn", "ECT(0) (2)");
}

Test(wrappers, a_mark_on_a_mirrors_way_is_not_the_packets)
{
    static const struct {
        enum build_tunnel_kind inner, outer;
        uint8_t inner_ecn, outer_ecn, result;
    } cases[] = {
        {BUILD_VXLAN, BUILD_ERSPAN2, ECT0, CE, ECT0},
        {BUILD_VXLAN, BUILD_ERSPAN2, CE, ECT0, CE},
        {BUILD_ERSPAN2, BUILD_VXLAN, ECT0, CE, ECT0},
        {BUILD_VXLAN, BUILD_IP_IN_IP, ECT0, CE, CE},
        {BUILD_VXLAN, BUILD_IP_IN_IP, NOT_ECT, CE, ECT0},
        {BUILD_PSEUDOWIRE, BUILD_VXLAN, NOT_ECT, CE, CE},
    };

    for (enum build_tunnel_kind kind = BUILD_ERSPAN1; kind < BUILD_VXLAN; kind++)
        cr_expect_eq(ecn_after(PATH(.ecn = ECT0, .tunnels = {kind}, .tunnel_ecn = {CE})), ECT0);
    for (size_t i = 0; i < ROCE_COUNT(cases); i++)
        cr_expect_eq(ecn_after(PATH(.ecn = ECT0, .tunnels = {cases[i].inner, cases[i].outer},
                                    .tunnel_ecn = {cases[i].inner_ecn, cases[i].outer_ecn})),
                     cases[i].result, "case %zu", i);
}

static struct roce_packet udp(uint16_t from, uint16_t to)
{
    uint8_t datagram[40] = {[5] = sizeof datagram};

    roce_put_be32(datagram, (uint32_t)from << 16 | to);
    return decode(build_ip(buffer, PATH(), IPPROTO_UDP, datagram, sizeof datagram));
}

Test(wrappers, other_traffic_is_named_by_its_innermost_number)
{
    const struct build_path *tunnel = PATH(.tunnels = {BUILD_VXLAN}, .vlan = 5);

    expect_other(decode(build_ethernet(buffer, tunnel, 0x88F7, NULL, 50)), ROCE_OTHER_ETHERNET,
                 0x88F7);
    expect_other(decode(build_ethernet(buffer, PATH(), 38, NULL, 38)), ROCE_OTHER_ETHERNET, 0);
    expect_other(decode(build_ip(buffer, tunnel, 89, NULL, 20)), ROCE_OTHER_IP, 89);
    expect_other(decode(build_ip(buffer, PATH(), IPPROTO_ESP, NULL, 20)), ROCE_OTHER_ESP, 0);
    expect_other(decode(build_tcp(buffer, PATH(.source_port = 22, .dest_port = 50000), 1, NULL, 9)),
                 ROCE_OTHER_TCP, 22);
    expect_other(udp(50000, 53), ROCE_OTHER_UDP, 53);
    expect_other(udp(53, 50000), ROCE_OTHER_UDP, 53);
    expect_other(udp(69, 4000), ROCE_OTHER_UDP, 4000);
    expect_other(udp(50000, 8472), ROCE_OTHER_UDP, 8472);
    expect_other(udp(50000, 37008), ROCE_OTHER_UDP, 37008);
    expect_other(udp(50000, 4793), ROCE_OTHER_UDP, 4793);
    expect_other(udp(50000, 4971), ROCE_OTHER_UDP, 4971);
    expect_other(decode_write(PATH(.link_type = 242)), ROCE_OTHER_LINK_TYPE, 242);
}
