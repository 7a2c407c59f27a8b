/*
 * Each tap has a backlog: the frames that were read from it and are in no batch yet. The engine
 * must see a request before its answer, and a pause before what it holds up, whichever port or
 * socket they came through. So a frame leaves only when no other tap can still bring an earlier
 * one.
 */
#ifndef ROCE_CAPTURE_BACKLOG_H
#define ROCE_CAPTURE_BACKLOG_H

#include "storage.h"

#define ROCE_RUN_FRAMES   2048
#define ROCE_BACKLOG_RUNS 4

/* The frames of one read, without numbers. */
struct roce_run {
    struct roce_chunk *chunk; /* held until the last frame has left */
    uint64_t held_by;         /* the serial number of the last batch to hold it */
    size_t count;
    struct roce_frame frames[ROCE_RUN_FRAMES];
};

struct roce_backlog {
    uint64_t filled; /* runs; the one after these is the reader's, if there is room */
    uint64_t emptied;
    size_t taken;       /* frames, of the oldest run */
    int64_t settled_ns; /* no later run will have an earlier frame */
    int64_t now_ns;
    struct roce_run runs[ROCE_BACKLOG_RUNS];
};

struct roce_backlogs {
    struct roce_backlog *all;
    size_t count;
    uint64_t last_number; /* frames are numbered here, so that there are no gaps */
    uint64_t batch_serial;
};

static inline bool roce_backlog_is_empty(const struct roce_backlog *backlog)
{
    return backlog->filled == backlog->emptied;
}

/* The run to read into next, or NULL if the backlog is full. */
static inline struct roce_run *roce_backlog_room(struct roce_backlog *backlog)
{
    bool is_full = backlog->filled - backlog->emptied == ROCE_BACKLOG_RUNS;

    return is_full ? NULL : &backlog->runs[backlog->filled % ROCE_BACKLOG_RUNS];
}

/* Fills an empty batch with frames whose turn has come, and sets its `settled_ns`. */
void roce_backlogs_merge(struct roce_backlogs *backlogs, struct roce_batch_storage *storage);

#endif
