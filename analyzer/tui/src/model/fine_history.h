/*
 * A file that is read at once is gone before many samples can be taken, so its history is made from
 * the engine's events. That gives charts their shape; figures are the snapshot's.
 */
#ifndef ROCE_TUI_FINE_HISTORY_H
#define ROCE_TUI_FINE_HISTORY_H

#include "model/history.h"

struct fine_pauser {
    struct pauser name;
    uint32_t timer;
    int64_t start_ns; /* of its latest pause, which is counted once it can change no more */
    int64_t end_ns;
};

/* Zeros but for `decode` is empty. */
struct fine_history {
    const struct roce_decode_options *decode;
    bool started;
    int64_t origin_ns;
    unsigned shift; /* a span is two to this power nanoseconds long */
    size_t pauser_count;
    struct fine_pauser pausers[HISTORY_PAUSERS];
    uint64_t amounts[HISTORY_SPANS][SERIES_COUNT]; /* paused times in nanoseconds */
};

/* Once, after the last event and the last sample: replaces the spans that samples have made. */
void fine_history_apply(struct fine_history *fine, struct history *history);

#endif
