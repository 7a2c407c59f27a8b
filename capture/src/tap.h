/* A tap reads one interface, or one share of its traffic. Calls on the same tap must not overlap.
 */
#ifndef ROCE_CAPTURE_TAP_H
#define ROCE_CAPTURE_TAP_H

#include <pcap/pcap.h>

#include "backlog.h"
#include "capture/live.h"

/* How long the kernel lets a block of frames fill before it hands it over. */
#define ROCE_TAP_BLOCK_MS 10

/* A run ends once it has ROCE_BATCH_BYTES, and the frames that get it there must fit too. */
#define ROCE_TAP_CHUNK_BYTES (ROCE_BATCH_BYTES + 4 * (size_t)ROCE_LIVE_MAX_SNAP)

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
    int64_t skew_ns;    /* how far it is ahead */
    int64_t settled_ns; /* all frames up to this time have been read */
    bool has_more;      /* the last read left frames behind */

    struct roce_live_interface status;
};

/*
 * Fills `taps` with up to `count` taps that divide the traffic of options->names[index] among them,
 * and returns how many: one for a device that cannot be divided. 0 and `error` on failure.
 */
size_t roce_tap_open(struct roce_tap **taps, size_t count, const struct roce_live_options *options,
                     size_t index, const char *filter, struct roce_capture_error *error);
void roce_tap_close(struct roce_tap *tap);

/* Copies what is ready into a run that has a chunk. Never waits, and always moves `settled_ns`. */
void roce_tap_read(struct roce_tap *tap, struct roce_run *run);

/* For poll(), or -1. It changes when the interface vanishes or returns. */
int roce_tap_descriptor(const struct roce_tap *tap);

/* The present on the frames' clock. */
int64_t roce_tap_now(const struct roce_tap *tap);

/* Brings `status` up to date, and takes up an interface that has returned. */
void roce_tap_check(struct roce_tap *tap);

/* Opens `tap->pcap`. Returns false and fills `error` on failure. */
bool roce_tap_activate(struct roce_tap *tap, struct roce_capture_error *error);

/* Points the open socket at a new interface of the same kind. Unlike opening, anyone may. */
bool roce_tap_rebind(struct roce_tap *tap, unsigned device_index);

#endif
