/* The post-dissector. */
#ifndef ROCE_PLUGIN_DISSECT_H
#define ROCE_PLUGIN_DISSECT_H

#include "session.h"

/* One dissection of one frame. This is also what the tap delivers. */
struct visit {
    tvbuff_t *tvb;
    packet_info *pinfo;
    struct roce_packet packet;
    const struct record *record; /* NULL with the analysis off */
};

/* An RDMA packet, or on iWARP any segment of a connection. */
static inline bool visit_is_rdma(const struct visit *visit)
{
    return visit->packet.carrier != ROCE_CARRIER_NONE ||
           (visit->record && session_connection(visit->record));
}

void dissect_register(void);

/* The caller frees it with g_free(). */
char *dissect_connection_filter(uint32_t number);

/* The tap has the protocol's filter name. */
const char *dissect_tap_name(void);

#endif
