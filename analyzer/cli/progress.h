/* A progress bar on standard error, if that is a terminal and the work takes long. */
#ifndef ROCE_CLI_PROGRESS_H
#define ROCE_CLI_PROGRESS_H

#include <pthread.h>

#include "capture/reader.h"

struct progress {
    bool enabled;
    bool shown;
    int64_t due_ms;
};

struct progress progress_start(bool wanted);
void progress_update(struct progress *progress, struct roce_progress bytes, uint64_t packets);
void progress_clear(struct progress *progress);

/* One bar for runs on several threads. */
struct joint_progress {
    pthread_mutex_t lock;
    struct progress bar;
    struct roce_progress bytes;
    uint64_t packets;
};

void joint_progress_add(struct joint_progress *joint, uint64_t bytes, uint64_t packets);

#endif
