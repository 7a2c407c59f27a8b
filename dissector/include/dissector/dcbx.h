/* What an LLDP frame announces about data centre bridging. */
#ifndef ROCE_DISSECTOR_DCBX_H
#define ROCE_DISSECTOR_DCBX_H

#include "dissector/pause.h"

#define ROCE_DCBX_MAX_APPLICATIONS 168 /* as many as fit in a TLV */

/* CEE's priority groups are kept as classes. This one has no limit, and goes before the others. */
#define ROCE_DCBX_STRICT_GROUP 15

#define ROCE_DCBX_ALGORITHM_ETS 2

enum roce_dcbx_selector {
    ROCE_DCBX_ETHERTYPE = 1,
    ROCE_DCBX_TCP_PORT,
    ROCE_DCBX_UDP_PORT,
    ROCE_DCBX_ANY_PORT,
    ROCE_DCBX_DSCP,
};

struct roce_dcbx_ets {
    bool present;
    bool willing;
    uint8_t class_of_priority[ROCE_PRIORITIES];
    uint8_t percent_of_class[ROCE_PRIORITIES];
    uint8_t algorithm_of_class[ROCE_PRIORITIES];
};

struct roce_dcbx_application {
    uint8_t priority;
    uint8_t selector;
    uint16_t value;
};

struct roce_dcbx {
    bool cee; /* some of it was in the older dialect */
    bool has_pfc;
    bool pfc_willing;
    uint8_t pfc_capability;
    uint8_t pfc_enabled; /* bit n is priority n */
    struct roce_dcbx_ets ets;
    struct roce_dcbx_ets ets_recommendation;
    uint16_t application_count;
    struct roce_dcbx_application applications[ROCE_DCBX_MAX_APPLICATIONS];
};

/* Takes a packet of ROCE_KIND_LLDP. False if it announces none of these. */
bool roce_dcbx_decode(const struct roce_packet *packet, struct roce_dcbx *dcbx);

#endif
