/* Advice that depends on the case at hand. None suggests what the capture rules out. */
#include "dissector/cm.h"
#include "dissector/opcode.h"
#include "dissector/pause.h"
#include "engine/thresholds.h"
#include "engine/units.h"
#include "wording/sentences.h"

#define MOST_RETRIES        7
#define SHORTEST_RNR_NS     (10 * MICROSECONDS)
#define LONGEST_RNR_NS      (655360 * MICROSECONDS)
#define LARGEST_MTU         4096
#define PING_BEYOND_PAYLOAD 32 /* a WRITE's headers after the IP header, less ICMP's */
#define REJECT_NO_LISTENER  8
#define REJECT_BY_CONSUMER  28

#define CLASS_SETTINGS                                                                             \
    "in its application (NCCL_IB_TC, UCX_IB_TRAFFIC_CLASS) or for RDMA-CM (cma_roce_tos)"

static bool is_over_udp(const struct roce_occurrence *occurrence)
{
    return occurrence->traffic.source_port != ROCE_UNKNOWN;
}

static void advise_on_size(struct roce_sentence *out, const struct roce_retry_facts *facts)
{
    if (facts->payload > SAFE_PAYLOAD && facts->payload > facts->largest_delivered)
        roce_say(
            out,
            " No packet of this size (%u bytes) was seen to get through, so check the MTU too.",
            facts->payload);
}

void roce_advise_never_answered(struct roce_sentence *out, const struct roce_occurrence *occurrence)
{
    const struct roce_retry_facts *facts = &occurrence->facts.retry;

    if (facts->live_siblings || facts->set_up_by_cm)
        roce_say(out,
                 "The hosts reach each other, as %s, so the fault is this QP's own. Check that the "
                 "other QP was ready to receive, with this one's number, GID and first PSN, and "
                 "that this QP's traffic class%s gets through.",
                 facts->live_siblings ? "their other QPs show" : "the CM exchange shows",
                 is_over_udp(occurrence) ? " and ECMP path" : "");
    else if (facts->infiniband)
        roce_say(out,
                 "This QP never had a working path. Check its destination LID and P_Key, that "
                 "both ports are active (ibstat), and that the other QP exists and was ready to "
                 "receive.");
    else
        roce_say(out,
                 "This QP never had a working path. Check that both ends use a GID of the same "
                 "RoCE version and network (show_gids; from NCCL 2.21 on, leave NCCL_IB_GID_INDEX "
                 "unset), that routes and ACLs let %s through both ways, and that the other QP "
                 "exists and was ready to receive.",
                 is_over_udp(occurrence) ? "UDP port 4791" : "the packets");
    if (!facts->infiniband)
        advise_on_size(out, facts);
}

void roce_advise_mtu(struct roce_sentence *out, const struct roce_occurrence *occurrence)
{
    uint32_t payload = occurrence->facts.retry.payload;

    roce_say(
        out,
        "A link on the path has a smaller MTU than the QP uses (active_mtu in ibv_devinfo). Raise "
        "the MTU of every switch port and tunnel to the QP's MTU plus 100 bytes, or lower the "
        "hosts'. ping -M do -s %u between the hosts is about as large as what fails.",
        (payload ? (payload + 3) / 4 * 4 : LARGEST_MTU) + PING_BEYOND_PAYLOAD);
}

