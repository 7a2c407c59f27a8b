/* What two sources are to each other. docs/points.md has these rules in words. */
#ifndef ROCE_POINTS_KINSHIP_H
#define ROCE_POINTS_KINSHIP_H

#include "points/profile.h"

/* False if they have no MAC in common, or if most of their common paths look different. */
bool roce_may_share_place(const struct roce_profile *a, const struct roce_profile *b);

/* Whether the later one goes on where the earlier ends, in the same place. */
bool roce_continues(const struct roce_profile *earlier, const struct roce_profile *later);

/* Whether each has one direction, and none that the other has. */
bool roce_may_be_halves(const struct roce_profile *a, const struct roce_profile *b);

/* Of two that may be halves: whether their MACs say that they are those of one link. */
bool roce_mirror_each_other(const struct roce_profile *a, const struct roce_profile *b);

/* Of two that may be halves: whether each has the way back for all paths of the other. */
bool roce_answer_each_other(const struct roce_profile *a, const struct roce_profile *b);

/* Whether a MAC that sends in one receives in the other. */
bool roce_meet_at_station(const struct roce_profile *a, const struct roce_profile *b);

/* Whether both have packets between the same two hosts, in any direction. */
bool roce_share_hosts(const struct roce_profile *a, const struct roce_profile *b);

#endif
