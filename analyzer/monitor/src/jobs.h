/* Counters of jobs. A fabric has only a job's last operations, so each is counted when it is first
 * seen whole. */
#ifndef ROCE_MONITOR_JOBS_H
#define ROCE_MONITOR_JOBS_H

#include "fabric/fabric.h"
#include "histogram.h"

#define MAX_JOBS      32
#define MAX_JOB_HOSTS 1024

struct job_tally {
    enum roce_pattern pattern;
    struct roce_address first_host;
    int64_t counted_ns; /* operations that began before this are in the counts */
    int64_t bus_rate;   /* of the last one; or ROCE_UNKNOWN */
    uint64_t bytes;
    struct histogram_counts durations;
    uint64_t look; /* the last that showed it */
};

struct host_tally {
    struct roce_address address;
    uint64_t operations;
    uint64_t late_operations;
    uint64_t late_ns;
    uint64_t look;
};

/* When a table is full, what has been out of sight the longest makes room. */
struct job_counters {
    uint64_t looks;
    size_t job_count;
    struct job_tally jobs[MAX_JOBS];
    size_t host_count;
    struct host_tally hosts[MAX_JOB_HOSTS];
};

/* `now_ns` is by the capture's clock. */
void roce_jobs_look(struct job_counters *counters, const struct roce_fabric *fabric, int64_t now_ns,
                    bool last);
void roce_jobs_write(struct roce_printer *printer, const struct job_counters *counters);

#endif
