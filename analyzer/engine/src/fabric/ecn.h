/* The congestion loop: CE marks one way, CNPs the other, and the sender's rate. */
#ifndef ENGINE_ECN_H
#define ENGINE_ECN_H

#include "half.h"

#define ECN_MASK 3
#define ECN_CE   3

static inline bool ecn_is_marked(const struct roce_packet *packet)
{
    return (packet->traffic_class & ECN_MASK) == ECN_CE;
}

void ecn_mark(struct step *step, struct half *half);
void ecn_notification(struct step *step, struct half *half);

/* Fills in the delay to the CNP and the rates, for the end that sends `half`. */
void ecn_describe(const struct half *half, struct roce_end *end);

#endif