void roce_advise_path_lost(struct roce_sentence *out, const struct roce_occurrence *occurrence)
{
    const struct roce_retry_facts *facts = &occurrence->facts.retry;

    if (facts->live_siblings)
        roce_say(out,
                 "The peer is not dead, so look at what only this QP has: its traffic class, %sand "
                 "the QP at the other end, which may have failed or been destroyed. Search the "
                 "switches' logs for discards%s.",
                 is_over_udp(occurrence) ? "the ECMP path of its source port, " : "",
                 facts->infiniband ? " or a link flap" : ", a link flap or a PFC watchdog");
    else
        roce_say(out,
                 "First check whether the responding process or host died at this moment, as "
                 "that looks the same. Then search the switches' logs for a link flap%s.",
                 facts->infiniband ? " or a route change" : ", a route change or a PFC watchdog");
    /* Nobody would call an outage short that outlasts NCCL's own default. */
    if (facts->ending == ROCE_RETRY_GAVE_UP && !facts->live_siblings &&
        facts->longest_ns < LONGEST_USUAL_TIMEOUT_NS)
        roce_say(out, " A longer timeout on the QP (NCCL_IB_TIMEOUT) rides out short outages%s.",
                 facts->timeouts < MOST_RETRIES && !facts->backs_off && !facts->has_most_retries
                     ? ", and so does a retry_cnt of 7 if it is lower"
                     : "");
}

void roce_advise_acks_lost(struct roce_sentence *out, const struct roce_occurrence *occurrence)
{
    const struct roce_retry_facts *facts = &occurrence->facts.retry;

    roce_say(out,
             "The way out works and the way back does not. Check %s from the capture point back "
             "to the requester",
             facts->live_siblings ? "the path and traffic class of this QP's answers"
                                  : "the route, ACLs and the answers' traffic class");
    if (!facts->answered_psns && !facts->set_up_by_cm)
        roce_say(out,
                 ", and that the responder's QP has the requester's right address and QP number");
    roce_say(out, ".");
}

void roce_advise_dropped_for_icrc(struct roce_sentence *out,
                                  const struct roce_occurrence *occurrence)
{
    const struct roce_retry_facts *facts = &occurrence->facts.retry;

    roce_say(out,
             "An adapter drops a packet with a bad ICRC in silence, which looks like a dead path. "
             "Mend the %s ICRC first; the bad-icrc finding has the right value.",
             facts->answers_damaged ? "responder's" : "requester's");
    if (facts->icrc_in_doubt)
        roce_say(out, " If the receiver's counter stays still, only the captured copies were "
                      "changed, and the path is at fault after all.");
}

void roce_advise_invalid_request(struct roce_sentence *out,
                                 const struct roce_occurrence *occurrence)
{
    static const char *const checks[] = {
        [ROCE_VERB_SEND] = "the SEND fits its receive buffer",
        [ROCE_VERB_WRITE] = "the responder's QP allows WRITEs (qp_access_flags)",
        [ROCE_VERB_READ] = "the responder's QP allows READs, and this many at once "
                           "(qp_access_flags, max_dest_rd_atomic)",
        [ROCE_VERB_ATOMIC] = "the address is a multiple of 8, that the responder's QP allows "
                             "atomics (qp_access_flags, max_dest_rd_atomic)",
        [ROCE_VERB_NONE] = "the responder's QP allows the operation (qp_access_flags, "
                           "max_dest_rd_atomic), that a SEND fits its receive buffer",
    };
    const struct roce_nak_facts *facts = &occurrence->facts.nak;

    roce_say(out,
             "This is the applications' doing, not the network's. Check that %s, and that both QPs "
             "have the same path_mtu.",
             checks[facts->known ? roce_opcodes[facts->opcode].verb : ROCE_VERB_NONE]);
}

void roce_advise_rejection(struct roce_sentence *out, const struct roce_occurrence *occurrence)
{
    const struct roce_setup_facts *facts = &occurrence->facts.setup;

    roce_say(out, "The network delivered the request, and the other side said no. ");
    if (facts->by_mpa || facts->reason == REJECT_BY_CONSUMER)
        roce_say(out, "The application itself refused: read its log.");
    else if (facts->reason == REJECT_NO_LISTENER)
        roce_say(out, "Start the service or correct the port (rdma resource show cm_id lists the "
                      "listeners).");
    else
        roce_say(out, "Compare what was asked for (dump -v) with the reason, check that the "
                      "service listens, and read that host's log.");
}

