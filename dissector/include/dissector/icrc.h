/* Computing an ICRC, and explaining one that does not verify. */
#ifndef ROCE_DISSECTOR_ICRC_H
#define ROCE_DISSECTOR_ICRC_H

#include "dissector/packet.h"

/* Of the `size` bytes from an IP header without options up to the ICRC. */
uint32_t roce_icrc_over_ipv4(const uint8_t *ip, size_t size);
uint32_t roce_icrc_over_ipv6(const uint8_t *ip, size_t size);

/* Both take a packet whose icrc_status is ROCE_CRC_OK or ROCE_CRC_BAD. */
uint32_t roce_icrc_expected(const struct roce_packet *packet);

/* What a sender may get wrong. From ROCE_ICRC_NO_PREFIX on, it is the input of the CRC. */
enum roce_icrc_mistake {
    ROCE_ICRC_NO_KNOWN_MISTAKE,
    ROCE_ICRC_LEFT_ZERO,
    ROCE_ICRC_SWAPPED,
    ROCE_ICRC_NOT_INVERTED,
    ROCE_ICRC_NOT_INVERTED_SWAPPED,
    ROCE_ICRC_NO_PREFIX,
    ROCE_ICRC_ZERO_PREFIX,
    ROCE_ICRC_REAL_LRH,
    ROCE_ICRC_ECN_UNMASKED,
    ROCE_ICRC_DSCP_UNMASKED,
    ROCE_ICRC_CLASS_UNMASKED,
    ROCE_ICRC_FLOW_LABEL_UNMASKED,
    ROCE_ICRC_HOP_LIMIT_UNMASKED,
    ROCE_ICRC_IP_CHECKSUM_UNMASKED,
    ROCE_ICRC_UDP_CHECKSUM_UNMASKED,
    ROCE_ICRC_BTH_BYTE_4_UNMASKED,
    ROCE_ICRC_LANE_UNMASKED,
    ROCE_ICRC_ALL_UNMASKED,
    ROCE_ICRC_ALL_UNMASKED_NO_PREFIX,
    ROCE_ICRC_NO_PAD,
    ROCE_ICRC_ETHERNET_COVERED,
    ROCE_ICRC_ETHERNET_AS_PREFIX,
    ROCE_ICRC_CASTAGNOLI,
    ROCE_ICRC_ZERO_IP_ID,
    ROCE_ICRC_ZERO_START,
    ROCE_ICRC_ZERO_MASKS,
    ROCE_ICRC_FROM_BTH,
    ROCE_ICRC_NOT_REFLECTED,
    ROCE_ICRC_NOT_REFLECTED_NO_PREFIX,
};

/* The known mistake that yields the packet's ICRC. Computes the CRC once for each mistake. */
enum roce_icrc_mistake roce_icrc_diagnose(const struct roce_packet *packet);

/* "the eight 0xFF bytes in front are left out"; NULL if there is no such mistake. */
const char *roce_icrc_mistake_text(enum roce_icrc_mistake mistake);

/* The two together. */
const char *roce_icrc_mistake(const struct roce_packet *packet);

#endif
