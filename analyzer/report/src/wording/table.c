/* The words for each kind of finding. */
#include "wording/table.h"

#define RETRY_COUNTERS "req_transport_retries_exceeded and local_ack_timeout_err at the requester"
#define LOSS_COUNTERS                                                                              \
    "packet_seq_err at the requester and out_of_sequence at the responder; for READ responses, "   \
    "implied_nak_seq_err"
#define NO_BUFFER_COUNTER "out_of_buffer at the receiver, if it lacked a receive"
#define RNR_COUNTERS      "rnr_nak_retry_err at the sender; " NO_BUFFER_COUNTER
#define ICRC_COUNTERS     "rx_icrc_encapsulated at the receiver"
#define PAUSE_COUNTERS                                                                             \
    "tx_prioN_pause_duration at the pause's sender and rx_prioN_pause_duration opposite (ethtool " \
    "-S)"
#define RULE_COUNTERS "req_remote_invalid_request at the requester, if the responder objects"

const struct wording roce_wordings[ROCE_FINDING_KIND_COUNT] = {
#include "strict.def"
    [ROCE_FINDING_NEVER_ANSWERED] =
        {
            .title = "Retries ran out: never answered",
            .sentence = roce_say_retries,
            .summary = {.things = "requesters that were never answered", .quotes_worst = true},
            .advise = roce_advise_never_answered,
            .counters = RETRY_COUNTERS,
        },
    [ROCE_FINDING_MTU_BLACK_HOLE] =
        {
            .title = "Retries ran out: large packets are dropped",
            .sentence = roce_say_retries,
            .summary = {.things = "requesters stuck on a large packet", .quotes_worst = true},
            .advise = roce_advise_mtu,
            .counters = RETRY_COUNTERS,
        },
    [ROCE_FINDING_PATH_LOST] =
        {
            .title = "Retries ran out: the path or the peer went away",
            .sentence = roce_say_retries,
            .summary = {.things = "requesters that lost their path", .quotes_worst = true},
            .advise = roce_advise_path_lost,
            .counters = RETRY_COUNTERS,
        },
    [ROCE_FINDING_ACKS_LOST] =
        {
            .title = "Retries ran out: the answers do not get back",
            .sentence = roce_say_retries,
            .summary = {.things = "requesters that stopped getting their ACKs",
                        .quotes_worst = true},
            .advise = roce_advise_acks_lost,
            .counters = RETRY_COUNTERS "; duplicate_request at the responder",
        },
    [ROCE_FINDING_DROPPED_FOR_ICRC] =
        {
            .title = "Retries ran out: packets are dropped for their ICRC",
            .sentence = roce_say_retries,
            .summary = {.things = "requesters stopped by bad ICRCs", .quotes_worst = true},
            .advise = roce_advise_dropped_for_icrc,
            .counters = ICRC_COUNTERS "; " RETRY_COUNTERS,
        },
    [ROCE_FINDING_INCOMPLETE_RESEND] =
        {
            .title = "The requester did not resend everything",
            .sentence = roce_say_incomplete_resend,
            .summary = {.things = "incomplete resends",
                        .packets = "PSNs never sent again",
                        .quotes_worst = true},
            .advice = "The requester's adapter or driver is at fault, not the network or the "
                      "responder. After a NAK the responder discards all that follows, so the "
                      "requester must send all of it again, and its ACK timer must run while any "
                      "is unanswered. Those messages never complete: reconnect, and take these "
                      "frames to the requester's vendor.",
        },
    [ROCE_FINDING_INVALID_REQUEST] =
        {
            .title = "The responder refused an invalid request",
            .sentence = roce_say_fatal_nak,
            .summary = {.things = "requests refused as invalid", .quotes_worst = true},
            .advise = roce_advise_invalid_request,
            .counters = "req_remote_invalid_request at the requester; resp_local_length_error at "
                        "the responder for a SEND that is too long",
        },
    [ROCE_FINDING_REMOTE_ACCESS] =
        {
            .title = "The responder refused access to its memory",
            .sentence = roce_say_fatal_nak,
            .summary = {.things = "remote access errors", .quotes_worst = true},
            .advice = "This is the applications' doing, not the network's. Compare the rkey, "
                      "address and length with what the responder registered (ibv_reg_mr): the "
                      "region must still exist, cover the whole range and have the "
                      "IBV_ACCESS_REMOTE flag for this operation.",
            .counters = "req_remote_access_errors at the requester and resp_remote_access_errors "
                        "at the responder",
        },
    [ROCE_FINDING_REMOTE_OPERATION] =
        {
            .title = "The responder could not carry out a request",
            .sentence = roce_say_fatal_nak,
            .summary = {.things = "remote operational errors", .quotes_worst = true},
            .advice = "The fault is on the responding host, not in the network. Read its kernel "
                      "log and its application's completions, and check that the receive buffer is "
                      "long enough for the message and has a valid lkey.",
            .counters = "req_cqe_error at the requester",
        },
    [ROCE_FINDING_RNR_EXHAUSTED] =
        {
            .title = "RNR retries ran out",
            .sentence = roce_say_rnr_exhausted,
            .summary = {.things = "senders that ran out of RNR retries", .quotes_worst = true},
            .advise = roce_advise_rnr,
            .counters = "req_rnr_retries_exceeded at the sender; " NO_BUFFER_COUNTER,
        },
    [ROCE_FINDING_PFC_STORM] =
        {
            .title = "Pause storm",
            .sentence = roce_say_storm,
            .summary = {.things = "pause storms", .time = "paused", .quotes_worst = true},
            .advise = roce_advise_storm,
            .counters = PAUSE_COUNTERS,
        },
    [ROCE_FINDING_CM_REJECTED] =
        {
            .title = "Connection rejected",
            .sentence = roce_say_rejection,
            .summary = {.things = "rejected connection attempts", .quotes_worst = true},
            .advise = roce_advise_rejection,
        },
    [ROCE_FINDING_ICRC_MISCOMPUTED] =
        {
            .title = "The sender computes the ICRC wrongly",
            .sentence = roce_say_icrc,
            .summary = {.things = "miscomputed ICRCs", .quotes_worst = true},
            .advice = "A conforming receiver drops these packets in silence. The ICRC is CRC-32 "
                      "over eight 0xFF bytes and the packet from its IP header through its pad, "
                      "with traffic class, flow label, hop limit, IP and UDP checksums and BTH "
                      "byte 4 set to ones, stored least significant byte first.",
            .counters = ICRC_COUNTERS,
        },
    [ROCE_FINDING_ICRC_CORRUPTED] =
        {
            .title = "Corrupted packets",
            .sentence = roce_say_icrc,
            .summary = {.things = "corrupted packets", .quotes_worst = true},
            .advice = "The receiver drops these, so each costs a resend. Check the FCS and FEC "
                      "error counters of the links before the capture point, and their cables and "
                      "optics. If those are clean, a switch or adapter is damaging packets inside.",
            .counters = ICRC_COUNTERS,
        },
    [ROCE_FINDING_ICRC_UNEXPLAINED] =
        {
            .title = "Every ICRC is bad",
            .sentence = roce_say_icrc,
            .summary = {.things = "bad ICRCs", .quotes_worst = true},
            .advice =
                "Either the sender's ICRC is wrong, or something changed bytes that it covers: "
                "NAT, a mirror or an anonymiser that rewrites addresses, ports or the IPv4 ID. The "
                "receiver's counter tells whether the real packets are bad too.",
            .counters = ICRC_COUNTERS,
        },
    [ROCE_FINDING_OPCODE_ORDER] =
        {
            .title = "Opcodes out of order",
            .sentence = roce_say_opcode_order,
            .summary = {.things = "opcodes out of order", .quotes_worst = true},
            .advice =
                "Check the sender's segmentation. A message is one Only packet, or First, any "
                "Middles and Last of one operation, and no other request may come between them.",
            .counters = RULE_COUNTERS,
        },
    [ROCE_FINDING_PAYLOAD_SIZE] =
        {
            .title = "Payload of an illegal size",
            .sentence = roce_say_payload_size,
            .summary = {.things = "payloads of an illegal size", .quotes_worst = true},
            .advice = "Check that both QPs have the same path_mtu. First and Middle carry exactly "
                      "one MTU, Last from one byte to one MTU, and Only up to one MTU.",
            .counters = RULE_COUNTERS,
        },
    [ROCE_FINDING_RETH_LENGTH] =
        {
            .title = "Payload at odds with the RETH",
            .sentence = roce_say_reth_length,
            .summary = {.things = "packets at odds with their RETH", .quotes_worst = true},
            .advice = "Check the sender's length arithmetic. The RETH gives the length of the "
                      "whole message, without pad, and the payloads must add up to exactly that.",
            .counters = RULE_COUNTERS,
        },
    [ROCE_FINDING_PAD] =
        {
            .title = "Wrong pad count",
            .sentence = roce_say_pad,
            .summary = {.things = "wrong pad counts", .quotes_worst = true},
            .advice = "The sender must pad a message's last packet to a multiple of 4 bytes, and "
                      "give the number of pad bytes in the BTH.",
            .counters = RULE_COUNTERS,
        },
    [ROCE_FINDING_MSN] =
        {
            .title = "Wrong message sequence number",
            .sentence = roce_say_msn,
            .summary = {.things = "wrong MSNs", .quotes_worst = true},
            .advice = "Check the responder's MSN counter. It rises by one for each message "
                      "completed, not for each packet or ACK, and duplicates leave it alone.",
        },
    [ROCE_FINDING_PSN_REUSED] =
        {
            .title = "A PSN was used for two requests",
            .sentence = roce_say_psn_reused,
            .summary = {.things = "requests at a PSN that was spent", .quotes_worst = true},
            .advise = roce_advise_psn_reused,
            .counters = "duplicate_request at the responder",
        },
    [ROCE_FINDING_QOS_LOSSY_CLASS] =
        {
            .title = "Only one class loses packets",
            .sentence = roce_say_lossy_class,
            .summary = {.things = "classes that lose packets", .quotes_worst = true},
            .advise = roce_advise_lossy_class,
            .counters = "tx_prioN_packets at the sender (ethtool -S), and the switches' discards "
                        "for each queue",
        },
    [ROCE_FINDING_QOS_UNPAUSED] =
        {
            .title = "Packets are lost on a priority that is never paused",
            .sentence = roce_say_unpaused,
            .summary = {.things = "QPs that lose packets on a priority without pauses",
                        .quotes_worst = true},
            .advice = "PFC does not protect this traffic. Send it on a priority that is paused "
                      "(NCCL_IB_TC, UCX_IB_TRAFFIC_CLASS, cma_roce_tos), or turn PFC on for its "
                      "own at every hop. Check which field the ports trust (mlnx_qos -i IF); if "
                      "this fabric maps DSCP otherwise than DSCP / 8, say so with --dscp-priority.",
            .counters = "tx_prioN_packets at the sender (ethtool -S)",
        },
    [ROCE_FINDING_TIMEOUT] =
        {
            .title = "ACK timeouts",
            .sentence = roce_say_timeout,
            .summary = {.things = "ACK timeouts", .time = "of standstill"},
            .advise = roce_advise_timeout,
            .counters = "local_ack_timeout_err at the requester, or roce_adp_retrans with adaptive "
                        "retransmission",
        },
    [ROCE_FINDING_LOSS_BEFORE_TAP] =
        {
            .title = "Packet loss before the capture point",
            .sentence = roce_say_loss,
            .summary = {.things = "losses before the capture point",
                        .packets = "or more packets lost",
                        .time = "spent recovering"},
            .advise = roce_advise_loss,
            .counters = LOSS_COUNTERS,
        },
    [ROCE_FINDING_LOSS_AFTER_TAP] =
        {
            .title = "Packet loss after the capture point",
            .sentence = roce_say_loss,
            .summary = {.things = "losses after the capture point",
                        .packets = "or more packets lost",
                        .time = "spent recovering"},
            .advise = roce_advise_loss,
            .counters = LOSS_COUNTERS,
        },
    [ROCE_FINDING_LOSS_UNPLACED] =
        {
            .title = "Packet loss",
            .sentence = roce_say_loss,
            .summary = {.things = "losses that the capture cannot place",
                        .packets = "or more packets lost",
                        .time = "spent recovering"},
            .advise = roce_advise_loss,
            .counters = LOSS_COUNTERS,
        },
    [ROCE_FINDING_RNR_RECOVERED] =
        {
            .title = "The receiver was not ready",
            .sentence = roce_say_rnr,
            .summary = {.things = "waits for a receiver",
                        .packets = "RNR NAKs",
                        .time = "stalled",
                        .quotes_worst = true},
            .advise = roce_advise_rnr,
            .counters = RNR_COUNTERS,
        },
    [ROCE_FINDING_RNR_UNRESOLVED] =
        {
            .title = "The receiver is still not ready",
            .sentence = roce_say_rnr,
            .summary = {.things = "unfinished waits for a receiver",
                        .packets = "RNR NAKs",
                        .time = "stalled"},
            .advise = roce_advise_rnr,
            .counters = RNR_COUNTERS,
        },
    [ROCE_FINDING_REORDERING] =
        {
            .title = "Packets out of order",
            .sentence = roce_say_reordering,
            .summary = {.things = "late packets", .time = "spent recovering", .quotes_worst = true},
            .advise = roce_advise_reordering,
            .counters = "out_of_sequence at the responder rises with each NAK, with no discards on "
                        "any switch",
        },
    [ROCE_FINDING_PFC_IGNORED] =
        {
            .title = "Pauses are ignored",
            .sentence = roce_say_pfc_ignored,
            .summary = {.things = "packets sent during a pause", .quotes_worst = true},
            .advise = roce_advise_pfc_ignored,
            .counters = "rx_prioN_pause at the side that keeps sending (ethtool -S)",
        },
    [ROCE_FINDING_PFC_PAUSE] =
        {
            .title = "PFC pauses",
            .sentence = roce_say_pause,
            .summary = {.things = "XOFFs",
                        .time = "paused over all senders and priorities",
                        .quotes_worst = true},
            .advice =
                "The pause's sender cannot keep up, which costs bandwidth even where nothing is "
                "dropped. If it is a host, check its PCIe width and speed (lspci -vv) and "
                "NUMA placement. If it is a switch, look for incast further on, and set ECN "
                "to mark well below the PFC threshold.",
            .counters = PAUSE_COUNTERS,
        },
    [ROCE_FINDING_GLOBAL_PAUSE] =
        {
            .title = "The whole link is paused",
            .sentence = roce_say_pause,
            .summary = {.things = "802.3x pause frames",
                        .time = "paused over all senders",
                        .quotes_worst = true},
            .advice = "802.3x pause stops every priority, CNPs and TCP too. Turn it off at both "
                      "ends (ethtool -A IF rx off tx off) and use PFC on the RDMA priority alone "
                      "(mlnx_qos -i IF --pfc).",
            .counters =
                "tx_global_pause at the pause's sender and rx_global_pause opposite (ethtool -S)",
        },
    [ROCE_FINDING_ECN_WITHOUT_CNP] =
        {
            .title = "CE marks draw no CNP",
            .sentence = roce_say_ecn_without_cnp,
            .summary = {.things = "CE marks that drew no CNP"},
            .advice = "Without CNPs the sender never slows down. Turn notification on at the "
                      "receiver (with NVIDIA's own driver, /sys/class/net/IF/ecn/roce_np/enable; "
                      "else in the adapter's firmware settings). If its counter shows CNPs sent, "
                      "the mirror or a filter leaves out their class, usually DSCP 48.",
            .counters = "np_ecn_marked_roce_packets and np_cnp_sent at the receiver",
        },
    [ROCE_FINDING_CONGESTION] =
        {
            .title = "Congestion",
            .sentence = roce_say_congestion,
            .summary = {.things = "congestion signals", .quotes_worst = true},
            .advise = roce_advise_congestion,
            .counters = "np_ecn_marked_roce_packets and np_cnp_sent at the receiver; "
                        "rp_cnp_handled at the sender",
        },
    [ROCE_FINDING_QOS_PEERS] =
        {
            .title = "QPs in another class than their peers",
            .sentence = roce_say_qos_peers,
            .summary = {.things = "QPs classed unlike their peers", .quotes_worst = true},
            .advise = roce_advise_qos_peers,
            .counters = "tx_prioN_packets at the sender (ethtool -S)",
        },
    [ROCE_FINDING_QOS_DCBX] =
        {
            .title = "QPs on another priority than DCBX announces",
            .sentence = roce_say_qos_dcbx,
            .summary = {.things = "QPs on another priority than DCBX announces",
                        .quotes_worst = true},
            .advice = "This traffic is not lossless. Make the application's traffic class, the "
                      "host's map (mlnx_qos -i IF) and the switch's PFC priorities agree. If this "
                      "fabric maps DSCP otherwise than DSCP / 8, say so with --dscp-priority.",
            .counters = "tx_prioN_packets at the sender (ethtool -S)",
        },
    [ROCE_FINDING_QOS_LINK_PARTNERS] =
        {
            .title = "The two ends of a link disagree",
            .sentence = roce_say_qos_link_partners,
            .summary = {.things = "links whose ends disagree", .quotes_worst = true},
            .advise = roce_advise_link_partners,
        },
    [ROCE_FINDING_CM_RETRY] =
        {
            .title = "Connection set-up was repeated",
            .sentence = roce_say_cm_retry,
            .summary = {.things = "repeated CM messages", .time = "of delay", .quotes_worst = true},
            .advise = roce_advise_cm_retry,
            .counters =
                "cm_tx_retries and cm_rx_duplicates under /sys/class/infiniband/DEVICE/ports/1",
        },
    [ROCE_FINDING_UNEXPLAINED_RESEND] =
        {
            .title = "Resends with no visible cause",
            .sentence = roce_say_unexplained_resend,
            .summary = {.things = "resends whose cause is not in the capture"},
            .advise = roce_advise_unexplained_resend,
            .counters =
                "packet_seq_err, local_ack_timeout_err and rnr_nak_retry_err at the requester",
        },
    [ROCE_FINDING_SEQUENCE_GAP] =
        {
            .title = "Gaps that cannot be explained",
            .sentence = roce_say_sequence_gap,
            .summary = {.things = "PSNs missing with nothing to say who lost them"},
            .advise = roce_advise_sequence_gap,
            .counters = "out_of_sequence at the receiver, if the loss is real",
        },
    [ROCE_FINDING_CAPTURE_GAP] =
        {
            .title = "The capture is missing packets",
            .sentence = roce_say_capture_gap,
            .summary = {.things = "PSNs that arrived but were missed by the capture"},
            .advise = roce_advise_missed_packets,
            .counters = "out_of_sequence and packet_seq_err should not rise",
        },
    [ROCE_FINDING_CAPTURE_DROPS] =
        {
            .title = "The capturing host dropped packets",
            .sentence = roce_say_capture_drops,
            .advise = roce_advise_missed_packets,
        },
    [ROCE_FINDING_MIRROR_DROPS] =
        {
            .title = "Mirrored copies were lost on the way here",
            .sentence = roce_say_mirror_drops,
            .advise = roce_advise_missed_packets,
        },
    [ROCE_FINDING_ONE_DIRECTION] =
        {
            .title = "Only one direction was captured",
            .sentence = roce_say_one_direction,
            .summary = {.things = "connections seen in one direction only",
                        .packets = "packets whose fate is unknown"},
            .advice =
                "Mirror both receive and transmit, and give both ports of a tap. Between switches, "
                "ECMP may send the answers over another link: capture at a host's port instead.",
        },
    [ROCE_FINDING_DUPLICATES] =
        {
            .title = "Packets were captured twice",
            .sentence = roce_say_duplicates,
            .advice = "Usually the mirror copies a packet both into and out of the switch: mirror "
                      "one port, or one direction of each. If the responder counts duplicates too, "
                      "the network makes them.",
            .counters = "duplicate_request at the responder rises only if the network makes them",
        },
    [ROCE_FINDING_CLOCK_OFFSET] =
        {
            .title = "The two directions have different clocks",
            .sentence = roce_say_clock_offset,
            .advice = "Stamp both halves of the tap by one clock. 37 s is the difference between "
                      "TAI, which PTP clocks keep, and UTC. If the offset is known exactly, shift "
                      "one half by it with editcap -t.",
        },
    [ROCE_FINDING_CLOCK_ORDER] =
        {
            .title = "The capture is not in order of time",
            .sentence = roce_say_clock_order,
            .advice = "Give the original files, in any order, rather than one made with cat or "
                      "mergecap -a; or sort this one with reordercap.",
        },
    [ROCE_FINDING_CLOCK_COARSE] =
        {
            .title = "Timestamps are too coarse",
            .sentence = roce_say_clock_coarse,
            .advice = "Capture with timestamps in microseconds or finer, as tcpdump "
                      "--time-stamp-precision nano does. If the file was exported or converted, "
                      "use the original.",
        },
    [ROCE_FINDING_CLOCK_STEP] =
        {
            .title = "The capture's clock stepped",
            .sentence = roce_say_clock_step,
            .advice = "Look in the capturing host's log for NTP or PTP setting its clock. Let the "
                      "clock settle before a capture, or have it slewed rather than stepped.",
        },
    [ROCE_FINDING_CLOCK_STRAY] =
        {
            .title = "Some timestamps are wild",
            .sentence = roce_say_clock_stray,
            .advice = "An adapter that misses a hardware timestamp gives zero or an old one. If "
                      "that is frequent, capture with the host's timestamps (tcpdump -j host).",
        },
    [ROCE_FINDING_SHORT_SNAPLEN] =
        {
            .title = "Packets are cut inside their headers",
            .sentence = roce_say_short_snaplen,
            .advice =
                "Capture again with at least 128 bytes of each packet (tcpdump -s 128), and more "
                "inside a tunnel. If a switch's mirror cuts them, raise its truncation size.",
        },
    [ROCE_FINDING_SAMPLED] =
        {
            .title = "Only samples of the traffic",
            .sentence = roce_say_sampled,
            .advice = "To see resends, timeouts and latency, capture one link in full. To see "
                      "losses and pauses without that, give the adapters' counters too.",
        },
    [ROCE_FINDING_SAMPLED_NAK] =
        {
            .title = "Sequence NAKs among the samples",
            .sentence = roce_say_sampled_nak,
            .summary = {.things = "sampled sequence NAKs"},
            .advice =
                "Samples cannot show where the packets were lost. Read the discard and error "
                "counters of the ports on the path, or have the switches send drop notifications.",
            .counters = "packet_seq_err at the sender, out_of_sequence at the receiver",
        },
    [ROCE_FINDING_SAMPLED_RNR] =
        {
            .title = "RNR NAKs among the samples",
            .sentence = roce_say_sampled_nak,
            .summary = {.things = "sampled RNR NAKs"},
            .advice = "The receiver runs out of receives often enough for sampling to catch it. "
                      "Have it post more, or sooner.",
            .counters = "out_of_buffer at the receiver, rnr_nak_retry_err at the sender",
        },
    [ROCE_FINDING_DROP_FOR_BUFFER] =
        {
            .title = "A switch dropped RDMA for lack of buffer",
            .sentence = roce_say_switch_drop,
            .summary = {.things = "drops that switches reported", .quotes_worst = true},
            .advice = "Check that this DSCP maps to a priority with PFC on that switch, that the "
                      "port has headroom for its cable, and that ECN marks before the queue is "
                      "full. Switches limit their reports, so there may be more drops.",
        },
    [ROCE_FINDING_DROP_FOR_SIZE] =
        {
            .title = "A switch dropped RDMA as too big",
            .sentence = roce_say_switch_drop,
            .summary = {.things = "drops that switches reported", .quotes_worst = true},
            .advice = "Raise the MTU of that switch's port, or lower the hosts' until the QPs' "
                      "path MTU fits. Resending cannot get these packets through.",
        },
    [ROCE_FINDING_SWITCH_DROP] =
        {
            .title = "A switch dropped RDMA",
            .sentence = roce_say_switch_drop,
            .summary = {.things = "drops that switches reported", .quotes_worst = true},
            .advice = "Look at that switch's routes, ACLs and VLANs for the reason that it gives. "
                      "Switches limit their reports, so there may be more drops.",
        },
    [ROCE_FINDING_ICRC_REWRITTEN] =
        {
            .title = "The capture's copies were rewritten",
            .sentence = roce_say_icrc,
            .summary = {.things = "bad ICRCs on packets that were acknowledged",
                        .quotes_worst = true},
            .advice = "The mirror or an anonymiser changed bytes that the ICRC covers, such as the "
                      "UDP source port. The analysis holds, but real corruption cannot be seen in "
                      "this capture.",
            .counters = ICRC_COUNTERS " should not rise",
        },
    [ROCE_FINDING_LOW_ENTROPY] =
        {
            .title = "Many QPs on few source ports",
            .sentence = roce_say_low_entropy,
            .summary = {.things = "QPs on few source ports", .quotes_worst = true},
            .advice = "If there are several paths between these hosts, most go unused. Give each "
                      "QP its own flow label or UDP source port (recent Linux drivers do), or have "
                      "the switches hash on the QP number.",
        },
    [ROCE_FINDING_NVME_UNANSWERED] =
        {
            .title = "NVMe commands were left open",
            .sentence = roce_say_nvme_unanswered,
            .summary = {.things = "NVMe commands left open for long", .quotes_worst = true},
            .advise = roce_advise_nvme_unanswered,
        },
    [ROCE_FINDING_NVME_ERROR] =
        {
            .title = "NVMe commands failed",
            .sentence = roce_say_nvme_error,
            .summary = {.things = "failed NVMe commands", .quotes_worst = true},
            .advice = "The status comes from the target. Read its log, and nvme error-log and nvme "
                      "smart-log for the device. Only a data transfer, transport or path error can "
                      "be the network's doing.",
        },
    [ROCE_FINDING_STORAGE_TARGET] =
        {
            .title = "Slow storage: it is the target",
            .sentence = roce_say_slow_target,
            .summary = {.things = "slow commands", .quotes_worst = true},
            .advice =
                "Look at the target: the latency of its backing devices (iostat -x), its log, "
                "and whether its threads are starved of CPU. If this capture cannot show "
                "pause frames, also check that the pause counters of its port stand still.",
        },
    [ROCE_FINDING_STORAGE_NETWORK] =
        {
            .title = "Slow storage: it is the network",
            .sentence = roce_say_slow_network,
            .summary = {.things = "slow commands", .quotes_worst = true},
            .advice =
                "Deal with the losses, timeouts, pauses or congestion that this report has for "
                "the same connections. If it has none, look for discards, pauses and full "
                "queues on the switch ports between the host and the target.",
        },
    [ROCE_FINDING_STORAGE_UNCLEAR] =
        {
            .title = "Slow storage: the network or the target",
            .sentence = roce_say_slow_storage,
            .summary = {.things = "slow commands", .quotes_worst = true},
            .advise = roce_advise_slow_storage,
        },
    [ROCE_FINDING_TERMINATE] =
        {
            .title = "An iWARP connection was terminated",
            .sentence = roce_say_terminate,
            .summary = {.things = "Terminate messages", .quotes_worst = true},
            .advice =
                "For an RDMAP or DDP error, compare the refused STag, offset and length (dump -v) "
                "with what the Terminate's sender registered, and check that it had a large enough "
                "receive posted. For an MPA error, look for corruption on the path.",
        },
    [ROCE_FINDING_BAD_MPA_CRC] =
        {
            .title = "Bad MPA CRC",
            .sentence = roce_say_bad_mpa_crc,
            .summary = {.things = "FPDUs with a bad CRC", .quotes_worst = true},
            .advice = "A receiver that gets such an FPDU ends the connection. If a few are bad, "
                      "check the FCS and FEC counters on the path. If all are, check the sender: "
                      "the CRC is CRC-32C over the FPDU with its markers and pad, stored least "
                      "significant byte first.",
        },
    [ROCE_FINDING_MPA_FRAMING] =
        {
            .title = "Invalid MPA framing",
            .sentence = roce_say_mpa_framing,
            .summary = {.things = "wrongly framed FPDUs", .quotes_worst = true},
            .advice =
                "Check the sender's FPDU lengths, its pad to a multiple of 4 bytes, and that it "
                "puts a marker at every 512th byte exactly if the receiver asked for markers.",
        },
    [ROCE_FINDING_TCP_RETRANSMISSION] =
        {
            .title = "TCP retransmissions under iWARP",
            .sentence = roce_say_tcp_retransmission,
            .summary = {.things = "TCP retransmissions",
                        .packets = "lost before the capture point",
                        .time = "spent recovering"},
            .advice = "Every message behind a lost segment waits for it. Look for discards and FCS "
                      "errors on the switch ports, and for incast towards the receiver.",
            .counters = "the TCP retransmission counter of the sending adapter (rdma statistic "
                        "show); for software iWARP, TcpRetransSegs (nstat)",
        },
    [ROCE_FINDING_STREAM_GAP] =
        {
            .title = "An iWARP stream could not be followed throughout",
            .sentence = roce_say_stream_gap,
            .summary = {.things = "bytes of iWARP that are missing or could not be followed"},
            .advice = "Counts here are too low. FPDU headers may lie anywhere in a segment, so "
                      "capture iWARP in full (-s 0), with a large capture buffer and a mirror port "
                      "that does not drop.",
        },
};
