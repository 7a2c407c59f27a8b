/* Guessing which halves packets belong to, and fetching what they will need before their turn. */
#ifndef FLOW_LOOKAHEAD_H
#define FLOW_LOOKAHEAD_H

#include "flow/flows.h"
#include "rc/rc.h"

/* For at most ROW_PACKETS. */
void look_ahead(const struct flows *flows, const struct prepared *packets, size_t count,
                struct guess *guesses);

/* An earlier packet of the row may have opened the half. Returns whether one has. */
bool guess_again(const struct flows *flows, const struct prepared *packet, struct guess *guess);

/* The slow path takes about as long for so many packets as memory does to answer. */
#define SLOW_LEAD 2

void fetch_for_slow_path(const struct packet_source *source, const struct prepared *packet,
                         const struct half *half);

#endif
