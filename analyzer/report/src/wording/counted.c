#include "wording/counted.h"

#include "dissector/pause.h"
#include "report/nics.h"

struct subject {
    const struct roce_cause *cause;
    const struct roce_nic *nic;
    struct roce_phrase name;
    struct roce_phrase amount; /* that this adapter counted */
};

typedef void writer(struct roce_sentence *out, const struct subject *it);

static void say_interval(struct roce_sentence *out, const struct subject *it)
{
    if (it->nic->interval_ns)
        roce_say(out, "the %s between its dumps", roce_duration_text(it->nic->interval_ns).text);
    else
        roce_say(out, "the time between its dumps");
}

static void say_count(struct roce_sentence *out, const struct subject *it)
{
    roce_say(out, "The adapter of %s counted %s in ", it->name.text, it->amount.text);
    say_interval(out, it);
}

static void say_paused_class(struct roce_sentence *out, const struct roce_nic *nic)
{
    if (nic->priority < 0 || nic->priority == ROCE_PRIORITY_ALL)
        roce_say(out, "its %slink", nic->priority < 0 ? "" : "whole ");
    else
        roce_say(out, "priority %d", nic->priority);
}

static void say_spread(struct roce_sentence *out, const struct subject *it)
{
    const struct roce_cause *cause = it->cause;

    if (cause->senders.total) {
        roce_say(out, " That held up the traffic from ");
        roce_say_hosts(out, &cause->senders);
        roce_say(out, ".");
    }
    if (cause->bystanders.total) {
        roce_say(out, cause->senders.total ? " Its pauses spread, and held up other traffic from "
                                           : " In that time, pauses also stopped ");
        roce_say_hosts(out, &cause->bystanders);
        roce_say(out, ".");
    }
}

static void say_pausing(struct roce_sentence *out, const struct subject *it)
{
    const struct roce_cause_facts *evidence = &it->cause->evidence;
    const bool is_storm = it->cause->kind == ROCE_CAUSE_PFC_STORM;
    const int64_t interval_ns = it->nic->interval_ns;

    roce_say(out, "%s %s: by its own counters, it paused ", it->name.text,
             is_storm ? "stopped taking packets" : "cannot take packets as fast as they come");
    say_paused_class(out, it->nic);
    roce_say(out, " for %s", roce_duration_text(evidence->time_ns).text);
    if (evidence->usual_ns && !is_storm) {
        roce_say(out, ", which is %s of the time that it was receiving",
                 roce_share_text((uint64_t)evidence->time_ns, (uint64_t)evidence->usual_ns).text);
    } else if (interval_ns) {
        roce_say(out, ", which is %s of ",
                 roce_share_text((uint64_t)ROCE_MIN(evidence->time_ns, interval_ns),
                                 (uint64_t)interval_ns)
                     .text);
        say_interval(out, it);
    }
    roce_say(out, ".");
    if (!is_storm && !evidence->usual_ns && !interval_ns)
        roce_say(
            out,
            " Whether that is much depends on the time between the dumps, which have no dates.");
    say_spread(out, it);
}

static void say_pause_frames(struct roce_sentence *out, const struct subject *it)
{
    roce_say(out, "The adapter of %s sent %s in ", it->name.text, it->amount.text);
    say_interval(out, it);
    roce_say(out, ", so at times it could not keep up. It does not count how long they lasted.");
}

static void say_stalls(struct roce_sentence *out, const struct subject *it)
{
    say_count(out, it);
    roce_say(out, ": it stopped taking packets, and kept its link paused.");
    say_spread(out, it);
}

static void say_deafness(struct roce_sentence *out, const struct subject *it)
{
    roce_say(out, "By its own counters, %s ignored %s of the %s that it got in ", it->name.text,
             roce_count_text(it->cause->evidence.events).text,
             roce_plural(roce_nic_count(it->nic, ROCE_NIC_CNPS_RECEIVED), "CNP").text);
    say_interval(out, it);
    roce_say(out, ". It does not slow down, so other senders must.");
}

static void say_link_errors(struct roce_sentence *out, const struct subject *it)
{
    const uint64_t gaps = roce_nic_count(it->nic, ROCE_NIC_GAPS);

    say_count(out, it);
    roce_say(out, it->cause->counted.event == ROCE_NIC_DISCARDS
                      ? ": packets came while its buffer was full."
                      : ": packets were damaged on the last link.");
    if (gaps)
        roce_say(out, " RDMA met %s there.", roce_nic_amount_text(ROCE_NIC_GAPS, gaps).text);
}

static void say_flaps(struct roce_sentence *out, const struct subject *it)
{
    roce_say(out, "The link of %s went down %s in ", it->name.text,
             roce_plural(it->cause->evidence.events, "time").text);
    say_interval(out, it);
    roce_say(out, ".");
}

