/*
 * Recognising a second copy of a packet, as mirrors and now and then networks make them. Each pair
 * of hosts has a ring of its own last packets, so other traffic cannot push an original out.
 */
#ifndef FLOW_COPIES_H
#define FLOW_COPIES_H

#include "tables.h"

struct recent {
    uint64_t fingerprint;
    int64_t time_ns;
    uint32_t frame; /* the low bits */
    uint32_t icrc;
    uint16_t previous; /* how far back the next of its bucket is, or 0 */
    uint16_t scope;    /* folded */
    uint16_t interface;
    uint8_t hop_limit;
    bool copied;
};

void copies_make_room(struct flows *flows, struct recent_packets *recent, int64_t now_ns);

/* Only appends. The index is brought up to date when a packet is looked for, which is rare. */
static inline void copies_remember(struct flows *flows, struct pair *pair,
                                   const struct prepared *packet)
{
    struct recent_packets *recent = &pair->recent;

    if (ROCE_UNLIKELY(
            !recent->ring ||
            (uint64_t)(packet->time_ns - recent->ring[recent->count & recent->mask].time_ns) <
                (uint64_t)recent->keep_ns)) {
        copies_make_room(flows, recent, packet->time_ns);
        if (!recent->ring)
            return;
    }
    recent->ring[recent->count++ & recent->mask] = (struct recent){
        .fingerprint = packet->fingerprint,
        .time_ns = packet->time_ns,
        .frame = (uint32_t)packet->frame,
        .icrc = packet->icrc,
        .scope = packet->scope,
        .interface = packet->interface,
        .hop_limit = packet->hop_limit,
    };
}

/* Counts the step's packet and returns true if it is a copy. `half` may be NULL. */
bool copies_check(struct step *step, struct pair *pair, struct half *half);

void copies_forget(struct flows *flows, struct pair *pair);

#endif
