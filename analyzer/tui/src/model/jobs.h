/* What a key sets off that may take long: saving and resetting. */
#ifndef ROCE_TUI_JOBS_H
#define ROCE_TUI_JOBS_H

#include "live/session.h"

#define JOB_PATH_SIZE 768

enum job_kind {
    JOB_NONE,
    JOB_RESET,
    JOB_SAVE_REPORT, /* as JSON if the path ends in .json, else as text */
    JOB_SAVE_PACKETS,
};

struct job {
    enum job_kind kind;
    char path[JOB_PATH_SIZE];
    roce_flow flows[2]; /* whose packets; zeros for all */
};

/* A line for the user. */
struct notice {
    bool failed;
    char text[1024];
};

void notice_set(struct notice *notice, bool failed, const char *format, ...) ROCE_PRINTF(3, 4);

void job_run(const struct job *job, struct roce_session *session, struct notice *outcome);

#endif
