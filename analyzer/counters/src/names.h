/* The drivers' names for their counters. */
#ifndef COUNTERS_NAMES_H
#define COUNTERS_NAMES_H

#include "fabric/nic.h"

/* An adapter's port is two devices, each with its own counters. */
enum layer {
    LAYER_RDMA,
    LAYER_ETHERNET,
};

#define NAME_FAMILIES 3
/* The event of a name that must not be taken for its namesake in the other layer. */
#define NO_EVENT ROCE_NIC_EVENT_COUNT

struct counter_name {
    const char *name; /* a # stands for a priority */
    const char *exported;
    enum layer layer;
    enum roce_nic_event event;
    /* The names of one family add up. Two families count the same thing, so the larger is taken. */
    uint8_t family;
};

/* NULL if it is not known. `priority` is set only by a name that has one. */
const struct counter_name *find_name(enum layer layer, const char *name, uint32_t *priority);
/* By node_exporter's name, without "node_infiniband_". */
const struct counter_name *find_exported(const char *name);

#endif
