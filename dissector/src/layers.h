/*
 * What the layers' decoders share. Each checks the length of its header once, records it in the
 * packet and ends by calling the next layer, so that its arguments never leave the registers.
 */
#ifndef ROCE_DISSECTOR_LAYERS_H
#define ROCE_DISSECTOR_LAYERS_H

#include <stddef.h>

#include "base/bytes.h"
#include "base/macros.h"
#include "dissector/packet.h"
#include "wire.h"

/* Chains of tags and extension headers stop here, which keeps every offset within 16 bits. */
#define MAX_CHAIN_OFFSET 16384

/* The parts of roce_packet.scope. */
#define SCOPE_HAS_VNI   (UINT64_C(1) << 48)
#define SCOPE_VNI_SHIFT 24
#define SCOPE_VLAN_BITS 12
#define SCOPE_VLAN_MASK UINT64_C(0xFFF)
#define SCOPE_TAGS_MASK UINT64_C(0xFFFFFF)

/* The captured bytes that are still to be decoded. */
struct span {
    const uint8_t *bytes;
    size_t size;
};

typedef void layer_decoder(const struct roce_decode_options *options, struct roce_packet *packet,
                           struct span span);

/* decode.c */
layer_decoder roce_decode_ethernet;
layer_decoder roce_decode_raw_ip;
void roce_decode_ethertype(const struct roce_decode_options *options, struct roce_packet *packet,
                           struct span span, unsigned type);

/* link.c */
layer_decoder roce_decode_other_link;
void roce_decode_other_ethertype(const struct roce_decode_options *options,
                                 struct roce_packet *packet, struct span span, unsigned type);

/* tunnel.c. These two give NULL for what is no tunnel. */
layer_decoder *roce_tunnel_of_protocol(unsigned protocol);
layer_decoder *roce_tunnel_of_port(unsigned port);
layer_decoder roce_decode_pbb;

/* Leaves the outer headers behind. `type` is an EtherType, or ETHERTYPE_BRIDGING for Ethernet. */
void roce_decode_overlay(const struct roce_decode_options *options, struct roce_packet *packet,
                         struct span span, enum roce_wrapper wrapper, unsigned type);

/* mirror.c */
layer_decoder roce_decode_gre;
layer_decoder roce_decode_tzsp;

/* mpls.c */
layer_decoder roce_decode_mpls;

/* infiniband.c */
layer_decoder roce_decode_lrh;
layer_decoder roce_decode_rocev1;

/* `length` runs from the BTH through the ICRC, on the wire; the span is no longer. */
typedef void transport_decoder(const struct roce_decode_options *options,
                               struct roce_packet *packet, struct span span, uint32_t length);

/* transport.c. roce_read_bth() takes the BTH's values alone, if it was captured. */
transport_decoder roce_decode_transport;
void roce_read_bth(struct roce_packet *packet, struct span span);

/* unusual_udp.c: for a packet on a RoCE port that may be no plain RoCEv2, and on any other port. */
transport_decoder roce_decode_unusual_roce;
transport_decoder roce_decode_other_port;

/* sflow/sflow.c. False, with the packet as it was, if this UDP payload is no sFlow. */
bool roce_decode_sflow(struct roce_packet *packet, struct span span, uint32_t length);

static inline struct span skip(struct span span, size_t size)
{
    return (struct span){span.bytes + size, span.size - size};
}

static inline uint32_t offset_of(const struct roce_packet *packet, struct span span)
{
    return (uint32_t)(span.bytes - packet->frame.data);
}

static inline void mark_header(struct roce_packet *packet, enum roce_header header,
                               struct span span)
{
    packet->headers |= 1U << header;
    packet->offsets[header] = (uint16_t)offset_of(packet, span);
}

/* Takes the length that a header states: drops what follows it, and notes if bytes are missing. */
static inline struct span bound(struct roce_packet *packet, struct span span, uint32_t length)
{
    packet->length += length;
    packet->flags |= (span.size < length) * ROCE_PACKET_CUT;
    span.size = ROCE_MIN(span.size, length);
    packet->captured_end = offset_of(packet, span) + (uint32_t)span.size;
    return span;
}

/* The bytes from the span on as the capture recorded them, for what states no length itself. */
static inline uint32_t recorded_length(const struct roce_packet *packet, struct span span)
{
    const struct roce_frame *frame = &packet->frame;

    return ROCE_MAX(frame->wire_length, frame->captured_length) - offset_of(packet, span);
}

