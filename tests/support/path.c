/* Everything below the transport: addresses, tags, tunnels and link layers. */
#include <assert.h>
#include <netinet/in.h>

#include "draft.h"

#define TYPE_IPV4        0x0800
#define TYPE_IPV6        0x86DD
#define TYPE_MAC_CONTROL 0x8808
#define TYPE_MPLS        0x8847
#define TYPE_LLDP        0x88CC
#define TYPE_BRIDGING    0x6558

struct roce_address build_host(uint32_t number)
{
    struct roce_address address = {{[10] = 0xFF, [11] = 0xFF}};

    roce_put_be32(address.bytes + 12, 0xC0000200 + number);
    return address;
}

struct roce_address build_host6(uint32_t number)
{
    struct roce_address address = {{0x20, 0x01, 0x0D, 0xB8}};

    roce_put_be32(address.bytes + 12, number);
    return address;
}

static bool is_ipv6(const struct build_path *path)
{
    return path->carrier == ROCE_CARRIER_ROCEV2_IPV6;
}

static struct roce_address or_host(const struct build_path *path,
                                   const struct roce_address *address, uint32_t number)
{
    if (!roce_address_equal(address, &(struct roce_address){{0}}))
        return *address;
    return is_ipv6(path) ? build_host6(number) : build_host(number);
}

static struct roce_address source_of(const struct build_path *path)
{
    return or_host(path, &path->source, 1);
}

static struct roce_address destination_of(const struct build_path *path)
{
    return or_host(path, &path->destination, 2);
}

struct build_path build_reverse(const struct build_path *path)
{
    struct build_path reverse = *path;

    reverse.source = destination_of(path);
    reverse.destination = source_of(path);
    return reverse;
}

void draft_payload(struct draft *draft, const uint8_t *payload, size_t size)
{
    assert(size <= BUILD_MAX_PAYLOAD);

    uint8_t *to = append(draft, size);
    if (payload)
        memcpy(to, payload, size);
}

static uint8_t traffic_class(const struct build_path *path)
{
    return (uint8_t)(path->dscp << 2 | path->ecn);
}

static uint8_t hop_limit(const struct build_path *path)
{
    return path->hop_limit ? path->hop_limit : 64;
}

static void add_ipv6_or_grh(struct draft *draft, const struct build_path *path, uint8_t next)
{
    uint16_t length = (uint16_t)draft_size(draft);
    uint8_t *header = prepend(draft, 40);
    struct roce_address ends[] = {source_of(path), destination_of(path)};

    roce_put_be32(header, 6U << 28 | (uint32_t)traffic_class(path) << 20);
    roce_put_be16(header + 4, length);
    header[6] = next;
    header[7] = hop_limit(path);
    memcpy(header + 8, ends, sizeof ends);
}

static void add_ipv4(struct draft *draft, const struct build_path *path, uint8_t protocol)
{
    size_t size = 20U + path->options_size;
    uint8_t *ip = prepend(draft, size);
    struct roce_address source = source_of(path);
    struct roce_address destination = destination_of(path);
    uint32_t sum = 0;

    ip[0] = (uint8_t)(0x40 | size / 4);
    ip[1] = traffic_class(path);
    roce_put_be16(ip + 2, (uint16_t)draft_size(draft));
    roce_put_be16(ip + 4, path->ip_id);
    ip[6] = 0x40; /* don't fragment */
    ip[8] = hop_limit(path);
    ip[9] = protocol;
    memcpy(ip + 12, source.bytes + 12, 4);
    memcpy(ip + 16, destination.bytes + 12, 4);
    for (size_t at = 0; at < size; at += 2)
        sum += roce_be16(ip + at);
    roce_put_be16(ip + 10, (uint16_t)(0xFFFF - sum % 0xFFFF));
}

uint16_t draft_ip(struct draft *draft, const struct build_path *path, uint8_t protocol)
{
    if (!is_ipv6(path)) {
        add_ipv4(draft, path, protocol);
        return TYPE_IPV4;
    }
    if (path->options_size) {
        uint8_t *options = prepend(draft, path->options_size);
        options[0] = protocol;
        options[1] = (uint8_t)(path->options_size / 8 - 1);
        protocol = IPPROTO_DSTOPTS;
    }
    add_ipv6_or_grh(draft, path, protocol);
    return TYPE_IPV6;
}

static uint8_t *add_ports(struct draft *draft, const struct build_path *path, size_t size)
{
    uint8_t *header = prepend(draft, size);

    roce_put_be16(header, path->source_port ? path->source_port : 49152);
    roce_put_be16(header + 2, path->dest_port ? path->dest_port : 4791);
    return header;
}

