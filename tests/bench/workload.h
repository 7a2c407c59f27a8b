/* What the generator is asked for, and its own account of what it made. */
#ifndef ROCE_BENCH_WORKLOAD_H
#define ROCE_BENCH_WORKLOAD_H

#include <stdint.h>

#define PATH_MTU 1024
#define MILLION  1000000

enum port_style {
    PORTS_LINUX, /* from the two QP numbers */
    PORTS_RANDOM,
    PORTS_CONSTANT,
};

/* Each member is a command-line option; generate.c says what they mean. */
struct workload {
    uint64_t packets;
    uint64_t connections;
    uint64_t hosts;
    uint64_t interleaved;
    uint64_t snaplen;
    uint64_t losses;
    uint64_t marks;
    uint64_t pauses;
    uint64_t reorder;
    uint64_t seed;
    uint64_t ports;
    uint64_t mixed;
    uint64_t psn_zero;
    uint64_t pcapng;
    uint64_t erspan;
    uint64_t ipv6;
    uint64_t each_host;
};

enum verb {
    VERB_SEND,
    VERB_WRITE,
    VERB_READ,
    VERB_COUNT
};

/* Named as in the JSON report. */
struct truth {
    uint64_t packets;
    uint64_t truncated_packets;
    uint64_t connections;
    uint64_t retransmitted_packets;
    uint64_t nak_sequence;
    uint64_t ecn_ce;
    uint64_t cnp;
    uint64_t pause_frames;
    uint64_t messages[VERB_COUNT];
    uint64_t bytes[VERB_COUNT];
};

#endif
