/* Finding the DCBX TLVs of an LLDP frame. */
#ifndef ROCE_DISSECTOR_LLDP_H
#define ROCE_DISSECTOR_LLDP_H

#include "dissector/packet.h"

enum dcbx_subtype {
    DCBX_ETS = 9,
    DCBX_ETS_RECOMMENDATION,
    DCBX_PFC,
    DCBX_APPLICATIONS,
};

#define DCBX_ETS_SIZE         21
#define DCBX_PFC_SIZE         2
#define DCBX_APPLICATION_SIZE 3

/* The bytes after the subtype: captured whole, and enough for the subtype's fixed part. */
struct dcbx_tlv {
    enum dcbx_subtype subtype;
    uint32_t offset;
    uint32_t size;
    uint32_t seen; /* one bit for each subtype so far */
};

/*
 * Steps to the next TLV, or from all zeros to the first. False at the end. Only the application
 * table may go on in a second TLV; any other repeat is passed over.
 */
bool roce_dcbx_next_tlv(const struct roce_packet *packet, struct dcbx_tlv *tlv);

#endif
