/* What is counted for each end of a connection. report/wording.h says what each means. */
#ifndef ROCE_ENGINE_METRICS_H
#define ROCE_ENGINE_METRICS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "dissector/opcode.h"

/* All are about this end's traffic: NAKs are those it received. */
/* clang-format off */
#define ROCE_METRICS(X) \
    X(packets) \
    X(wire_bytes) \
    X(payload_bytes) \
    X(retransmitted_packets) \
    X(retransmitted_bytes) \
    X(timeouts) \
    X(nak_sequence) \
    X(nak_rnr) \
    X(nak_fatal) \
    X(ecn_ce) \
    X(cnp) \
    X(out_of_order_packets) \
    X(unseen_packets) \
    X(icrc_bad)
/* clang-format on */

struct roce_work {
    uint64_t messages;
    uint64_t bytes;
};

struct roce_counters {
#define ROCE_METRIC_MEMBER(key) uint64_t key;
    ROCE_METRICS(ROCE_METRIC_MEMBER)
#undef ROCE_METRIC_MEMBER
    struct roce_work completed[ROCE_VERB_COUNT];
    uint64_t unknown; /* a ROCE_METRIC_BIT() for each that the capture cannot give; those are 0 */
    uint64_t samples; /* of the packets that this end sent, if `estimated` */
    bool estimated;
};

#define ROCE_METRIC_BIT_AT(offset) (1u << (offset) / sizeof(uint64_t))
#define ROCE_METRIC_BIT(key)       ROCE_METRIC_BIT_AT(offsetof(struct roce_counters, key))

struct roce_metric {
    const char *key; /* in JSON and CSV, and the stem of a Prometheus name */
    size_t offset;
};

extern const struct roce_metric roce_metrics[];
extern const size_t roce_metric_count;

uint64_t roce_metric_value(const struct roce_metric *metric, const struct roce_counters *counters);
void roce_counters_add(struct roce_counters *sum, const struct roce_counters *counters);

/* Completed work over all verbs. */
struct roce_work roce_counters_work(const struct roce_counters *counters);

#endif
