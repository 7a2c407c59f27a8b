/* Capture files, frame by frame, and what they say of themselves. */
#ifndef ROCE_LIBRARY_FILES_H
#define ROCE_LIBRARY_FILES_H

#include "arguments.h"
#include "engine/snapshot.h"
#include "pipeline/inputs.h"
#include "rocescope/rocescope.h"

struct files;

/* NULL on failure. Close the files before the engine is destroyed. */
struct files *files_open(const char *const *paths, size_t count, const struct options *options,
                         struct roce_engine *engine, struct roce_error *error);
void files_close(struct files *files);

/*
 * A frame for the caller to feed to the engine, or NULL at the end. `drops` is how many the capture
 * is found to have lost since the frame before.
 */
const struct roce_frame *files_next(struct files *files, uint64_t *drops);

/* Feeds the engine all that is left, in batches. */
void files_feed_rest(struct files *files);

/* Then: finishes the engine. Returns when the capture stopped, or 0. */
int64_t files_finish(struct files *files);

/* After that, and with its result: whether the files can be read in a better order. */
bool files_can_do_better(struct files *files, const struct roce_snapshot *snapshot);

/* If so: replaces the engine, and is ready to feed that. False if memory is short. */
bool files_start_over(struct files *files, struct roce_engine **engine);

/* Fills the files, point, interfaces and filter of `inputs`, which last until files_close(). */
bool files_describe(struct files *files, struct roce_inputs *inputs, struct roce_error *error);

#endif
