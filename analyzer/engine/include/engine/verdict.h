/* What the engine makes of one packet. */
#ifndef ROCE_ENGINE_VERDICT_H
#define ROCE_ENGINE_VERDICT_H

#include "dissector/iwarp.h"
#include "engine/findings.h"
#include "engine/storage.h"

enum roce_verdict_flag {
    ROCE_VERDICT_DUPLICATE = 1 << 0,
    ROCE_VERDICT_RETRANSMISSION = 1 << 1,
    ROCE_VERDICT_TIMEOUT = 1 << 2, /* the first resend after silence */
    ROCE_VERDICT_GAP = 1 << 3,     /* `gap` PSNs, or TCP bytes, are missing before it */
    ROCE_VERDICT_OUT_OF_ORDER = 1 << 4,
    ROCE_VERDICT_NAK_SEQUENCE = 1 << 5,
    ROCE_VERDICT_NAK_RNR = 1 << 6,
    ROCE_VERDICT_NAK_FATAL = 1 << 7,
    ROCE_VERDICT_CE = 1 << 8,
    ROCE_VERDICT_CNP = 1 << 9,
    ROCE_VERDICT_BAD_ICRC = 1 << 10,
    ROCE_VERDICT_MALFORMED = 1 << 11,
    ROCE_VERDICT_VIOLATION = 1 << 12,
    ROCE_VERDICT_REPEATED_RESPONSE = 1 << 13, /* acknowledges or answers nothing new */
    ROCE_VERDICT_DURING_PAUSE = 1 << 14,      /* sent well after its priority was paused */
    ROCE_VERDICT_NEW_CONNECTION = 1 << 15,    /* on a QP number that an earlier one used */
    ROCE_VERDICT_BAD_MPA_CRC = 1 << 16,
    ROCE_VERDICT_TERMINATE = 1 << 17,
};
#define ROCE_VERDICT_FLAG_COUNT 18

/* The name of the flag 1 << bit, such as "retransmission". */
const char *roce_verdict_flag_name(unsigned bit);

/* How a packet relates to an earlier one. */
enum roce_relation {
    ROCE_RELATION_NONE,
    ROCE_RELATION_ACKNOWLEDGES,
    ROCE_RELATION_ANSWERS, /* a READ or atomic request */
    ROCE_RELATION_RESENDS,
    ROCE_RELATION_REFUSES,
    ROCE_RELATION_NOTIFIES, /* a CNP, of a CE mark */
    ROCE_RELATION_DUPLICATES,
    ROCE_RELATION_ACCEPTS, /* a CM reply, of its request */
    ROCE_RELATION_FILLS,   /* NCCL's data, the buffer that a clear-to-send offered */
};

/* What was known when the packet passed. Signed values may be ROCE_UNKNOWN. */
struct roce_verdict {
    uint32_t flags;
    uint32_t gap;
    roce_flow flow; /* a CM message has the flow of the connection that it manages */
    int32_t source_qp;
    int32_t priority;
    int64_t relative_psn;    /* from the requester's first PSN in the capture, without wrapping */
    int64_t message;         /* a request's message, counted from 1 for each requester */
    int64_t bytes_in_flight; /* requested and not yet acknowledged, after this packet */
    int64_t latency_ns;      /* of a response that yields a sample */
    int64_t pause_ns;        /* the longest that a pause frame asks for */
    enum roce_relation relation;
    uint64_t related_frame;
    struct roce_framing framing; /* for roce_iwarp_apply() */
    struct roce_capsule capsule;
    bool is_clear_to_send; /* NCCL's; see dissector/nccl.h */
};

/* Gives a packet what only the engine can tell of it, so that it can be shown in full. */
static inline void roce_verdict_apply(const struct roce_verdict *verdict,
                                      struct roce_packet *packet)
{
    roce_iwarp_apply(packet, &verdict->framing);
    if (verdict->is_clear_to_send)
        packet->flags |= ROCE_PACKET_CLEAR_TO_SEND;
}

#endif
