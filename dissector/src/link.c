/* Link layers other than Ethernet, and what Ethernet carries other than IP. */
#include "layers.h"

#define ETHERNET_MIN_LENGTH 60
#define MAC_SIZE            6

#define MAC_CONTROL_PAUSE 0x0001
#define MAC_CONTROL_PFC   0x0101

#define ARISTA_TIMESTAMP 1

#define MACSEC_SIZE      8 /* without the channel's id, and with the next EtherType */
#define MACSEC_SCI_SIZE  8
#define MACSEC_ICV_SIZE  16
#define MACSEC_HAS_SCI   0x20
#define MACSEC_ENCRYPTED 0x08

#define ERF_SIZE           16
#define ERF_EXTENSION_SIZE 8
#define ERF_MORE           0x80
#define ERF_ETHERNET_PAD   2

enum erf_type {
    ERF_ETHERNET = 2,
    ERF_COLOR_ETHERNET = 11,
    ERF_DSM_COLOR_ETHERNET = 16,
    ERF_COLOR_HASH_ETHERNET = 20,
    ERF_INFINIBAND = 21,
    ERF_IPV4 = 22,
    ERF_IPV6 = 23,
    ERF_INFINIBAND_LINK = 25,
};

/* Where the two versions of Linux's cooked header keep their fields. */
struct cooked_layout {
    uint8_t size;
    uint8_t protocol;
    uint8_t address_length; /* its low byte */
    uint8_t address;
};

static const struct cooked_layout *cooked_layout(unsigned link_type)
{
    static const struct cooked_layout version1 = {16, 14, 5, 6};
    static const struct cooked_layout version2 = {20, 0, 11, 12};

    if (link_type == ROCE_LINK_LINUX_SLL)
        return &version1;
    return link_type == ROCE_LINK_LINUX_SLL2 ? &version2 : NULL;
}

/*
 * A tag stands in front of another EtherType. Each reader of one returns its size, that EtherType
 * included, or 0 to stop.
 */
typedef size_t tag_reader(struct roce_packet *packet, struct span span);

static size_t read_vlan(struct roce_packet *packet, struct span span)
{
    if (!need(packet, span, VLAN_SIZE))
        return 0;

    unsigned tag = roce_be16(span.bytes);
    if (packet->flags & ROCE_PACKET_TAGGED) {
        packet->wrappers |= 1 << ROCE_WRAPPER_QINQ;
    } else {
        packet->wrappers |= 1 << ROCE_WRAPPER_VLAN;
        packet->flags |= ROCE_PACKET_TAGGED;
        packet->pcp = (uint8_t)(tag >> 13);
    }
    packet->scope = (packet->scope & ~SCOPE_TAGS_MASK) |
                    (packet->scope & SCOPE_VLAN_MASK) << SCOPE_VLAN_BITS | (tag & SCOPE_VLAN_MASK);
    packet->length += VLAN_SIZE;
    mark_header(packet, ROCE_HEADER_VLAN, span);
    return VLAN_SIZE;
}

/* The switch adds this header to its copy, so it is no part of the frame's length. */
static size_t read_arista(struct roce_packet *packet, struct span span)
{
    if (!need(packet, span, 4))
        return 0;

    unsigned format = span.bytes[3] >> 4;
    if (roce_be16(span.bytes) != ARISTA_TIMESTAMP || (format != 1 && format != 2)) {
        stop_at(packet, span, ROCE_OTHER_ETHERNET, ETHERTYPE_ARISTA);
        return 0;
    }

    size_t seconds_size = format == 1 ? 4 : 2;
    size_t size = 4 + seconds_size + 4 + 2; /* subtype and version, the time, the EtherType */
    packet->wrappers |= 1 << ROCE_WRAPPER_ARISTA;
    return need(packet, span, size) ? size : 0;
}

/* For the tags that say nothing of use to the analysis. */
static size_t pass_over(struct roce_packet *packet, struct span span, enum roce_wrapper wrapper,
                        size_t size)
{
    if (!need(packet, span, size))
        return 0;
    packet->wrappers |= 1U << wrapper;
    packet->length += (uint32_t)size;
    return size;
}

