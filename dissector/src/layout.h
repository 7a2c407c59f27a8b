/* Where each opcode has its headers, derived from the opcode list at compile time. */
#ifndef ROCE_DISSECTOR_LAYOUT_H
#define ROCE_DISSECTOR_LAYOUT_H

#include "dissector/packet.h"

/* The BTH, the twelve extension headers, and the payload, where a MAD starts. */
#define LAYOUT_ENTRIES  (ROCE_HEADER_MAD - ROCE_HEADER_BTH + 1)
#define LAYOUT_AT(name) (ROCE_HEADER_##name - ROCE_HEADER_BTH)

/* Counted from the BTH. A header that is absent starts where the next one does. */
struct layout {
    uint16_t offsets[LAYOUT_ENTRIES];
    uint32_t headers;
    uint32_t payload_mask; /* 0 for a CNP, whose reserved bytes are no payload */
};

extern const struct layout roce_layouts[ROCE_OPCODE_ROWS];

#define OPCODE_OPERATION 0x1F /* the rest of an opcode is its transport */
#define OPCODES_RD       0x40
#define OPCODES_MRC      0xC0

/* NULL unless MRC defines the opcode. */
static inline const struct roce_opcode *mrc_opcode(unsigned opcode)
{
    const struct roce_opcode *row = &roce_opcodes[ROCE_ROWS_MRC + (opcode & OPCODE_OPERATION)];

    return (opcode & ~OPCODE_OPERATION) == OPCODES_MRC && row->name ? row : NULL;
}

/* How many bytes the capture holds of an extension header of the packet's opcode; 0 of any other.
 */
uint32_t roce_header_held(const struct roce_packet *packet, enum roce_header header);

#endif
