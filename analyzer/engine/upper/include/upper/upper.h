/* Deciding what a connection carries, and passing its messages to the layer that knows that. */
#ifndef UPPER_UPPER_H
#define UPPER_UPPER_H

#include "core/upper_layer.h"

void upper_on_message(struct step *step, struct half *half, const struct message_event *event);
void upper_on_service(struct step *step, struct half *client, struct roce_service service);
/* The half has just found its peer. */
void upper_on_paired(struct step *step, struct half *half);

/* The layer that has state for the half's connection, or NULL. */
static inline const struct upper_ops *upper_layer_of(const struct half *half)
{
    const struct upper *upper = half->upper || !half->peer ? half->upper : half->peer->upper;

    return upper ? upper->ops : NULL;
}

static inline void upper_conclude(struct step *step, struct half *half)
{
    if (upper_layer_of(half))
        upper_layer_of(half)->conclude(step, half);
}

#endif
