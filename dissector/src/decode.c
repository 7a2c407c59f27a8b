/* The common path: Ethernet, IP, UDP and TCP. */
#include <netinet/in.h>

#include "layers.h"
#include "layout.h"

#define IPV4_MORE_FRAGMENTS  0x2000
#define IPV4_FRAGMENT_OFFSET 0x1FFF
#define IPV6_MORE_FRAGMENTS  0x0001
#define IPV6_FRAGMENT_OFFSET 0xFFF8
#define IPV6_EXTENSION_UNIT  8
#define IPV6_SEGMENT_ROUTING 4

static bool is_roce_port(const struct roce_decode_options *options, uint16_t port)
{
    if (ROCE_LIKELY(port == ROCE_UDP_PORT))
        return true;
    for (size_t i = 0; i < options->extra_port_count && i < ROCE_MAX_EXTRA_PORTS; i++) {
        if (options->extra_ports[i] == port)
            return true;
    }
    return false;
}

static inline void read_ports(struct roce_packet *packet, const uint8_t *header)
{
    packet->source_port = roce_be16(header);
    packet->dest_port = roce_be16(header + 2);
}

/* Here and below, `length` is what IP says that its payload has on the wire. */
static inline bool ip_payload_holds(struct roce_packet *packet, struct span span, uint32_t length,
                                    size_t size)
{
    if (ROCE_LIKELY(length >= size))
        return need(packet, span, size);
    stop_malformed(packet, ROCE_FAULT_IP_LENGTH);
    return false;
}

ROCE_INLINE void decode_udp(const struct roce_decode_options *options, struct roce_packet *packet,
                            struct span span, uint32_t length, enum roce_carrier carrier)
{
    if (!ip_payload_holds(packet, span, length, UDP_SIZE))
        return;
    mark_header(packet, ROCE_HEADER_UDP, span);
    read_ports(packet, span.bytes);

    struct span payload = skip(span, UDP_SIZE);
    if (is_roce_port(options, packet->dest_port)) {
        packet->carrier = (uint8_t)carrier;
        if (ROCE_LIKELY(roce_be16(span.bytes + 4) == length && payload.size > 0 &&
                        payload.bytes[0] < OPCODES_MRC))
            roce_decode_transport(options, packet, payload, length - UDP_SIZE);
        else
            roce_decode_unusual_roce(options, packet, payload, length - UDP_SIZE);
        return;
    }

    layer_decoder *tunnel = roce_tunnel_of_port(packet->dest_port);
    if (tunnel)
        tunnel(options, packet, payload);
    else
        roce_decode_other_port(options, packet, payload, length - UDP_SIZE);
}

static void decode_tcp(const struct roce_decode_options *options, struct roce_packet *packet,
                       struct span span, uint32_t length)
{
    if (!ip_payload_holds(packet, span, length, TCP_SIZE))
        return;
    mark_header(packet, ROCE_HEADER_TCP, span);
    read_ports(packet, span.bytes);

    uint32_t header_size = (span.bytes[12] >> 4) * 4U;
    if (header_size < TCP_SIZE || header_size > length) {
        stop_malformed(packet, ROCE_FAULT_TCP_HEADER_LENGTH);
        return;
    }
    packet->kind = ROCE_KIND_TCP;
    stop_as(packet, ROCE_OTHER_TCP, ROCE_MIN(packet->source_port, packet->dest_port));
    packet->flags |= options->skip_crc * ROCE_PACKET_SKIP_CRC;
    packet->payload_offset = (uint16_t)(offset_of(packet, span) + header_size);
    packet->payload_length = length - header_size;
}

static void decode_other_protocol(const struct roce_decode_options *options,
                                  struct roce_packet *packet, struct span span, unsigned protocol)
{
    layer_decoder *tunnel = roce_tunnel_of_protocol(protocol);

    if (tunnel)
        tunnel(options, packet, span);
    else if (protocol == IPPROTO_ICMP || protocol == IPPROTO_ICMPV6)
        packet->other = ROCE_OTHER_ICMP;
    else if (protocol == IPPROTO_ESP)
        packet->other = ROCE_OTHER_ESP;
    else
        stop_as(packet, ROCE_OTHER_IP, protocol);
}

ROCE_INLINE void decode_ip_payload(const struct roce_decode_options *options,
                                   struct roce_packet *packet, struct span span, uint32_t length,
                                   unsigned protocol, enum roce_carrier carrier)
{
    if (ROCE_LIKELY(protocol == IPPROTO_UDP))
        decode_udp(options, packet, span, length, carrier);
    else if (protocol == IPPROTO_TCP)
        decode_tcp(options, packet, span, length);
    else
        decode_other_protocol(options, packet, span, protocol);
}

