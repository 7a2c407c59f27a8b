/* The flight recorder: picks the frames around a finding from the session, and saves them. */
#ifndef ROCE_MONITOR_RECORDER_H
#define ROCE_MONITOR_RECORDER_H

#include "monitor/monitor.h"
#include "report/wording.h"
#include "stream.h"

struct recorder_slot {
    int64_t due_ns; /* 0 while nothing waits to be saved */
    int64_t rests_until_ns;
    struct roce_occurrence occurrence;
    struct roce_sentence detail;
};

struct recorder {
    const struct roce_monitor_options *options;
    struct roce_session *session;
    struct stream *stream;
    uint64_t saved;
    uint64_t failed;
    struct recorder_slot slots[ROCE_FINDING_KIND_COUNT];
};

void roce_recorder_consider(struct recorder *recorder, const struct roce_occurrence *occurrence,
                            const char *detail);

/* Saves what is due by a steady time. Returns when more will be, or INT64_MAX. */
int64_t roce_recorder_work(struct recorder *recorder, int64_t now_ns);

#endif
