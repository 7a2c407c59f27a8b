/* Latencies as Prometheus counts them. */
#ifndef ROCE_MONITOR_HISTOGRAM_H
#define ROCE_MONITOR_HISTOGRAM_H

#include "engine/latency.h"
#include "report/prometheus.h"

/* They double from 1.024 us to 4.3 s. The engine's buckets have these bounds too. */
#define FIRST_BOUND_NS 1024
#define BOUNDS         23

struct histogram_counts {
    uint64_t below[BOUNDS];
    uint64_t count;
    uint64_t sum_ns;
};

void roce_counts_add(struct histogram_counts *sum, uint64_t ns);
void roce_counts_add_histogram(struct histogram_counts *sum, const struct roce_histogram *more);

/* Writes nothing for an empty one. `labels` must leave room for one more. */
void roce_write_histogram(struct roce_printer *printer, const char *name, struct roce_labels labels,
                          const struct histogram_counts *counts);

#endif