void roce_advise_cm_retry(struct roce_sentence *out, const struct roce_occurrence *occurrence)
{
    const struct roce_setup_facts *facts = &occurrence->facts.setup;

    roce_say(out, "Each lost or unanswered CM message delays the connection by seconds. Look for "
                  "discards in the class that CM uses, often DSCP 0");
    if (!facts->replied && facts->message != ROCE_CM_REP)
        roce_say(out,
                 ", and check that the server is up and accepts promptly (its listen backlog)");
    roce_say(out, ".");
}

static void advise_on_rnr_timer(struct roce_sentence *out, const struct roce_occurrence *occurrence)
{
    const struct roce_rnr_facts *facts = &occurrence->facts.rnr;

    if (facts->timer_ns <= SHORTEST_RNR_NS)
        roce_say(out, " The receiver's min_rnr_timer is at its minimum and cannot go lower; a "
                      "higher one would spare the link these resends.");
    else if (facts->timer_ns == LONGEST_RNR_NS)
        roce_say(out, " The receiver's min_rnr_timer is 0, which is the longest wait and Linux's "
                      "default with CM; 12 is 640 us.");
    /* It would not help a sender that is refused again and again, or waits far longer anyway. */
    else if (occurrence->cost.packets == 1 && facts->waited_ns < QUIET_INTERVALS * facts->timer_ns)
        roce_say(out, " A lower min_rnr_timer on the receiver's QP shortens each wait.");
}

static void advise_on_rnr_retries(struct roce_sentence *out, const struct roce_rnr_facts *facts)
{
    roce_say(out, " To wait for a slow receiver instead of failing, ");
    if (facts->allowed == ROCE_UNKNOWN)
        roce_say(out, "the sender's QP needs an rnr_retry of 7, which is unlimited. With RDMA-CM "
                      "it is the receiver that sets this (rnr_retry_count).");
    else
        roce_say(out,
                 "change the receiver, whose value the sender obeys: give %s an rnr_retry_count of "
                 "7, which is unlimited.",
                 facts->by_server ? "rdma_accept" : "rdma_connect");
}

void roce_advise_rnr(struct roce_sentence *out, const struct roce_occurrence *occurrence)
{
    const struct roce_rnr_facts *facts = &occurrence->facts.rnr;
    bool recovered = occurrence->kind == ROCE_FINDING_RNR_RECOVERED;

    roce_say(out, "The network is not at fault: ");
    if (facts->needs_no_receive)
        roce_say(out, "with on-demand paging, the receiver's adapter holds a request off while it "
                      "fetches a page. Prefetch the range there (ibv_advise_mr), or register it "
                      "pinned, without IBV_ACCESS_ON_DEMAND.");
    else if (recovered)
        roce_say(out, "the receiving application had no receive posted. Have it post more "
                      "receives, and sooner, or deepen its shared receive queue.");
    else
        roce_say(out, "the receiving application had no receive posted. Check whether it is hung, "
                      "and have it post receives before the peer may send.");

    if (recovered)
        advise_on_rnr_timer(out, occurrence);
    else if (occurrence->kind == ROCE_FINDING_RNR_EXHAUSTED)
        advise_on_rnr_retries(out, facts);
    else if (facts->allowed == MOST_RETRIES || occurrence->cost.packets > MOST_RETRIES)
        roce_say(out, " The sender's RNR retries are unlimited, so it waits for ever.");
    else
        roce_say(out, " If the sender's RNR retries run out, it fails with status 13, "
                      "IBV_WC_RNR_RETRY_EXC_ERR.");
}

static void advise_on_discards(struct roce_sentence *out, const struct roce_resend_facts *facts)
{
    if (facts->infiniband) {
        roce_say(out, "look for discards and symbol errors on the ports (perfquery).");
        return;
    }
    roce_say(out, "look for discards and FCS errors on the switch ports");
    if (facts->flow_controlled)
        roce_say(out, ". This priority is paused on the captured link, so check that every hop "
                      "sends and obeys pauses for it, with enough headroom for its cable.");
    else
        roce_say(out, ", and check that PFC is on for this priority at every hop (mlnx_qos -i IF "
                      "on a host).");
}

