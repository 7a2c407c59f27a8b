/* Capture files, frame by frame, and what they say of themselves. */
#ifndef ROCE_LIBRARY_FILES_H
#define ROCE_LIBRARY_FILES_H

#include "inputs/inputs.h"
#include "rocescope/rocescope.h"

struct files;

/* NULL on failure. */
struct files *files_open(const char *const *paths, size_t count, const char *filter,
                         struct roce_error *error);
void files_close(struct files *files);

/*
 * NULL at the end. Tells `engine` the speeds of the interfaces met on the way, and adds the frames
 * that they have lost to `drops`.
 */
const struct roce_frame *files_next(struct files *files, struct roce_engine *engine,
                                    uint64_t *drops);

/* Fills the files, interfaces and filter of `inputs`, which last until files_close(). */
bool files_describe(struct files *files, struct roce_inputs *inputs, struct roce_error *error);

#endif
