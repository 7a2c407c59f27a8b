/*
 * MPLS. Only the two ends of a path know what follows its labels, so an observer has to tell by
 * looking. The usual test, the first four bits, mistakes one MAC address in eight for IP.
 */
#include "layers.h"

#define LABEL_SIZE        4
#define BOTTOM_OF_STACK   0x01
#define CONTROL_WORD_SIZE 4

/* Enough to see a control word, Ethernet, two tags and an IP version; no UDP packet has less. */
#define TELLING_SIZE 28

static bool has_ipv4_checksum(struct span span)
{
    size_t size = (size_t)(span.bytes[0] & 0x0F) * 4;
    uint32_t sum = 0;

    if (span.bytes[0] >> 4 != 4 || size < IPV4_SIZE || size > span.size)
        return false;
    for (size_t at = 0; at < size; at += 2)
        sum += roce_be16(span.bytes + at);
    return sum % 0xFFFF == 0;
}

/* A frame whose EtherType, after up to two tags, agrees with the version that follows it. */
static bool is_ethernet(const uint8_t *frame)
{
    const uint8_t *next = frame + ETHERNET_SIZE;

    for (int tags = 0; tags < 2 && is_vlan_tag(roce_be16(next - 2)); tags++)
        next += VLAN_SIZE;

    unsigned type = roce_be16(next - 2);
    if (type == ETHERTYPE_IPV4)
        return next[0] >> 4 == 4;
    return (type == ETHERTYPE_IPV6 || type == ETHERTYPE_ROCE) && next[0] >> 4 == 6;
}

/* The EtherType of what follows the labels, or 0. Moves the span past a control word. */
static unsigned recognise(struct span *span)
{
    const uint8_t *bytes = span->bytes;

    if (has_ipv4_checksum(*span))
        return ETHERTYPE_IPV4;
    if (is_ethernet(bytes))
        return ETHERTYPE_BRIDGING;
    if (bytes[0] >> 4 == 0 && is_ethernet(bytes + CONTROL_WORD_SIZE)) {
        *span = skip(*span, CONTROL_WORD_SIZE);
        return ETHERTYPE_BRIDGING;
    }
    if (bytes[0] >> 4 == 6)
        return ETHERTYPE_IPV6;
    /* A capture on the sender lacks the checksum. As a MAC address this would be a multicast. */
    return bytes[0] == 0x45 ? ETHERTYPE_IPV4 : 0;
}

void roce_decode_mpls(const struct roce_decode_options *options, struct roce_packet *packet,
                      struct span span)
{
    packet->wrappers |= 1U << ROCE_WRAPPER_MPLS;
    for (bool last = false; !last; span = skip(span, LABEL_SIZE)) {
        if (!may_chain(packet, span) || !need(packet, span, LABEL_SIZE))
            return;
        last = span.bytes[2] & BOTTOM_OF_STACK;
        packet->length += LABEL_SIZE;
    }
    if (!need(packet, span, TELLING_SIZE))
        return;

    unsigned type = recognise(&span);
    if (type == ETHERTYPE_BRIDGING)
        roce_decode_overlay(options, packet, span, ROCE_WRAPPER_MPLS, type);
    else if (type)
        roce_decode_ethertype(options, packet, span, type);
    else
        stop_at(packet, span, ROCE_OTHER_ETHERNET, ETHERTYPE_MPLS);
}