static bool advise_on_damage(struct roce_sentence *out, const struct roce_resend_facts *facts)
{
    if (facts->copy == ROCE_COPY_DAMAGED)
        roce_say(
            out,
            "The packet was damaged, not discarded for lack of room: follow the bad-icrc finding.");
    return facts->copy == ROCE_COPY_DAMAGED;
}

void roce_advise_loss(struct roce_sentence *out, const struct roce_occurrence *occurrence)
{
    const struct roce_resend_facts *facts = &occurrence->facts.resend;

    if (advise_on_damage(out, facts))
        return;
    if (facts->amid_trimming)
        roce_say(out, "A switch that was short of buffer trimmed packets in this capture, and on "
                      "RC each leaves such a gap: look for incast, or turn trimming off for this "
                      "class. For other losses, ");
    else if (occurrence->kind == ROCE_FINDING_LOSS_BEFORE_TAP)
        roce_say(out, "Between the packets' sender and the capture point, ");
    else if (occurrence->kind == ROCE_FINDING_LOSS_AFTER_TAP)
        roce_say(out, "Between the capture point and the packets' receiver, ");
    else
        roce_say(out, "Along the whole path, ");
    advise_on_discards(out, facts);
    if (occurrence->kind == ROCE_FINDING_LOSS_AFTER_TAP && !facts->infiniband)
        roce_say(out,
                 " The receiving adapter may drop them itself (rx_discards_phy in ethtool -S).");
}

void roce_advise_timeout(struct roce_sentence *out, const struct roce_occurrence *occurrence)
{
    const struct roce_resend_facts *facts = &occurrence->facts.resend;

    if (advise_on_damage(out, facts))
        return;
    roce_say(out,
             "A burst's last packet, an ACK or a NAK was lost or held up, and only the timer could "
             "recover. %s, ",
             facts->copy == ROCE_COPY_ANSWERED ? "From the capture point back to the requester"
                                               : "In both directions");
    advise_on_discards(out, facts);
    if (facts->adaptive)
        roce_say(out, " Such waits point to adaptive retransmission, where the adapter "
                      "chooses them itself; the QP's timeout only limits them.");
    else
        roce_say(out, " The QP's timeout (NCCL_IB_TIMEOUT) sets what each one costs, unless the "
                      "adapter has adaptive retransmission on.");
}

void roce_advise_reordering(struct roce_sentence *out, const struct roce_occurrence *occurrence)
{
    const struct roce_resend_facts *facts = &occurrence->facts.resend;

    roce_say(
        out,
        "Look for per-packet load balancing, adaptive routing or a route change on the path. ");
    if (facts->drew_nak)
        roce_say(out,
                 "This receiver takes packets only in order, so each late one costs a window of "
                 "resends: hash by flow, or turn out-of-order placement on at both adapters.");
    else if (facts->lateness.unreliable)
        roce_say(out, "On UC, a receiver discards a message whose packets come out of order.");
    else if (facts->lateness.by_message)
        roce_say(out, "It cost no resend, but is not harmless to a program that polls memory: with "
                      "out-of-order placement, a flag can land before the data that it announces. "
                      "Wait for a completion instead (WRITE with immediate, or SEND), or keep this "
                      "QP's packets in order.");
    else
        roce_say(out, "It cost no resend here. A receiver without out-of-order placement would ask "
                      "for a window of packets again.");
}

void roce_advise_unexplained_resend(struct roce_sentence *out,
                                    const struct roce_occurrence *occurrence)
{
    const struct roce_resend_facts *facts = &occurrence->facts.resend;

    roce_say(out, "The requester did resend, but the capture does not show why. ");
    if (facts->naks_cut || facts->bad_clock)
        roce_say(out, "Capture again, as the %s finding says.",
                 facts->naks_cut ? "short-snaplen" : "capture-clock");
    else
        roce_say(out,
                 "Capture %swithout drops. If this fabric's ACK timeouts are shorter than this "
                 "wait, lower --min-timeout.",
                 facts->answers_unseen ? "both directions, " : "");
}

