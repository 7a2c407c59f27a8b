/* What is counted for each end of a connection, and the table that names it in every output. */
#ifndef ROCE_ENGINE_METRICS_H
#define ROCE_ENGINE_METRICS_H

#include <stddef.h>
#include <stdint.h>

#include "dissector/opcode.h"

/* X(key, column heading, meaning). All are about this end's traffic: NAKs are those it received. */
#define ROCE_METRICS(X)                                                                            \
    X(packets, "Packets", "Packets sent, duplicates left out")                                     \
    X(wire_bytes, "Bytes", "Bytes sent, with headers")                                             \
    X(payload_bytes, "Payload", "Payload bytes sent, resends included")                            \
    X(retransmitted_packets, "Resent", "Request packets sent again")                               \
    X(retransmitted_bytes, "Resent bytes", "Payload bytes sent or read again")                     \
    X(timeouts, "Timeouts", "Resends that began after silence")                                    \
    X(nak_sequence, "NAKs", "Sequence NAKs received")                                              \
    X(nak_rnr, "RNR", "Receiver-not-ready NAKs received")                                          \
    X(nak_fatal, "Fatal", "NAKs received that end a connection")                                   \
    X(ecn_ce, "CE", "Packets sent that were marked congestion experienced")                        \
    X(cnp, "CNPs", "Congestion notifications received")                                            \
    X(out_of_order_packets, "Late", "Packets that arrived after a later one, and were no resend")  \
    X(unseen_packets, "Unseen", "PSNs that were used, but never seen in the capture")              \
    X(icrc_bad, "Bad ICRC", "Packets sent whose ICRC does not verify")

struct roce_work {
    uint64_t messages;
    uint64_t bytes;
};

struct roce_counters {
#define ROCE_METRIC_MEMBER(key, heading, meaning) uint64_t key;
    ROCE_METRICS(ROCE_METRIC_MEMBER)
#undef ROCE_METRIC_MEMBER
    struct roce_work completed[ROCE_VERB_COUNT];
};

struct roce_metric {
    const char *key; /* in JSON and CSV, and the stem of a Prometheus name */
    const char *heading;
    const char *meaning;
    size_t offset;
};

extern const struct roce_metric roce_metrics[];
extern const size_t roce_metric_count;

uint64_t roce_metric_value(const struct roce_metric *metric, const struct roce_counters *counters);
void roce_counters_add(struct roce_counters *sum, const struct roce_counters *counters);

/* Completed work over all verbs. */
struct roce_work roce_counters_work(const struct roce_counters *counters);

#endif
