#include "wire.h"

#include <isa-l/crc.h>
#include <stdlib.h>

#include "base/bytes.h"
#include "base/macros.h"
#include "seeded/random.h"

enum {
    ETHERNET_SIZE = 14,
    IP_SIZE = 20,
    IPV6_SIZE = 40,
    UDP_SIZE = 8,
    BTH_SIZE = 12,
    RETH_SIZE = 16,
    AETH_SIZE = 4,
    ICRC_SIZE = 4,
    CNP_RESERVED_SIZE = 16,
    MIRROR_SIZE = ETHERNET_SIZE + IP_SIZE + 8 + 8, /* GRE with a sequence number, ERSPAN II */
    PAUSE_SIZE = 60,
    LINK_OVERHEAD = 24, /* FCS, preamble and the gap between frames */
    PCAP_RECORD_SIZE = 16,
    PCAPNG_RECORD_SIZE = 28,
    LARGEST_RECORD = 2048,
    BUFFER_SIZE = 1 << 18,
    NOISE_SIZE = 1 << 13,
};

enum {
    FIRST_HOP_LIMIT = 64,
    ROUTERS = 3, /* between two hosts: leaf, spine and leaf */
    CLOCK_SPREAD_NS = 3000000,
};

enum {
    DATA_DSCP = 26,
    DATA_PRIORITY = 3,
    CNP_DSCP = 48,
    ECN_CAPABLE = 2,
    ECN_MARKED = 3
};

#define START_NS      UINT64_C(1700000000000000000)
#define NS_PER_SECOND 1000000000
#define SWITCH_MAC    UINT64_C(0x020000000001) /* the even hosts'; the other has the next */
#define HOST_MAC      UINT64_C(0x020000010000)
#define MIRROR_MAC    UINT64_C(0x0200000000F0)
#define PAUSE_MAC     UINT64_C(0x0180C2000001)
#define FIRST_HOST    UINT32_C(0x0A000001)
#define IPV6_PREFIX   UINT64_C(0x20010DB800000000)
#define MIRROR_HOST   UINT32_C(0xC0000201)

struct wire {
    FILE *file;
    struct truth *truth;
    size_t host_count; /* if not 0, this is the first of one wire for each host */
    uint16_t host;
    uint64_t clock_ahead_ns;
    bool pcapng;
    bool ipv6;
    uint32_t bth_offset;
    uint32_t mirror_size;
    uint32_t snaplen; /* of the mirrored frame */
    size_t used;
    uint8_t noise[NOISE_SIZE + PATH_MTU];
    uint8_t buffer[BUFFER_SIZE + LARGEST_RECORD];
};

static bool has_reth(uint8_t opcode)
{
    return opcode == OP_WRITE_FIRST || opcode == OP_WRITE_ONLY || opcode == OP_READ;
}

static bool has_aeth(uint8_t opcode)
{
    return opcode >= OP_RESPONSE_FIRST && opcode <= OP_ACKNOWLEDGE && opcode != OP_RESPONSE_MIDDLE;
}

static uint32_t padding(uint32_t length)
{
    return -length & 3;
}

static uint32_t payload_offset(const struct wire *wire, uint8_t opcode)
{
    return wire->bth_offset + BTH_SIZE + (has_reth(opcode) ? RETH_SIZE : 0) +
           (has_aeth(opcode) ? AETH_SIZE : 0) + (opcode == OP_CNP ? CNP_RESERVED_SIZE : 0);
}

static uint32_t frame_length(const struct wire *wire, const struct packet *packet)
{
    return payload_offset(wire, packet->opcode) + packet->payload_length +
           padding(packet->payload_length) + ICRC_SIZE;
}

uint64_t wire_duration_ps(const struct wire *wire, const struct packet *packet)
{
    return (uint64_t)(frame_length(wire, packet) + LINK_OVERHEAD) * LINK_PS_PER_BYTE;
}

static void put_ethernet(uint8_t *to, uint64_t source, uint64_t destination, uint16_t type)
{
    roce_put_be64(to, destination << 16 | source >> 32);
    roce_put_be32(to + 8, (uint32_t)source);
    roce_put_be16(to + 12, type);
}