void roce_advise_missed_packets(struct roce_sentence *out, const struct roce_occurrence *occurrence)
{
    bool cut = occurrence->facts.share.cut;
    const char *headers = cut ? "" : "capture headers only (-s 128), ";

    roce_say(out, "Counts here are too low");
    if (occurrence->kind == ROCE_FINDING_MIRROR_DROPS)
        roce_say(out,
                 ". Check the ERSPAN session's rate limit and the path from the switch to the "
                 "capturing host%s.",
                 cut ? "" : ", and have the switch truncate its copies");
    else if (occurrence->kind == ROCE_FINDING_CAPTURE_DROPS)
        roce_say(out,
                 ". Enlarge the capture buffer and the adapter's ring (ethtool -G), %sor filter "
                 "for fewer hosts.",
                 headers);
    else
        roce_say(out,
                 ", and a real loss may be placed on the wrong side. Give the mirror port more "
                 "speed than both directions together, %sand enlarge the capture buffer. With "
                 "several paths, the packets may have taken another.",
                 headers);
}

void roce_advise_sequence_gap(struct roce_sentence *out, const struct roce_occurrence *occurrence)
{
    bool reliable = occurrence->facts.gap.reliable;

    roce_say(out,
             "Either the network or the capture lost these%s. Check the switches' discard counters "
             "and the mirror port's, or capture at a second point and compare.",
             reliable
                 ? ""
                 : "; on UC, a real loss discards the whole message, and nothing sends it again");
}

void roce_advise_psn_reused(struct roce_sentence *out, const struct roce_occurrence *occurrence)
{
    roce_say(out, "Check the requester's PSN arithmetic. ");
    if (roce_opcodes[occurrence->facts.violation.previous_opcode].verb == ROCE_VERB_READ)
        roce_say(out, "A READ takes one PSN for each response: its length over the path MTU, "
                      "rounded up. Both QPs must have the same path_mtu.");
    else
        roce_say(
            out,
            "Each new packet takes the next PSN, and a resend must repeat its original exactly.");
}

void roce_advise_storm(struct roce_sentence *out, const struct roce_occurrence *occurrence)
{
    roce_say(out,
             "The pausing device has stopped taking packets, and the stall spreads upstream. %s On "
             "a host, look for a hung driver or a PCIe fault, and turn on storm prevention "
             "(ethtool --set-tunable IF pfc-prevention-tout). On a switch, follow the pauses to "
             "the next hop, and turn on its PFC watchdog.",
             occurrence->facts.pause.mac
                 ? "Find the MAC address in the switch's tables, or among its own ports'."
                 : "It gives no MAC address, as some switches do: it is at one end of the captured "
                   "link.");
}

void roce_advise_pfc_ignored(struct roce_sentence *out, const struct roce_occurrence *occurrence)
{
    roce_say(out, "The link is not lossless. On the side that keeps sending, ");
    if (occurrence->facts.pause.priority == ROCE_PRIORITY_ALL)
        roce_say(out, "check that 802.3x pause is on; PFC turns it off. Have both ends use PFC, or "
                      "both 802.3x (ethtool -A IF rx on).");
    else
        roce_say(out,
                 "turn PFC on for this priority and check that it trusts the same field, DSCP "
                 "or PCP (mlnx_qos -i IF). If this fabric maps DSCP otherwise than DSCP / 8, say "
                 "so with --dscp-priority.");
}

