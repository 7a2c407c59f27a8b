/*
 * Gives every CM message its connection. The engine cannot for a REQ, which comes before there is
 * one, nor for a DREP; these take it from the messages that share their communication ids.
 */
#ifndef ROCE_EXTRACT_EXCHANGES_H
#define ROCE_EXTRACT_EXCHANGES_H

#include "base/array.h"
#include "dissector/cm.h"
#include "engine/engine.h"

/* A message has one of these for each id that it holds. */
struct cm_mention {
    uint64_t id; /* with the hosts */
    uint64_t frame;
    roce_flow flow;
    enum roce_cm_type type;
};

void roce_exchanges_observe(struct roce_array *mentions, const struct roce_packet *packet,
                            const struct roce_verdict *verdict);
void roce_exchanges_settle(struct roce_array *mentions);

#endif
