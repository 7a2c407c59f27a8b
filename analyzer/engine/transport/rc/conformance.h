/* The transport's rules, checked only where every packet involved was seen. */
#ifndef RC_CONFORMANCE_H
#define RC_CONFORMANCE_H

#include "tracker.h"

/* The fast path is compiled for each place in a message, so it gives constants here. */
struct request {
    const struct prepared *packet;
    struct role role;
    bool damaged;
};

static inline struct request request_of(const struct step *step)
{
    return (struct request){step->prepared, step->prepared->role, step->damaged};
}

/* After First or Middle comes Middle or Last of the same verb; after anything else, neither. */
ROCE_INLINE bool order_is_legal(const struct grammar *grammar, struct role role)
{
    return !grammar->follows || grammar->open_verb == role.continues;
}

ROCE_INLINE bool size_is_legal(unsigned traits, uint32_t size, uint32_t mtu)
{
    uint32_t most = !(traits & ROCE_OP_PAYLOAD) ? 0 : mtu ? mtu : MTU_MAX;
    uint32_t least = traits & ROCE_OP_LAST ? !(traits & ROCE_OP_FIRST) : most;

    return size - least <= most - least;
}

/* How many of a WRITE's bytes are due with this packet and after, by its RETH. */
struct bytes_due {
    uint32_t bytes;
    bool known;
};

ROCE_INLINE struct bytes_due write_bytes_due(const struct grammar *grammar, struct request request)
{
    const unsigned stating = ROCE_OP_RETH | ROCE_OP_PAYLOAD;

    if (request.role.traits & ROCE_OP_FIRST)
        return (struct bytes_due){request.packet->dma_length,
                                  (request.role.traits & stating) == stating &&
                                      !(request.packet->flags & PREPARED_RETH_CUT)};
    uint32_t left = grammar->follows ? grammar->write_left : 0;

    return (struct bytes_due){left, left != 0};
}

/* For a request that is seen for the first time. Its pad is the caller's to check. */
ROCE_INLINE bool request_is_legal(const struct half *half, struct request request,
                                  struct bytes_due due)
{
    uint32_t payload = request.packet->payload;

    return order_is_legal(&tracker_of(half)->grammar, request.role) &&
           size_is_legal(request.role.traits, payload, half->mtu) &&
           ((request.role.traits & ROCE_OP_LAST ? payload == due.bytes : payload < due.bytes) ||
            !due.known);
}

/* Works out which rule the step's request broke, and raises that. */
void conformance_explain(struct step *step, struct half *half);

/* Whether the step's request, at a PSN that is spent, is another than the one that spent it. */
bool conformance_psn_reused(struct step *step, struct half *half, int64_t psn);

void conformance_reply(struct step *step, struct half *requester, const struct sent *request,
                       int64_t psn, const struct response *reply);

/* For each ACK that acknowledges something new. */
void conformance_msn(struct step *step, struct half *requester, const struct response *ack);

static inline bool msn_is_due(const struct grammar *grammar, uint32_t finished, uint32_t msn)
{
    return grammar->has_msn &&
           psn_on_wire(grammar->msn + finished - grammar->messages_at_msn) == msn;
}

#endif
