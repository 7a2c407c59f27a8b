/* Following CM exchanges: they pair two halves beyond doubt, and give their settings. */
#ifndef ENGINE_SETUP_H
#define ENGINE_SETUP_H

#include "half.h"

/* Requests are remembered in a ring, so this many may await their replies at once. */
#define ATTEMPTS_KEPT 16384

/* On the half that the client sends. */
struct setup {
    struct roce_setup view;
    uint8_t carrier;
    struct roce_service service;
    int8_t rnr_retry_counts[2]; /* that the client and the server obey */
};

struct attempt {
    struct roce_address client;
    struct roce_address server;
    uint32_t id;       /* the client's */
    uint32_t previous; /* in the same bucket: its position in the ring, plus one */
    uint32_t qpn;
    uint32_t starting_psn;
    uint32_t reply_id;
    uint32_t requests;
    uint16_t mtu;
    uint8_t transport;
    bool has_psn;
    bool replied;
    bool rejected;
    uint64_t scope;
    uint64_t reply_frame;
    int64_t time_ns; /* of the last request */
    roce_flow flow;
    struct setup setup;
};

struct attempts {
    uint32_t count;
    uint32_t buckets[ATTEMPTS_KEPT];
    struct attempt ring[ATTEMPTS_KEPT];
};

static inline struct setup *setup_of(const struct half *half)
{
    return half->setup || !half->peer ? half->setup : half->peer->setup;
}

/* The RNR retry count of this half's requester, or ROCE_UNKNOWN. */
static inline int setup_rnr_retry_count(const struct half *half)
{
    return setup_of(half) ? setup_of(half)->rnr_retry_counts[!half->setup] : ROCE_UNKNOWN;
}

void setup_feed(struct step *step);

#endif
