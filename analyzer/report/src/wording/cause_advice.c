/* What to do about each kind of cause. */
#include "wording/cause_subject.h"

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

static void advise_qos_mismatch(struct roce_sentence *out, const struct subject *it)
{
    int tos = it->evidence->usual_dscp << 2 | 2;

    roce_say(out,
             "Give these QPs DSCP %d, which is traffic class %d: NCCL_IB_TC=%d, "
             "UCX_IB_TRAFFIC_CLASS=%d, or "
             "'cma_roce_tos -t %d' for RDMA CM. Or else turn PFC on for their class at every hop.",
             it->evidence->usual_dscp, tos, tos, tos, tos);
}

static void advise_dead_host(struct roce_sentence *out, const struct subject *it)
{
    roce_say(out,
             "Look at %s, not at the hosts that log the error: is it up, did the job's process die "
             "there, and "
             "what does dmesg say of its adapter%s?",
             it->host.text, it->evidence->inbound ? "" : " and its link");
}

static void advise_dead_link(struct roce_sentence *out, const struct subject *it)
{
    say_where_to_look(out, it);
    roce_say(out, "check the link's state, and whether its counters still move. If it is up and "
                  "passes nothing, "
                  "routing does not know: shut it down, so that traffic takes another.");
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

static void advise_slow_receiver(struct roce_sentence *out, const struct subject *it)
{
    roce_say(out,
             "The limit is inside %s. Check the adapter's PCIe speed and width (LnkSta in lspci "
             "-vv), ACS and the "
             "IOMMU, and whether the memory is on the adapter's NUMA node.",
             it->host.text);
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

static void advise_cnp_ignored(struct roce_sentence *out, const struct subject *it)
{
    roce_say(out,
             "Turn congestion control on for this priority at %s (with NVIDIA's own driver, "
             "/sys/class/net/IF/ecn/roce_rp/enable). Its rp_cnp_ignored counter should then stop "
             "rising.",
             it->host.text);
}

static void advise_finding(struct roce_sentence *out, const struct subject *it)
{
    *out = roce_finding_advice(own_finding(it));
}

static void advise_of_job(struct roce_sentence *out, const struct subject *it)
{
    (it->cause->kind == ROCE_CAUSE_HANG ? roce_advise_hang : roce_advise_straggler)(out, it->cause);
}

static cause_writer *const advice[ROCE_CAUSE_KIND_COUNT] = {
    [ROCE_CAUSE_DEAD_HOST] = advise_dead_host,
    [ROCE_CAUSE_DEAD_LINK] = advise_dead_link,
    [ROCE_CAUSE_PFC_STORM] = advise_storm,
    [ROCE_CAUSE_QOS_MISMATCH] = advise_qos_mismatch,
    [ROCE_CAUSE_CNP_IGNORED] = advise_cnp_ignored,
    [ROCE_CAUSE_LOSSY_LINK] = advise_lossy_link,
    [ROCE_CAUSE_SLOW_LINK] = advise_slow_link,
    [ROCE_CAUSE_SLOW_RECEIVER] = advise_slow_receiver,
    [ROCE_CAUSE_ECMP_COLLISION] = advise_collision,
    [ROCE_CAUSE_INCAST] = advise_incast,
    [ROCE_CAUSE_STRAGGLER] = advise_of_job,
    [ROCE_CAUSE_HANG] = advise_of_job,
    [ROCE_CAUSE_FINDING] = advise_finding,
};

struct roce_sentence roce_cause_advice(const struct roce_fabric *fabric,
                                       const struct roce_cause *cause)
{
    struct subject subject = subject_of(fabric, cause);
    const char *counted = cause->counted.nic ? roce_counted_advice(cause) : NULL;
    struct roce_sentence sentence = {""};

    if (counted)
        roce_say(&sentence, "%s", counted);
    else
        advice[cause->kind](&sentence, &subject);
    if (!cause->has_host)
        say_what_would_settle(&sentence, &subject);
    return sentence;
}
