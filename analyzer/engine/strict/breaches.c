#include "audit.h"
#include "core/occurrence.h"

static const enum roce_finding_kind rule_of[ROCE_BREACH_COUNT] = {
#define BREACH(rule, name) [ROCE_BREACH_##name] = ROCE_FINDING_##rule,
#include "engine/rules.def"
};

void raise_breach(struct step *step, struct half *sender, const struct exhibit *packet,
                  struct breach breach)
{
    const struct exhibit *other = breach.other ? breach.other : &(struct exhibit){0};
    struct roce_occurrence occurrence;

    occurrence_init(&occurrence, rule_of[breach.what], sender, packet->time_ns);
    if (!sender)
        occurrence_set_hosts(&occurrence, &step->packet->source, &step->packet->destination);
    occurrence_add_frame(&occurrence, packet->frame);
    occurrence_add_frame(&occurrence, other->frame);
    occurrence.facts.breach = (struct roce_breach_facts){.seen = breach.seen,
                                                         .due = breach.due,
                                                         .psn = packet->psn,
                                                         .other_psn = other->psn,
                                                         .what = (uint8_t)breach.what,
                                                         .opcode = packet->opcode,
                                                         .syndrome = packet->syndrome,
                                                         .other_opcode = other->opcode,
                                                         .other_syndrome = other->syndrome};
    if (packet->frame == step->frame)
        step->flags |= ROCE_VERDICT_VIOLATION;
    step_raise(step, sender, &occurrence);
}
