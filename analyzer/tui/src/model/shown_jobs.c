#include "model/shown_jobs.h"

#include <stdlib.h>

static struct roce_phrase newest_words(const struct roce_job *job)
{
    for (const struct roce_operation *it = job->operations + job->operation_count;
         it > job->operations;) {
        if ((--it)->is_complete)
            return roce_phrase("%s in %s, at %s. The last to enter was %s, by %s.",
                               roce_bytes_text(it->bytes).text,
                               roce_duration_text(it->duration_ns).text,
                               roce_bus_rate_text(it->bus_rate).text,
                               roce_member_text(&job->members[it->last_to_enter]).text,
                               roce_duration_text(it->waited_ns).text);
    }
    return (struct roce_phrase){""};
}

static void read_job(struct shown_jobs *shown, const struct roce_fabric *fabric, size_t index)
{
    const struct roce_job *job = &fabric->jobs[index];

    shown->jobs[index] = (struct shown_job){.title = roce_job_title(fabric, job),
                                            .summary = roce_job_summary(job),
                                            .waiting = roce_job_waiting(job),
                                            .newest = newest_words(job)};
    for (uint32_t i = 0; i < job->member_count; i++)
        shown->members[shown->member_count++] = (struct shown_member){
            index, job->members[i], roce_fabric_host(fabric, &job->members[i].address)->severity};
}

bool shown_jobs_read(struct shown_jobs *shown, const struct roce_fabric *fabric)
{
    size_t members = 0;

    shown->count = ROCE_MIN(fabric->job_count, SHOWN_JOBS);
    for (size_t i = 0; i < shown->count; i++)
        members += fabric->jobs[i].member_count;
    shown->jobs = calloc(shown->count + 1, sizeof *shown->jobs);
    shown->members = calloc(members + 1, sizeof *shown->members);
    if (!shown->jobs || !shown->members)
        return false;
    for (size_t i = 0; i < shown->count; i++)
        read_job(shown, fabric, i);
    /* The worst comes first, and so has the last word. */
    for (size_t i = fabric->cause_count; i-- > 0;) {
        const struct roce_cause *cause = &fabric->causes[i];

        if (roce_cause_is_of_job(cause) && cause->job.index < shown->count) {
            shown->jobs[cause->job.index].cause = roce_cause_summary(fabric, cause);
            shown->jobs[cause->job.index].severity = cause->severity;
        }
    }
    return true;
}

void shown_jobs_free(struct shown_jobs *shown)
{
    free(shown->jobs);
    free(shown->members);
}
