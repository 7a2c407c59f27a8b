/* The transport's rules, checked only where every packet involved was seen. */
#ifndef RC_CONFORMANCE_H
#define RC_CONFORMANCE_H

#include "tracker.h"

/*
 * Where a message begins and ends is as good as random, and a branch on that would often be
 * mispredicted. So these tests choose with masks, and join with & in place of &&.
 */
static inline uint32_t mask_if(bool condition)
{
    return -(uint32_t)condition;
}

/* After First or Middle comes Middle or Last of the same verb; after anything else, neither. */
static inline bool order_is_legal(const struct grammar *grammar, struct role role)
{
    return !grammar->follows | (grammar->open_verb == role.continues);
}

static inline bool size_is_legal(unsigned traits, uint32_t size, uint32_t mtu)
{
    uint32_t most = (mtu ? mtu : MTU_MAX) & mask_if(traits & ROCE_OP_PAYLOAD);
    uint32_t last = mask_if(traits & ROCE_OP_LAST);
    uint32_t least = (((traits & ROCE_OP_FIRST) == 0) & last) | (most & ~last);

    return size - least <= most - least;
}

/* How many of a WRITE's bytes are due with this packet and after, by its RETH. */
struct bytes_due {
    uint32_t bytes;
    bool known;
};

static inline struct bytes_due write_bytes_due(const struct grammar *grammar,
                                               const struct prepared *packet)
{
    bool states_length = (packet->role.traits & (ROCE_OP_RETH | ROCE_OP_PAYLOAD)) ==
                             (ROCE_OP_RETH | ROCE_OP_PAYLOAD) &&
                         !(packet->flags & PREPARED_RETH_CUT);
    uint32_t left =
        grammar->write_left & mask_if(grammar->follows) & mask_if(packet->role.continues);

    return (struct bytes_due){packet->dma_length | left, states_length | (left != 0)};
}

/* For a request that is seen for the first time. Its pad is the caller's to check. */
static inline bool request_is_legal(const struct half *half, const struct prepared *packet,
                                    struct bytes_due due)
{
    unsigned traits = packet->role.traits;
    bool last = traits & ROCE_OP_LAST;
    bool length_fits = (packet->payload <= due.bytes) & (last == (packet->payload == due.bytes));
    bool order_fits = order_is_legal(&tracker_of(half)->grammar, packet->role);
    bool size_fits = size_is_legal(traits, packet->payload, half->mtu);

    return order_fits & size_fits & (!due.known | length_fits);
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