struct ip_header {
    uint32_t source;
    uint32_t destination;
    uint32_t length;
    uint32_t id;
    uint32_t tos;
    uint32_t protocol;
    uint32_t routers; /* that it has passed */
};

static void put_ip(uint8_t *to, struct ip_header ip)
{
    uint32_t words[] = {0x45000000 | ip.tos << 16 | ip.length, ip.id << 16 | 0x4000,
                        (FIRST_HOP_LIMIT - ip.routers) << 24 | ip.protocol << 16, ip.source,
                        ip.destination};
    uint64_t sum = 0;
    for (size_t i = 0; i < ROCE_COUNT(words); i++) {
        roce_put_be32(to + 4 * i, words[i]);
        sum += words[i];
    }
    while (sum >> 16)
        sum = (sum & 0xFFFF) + (sum >> 16);
    roce_put_be16(to + 10, (uint16_t)~sum);
}

static void put_ipv6(uint8_t *to, struct ip_header ip)
{
    roce_put_be32(to, 0x60000000 | ip.tos << 20);
    roce_put_be32(to + 4, (ip.length - IPV6_SIZE) << 16 | ip.protocol << 8 |
                              (FIRST_HOP_LIMIT - ip.routers));
    roce_put_be64(to + 8, IPV6_PREFIX);
    roce_put_be64(to + 16, ip.source);
    roce_put_be64(to + 24, IPV6_PREFIX);
    roce_put_be64(to + 32, ip.destination);
}

static void put_mirror(uint8_t *to, uint32_t inner_length, uint32_t sequence)
{
    put_ethernet(to, MIRROR_MAC, MIRROR_MAC + 1, 0x0800);
    put_ip(to + ETHERNET_SIZE,
           (struct ip_header){.source = MIRROR_HOST,
                              .destination = MIRROR_HOST + 1,
                              .length = MIRROR_SIZE - ETHERNET_SIZE + inner_length,
                              .protocol = 47});
    uint8_t *gre = to + ETHERNET_SIZE + IP_SIZE;
    roce_put_be32(gre, 0x100088BE);
    roce_put_be32(gre + 4, sequence);
    roce_put_be64(gre + 8, UINT64_C(0x10000001) << 32); /* version 1, session 1 */
}

static void put_words(struct wire *wire, const uint32_t *words, size_t count)
{
    for (size_t i = 0; i < count; i++, wire->used += 4)
        roce_put_le32(wire->buffer + wire->used, words[i]);
}

#define PUT_WORDS(wire, ...)                                                                       \
    put_words(wire, (uint32_t[]){__VA_ARGS__}, ROCE_COUNT(((uint32_t[]){__VA_ARGS__})))

static void flush(struct wire *wire)
{
    fwrite(wire->buffer, 1, wire->used, wire->file);
    wire->used = 0;
}

/* Where to build the next frame. */
static uint8_t *next_frame(struct wire *wire)
{
    if (wire->used >= BUFFER_SIZE)
        flush(wire);
    size_t header = wire->pcapng ? PCAPNG_RECORD_SIZE : PCAP_RECORD_SIZE;
    return wire->buffer + wire->used + header + wire->mirror_size;
}

/* Puts the record around the frame that was built there. */
static void commit_frame(struct wire *wire, uint64_t time_ps, uint32_t inner_length)
{
    uint64_t ns = START_NS + wire->clock_ahead_ns + time_ps / 1000;
    uint32_t length = wire->mirror_size + inner_length;
    uint32_t kept = wire->mirror_size + ROCE_MIN(inner_length, wire->snaplen);
    uint32_t block = PCAPNG_RECORD_SIZE + kept + padding(kept) + 4;

    if (wire->pcapng)
        PUT_WORDS(wire, 6, block, 0, ns >> 32, ns, kept, length);
    else
        PUT_WORDS(wire, ns / NS_PER_SECOND, ns % NS_PER_SECOND, kept, length);
    if (wire->mirror_size)
        put_mirror(wire->buffer + wire->used, inner_length, (uint32_t)wire->truth->packets);
    wire->used += kept;
    if (wire->pcapng) {
        memset(wire->buffer + wire->used, 0, padding(kept));
        wire->used += padding(kept);
        PUT_WORDS(wire, block);
    }
    wire->truth->packets++;
    wire->truth->truncated_packets += kept < length;
}

