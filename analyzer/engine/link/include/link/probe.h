/*
 * Telling from its first packets whether a capture is a sample. In a complete one most requests
 * have the PSN after their QP's last, however much the tap or the network loses in bursts.
 */
#ifndef LINK_PROBE_H
#define LINK_PROBE_H

#include "base/array.h"
#include "store/table.h"

/* All zeros is ready. */
struct probe {
    bool is_decided;
    int32_t score;
    uint32_t packets;
    int64_t doubts; /* steps that were in order, or backwards */
    int64_t steps;  /* from one packet of a stream to its next */
    int64_t span;   /* of those, in PSNs */
    struct roce_array streams;
    struct table index;
};

/* A packet whose stream gives each of its packets the next PSN, if `counts`. */
struct probed {
    uint64_t stream; /* a hash */
    uint32_t psn;
    bool counts;
    bool takes_more; /* PSNs than its own, as a READ does */
};

/* Returns about one in how many packets the capture has, once that is clear; and otherwise 0. */
uint32_t probe_packet(struct probe *probe, struct probed packet, bool *out_of_memory);
/* The same for a capture that has ended before that. */
uint32_t probe_conclude(struct probe *probe);
/* Nothing more is to be decided. */
void probe_end(struct probe *probe);

#endif
