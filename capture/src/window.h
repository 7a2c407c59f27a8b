/*
 * Reads a lone, uncompressed file so that many threads share the work. Each batch is the records
 * that start in one window. Before its turn, a thread reads the window that
 * its batch will probably get, guesses where the first record starts, and walks from there. In its
 * turn the walk is kept only if it began where the batch before ended, so a wrong guess costs
 * time and changes nothing.
 */
#ifndef ROCE_CAPTURE_WINDOW_H
#define ROCE_CAPTURE_WINDOW_H

#include <pthread.h>

#include "source.h"
#include "storage.h"

/* Packets of a section's further interfaces are walked in their batch's turn. */
#define ROCE_FORECAST_LINKS 32

/* Where the reading stood after the latest turn. */
struct roce_forecast {
    uint64_t batches;
    uint64_t offset;
    size_t window_bytes;       /* a power of two, and windows start at its multiples */
    struct roce_layout layout; /* without its pointer to the links */
    struct roce_link links[ROCE_FORECAST_LINKS];
};

struct roce_windows {
    struct roce_source *source;
    pthread_mutex_t lock; /* for the forecast */
    struct roce_forecast forecast;
};

void roce_windows_start(struct roce_windows *windows, struct roce_source *source);

/* Any thread may call this at any time, for an empty batch that `serial` others will precede. */
void roce_windows_preload(struct roce_windows *windows, struct roce_batch_storage *storage,
                          uint64_t serial);

/* Fills the next batch, preloaded or not, and returns its number of frames. */
size_t roce_windows_take(struct roce_windows *windows, struct roce_batch_storage *storage);

#endif
