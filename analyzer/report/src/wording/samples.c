/* Sentences about samples, and about what switches report. */
#include "dissector/sflow.h"
#include "wording/sentences.h"

struct roce_phrase roce_reason_phrase(uint32_t reason)
{
    const char *text = roce_drop_reason_text(reason);

    return text ? roce_phrase("%s", text) : roce_phrase("reason %u", reason);
}

void roce_say_sampled(struct roce_sentence *out, const struct roce_occurrence *occurrence)
{
    const struct roce_sampled_facts *facts = &occurrence->facts.sampled;

    if (facts->agents)
        roce_say(out, "sFlow from %s has ", roce_plural(facts->agents, "agent").text);
    else
        roce_say(out, "%s has %s", facts->is_stated ? "The capture" : "By its PSNs, the capture",
                 facts->is_stated ? "" : "about ");
    roce_say(out, "one packet in %s", roce_count_text(facts->least_rate).text);
    if (facts->most_rate > facts->least_rate)
        roce_say(out, " to %s", roce_count_text(facts->most_rate).text);
    roce_say(out,
             ". Counts and rates are estimates from %s, and gaps, resends and silences cannot be "
             "judged.",
             roce_plural(occurrence->count, "RDMA sample").text);
}

void roce_say_sampled_nak(struct roce_sentence *out, const struct roce_occurrence *occurrence)
{
    roce_say(out, "%s among the samples, each of which stands for many: %s.",
             roce_plural(occurrence->count,
                         occurrence->kind == ROCE_FINDING_SAMPLED_RNR ? "RNR NAK" : "sequence NAK")
                 .text,
             occurrence->kind == ROCE_FINDING_SAMPLED_RNR
                 ? "the receiver was not ready"
                 : "packets were lost, or arrived out of order");
}

void roce_say_switch_drop(struct roce_sentence *out, const struct roce_occurrence *occurrence)
{
    const struct roce_drop_facts *facts = &occurrence->facts.drop;

    roce_say(out, "switch %s dropped PSN %u (%s bytes, DSCP %u)",
             roce_address_text(&facts->agent).text, facts->psn, roce_count_text(facts->length).text,
             facts->dscp);
    if (facts->input)
        roce_say(out, " from port %u", facts->input);
    if (facts->output)
        roce_say(out, " to port %u", facts->output);
    roce_say(out, ": %s.", roce_reason_phrase(facts->reason).text);
}
