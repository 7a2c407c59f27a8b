#ifndef ROCE_CAPTURE_TAP_H
#define ROCE_CAPTURE_TAP_H

#include <pcap/pcap.h>

#include "capture/live.h"

/* How long the kernel lets a block of frames fill before it hands it over. */
#define ROCE_TAP_BLOCK_MS 10

struct roce_tap {
    const struct roce_live_options *options;
    const char *name;
    const char *filter;
    size_t share;
    size_t share_count;
    int fanout_group;
    bool wants_adapter_clock;

    pcap_t *pcap;          /* NULL while a vanished interface waits to be opened afresh */
    unsigned device_index; /* 0 for what is no network interface */
    unsigned hardware_type;
    bool failed; /* reading has met an error, and waits for the next check */
    struct pcap_stat counted;

    int64_t ns_per_tick;
    int64_t joined_ns; /* earlier frames went to another share as well */
    bool runs_free;    /* the frames' clock is not the host's */
    bool skew_known;
    int64_t skew_ns; /* how far it is ahead */
    int64_t settled_ns;

    struct roce_live_interface status;
};

/* Opens `tap->pcap`. Returns false and fills `error` on failure. */
bool roce_tap_activate(struct roce_tap *tap, struct roce_capture_error *error);

/* Points the open socket at a new interface of the same kind. Unlike opening, anyone may. */
bool roce_tap_rebind(struct roce_tap *tap, unsigned device_index);

#endif
