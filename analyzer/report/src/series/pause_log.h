/* When each priority was paused, by any sender. */
#ifndef ROCE_REPORT_PAUSE_LOG_H
#define ROCE_REPORT_PAUSE_LOG_H

#include "series/timeline.h"

#define PAUSE_SENDERS   64 /* at once, of one priority; beyond that the shortest timer gives way */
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
    int64_t latest_ns; /* of its frames */
    size_t sender_count;
    struct {
        uint64_t mac;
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

/* Takes a packet of ROCE_KIND_PAUSE. */
void roce_pause_log_add(struct pause_log *log, struct timeline *timeline,
                        const struct roce_packet *packet, const struct roce_verdict *verdict);

/* Timers that still run count to their ends. */
void roce_pause_log_finish(struct pause_log *log, struct timeline *timeline);

#endif
