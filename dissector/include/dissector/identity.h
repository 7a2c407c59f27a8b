/* What a network leaves alone of a frame, by which it is known again at another capture point. */
#ifndef ROCE_DISSECTOR_IDENTITY_H
#define ROCE_DISSECTOR_IDENTITY_H

#include "dissector/packet.h"

/* Free of padding, so that it can be hashed. */
struct roce_identity {
    struct roce_address source;
    struct roce_address destination;
    uint32_t words[4];
};

/*
 * False for a frame that cannot be told from its like. An identity is weak if it holds no counter,
 * so that the same bytes may well pass again.
 */
bool roce_identify(const struct roce_packet *packet, struct roce_identity *identity, bool *is_weak);

#endif
