/* The finding table. docs/findings.md follows it, and a test keeps the two in step. */
#include <string.h>

#include "engine/findings.h"

#define ERROR   ROCE_SEVERITY_ERROR
#define WARNING ROCE_SEVERITY_WARNING
#define INFO    ROCE_SEVERITY_INFO

#define RETRY_COUNTERS "req_transport_retries_exceeded and local_ack_timeout_err at the requester"
#define RETRY_STATUS   12, "IBV_WC_RETRY_EXC_ERR"
#define LOSS_COUNTERS                                                                              \
    "packet_seq_err at the requester and out_of_sequence at the responder; for READ responses, "   \
    "implied_nak_seq_err"
#define LOSS_CHECKS                                                                                \
    "look for discards and FCS errors on the switch ports, and check that PFC is on for this "     \
    "priority at every hop (mlnx_qos -i IF on a host)."
#define RNR_COUNTERS  "out_of_buffer at the receiver and rnr_nak_retry_err at the sender"
#define RNR_MEANING   "The network is not at fault: the receiving application had no receive posted. "
#define ICRC_COUNTERS "rx_icrc_encapsulated at the receiver"
#define PAUSE_COUNTERS                                                                             \
    "tx_prioN_pause_duration at the pause's sender and rx_prioN_pause_duration opposite (ethtool " \
    "-S)"
#define RULE_COUNTERS "req_remote_invalid_request at the requester, if the responder objects"
#define MIRROR_CHECKS                                                                              \
    "Give the mirror port more speed than both directions together, capture headers only (-s "     \
    "128) "                                                                                        \
    "and enlarge the capture buffer."

