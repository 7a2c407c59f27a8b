/* PFC and 802.3x pause frames. */
#ifndef ROCE_DISSECTOR_PAUSE_H
#define ROCE_DISSECTOR_PAUSE_H

#include "dissector/packet.h"

#define ROCE_PRIORITIES   8
#define ROCE_PRIORITY_ALL 8 /* stands for 802.3x, which pauses the whole link */
#define ROCE_QUANTUM_BITS 512

struct roce_pause {
    uint16_t enabled; /* one bit for each entry of `quanta` that counts */
    uint16_t quanta[ROCE_PRIORITIES + 1];
};

/* Takes a packet of ROCE_KIND_PAUSE. */
void roce_pause_decode(const struct roce_packet *packet, struct roce_pause *pause);

#endif
