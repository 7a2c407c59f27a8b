#include "base/macros.h"
#include "engine/rules.h"

static const struct roce_rule rules[] = {
#define RULE(name, id, party, needs)                                                               \
    {ROCE_FINDING_##name, ROCE_PARTY_##party, ROCE_PREMISE_##needs, true},
#define ALWAYS(name, party, needs)                                                                 \
    {ROCE_FINDING_##name, ROCE_PARTY_##party, ROCE_PREMISE_##needs, false},
#include "engine/rules.def"
};

const struct roce_rule *roce_rule_at(size_t index)
{
    return index < ROCE_COUNT(rules) ? &rules[index] : NULL;
}

const struct roce_rule *roce_rule_of(enum roce_finding_kind kind)
{
    for (size_t i = 0; i < ROCE_COUNT(rules); i++) {
        if (rules[i].kind == kind)
            return &rules[i];
    }
    return NULL;
}
