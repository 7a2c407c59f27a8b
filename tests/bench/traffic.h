/* RC traffic that fills a 400 Gb/s link, with the responses that it draws. */
#ifndef ROCE_BENCH_TRAFFIC_H
#define ROCE_BENCH_TRAFFIC_H

#include "wire.h"

/* Every message that starts also completes. Returns false if memory is short. */
bool traffic_generate(const struct workload *workload, struct wire *wire, struct truth *truth);

#endif