const struct roce_finding_type roce_finding_types[ROCE_FINDING_KIND_COUNT] = {
    [ROCE_FINDING_NEVER_ANSWERED] =
        {"retry-exceeded", "never-answered", "Retries ran out: never answered",
         "The two ends never had a working path. Check the GID index at both (show_gids; "
         "NCCL_IB_GID_INDEX), that routes and ACLs let UDP port 4791 through both ways, and that "
         "the "
         "other QP exists and was ready to receive. If the requests are large, check the MTU too.",
         RETRY_COUNTERS, ERROR, RETRY_STATUS},
    [ROCE_FINDING_MTU_BLACK_HOLE] =
        {"retry-exceeded", "mtu", "Retries ran out: large packets are dropped",
         "A link on the path has a smaller MTU than the QP uses (active_mtu in ibv_devinfo). Raise "
         "the MTU of every switch port and tunnel to the QP's MTU plus 100 bytes, or lower the "
         "hosts'. "
         "ping -M do -s 4200 between the hosts should get through.",
         RETRY_COUNTERS, ERROR, RETRY_STATUS},
    [ROCE_FINDING_PATH_LOST] = {"retry-exceeded", "path-lost",
                                "Retries ran out: the path or the peer went away",
                                "First check whether the responding process or host died at this "
                                "moment, as that looks the "
                                "same. Then search the switches' logs for a link flap, a route "
                                "change or a PFC watchdog. A "
                                "longer timeout or retry_cnt on the QP (NCCL_IB_TIMEOUT, "
                                "NCCL_IB_RETRY_CNT) rides out short "
                                "outages.",
                                RETRY_COUNTERS, ERROR, RETRY_STATUS},
    [ROCE_FINDING_ACKS_LOST] =
        {"retry-exceeded", "acks-lost", "Retries ran out: the answers do not get back",
         "The way out works and the way back does not. Check the route, ACLs and the answers' "
         "traffic "
         "class from the capture point back to the requester, and that the responder's QP has the "
         "requester's right GID and QP number.",
         RETRY_COUNTERS "; duplicate_request at the responder", ERROR, RETRY_STATUS},
    [ROCE_FINDING_INVALID_REQUEST] =
        {"fatal-nak", "invalid-request", "The responder refused an invalid request",
         "This is the applications' doing, not the network's. Check that the responder's QP allows "
         "the operation (qp_access_flags, max_dest_rd_atomic), that a SEND fits its receive "
         "buffer, "
         "and that both QPs have the same path_mtu.",
         "req_remote_invalid_request at the requester; resp_local_length_error at the responder "
         "for a "
         "SEND that is too long",
         ERROR, 9, "IBV_WC_REM_INV_REQ_ERR"},
    [ROCE_FINDING_REMOTE_ACCESS] =
        {"fatal-nak", "remote-access", "The responder refused access to its memory",
         "This is the applications' doing, not the network's. Compare the rkey, address and length "
         "with what the responder registered (ibv_reg_mr): the region must still exist, cover the "
         "whole range and have the IBV_ACCESS_REMOTE flag for this operation.",
         "req_remote_access_errors at the requester and resp_remote_access_errors at the responder",
         ERROR, 10, "IBV_WC_REM_ACCESS_ERR"},
    [ROCE_FINDING_REMOTE_OPERATION] =
        {"fatal-nak", "remote-operation", "The responder could not carry out a request",
         "The fault is on the responding host, not in the network. Read its kernel log and its "
         "application's completions, and check that the receive buffer is long enough for the "
         "message "
         "and has a valid lkey.",
         "req_cqe_error at the requester", ERROR, 11, "IBV_WC_REM_OP_ERR"},
    [ROCE_FINDING_RNR_EXHAUSTED] =
        {"rnr-stall", "exhausted", "RNR retries ran out",
         RNR_MEANING "Have it post receives before the peer may send. To wait for a slow receiver "
                     "instead of failing, set the sender's rnr_retry to 7, which is unlimited.",
         "req_rnr_retries_exceeded at the sender and out_of_buffer at the receiver", ERROR, 13,
         "IBV_WC_RNR_RETRY_EXC_ERR"},
    [ROCE_FINDING_PFC_STORM] = {"pfc-storm", NULL, "Pause storm",
                                "The pausing device has stopped taking packets, and the stall "
                                "spreads upstream. Find the MAC "
                                "address in the switch's tables. On a host, look for a hung driver "
                                "or a PCIe fault, and turn "
                                "on storm prevention (ethtool --set-tunable IF "
                                "pfc-prevention-tout). On a switch, follow the "
                                "pauses to the next hop, and turn on its PFC watchdog.",
                                PAUSE_COUNTERS, ERROR, 0, NULL},
    [ROCE_FINDING_CM_REJECTED] =
        {"cm-rejected", NULL, "Connection rejected",
         "The network delivered the request, and the other side said no. For reason 8, start the "
         "service or correct the port (rdma resource show cm_id lists the listeners). For reason "
         "28 "
         "and iWARP, the application itself refused: read its log.",
         NULL, WARNING, 0, NULL},
    [ROCE_FINDING_ICRC_MISCOMPUTED] =
        {"bad-icrc", "miscomputed", "The sender computes the ICRC wrongly",
         "A conforming receiver drops these packets in silence. The ICRC is CRC-32 over eight 0xFF "
         "bytes and the packet from its IP header through its pad, with traffic class, flow label, "
         "hop "
         "limit, IP and UDP checksums and BTH byte 4 set to ones, stored least significant byte "
         "first.",
         ICRC_COUNTERS, WARNING, 0, NULL},
    [ROCE_FINDING_ICRC_CORRUPTED] =
        {"bad-icrc", "corrupted", "Corrupted packets",
         "The receiver drops these, so each costs a resend. Check the FCS and FEC error counters "
         "of "
         "the links before the capture point, and their cables and optics. If those are clean, a "
         "switch or adapter is damaging packets inside.",
         ICRC_COUNTERS, WARNING, 0, NULL},
    [ROCE_FINDING_ICRC_UNEXPLAINED] = {"bad-icrc", NULL, "Every ICRC is bad",
                                       "Either the sender's ICRC is wrong, or something changed "
                                       "bytes that it covers: NAT, a mirror "
                                       "or an anonymiser that rewrites addresses, ports or the "
                                       "IPv4 ID. The receiver's counter tells "
                                       "whether the real packets are bad too.",
                                       ICRC_COUNTERS, WARNING, 0, NULL},
    [ROCE_FINDING_OPCODE_ORDER] =
        {"protocol-violation", "opcode-order", "Opcodes out of order",
         "Check the sender's segmentation. A message is one Only packet, or First, any Middles and "
         "Last of one operation, and no other request may come between them.",
         RULE_COUNTERS, WARNING, 0, NULL},
    [ROCE_FINDING_PAYLOAD_SIZE] =
        {"protocol-violation", "payload-size", "Payload of an illegal size",
         "Check that both QPs have the same path_mtu. First and Middle carry exactly one MTU, Last "
         "from one byte to one MTU, and Only up to one MTU.",
         RULE_COUNTERS, WARNING, 0, NULL},
    [ROCE_FINDING_RETH_LENGTH] =
        {"protocol-violation", "reth-length", "Payload at odds with the RETH",
         "Check the sender's length arithmetic. The RETH gives the length of the whole message, "
         "without pad, and the payloads must add up to exactly that.",
         RULE_COUNTERS, WARNING, 0, NULL},
    [ROCE_FINDING_PAD] = {"protocol-violation", "pad", "Wrong pad count",
                          "The sender must pad a message's last packet to a multiple of 4 bytes, "
                          "and give the number "
                          "of pad bytes in the BTH.",
                          RULE_COUNTERS, WARNING, 0, NULL},
    [ROCE_FINDING_MSN] = {"protocol-violation", "msn", "Wrong message sequence number",
                          "Check the responder's MSN counter. It rises by one for each message "
                          "completed, not for each "
                          "packet or ACK, and duplicates leave it alone.",
                          NULL, WARNING, 0, NULL},
    [ROCE_FINDING_TIMEOUT] =
        {"timeout", NULL, "ACK timeouts",
         "A burst's last packet, an ACK or a NAK was lost or held up, and only the timer could "
         "recover. In both directions, " LOSS_CHECKS
         " The QP's timeout (NCCL_IB_TIMEOUT) sets what "
         "each one costs.",
         "local_ack_timeout_err at the requester, or roce_adp_retrans with adaptive retransmission",
         WARNING, 0, NULL},
    [ROCE_FINDING_LOSS_BEFORE_TAP] =
        {"packet-loss", "before-tap", "Packet loss before the capture point",
         "Between the packets' sender and the capture point, " LOSS_CHECKS, LOSS_COUNTERS, WARNING,
         0, NULL},
    [ROCE_FINDING_LOSS_AFTER_TAP] =
        {"packet-loss", "after-tap", "Packet loss after the capture point",
         "Between the capture point and the packets' receiver, " LOSS_CHECKS
         " The receiving adapter may drop them itself (rx_discards_phy in ethtool -S).",
         LOSS_COUNTERS, WARNING, 0, NULL},
    [ROCE_FINDING_LOSS_UNPLACED] = {"packet-loss", NULL, "Packet loss",
                                    "Along the whole path, " LOSS_CHECKS, LOSS_COUNTERS, WARNING, 0,
                                    NULL},
    [ROCE_FINDING_RNR_RECOVERED] =
        {"rnr-stall", "recovered", "The receiver was not ready",
         RNR_MEANING
         "Have it post more receives, and sooner, or deepen its shared receive queue. A "
         "lower min_rnr_timer on the receiver's QP shortens each wait; 0 is the longest, 655 ms.",
         RNR_COUNTERS, WARNING, 0, NULL},
    [ROCE_FINDING_RNR_UNRESOLVED] =
        {"rnr-stall", NULL, "The receiver is still not ready",
         RNR_MEANING
         "Check whether it is hung. With an rnr_retry of 7 the sender waits for ever; with "
         "less it fails with status 13, IBV_WC_RNR_RETRY_EXC_ERR.",
         RNR_COUNTERS, WARNING, 0, NULL},
    [ROCE_FINDING_REORDERING] =
        {"reordering", NULL, "Packets out of order",
         "Look for per-packet load balancing, adaptive routing or a route change on the path. It "
         "is "
         "harmless where both adapters have out-of-order placement turned on; otherwise hash by "
         "flow, "
         "as each late packet costs a whole window of resends.",
         "out_of_sequence at the responder rises, with no discards on any switch", WARNING, 0,
         NULL},
    [ROCE_FINDING_PFC_IGNORED] = {"pfc-ignored", NULL, "Pauses are ignored",
                                  "The link is not lossless. On the side that keeps sending, turn "
                                  "PFC on for this priority and "
                                  "check that it trusts the same field, DSCP or PCP (mlnx_qos -i "
                                  "IF). If this fabric maps DSCP "
                                  "otherwise than DSCP / 8, say so with --dscp-priority.",
                                  "rx_prioN_pause at the side that keeps sending (ethtool -S)",
                                  WARNING, 0, NULL},
    [ROCE_FINDING_PFC_PAUSE] =
        {"pfc-pause", NULL, "PFC pauses",
         "The pause's sender cannot keep up, which costs bandwidth with no drop counted. If it is "
         "a "
         "host, check its PCIe width and speed (lspci -vv) and NUMA placement. If it is a switch, "
         "look "
         "for incast further on, and set ECN to mark well below the PFC threshold.",
         PAUSE_COUNTERS, WARNING, 0, NULL},
    [ROCE_FINDING_GLOBAL_PAUSE] =
        {"global-pause", NULL, "The whole link is paused",
         "802.3x pause stops every priority, CNPs and TCP too. Turn it off at both ends (ethtool "
         "-A IF "
         "rx off tx off) and use PFC on the RDMA priority alone (mlnx_qos -i IF --pfc).",
         "tx_global_pause at the pause's sender and rx_global_pause opposite (ethtool -S)", WARNING,
         0, NULL},
    [ROCE_FINDING_ECN_WITHOUT_CNP] =
        {"ecn-without-cnp", NULL, "CE marks draw no CNP",
         "Without CNPs the sender never slows down. Turn notification on at the receiver "
         "(/sys/class/net/IF/ecn/roce_np/enable). If its counter shows CNPs sent, the mirror or a "
         "filter leaves out their class, usually DSCP 48.",
         "np_ecn_marked_roce_packets and np_cnp_sent at the receiver", WARNING, 0, NULL},
    [ROCE_FINDING_CONGESTION] =
        {"congestion", NULL, "Congestion",
         "A switch queue on the path is filling, and congestion control is at work. If throughput "
         "suffers, look for incast or an ECMP collision towards the receiver, and at the switch's "
         "ECN "
         "thresholds. If the rate does not fall, check /sys/class/net/IF/ecn/roce_rp/enable at the "
         "sender.",
         "np_ecn_marked_roce_packets and np_cnp_sent at the receiver; rp_cnp_handled at the sender",
         WARNING, 0, NULL},
    [ROCE_FINDING_QOS_PEERS] = {"qos-mismatch", "peers", "QPs in another class than their peers",
                                "A QP in the default class gets neither PFC nor ECN. Set the "
                                "traffic class in its application "
                                "(NCCL_IB_TC, UCX_IB_TRAFFIC_CLASS) or for RDMA-CM (cma_roce_tos); "
                                "106 is DSCP 26 with ECN. "
                                "Also check that no switch rewrites the DSCP.",
                                "tx_prioN_packets at the sender (ethtool -S)", WARNING, 0, NULL},
    [ROCE_FINDING_QOS_DCBX] =
        {"qos-mismatch", "dcbx", "QPs on another priority than DCBX announces",
         "This traffic is not lossless. Make the application's traffic class, the host's map "
         "(mlnx_qos "
         "-i IF) and the switch's PFC priorities agree. If this fabric maps DSCP otherwise than "
         "DSCP / 8, say so with --dscp-priority.",
         "tx_prioN_packets at the sender (ethtool -S)", WARNING, 0, NULL},
    [ROCE_FINDING_QOS_LINK_PARTNERS] =
        {"qos-mismatch", "link-partners", "The two ends of a link disagree",
         "PFC works only for priorities that both ends have turned on. Configure both alike, or "
         "make "
         "the host willing to take the switch's settings (mlnx_qos -i IF --dcbx, or lldptool).",
         NULL, WARNING, 0, NULL},
    [ROCE_FINDING_CM_RETRY] =
        {"cm-retry", NULL, "Connection set-up was repeated",
         "Each lost or unanswered CM message delays the connection by seconds. Check that the "
         "server "
         "is up and accepts promptly (its listen backlog), and look for discards in the class that "
         "CM "
         "uses, often DSCP 0.",
         "cm_tx_retries and cm_rx_duplicates under /sys/class/infiniband/DEVICE/ports/1", WARNING,
         0, NULL},
    [ROCE_FINDING_UNEXPLAINED_RESEND] =
        {"sequence-gap", "resent", "Resends with no visible cause",
         "The requester did resend, but the NAK that would say why is not in the capture. Capture "
         "both "
         "directions without drops. If this fabric's ACK timeouts are very short, lower "
         "--min-timeout.",
         "packet_seq_err, local_ack_timeout_err and rnr_nak_retry_err at the requester", WARNING, 0,
         NULL},
    [ROCE_FINDING_SEQUENCE_GAP] = {"sequence-gap", NULL, "Gaps that cannot be explained",
                                   "Either the network or the capture lost these; on UC, a real "
                                   "loss discards the whole message. "
                                   "Check the switches' discard counters and the mirror port's, or "
                                   "capture at a second point and "
                                   "compare.",
                                   "out_of_sequence at the receiver, if the loss is real", WARNING,
                                   0, NULL},
    [ROCE_FINDING_CAPTURE_GAP] =
        {"capture-gap", NULL, "The capture is missing packets",
         "Counts here are too low, and a real loss may be placed on the wrong side. " MIRROR_CHECKS
         " With several paths, the packets may have taken another.",
         "out_of_sequence and packet_seq_err should not rise", WARNING, 0, NULL},
    [ROCE_FINDING_CAPTURE_DROPS] = {"capture-gap", "capture-drops",
                                    "The capturing host dropped packets",
                                    "Counts here are too low. Capture headers only (-s 128), "
                                    "enlarge the capture buffer and the "
                                    "adapter's ring (ethtool -G), or filter for fewer hosts.",
                                    NULL, WARNING, 0, NULL},
    [ROCE_FINDING_MIRROR_DROPS] = {"capture-gap", "mirror-drops",
                                   "Mirrored copies were lost on the way here",
                                   "Counts here are too low. Have the switch truncate its copies, "
                                   "and check the ERSPAN session's "
                                   "rate limit and the path from the switch to the capturing host.",
                                   NULL, WARNING, 0, NULL},
    [ROCE_FINDING_ONE_DIRECTION] =
        {"one-direction", NULL, "Only one direction was captured",
         "Mirror both receive and transmit, and give both ports of a tap. Between switches, ECMP "
         "may "
         "send the answers over another link: capture at a host's port instead.",
         NULL, WARNING, 0, NULL},
    [ROCE_FINDING_DUPLICATES] =
        {"duplicates", NULL, "Packets were captured twice",
         "Usually the mirror copies a packet both into and out of the switch: mirror one port, or "
         "one "
         "direction of each. If the responder counts duplicates too, the network makes them.",
         "duplicate_request at the responder rises only if the network makes them", WARNING, 0,
         NULL},
    [ROCE_FINDING_ICRC_REWRITTEN] =
        {"bad-icrc", "rewritten", "The capture's copies were rewritten",
         "The mirror or an anonymiser changed bytes that the ICRC covers, such as the UDP source "
         "port. "
         "The analysis holds, but real corruption cannot be seen in this capture.",
         ICRC_COUNTERS " should not rise", INFO, 0, NULL},
    [ROCE_FINDING_LOW_ENTROPY] =
        {"low-entropy", NULL, "Many QPs on few source ports",
         "If there are several paths between these hosts, most go unused. Give each QP its own "
         "flow "
         "label or UDP source port (recent Linux drivers do), or have the switches hash on the QP "
         "number.",
         NULL, INFO, 0, NULL},
    [ROCE_FINDING_NVME_UNANSWERED] =
        {"nvme-unanswered", NULL, "NVMe commands were left open",
         "If a loss, RNR or pause is named, deal with that first. Otherwise the command reached "
         "the target's adapter and the target sat on it: read the target's log, and check its "
         "backing device (iostat -x, nvme smart-log) and whether its threads are starved of CPU.",
         NULL, ERROR, 0, NULL},
    [ROCE_FINDING_NVME_ERROR] =
        {"nvme-error", NULL, "NVMe commands failed",
         "The status comes from the target. Read its log, and nvme error-log and nvme smart-log "
         "for the device. Only a data transfer, transport or path error can be the network's "
         "doing.",
         NULL, WARNING, 0, NULL},
    [ROCE_FINDING_TERMINATE] =
        {"terminate", NULL, "An iWARP connection was terminated",
         "For an RDMAP or DDP error, compare the refused STag, offset and length (dump -v) with "
         "what the Terminate's sender registered, and check that it had a large enough receive "
         "posted. For an MPA error, look for corruption on the path.",
         NULL, ERROR, 0, NULL},
    [ROCE_FINDING_BAD_MPA_CRC] =
        {"bad-mpa-crc", NULL, "Bad MPA CRC",
         "A receiver that gets such an FPDU ends the connection. If a few are bad, check the FCS "
         "and FEC counters on the path. If all are, check the sender: the CRC is CRC-32C over the "
         "FPDU with its markers and pad, stored least significant byte first.",
         NULL, WARNING, 0, NULL},
    [ROCE_FINDING_MPA_FRAMING] =
        {"protocol-violation", "mpa-framing", "Invalid MPA framing",
         "Check the sender's FPDU lengths, its pad to a multiple of 4 bytes, and that it puts a "
         "marker at every 512th byte exactly if the receiver asked for markers.",
         NULL, WARNING, 0, NULL},
    [ROCE_FINDING_TCP_RETRANSMISSION] =
        {"tcp-retransmission", NULL, "TCP retransmissions under iWARP",
         "Every message behind a lost segment waits for it. Look for discards and FCS errors on "
         "the switch ports, and for incast towards the receiver.",
         "the TCP retransmission counter of the sending adapter (rdma statistic show); for "
         "software iWARP, TcpRetransSegs (nstat)",
         WARNING, 0, NULL},
    [ROCE_FINDING_STREAM_GAP] =
        {"capture-gap", "iwarp-stream", "An iWARP stream could not be followed throughout",
         "Counts here are too low. FPDU headers may lie anywhere in a segment, so capture iWARP "
         "in full (-s 0), with a large capture buffer and a mirror port that does not drop.",
         NULL, WARNING, 0, NULL},
};

const char *roce_severity_name(enum roce_severity severity)
{
    static const char *const names[] = {"none", "info", "warning", "error"};

    return names[severity];
}

roce_finding_set roce_finding_lookup(const char *name)
{
    size_t id_length = strcspn(name, ":");
    const char *cause = name[id_length] ? name + id_length + 1 : NULL;
    roce_finding_set kinds = 0;

    for (unsigned kind = 0; kind < ROCE_FINDING_KIND_COUNT; kind++) {
        const struct roce_finding_type *type = &roce_finding_types[kind];

        if (strlen(type->id) == id_length && strncmp(type->id, name, id_length) == 0 &&
            (!cause || (type->cause && strcmp(type->cause, cause) == 0)))
            kinds |= roce_finding_bit(kind);
    }
    return kinds;
}
