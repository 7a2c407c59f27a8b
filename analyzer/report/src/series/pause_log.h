/* When each priority was paused, by any sender: the union of the engine's pause timers. */
#ifndef ROCE_REPORT_PAUSE_LOG_H
#define ROCE_REPORT_PAUSE_LOG_H

#include "series/timeline.h"

#define PAUSE_SENDERS   64 /* at once, of one priority; beyond that the soonest to end gives way */
#define PAUSE_STRETCHES 4096

/* A pause without a break, however often it was renewed. */
struct pause_stretch {
    int64_t start_ns;
    int64_t end_ns;
    uint8_t priority;
};

struct paused_priority {
    int64_t start_ns; /* the stretch under way; none if it ends no later */
    int64_t until_ns;
    size_t sender_count;
    struct {
        uint32_t timer;
        int64_t until_ns;
    } senders[PAUSE_SENDERS];
};

/* All zeros is empty. */
struct pause_log {
    struct paused_priority priorities[PAUSE_CLASSES];
    int64_t shortest_ns; /* shorter stretches are in the timeline, but not listed */
    uint64_t total;
    size_t count;
    struct pause_stretch stretches[PAUSE_STRETCHES];
};

void roce_pause_log_add(struct pause_log *log, struct timeline *timeline, int64_t time_ns,
                        const struct roce_pause_event *event);

/* Timers that still run count to their ends. */
void roce_pause_log_finish(struct pause_log *log, struct timeline *timeline);

#endif