void roce_advise_link_partners(struct roce_sentence *out, const struct roce_occurrence *occurrence)
{
    static const char *const reasons[] = {
        [ROCE_TOPIC_PFC] = "PFC works only for priorities that both ends have turned on. Configure",
        [ROCE_TOPIC_ROCE] =
            "RoCE may travel on a priority that the other end does not protect. Configure",
        [ROCE_TOPIC_ETS] =
            "Each end's ETS governs only what it sends, so this may be meant. If not, configure",
    };

    roce_say(out,
             "%s both alike, or make the host willing to take the switch's settings (mlnx_qos "
             "-i IF --dcbx, or lldptool).",
             reasons[occurrence->facts.dcbx.topic]);
}

void roce_advise_congestion(struct roce_sentence *out, const struct roce_occurrence *occurrence)
{
    const struct roce_congestion_facts *facts = &occurrence->facts.congestion;
    bool slowed = facts->rate_after_cnp > 0 && facts->rate_after_cnp < facts->rate_before_cnp;

    roce_say(out,
             "A switch queue on the path is filling%s. If throughput suffers, look for incast or "
             "an ECMP collision towards the receiver, and at the switch's ECN thresholds.",
             facts->cnps ? ", and congestion control is at work" : "");
    if (facts->cnps && !slowed)
        roce_say(out, " If the rate does not fall, check that the sender reacts to CNPs (with "
                      "NVIDIA's own driver, /sys/class/net/IF/ecn/roce_rp/enable).");
}

void roce_advise_qos_peers(struct roce_sentence *out, const struct roce_occurrence *occurrence)
{
    const struct roce_class_facts *facts = &occurrence->facts.qos_class;

    if (facts->value)
        roce_say(out, "This may be on purpose. If not, set the QP's traffic class ");
    else if (facts->field == ROCE_QOS_ECT)
        roce_say(out, "A switch cannot mark this QP's packets, and may drop them instead. Set the "
                      "ECN bits of its traffic class ");
    else
        roce_say(
            out,
            "A QP in the default class usually gets neither PFC nor ECN. Set its traffic class ");
    roce_say(out, CLASS_SETTINGS);
    if (facts->field == ROCE_QOS_DSCP)
        roce_say(out, "; %u is DSCP %u with ECN", facts->others_value * 4U + 2,
                 facts->others_value);
    roce_say(out, ". Also check that no switch rewrites it.");
}

void roce_advise_lossy_class(struct roce_sentence *out, const struct roce_occurrence *occurrence)
{
    const struct roce_lossy_class_facts *facts = &occurrence->facts.lossy_class;

    roce_say(out, "The class is the cause: the fabric does not keep %s lossless. ",
             roce_class_text(facts->field, facts->value).text);
    /* The default class is no refuge, and a class that is paused has PFC on already. */
    if (facts->others_value && !facts->paused) {
        roce_say(out, "Move each of these QPs to %s, " CLASS_SETTINGS,
                 roce_class_text(facts->field, facts->others_value).text);
        if (facts->field == ROCE_QOS_DSCP)
            roce_say(out, ", where that is traffic class %u with ECN",
                     facts->others_value * 4U + 2);
        roce_say(out, ". Or turn PFC on for their class at every hop.");
    } else {
        roce_say(out, "Check that every hop %s it, with enough headroom.",
                 facts->paused ? "beyond the captured link also pauses" : "has PFC on for");
    }
}

void roce_advise_nvme_unanswered(struct roce_sentence *out,
                                 const struct roce_occurrence *occurrence)
{
    enum roce_meanwhile meanwhile = occurrence->facts.nvme.meanwhile;

    if (meanwhile == ROCE_MEANWHILE_CAPTURE_GAP)
        roce_say(out, "The command may have completed unseen: see whether the host's log has a "
                      "timeout for it.");
    else if (meanwhile != ROCE_MEANWHILE_NOTHING)
        roce_say(out, "Deal with the connection's own finding first: the target may never have had "
                      "these commands, or the host their completions.");
    else
        roce_say(out, "The command reached the target's adapter and the target sat on it: read the "
                      "target's log, and check its backing device (iostat -x, nvme smart-log) and "
                      "whether its threads are starved of CPU.");
}
