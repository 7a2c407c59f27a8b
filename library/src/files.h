/* Capture files, frame by frame, and what they say of themselves. */
#ifndef ROCE_LIBRARY_FILES_H
#define ROCE_LIBRARY_FILES_H

#include "report/report.h"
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

/* A file may state any number, but records hold signed ones. */
static inline uint64_t add_within_range(uint64_t sum, uint64_t more)
{
    return sum + ROCE_MIN(more, INT64_MAX - sum);
}

#endif
