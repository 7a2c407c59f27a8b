/*
 * Stands between a source and the pipeline, and watches the timestamps. It mends what can be mended
 * as the frames go by: a wild timestamp, and a clock that steps. It only notes the rest, which
 * takes a second reading; see repair.h. No frame changes its place.
 */
#ifndef ROCE_CLOCK_MENDER_H
#define ROCE_CLOCK_MENDER_H

#include "pipeline/pipeline.h"

struct roce_mender_options {
    struct roce_pipeline_source source;
    struct roce_decode_options decode;
    /* Judges a batch by itself, where waiting for the next could take long. */
    bool never_waits;
    /* May be NULL. Called from `take`, before the batch that changes the clock's tick. */
    void (*on_tick)(void *context, const struct roce_clock_faults *faults);
    void *context;
};

struct roce_mender;

/* NULL if memory is short. */
struct roce_mender *roce_mender_new(const struct roce_mender_options *options);
void roce_mender_free(struct roce_mender *mender);

struct roce_pipeline_source roce_mender_source(struct roce_mender *mender);

/* What it has found in the frames so far. */
struct roce_clock_faults roce_mender_faults(struct roce_mender *mender);

#endif
