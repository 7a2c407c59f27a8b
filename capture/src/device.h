/* What the kernel says of a network interface. Asking takes no privileges. */
#ifndef ROCE_CAPTURE_DEVICE_H
#define ROCE_CAPTURE_DEVICE_H

#include "capture/live.h"

struct roce_device_facts {
    unsigned index; /* 0 if no network interface has the name, as with "any" and RDMA devices */
    enum roce_link_state state;
    uint64_t bits_per_second; /* 0 if unknown */
};

struct roce_device_facts roce_device_inspect(const char *name);

/* Whether the adapter has a clock that someone keeps in step with the host's. */
bool roce_device_clock_agrees(const char *name);

#endif
