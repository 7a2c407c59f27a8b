/* Frames as sources hand them out: many at a time, with news of their interfaces. */
#ifndef ROCE_CAPTURE_BATCH_H
#define ROCE_CAPTURE_BATCH_H

#include "base/frame.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define ROCE_BATCH_FRAMES        8192
#define ROCE_INTERFACE_NAME_SIZE 64

struct roce_interface {
    char name[ROCE_INTERFACE_NAME_SIZE]; /* bytes from the file, not escaped; may be empty */
    uint64_t bits_per_second;            /* 0 if unknown */
    uint64_t drops;                      /* packets that the capture has lost so far */
    int64_t stopped_ns;                  /* when its latest statistics were taken, or 0 */
    uint32_t snap_length;                /* 0 if unlimited */
    uint32_t source;                     /* index among the reader's paths */
    uint16_t index;                      /* as in roce_frame.interface */
    uint16_t local_index;                /* within its own file, or pcapng section */
    uint16_t link_type;
    bool drops_known; /* the file states a count, even if that is zero */
};

/* Bytes of input as stored, so before decompression. */
struct roce_progress {
    uint64_t done;
    uint64_t total; /* 0 if unknown, as on a pipe */
};

/* All of this, the frames' bytes included, is valid until the batch is released or refilled. */
struct roce_batch {
    const struct roce_frame *frames;
    size_t count; /* from 0 to ROCE_BATCH_FRAMES */
    /* The interfaces that are new, or have new statistics, since the previous batch. */
    const struct roce_interface *changed_interfaces;
    size_t changed_interface_count;
    struct roce_progress progress;
    int64_t settled_ns; /* no later batch has an earlier frame; 0 from a source that cannot tell */
};

/* Returns NULL if memory runs out. */
struct roce_batch *roce_batch_new(void);
void roce_batch_free(struct roce_batch *batch);

/* Gives up the batch's frames, so that their source can use the memory again. */
void roce_batch_release(struct roce_batch *batch);

/*
 * Refills `part` with `count` frames of `whole`, which stay valid if that is refilled. The part
 * that starts at frame 0 also gets the changed interfaces.
 */
void roce_batch_slice(struct roce_batch *part, const struct roce_batch *whole, size_t first,
                      size_t count);

/*
 * For a caller that changes a complete batch's frames, or gathers them from other batches. To
 * complete the batch again then changes nothing.
 */
struct roce_frame *roce_batch_frames(struct roce_batch *batch);

/* The least and the most that time moves by from one frame to the next. */
struct roce_moves {
    int64_t least_ns;
    int64_t most_ns;
};

/*
 * Of a batch with frames, just taken, that follow one at `before_ns`. Frames that were preloaded
 * have been measured with that, and cost nothing here.
 */
struct roce_moves roce_batch_moves(const struct roce_batch *batch, int64_t before_ns);

/* Keeps the bytes of the other's frames valid while `batch` is. False if it can keep no more. */
bool roce_batch_keep(struct roce_batch *batch, const struct roce_batch *other);

#endif
