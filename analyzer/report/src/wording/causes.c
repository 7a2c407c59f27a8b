/* A cause in words: what and where it is, what shows it, what it cost, and what to do. */
#include "dissector/pause.h"
#include "report/nics.h"
#include "wording/counted.h"

#define NAMED_HOSTS 4

struct subject {
    const struct roce_fabric *fabric;
    const struct roce_cause *cause;
    const struct roce_cause_facts *evidence;
    struct roce_phrase host;
};

typedef void cause_writer(struct roce_sentence *out, const struct subject *it);

static const char *point_name(const struct subject *it, unsigned which)
{
    return it->fabric->points[it->cause->points[which]].point->name;
}

void roce_say_hosts(struct roce_sentence *out, const struct roce_host_list *list)
{
    uint32_t named =
        list->total > NAMED_HOSTS ? ROCE_MIN(NAMED_HOSTS - 1, list->count) : list->count;

    for (uint32_t i = 0; i < named; i++)
        roce_say(out, "%s%s",
                 !i                     ? ""
                 : i + 1 == list->total ? " and "
                                        : ", ",
                 roce_address_text(&list->addresses[i]).text);
    if (named < list->total)
        roce_say(out, " and %s", roce_plural(list->total - named, "other host").text);
}

static const struct roce_point_view *point_of(const struct subject *it, unsigned which)
{
    return &it->fabric->points[it->cause->points[which]];
}

/* A lone point's name is only that of its file. */
static struct roce_phrase point_text(const struct subject *it)
{
    return it->fabric->point_count == 1 ? roce_phrase("the capture point")
                                        : roce_phrase("point %s", point_name(it, 0));
}

static bool is_between_links(const struct subject *it)
{
    return it->cause->point_count == 2 && !(point_of(it, 0)->has_host && point_of(it, 1)->has_host);
}

static void say_place(struct roce_sentence *out, const struct subject *it)
{
    const struct roce_cause *cause = it->cause;

    if (cause->has_host || cause->counted.is_culprit)
        roce_say(out, "%s %s", cause->kind == ROCE_CAUSE_CNP_IGNORED ? "by" : "at", it->host.text);
    else if (cause->counted.is_basis)
        return;
    else if (is_between_links(it))
        roce_say(out, "between points %s and %s", point_name(it, 0), point_name(it, 1));
    else if (*cause->port)
        roce_say(out, "at switch port %s", cause->port);
    else if (cause->point_count == 2)
        roce_say(out, "on the way from %s to %s", point_name(it, 0), point_name(it, 1));
    else if (cause->point_count)
        roce_say(out, "%s %s",
                 !it->evidence->between   ? "at"
                 : it->evidence->outbound ? "after"
                                          : "before",
                 point_text(it).text);
    else if (cause->kind != ROCE_CAUSE_FINDING && cause->kind != ROCE_CAUSE_HANG)
        roce_say(out, "in the fabric");
}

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

static void say_trace(struct roce_sentence *out, const struct subject *it)
{
    const struct roce_cause_example *example = &it->cause->example;

    if (example->source_port < 0)
        roce_say(out, "Follow the path from %s to %s", roce_address_text(&example->source).text,
                 roce_address_text(&example->destination).text);
    else
        roce_say(out, "Trace the path on %s with 'traceroute -U -p 4791 --sport=%d %s'",
                 roce_address_text(&example->source).text, example->source_port,
                 roce_address_text(&example->destination).text);
}

/* The one link, the two that it may be, or the way to find it. Ends in the middle of a sentence. */
static void say_where_to_look(struct roce_sentence *out, const struct subject *it)
{
    const struct roce_cause *cause = it->cause;

    if (cause->has_host) {
        roce_say(out, "At both ends of %s's link, ", it->host.text);
    } else if (*cause->port) {
        roce_say(out, "At both ends of the link at %s, ", cause->port);
    } else if (cause->point_count && !it->evidence->between) {
        roce_say(out, "At both ends of the link at %s, ", point_text(it).text);
    } else if (is_between_links(it)) {
        roce_say(out, "On the links at %s and %s, and any between them, ", point_name(it, 0),
                 point_name(it, 1));
    } else {
        say_trace(out, it);
        roce_say(out, ". On each port along it, ");
    }
}

