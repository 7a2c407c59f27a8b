/* The figures of a point that has only samples. */
#ifndef RESULT_ESTIMATES_H
#define RESULT_ESTIMATES_H

#include "core/progress.h"
#include "result/point.h"

/* One in how many packets a sampled mirror has; 0 for any other point. */
uint32_t mirror_rate(const struct point *point);

/* Adds those of the end that sends `sent` and receives `received`. Either may be NULL. */
void add_estimates(const struct point *point, const struct half *sent, const struct half *received,
                   struct roce_counters *counters);

/* For a snapshot whose connections are listed and added up. False if memory is short. */
bool conclude_samples(const struct point *point, struct roce_snapshot *snapshot);

#endif
