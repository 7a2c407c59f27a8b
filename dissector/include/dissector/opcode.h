/* The opcode table. Logic tests a row's traits, never an opcode's number. */
#ifndef ROCE_DISSECTOR_OPCODE_H
#define ROCE_DISSECTOR_OPCODE_H

#include <stdint.h>

enum roce_transport {
    ROCE_TRANSPORT_NONE, /* CNPs, vendor opcodes and undefined ones */
    ROCE_TRANSPORT_RC,
    ROCE_TRANSPORT_UC,
    ROCE_TRANSPORT_RD, /* or Mellanox DC, which uses the same numbers with other headers */
    ROCE_TRANSPORT_UD,
    ROCE_TRANSPORT_XRC,
    ROCE_TRANSPORT_IWARP,
    ROCE_TRANSPORT_COUNT,
};

/* The kinds of work that applications count. A response has the verb of its request. */
enum roce_verb {
    ROCE_VERB_SEND,
    ROCE_VERB_WRITE,
    ROCE_VERB_READ,
    ROCE_VERB_ATOMIC, /* ATOMIC WRITE included */
    ROCE_VERB_COUNT,
    ROCE_VERB_NONE = ROCE_VERB_COUNT, /* Acknowledge, FLUSH, RESYNC, CNP */
};

enum roce_trait {
    ROCE_OP_REQUEST = 1 << 0,
    ROCE_OP_RESPONSE = 1 << 1,
    ROCE_OP_FIRST = 1 << 2, /* starts a message; an Only packet or an Acknowledge is also LAST */
    ROCE_OP_LAST = 1 << 3,
    ROCE_OP_PAYLOAD = 1 << 4,     /* may carry one */
    ROCE_OP_NEEDS_REPLY = 1 << 5, /* READ, atomics, FLUSH: no cumulative ACK completes them */
    ROCE_OP_REPLY = 1 << 6,       /* what does: a READ Response or an Atomic Acknowledge */
    ROCE_OP_RETH = 1 << 7,
    ROCE_OP_AETH = 1 << 8,
    ROCE_OP_CNP = 1 << 9,
    ROCE_OP_VENDOR = 1 << 10,
};

struct roce_opcode {
    const char *name; /* such as "RC WRITE First"; NULL if undefined */
    uint32_t headers; /* one bit for each enum roce_header that follows the BTH */
    uint16_t traits;
    uint8_t transport;
    uint8_t verb;
};

/* DC and MRC give 32 opcodes each a meaning of their own, in rows after the standard's 256. */
enum {
    ROCE_ROWS_DC = 256,
    ROCE_ROWS_MRC = ROCE_ROWS_DC + 32,
    ROCE_OPCODE_ROWS = ROCE_ROWS_MRC + 32,
};

extern const struct roce_opcode roce_opcodes[ROCE_OPCODE_ROWS];

/* Never NULL: an opcode without a name is "Vendor" or "Reserved". */
const char *roce_opcode_name(uint8_t opcode);
const char *roce_transport_name(enum roce_transport transport); /* "RC" */
const char *roce_verb_name(enum roce_verb verb);                /* "send" */

/* The top three bits of an AETH syndrome. */
enum roce_syndrome_kind {
    ROCE_SYNDROME_ACK = 0,
    ROCE_SYNDROME_RNR = 1,
    ROCE_SYNDROME_NAK = 3,
};

enum roce_nak_code {
    ROCE_NAK_SEQUENCE,
    ROCE_NAK_INVALID_REQUEST,
    ROCE_NAK_REMOTE_ACCESS,
    ROCE_NAK_REMOTE_OPERATION,
    ROCE_NAK_INVALID_RD_REQUEST,
};

static inline unsigned roce_syndrome_kind(uint8_t syndrome)
{
    return syndrome >> 5;
}

/* A credit code, an RNR timer code or an enum roce_nak_code, by the kind. */
static inline unsigned roce_syndrome_code(uint8_t syndrome)
{
    return syndrome & 0x1F;
}

int64_t roce_rnr_wait_ns(unsigned timer_code);

#endif
