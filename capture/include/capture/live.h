/*
 * Captures from network interfaces through libpcap. A tap reads one interface, or one share of its
 * traffic. Calls that take the same tap must not overlap.
 */
#ifndef ROCE_CAPTURE_LIVE_H
#define ROCE_CAPTURE_LIVE_H

#include "capture/reader.h"

#define ROCE_LIVE_MAX_INTERFACES 16
#define ROCE_LIVE_MAX_SHARES     64
#define ROCE_LIVE_DEFAULT_BUFFER (128 << 20)
#define ROCE_LIVE_MAX_SNAP       262144

enum roce_time_source {
    ROCE_TIMES_AUTO,    /* the adapters' clocks, if all offer one that agrees with the host's */
    ROCE_TIMES_HOST,    /* the kernel's, when the frame reaches it */
    ROCE_TIMES_ADAPTER, /* the adapter's, even if it runs free */
};

/* All zeros, but for the names, is the default. The strings must outlive the capture. */
struct roce_live_options {
    const char *names[ROCE_LIVE_MAX_INTERFACES];
    size_t name_count;
    size_t buffer_bytes;  /* the kernel's ring for each interface, over all shares */
    uint32_t snap_length; /* 0 is whole frames */
    enum roce_time_source time_source;
    bool not_promiscuous;
};

enum roce_link_state {
    ROCE_LINK_UP,
    ROCE_LINK_DOWN,     /* switched off, or without a carrier */
    ROCE_LINK_VANISHED, /* removed; read again if it returns */
};

/* "up", "down" or "vanished". */
const char *roce_link_state_name(enum roce_link_state state);

struct roce_live_interface {
    struct roce_interface interface; /* its `drops` are the two below together */
    enum roce_link_state state;
    uint64_t packets;         /* left to whoever takes the frames to count */
    uint64_t kernel_drops;    /* the ring was full */
    uint64_t interface_drops; /* the adapter missed them */
    bool adapter_clock;
    char problem[256]; /* why it cannot be read, beyond its state; may be empty; not escaped */
};

struct roce_device {
    char name[ROCE_INTERFACE_NAME_SIZE]; /* not escaped */
    char description[128];               /* may be empty */
    uint64_t bits_per_second;            /* 0 if unknown */
    enum roce_link_state state;
};

/* What can be captured on. Free the result. Returns NULL and fills `error` on failure. */
struct roce_device *roce_list_devices(size_t *count, struct roce_capture_error *error);

#define ROCE_TAP_FRAMES 512
#define ROCE_TAP_BYTES  (1 << 20)

/* Frames, without numbers, and their bytes. */
struct roce_tap_batch {
    size_t count;
    size_t used;
    struct roce_frame frames[ROCE_TAP_FRAMES];
    uint8_t bytes[ROCE_TAP_BYTES];
};

struct roce_tap;

/*
 * Fills `taps` with up to `count` taps that divide the traffic of options->names[index] among them
 * by host pair, and returns how many: one for a device that cannot be divided. `filter` is a
 * pcap-filter(7) expression, or NULL. Returns 0 and fills `error` on failure.
 */
size_t roce_tap_open(struct roce_tap **taps, size_t count, const struct roce_live_options *options,
                     size_t index, const char *filter, struct roce_capture_error *error);
void roce_tap_close(struct roce_tap *tap);

/* Refills `batch` with what is ready, and returns false if that is nothing. Never waits. */
bool roce_tap_read(struct roce_tap *tap, struct roce_tap_batch *batch);

/* For poll(), or -1. It changes when the interface vanishes or returns. */
int roce_tap_descriptor(const struct roce_tap *tap);

/* The present on the frames' clock. */
int64_t roce_tap_now(const struct roce_tap *tap);

/* All frames up to this time have been read. Each read moves it, even one that finds nothing. */
int64_t roce_tap_settled(const struct roce_tap *tap);

/*
 * Brings the state, the speed and this tap's drop counts up to date, and takes up an interface that
 * has returned. For about once a second.
 */
void roce_tap_check(struct roce_tap *tap);
const struct roce_live_interface *roce_tap_interface(const struct roce_tap *tap);

#endif
