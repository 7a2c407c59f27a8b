/* Which ports and protocols are tunnels, and the overlays: tunnels that carry the packet itself. */
#include <netinet/in.h>

#include "layers.h"

#define VXLAN_SIZE         8
#define VXLAN_VNI_VALID    0x08
#define VXLAN_HAS_PROTOCOL 0x04 /* only in GPE */
#define GENEVE_SIZE        8
#define PBB_SIZE           4

/* RFC 6040, section 4.2. A mark on a packet that cannot take it is no mark: that one is dropped. */
static uint8_t decapsulate(unsigned outer_ecn, uint8_t traffic_class)
{
    bool capable = (traffic_class & ECN_MASK) != ECN_NOT_CAPABLE;

    if (!capable || (traffic_class & ECN_MASK) == ECN_CE ||
        (outer_ecn != ECN_CE && outer_ecn != ECN_ECT1))
        return traffic_class;
    return (uint8_t)((traffic_class & ~ECN_MASK) | outer_ecn);
}

static void decode_in_scope(const struct roce_decode_options *options, struct roce_packet *packet,
                            struct span span, enum roce_wrapper wrapper, unsigned type,
                            uint64_t scope)
{
    if (packet->flags & ROCE_PACKET_HAS_CLASS)
        packet->outer_ecn = decapsulate(packet->outer_ecn, packet->traffic_class) & ECN_MASK;
    if (!enter_tunnel(packet, wrapper, scope))
        return;
    if (type == ETHERTYPE_BRIDGING)
        roce_decode_ethernet(options, packet, span);
    else
        roce_decode_ethertype(options, packet, span, type);
    packet->traffic_class = decapsulate(packet->outer_ecn, packet->traffic_class);
}

void roce_decode_overlay(const struct roce_decode_options *options, struct roce_packet *packet,
                         struct span span, enum roce_wrapper wrapper, unsigned type)
{
    decode_in_scope(options, packet, span, wrapper, type, packet->scope & ~SCOPE_TAGS_MASK);
}

static uint64_t vni_scope(const uint8_t *vni)
{
    return SCOPE_HAS_VNI | (uint64_t)roce_be24(vni) << SCOPE_VNI_SHIFT;
}

/* 0 if it is not known. */
static unsigned vxlan_type(const struct roce_packet *packet, const uint8_t *header)
{
    static const uint16_t gpe_types[] = {
        [1] = ETHERTYPE_IPV4, [2] = ETHERTYPE_IPV6, [3] = ETHERTYPE_BRIDGING, [5] = ETHERTYPE_MPLS};

    if (!(header[0] & VXLAN_VNI_VALID))
        return 0;
    if (packet->dest_port != PORT_VXLAN_GPE || !(header[0] & VXLAN_HAS_PROTOCOL))
        return ETHERTYPE_BRIDGING;
    return header[3] < ROCE_COUNT(gpe_types) ? gpe_types[header[3]] : 0;
}

static void decode_vxlan(const struct roce_decode_options *options, struct roce_packet *packet,
                         struct span span)
{
    unsigned type = span.size < VXLAN_SIZE ? 0 : vxlan_type(packet, span.bytes);

    if (type)
        decode_in_scope(options, packet, skip(span, VXLAN_SIZE), ROCE_WRAPPER_VXLAN, type,
                        vni_scope(span.bytes + 4));
    else
        stop_at_udp(packet);
}

static void decode_geneve(const struct roce_decode_options *options, struct roce_packet *packet,
                          struct span span)
{
    if (span.size < GENEVE_SIZE || span.bytes[0] >> 6 != 0) {
        stop_at_udp(packet);
        return;
    }

    size_t size = GENEVE_SIZE + (size_t)span.bytes[0] * 4;
    if (need(packet, span, size))
        decode_in_scope(options, packet, skip(span, size), ROCE_WRAPPER_GENEVE,
                        roce_be16(span.bytes + 2), vni_scope(span.bytes + 4));
}

/* Its service instance tells tenants apart, as a VNI does. */
void roce_decode_pbb(const struct roce_decode_options *options, struct roce_packet *packet,
                     struct span span)
{
    if (need(packet, span, PBB_SIZE))
        decode_in_scope(options, packet, skip(span, PBB_SIZE), ROCE_WRAPPER_PBB, ETHERTYPE_BRIDGING,
                        vni_scope(span.bytes + 1));
}

static void decode_ipv4_in_ip(const struct roce_decode_options *options, struct roce_packet *packet,
                              struct span span)
{
    roce_decode_overlay(options, packet, span, ROCE_WRAPPER_IP_IN_IP, ETHERTYPE_IPV4);
}

static void decode_ipv6_in_ip(const struct roce_decode_options *options, struct roce_packet *packet,
                              struct span span)
{
    roce_decode_overlay(options, packet, span, ROCE_WRAPPER_IP_IN_IP, ETHERTYPE_IPV6);
}

static void decode_ethernet_in_srv6(const struct roce_decode_options *options,
                                    struct roce_packet *packet, struct span span)
{
    roce_decode_overlay(options, packet, span, ROCE_WRAPPER_SRV6, ETHERTYPE_BRIDGING);
}

static void decode_mpls_in_ip(const struct roce_decode_options *options, struct roce_packet *packet,
                              struct span span)
{
    roce_decode_overlay(options, packet, span, ROCE_WRAPPER_MPLS, ETHERTYPE_MPLS);
}

struct tunnel {
    uint16_t number;
    layer_decoder *decode;
};

static layer_decoder *find(const struct tunnel *tunnels, size_t count, unsigned number)
{
    for (size_t i = 0; i < count; i++) {
        if (tunnels[i].number == number)
            return tunnels[i].decode;
    }
    return NULL;
}

layer_decoder *roce_tunnel_of_protocol(unsigned protocol)
{
    static const struct tunnel tunnels[] = {
        {IPPROTO_GRE, roce_decode_gre},
        {IPPROTO_IPIP, decode_ipv4_in_ip},
        {IPPROTO_IPV6, decode_ipv6_in_ip},
        {IPPROTO_MPLS, decode_mpls_in_ip},
        {IPPROTO_ETHERNET, decode_ethernet_in_srv6},
    };

    return find(tunnels, ROCE_COUNT(tunnels), protocol);
}

layer_decoder *roce_tunnel_of_port(unsigned port)
{
    static const struct tunnel tunnels[] = {
        {PORT_VXLAN, decode_vxlan},     {PORT_LINUX_VXLAN, decode_vxlan},
        {PORT_VXLAN_GPE, decode_vxlan}, {PORT_GENEVE, decode_geneve},
        {PORT_MPLS, decode_mpls_in_ip}, {PORT_GRE, roce_decode_gre},
        {PORT_TZSP, roce_decode_tzsp},
    };

    return find(tunnels, ROCE_COUNT(tunnels), port);
}
