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

static inline uint8_t verb_code(uint8_t opcode)
{
    return (uint8_t)(verb_of(opcode) + 1);
}

/* After First or Middle comes Middle or Last of the same verb; after anything else, neither. */
static inline bool order_is_legal(const struct grammar *grammar, uint8_t opcode)
{
    uint32_t continues = verb_code(opcode) & ~mask_if(traits_of(opcode) & ROCE_OP_FIRST);

    return !grammar->follows | (grammar->open_verb == continues);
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
    uint32_t first = mask_if(traits_of(packet->opcode) & ROCE_OP_FIRST);
    uint32_t left = grammar->write_left & mask_if(grammar->follows) & ~first;
    bool states_length =
        (verb_of(packet->opcode) == ROCE_VERB_WRITE) & ((packet->flags & PREPARED_HAS_RETH) != 0);

    return (struct bytes_due){(packet->dma_length & first) | left, states_length | (left != 0)};
}

/* For a request that is seen for the first time. Its pad is the caller's to check. */
static inline bool request_is_legal(const struct half *half, const struct prepared *packet,
                                    struct bytes_due due)
{
    unsigned traits = traits_of(packet->opcode);
    bool last = traits & ROCE_OP_LAST;
    bool length_fits = (packet->payload <= due.bytes) & (last == (packet->payload == due.bytes));

    return order_is_legal(&tracker_of(half)->grammar, packet->opcode) &
           size_is_legal(traits, packet->payload, half->mtu) & (!due.known | length_fits);
}

/* Works out which rule the step's request broke, and raises that. */
void conformance_explain(struct step *step, struct half *half);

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
