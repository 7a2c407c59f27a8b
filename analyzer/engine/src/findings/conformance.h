/* The transport's rules, checked only where every packet involved was seen. */
#ifndef ENGINE_CONFORMANCE_H
#define ENGINE_CONFORMANCE_H

#include "state.h"

/* Works out which rule a request broke, and raises it. */
void conformance_explain(struct step *step, const struct half *half);

void conformance_reply(struct step *step, const struct half *requester, const struct sent *request,
                       int64_t psn, const struct response *reply);
void conformance_msn_differs(struct step *step, struct half *requester, const struct response *ack);

/* After First or Middle comes Middle or Last of the same verb; after anything else, neither. */
static inline bool order_is_legal(const struct grammar *grammar, const struct roce_opcode *opcode)
{
    const struct roce_opcode *last = &roce_opcodes[grammar->last_opcode];
    bool ended = last->traits & ROCE_OP_LAST;
    bool begins = opcode->traits & ROCE_OP_FIRST;

    return !grammar->follows || (ended == begins && (ended || last->verb == opcode->verb));
}

static inline bool size_is_legal(unsigned traits, uint32_t size, uint32_t mtu)
{
    uint32_t most = !(traits & ROCE_OP_PAYLOAD) ? 0 : mtu ? mtu : MTU_MAX;
    uint32_t least = traits & ROCE_OP_LAST ? !(traits & ROCE_OP_FIRST) : most;

    return size - least <= most - least;
}

static inline bool is_sized_write(const struct roce_packet *packet)
{
    const struct roce_opcode *opcode = &roce_opcodes[packet->opcode];

    return opcode->verb == ROCE_VERB_WRITE && roce_has_header(packet, ROCE_HEADER_RETH);
}

/* How many of a WRITE's bytes are due with this packet and after; false if that is not known. */
static inline bool write_bytes_due(const struct grammar *grammar, const struct roce_packet *packet,
                                   uint32_t *due)
{
    bool begins = traits_of(packet->opcode) & ROCE_OP_FIRST;

    *due = begins ? packet->dma_length : grammar->write_left;
    return begins ? is_sized_write(packet) : grammar->follows && grammar->write_sized;
}

static inline bool length_is_legal(unsigned traits, uint32_t size, uint32_t due)
{
    return traits & ROCE_OP_LAST ? size == due : size < due;
}

/* For each request that is seen for the first time. */
static inline void conformance_request(struct step *step, struct half *half)
{
    const struct roce_packet *packet = step->packet;
    struct grammar *grammar = &half->tracker.grammar;
    uint32_t size = packet->payload_length;
    uint32_t due;
    bool sized = write_bytes_due(grammar, packet, &due);
    bool legal = order_is_legal(grammar, &roce_opcodes[packet->opcode]) &&
                 size_is_legal(step->traits, size, half->mtu) &&
                 ((size + packet->pad) % PAYLOAD_ALIGNMENT == 0) &&
                 (!sized || length_is_legal(step->traits, size, due));

    if (ROCE_UNLIKELY(!legal) && !step->damaged)
        conformance_explain(step, half);
    grammar->follows = !step->damaged;
    grammar_advance(grammar, packet->opcode, size, due, sized && legal);
}

/* For each ACK that acknowledges something new. */
static inline void conformance_msn(struct step *step, struct half *requester,
                                   const struct response *ack)
{
    struct tracker *tracker = &requester->tracker;
    struct grammar *grammar = &tracker->grammar;
    uint32_t finished = tracker->messages_finished - grammar->messages_at_msn;

    if (ROCE_UNLIKELY(tracker->finished != tracker->acknowledged || tracker->spilled))
        return;
    if (ROCE_UNLIKELY(!grammar->has_msn || psn_on_wire(grammar->msn + finished) != ack->msn))
        conformance_msn_differs(step, requester, ack);
    grammar->has_msn = true;
    grammar->msn = ack->msn;
    grammar->messages_at_msn = tracker->messages_finished;
}

#endif
