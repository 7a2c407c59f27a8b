/* The words for causes that rest on samples, or on a switch port's counters. */
#include "wording/sentences.h"

static const char *signal_text(const struct roce_cause_facts *evidence)
{
    return evidence->marked ? "CE marks" : evidence->paused ? "pauses" : "drops";
}

static void say_incast(struct roce_sentence *out, const struct roce_cause *cause)
{
    const struct roce_cause_facts *evidence = &cause->evidence;

    roce_say(out, "%s send into %s at once (", roce_plural(cause->senders.total, "host").text,
             roce_address_text(&cause->host).text);
    roce_say_hosts(out, &cause->senders);
    roce_say(out, "), at an estimated %s", roce_rate_text(evidence->rate).text);
    if (evidence->reference)
        roce_say(out, " on a link of %s", roce_rate_text(evidence->reference).text);
    if (evidence->marked || evidence->paused || evidence->dropped)
        roce_say(out, ", and are held back by %s.", signal_text(evidence));
    else
        roce_say(out, "%s",
                 evidence->reference
                     ? "."
                     : ", which seems to be its link's speed: no host goes faster.");
    if (cause->severity == ROCE_SEVERITY_INFO)
        roce_say(out, " The full link may also be one on the way; --link-speed would tell.");
    else if (!evidence->reference)
        roce_say(out, " Their paths have only its link in common.");
}

static void say_collision(struct roce_sentence *out, const struct roce_cause *cause)
{
    roce_say(out, "%s from ", roce_plural(cause->evidence.flows, "flow").text);
    roce_say_hosts(out, &cause->senders);
    roce_say(out,
             " leave their switch by one uplink, and are held back by %s. It carries an estimated "
             "%s on average, and another uplink of that switch %s.",
             signal_text(&cause->evidence), roce_rate_text(cause->evidence.rate).text,
             cause->evidence.reference > 0 ? roce_rate_text(cause->evidence.reference).text
                                           : "next to nothing");
}

static void say_mismatch(struct roce_sentence *out, const struct roce_cause *cause)
{
    roce_say_hosts(out, &cause->senders);
    roce_say(out,
             " %s with DSCP %d, where the others use %d, and only that class has losses: an "
             "estimated %s in %s. Switches drop what is not in a class that they pause.",
             cause->senders.total == 1 ? "sends" : "send", cause->evidence.dscp,
             cause->evidence.usual_dscp, roce_count_text(cause->evidence.events).text,
             roce_plural(cause->evidence.out_of, "packet").text);
}

static void say_port_counter(struct roce_sentence *out, const struct roce_cause *cause)
{
    const struct roce_cause_facts *evidence = &cause->evidence;

    roce_say(out, "The switch port %s", cause->port);
    if (cause->has_host)
        roce_say(out, ", on the link of %s,", roce_address_text(&cause->host).text);
    roce_say(out, " carries RDMA, and counted %s in %s.",
             roce_plural(evidence->events,
                         cause->kind == ROCE_CAUSE_PFC_STORM ? "pause storm" : "receive error")
                 .text,
             roce_duration_text(evidence->usual_ns).text);
}

void roce_say_sampled_cause(struct roce_sentence *out, const struct roce_cause *cause)
{
    static void (*const writers[ROCE_CAUSE_KIND_COUNT])(struct roce_sentence *,
                                                        const struct roce_cause *) = {
        [ROCE_CAUSE_INCAST] = say_incast,          [ROCE_CAUSE_ECMP_COLLISION] = say_collision,
        [ROCE_CAUSE_QOS_MISMATCH] = say_mismatch,  [ROCE_CAUSE_LOSSY_LINK] = say_port_counter,
        [ROCE_CAUSE_PFC_STORM] = say_port_counter,
    };

    writers[cause->kind](out, cause);
}