static size_t read_vn_tag(struct roce_packet *packet, struct span span)
{
    return pass_over(packet, span, ROCE_WRAPPER_VN_TAG, 6);
}

static size_t read_e_tag(struct roce_packet *packet, struct span span)
{
    return pass_over(packet, span, ROCE_WRAPPER_E_TAG, 8);
}

static size_t read_cisco_metadata(struct roce_packet *packet, struct span span)
{
    return pass_over(packet, span, ROCE_WRAPPER_CISCO_METADATA, 8);
}

static size_t read_macsec(struct roce_packet *packet, struct span span)
{
    if (!need(packet, span, 1))
        return 0;
    if (span.bytes[0] & MACSEC_ENCRYPTED) {
        stop_at(packet, span, ROCE_OTHER_MACSEC, 0);
        return 0;
    }
    packet->length += MACSEC_ICV_SIZE;
    return pass_over(packet, span, ROCE_WRAPPER_MACSEC,
                     MACSEC_SIZE + (span.bytes[0] & MACSEC_HAS_SCI ? MACSEC_SCI_SIZE : 0));
}

static tag_reader *reader_of(unsigned type)
{
    static const struct {
        uint16_t type;
        tag_reader *read;
    } tags[] = {
        {ETHERTYPE_ARISTA, read_arista},
        {ETHERTYPE_VN_TAG, read_vn_tag},
        {ETHERTYPE_E_TAG, read_e_tag},
        {ETHERTYPE_MACSEC, read_macsec},
        {ETHERTYPE_CISCO_METADATA, read_cisco_metadata},
    };

    if (is_vlan_tag(type))
        return read_vlan;
    for (size_t i = 0; i < ROCE_COUNT(tags); i++) {
        if (tags[i].type == type)
            return tags[i].read;
    }
    return NULL;
}

static void decode_mac_control(struct roce_packet *packet, struct span span)
{
    if (!need(packet, span, 2))
        return;

    unsigned opcode = roce_be16(span.bytes);
    if (opcode != MAC_CONTROL_PAUSE && opcode != MAC_CONTROL_PFC) {
        stop_at(packet, span, ROCE_OTHER_ETHERNET, ETHERTYPE_MAC_CONTROL);
        return;
    }

    bool pfc = opcode == MAC_CONTROL_PFC;
    uint32_t size = pfc ? PFC_SIZE : PAUSE_SIZE;
    if (!need(packet, span, size))
        return;
    mark_header(packet, pfc ? ROCE_HEADER_PFC : ROCE_HEADER_PAUSE, span);
    bound(packet, span, size);
    packet->length = ROCE_MAX(packet->length, ETHERNET_MIN_LENGTH);
    packet->kind = ROCE_KIND_PAUSE;
}

void roce_decode_other_ethertype(const struct roce_decode_options *options,
                                 struct roce_packet *packet, struct span span, unsigned type)
{
    for (tag_reader *read = reader_of(type); read; read = reader_of(type)) {
        if (!may_chain(packet, span))
            return;

        size_t size = read(packet, span);
        if (size == 0)
            return;
        type = roce_be16(span.bytes + size - 2);
        span = skip(span, size);
    }

    switch (type) {
    case ETHERTYPE_IPV4:
    case ETHERTYPE_IPV6:
        roce_decode_ethertype(options, packet, span, type);
        break;
    case ETHERTYPE_ROCE:
        roce_decode_rocev1(options, packet, span);
        break;
    case ETHERTYPE_MPLS:
    case ETHERTYPE_MPLS_MULTICAST:
        roce_decode_mpls(options, packet, span);
        break;
    case ETHERTYPE_PBB:
        roce_decode_pbb(options, packet, span);
        break;
    case ETHERTYPE_MAC_CONTROL:
        decode_mac_control(packet, span);
        break;
    case ETHERTYPE_LLDP:
        packet->kind = ROCE_KIND_LLDP;
        mark_header(packet, ROCE_HEADER_LLDP, span);
        stop_at(packet, span, ROCE_OTHER_LLDP, 0);
        break;
    case ETHERTYPE_ARP:
        stop_at(packet, span, ROCE_OTHER_ARP, 0);
        break;
    default:
        stop_at(packet, span, ROCE_OTHER_ETHERNET, type < ETHERTYPE_LEAST ? 0 : type);
    }
}