static void say_outsider(struct roce_sentence *out, const struct subject *it)
{
    say_count(out, it);
    roce_say(out,
             ", and no CNP. Its packets are lost on the way to %s, where %s lost none and got "
             "CNPs. So they seem to wait in another queue, which drops and does not mark.",
             roce_nic_name(it->cause->counted.other).text,
             roce_plural(it->cause->counted.adapters, "other sender").text);
}

static void say_incast(struct roce_sentence *out, const struct subject *it)
{
    roce_say(out, "%s sent %s in ", it->name.text, it->amount.text);
    say_interval(out, it);
    roce_say(out, ", and other hosts sent hardly any. %s got them",
             roce_plural(it->cause->counted.adapters, "sender").text);
    if (it->cause->senders.total) {
        roce_say(out, " (");
        roce_say_hosts(out, &it->cause->senders);
        roce_say(out, ")");
    }
    roce_say(out, ", so they share a queue in front of it.");
}

static void say_paused(struct roce_sentence *out, const struct subject *it)
{
    roce_say(out, "By its own counters, %s was paused for %s of ", it->name.text,
             roce_duration_text(it->nic->counts[ROCE_NIC_PAUSED_NS]).text);
    say_interval(out, it);
    roce_say(out, ". No host among the dumps is the origin.");
}

#define FOLLOW_PAUSES                                                                              \
    "Follow the switches' PFC counters to the port that receives pauses and sends none, or add "   \
    "the "                                                                                         \
    "dumps of the hosts that it sends to."
#define PLACE_LOSS "Read the FCS and discard counters of the switch ports on the way."
#define CNPS_ARE_USUAL                                                                             \
    "That is how a busy fabric works. If the job is slow, add the dumps of its other hosts."

/* A row without a writer is told by its counts and its meaning. */
static const struct row {
    enum roce_cause_kind kind;
    enum roce_nic_event event;
    const char *title;
    writer *say;
    const char *meaning;
    const char *advice; /* NULL for that of its kind */
} rows[] = {
    {ROCE_CAUSE_PFC_STORM, ROCE_NIC_PAUSING_NS, .say = say_pausing},
    {ROCE_CAUSE_PFC_STORM, ROCE_NIC_STALLS, .say = say_stalls},
    {ROCE_CAUSE_SLOW_RECEIVER, ROCE_NIC_PAUSING_NS, .say = say_pausing},
    {ROCE_CAUSE_SLOW_RECEIVER, ROCE_NIC_PAUSES_SENT, .say = say_pause_frames},
    {ROCE_CAUSE_CNP_IGNORED, ROCE_NIC_CNPS_IGNORED, .say = say_deafness},
    {ROCE_CAUSE_LOSSY_LINK, ROCE_NIC_FCS_ERRORS, "Damaged frames", say_link_errors,
     .advice =
         "Clean or replace the cable and the transceivers of its link, and check that both ends "
         "use the same FEC (ethtool --show-fec IF)."},
    {ROCE_CAUSE_LOSSY_LINK, ROCE_NIC_DISCARDS, "The adapter drops packets", say_link_errors,
     .advice =
         "Turn PFC on for this class at the adapter and its switch port. If it is on, give the "
         "adapter's buffer more headroom, and check its PCIe speed and width (LnkSta in lspci "
         "-vv)."},
    {ROCE_CAUSE_DEAD_LINK, ROCE_NIC_LINK_DOWNS, "A link went down", say_flaps,
     .advice = "Find the moments in its dmesg and the switch's log. If nobody took the link down, "
               "reseat or replace its cable and transceivers."},
    {ROCE_CAUSE_QOS_MISMATCH, ROCE_NIC_EVENT_COUNT, .say = say_outsider,
     .advice =
         "Compare its traffic class with the other senders': NCCL_IB_TC, UCX_IB_TRAFFIC_CLASS, "
         "cma_roce_tos for RDMA CM, and whether the adapter and its switch port trust DSCP."},
    {ROCE_CAUSE_INCAST, ROCE_NIC_CNPS_SENT, .say = say_incast,
     .advice =
         "Check that its link came up at full speed. If so, no part is faulty: spread the data "
         "over more receivers, or let fewer send at once."},
    {ROCE_CAUSE_LOSSY_LINK, ROCE_NIC_EVENT_COUNT, "Packets are lost or overtaken",
     .meaning = "The counters do not say where", .advice = PLACE_LOSS},
    {ROCE_CAUSE_FINDING, ROCE_NIC_RETRIES_EXCEEDED, "Connections ran out of retries",
     .meaning = "Each is a status 12. The counters do not say which peer failed to answer",
     .advice =
         "Look at the peers that the job's log names, not at the hosts that log the error: are "
         "they up, and does their dmesg mention the adapter? Then check the paths and their MTU."},
    {ROCE_CAUSE_FINDING, ROCE_NIC_RNR_EXCEEDED, "Connections ran out of RNR retries",
     .meaning = "Each is a status 13: the peer had no receive posted",
     .advice = "Post receives before the peer sends, or raise rnr_retry; 7 retries for ever."},
    {ROCE_CAUSE_FINDING, ROCE_NIC_FATAL_NAKS, "Requests were refused",
     .meaning = "A peer found a key, an address or a request invalid, which ends the connection",
     .advice =
         "The application's log has the work completion status. Check the R_Key, the bounds and "
         "the access rights of the peer's memory."},
    {ROCE_CAUSE_FINDING, ROCE_NIC_BAD_ICRC, "Packets with a bad ICRC",
     .meaning = "Something on the way changed them, and gave them a good FCS",
     .advice =
         "Look for a switch with faulty memory, or a device that rewrites headers, on the paths "
         "to that host."},
    {ROCE_CAUSE_FINDING, ROCE_NIC_RNR_SENT, "Receiver not ready",
     .meaning = "Messages came while no receive was posted, and their senders had to wait",
     .advice = "Have the application there post more receives, and sooner."},
    {ROCE_CAUSE_FINDING, ROCE_NIC_RNR_RECEIVED, "Receiver not ready",
     .meaning = "A peer had no receive posted",
     .advice =
         "Have the receiving application post more receives, and sooner. The peers' dumps would "
         "show which it is."},
    {ROCE_CAUSE_FINDING, ROCE_NIC_TIMEOUTS, "Timeouts",
     .meaning = "Requests or their acknowledgements were lost or held up", .advice = PLACE_LOSS},
    {ROCE_CAUSE_FINDING, ROCE_NIC_RESEND_ROUNDS, "Resends",
     .meaning = "Requests or their acknowledgements were lost or held up", .advice = PLACE_LOSS},
    {ROCE_CAUSE_FINDING, ROCE_NIC_PAUSED_NS, "Paused by the switch", say_paused,
     .advice = FOLLOW_PAUSES},
    {ROCE_CAUSE_FINDING, ROCE_NIC_CNPS_RECEIVED, "Congestion",
     .meaning = "Senders are told to slow down", .advice = CNPS_ARE_USUAL},
    {ROCE_CAUSE_FINDING, ROCE_NIC_EVENT_COUNT, "Congestion",
     .meaning = "Packets queue on their way there", .advice = CNPS_ARE_USUAL},
};

