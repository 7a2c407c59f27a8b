/* Computing an ICRC, and explaining one that does not verify. */
#ifndef ROCE_DISSECTOR_ICRC_H
#define ROCE_DISSECTOR_ICRC_H

#include "dissector/packet.h"

/* Of the `size` bytes from an IPv4 header without options up to the ICRC. */
uint32_t roce_icrc_over_ipv4(const uint8_t *ip, size_t size);

/* Both take a packet whose icrc_status is ROCE_CRC_OK or ROCE_CRC_BAD. */
uint32_t roce_icrc_expected(const struct roce_packet *packet);

/*
 * The known mistake that yields the packet's ICRC, as a phrase that lives for ever ("the eight
 * 0xFF bytes in front are left out"), or NULL. Computes the CRC once for each mistake.
 */
const char *roce_icrc_mistake(const struct roce_packet *packet);

#endif
