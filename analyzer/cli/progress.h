/* A progress bar on standard error, if that is a terminal and the work takes long. */
#ifndef ROCE_CLI_PROGRESS_H
#define ROCE_CLI_PROGRESS_H

#include "capture/reader.h"

struct progress {
    bool enabled;
    bool shown;
    int64_t due_ms;
};

struct progress progress_start(bool wanted);
void progress_update(struct progress *progress, struct roce_progress bytes, uint64_t packets);
void progress_clear(struct progress *progress);

#endif
