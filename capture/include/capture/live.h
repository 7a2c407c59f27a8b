/*
 * Captures from network interfaces through libpcap, merged by time. Calls that take the same
 * capture must not overlap.
 */
#ifndef ROCE_CAPTURE_LIVE_H
#define ROCE_CAPTURE_LIVE_H

#include "capture/reader.h"

#define ROCE_LIVE_MAX_INTERFACES 16
#define ROCE_LIVE_MAX_SHARES     64
#define ROCE_LIVE_DEFAULT_BUFFER (128 << 20)
#define ROCE_LIVE_MAX_SNAP       262144

enum roce_clock {
    ROCE_CLOCK_AUTO,    /* the adapter's where all offer it synchronised with the host's */
    ROCE_CLOCK_HOST,    /* the kernel's, when the frame reaches it */
    ROCE_CLOCK_ADAPTER, /* the adapter's, even if it runs free */
};

/* All zeros, but for the names, is the default. The strings must outlive the capture. */
struct roce_live_options {
    const char *names[ROCE_LIVE_MAX_INTERFACES];
    size_t name_count;
    size_t buffer_bytes;  /* the kernel's ring for each interface, over all shares */
    uint32_t snap_length; /* 0 is whole frames */
    enum roce_clock clock;
    bool not_promiscuous;
};

enum roce_link_state {
    ROCE_LINK_UP,
    ROCE_LINK_DOWN,     /* switched off, or without a carrier */
    ROCE_LINK_VANISHED, /* removed; opened again if it returns and privileges allow */
};

/* "up", "down" or "vanished". */
const char *roce_link_state_name(enum roce_link_state state);

struct roce_live_interface {
    struct roce_interface interface; /* its `drops` are the two below together */
    enum roce_link_state state;
    uint64_t packets;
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

struct roce_live;

/*
 * Fills `shares` with `count` captures that divide the traffic among them by host pair, each for a
 * thread of its own. `filter` is a pcap-filter(7) expression, or NULL. Returns false and fills
 * `error` if an interface or the filter is unusable.
 */
bool roce_live_open(struct roce_live **shares, size_t count,
                    const struct roce_live_options *options, const char *filter,
                    struct roce_capture_error *error);
void roce_live_close(struct roce_live *live);

/*
 * The frames that are ready, in order of time and without numbers. They are valid until the next
 * call. Never waits.
 */
size_t roce_live_read(struct roce_live *live, struct roce_frame **frames);

/* After a read of no frames: waits for more, for `wake_fd` to be readable, or for the timeout. */
void roce_live_wait(struct roce_live *live, int wake_fd, int timeout_ms);

/* Frames up to this time have all been delivered, as far as can be told. */
int64_t roce_live_settled_ns(const struct roce_live *live);

/* Brings the drop counts up to date; cheap enough for every read. */
void roce_live_count_drops(struct roce_live *live);

/* Brings states and speeds up to date, and reopens what has returned. For about once a second. */
void roce_live_check(struct roce_live *live);

/* In the order of the names. Counts are this share's. */
const struct roce_live_interface *roce_live_interface(const struct roce_live *live, size_t index);

#endif
