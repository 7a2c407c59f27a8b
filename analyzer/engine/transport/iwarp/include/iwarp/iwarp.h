/* iWARP: RDMA in a TCP connection, which is two halves with a stream each. */
#ifndef IWARP_IWARP_H
#define IWARP_IWARP_H

#include "core/transport.h"

/* Its `on_packet` takes every segment, copies too. One with data has the trait ROCE_OP_REQUEST. */
extern const struct transport_ops iwarp_ops;

/* A TCP flow with one segment that opened like an FPDU. */
struct inkling {
    uint32_t hash;
    uint32_t next; /* the sequence number at which the next FPDU would begin */
    uint32_t stag;
    bool last;
    uint64_t offset; /* that the next FPDU would have, unless this was its message's last */
};

struct inklings {
    struct inkling flows[INKLINGS];
};

/* Whether the step's segment shows a TCP connection to be iWARP. */
bool iwarp_probe_segment(const struct step *step, struct inklings *inklings);
/* Gives the two new halves their streams. `half` sent the segment. False if memory is short. */
bool iwarp_open(const struct step *step, struct half *half, struct half *peer);

/* Whether the ports are now those of a later TCP connection. */
bool iwarp_starts_anew(const struct step *step, const struct half *half);
bool iwarp_carries_data(const struct step *step, const struct half *half);
/* Whether the segment begins before the furthest one ended, and so may be a copy. */
bool iwarp_is_behind(const struct step *step, const struct half *half);

#endif
