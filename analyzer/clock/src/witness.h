/* A bounded sample of requests and answers, with their times as they were stamped. */
#ifndef CLOCK_WITNESS_H
#define CLOCK_WITNESS_H

#include "base/array.h"
#include "mark.h"

#define WITNESS_MARKS 32768

/* All zeros is empty. */
struct witness {
    struct roce_array marks;
    unsigned rarity; /* it keeps one subject in two to this power */
    /* For each direction, a set of hosts by their hash. These go on when it is full. */
    uint64_t requesters[2];
    uint64_t responders[2];
};

static inline bool witness_is_full(const struct witness *witness)
{
    return witness->marks.count == WITNESS_MARKS;
}

void witness_destroy(struct witness *witness);

/* Notes only who asks and who answers. */
void witness_glimpse(struct witness *witness, const struct mark *mark);
bool witness_saw_both_directions(const struct witness *witness);

/* Does no more than glimpse once it is full. */
void witness_add(struct witness *witness, const struct mark *mark);

/* Makes room, by keeping half as many subjects: a request and its answers stay or go together. */
void witness_thin(struct witness *witness);

#endif
