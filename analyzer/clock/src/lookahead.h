/* A source whose next frames can be looked at before their batch is taken. */
#ifndef CLOCK_LOOKAHEAD_H
#define CLOCK_LOOKAHEAD_H

#include "pipeline/pipeline.h"

#define LOOKAHEAD_BATCHES 16

struct lookahead {
    struct roce_pipeline_source source;
    bool is_prompt; /* so it does not look ahead on a pipe */
    bool has_pipe;
    bool ended;
    size_t count;
    struct roce_batch *batches[LOOKAHEAD_BATCHES]; /* complete, oldest first; made on demand */
};

void lookahead_destroy(struct lookahead *ahead);

/* As the source's own `take`. */
bool lookahead_take(struct lookahead *ahead, struct roce_batch *batch);

/* The frame at `index` of the batch that was last taken, or beyond it. NULL if there is none. */
const struct roce_frame *lookahead_frame(struct lookahead *ahead, const struct roce_batch *batch,
                                         size_t index);

#endif
