/* Captures from network interfaces through libpcap, merged by time, in batches of frames. */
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
    uint64_t packets;                /* left to whoever takes the frames to count */
    uint64_t kernel_drops;           /* the ring was full */
    uint64_t interface_drops;        /* the adapter missed them */
    enum roce_link_state state;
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

struct roce_live;

/*
 * The kernel divides each interface among up to `shares` sockets, by host pair, so that as many
 * threads can copy frames at once. `filter` is a pcap-filter(7) expression, or NULL. Returns NULL
 * and fills `error` on failure.
 */
struct roce_live *roce_live_open(const struct roce_live_options *options, size_t shares,
                                 const char *filter, struct roce_capture_error *error);
void roce_live_close(struct roce_live *live);

/* Optional, on any thread: copies frames from the kernel for a later batch. Never waits. */
void roce_live_preload(struct roce_live *live);

/*
 * Refills `batch`. If no frame's turn has come, it waits for one, but not beyond the steady time
 * `until_ns`, and the batch may be empty. False once it was stopped and all frames are taken.
 */
bool roce_live_take(struct roce_live *live, struct roce_batch *batch, int64_t until_ns);

/*
 * Between takes, about once a second: takes up interfaces that have returned, and describes each of
 * the options' interfaces as it now is.
 */
void roce_live_check(struct roce_live *live, struct roce_live_interface *interfaces);

/* On any thread: the takes are to end with the frames that have been captured by now. */
void roce_live_stop(struct roce_live *live);

#endif