static inline void set_fault(struct roce_packet *packet, enum roce_fault fault)
{
    if (packet->fault == ROCE_FAULT_NONE)
        packet->fault = (uint8_t)fault;
    packet->flags |= ROCE_PACKET_MALFORMED;
}

static inline void stop_as(struct roce_packet *packet, enum roce_other other, unsigned number)
{
    packet->other = (uint8_t)other;
    packet->other_number = (uint16_t)number;
}

/* Ends the decoding of a frame that states no length of its own. */
static inline void stop_at(struct roce_packet *packet, struct span span, enum roce_other other,
                           unsigned number)
{
    stop_as(packet, other, number);
    packet->length += recorded_length(packet, span);
    packet->captured_end = offset_of(packet, span) + (uint32_t)span.size;
}

/* Tunnels and RDMA put entropy in the source port, so only a reply is named by its source. */
static inline void stop_at_udp(struct roce_packet *packet)
{
    bool reply =
        packet->source_port < PORT_FIRST_EPHEMERAL && packet->dest_port >= PORT_FIRST_EPHEMERAL;

    stop_as(packet, ROCE_OTHER_UDP, reply ? packet->source_port : packet->dest_port);
}

static inline void stop_cut(struct roce_packet *packet)
{
    packet->other = ROCE_OTHER_UNREADABLE;
    packet->flags |= ROCE_PACKET_CUT;
}

static inline void stop_malformed(struct roce_packet *packet, enum roce_fault fault)
{
    packet->other = ROCE_OTHER_UNREADABLE;
    set_fault(packet, fault);
}

/* False, with the packet marked as cut, if the span lacks a header of this size. */
static inline bool need(struct roce_packet *packet, struct span span, size_t size)
{
    if (ROCE_LIKELY(span.size >= size))
        return true;
    stop_cut(packet);
    return false;
}

/* False, with the packet marked as too deep, if a chain of headers may not go on. */
static inline bool may_chain(struct roce_packet *packet, struct span span)
{
    if (ROCE_LIKELY(offset_of(packet, span) < MAX_CHAIN_OFFSET))
        return true;
    packet->other = ROCE_OTHER_TOO_DEEP;
    return false;
}

static inline bool is_vlan_tag(unsigned type)
{
    return type == ETHERTYPE_VLAN || type == ETHERTYPE_SERVICE_VLAN || type == ETHERTYPE_OLD_QINQ;
}

static inline bool is_mpls(unsigned type)
{
    return type == ETHERTYPE_MPLS || type == ETHERTYPE_MPLS_MULTICAST;
}

/* Forgets the outer headers. False if the tunnel lies too deep. */
static inline bool enter_tunnel(struct roce_packet *packet, enum roce_wrapper wrapper,
                                uint64_t scope)
{
    if (ROCE_UNLIKELY(packet->tunnel_depth == ROCE_MAX_TUNNEL_DEPTH)) {
        packet->other = ROCE_OTHER_TOO_DEEP;
        return false;
    }
    packet->tunnel_depth++;
    packet->wrappers |= 1U << wrapper;
    packet->scope = scope;
    packet->flags &= ROCE_PACKET_MIRROR_SEQUENCE;
    packet->source = packet->destination = (struct roce_address){{0}};
    packet->headers = packet->length = 0;
    packet->source_port = packet->dest_port = packet->ip_id = 0;
    packet->traffic_class = packet->hop_limit = packet->pcp = 0;
    return true;
}

/* One store, because a wide load of what narrow stores have just written stalls the processor. */
static inline void set_ipv4_address(struct roce_address *address, const uint8_t *bytes)
{
    uint32_t word;

    memcpy(&word, bytes, sizeof word);
    uint32_t mapped __attribute__((vector_size(16))) = {0, 0, htobe32(0xFFFF), word};
    memcpy(address, &mapped, sizeof *address);
}

static inline struct roce_address lid_address(uint16_t lid)
{
    return (struct roce_address){{[0] = 1, [14] = (uint8_t)(lid >> 8), [15] = (uint8_t)lid}};
}

/* An IPv6 header and a GRH are laid out alike. */
static inline void read_ipv6_or_grh(struct roce_packet *packet, const uint8_t *header)
{
    packet->flags |= ROCE_PACKET_HAS_CLASS;
    packet->traffic_class = (uint8_t)(roce_be16(header) >> 4);
    packet->hop_limit = header[7];
    memcpy(&packet->source, header + 8, sizeof packet->source);
    memcpy(&packet->destination, header + 24, sizeof packet->destination);
}

#endif