/*
 * RoCE is never fragmented, but a full-sized frame in a tunnel often is. The first fragment holds
 * the headers, and counts as a cut frame.
 */
static void decode_fragment(const struct roce_decode_options *options, struct roce_packet *packet,
                            struct span span, unsigned protocol, bool first)
{
    layer_decoder *tunnel = first ? roce_tunnel_of_protocol(protocol) : NULL;

    if (first && protocol == IPPROTO_UDP && span.size >= UDP_SIZE) {
        tunnel = roce_tunnel_of_port(roce_be16(span.bytes + 2));
        if (tunnel)
            read_ports(packet, span.bytes);
        span = skip(span, UDP_SIZE);
    }
    if (tunnel)
        tunnel(options, packet, span);
    else
        packet->other = ROCE_OTHER_FRAGMENT;
}

/* Segments captured before the adapter splits them (TSO) may leave their IP length at 0. */
static inline uint32_t ip_length(const struct roce_packet *packet, struct span span,
                                 uint32_t stated, unsigned protocol)
{
    if (ROCE_UNLIKELY(stated == 0) && protocol == IPPROTO_TCP)
        return recorded_length(packet, span);
    return stated;
}

ROCE_INLINE void decode_ipv4(const struct roce_decode_options *options, struct roce_packet *packet,
                             struct span span)
{
    if (!need(packet, span, IPV4_SIZE))
        return;

    const uint8_t *ip = span.bytes;
    unsigned protocol = ip[9];
    uint32_t header_size = IPV4_SIZE;
    uint32_t length = ip_length(packet, span, roce_be16(ip + 2), protocol);
    if (ROCE_UNLIKELY(ip[0] != 0x45 || length < IPV4_SIZE)) {
        header_size = (ip[0] & 0x0F) * 4U;
        if (ip[0] >> 4 != 4)
            stop_malformed(packet, ROCE_FAULT_IP_VERSION);
        else if (header_size < IPV4_SIZE)
            stop_malformed(packet, ROCE_FAULT_IP_HEADER_LENGTH);
        else if (length < header_size)
            stop_malformed(packet, ROCE_FAULT_IP_LENGTH);
        if (packet->fault || !need(packet, span, header_size))
            return;
    }

    mark_header(packet, ROCE_HEADER_IPV4, span);
    packet->flags |= ROCE_PACKET_HAS_CLASS;
    span = skip(bound(packet, span, length), header_size);
    packet->traffic_class = ip[1];
    packet->ip_id = roce_be16(ip + 4);
    packet->hop_limit = ip[8];
    set_ipv4_address(&packet->source, ip + 12);
    set_ipv4_address(&packet->destination, ip + 16);

    unsigned fragment = roce_be16(ip + 6) & (IPV4_MORE_FRAGMENTS | IPV4_FRAGMENT_OFFSET);
    if (ROCE_UNLIKELY(fragment))
        decode_fragment(options, packet, span, protocol, fragment == IPV4_MORE_FRAGMENTS);
    else
        decode_ip_payload(options, packet, span, length - header_size, protocol,
                          ROCE_CARRIER_ROCEV2_IPV4);
}

static bool is_ipv6_extension(unsigned protocol)
{
    return protocol == IPPROTO_HOPOPTS || protocol == IPPROTO_ROUTING ||
           protocol == IPPROTO_FRAGMENT || protocol == IPPROTO_AH || protocol == IPPROTO_DSTOPTS;
}

static uint32_t ipv6_extension_size(unsigned protocol, const uint8_t *header)
{
    if (protocol == IPPROTO_FRAGMENT)
        return IPV6_EXTENSION_UNIT;
    if (protocol == IPPROTO_AH)
        return (header[1] + 2U) * 4;
    return (header[1] + 1U) * IPV6_EXTENSION_UNIT;
}

/* On its way, a packet is addressed to the next segment. The list starts with the last. */
static void read_routing(struct roce_packet *packet, const uint8_t *header, uint32_t size)
{
    if (header[2] != IPV6_SEGMENT_ROUTING)
        return;
    packet->wrappers |= 1U << ROCE_WRAPPER_SRV6;
    if (header[3] > 0 && size >= IPV6_EXTENSION_UNIT + sizeof packet->destination)
        memcpy(&packet->destination, header + IPV6_EXTENSION_UNIT, sizeof packet->destination);
}

static void decode_ipv6(const struct roce_decode_options *options, struct roce_packet *packet,
                        struct span span)
{
    if (!need(packet, span, IPV6_SIZE))
        return;

