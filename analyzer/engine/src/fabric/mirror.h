/* Counting the copies that a mirror lost on their way here, by its sequence numbers. */
#ifndef ENGINE_MIRROR_H
#define ENGINE_MIRROR_H

#include "half.h"

#define MIRROR_SESSIONS 256

struct mirror_session {
    uint32_t id;
    uint32_t next;
    uint32_t missing; /* that may yet arrive late */
    uint32_t epoch;   /* 0 in a free entry */
};

struct mirror {
    struct mirror_session sessions[MIRROR_SESSIONS];
    struct mirror_session *last; /* of the last mirrored frame, if that one was its newest */
    uint32_t skips;              /* in the frame numbers */
    uint64_t filtered;
    uint64_t first_gap_frame;
    int64_t first_gap_ns;
};

void mirror_observe(struct roce_engine *engine, const struct roce_packet *packet);

#endif