void draft_udp(struct draft *draft, const struct build_path *path)
{
    uint8_t *udp = add_ports(draft, path, 8);

    roce_put_be16(udp + 4, (uint16_t)draft_size(draft));
}

void draft_grh(struct draft *draft, const struct build_path *path)
{
    add_ipv6_or_grh(draft, path, 0x1B);
}

void draft_lrh(struct draft *draft, const struct build_path *path)
{
    uint8_t *lrh = prepend(draft, 8);
    struct roce_address source = source_of(path);
    struct roce_address destination = destination_of(path);

    lrh[1] = (uint8_t)(path->pcp << 4 | (path->no_grh ? 2 : 3));
    memcpy(lrh + 2, destination.bytes + 14, 2);
    roce_put_be16(lrh + 4, (uint16_t)(draft_size(draft) / 4));
    memcpy(lrh + 6, source.bytes + 14, 2);
}

static void put_mac(uint8_t *to, struct roce_address address)
{
    roce_put_be16(to, 0x0200);
    memcpy(to + 2, address.bytes + 12, 4);
}

static uint16_t add_tag(struct draft *draft, uint16_t type, unsigned tag, uint16_t tag_type)
{
    roce_put_be32(prepend(draft, 4), tag << 16 | type);
    return tag_type;
}

static uint16_t add_shim(struct draft *draft, enum build_shim shim, uint16_t type)
{
    static const struct {
        uint16_t type;
        uint8_t size;
        uint16_t start;
    } forms[] = {
        [BUILD_VN_TAG] = {0x8926, 6, 0x8001},         [BUILD_E_TAG] = {0x893F, 8, 0},
        [BUILD_CISCO_METADATA] = {0x8909, 8, 0x0101}, [BUILD_MACSEC] = {0x88E5, 8, 0},
        [BUILD_MACSEC_SCI] = {0x88E5, 16, 0x2000},
    };
    uint8_t *header = prepend(draft, forms[shim].size);

    roce_put_be16(header, forms[shim].start);
    roce_put_be16(header + forms[shim].size - 2, type);
    if (shim >= BUILD_MACSEC)
        append(draft, 16); /* the integrity check value */
    return forms[shim].type;
}

static uint16_t add_labels(struct draft *draft, unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        roce_put_be32(prepend(draft, 4), (100 + i) << 12 | (unsigned)(i == 0) << 8 | 64);
    return TYPE_MPLS;
}

static void add_ethernet(struct draft *draft, const struct build_path *path, uint16_t type)
{
    bool link_local = type == TYPE_MAC_CONTROL || type == TYPE_LLDP;
    uint8_t group = type == TYPE_LLDP ? 0x0E : 0x01;
    unsigned priority = (unsigned)path->pcp << 13;

    if (path->labels)
        type = add_labels(draft, path->labels);
    if (path->vlan || path->pcp)
        type = add_tag(draft, type, priority | path->vlan, 0x8100);
    if (path->outer_vlan)
        type = add_tag(draft, type, priority | path->outer_vlan, 0x88A8);
    if (path->shim)
        type = add_shim(draft, path->shim, type);
    if (path->arista) {
        uint8_t *stamp = prepend(draft, 14);
        roce_put_be32(stamp, 0x00010010);
        roce_put_be16(stamp + 12, type);
        type = 0xD28B;
    }

    uint8_t *ethernet = prepend(draft, 14);
    if (link_local)
        memcpy(ethernet, (uint8_t[]){0x01, 0x80, 0xC2, 0, 0, group}, 6);
    else
        put_mac(ethernet, destination_of(path));
    put_mac(ethernet + 6, source_of(path));
    roce_put_be16(ethernet + 12, type);
    if (draft_size(draft) < 60)
        append(draft, 60 - draft_size(draft));
}

static void add_gre(struct draft *draft, const struct build_path *path, enum build_tunnel_kind kind)
{
    static const struct {
        uint16_t type;
        uint8_t size;
        uint8_t erspan_version;
        uint16_t details;
    } forms[] = {
        [BUILD_ERSPAN1] = {0x88BE, 0, 0, 0},
        [BUILD_ERSPAN2] = {0x88BE, 8, 1, 0},
        [BUILD_ERSPAN3] = {0x22EB, 12, 2, 0},
        [BUILD_ERSPAN3_SUBHEADER] = {0x22EB, 20, 2, 0x0001},
        [BUILD_ERSPAN3_IP] = {0x22EB, 12, 2, 0x0800},
        [BUILD_GRE] = {TYPE_BRIDGING, 0, 0, 0},
        [BUILD_GRE_8949] = {0x8949, 22, 0, 0},
    };
    uint8_t *header = prepend(draft, forms[kind].size);
    uint32_t flags = 0;

    if (forms[kind].erspan_version) {
        roce_put_be32(header, (uint32_t)forms[kind].erspan_version << 28 | path->mirror_session);
        if (forms[kind].details)
            roce_put_be16(header + 10, forms[kind].details);
        roce_put_be32(prepend(draft, 4), path->mirror_sequence);
        flags = 0x1000;
    }
    roce_put_be32(prepend(draft, 4), flags << 16 | forms[kind].type);
}

