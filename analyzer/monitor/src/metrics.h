/* The page that Prometheus scrapes. */
#ifndef ROCE_MONITOR_METRICS_H
#define ROCE_MONITOR_METRICS_H

#include "causes.h"
#include "counters.h"
#include "jobs.h"
#include "watch.h"

struct metrics {
    const struct roce_session_status *status;
    const struct counters *counters;
    const struct point_names *points;
    const struct watch *watch;
    const struct cause_watch *causes;
    const struct job_counters *jobs;
    uint64_t lost_lines;
    uint64_t saved_files;
    uint64_t failed_saves;
};

void roce_metrics_write(struct roce_printer *printer, const struct metrics *metrics);

#endif
