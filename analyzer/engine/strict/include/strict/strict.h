/*
 * Checks every rule in engine/rules.def, on the premise that the capture holds all that passed its
 * point. It takes halves, pairs and MTUs from the rest of the engine, and keeps its own account of
 * PSNs: the RC tracker's is built to make sense of whatever it sees.
 */
#ifndef STRICT_STRICT_H
#define STRICT_STRICT_H

#include "core/step.h"

static inline bool step_is_strict(const struct step *step)
{
    return ROCE_UNLIKELY(step->shard->options->strict);
}

/*
 * A packet with a BTH that is no copy, after its transport has had it. `half` may be NULL. One that
 * is held back comes twice: first with its bytes, and later without them, to be followed.
 */
void strict_on_packet(struct step *step, struct half *half, bool is_held);

/* A packet of an RDMA carrier that is too broken to reach a shard. */
void strict_on_wreck(struct step *step, const struct roce_packet *packet);

/* CM has announced what a half must keep to. An MTU of 0 is unknown. */
void strict_announce(const struct step *step, const struct half *half, uint16_t mtu, bool has_psn,
                     uint32_t starting_psn);

/* Whether the step's packet, which does not fit its half, may begin a new connection. */
bool strict_allows_restart(struct step *step, struct half *half, int64_t idle_ns);

/* Nothing more will be seen of the half's connection, so what is still owed is missing. */
void strict_conclude(struct step *step, struct half *half);

void strict_release(struct shard *shard, const struct half *half);

#endif
