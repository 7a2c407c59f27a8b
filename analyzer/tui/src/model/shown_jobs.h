/* A fabric's jobs, in words and rows that outlive it. */
#ifndef ROCE_TUI_SHOWN_JOBS_H
#define ROCE_TUI_SHOWN_JOBS_H

#include "report/wording.h"

#define SHOWN_JOBS 100

struct shown_job {
    struct roce_phrase title;
    struct roce_sentence summary;
    struct roce_sentence waiting; /* these three may be empty */
    struct roce_sentence cause;
    struct roce_phrase newest;
    enum roce_severity severity;
};

struct shown_member {
    size_t job;
    struct roce_job_member facts;
    enum roce_severity severity;
};

struct shown_jobs {
    size_t count;
    struct shown_job *jobs;
    size_t member_count;
    struct shown_member *members; /* job by job */
};

/* False if memory is short. They must be freed either way. */
bool shown_jobs_read(struct shown_jobs *shown, const struct roce_fabric *fabric);
void shown_jobs_free(struct shown_jobs *shown);

#endif