static uint16_t add_udp_tunnel(struct draft *draft, struct build_path *outer, uint16_t port)
{
    outer->dest_port = port;
    draft_udp(draft, outer);
    return draft_ip(draft, outer, IPPROTO_UDP);
}

/* VXLAN and Geneve have their VNI in the same place. */
static void add_vni(struct draft *draft, uint32_t first_word, uint32_t vni)
{
    roce_put_be64(prepend(draft, 8), (uint64_t)first_word << 32 | vni << 8);
}

/* With one segment left to go. */
static uint16_t add_srv6(struct draft *draft, const struct build_path *outer, uint8_t protocol)
{
    memcpy(prepend(draft, 40), (uint8_t[]){protocol, 4, 4, 1, 1}, 5);
    return draft_ip(draft, outer, IPPROTO_ROUTING);
}

/* `type` is the EtherType of the packet inside. Returns that of the tunnel. */
static uint16_t add_tunnel(struct draft *draft, const struct build_path *path,
                           struct build_path *outer, enum build_tunnel_kind kind, uint16_t type)
{
    static const uint8_t tzsp[] = {1, 0, 0, 1, 0, 41, 2, 1, 1, 1}; /* a pad, a length, the end */
    uint8_t ip_in_ip = type == TYPE_IPV4 ? IPPROTO_IPIP : IPPROTO_IPV6;

    switch (kind) {
    case BUILD_TZSP:
        memcpy(prepend(draft, sizeof tzsp), tzsp, sizeof tzsp);
        return add_udp_tunnel(draft, outer, 37008);
    case BUILD_VXLAN:
    case BUILD_VXLAN_8472:
        add_vni(draft, 0x08000000, path->vni);
        return add_udp_tunnel(draft, outer, kind == BUILD_VXLAN ? 4789 : 8472);
    case BUILD_VXLAN_GPE:
        add_vni(draft, 0x0C000003, path->vni);
        return add_udp_tunnel(draft, outer, 4790);
    case BUILD_GENEVE:
        prepend(draft, 4); /* one empty option */
        add_vni(draft, 0x01000000 | TYPE_BRIDGING, path->vni);
        return add_udp_tunnel(draft, outer, 6081);
    case BUILD_PBB:
        roce_put_be32(prepend(draft, 4), path->vni);
        return 0x88E7;
    case BUILD_PSEUDOWIRE:
    case BUILD_PSEUDOWIRE_CONTROL_WORD:
        prepend(draft, kind == BUILD_PSEUDOWIRE ? 0 : 4);
        return add_labels(draft, 2);
    case BUILD_SRV6_ETHERNET:
    case BUILD_SRV6:
        return add_srv6(draft, outer, kind == BUILD_SRV6 ? ip_in_ip : IPPROTO_ETHERNET);
    case BUILD_IP_IN_IP:
        return draft_ip(draft, outer, ip_in_ip);
    case BUILD_GRE_IN_UDP:
        roce_put_be32(prepend(draft, 4), type);
        return add_udp_tunnel(draft, outer, 4754);
    case BUILD_MPLS_IN_UDP:
        add_labels(draft, 1);
        return add_udp_tunnel(draft, outer, 6635);
    case BUILD_MPLS_IN_GRE:
        type = add_labels(draft, 1);
        roce_put_be32(prepend(draft, 4), type);
        return draft_ip(draft, outer, IPPROTO_GRE);
    case BUILD_MPLS_IN_IP:
        add_labels(draft, 1);
        return draft_ip(draft, outer, IPPROTO_MPLS);
    default:
        add_gre(draft, path, kind);
        return draft_ip(draft, outer, IPPROTO_GRE);
    }
}

static void add_cooked(struct draft *draft, const struct build_path *path, uint16_t type, bool v2)
{
    uint8_t *header = prepend(draft, v2 ? 20 : 16);

    roce_put_be16(header + (v2 ? 0 : 14), type);
    roce_put_be16(header + (v2 ? 8 : 2), 1); /* ARPHRD_ETHER */
    header[v2 ? 11 : 5] = 6;
    put_mac(header + (v2 ? 12 : 6), source_of(path));
}

