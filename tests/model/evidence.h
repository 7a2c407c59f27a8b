/* How much of what the model did can be known from the packets that the tap captured. */
#ifndef ROCE_MODEL_EVIDENCE_H
#define ROCE_MODEL_EVIDENCE_H

#include "model.h"

/* A right answer lies between what the packets prove and what they allow. */
struct bounds {
    uint64_t least;
    uint64_t most;
};

/* About one stream. */
struct evidence {
    unsigned requests;
    bool first_psn_missed; /* the first request captured is a later one */
    unsigned responses;
    unsigned sequence_naks;
    unsigned rnr_naks;
    unsigned cnps;
    unsigned marks;
    unsigned copies;
    struct bounds resends;
    struct bounds timeouts;
    unsigned final_timeouts;  /* that resent the PSN at which the requester was stuck in the end */
    unsigned final_responses; /* that would have got it further */
    bool ends_ignoring_responses; /* its last timeout resent what had been answered at the tap */
};

struct evidence gather_evidence(const struct model *model, struct stream *stream);

/* Whether PSNs or source ports tell every QP from the others. */
bool qps_are_distinct(const struct model *model);

#endif
