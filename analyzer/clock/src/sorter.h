/*
 * Gives the frames of files in order of time, in memory that does not grow with them. The frames
 * are dealt to as few piles as will each be in order. Each pile then reads all the files and keeps
 * its own frames, and the piles are merged.
 */
#ifndef CLOCK_SORTER_H
#define CLOCK_SORTER_H

#include "mender.h"
#include "offsets.h"

struct sorter;

/* One reading of the files. Times are moved by `offsets` if there are any, and else mended. */
struct reading {
    struct roce_reader *reader;
    struct mender *mender;
    struct roce_batch *batch;
    const struct offsets *offsets;
    struct roce_decode_options decode;
};

/* `offsets` is NULL for the times as they were stamped. Close it even if this fails. */
bool reading_open(struct reading *reading, const struct roce_timekeeper_options *files,
                  const struct offsets *offsets);
bool reading_next_batch(struct reading *reading);
void reading_close(struct reading *reading);

/* Reads the files once. 0 if that fails, or if it would take too many piles. */
size_t count_piles(const struct roce_timekeeper_options *files, const struct offsets *offsets);

/* The reader of `files` has read them to their end. NULL if they cannot be opened again. */
struct sorter *sorter_new(const struct roce_timekeeper_options *files,
                          const struct offsets *offsets, size_t piles);
void sorter_free(struct sorter *sorter);

/* As a pipeline source's `take`. */
bool sorter_take(void *context, struct roce_batch *batch);

#endif
