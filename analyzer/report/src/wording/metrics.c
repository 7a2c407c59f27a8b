/* The words for each of a connection's counters. */
#include "report/wording.h"

#define ROW(key) [offsetof(struct roce_counters, key) / sizeof(uint64_t)]

static const struct {
    const char *heading;
    const char *meaning;
} words[] = {
    ROW(packets) = {"Packets", "Packets sent, duplicates left out"},
    ROW(wire_bytes) = {"Bytes", "Bytes sent, with headers"},
    ROW(payload_bytes) = {"Payload", "Payload bytes sent, resends included"},
    ROW(retransmitted_packets) = {"Resent", "Request packets sent again"},
    ROW(retransmitted_bytes) = {"Resent bytes", "Payload bytes sent or read again"},
    ROW(timeouts) = {"Timeouts", "Resends that began after silence"},
    ROW(nak_sequence) = {"NAKs", "Sequence NAKs received"},
    ROW(nak_rnr) = {"RNR", "Receiver-not-ready NAKs received"},
    ROW(nak_fatal) = {"Fatal", "NAKs received that end a connection"},
    ROW(ecn_ce) = {"CE", "Packets sent that were marked congestion experienced"},
    ROW(cnp) = {"CNPs", "Congestion notifications received"},
    ROW(out_of_order_packets) = {"Late",
                                 "Packets that arrived after a later one, and were no resend"},
    ROW(unseen_packets) = {"Unseen", "PSNs that were used, but never seen in the capture"},
    ROW(icrc_bad) = {"Bad ICRC", "Packets sent whose ICRC does not verify"},
};

_Static_assert(ROCE_COUNT(words) == offsetof(struct roce_counters, completed) / sizeof(uint64_t),
               "each metric has its words");

const char *roce_metric_heading(const struct roce_metric *metric)
{
    return words[metric->offset / sizeof(uint64_t)].heading;
}

const char *roce_metric_meaning(const struct roce_metric *metric)
{
    return words[metric->offset / sizeof(uint64_t)].meaning;
}