static uint64_t mac_towards(const struct wire *wire, uint16_t host)
{
    if (!wire->host_count)
        return SWITCH_MAC + host % 2;
    return host == wire->host ? HOST_MAC + host : SWITCH_MAC;
}

static void put_network(const struct wire *wire, uint8_t *frame, const struct packet *packet,
                        uint32_t length)
{
    bool arrives = wire->host_count && packet->dest_host == wire->host;
    uint32_t dscp = packet->opcode == OP_CNP ? CNP_DSCP : DATA_DSCP;
    put_ethernet(frame, mac_towards(wire, packet->source_host),
                 mac_towards(wire, packet->dest_host), wire->ipv6 ? 0x86DD : 0x0800);
    (wire->ipv6 ? put_ipv6 : put_ip)(
        frame + ETHERNET_SIZE,
        (struct ip_header){.source = FIRST_HOST + packet->source_host,
                           .destination = FIRST_HOST + packet->dest_host,
                           .length = length - ETHERNET_SIZE,
                           .id = packet->ip_id,
                           .tos = dscp << 2 | (packet->marked ? ECN_MARKED : ECN_CAPABLE),
                           .protocol = 17,
                           .routers = arrives ? ROUTERS : 0});
    uint8_t *udp = frame + wire->bth_offset - UDP_SIZE;
    roce_put_be32(udp, (uint32_t)packet->source_port << 16 | 4791);
    roce_put_be32(udp + 4, (length - wire->bth_offset + UDP_SIZE) << 16);
}

static void put_transport(uint8_t *bth, const struct packet *packet)
{
    const uint32_t becn = 1U << 30;
    bth[0] = packet->opcode;
    bth[1] = (uint8_t)(padding(packet->payload_length) << 4);
    roce_put_be16(bth + 2, 0xFFFF);
    roce_put_be32(bth + 4, (packet->opcode == OP_CNP ? becn : 0) | packet->dest_qp);
    roce_put_be32(bth + 8, (uint32_t)packet->ack_request << 31 | (packet->psn & 0xFFFFFF));

    uint8_t *next = bth + BTH_SIZE;
    if (has_reth(packet->opcode)) {
        roce_put_be64(next, packet->address);
        roce_put_be32(next + 8, 0x1000 + packet->dest_host); /* R_Key */
        roce_put_be32(next + 12, packet->message_length);
    } else if (has_aeth(packet->opcode)) {
        roce_put_be32(next, packet->aeth);
    } else if (packet->opcode == OP_CNP) {
        memset(next, 0, CNP_RESERVED_SIZE);
    }
}

static void put_icrc(const struct wire *wire, uint8_t *frame, uint32_t length)
{
    /* TOS or class and label, TTL or hop limit, checksums, and the BTH's congestion bits. */
    static const uint8_t variant_bits[2][IPV6_SIZE + UDP_SIZE + BTH_SIZE] = {
        {[1] = 0xFF, [8] = 0xFF, [10] = 0xFF, 0xFF, [26] = 0xFF, 0xFF, [32] = 0xFF},
        {0x0F, 0xFF, 0xFF, 0xFF, [7] = 0xFF, [46] = 0xFF, 0xFF, [52] = 0xFF},
    };
    enum {
        PREFIX_SIZE = 8
    };
    const uint32_t headers_end = wire->bth_offset + BTH_SIZE;
    uint8_t masked[PREFIX_SIZE + sizeof variant_bits[0]];

    memset(masked, 0xFF, PREFIX_SIZE);
    for (uint32_t i = 0; i < headers_end - ETHERNET_SIZE; i++)
        masked[PREFIX_SIZE + i] = frame[ETHERNET_SIZE + i] | variant_bits[wire->ipv6][i];
    uint32_t crc = crc32_gzip_refl(0, masked, PREFIX_SIZE + headers_end - ETHERNET_SIZE);
    crc = crc32_gzip_refl(crc, frame + headers_end, length - headers_end - ICRC_SIZE);
    roce_put_le32(frame + length - ICRC_SIZE, crc);
}