/* With one extension header, which real records may have too. */
static void add_erf(struct draft *draft, bool infiniband)
{
    uint16_t wire_length = (uint16_t)draft_size(draft);
    uint8_t *erf = prepend(draft, infiniband ? 24 : 26);

    erf[8] = 0x80 | (infiniband ? 21 : 2);
    erf[9] = 0x04;
    roce_put_be16(erf + 10, (uint16_t)draft_size(draft));
    roce_put_be16(erf + 14, wire_length);
}

/* `inner` is the path of the outermost frame, whose Ethernet header the link layer may replace. */
static void add_link(struct draft *draft, const struct build_path *inner, uint16_t type,
                     uint16_t link_type)
{
    bool infiniband = inner->carrier == ROCE_CARRIER_INFINIBAND;

    if (link_type == ROCE_LINK_LINUX_SLL || link_type == ROCE_LINK_LINUX_SLL2)
        add_cooked(draft, inner, type, link_type == ROCE_LINK_LINUX_SLL2);
    else if (link_type == ROCE_LINK_ETHERNET || (link_type == ROCE_LINK_ERF && !infiniband))
        add_ethernet(draft, inner, type);
    if (link_type == ROCE_LINK_ERF)
        add_erf(draft, infiniband);
}

struct roce_frame draft_finish(struct draft *draft, const struct build_path *path, uint16_t type)
{
    const struct build_path *inner = path;
    struct build_path outer;
    uint16_t link_type = path->link_type;

    for (size_t i = 0; i < BUILD_MAX_TUNNELS && path->tunnels[i]; i++) {
        if (path->tunnels[i] != BUILD_ERSPAN3_IP && path->tunnels[i] < BUILD_IP_IN_IP)
            add_ethernet(draft, inner, type);

        bool ipv6 = path->tunnel_ipv6 || path->tunnels[i] == BUILD_SRV6 ||
                    path->tunnels[i] == BUILD_SRV6_ETHERNET;
        outer = (struct build_path){
            .carrier = ipv6 ? ROCE_CARRIER_ROCEV2_IPV6 : ROCE_CARRIER_ROCEV2_IPV4,
            .source = ipv6 ? build_host6(253) : build_host(253),
            .destination = ipv6 ? build_host6(254) : build_host(254),
            .ecn = path->tunnel_ecn[i],
            .vlan = path->tunnel_vlan,
            .pcp = path->tunnel_vlan ? 7 : 0,
        };
        type = add_tunnel(draft, path, &outer, path->tunnels[i], type);
        inner = &outer;
    }
    if (!link_type)
        link_type =
            path->carrier == ROCE_CARRIER_INFINIBAND ? ROCE_LINK_INFINIBAND : ROCE_LINK_ETHERNET;
    add_link(draft, inner, type, link_type);
    memset(append(draft, path->trailer_size), 0xA5, path->trailer_size);

    uint32_t size = (uint32_t)draft_size(draft);
    return (struct roce_frame){
        .data = draft->start,
        .time_ns = path->time_ns,
        .number = path->number,
        .captured_length = path->snap_length && path->snap_length < size ? path->snap_length : size,
        .wire_length = size,
        .link_type = link_type,
        .interface = path->interface,
    };
}

struct roce_frame build_ethernet(uint8_t *buffer, const struct build_path *path, uint16_t type,
                                 const uint8_t *payload, size_t size)
{
    struct draft draft = draft_begin(buffer);

    draft_payload(&draft, payload, size);
    return draft_finish(&draft, path, type);
}

struct roce_frame build_ip(uint8_t *buffer, const struct build_path *path, uint8_t protocol,
                           const uint8_t *payload, size_t size)
{
    struct draft draft = draft_begin(buffer);

    draft_payload(&draft, payload, size);
    return draft_finish(&draft, path, draft_ip(&draft, path, protocol));
}

struct roce_frame build_tcp(uint8_t *buffer, const struct build_path *path, uint32_t sequence,
                            const uint8_t *payload, size_t size)
{
    struct draft draft = draft_begin(buffer);

    draft_payload(&draft, payload, size);

    uint8_t *tcp = add_ports(&draft, path, 20);
    roce_put_be32(tcp + 4, sequence);
    roce_put_be32(tcp + 12, 0x5010FFFF); /* no options, ACK, a full window */
    return draft_finish(&draft, path, draft_ip(&draft, path, IPPROTO_TCP));
}
