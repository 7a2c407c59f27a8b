/* What shows each kind of cause, in words. */
#include "dissector/pause.h"
#include "wording/cause_subject.h"

static void say_example(struct roce_sentence *out, const struct subject *it)
{
    const struct roce_cause_example *example = &it->cause->example;

    roce_say(out, "%s -> %s", roce_address_text(&example->source).text,
             roce_address_text(&example->destination).text);
    if (example->source_port >= 0)
        roce_say(out, " on UDP source port %d", example->source_port);
}

/* "A -> B on UDP source port P", or "3 flows (the worst is ...)". */
static void say_flows(struct roce_sentence *out, const struct subject *it)
{
    if (it->evidence->flows > 1)
        roce_say(out, "%s (the worst is ", roce_plural(it->evidence->flows, "flow").text);
    say_example(out, it);
    roce_say(out, "%s", it->evidence->flows > 1 ? ")" : "");
}

static void say_bystanders(struct roce_sentence *out, const struct subject *it)
{
    if (!it->cause->bystanders.total)
        return;
    roce_say(out, " Its pauses spread, and held up other traffic from ");
    roce_say_hosts(out, &it->cause->bystanders);
    roce_say(out, ".");
}

static bool is_listed(const struct roce_host_list *list, const struct roce_address *address)
{
    for (uint32_t i = 0; i < list->count; i++)
        if (roce_address_equal(&list->addresses[i], address))
            return true;
    return false;
}

/* For a sentence that has named the senders, which may be bystanders too. */
static void say_further_bystanders(struct roce_sentence *out, const struct subject *it)
{
    const struct roce_host_list *all = &it->cause->bystanders;
    struct roce_host_list others = {.total = all->total - all->count};

    for (uint32_t i = 0; i < all->count; i++) {
        if (!is_listed(&it->cause->senders, &all->addresses[i])) {
            others.addresses[others.count++] = all->addresses[i];
            others.total++;
        }
    }
    if (others.total == all->total) {
        say_bystanders(out, it);
        return;
    }
    roce_say(out, " Its pauses spread, and also held up what %s to other hosts",
             it->cause->senders.total == 1                           ? "it sends"
             : all->total - others.total == it->cause->senders.total ? "they send"
                                                                     : "some of them send");
    if (others.count) {
        roce_say(out, ", and traffic from ");
        roce_say_hosts(out, &others);
    }
    roce_say(out, ".");
}

static void say_loss_rate(struct roce_sentence *out, const struct roce_cause_facts *evidence)
{
    roce_say(out, "%s in %s", roce_count_text(evidence->events).text,
             roce_plural(evidence->out_of, "packet").text);
    if (evidence->out_of >= evidence->events)
        roce_say(out, " (%.2g%%)",
                 100.0 * (double)evidence->events / (double)ROCE_MAX(evidence->out_of, 1));
}

static void say_lossy_link(struct roce_sentence *out, const struct subject *it)
{
    const struct roce_cause_facts *evidence = it->evidence;

    if (it->cause->has_host) {
        roce_say(out, "The host's link loses packets %s: ",
                 evidence->inbound && evidence->outbound ? "both ways"
                 : evidence->inbound                     ? "on their way to it"
                                                         : "that it sends");
    } else {
        roce_say(out, "Packets are lost: ");
    }
    roce_say(out, "%s", evidence->events == 1 ? "" : "at least ");
    say_loss_rate(out, evidence);
    roce_say(out, ", of ");
    say_flows(out, it);
    roce_say(out, ".");
    if (evidence->spared)
        roce_say(out, " %s lost none there.", roce_plural(evidence->spared, "other flow").text);
}

static void say_qos_mismatch(struct roce_sentence *out, const struct subject *it)
{
    roce_say_hosts(out, &it->cause->senders);
    roce_say(
        out,
        " %s with DSCP %d, where the others use %d, and that class is where packets are lost: ",
        it->cause->senders.total == 1 ? "sends" : "send", it->evidence->dscp,
        it->evidence->usual_dscp);
    say_loss_rate(out, it->evidence);
    roce_say(out, ". Switches drop what is not in a class that they pause.");
}

static void say_failures(struct roce_sentence *out, const struct subject *it)
{
    uint32_t total = it->cause->connection_total;

    roce_say(out, "%s %s", roce_plural(total, "connection").text,
             it->evidence->events ? "ran out of retries (status 12)"
             : total == 1         ? "is retrying in vain"
                                  : "are retrying in vain");
}

