/* The links and classes that could have lost packets, and how likely each is. */
#ifndef FABRIC_SUSPECTS_H
#define FABRIC_SUSPECTS_H

#include "blame.h"

/* How many guesses there are at the traffic of a link without a point. */
#define HIDDEN_SHARES 3

struct suspect {
    double losses;
    double packets;
    double lossy_packets;         /* of the flows that lost any */
    double hidden[HIDDEN_SHARES]; /* log likelihoods, for a link without a point */
    double strays; /* few enough of those flows' losses, placed elsewhere, to be misplaced */
    double score;
    uint64_t last_elsewhere; /* the losses of `last_lossy` that it does not account for */
    uint32_t flows;
    uint32_t lossy_flows;
    const struct flow *last_lossy;
};

/* Its suspects are the links, then each leaf's unseen links in two directions, then the classes. */
struct inquiry {
    struct model *model;
    struct suspect *suspects;
    size_t first_hidden;
    size_t first_class;
    size_t count;
    struct suspect all;
    /* For each flow in turn, in uint32_t: how many suspects its whole path has, and then those. */
    struct roce_array paths;
};

/* Whether the suspect could have caused the loss. */
bool accounts_for(const struct inquiry *inquiry, size_t suspect, const struct loss *loss);

/* So many of a flow's losses, if they are few enough to have been misplaced, or else none. */
uint64_t if_stray(const struct flow *flow, uint64_t count);

/* Fills `paths`, which all tallies then read. */
void list_paths(struct inquiry *inquiry);

/* Counts each suspect's packets, and the losses that are not yet explained. */
void tally_suspects(struct inquiry *inquiry);

/* After a tally. Returns `count` if no loss is left. */
size_t likeliest_suspect(struct inquiry *inquiry);

const struct loss *worst_loss(const struct inquiry *inquiry, size_t suspect);

bool flow_passes(const struct flow *flow, uint32_t point);

/* Against all else that could have lost the same packets. */
bool stands_out(const struct inquiry *inquiry, size_t best, const struct loss *loss);

#endif