static void record_packet(struct wire *wire, const struct packet *packet)
{
    uint8_t *frame = next_frame(wire);
    uint32_t length = frame_length(wire, packet);
    uint8_t *payload = frame + payload_offset(wire, packet->opcode);
    /* A resend carries the same bytes as its original. */
    const uint8_t *noise = wire->noise + (packet->psn + packet->dest_qp) % NOISE_SIZE;

    put_network(wire, frame, packet, length);
    put_transport(frame + wire->bth_offset, packet);
    memcpy(payload, noise, ROCE_MIN(packet->payload_length, wire->snaplen));
    memset(payload + packet->payload_length, 0, padding(packet->payload_length));
    if (length - ICRC_SIZE < wire->snaplen)
        put_icrc(wire, frame, length);
    commit_frame(wire, packet->time_ps, length);
}

void wire_packet(struct wire *wire, const struct packet *packet)
{
    if (!wire->host_count) {
        record_packet(wire, packet);
        return;
    }
    record_packet(&wire[packet->source_host], packet);

    struct truth once = *wire->truth;
    record_packet(&wire[packet->dest_host], packet);
    *wire->truth = once;
}

void wire_pause(struct wire *wire, uint64_t time_ps, uint16_t quanta)
{
    uint8_t *frame = next_frame(wire);
    memset(frame, 0, PAUSE_SIZE);
    put_ethernet(frame, SWITCH_MAC + 1, PAUSE_MAC, 0x8808);
    roce_put_be32(frame + ETHERNET_SIZE, 0x01010000 | 1 << DATA_PRIORITY);
    roce_put_be16(frame + ETHERNET_SIZE + 4 + sizeof quanta * DATA_PRIORITY, quanta);
    commit_frame(wire, time_ps, PAUSE_SIZE);
}

static void put_file_header(struct wire *wire)
{
    uint32_t snaplen = wire->snaplen + wire->mirror_size;
    if (wire->pcapng) {
        /* A section, then an Ethernet interface whose if_tsresol is nanoseconds. */
        PUT_WORDS(wire, 0x0A0D0D0A, 28, 0x1A2B3C4D, 1, UINT32_MAX, UINT32_MAX, 28);
        PUT_WORDS(wire, 1, 32, 1, snaplen, 0x00010009, 9, 0, 32);
    } else {
        PUT_WORDS(wire, 0xA1B23C4D, 0x00040002, 0, 0, snaplen, 1);
    }
}

static void start(struct wire *wire, FILE *file, const struct workload *workload,
                  struct truth *truth)
{
    wire->file = file;
    wire->truth = truth;
    wire->pcapng = workload->pcapng;
    wire->ipv6 = workload->ipv6;
    wire->bth_offset = ETHERNET_SIZE + (wire->ipv6 ? IPV6_SIZE : IP_SIZE) + UDP_SIZE;
    wire->mirror_size = workload->erspan ? MIRROR_SIZE : 0;
    wire->snaplen = (uint32_t)workload->snaplen;

    uint64_t random = workload->seed;
    for (size_t i = 0; i < sizeof wire->noise; i++)
        wire->noise[i] = (uint8_t)random_next(&random);
    put_file_header(wire);
}

struct wire *wire_open(FILE *const *files, const struct workload *workload, struct truth *truth)
{
    size_t host_count = workload->each_host ? workload->hosts : 0;
    struct wire *wires = calloc(ROCE_MAX(host_count, 1), sizeof *wires);
    uint64_t random = workload->seed;

    for (size_t i = 0; wires && i < ROCE_MAX(host_count, 1); i++) {
        wires[i].host_count = host_count;
        wires[i].host = (uint16_t)i;
        wires[i].clock_ahead_ns = host_count ? random_below(&random, CLOCK_SPREAD_NS) : 0;
        start(&wires[i], files[i], workload, truth);
    }
    return wires;
}

void wire_close(struct wire *wire)
{
    for (size_t i = 0; i < ROCE_MAX(wire->host_count, 1); i++)
        flush(&wire[i]);
    free(wire);
}
