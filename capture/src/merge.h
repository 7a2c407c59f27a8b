/* Interleaves several sources by time. On a tie the earlier source goes first. */
#ifndef ROCE_CAPTURE_MERGE_H
#define ROCE_CAPTURE_MERGE_H

#include "batch.h"
#include "source.h"

struct roce_merge;

struct roce_merge *roce_merge_new(struct roce_source *sources, size_t count);
void roce_merge_free(struct roce_merge *merge);

/* Fills an empty batch, and returns the number of frames: 0 once all sources have ended. */
size_t roce_merge_read(struct roce_merge *merge, struct roce_batch_storage *storage);

#endif
