/*
 * Reading and decoding on several threads, ahead of the one that runs the engine. Batches come out
 * in the file's order, so nothing that follows can tell how many threads there were.
 */
#ifndef ROCE_CLI_READ_AHEAD_H
#define ROCE_CLI_READ_AHEAD_H

#include "capture/reader.h"
#include "engine/engine.h"

#define MAX_THREADS 64

struct decoded_batch {
    struct roce_packet packets[ROCE_BATCH_FRAMES];
    struct roce_prepared prepared[ROCE_BATCH_FRAMES];
    struct roce_bulk bulk;
    struct roce_batch *source;
};

/* One for each core that the process may use, up to the number that the engine can keep up with. */
unsigned default_thread_count(void);

/* With an engine, batches are prepared for it; with NULL, each frame has its packet. `threads`
 * counts the caller's. Makes do with fewer if they cannot start; NULL without memory. */
struct read_ahead *read_ahead_start(struct roce_reader *reader,
                                    const struct roce_decode_options *options,
                                    struct roce_engine *engine, unsigned threads);

/* The next batch, valid until the next call; NULL at the end. */
const struct decoded_batch *read_ahead_next(struct read_ahead *ahead);

/* Waits for the threads, after which the reader is the caller's again. */
void read_ahead_stop(struct read_ahead *ahead);

#endif
