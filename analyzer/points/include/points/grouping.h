/* Which sources were captured in the same place. It goes by their traffic, and never by names. */
#ifndef ROCE_POINTS_GROUPING_H
#define ROCE_POINTS_GROUPING_H

#include <stddef.h>

#include "points/profile.h"

/* How a point came about. One that is a single file has none of these. */
enum roce_formation {
    ROCE_FORMED_BY_ROTATION = 1 << 0,  /* sources that continue one another */
    ROCE_FORMED_AS_TAP = 1 << 1,       /* sources with one direction each */
    ROCE_FORMED_AS_INTERFACE = 1 << 2, /* one of several in a file or a live capture */
    ROCE_FORMED_AS_SESSION = 1 << 3,   /* the same, of mirror sessions */
    ROCE_FORMED_BY_USER = 1 << 4,
    ROCE_FORMED_FROM_SUMMARY = 1 << 5,
};
#define ROCE_FORMATIONS 6

/* By the number of its bit: "rotation", "tap", "interface", "session", "user" or "summary". */
const char *roce_formation_name(unsigned bit);

struct roce_member {
    const struct roce_profile *profile;
    size_t leader;      /* the first member of its point */
    unsigned formation; /* the leader's is the point's */
};

/*
 * Sets all but the profiles. Members without RDMA join the point of the others if that is just one,
 * and are otherwise left by themselves. False if memory is short.
 */
bool roce_group(struct roce_member *members, size_t count);

/* By their heads alone: whether it takes their ends to tell if one continues the other. */
bool roce_ends_matter(const struct roce_profile *a, const struct roce_profile *b);

#endif