static void say_dead_host(struct roce_sentence *out, const struct subject *it)
{
    roce_say(out, "%s has fallen silent, and answers no one%s. ", it->host.text,
             it->evidence->inbound ? ", although requests still reach its link" : "");
    say_failures(out, it);
    roce_say(out, ", from ");
    roce_say_hosts(out, &it->cause->senders);
    roce_say(out, ".");
}

static void say_dead_link(struct roce_sentence *out, const struct subject *it)
{
    if (it->cause->has_host)
        roce_say(out, "Nothing reaches the host any more, although it still sends. ");
    else
        roce_say(out, "Packets stopped getting through, and did not start again. ");
    say_failures(out, it);
    roce_say(out, "%s", it->cause->connection_total > 1 ? ", such as " : ": ");
    say_example(out, it);
    roce_say(out, ".");
}

static void say_class(struct roce_sentence *out, const struct roce_cause_facts *evidence)
{
    if (evidence->priority == ROCE_PRIORITY_ALL)
        roce_say(out, "its whole link");
    else
        roce_say(out, "priority %u", evidence->priority);
}

static void say_stall(struct roce_sentence *out, const struct subject *it)
{
    say_flows(out, it);
    roce_say(out,
             " stood still for %s, and then went on with nothing lost. Only pauses hold "
             "packets for so long, so a pause storm further along is likely.",
             roce_duration_text(it->evidence->time_ns).text);
}

static void say_storm(struct roce_sentence *out, const struct subject *it)
{
    if (it->evidence->between) {
        say_stall(out, it);
        return;
    }
    if (it->cause->has_host)
        roce_say(out, "%s paused ", it->host.text);
    else
        roce_say(out, "The port %s paused ", roce_mac_text(it->evidence->mac).text);
    say_class(out, it->evidence);
    if (it->evidence->time_ns >= 0)
        roce_say(out, " for %s", roce_duration_text(it->evidence->time_ns).text);
    roce_say(out, " without a break.");
    if (it->cause->senders.total) {
        roce_say(out, " That stopped the traffic from ");
        roce_say_hosts(out, &it->cause->senders);
        roce_say(out, ".");
    }
    say_further_bystanders(out, it);
}

static void say_slow_receiver(struct roce_sentence *out, const struct subject *it)
{
    const struct roce_cause_facts *evidence = it->evidence;

    roce_say(out, "%s cannot take packets as fast as they come: it paused ", it->host.text);
    say_class(out, evidence);
    if (evidence->time_ns >= 0)
        roce_say(out, " for %s of the time that it was receiving",
                 roce_share_text((uint64_t)evidence->time_ns, (uint64_t)evidence->usual_ns).text);
    else
        roce_say(out, " %s times", roce_count_text(evidence->events).text);
    if (evidence->rate)
        roce_say(out, ", and took %s on a link of %s", roce_rate_text(evidence->rate).text,
                 roce_rate_text(evidence->reference).text);
    roce_say(out, ".");
    say_bystanders(out, it);
}

static void say_against_like(struct roce_sentence *out, const struct roce_cause_facts *evidence)
{
    if (evidence->time_ns > 2 * evidence->usual_ns && evidence->usual_ns)
        roce_say(out, " A round trip there takes %s, against the usual %s.",
                 roce_duration_text(evidence->time_ns).text,
                 roce_duration_text(evidence->usual_ns).text);
}

static void say_slow_paths(struct roce_sentence *out, const struct subject *it)
{
    roce_say(out, "A queue inside the fabric holds back ");
    say_flows(out, it);
    roce_say(out, " to %s%s, where flows like %s get %s.", roce_rate_text(it->evidence->rate).text,
             it->evidence->flows > 1 ? " each" : "", it->evidence->flows > 1 ? "them" : "it",
             roce_rate_text(it->evidence->reference).text);
    say_against_like(out, it->evidence);
    say_bystanders(out, it);
}

static void say_slow_link(struct roce_sentence *out, const struct subject *it)
{
    const struct roce_cause_facts *evidence = it->evidence;

    if (evidence->between) {
        say_slow_paths(out, it);
        return;
    }
    if (it->cause->has_host)
        roce_say(out, "Packets %s %s never come",
                 evidence->inbound && evidence->outbound ? "to and from"
                 : evidence->inbound                     ? "to"
                                                         : "from",
                 it->host.text);
    else
        roce_say(out, "Packets queue for that link, and never pass it");
    roce_say(out, " faster than %s, where %s is to be expected. That holds back ",
             roce_rate_text(evidence->rate).text, roce_rate_text(evidence->reference).text);
    say_flows(out, it);
    roce_say(out, ".");
    say_against_like(out, evidence);
    say_bystanders(out, it);
}

