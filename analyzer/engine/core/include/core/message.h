/* What a transport tells the upper layers. Each message comes once, without PSNs or TCP. */
#ifndef CORE_MESSAGE_H
#define CORE_MESSAGE_H

#include "dissector/upper.h"

struct moment {
    int64_t time_ns;
    uint64_t frame;
};

/*
 * Where a packet is among all that its half sends. Positions wrap, and serve only to be compared.
 * For an acknowledgement, it is the first that has not arrived.
 */
struct place {
    uint32_t position;
    bool has_position; /* the end of a READ comes from the other half, and has none */
    bool with_data;    /* an acknowledgement, which may then have waited for that */
    int64_t sent_ns;   /* for an acknowledgement: of the packet that it names; or ROCE_UNKNOWN */
};

static inline struct place place_of_psn(uint32_t psn)
{
    return (struct place){psn << 8, .has_position = true};
}

enum message_kind {
    MESSAGE_SEND,       /* begins, with its first bytes */
    MESSAGE_SEND_ENDS,  /* its last packet has passed */
    MESSAGE_RESENT,     /* any packet has passed again */
    MESSAGE_TRANSFER,   /* a READ or WRITE begins, ends, or both */
    MESSAGE_WRITE_ENDS, /* in a packet that does not repeat the WRITE's key and address */
};

struct message_event {
    enum message_kind kind;
    struct moment when;
    struct roce_message content; /* of a SEND, or of a WRITE that may be a clear-to-send */
    uint64_t address;            /* these two name the far end's memory */
    uint32_t key;
    unsigned edges;  /* of a transfer: ROCE_OP_FIRST, ROCE_OP_LAST or both */
    uint32_t length; /* these three are only for a WRITE with a BTH */
    bool is_write;
    bool has_immediate;
    struct place place;
};

#endif
