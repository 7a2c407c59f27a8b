/*
 * Each point on a flow's path raises findings about it, and the fabric lets one speak. What the
 * others raise is an *echo*. An engine knows nothing of that, so the session keeps echoes out of
 * its events, and out of what the engines keep of the connections that they have forgotten.
 */
#ifndef ROCE_LIVE_ECHOES_H
#define ROCE_LIVE_ECHOES_H

#include "base/array.h"
#include "fabric/fabric.h"

#define HELD_EVENTS 4096

/* All zeros is empty. Everything here needs the session's lock. */
struct echoes {
    struct roce_array held;  /* occurrences, which wait for the next fabric */
    struct roce_array heard; /* struct claim: the echoes in the last one */
};

/* What one point's digests hold of forgotten connections' echoes. */
struct past_echoes {
    uint64_t counts[ROCE_FINDING_KIND_COUNT];
};

/* A point's digest. */
struct claim {
    roce_flow flow;
    uint32_t point;
    enum roce_finding_kind kind;
    uint32_t connection;
    uint64_t count;
};

/* A fabric's ruling on its points' digests. It takes no lock to make. */
struct ruling {
    struct roce_array upheld; /* struct claim, sorted */
    struct roce_array echoes;
};

/* False if memory is short. Free it either way. */
bool roce_ruling_make(struct ruling *ruling, const struct roce_fabric *fabric);
void roce_ruling_free(struct ruling *ruling);

/* Gives one that is no echo its connection's number in the fabric. */
bool roce_ruling_upholds(const struct ruling *ruling, struct roce_occurrence *occurrence);

/* Before a fabric is made of it. */
void roce_echoes_remove(const struct past_echoes *past, struct roce_snapshot *snapshot);

#endif
