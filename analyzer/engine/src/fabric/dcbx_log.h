/* What link partners announce, and the priority that a packet travels on. */
#ifndef ENGINE_DCBX_LOG_H
#define ENGINE_DCBX_LOG_H

#include "engine/snapshot.h"

#define DCBX_PARTNERS 64

struct step;

struct dcbx_log {
    uint8_t priority_of_dscp[ROCE_DSCP_COUNT];
    uint64_t settled_from; /* no half may form a habit until this many packets have passed */
    size_t count;
    struct roce_dcbx_row rows[DCBX_PARTNERS];
};

static inline uint8_t dcbx_priority(const struct dcbx_log *log, const struct roce_packet *packet)
{
    return packet->flags & ROCE_PACKET_TAGGED ? packet->pcp
                                              : log->priority_of_dscp[packet->traffic_class >> 2];
}

void dcbx_init(struct dcbx_log *log, const struct roce_engine_options *options);
void dcbx_feed(struct step *step);

#endif
