/*
 * Frames to set the clocks by. A bounded sample of one capture is looked for in all of the other.
 * It includes the capture's first and last frames, where even a very short overlap lies.
 */
#ifndef COMPARE_ANCHORS_H
#define COMPARE_ANCHORS_H

#include "state.h"

#define EDGE_ANCHORS   2048
#define SPREAD_ANCHORS 32768

struct anchor {
    uint64_t key; /* a hash of what the network leaves alone */
    uint64_t frame;
    int64_t time_ns;
    struct roce_address source;
    struct roce_address destination;
    uint32_t icrc; /* 0 if it was not captured */
    uint16_t source_port;
    uint8_t hop_limit;
    bool is_weak; /* it holds no counter, so the same bytes may well pass again */

    bool is_repeated; /* in its own capture */
    uint8_t other_hop_limit;
    uint32_t sightings; /* in the other */
    int64_t other_time_ns;
};

/* All zeros is empty. */
struct sample {
    struct anchor anchors[2 * EDGE_ANCHORS + SPREAD_ANCHORS];
    size_t count;
    struct anchor last[EDGE_ANCHORS];
    uint64_t offered;
    unsigned thinning;  /* one key in two to this power is kept */
    struct table index; /* from roce_sample_close() on */
};

/* False for a frame that cannot be told from its like. */
bool roce_anchor_of(const struct roce_packet *packet, struct anchor *anchor);

void roce_sample_offer(struct sample *sample, const struct anchor *anchor);

/* Between the last offer and the first search. False if memory is short. */
bool roce_sample_close(struct sample *sample);
void roce_sample_search(struct sample *sample, const struct anchor *anchor);

/* The best kind of pairs that there are enough of. `tap` is the sample's. */
void roce_sample_pairs(const struct sample *sample, struct comparer *comparer, enum roce_side tap,
                       struct roce_array *pairs);

#endif
