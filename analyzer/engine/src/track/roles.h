/*
 * Each opcode's place in a message, in a form that takes no branch to apply. Where a message
 * begins and ends is as good as random, so a branch on that would often be mispredicted.
 */
#ifndef ENGINE_ROLES_H
#define ENGINE_ROLES_H

#include "dissector/packet.h"

struct role {
    uint32_t unless_first; /* these two are all ones or all zeros */
    uint32_t if_last;
    uint16_t traits;
    uint8_t continues; /* the verb of the message that must be open, plus one; or 0 for none */
    uint8_t leaves;    /* the same, for the packet after it */
    bool begins;
    bool has_sequel;
    bool states_length; /* it begins a message that a RETH sizes */
    bool keeps_length;  /* it continues one, if that was sized */
};

static inline struct role role_of(uint8_t opcode)
{
    const struct roce_opcode *facts = &roce_opcodes[opcode];
    bool first = facts->traits & ROCE_OP_FIRST;
    bool last = facts->traits & ROCE_OP_LAST;
    bool write = facts->verb == ROCE_VERB_WRITE;

    return (struct role){
        .unless_first = first ? 0 : UINT32_MAX,
        .if_last = last ? UINT32_MAX : 0,
        .traits = facts->traits,
        .continues = first ? 0 : (uint8_t)(facts->verb + 1),
        .leaves = last ? 0 : (uint8_t)(facts->verb + 1),
        .begins = first,
        .has_sequel = !last,
        .states_length = write && first,
        .keeps_length = write && !first,
    };
}

#endif
