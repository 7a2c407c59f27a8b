/* A mender's state. mender.c passes healthy batches through, and times.c takes the others. */
#ifndef CLOCK_STATE_H
#define CLOCK_STATE_H

#include "engine/thresholds.h"
#include "lookahead.h"
#include "mender.h"
#include "witness.h"

/* How many frames on either side of a leap are asked what it was. */
#define NEARBY_FRAMES 256

/* One interface's. */
struct interface_clock {
    int64_t last_ns;  /* as stamped */
    int64_t shift_ns; /* that closes its steps */
    uint64_t steps;
    bool seen;
};

struct mender {
    struct roce_timekeeper_options options;
    struct lookahead ahead;
    struct roce_clock_faults faults;
    uint64_t frames;

    /* Of the last frame, as it was handed on. */
    int64_t last_ns;
    int64_t shift_ns;
    int64_t step_ns;   /* the last step, which the other interfaces on that clock will show too */
    int64_t jitter_ns; /* time may go back by this much and mean nothing */
    bool has_shifts;
    bool is_appended; /* so a further leap back is one more part, and no step */

    /* The least that time has moved by, and how often it has not. */
    int64_t least_move_ns;
    int64_t common_move_ns; /* the greatest common divisor */
    uint64_t repeats;

    uint64_t marked; /* how many marks have gone into the ring */
    struct mark recent[NEARBY_FRAMES];
    struct witness witness;
    size_t shown;                            /* frames, to the witness */
    uint16_t witnessed[ROCE_MAX_INTERFACES]; /* frames in a row */
    struct interface_clock clocks[ROCE_MAX_INTERFACES];

    struct roce_clock_faults told;
    int64_t stamps_ns[ROCE_BATCH_FRAMES]; /* to be given back, if it only watches */
};

/* times.c. The batch is complete. */
void mend_times(struct mender *mender, struct roce_batch *batch);
/* Puts the frame's mark in the ring of recent ones, and returns that, or NULL. */
const struct mark *remember_frame(struct mender *mender, const struct roce_frame *frame);

#endif
