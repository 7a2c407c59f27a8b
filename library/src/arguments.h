/* The caller's sized structs, checked and turned into the internal ones. */
#ifndef ROCE_LIBRARY_ARGUMENTS_H
#define ROCE_LIBRARY_ARGUMENTS_H

#include "engine/engine.h"
#include "rocescope/rocescope.h"

struct options {
    unsigned threads;
    const char *filter; /* the caller's */
    struct roce_decode_options decode;
    struct roce_engine_options engine;
};

/* `given` may be NULL. */
bool take_options(const struct roce_analysis_options *given, struct options *options,
                  struct roce_error *error);

/* Sets `drops` to the frame's. */
bool take_frame(const struct roce_raw_frame *given, uint64_t previous_number,
                struct roce_frame *frame, uint64_t *drops, struct roce_error *error);

#endif
