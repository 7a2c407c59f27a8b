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

void dissect_register(void);

/* The tap has the protocol's filter name. */
const char *dissect_tap_name(void);

#endif