/* ROCE_NIC_EVENT_COUNT stands for any event, and the last row for any cause. */
static const struct row *row_of(const struct roce_cause *cause)
{
    const struct row *row = rows;

    while (row < rows + ROCE_COUNT(rows) - 1 &&
           (row->kind != cause->kind ||
            (row->event != cause->counted.event && row->event != ROCE_NIC_EVENT_COUNT)))
        row++;
    return row;
}

static struct subject subject_of(const struct roce_cause *cause)
{
    const struct roce_cause_counts *counted = &cause->counted;
    const struct roce_nic *nic = counted->nic->nic;

    return (struct subject){
        cause, nic, roce_nic_name(counted->nic),
        roce_nic_amount_text(counted->event, roce_nic_count(nic, counted->event))};
}

const char *roce_counted_title(const struct roce_cause *cause)
{
    return row_of(cause)->title;
}

static void say_symptom(struct roce_sentence *out, const struct subject *it, const char *meaning)
{
    const struct roce_cause_counts *counted = &it->cause->counted;

    if (counted->adapters > 1)
        roce_say(out, "%u adapters counted %s between their dumps; none had more than %s, with %s",
                 counted->adapters,
                 roce_nic_amount_text(counted->event, it->cause->evidence.events).text,
                 it->name.text, roce_count_text(roce_nic_count(it->nic, counted->event)).text);
    else
        say_count(out, it);
    roce_say(out, ". %s.", meaning);
}

struct roce_sentence roce_counted_summary(const struct roce_cause *cause)
{
    const struct subject subject = subject_of(cause);
    const struct row *row = row_of(cause);
    struct roce_sentence sentence = {""};

    if (row->say)
        row->say(&sentence, &subject);
    else
        say_symptom(&sentence, &subject, row->meaning);
    if (cause->counted.nic->coverage == ROCE_COVERAGE_APART)
        roce_say(&sentence, " The capture is of another time.");
    if (subject.nic->was_reset)
        roce_say(&sentence, " Its counters were reset in between.");
    return sentence;
}

const char *roce_counted_advice(const struct roce_cause *cause)
{
    const bool is_of_link =
        cause->counted.event >= ROCE_NIC_FCS_ERRORS && cause->kind == ROCE_CAUSE_LOSSY_LINK;

    /* Where the packets show the cause, only a link's errors say more of what to do. */
    return cause->counted.is_basis || is_of_link ? row_of(cause)->advice : NULL;
}

void roce_say_witness(struct roce_sentence *out, const struct roce_cause *cause)
{
    roce_say(out, " Its adapter counted %s.", subject_of(cause).amount.text);
}
