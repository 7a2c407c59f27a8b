/* InfiniBand's two checksums. */
#ifndef ROCE_DISSECTOR_CRC_H
#define ROCE_DISSECTOR_CRC_H

#include <stddef.h>

#include "dissector/packet.h"

/* Sets `icrc_status` of a well-formed packet that was captured whole. */
void roce_icrc_check(struct roce_packet *packet);

/* How an ICRC is computed. All zeros is the right way. */
struct icrc_recipe {
    uint8_t unmasked; /* enum icrc_field: what is taken as it is, though it should be all ones */
    bool no_prefix;
    bool zero_prefix;
    bool with_ethernet;
    bool without_pad;
    bool castagnoli;
    bool not_reflected;
    bool zero_ip_id;
    bool real_lrh;
    bool zero_start;
    bool zero_masks;
    bool from_bth;
    uint16_t udp_length; /* in place of the packet's own, unless it is 0 */
};

enum icrc_field {
    ICRC_DSCP = 1 << 0,
    ICRC_ECN = 1 << 1,
    ICRC_FLOW_LABEL = 1 << 2,
    ICRC_HOP_LIMIT = 1 << 3,
    ICRC_IP_CHECKSUM = 1 << 4,
    ICRC_UDP_CHECKSUM = 1 << 5,
    ICRC_BTH_BYTE_4 = 1 << 6,
    ICRC_VIRTUAL_LANE = 1 << 7,
    ICRC_ALL_FIELDS = 0xFF,
};

/* Handles any packet and any recipe, slowly. */
uint32_t roce_icrc_by_recipe(const struct roce_packet *packet, const struct icrc_recipe *recipe);

uint16_t roce_vcrc(const uint8_t *bytes, size_t size);

/*
 * A CRC is linear, so a table over the values of a byte follows from the entries of its eight
 * bits: the constants NAME##0 (the lowest bit) to NAME##7.
 */
#define LINEAR2(x, NAME)   (x), (x) ^ NAME##0
#define LINEAR4(x, NAME)   LINEAR2(x, NAME), LINEAR2((x) ^ NAME##1, NAME)
#define LINEAR8(x, NAME)   LINEAR4(x, NAME), LINEAR4((x) ^ NAME##2, NAME)
#define LINEAR16(x, NAME)  LINEAR8(x, NAME), LINEAR8((x) ^ NAME##3, NAME)
#define LINEAR32(x, NAME)  LINEAR16(x, NAME), LINEAR16((x) ^ NAME##4, NAME)
#define LINEAR64(x, NAME)  LINEAR32(x, NAME), LINEAR32((x) ^ NAME##5, NAME)
#define LINEAR128(x, NAME) LINEAR64(x, NAME), LINEAR64((x) ^ NAME##6, NAME)
#define LINEAR256(NAME)    LINEAR128(0, NAME), LINEAR128(NAME##7, NAME)

#endif