static void decode_cooked(const struct roce_decode_options *options, struct roce_packet *packet,
                          struct span span)
{
    const struct cooked_layout *layout = cooked_layout(packet->frame.link_type);

    if (!need(packet, span, layout->size))
        return;
    /* On the wire, an Ethernet header stood where the cooked one is. */
    packet->length = span.bytes[layout->address_length] == MAC_SIZE ? ETHERNET_SIZE : 0;
    roce_decode_ethertype(options, packet, skip(span, layout->size),
                          roce_be16(span.bytes + layout->protocol));
}

/* A record is padded beyond the wire length that its header gives. */
static struct span erf_packet(struct span span, size_t wire_length)
{
    span.size = ROCE_MIN(span.size, wire_length);
    return span;
}

static void decode_erf(const struct roce_decode_options *options, struct roce_packet *packet,
                       struct span span)
{
    if (!need(packet, span, ERF_SIZE))
        return;

    unsigned type = span.bytes[8] & ~ERF_MORE;
    bool more = span.bytes[8] & ERF_MORE;
    size_t wire_length = roce_be16(span.bytes + 14);
    for (span = skip(span, ERF_SIZE); more; span = skip(span, ERF_EXTENSION_SIZE)) {
        if (!may_chain(packet, span) || !need(packet, span, ERF_EXTENSION_SIZE))
            return;
        more = span.bytes[0] & ERF_MORE;
    }

    switch (type) {
    case ERF_INFINIBAND:
        roce_decode_lrh(options, packet, erf_packet(span, wire_length));
        break;
    case ERF_ETHERNET:
    case ERF_COLOR_ETHERNET:
    case ERF_DSM_COLOR_ETHERNET:
    case ERF_COLOR_HASH_ETHERNET:
        if (need(packet, span, ERF_ETHERNET_PAD))
            roce_decode_ethernet(options, packet,
                                 erf_packet(skip(span, ERF_ETHERNET_PAD), wire_length));
        break;
    case ERF_IPV4:
    case ERF_IPV6:
        roce_decode_raw_ip(options, packet, erf_packet(span, wire_length));
        break;
    case ERF_INFINIBAND_LINK:
        stop_at(packet, span, ROCE_OTHER_INFINIBAND, 0);
        break;
    default:
        stop_at(packet, span, ROCE_OTHER_LINK_TYPE, ROCE_LINK_ERF);
    }
}

void roce_decode_other_link(const struct roce_decode_options *options, struct roce_packet *packet,
                            struct span span)
{
    switch (packet->frame.link_type) {
    case ROCE_LINK_LINUX_SLL:
    case ROCE_LINK_LINUX_SLL2:
        decode_cooked(options, packet, span);
        break;
    case ROCE_LINK_RAW_IP:
    case ROCE_LINK_IPV4:
    case ROCE_LINK_IPV6:
        roce_decode_raw_ip(options, packet, span);
        break;
    case ROCE_LINK_ERF:
        decode_erf(options, packet, span);
        break;
    case ROCE_LINK_INFINIBAND:
        roce_decode_lrh(options, packet, span);
        break;
    default:
        stop_at(packet, span, ROCE_OTHER_LINK_TYPE, packet->frame.link_type);
    }
}

uint64_t roce_source_mac(const struct roce_packet *packet)
{
    if (roce_has_header(packet, ROCE_HEADER_ETHERNET))
        return roce_be48(roce_header(packet, ROCE_HEADER_ETHERNET) + MAC_SIZE);

    const struct roce_frame *frame = &packet->frame;
    const struct cooked_layout *layout = cooked_layout(frame->link_type);
    if (!layout || packet->tunnel_depth > 0 || frame->captured_length < layout->size ||
        frame->data[layout->address_length] != MAC_SIZE)
        return 0;
    return roce_be48(frame->data + layout->address);
}

uint64_t roce_dest_mac(const struct roce_packet *packet)
{
    if (!roce_has_header(packet, ROCE_HEADER_ETHERNET))
        return 0;
    return roce_be48(roce_header(packet, ROCE_HEADER_ETHERNET));
}
