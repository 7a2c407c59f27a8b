/*
 * What one direction of a connection leaves behind at a point, for setting points side by side.
 * Which packets are sampled follows from their PSNs, so that all points sample the same ones.
 */
#ifndef ROCE_ENGINE_TRAIL_H
#define ROCE_ENGINE_TRAIL_H

#include "engine/facts.h"

#define FRAMING_BYTES         24 /* FCS, preamble and gap, which count in a rate on the wire */
#define ROCE_SAMPLE_RATE_UNIT INT64_C(25000000) /* bits a second */

struct roce_sample {
    int64_t time_ns;
    uint32_t psn;
    uint16_t ip_id;
    uint8_t opcode;
    bool notified; /* CNPs had been coming for long, with no break */
    /* Rates on the wire up to this packet, in ROCE_SAMPLE_RATE_UNIT; 0 where it tells none. */
    uint16_t own_rate;  /* since the half's packet before */
    uint16_t from_rate; /* of the last few frames from its source MAC, whoever's they were */
    uint16_t to_rate;   /* and of those to its destination MAC */
};

/* All zeros for an end that sent nothing. */
struct roce_trail {
    uint64_t source_mac; /* these three are of the first packet between the two hosts */
    uint64_t dest_mac;
    uint8_t hop_limit; /* 0 where the packets have none */
    int64_t first_ns;
    int64_t last_ns;
    /* The times that its requester went back for a lost packet, by what passed this point. */
    uint32_t episodes[ROCE_COPY_KINDS];
    uint32_t sample_count;
    struct roce_sample *samples; /* in the order of the frames */
};

#endif
