#include "dissector/identity.h"

#include "base/bytes.h"

#define ETHERNET_SIZE 14
#define VLAN_SIZE     4
#define ARP_SIZE      28
#define ICMP_SIZE     8

static bool copy_bytes(const struct roce_packet *packet, uint32_t offset, void *to, uint32_t size)
{
    if (offset + size > packet->frame.captured_length)
        return false;
    memcpy(to, packet->frame.data + offset, size);
    return true;
}

static bool identify_arp(const struct roce_packet *packet, struct roce_identity *identity)
{
    if (roce_has_header(packet, ROCE_HEADER_VLAN))
        return copy_bytes(packet, packet->offsets[ROCE_HEADER_VLAN] + VLAN_SIZE, identity,
                          ARP_SIZE);
    return roce_has_header(packet, ROCE_HEADER_ETHERNET) &&
           copy_bytes(packet, packet->offsets[ROCE_HEADER_ETHERNET] + ETHERNET_SIZE, identity,
                      ARP_SIZE);
}

/* Checksums stay out: a capture on the sender has them before the adapter fills them in. */
static bool identify_other(const struct roce_packet *packet, struct roce_identity *identity,
                           bool *is_weak)
{
    bool is_ipv4 = roce_has_header(packet, ROCE_HEADER_IPV4);
    uint32_t *words = identity->words;

    *is_weak = packet->ip_id == 0;
    if (packet->other == ROCE_OTHER_ARP)
        return identify_arp(packet, identity);
    if (!is_ipv4 && !roce_has_header(packet, ROCE_HEADER_IPV6))
        return false;

    enum roce_header header = is_ipv4 ? ROCE_HEADER_IPV4 : ROCE_HEADER_IPV6;
    const uint8_t *ip = roce_header(packet, header);
    words[0] = (uint32_t)packet->ip_id << 16 | roce_be16(ip + (is_ipv4 ? 2 : 4));
    words[1] = (uint32_t)packet->source_port << 16 | packet->dest_port;
    if (packet->kind == ROCE_KIND_TCP) {
        *is_weak = false;
        memcpy(&words[2], roce_header(packet, ROCE_HEADER_TCP) + 4, 2 * sizeof *words);
    } else if (packet->other == ROCE_OTHER_ICMP) {
        copy_bytes(packet, packet->offsets[header] + (is_ipv4 ? 20 : 40), &words[2], ICMP_SIZE);
    }
    return true;
}

bool roce_identify(const struct roce_packet *packet, struct roce_identity *identity, bool *is_weak)
{
    *identity = (struct roce_identity){packet->source, packet->destination, {0}};
    *is_weak = false;
    if (packet->kind != ROCE_KIND_TRANSPORT)
        return identify_other(packet, identity, is_weak);
    identity->words[0] = (uint32_t)packet->opcode << 24 | packet->dest_qp;
    identity->words[1] = packet->psn;
    identity->words[2] = packet->payload_length;
    identity->words[3] = packet->ip_id;
    return packet->ip_id || !(roce_opcodes[packet->opcode].traits & ROCE_OP_CNP);
}