static void say_collision(struct roce_sentence *out, const struct subject *it)
{
    if (it->evidence->between) {
        say_slow_paths(out, it);
        return;
    }
    roce_say(out, "That link is filled by ");
    say_flows(out, it);
    roce_say(out, ", which queue for it");
    if (it->evidence->spared)
        roce_say(out, ", while %s like them find room on other links",
                 roce_plural(it->evidence->spared, "flow").text);
    roce_say(out, ".");
    say_against_like(out, it->evidence);
    say_bystanders(out, it);
}

static void say_incast(struct roce_sentence *out, const struct subject *it)
{
    const struct roce_cause_facts *evidence = it->evidence;

    roce_say(out, "%s send into %s at once (", roce_plural(it->cause->senders.total, "host").text,
             it->host.text);
    roce_say_hosts(out, &it->cause->senders);
    roce_say(out, "), and fill its link: %s of %s. %s.", roce_rate_text(evidence->rate).text,
             roce_rate_text(evidence->reference).text,
             it->cause->cost.resent_packets ? "The queue in front of it overflows"
             : evidence->marked
                 ? "The switch marks their packets CE, and each slows down to its share"
             : evidence->paused ? "The switch pauses them, so that each gets only its share"
                                : "Each gets only its share");
    say_further_bystanders(out, it);
}

static void say_cnp_ignored(struct roce_sentence *out, const struct subject *it)
{
    roce_say(out, "%s got %s and did not slow down: it kept sending %s on a link of %s.",
             it->host.text, roce_plural(it->evidence->events, "CNP").text,
             roce_rate_text(it->evidence->rate).text, roce_rate_text(it->evidence->reference).text);
    if (it->cause->bystanders.total) {
        roce_say(out, " It took the share of ");
        roce_say_hosts(out, &it->cause->bystanders);
        roce_say(out, ", which did give way.");
    }
}

static void say_sampled(struct roce_sentence *out, const struct subject *it)
{
    roce_say_sampled_cause(out, it->cause);
}

static void say_finding(struct roce_sentence *out, const struct subject *it)
{
    *out = roce_finding_summary(own_finding(it));
}

static void say_of_job(struct roce_sentence *out, const struct subject *it)
{
    (it->cause->kind == ROCE_CAUSE_HANG ? roce_say_hang : roce_say_straggler)(out, it->fabric,
                                                                              it->cause);
}

static cause_writer *const summaries[ROCE_CAUSE_KIND_COUNT] = {
    [ROCE_CAUSE_DEAD_HOST] = say_dead_host,      [ROCE_CAUSE_DEAD_LINK] = say_dead_link,
    [ROCE_CAUSE_PFC_STORM] = say_storm,          [ROCE_CAUSE_QOS_MISMATCH] = say_qos_mismatch,
    [ROCE_CAUSE_CNP_IGNORED] = say_cnp_ignored,  [ROCE_CAUSE_LOSSY_LINK] = say_lossy_link,
    [ROCE_CAUSE_SLOW_LINK] = say_slow_link,      [ROCE_CAUSE_SLOW_RECEIVER] = say_slow_receiver,
    [ROCE_CAUSE_ECMP_COLLISION] = say_collision, [ROCE_CAUSE_INCAST] = say_incast,
    [ROCE_CAUSE_STRAGGLER] = say_of_job,         [ROCE_CAUSE_HANG] = say_of_job,
    [ROCE_CAUSE_FINDING] = say_finding,
};

struct roce_sentence roce_cause_summary(const struct roce_fabric *fabric,
                                        const struct roce_cause *cause)
{
    if (cause->counted.is_basis)
        return roce_counted_summary(cause);

    struct roce_sentence sentence =
        written(cause->evidence.sampled ? say_sampled : summaries[cause->kind], fabric, cause);

    if (cause->counted.nic)
        roce_say_witness(&sentence, cause);
    if (cause->near.total) {
        roce_say(&sentence, " All that suffers passes the switch of ");
        roce_say_hosts(&sentence, &cause->near);
        roce_say(&sentence, ".");
    }
    return sentence;
}