static void say_what_would_settle(struct roce_sentence *out, const struct subject *it)
{
    if (it->cause->capture_at.total) {
        roce_say(out, " A capture on ");
        roce_say_hosts(out, &it->cause->capture_at);
        roce_say(out, " at the same time would narrow it down.");
    } else if (it->evidence->between && !is_between_links(it)) {
        roce_say(out, " A mirror of a switch port in between would settle which link it is.");
    }
}

/* Whether a pause was obeyed cannot be told until it has a length. */
static bool may_be_overflow(const struct subject *it)
{
    if (it->cause->kind != ROCE_CAUSE_LOSSY_LINK || !it->cause->point_count ||
        !it->evidence->between || !it->evidence->outbound)
        return false;
    return point_of(it, 0)->xoff && point_of(it, 0)->paused_ns < 0 &&
           !(it->fabric->snapshot->withheld & ROCE_WITHHELD_SHARES);
}

static void advise_lossy_link(struct roce_sentence *out, const struct subject *it)
{
    if (may_be_overflow(it))
        roce_say(out,
                 "First run again with --link-speed: there are pauses here, and a sender that "
                 "ignores them loses packets just so. If they were obeyed, look for a bad link. ");
    say_where_to_look(out, it);
    roce_say(out,
             "read the FCS, symbol and discard counters%s. Errors mean a bad cable or transceiver: "
             "clean or "
             "replace it. Discards mean a queue that PFC does not protect.",
             it->cause->has_host
                 ? " (on the host, rx_crc_errors_phy and rx_discards_phy in ethtool -S)"
                 : "");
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

static void advise_qos_mismatch(struct roce_sentence *out, const struct subject *it)
{
    int tos = it->evidence->usual_dscp << 2 | 2;

    roce_say(out,
             "Give these QPs DSCP %d, which is traffic class %d: NCCL_IB_TC=%d, "
             "UCX_IB_TRAFFIC_CLASS=%d, or "
             "'cma_roce_tos -t %d' for RDMA CM. Or else turn PFC on for their class at every hop.",
             it->evidence->usual_dscp, tos, tos, tos, tos);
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

static void advise_dead_host(struct roce_sentence *out, const struct subject *it)
{
    roce_say(out,
             "Look at %s, not at the hosts that log the error: is it up, did the job's process die "
             "there, and "
             "what does dmesg say of its adapter%s?",
             it->host.text, it->evidence->inbound ? "" : " and its link");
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

static void advise_dead_link(struct roce_sentence *out, const struct subject *it)
{
    say_where_to_look(out, it);
    roce_say(out, "check the link's state, and whether its counters still move. If it is up and "
                  "passes nothing, "
                  "routing does not know: shut it down, so that traffic takes another.");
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

static void advise_storm(struct roce_sentence *out, const struct subject *it)
{
    if (it->evidence->between) {
        roce_say(out,
                 "Read the pause counters of %s (tx_prioN_pause_duration in ethtool -S), and the "
                 "PFC counters of the switches on the way to it.",
                 roce_address_text(&it->cause->example.destination).text);
        return;
    }
    if (it->cause->has_host || it->cause->counted.is_culprit)
        roce_say(out,
                 "The adapter of %s stopped taking packets: look in its dmesg for a firmware, "
                 "driver or PCIe fault. ",
                 it->host.text);
    else
        roce_say(out, "A switch passes on the pauses that it gets: follow its PFC counters to the "
                      "port that receives them and sends none. ");
    roce_say(out, "To keep a storm from spreading, turn on the switches' PFC watchdog, and the "
                  "adapter's storm "
                  "prevention (ethtool --set-tunable IF pfc-prevention-tout).");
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

static void advise_slow_receiver(struct roce_sentence *out, const struct subject *it)
{
    roce_say(out,
             "The limit is inside %s. Check the adapter's PCIe speed and width (LnkSta in lspci "
             "-vv), ACS and the "
             "IOMMU, and whether the memory is on the adapter's NUMA node.",
             it->host.text);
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

static void advise_slow_link(struct roce_sentence *out, const struct subject *it)
{
    say_where_to_look(out, it);
    if (it->evidence->between)
        roce_say(out, "read the load and the speed: this capture cannot tell a link that other "
                      "flows share from one that is slow.");
    else
        roce_say(out, "check the speed and lanes that it came up with%s, and any rate limit.",
                 it->cause->has_host ? " (ethtool IF on the host)" : "");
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

static void advise_collision(struct roce_sentence *out, const struct subject *it)
{
    if (it->evidence->between) {
        say_trace(out, it);
        roce_say(out, ", and compare the loads of the uplinks on it. ");
    }
    roce_say(
        out,
        "Spread the flows: use more QPs for each peer (NCCL_IB_QPS_PER_CONNECTION), check that the "
        "switch hashes on the UDP source port and has all its uplinks up, or turn on adaptive "
        "routing.");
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

static bool has_faulty_part(const struct roce_fabric *fabric)
{
    for (size_t i = 0; i < fabric->cause_count; i++)
        if (fabric->causes[i].kind != ROCE_CAUSE_INCAST &&
            fabric->causes[i].severity > ROCE_SEVERITY_INFO)
            return true;
    return false;
}

static void advise_incast(struct roce_sentence *out, const struct subject *it)
{
    roce_say(out,
             "%s the senders ask more of %s's link than it has. Spread the data "
             "over more "
             "receivers, or let fewer send at once.",
             has_faulty_part(it->fabric) ? "Whatever else is mended," : "No part is faulty:",
             it->host.text);
    if (it->cause->cost.resent_packets)
        roce_say(out, " To stop the losses, turn PFC on for this class.");
    if (!it->evidence->marked && it->evidence->sampled)
        roce_say(out, " No CE mark or CNP was noticed: check that ECN is on at its switch port.");
    else if (!it->evidence->marked)
        roce_say(out, " No packet was marked CE: turn ECN on at its switch port, so that the "
                      "senders slow down before the queue is full.");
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

static void advise_cnp_ignored(struct roce_sentence *out, const struct subject *it)
{
    roce_say(out,
             "Turn congestion control on for this priority at %s (with NVIDIA's own driver, "
             "/sys/class/net/IF/ecn/roce_rp/enable). Its rp_cnp_ignored counter should then stop "
             "rising.",
             it->host.text);
}

static void say_sampled(struct roce_sentence *out, const struct subject *it)
{
    roce_say_sampled_cause(out, it->cause);
}

static const struct roce_finding *own_finding(const struct subject *it)
{
    const struct roce_finding *finding = it->fabric->snapshot->findings;

    while (finding->kind != it->cause->finding)
        finding++;
    return finding;
}

static void say_finding(struct roce_sentence *out, const struct subject *it)
{
    *out = roce_finding_summary(own_finding(it));
}

static void advise_finding(struct roce_sentence *out, const struct subject *it)
{
    *out = roce_finding_advice(own_finding(it));
}

static void say_of_job(struct roce_sentence *out, const struct subject *it)
{
    (it->cause->kind == ROCE_CAUSE_HANG ? roce_say_hang : roce_say_straggler)(out, it->fabric,
                                                                              it->cause);
}

static void advise_of_job(struct roce_sentence *out, const struct subject *it)
{
    (it->cause->kind == ROCE_CAUSE_HANG ? roce_advise_hang : roce_advise_straggler)(out, it->cause);
}

static const struct {
    const char *title;
    cause_writer *say;
    cause_writer *advise;
} wordings[ROCE_CAUSE_KIND_COUNT] = {
    [ROCE_CAUSE_DEAD_HOST] = {"Dead host", say_dead_host, advise_dead_host},
    [ROCE_CAUSE_DEAD_LINK] = {"Dead link", say_dead_link, advise_dead_link},
    [ROCE_CAUSE_PFC_STORM] = {"Pause storm", say_storm, advise_storm},
    [ROCE_CAUSE_QOS_MISMATCH] = {"Traffic in a lossy class", say_qos_mismatch, advise_qos_mismatch},
    [ROCE_CAUSE_CNP_IGNORED] = {"CNPs are ignored", say_cnp_ignored, advise_cnp_ignored},
    [ROCE_CAUSE_LOSSY_LINK] = {"Lossy link", say_lossy_link, advise_lossy_link},
    [ROCE_CAUSE_SLOW_LINK] = {"Slow link", say_slow_link, advise_slow_link},
    [ROCE_CAUSE_SLOW_RECEIVER] = {"Slow receiver", say_slow_receiver, advise_slow_receiver},
    [ROCE_CAUSE_ECMP_COLLISION] = {"ECMP collision", say_collision, advise_collision},
    [ROCE_CAUSE_INCAST] = {"Incast", say_incast, advise_incast},
    [ROCE_CAUSE_STRAGGLER] = {"Straggler", say_of_job, advise_of_job},
    [ROCE_CAUSE_HANG] = {"Hung job", say_of_job, advise_of_job},
    [ROCE_CAUSE_FINDING] = {NULL, say_finding, advise_finding},
};

static struct subject subject_of(const struct roce_fabric *fabric, const struct roce_cause *cause)
{
    return (struct subject){fabric, cause, &cause->evidence,
                            cause->counted.is_culprit
                                ? roce_nic_name(cause->counted.nic)
                                : roce_phrase("%s", roce_address_text(&cause->host).text)};
}

static struct roce_sentence written(cause_writer *write, const struct roce_fabric *fabric,
                                    const struct roce_cause *cause)
{
    struct subject subject = subject_of(fabric, cause);
    struct roce_sentence sentence = {""};

    write(&sentence, &subject);
    return sentence;
}

struct roce_phrase roce_cause_title(const struct roce_fabric *fabric,
                                    const struct roce_cause *cause)
{
    struct subject subject = subject_of(fabric, cause);

    if (cause->counted.is_basis && roce_counted_title(cause))
        return roce_phrase("%s", roce_counted_title(cause));
    if (cause->kind == ROCE_CAUSE_FINDING)
        return roce_finding_heading(own_finding(&subject));
    if (cause->kind == ROCE_CAUSE_LOSSY_LINK && cause->severity == ROCE_SEVERITY_INFO)
        return roce_phrase("%s",
                           cause->evidence.events == 1 ? "A lost packet" : "Packets went missing");
    if (roce_cause_is_of_job(cause) && cause->severity == ROCE_SEVERITY_INFO)
        return roce_phrase("%s", cause->kind == ROCE_CAUSE_HANG ? "A job waits" : "Late entry");
    if (may_be_overflow(&subject))
        return roce_phrase("Packet loss");
    if (cause->evidence.between && cause->kind == ROCE_CAUSE_SLOW_LINK)
        return roce_phrase("Slow or shared link");
    if (cause->evidence.between && cause->kind == ROCE_CAUSE_PFC_STORM)
        return roce_phrase("Stalled traffic");
    return roce_phrase("%s", wordings[cause->kind].title);
}

struct roce_sentence roce_cause_place(const struct roce_fabric *fabric,
                                      const struct roce_cause *cause)
{
    return written(say_place, fabric, cause);
}

struct roce_sentence roce_cause_summary(const struct roce_fabric *fabric,
                                        const struct roce_cause *cause)
{
    if (cause->counted.is_basis)
        return roce_counted_summary(cause);

    struct roce_sentence sentence =
        written(cause->evidence.sampled ? say_sampled : wordings[cause->kind].say, fabric, cause);

    if (cause->counted.nic)
        roce_say_witness(&sentence, cause);
    if (cause->near.total) {
        roce_say(&sentence, " All that suffers passes the switch of ");
        roce_say_hosts(&sentence, &cause->near);
        roce_say(&sentence, ".");
    }
    return sentence;
}

struct roce_sentence roce_cause_advice(const struct roce_fabric *fabric,
                                       const struct roce_cause *cause)
{
    struct subject subject = subject_of(fabric, cause);
    const char *counted = cause->counted.nic ? roce_counted_advice(cause) : NULL;
    struct roce_sentence sentence = {""};

    if (counted)
        roce_say(&sentence, "%s", counted);
    else
        wordings[cause->kind].advise(&sentence, &subject);
    if (!cause->has_host)
        say_what_would_settle(&sentence, &subject);
    return sentence;
}

struct roce_sentence roce_cause_cost(const struct roce_cause *cause)
{
    const struct roce_cost *cost = &cause->cost;
    struct roce_sentence sentence = {""};
    uint32_t connections = cause->connection_total;

    if (roce_cause_is_of_job(cause))
        return roce_job_cost(cause);
    if (cost->time_ns > 0)
        roce_say(&sentence, "%s of waiting", roce_duration_text(cost->time_ns).text);
    if (cost->time_ns > 0 && (connections > 1 || cause->bystanders.total))
        roce_say(&sentence, ", summed over the connections");
    if (cost->resent_packets)
        roce_say(&sentence, "%s%s sent again", cost->time_ns > 0 ? "; " : "",
                 roce_resent_text(cost->resent_packets, cost->resent_bytes).text);
    return sentence;
}
