/* Which halves a pause is meant for, how long they waited, and which did not. */
#ifndef CORE_PAUSED_H
#define CORE_PAUSED_H

#include "core/step.h"

/* For how long between two times the half was told to wait. */
int64_t paused_between(const struct shard *shard, const struct half *half, int64_t from_ns,
                       int64_t to_ns);

/* Whether a storm began while the half was sending, and it has not been seen since. */
bool silenced_by_storm(const struct shard *shard, const struct half *half);

/*
 * For a packet of `sender`, which is the requester or its peer. Notes whether it defies a pause,
 * and returns how long pauses have held the requester up since `since_ns`. `busy` says that the
 * requester had work under way.
 */
int64_t book_pauses(struct step *step, struct half *requester, struct half *sender,
                    int64_t since_ns, bool busy);

#endif
