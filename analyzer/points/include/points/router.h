/*
 * Tells the points in one stream of frames apart. A *channel* is an interface, or a mirror session
 * on one, and each is given to a point when its first RDMA packet passes. A batch goes through:
 *
 *     glance -> label -> place -> sort
 *
 * The first and the third take the batches one at a time and in order. The others may run for any
 * number of batches at once. A stream with one channel needs only the glance.
 */
#ifndef ROCE_POINTS_ROUTER_H
#define ROCE_POINTS_ROUTER_H

#include "capture/batch.h"
#include "points/grouping.h"

#define ROCE_STREAM_POINTS   256
#define ROCE_STREAM_CHANNELS 1024

struct roce_router;

/* NULL if memory is short. `may_reread` says that roce_router_reconsider() will be asked. */
struct roce_router *roce_router_new(const struct roce_decode_options *decode, bool may_reread);
void roce_router_free(struct roce_router *router);

/*
 * For a stream of files from at least two places, before its first batch: a number for each file,
 * which must outlive the router. Files with different numbers share no channel.
 */
void roce_router_group_files(struct roce_router *router, const uint32_t *groups);

/* The frames of one interface and session in a batch. */
struct roce_strand {
    uint32_t session; /* or 0 */
    uint16_t interface;
    uint16_t first; /* among the frames */
    uint16_t last;
    uint16_t point;
    uint64_t from_frame; /* those with lower numbers came before it had a point, and go to 0 */
};

/* What one thread knows of the batch that it carries. */
struct roce_routing {
    size_t strand_count;
    struct roce_strand strands[ROCE_STREAM_CHANNELS];
    uint16_t strand_of[ROCE_BATCH_FRAMES];
    size_t point_count; /* once it is placed */

    /* Once it is sorted: a point's frames end where the next one's start. */
    const struct roce_frame *frames;
    size_t starts[ROCE_STREAM_POINTS + 1];
    struct roce_frame sorted[ROCE_BATCH_FRAMES];
};

/* For an interface that no batch brings. Call it in the place of a glance. */
void roce_router_learn(struct roce_router *router, const struct roce_interface *interface);

/* Whether this batch, and with it all later ones, needs the other steps. It may be incomplete. */
bool roce_router_glance(struct roce_router *router, const struct roce_batch *batch);
void roce_router_label(const struct roce_router *router, const struct roce_batch *batch,
                       struct roce_routing *labels);
void roce_router_place(struct roce_router *router, const struct roce_batch *batch,
                       struct roce_routing *labels);
void roce_routing_sort(struct roce_routing *labels, const struct roce_batch *batch);

/* The rest is for times when no batch is under way. */

/*
 * Once, at the stream's end: whether all that is known by now would have sent frames elsewhere. If
 * so the router holds the better plan, for the stream to be read again.
 */
bool roce_router_reconsider(struct roce_router *router);

/* Before the stream is read again. Each channel keeps its point. */
void roce_router_rewind(struct roce_router *router);

/* At least 1. */
size_t roce_router_point_count(const struct roce_router *router);

/* Whether a cap was reached or memory ran out, so that a point holds what is not its own. */
bool roce_router_overflowed(const struct roce_router *router);

struct roce_stream_point {
    /* Of its first channel, such as "eth2" or "192.0.2.9-erspan7". May hold any bytes. */
    char name[2 * ROCE_INTERFACE_NAME_SIZE];
    unsigned formation;
    bool is_mirrored;
    size_t file;        /* in which that channel first came */
    bool is_whole_file; /* that has no other interface, and no mirror session */
};

struct roce_stream_point roce_router_point(const struct roce_router *router, size_t point);

#endif
