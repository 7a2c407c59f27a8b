/*
 * Interleaves several sources by time. On a tie, one that has begun goes before one that has not,
 * and otherwise the one that was named first. A file takes buffers only from its first frame to its
 * last, so a rotated set needs those of one file.
 */
#ifndef ROCE_CAPTURE_MERGE_H
#define ROCE_CAPTURE_MERGE_H

#include "source.h"
#include "storage.h"

struct roce_merge;

struct roce_merge *roce_merge_new(struct roce_source *sources, size_t count);
void roce_merge_free(struct roce_merge *merge);

/* For a source that has just been opened. If it is a file, notes its first frame and suspends it.
 */
void roce_merge_park(struct roce_merge *merge, size_t index);

/* Fills an empty batch, and returns the number of frames: 0 once all sources have ended. */
size_t roce_merge_read(struct roce_merge *merge, struct roce_batch_storage *storage);

#endif
