/*
 * Compares captures of the same traffic at two points. It reads each twice: to find the clock
 * offset, then to match the packets.
 */
#ifndef ROCE_COMPARE_COMPARE_H
#define ROCE_COMPARE_COMPARE_H

#include "compare/comparison.h"
#include "dissector/packet.h"
#include "engine/snapshot.h"
#include "pipeline/pipeline.h"

/* The callbacks run one at a time, but `progress` on any thread. */
struct roce_compare_io {
    void *context;
    /* A source at the capture's first frame, in place of the last. False ends the comparison. */
    bool (*open)(void *context, enum roce_side tap, struct roce_pipeline_source *source);
    /* After a capture's first reading: whether `open` would now give its frames in a better order.
     */
    bool (*can_do_better)(void *context, enum roce_side tap, const struct roce_snapshot *snapshot);
    void (*progress)(void *context, enum roce_side tap, const struct roce_batch *batch);
    /* Each comes in nearly the order of time. A false `missing` ends the comparison. */
    bool (*missing)(void *context, const struct roce_difference *difference);
    void (*changed)(void *context, const struct roce_difference *difference);
};

struct roce_compare_options {
    struct roce_decode_options decode;
    int64_t window_ns; /* the longest that a packet may take between the points; up to a day */
    enum roce_side upstream; /* where the packets do not show it */
    uint64_t hash_seed;      /* give a random one; no output depends on it */
    unsigned threads;        /* for each reading */
};

enum roce_compare_result {
    ROCE_COMPARE_DONE,
    ROCE_COMPARE_AGAIN,   /* `can_do_better` said so, before any difference was told */
    ROCE_COMPARE_STOPPED, /* by a callback */
    ROCE_COMPARE_OUT_OF_MEMORY,
};

/* `comparison` is filled only when done. */
enum roce_compare_result roce_compare(const struct roce_compare_options *options,
                                      const struct roce_compare_io *io,
                                      struct roce_comparison *comparison);

#endif
