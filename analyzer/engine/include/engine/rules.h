/* The rules that a device under test must keep. rules.def is their table. */
#ifndef ROCE_ENGINE_RULES_H
#define ROCE_ENGINE_RULES_H

#include "engine/findings.h"

/* Whom a rule binds. An occurrence's source is the one that broke it, unless it binds both. */
enum roce_party {
    ROCE_PARTY_SENDER,
    ROCE_PARTY_REQUESTER,
    ROCE_PARTY_RESPONDER,
    ROCE_PARTY_BOTH,
};

/* What a capture must have for a rule to be checked. From ORDER on, each includes that. */
enum roce_premise {
    ROCE_PREMISE_PACKETS,       /* with a BTH */
    ROCE_PREMISE_WHOLE_PACKETS, /* whose checksums are verified */
    ROCE_PREMISE_ORDER,         /* whole headers, in the order in which they passed */
    ROCE_PREMISE_BOTH_WAYS,
    ROCE_PREMISE_CLOCK,
    ROCE_PREMISE_CM,
    ROCE_PREMISE_IWARP,
};

struct roce_rule {
    enum roce_finding_kind kind;
    enum roce_party party;
    enum roce_premise needs;
    bool only_strict;
};

/* NULL beyond the last. */
const struct roce_rule *roce_rule_at(size_t index);
/* NULL if the kind is no rule. */
const struct roce_rule *roce_rule_of(enum roce_finding_kind kind);

static inline bool roce_is_only_strict(enum roce_finding_kind kind)
{
    return kind == ROCE_FINDING_NO_RDMA || (roce_rule_of(kind) && roce_rule_of(kind)->only_strict);
}

#endif
