/* A switch's port that sFlow reports on. It is a point that has estimates in place of packets. */
#ifndef ROCE_FABRIC_PORT_H
#define ROCE_FABRIC_PORT_H

#include "engine/findings.h"
#include "engine/sampling.h"

#define ROCE_PORT_LABEL_SIZE (sizeof(struct roce_text) + ROCE_PORT_NAME_SIZE)

struct roce_port_view {
    const struct roce_port_row *row;
    char name[ROCE_PORT_LABEL_SIZE]; /* "192.0.2.9-port7" or "192.0.2.9-swp7"; any bytes */
    bool has_host;                   /* it is on this host's link */
    struct roce_address host;
    int64_t speed;                   /* its own, or the one that the user gave; or ROCE_UNKNOWN */
    int64_t rates[ROCE_PORT_SIDES];  /* of RDMA on the wire, over the capture; or ROCE_UNKNOWN */
    uint32_t flows[ROCE_PORT_SIDES]; /* directions of connections */
    enum roce_severity severity;     /* of the worst cause that names it */
};

/* The switches that one direction of a connection was sampled at, in its order. */
struct roce_path {
    size_t count;
    const struct roce_crossing *crossings;
};

#endif