    const uint8_t *ip = span.bytes;
    if (ROCE_UNLIKELY(ip[0] >> 4 != 6)) {
        stop_malformed(packet, ROCE_FAULT_IP_VERSION);
        return;
    }
    mark_header(packet, ROCE_HEADER_IPV6, span);
    read_ipv6_or_grh(packet, ip);

    unsigned protocol = ip[6];
    uint32_t length = ip_length(packet, skip(span, IPV6_SIZE), roce_be16(ip + 4), protocol);
    span = skip(bound(packet, span, IPV6_SIZE + length), IPV6_SIZE);

    while (ROCE_UNLIKELY(protocol != IPPROTO_UDP && is_ipv6_extension(protocol))) {
        if (!may_chain(packet, span) ||
            !ip_payload_holds(packet, span, length, IPV6_EXTENSION_UNIT))
            return;

        uint32_t size = ipv6_extension_size(protocol, span.bytes);
        if (!ip_payload_holds(packet, span, length, size))
            return;

        if (protocol == IPPROTO_ROUTING)
            read_routing(packet, span.bytes, size);

        unsigned fragment = protocol == IPPROTO_FRAGMENT ? roce_be16(span.bytes + 2) : 0;
        protocol = span.bytes[0];
        span = skip(span, size);
        length -= size;
        if (fragment & (IPV6_FRAGMENT_OFFSET | IPV6_MORE_FRAGMENTS)) {
            decode_fragment(options, packet, span, protocol, !(fragment & IPV6_FRAGMENT_OFFSET));
            return;
        }
    }
    decode_ip_payload(options, packet, span, length, protocol, ROCE_CARRIER_ROCEV2_IPV6);
}

void roce_decode_raw_ip(const struct roce_decode_options *options, struct roce_packet *packet,
                        struct span span)
{
    bool ipv6 = span.size > 0 && span.bytes[0] >> 4 == 6;

    roce_decode_ethertype(options, packet, span, ipv6 ? ETHERTYPE_IPV6 : ETHERTYPE_IPV4);
}

ROCE_INLINE void decode_ethertype(const struct roce_decode_options *options,
                                  struct roce_packet *packet, struct span span, unsigned type)
{
    if (ROCE_LIKELY(type == ETHERTYPE_IPV4))
        decode_ipv4(options, packet, span);
    else if (type == ETHERTYPE_IPV6)
        decode_ipv6(options, packet, span);
    else
        roce_decode_other_ethertype(options, packet, span, type);
}

ROCE_INLINE void decode_ethernet(const struct roce_decode_options *options,
                                 struct roce_packet *packet, struct span span)
{
    if (!need(packet, span, ETHERNET_SIZE))
        return;
    mark_header(packet, ROCE_HEADER_ETHERNET, span);
    packet->length = ETHERNET_SIZE;
    decode_ethertype(options, packet, skip(span, ETHERNET_SIZE), roce_be16(span.bytes + 12));
}

/* Other files call these two. roce_decode() has them inlined, where all offsets are constants. */
void roce_decode_ethertype(const struct roce_decode_options *options,
                           struct roce_packet *restrict packet, struct span span, unsigned type)
{
    decode_ethertype(options, packet, span, type);
}

void roce_decode_ethernet(const struct roce_decode_options *options,
                          struct roce_packet *restrict packet, struct span span)
{
    decode_ethernet(options, packet, span);
}

/* In pieces, because compilers clear longer blocks with `rep stos`, which is slow to start. */
static inline void clear_values(struct roce_packet *packet)
{
    enum {
        START = offsetof(struct roce_packet, source),
        END = offsetof(struct roce_packet, offsets),
        PIECE = 48,
    };
    uint8_t *bytes = (uint8_t *)packet;

#pragma GCC unroll 8
    for (size_t at = START; at < END; at += PIECE)
        memset(bytes + at, 0, ROCE_MIN(PIECE, END - at));
}

/* Member by member: the source has just stored them so, and a wider load would stall on that. */
static inline void copy_frame(struct roce_frame *to, const volatile struct roce_frame *from)
{
    to->data = from->data;
    to->time_ns = from->time_ns;
    to->number = from->number;
    to->captured_length = from->captured_length;
    to->wire_length = from->wire_length;
    to->link_type = from->link_type;
    to->interface = from->interface;
}

void roce_decode(const struct roce_decode_options *options, const struct roce_frame *frame,
                 struct roce_packet *restrict packet)
{
    clear_values(packet);
    copy_frame(&packet->frame, frame);

    struct span span = {packet->frame.data, packet->frame.captured_length};
    if (ROCE_LIKELY(packet->frame.link_type == ROCE_LINK_ETHERNET))
        decode_ethernet(options, packet, span);
    else
        roce_decode_other_link(options, packet, span);
}
