/*
 * The first reading. It mends what can be mended as the frames go by, and only notes the rest. No
 * frame changes its place.
 */
#ifndef CLOCK_MENDER_H
#define CLOCK_MENDER_H

#include "clock/timekeeper.h"

struct mender;

/* NULL if memory is short. */
struct mender *mender_new(const struct roce_timekeeper_options *options);
void mender_free(struct mender *mender);

struct roce_pipeline_source mender_source(struct mender *mender);

#endif
