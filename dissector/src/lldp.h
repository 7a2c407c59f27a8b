/* Finding the DCBX TLVs of an LLDP frame. */
#ifndef ROCE_DISSECTOR_LLDP_H
#define ROCE_DISSECTOR_LLDP_H

#include "dissector/packet.h"

/* IEEE's subtypes 9 to 12, then the types 1 to 4 that the older CEE dialect has within one TLV. */
enum dcbx_kind {
    DCBX_ETS,
    DCBX_ETS_RECOMMENDATION,
    DCBX_PFC,
    DCBX_APPLICATIONS,
    DCBX_CEE_CONTROL,
    DCBX_CEE_GROUPS,
    DCBX_CEE_PFC,
    DCBX_CEE_APPLICATIONS,
    DCBX_KINDS,
};

extern const struct dcbx_shape {
    uint8_t fixed_size;
    uint8_t entry_size; /* of the table that follows the fixed part, or 0 */
} roce_dcbx_shapes[DCBX_KINDS];

/* The bytes after the subtype or type: captured whole, and enough for the kind's fixed part. */
struct dcbx_tlv {
    enum dcbx_kind kind;
    uint32_t offset;
    uint32_t size;
    uint32_t seen;    /* one bit for each kind so far */
    uint32_t cee_end; /* of the last CEE TLV that the walk has entered */
};

/*
 * Steps to the next TLV, or from all zeros to the first. False at the end. Only a table may go on
 * in a second TLV; any other repeat is passed over.
 */
bool roce_dcbx_next_tlv(const struct roce_packet *packet, struct dcbx_tlv *tlv);

#endif
