/* A packet reduced to what its shard usually needs. Making one takes no state. */
#ifndef CORE_PREPARED_H
#define CORE_PREPARED_H

#include "dissector/packet.h"
#include "link/timeline.h"
#include "store/hash.h"

enum prepared_flag {
    PREPARED_GOOD_ICRC = 1 << 0,
    PREPARED_BAD_ICRC = 1 << 1,
    PREPARED_MARKED = 1 << 2,   /* CE */
    PREPARED_RETH_CUT = 1 << 3, /* it has one, and the capture does not */
    PREPARED_DECODED = 1 << 4,  /* its batch has it as a roce_packet */
};

/* An opcode's place in a message. */
struct role {
    uint16_t traits;
    uint8_t continues; /* the verb of the message that must be open, plus one; or 0 for none */
    uint8_t leaves;    /* the same, for the packet after it */
};

/* What a copy of a packet may have otherwise than its original. `traces` is all four at once. */
#define PREPARED_TRACES                                                                            \
    union {                                                                                        \
        struct {                                                                                   \
            uint32_t icrc;                                                                         \
            uint16_t scope; /* folded */                                                           \
            uint8_t hop_limit;                                                                     \
            uint8_t flags;                                                                         \
        };                                                                                         \
        uint64_t traces;                                                                           \
    }

/* Members that are copied together stand together, in the order that they have there. */
struct prepared {
    uint64_t fingerprint; /* equal in two copies of a packet, but for FINGERPRINT_DETAIL */
    int64_t time_ns;
    uint64_t frame;
    uint64_t address;
    uint32_t dma_length;
    union {
        uint32_t rkey;
        uint32_t aeth; /* of a response: its syndrome and MSN */
    };
    uint16_t payload;
    uint16_t ip_id;
    uint8_t opcode;
    uint16_t length;

    PREPARED_TRACES;

    uint64_t identity;  /* a seeded hash of its half's key */
    uint32_t signature; /* 0 unless it is a sound RC packet, which may take the fast path */
    uint16_t interface;
    uint16_t index; /* among its batch's frames */
    uint32_t psn;
    struct role role;
};

/* These bits stand for the extension headers, and are 0 if the capture has cut those off. */
#define FINGERPRINT_DETAIL UINT64_C(0xFFFF)

static inline uint32_t fingerprint_hash(uint64_t fingerprint)
{
    return (uint32_t)((fingerprint >> 16) * HASH_GOLDEN >> 32);
}

/* The header signature: the fields that stay the same from one packet of a half to the next. */
static inline uint32_t signature_from(uint16_t port, uint8_t traffic_class, unsigned pcp,
                                      bool tagged, uint8_t carrier)
{
    return (uint32_t)port << 16 | (uint32_t)traffic_class << 8 | (pcp & 0xF) << 4 |
           (uint32_t)tagged << 3 | carrier;
}

static inline uint16_t signature_port(uint32_t signature)
{
    return (uint16_t)(signature >> 16);
}

static inline uint8_t signature_priority(uint32_t signature, const struct timeline *timeline)
{
    return timeline_priority_of(timeline, signature >> 3 & 1, signature >> 4 & 0xF,
                                (uint8_t)(signature >> 8), signature & 7);
}

/* A half's signature also has all else that would change its class or link. It is never 0. */
static inline uint64_t signature_epoch(const struct timeline *timeline)
{
    _Static_assert(ROCE_MAX_INTERFACES <= 1 << 10, "an interface has ten bits here");
    return (2 * (uint64_t)timeline->priority_epoch + 1) << 42;
}

static inline uint64_t signature_in(uint64_t epoch, const struct prepared *packet)
{
    return epoch | (uint64_t)packet->interface << 32 | packet->signature;
}

static inline unsigned traits_of(uint8_t opcode)
{
    return roce_opcodes[opcode].traits;
}

static inline enum roce_verb verb_of(uint8_t opcode)
{
    return roce_opcodes[opcode].verb;
}

static inline struct role role_of(uint8_t opcode)
{
    unsigned traits = traits_of(opcode);
    uint8_t verb = (uint8_t)(verb_of(opcode) + 1);

    return (struct role){(uint16_t)traits, traits & ROCE_OP_FIRST ? 0 : verb,
                         traits & ROCE_OP_LAST ? 0 : verb};
}

/* Whether a request needs a receive to have been posted. */
static inline bool takes_receive(uint8_t opcode)
{
    return verb_of(opcode) == ROCE_VERB_SEND ||
           (roce_opcodes[opcode].headers >> ROCE_HEADER_IMMDT & 1);
}

#endif
