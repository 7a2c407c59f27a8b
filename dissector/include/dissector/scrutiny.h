/* The values of a packet that only a test of conformance needs, and so decoding leaves out. */
#ifndef ROCE_DISSECTOR_SCRUTINY_H
#define ROCE_DISSECTOR_SCRUTINY_H

#include "dissector/packet.h"

/* Both are 0 if the packet has no such value, or the capture cannot check it. */
struct roce_stated {
    uint32_t seen;
    uint32_t due;
};

enum roce_scrutinised {
    ROCE_SCRUTINY_FRAME_LENGTH, /* only if the frame is shorter than its headers say */
    ROCE_SCRUTINY_UDP_LENGTH,
    ROCE_SCRUTINY_LRH_VERSION,
    ROCE_SCRUTINY_GRH_VERSION,
    ROCE_SCRUTINY_BTH_VERSION,
    ROCE_SCRUTINY_IP_CHECKSUM,
    ROCE_SCRUTINY_UDP_CHECKSUM,
    ROCE_SCRUTINY_ICRC, /* in wire order */
    ROCE_SCRUTINY_LRH_RESERVED,
    ROCE_SCRUTINY_BTH_BYTE_4,
    ROCE_SCRUTINY_BTH_BYTE_8,
    ROCE_SCRUTINY_DETH_RESERVED,
    ROCE_SCRUTINY_XRCETH_RESERVED,
    ROCE_SCRUTINY_FETH_RESERVED,
    ROCE_SCRUTINY_CNP_LENGTH, /* of the bytes between its BTH and its ICRC */
    ROCE_SCRUTINY_CNP_RESERVED,
    ROCE_SCRUTINY_QKEY, /* towards QP 1 */
    ROCE_SCRUTINY_MAD_VERSION,
    ROCE_SCRUTINY_CM_VERSION,
    ROCE_SCRUTINY_CM_METHOD,
    ROCE_SCRUTINY_COUNT,
};

struct roce_scrutiny {
    struct roce_stated values[ROCE_SCRUTINY_COUNT];
    uint32_t digest;   /* of the extension headers but the AETH, and the payload */
    uint32_t digested; /* how many of those bytes the capture holds */
    uint16_t pkey;
};

/* For a packet with a carrier other than iWARP. Without a BTH, it gets only its lengths. */
void roce_scrutinise(const struct roce_packet *packet, struct roce_scrutiny *scrutiny);

#endif
