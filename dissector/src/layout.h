/* Where each opcode has its headers, derived from the opcode list at compile time. */
#ifndef ROCE_DISSECTOR_LAYOUT_H
#define ROCE_DISSECTOR_LAYOUT_H

#include "dissector/packet.h"

/* The BTH, the ten extension headers, and the payload, where a MAD starts. */
#define LAYOUT_ENTRIES  (ROCE_HEADER_MAD - ROCE_HEADER_BTH + 1)
#define LAYOUT_AT(name) (ROCE_HEADER_##name - ROCE_HEADER_BTH)

/* Counted from the BTH. A header that is absent starts where the next one does. */
struct layout {
    uint16_t offsets[LAYOUT_ENTRIES];
    uint32_t headers;
    uint32_t payload_mask; /* 0 for a CNP, whose reserved bytes are no payload */
};

extern const struct layout roce_layouts[256];

#endif
