/* The values of a TCP header that following a stream takes. */
#ifndef ROCE_DISSECTOR_TCP_H
#define ROCE_DISSECTOR_TCP_H

#include "base/bytes.h"
#include "dissector/iwarp.h"

enum roce_tcp_flag {
    ROCE_TCP_FIN = 0x01,
    ROCE_TCP_SYN = 0x02,
    ROCE_TCP_RST = 0x04,
    ROCE_TCP_ACK = 0x10,
};

struct roce_tcp {
    uint32_t sequence;
    uint32_t acknowledged;
    uint8_t flags;
};

/* All of these take a packet of ROCE_KIND_TCP. */
static inline struct roce_tcp roce_tcp_of(const struct roce_packet *packet)
{
    const uint8_t *header = roce_header(packet, ROCE_HEADER_TCP);

    return (struct roce_tcp){roce_be32(header + 4), roce_be32(header + 8), header[13]};
}

/* NULL if the capture holds none. */
static inline const uint8_t *roce_tcp_data(const struct roce_packet *packet)
{
    return roce_captured_payload(packet) ? packet->frame.data + packet->payload_offset : NULL;
}

static inline bool roce_tcp_opens_with_mpa_key(const struct roce_packet *packet)
{
    return roce_mpa_has_key(roce_tcp_data(packet), roce_captured_payload(packet));
}

/* For one that does: whether the key is "MPA ID Rep Frame". */
static inline bool roce_tcp_opens_with_mpa_reply(const struct roce_packet *packet)
{
    return packet->frame.data[packet->payload_offset + 9] == 'p';
}

/* A first test that is cheap enough for every segment. */
static inline bool roce_tcp_may_open_iwarp(const struct roce_packet *packet)
{
    if (roce_captured_payload(packet) < ROCE_MPA_KEY_SIZE)
        return false;
    const uint8_t *data = packet->frame.data + packet->payload_offset;
    return memcmp(data, "MPA ", 4) == 0 || roce_iwarp_may_open(data);
}

#endif
