/* The evidence that pairs two halves. Each function returns the peer, or NULL if in any doubt. */
#ifndef FLOW_CANDIDATES_H
#define FLOW_CANDIDATES_H

#include "pairing.h"

/* Up to this many unpaired halves between two hosts are simply all compared. */
#define FEW_HALVES 16

struct list_node **port_bucket(struct flows *flows, const struct pair *pair, unsigned direction,
                               uint16_t port);
struct list_node **psn_bucket(struct flows *flows, const struct pair *pair, unsigned direction,
                              uint32_t bucket);

/* Whether an unpaired half opposite has this one's source port. */
bool port_is_echoed(struct flows *flows, const struct half *half);

/* The source ports follow from the two QP numbers. */
struct half *peer_by_formula(struct flows *flows, const struct half *half);

/* These hosts use one port for both directions of a connection, and only one half has it. */
struct half *peer_by_equal_port(struct flows *flows, const struct half *half);

/* The only requester that sent what the half's backlog answers. */
struct half *only_psn_match(struct flows *flows, const struct half *half);

/* Whether that match could be luck. `settled` says that waiting will bring no more evidence. */
bool psn_match_is_safe(struct flows *flows, const struct half *half, const struct half *match,
                       bool settled);

/* One half each way between two pair, and nothing against it. */
struct half *peer_by_elimination(const struct half *half);

#endif
