/* Sentences about packets that are damaged, or break a rule of the transport. */
#include "wording/sentences.h"

#define LARGEST_MTU 4096

void roce_say_icrc(struct roce_sentence *out, const struct roce_occurrence *occurrence)
{
    const struct roce_crc_facts *facts = &occurrence->facts.crc;

    roce_say(out, "%s had a bad ICRC (frame %s has 0x%08x where 0x%08x is right), ",
             roce_plural(occurrence->count, "packet").text, roce_count_text(facts->frame).text,
             facts->seen, facts->expected);
    if (occurrence->kind == ROCE_FINDING_ICRC_MISCOMPUTED)
        roce_say(out, "which is what results if %s.", roce_icrc_mistake_text(facts->mistake));
    else if (occurrence->kind == ROCE_FINDING_ICRC_CORRUPTED)
        roce_say(
            out,
            "while others on this path are good, so they were damaged before the capture point.");
    else if (occurrence->kind == ROCE_FINDING_ICRC_REWRITTEN)
        roce_say(out, "and none is good, yet they are acknowledged, so only the captured copies "
                      "were changed.");
    else
        roce_say(out, "none is good, none is acknowledged, and no known mistake gives that value.");
}

static void say_payload(struct roce_sentence *out, const struct roce_violation_facts *facts)
{
    roce_say(out, "%s at PSN %u has %u bytes of payload", roce_opcode_name(facts->opcode),
             facts->psn, facts->payload);
}

void roce_say_pad(struct roce_sentence *out, const struct roce_occurrence *occurrence)
{
    const struct roce_violation_facts *facts = &occurrence->facts.violation;

    say_payload(out, facts);
    roce_say(out,
             " and a pad count of %u; the two must add up to a multiple of 4, and only a message's "
             "last packet is padded.",
             facts->pad);
}

void roce_say_payload_size(struct roce_sentence *out, const struct roce_occurrence *occurrence)
{
    const struct roce_violation_facts *facts = &occurrence->facts.violation;
    unsigned traits = roce_opcodes[facts->opcode].traits;

    say_payload(out, facts);
    roce_say(out, ", where it must have ");
    if (!(traits & ROCE_OP_PAYLOAD))
        roce_say(out, "none.");
    else if (traits & ROCE_OP_LAST)
        roce_say(out, "from %d to %u.", !(traits & ROCE_OP_FIRST),
                 facts->mtu ? facts->mtu : LARGEST_MTU);
    else if (facts->mtu)
        roce_say(out, "exactly the path MTU, %u.", facts->mtu);
    else
        roce_say(out, "exactly one path MTU: 256, 512, 1024, 2048 or 4096.");
}

void roce_say_reth_length(struct roce_sentence *out, const struct roce_occurrence *occurrence)
{
    const struct roce_violation_facts *facts = &occurrence->facts.violation;

    say_payload(out, facts);
    if (facts->answers_read)
        roce_say(out, ", when the READ's length leaves %s to come.",
                 roce_count_text(facts->bytes_due).text);
    else
        roce_say(out, ", when the RETH's length leaves %u to come.", (unsigned)facts->bytes_due);
}

void roce_say_opcode_order(struct roce_sentence *out, const struct roce_occurrence *occurrence)
{
    const struct roce_violation_facts *facts = &occurrence->facts.violation;

    roce_say(out, "%s at PSN %u ", roce_opcode_name(facts->opcode), facts->psn);
    if (facts->answers_read)
        roce_say(out, "begins the answer to a READ.");
    else
        roce_say(out, "directly follows %s.", roce_opcode_name(facts->previous_opcode));
}

void roce_say_msn(struct roce_sentence *out, const struct roce_occurrence *occurrence)
{
    const struct roce_msn_facts *facts = &occurrence->facts.msn;

    roce_say(out, "the ACK of PSN %u has MSN %u after %u, though it completes %s.", facts->psn,
             facts->msn, facts->previous_msn, roce_plural(facts->completed, "more message").text);
}

void roce_say_psn_reused(struct roce_sentence *out, const struct roce_occurrence *occurrence)
{
    const struct roce_violation_facts *facts = &occurrence->facts.violation;

    roce_say(out, "%s has PSN %u, which ", roce_opcode_name(facts->opcode), facts->psn);
    if (roce_opcodes[facts->previous_opcode].verb == ROCE_VERB_READ) {
        roce_say(out, "the READ of %s bytes at PSN %u had spent",
                 roce_count_text(facts->bytes_due).text, facts->previous_psn);
        if (facts->mtu && facts->bytes_due > facts->mtu)
            roce_say(out, " (it takes %u PSNs at an MTU of %u)",
                     (unsigned)((facts->bytes_due - 1) / facts->mtu + 1), facts->mtu);
    } else {
        roce_say(out, "another request, %s, had spent", roce_opcode_name(facts->previous_opcode));
    }
    roce_say(out,
             "; it is no resend, but a responder takes it for a duplicate and never delivers it.");
}
