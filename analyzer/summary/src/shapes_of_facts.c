/* The members of union roce_facts, and which of them each kind of finding has. */
#include "shapes.h"

/* clang-format off */
static const struct shape as_nak_code = RANGE(ROCE_NAK_INVALID_REQUEST, ROCE_NAK_INVALID_RD_REQUEST,
                                              ROCE_NAK_INVALID_REQUEST);
static const struct shape as_leap = RANGE(-ROCE_TIME_MAX, ROCE_TIME_MAX, 0);

static const char *const first_copy_names[] = {
    [ROCE_COPY_UNKNOWN] = "unknown",
    [ROCE_COPY_MISSING] = "missing",
    [ROCE_COPY_DAMAGED] = "damaged",
    [ROCE_COPY_PASSED] = "passed",
    [ROCE_COPY_ANSWERED] = "answered",
    [ROCE_COPY_REPLY_MISSING] = "reply-missing",
};
const struct shape as_first_copy = NAMES(first_copy_names);

static const char *const ending_names[] = {
    [ROCE_RETRY_GAVE_UP] = "gave-up",
    [ROCE_RETRY_STILL_TRYING] = "still-trying",
    [ROCE_RETRY_UNLIMITED] = "unlimited",
};
static const struct shape as_ending = NAMES(ending_names);

static const char *const request_known_names[] = {
    [ROCE_REQUEST_ABSENT] = "absent",
    [ROCE_REQUEST_OPCODE] = "opcode",
    [ROCE_REQUEST_LENGTH] = "length",
    [ROCE_REQUEST_TARGET] = "target",
};
static const struct shape as_request_known = NAMES(request_known_names);

static const char *const mistake_names[] = {
    [ROCE_ICRC_NO_KNOWN_MISTAKE] = "no-known-mistake",
    [ROCE_ICRC_LEFT_ZERO] = "left-zero",
    [ROCE_ICRC_SWAPPED] = "swapped",
    [ROCE_ICRC_NOT_INVERTED] = "not-inverted",
    [ROCE_ICRC_NOT_INVERTED_SWAPPED] = "not-inverted-swapped",
    [ROCE_ICRC_NO_PREFIX] = "no-prefix",
    [ROCE_ICRC_ZERO_PREFIX] = "zero-prefix",
    [ROCE_ICRC_REAL_LRH] = "real-lrh",
    [ROCE_ICRC_ECN_UNMASKED] = "ecn-unmasked",
    [ROCE_ICRC_DSCP_UNMASKED] = "dscp-unmasked",
    [ROCE_ICRC_CLASS_UNMASKED] = "class-unmasked",
    [ROCE_ICRC_FLOW_LABEL_UNMASKED] = "flow-label-unmasked",
    [ROCE_ICRC_HOP_LIMIT_UNMASKED] = "hop-limit-unmasked",
    [ROCE_ICRC_IP_CHECKSUM_UNMASKED] = "ip-checksum-unmasked",
    [ROCE_ICRC_UDP_CHECKSUM_UNMASKED] = "udp-checksum-unmasked",
    [ROCE_ICRC_BTH_BYTE_4_UNMASKED] = "bth-byte-4-unmasked",
    [ROCE_ICRC_LANE_UNMASKED] = "lane-unmasked",
    [ROCE_ICRC_ALL_UNMASKED] = "all-unmasked",
    [ROCE_ICRC_ALL_UNMASKED_NO_PREFIX] = "all-unmasked-no-prefix",
    [ROCE_ICRC_NO_PAD] = "no-pad",
    [ROCE_ICRC_ETHERNET_COVERED] = "ethernet-covered",
    [ROCE_ICRC_ETHERNET_AS_PREFIX] = "ethernet-as-prefix",
    [ROCE_ICRC_CASTAGNOLI] = "castagnoli",
    [ROCE_ICRC_ZERO_IP_ID] = "zero-ip-id",
    [ROCE_ICRC_ZERO_START] = "zero-start",
    [ROCE_ICRC_ZERO_MASKS] = "zero-masks",
    [ROCE_ICRC_FROM_BTH] = "from-bth",
    [ROCE_ICRC_NOT_REFLECTED] = "not-reflected",
    [ROCE_ICRC_NOT_REFLECTED_NO_PREFIX] = "not-reflected-no-prefix",
};
static const struct shape as_mistake = NAMES(mistake_names);

static const char *const qos_field_names[] = {
    [ROCE_QOS_DSCP] = "dscp",
    [ROCE_QOS_PCP] = "pcp",
    [ROCE_QOS_ECT] = "ect",
};
static const struct shape as_qos_field = NAMES(qos_field_names);

static const char *const topic_names[] = {
    [ROCE_TOPIC_PFC] = "pfc",
    [ROCE_TOPIC_ROCE] = "roce",
    [ROCE_TOPIC_ETS] = "ets",
};
static const struct shape as_topic = NAMES(topic_names);

static const char *const mpa_fault_names[] = {
    [ROCE_MPA_FAULT_MARKER] = "marker",
    [ROCE_MPA_FAULT_HEADER] = "header",
};
static const struct shape as_mpa_fault = NAMES(mpa_fault_names);

static const char *const meanwhile_names[] = {
    [ROCE_MEANWHILE_NOTHING] = "nothing",
    [ROCE_MEANWHILE_FATAL] = "fatal",
    [ROCE_MEANWHILE_RNR] = "rnr",
    [ROCE_MEANWHILE_LOSS] = "loss",
    [ROCE_MEANWHILE_PAUSE] = "pause",
    [ROCE_MEANWHILE_CAPTURE_GAP] = "capture-gap",
};
static const struct shape as_meanwhile = NAMES(meanwhile_names);

static const struct shape as_lateness = RECORD(
    FIELD(roce_lateness_facts, depth, as_number),
    FIELD(roce_lateness_facts, by_message, as_flag),
    FIELD(roce_lateness_facts, by_flag, as_flag),
    FIELD(roce_lateness_facts, unreliable, as_flag));

static const struct shape as_resend = RECORD(
    FIELD(roce_resend_facts, psn, as_psn),
    FIELD(roce_resend_facts, copy, as_first_copy),
    FIELD(roce_resend_facts, missing, as_number),
    FIELD(roce_resend_facts, resent_packets, as_number),
    FIELD(roce_resend_facts, resent_bytes, as_number),
    FIELD(roce_resend_facts, recovered, as_flag),
    FIELD(roce_resend_facts, drew_nak, as_flag),
    FIELD(roce_resend_facts, answers_unseen, as_flag),
    FIELD(roce_resend_facts, flow_controlled, as_flag),
    FIELD(roce_resend_facts, adaptive, as_flag),
    FIELD(roce_resend_facts, after_rnr, as_flag),
    FIELD(roce_resend_facts, amid_trimming, as_flag),
    FIELD(roce_resend_facts, infiniband, as_flag),
    FIELD(roce_resend_facts, lateness, as_lateness),
    FIELD(roce_resend_facts, naks_cut, as_flag),
    FIELD(roce_resend_facts, bad_clock, as_flag));

static const struct shape as_rnr = RECORD(
    FIELD(roce_rnr_facts, psn, as_psn),
    FIELD(roce_rnr_facts, timer_ns, as_wait),
    FIELD(roce_rnr_facts, waited_ns, as_known_time),
    FIELD(roce_rnr_facts, allowed, as_known),
    FIELD(roce_rnr_facts, by_server, as_flag),
    FIELD(roce_rnr_facts, needs_no_receive, as_flag),
    FIELD(roce_rnr_facts, opcode, as_number));

static const struct shape as_retry = RECORD(
    FIELD(roce_retry_facts, psn, as_psn),
    FIELD(roce_retry_facts, timeouts, as_number),
    FIELD(roce_retry_facts, timeout_ns, as_known_time),
    FIELD(roce_retry_facts, shortest_ns, as_known_time),
    FIELD(roce_retry_facts, longest_ns, as_known_time),
    FIELD(roce_retry_facts, answered_psns, as_number),
    FIELD(roce_retry_facts, largest_delivered, as_number),
    FIELD(roce_retry_facts, payload, as_number),
    FIELD(roce_retry_facts, ending, as_ending),
    FIELD(roce_retry_facts, live_siblings, as_number),
    FIELD(roce_retry_facts, responder_seen, as_flag),
    FIELD(roce_retry_facts, set_up_by_cm, as_flag),
    FIELD(roce_retry_facts, has_most_retries, as_flag),
    FIELD(roce_retry_facts, infiniband, as_flag),
    FIELD(roce_retry_facts, backs_off, as_flag),
    FIELD(roce_retry_facts, delivered_by_sibling, as_flag),
    FIELD(roce_retry_facts, answers_damaged, as_flag),
    FIELD(roce_retry_facts, icrc_in_doubt, as_flag));

static const struct shape as_nak = RECORD(
    FIELD(roce_nak_facts, psn, as_psn),
    FIELD(roce_nak_facts, known, as_request_known),
    FIELD(roce_nak_facts, address, as_bits),
    FIELD(roce_nak_facts, length, as_number),
    FIELD(roce_nak_facts, rkey, as_number),
    FIELD(roce_nak_facts, opcode, as_number),
    FIELD(roce_nak_facts, code, as_nak_code));

static const struct shape as_setup = RECORD(
    FIELD(roce_setup_facts, rejecter, as_address),
    FIELD(roce_setup_facts, port, as_known_port),
    FIELD(roce_setup_facts, reason, as_number),
    FIELD(roce_setup_facts, message, as_number),
    FIELD(roce_setup_facts, by_mpa, as_flag),
    FIELD(roce_setup_facts, replied, as_flag));

static const struct shape as_crc = RECORD(
    FIELD(roce_crc_facts, frame, as_number),
    FIELD(roce_crc_facts, seen, as_number),
    FIELD(roce_crc_facts, expected, as_number),
    FIELD(roce_crc_facts, mistake, as_mistake));

static const struct shape as_violation = RECORD(
    FIELD(roce_violation_facts, psn, as_psn),
    FIELD(roce_violation_facts, payload, as_number),
    FIELD(roce_violation_facts, mtu, as_number),
    FIELD(roce_violation_facts, previous_psn, as_psn),
    FIELD(roce_violation_facts, opcode, as_number),
    FIELD(roce_violation_facts, previous_opcode, as_number),
    FIELD(roce_violation_facts, pad, as_number),
    FIELD(roce_violation_facts, answers_read, as_flag),
    FIELD(roce_violation_facts, bytes_due, as_bits));

static const char *const breaches[ROCE_BREACH_COUNT] = {
#define BREACH(rule, name) #name,
#include "engine/rules.def"
};
static const struct shape as_way_to_breach = NAMES(breaches);

static const struct shape as_breach = RECORD(
    FIELD(roce_breach_facts, seen, as_bits),
    FIELD(roce_breach_facts, due, as_bits),
    FIELD(roce_breach_facts, psn, as_psn),
    FIELD(roce_breach_facts, other_psn, as_psn),
    FIELD(roce_breach_facts, what, as_way_to_breach),
    FIELD(roce_breach_facts, opcode, as_number),
    FIELD(roce_breach_facts, syndrome, as_number),
    FIELD(roce_breach_facts, other_opcode, as_number),
    FIELD(roce_breach_facts, other_syndrome, as_number));

static const struct shape as_msn = RECORD(
    FIELD(roce_msn_facts, psn, as_psn),
    FIELD(roce_msn_facts, msn, as_number),
    FIELD(roce_msn_facts, previous_msn, as_number),
    FIELD(roce_msn_facts, completed, as_number));

static const struct shape as_pause = RECORD(
    FIELD(roce_pause_facts, mac, as_mac),
    FIELD(roce_pause_facts, priority, as_pause_priority),
    FIELD(roce_pause_facts, direction_known, as_flag),
    FIELD(roce_pause_facts, obeyed, as_flag),
    FIELD(roce_pause_facts, both_ways, as_flag),
    FIELD(roce_pause_facts, interface, as_number),
    FIELD(roce_pause_facts, bad_clock, as_flag),
    FIELD(roce_pause_facts, quanta, as_number),
    FIELD(roce_pause_facts, observed_ns, as_known_time),
    FIELD(roce_pause_facts, longest_ns, as_known_time),
    FIELD(roce_pause_facts, run_xoffs, as_number),
    FIELD(roce_pause_facts, top_speed, as_known));

static const struct shape as_congestion = RECORD(
    FIELD(roce_congestion_facts, packets, as_number),
    FIELD(roce_congestion_facts, marks, as_number),
    FIELD(roce_congestion_facts, cnps, as_number),
    FIELD(roce_congestion_facts, cnp_delay_ns, as_known_time),
    FIELD(roce_congestion_facts, rate_before_cnp, as_rate),
    FIELD(roce_congestion_facts, rate_after_cnp, as_rate),
    FIELD(roce_congestion_facts, only_cnps, as_flag),
    FIELD(roce_congestion_facts, notifies_others, as_flag));

static const struct shape as_class = RECORD(
    FIELD(roce_class_facts, field, as_qos_field),
    FIELD(roce_class_facts, value, as_number),
    FIELD(roce_class_facts, others_value, as_number),
    FIELD(roce_class_facts, others, as_number));

static const struct shape as_lossy_class = RECORD(
    FIELD(roce_lossy_class_facts, field, as_qos_field),
    FIELD(roce_lossy_class_facts, value, as_number),
    FIELD(roce_lossy_class_facts, others_value, as_number),
    FIELD(roce_lossy_class_facts, lossy, as_number),
    FIELD(roce_lossy_class_facts, others, as_number),
    FIELD(roce_lossy_class_facts, paused, as_flag));

static const struct shape as_dcbx = RECORD(
    FIELD(roce_dcbx_facts, mac, as_mac),
    FIELD(roce_dcbx_facts, partner_mac, as_mac),
    FIELD(roce_dcbx_facts, topic, as_topic),
    FIELD(roce_dcbx_facts, priorities, as_number),
    FIELD(roce_dcbx_facts, partner_priorities, as_number),
    FIELD(roce_dcbx_facts, qp_priority, as_number));

static const struct shape as_entropy = RECORD(
    FIELD(roce_entropy_facts, port_count, as_number),
    FIELD(roce_entropy_facts, first_port, as_number));

static const struct shape as_gap = RECORD(
    FIELD(roce_gap_facts, reliable, as_flag),
    FIELD(roce_gap_facts, capture_drops, as_flag),
    FIELD(roce_gap_facts, located, as_flag),
    FIELD(roce_gap_facts, psn, as_psn));

static const struct shape as_share = RECORD(
    FIELD(roce_share_facts, out_of, as_number),
    FIELD(roce_share_facts, cut, as_flag));

static const struct shape as_one_direction = RECORD(
    FIELD(roce_one_direction_facts, naks, as_number),
    FIELD(roce_one_direction_facts, iwarp, as_flag));

static const struct shape as_clock = RECORD(
    FIELD(roce_clock_facts, size_ns, as_leap),
    FIELD(roce_clock_facts, mended, as_flag));

const struct shape as_cut = RECORD(
    FIELD(roce_cut_facts, bth, as_number),
    FIELD(roce_cut_facts, syndrome, as_number),
    FIELD(roce_cut_facts, rest, as_number));

static const struct shape as_reason = RECORD(
    FIELD(roce_terminate, layer, as_number),
    FIELD(roce_terminate, type, as_number),
    FIELD(roce_terminate, code, as_number));

static const struct shape as_terminate = RECORD(
    FIELD(roce_terminate_facts, sender, as_address),
    FIELD(roce_terminate_facts, reason, as_reason),
    FIELD(roce_terminate_facts, has_reason, as_flag));

static const struct shape as_stream_gap = RECORD(
    FIELD(roce_stream_gap_facts, missing_bytes, as_number),
    FIELD(roce_stream_gap_facts, unfollowed_bytes, as_number),
    FIELD(roce_stream_gap_facts, still_searching, as_flag));

static const struct shape as_nvme = RECORD(
    FIELD(roce_nvme_facts, meanwhile_frame, as_number),
    FIELD(roce_nvme_facts, paused_ns, as_known_time),
    FIELD(roce_nvme_facts, meanwhile, as_meanwhile),
    FIELD(roce_nvme_facts, length, as_number),
    FIELD(roce_nvme_facts, queue, as_known),
    FIELD(roce_nvme_facts, id, as_number),
    FIELD(roce_nvme_facts, status, as_number),
    FIELD(roce_nvme_facts, opcode, as_number),
    FIELD(roce_nvme_facts, fabrics_type, as_number),
    FIELD(roce_nvme_facts, admin, as_flag),
    FIELD(roce_nvme_facts, has_command, as_flag),
    FIELD(roce_nvme_facts, completed, as_flag),
    FIELD(roce_nvme_facts, do_not_retry, as_flag));

static const struct shape as_tail = RECORD(
    FIELD(roce_tail_facts, worst, as_timed_command),
    FIELD(roce_tail_facts, commands, as_number),
    FIELD(roce_tail_facts, usual_ns, as_wait),
    FIELD(roce_tail_facts, side_ns, as_time),
    FIELD(roce_tail_facts, near_target, as_flag),
    FIELD(roce_tail_facts, quick_at_target, as_flag));

static const struct shape as_framing = RECORD(
    {.key = "fault", .shape = &as_mpa_fault, .size = sizeof(enum roce_mpa_fault)});

static const struct shape as_sampled = RECORD(
    FIELD(roce_sampled_facts, least_rate, as_number),
    FIELD(roce_sampled_facts, most_rate, as_number),
    FIELD(roce_sampled_facts, agents, as_number),
    FIELD(roce_sampled_facts, is_stated, as_flag));

static const struct shape as_drop = RECORD(
    FIELD(roce_drop_facts, agent, as_address),
    FIELD(roce_drop_facts, input, as_number),
    FIELD(roce_drop_facts, output, as_number),
    FIELD(roce_drop_facts, reason, as_number),
    FIELD(roce_drop_facts, psn, as_psn),
    FIELD(roce_drop_facts, length, as_number),
    FIELD(roce_drop_facts, dscp, as_number));

static const struct shape as_nothing = {.form = FORM_RECORD};

static const struct shape *const facts_shapes[ROCE_FINDING_KIND_COUNT] = {
    [ROCE_FINDING_NEVER_ANSWERED] = &as_retry,
    [ROCE_FINDING_MTU_BLACK_HOLE] = &as_retry,
    [ROCE_FINDING_PATH_LOST] = &as_retry,
    [ROCE_FINDING_ACKS_LOST] = &as_retry,
    [ROCE_FINDING_DROPPED_FOR_ICRC] = &as_retry,
    [ROCE_FINDING_INCOMPLETE_RESEND] = &as_resend,
    [ROCE_FINDING_TIMEOUT] = &as_resend,
    [ROCE_FINDING_LOSS_BEFORE_TAP] = &as_resend,
    [ROCE_FINDING_LOSS_AFTER_TAP] = &as_resend,
    [ROCE_FINDING_LOSS_UNPLACED] = &as_resend,
    [ROCE_FINDING_REORDERING] = &as_resend,
    [ROCE_FINDING_UNEXPLAINED_RESEND] = &as_resend,
    [ROCE_FINDING_INVALID_REQUEST] = &as_nak,
    [ROCE_FINDING_REMOTE_ACCESS] = &as_nak,
    [ROCE_FINDING_REMOTE_OPERATION] = &as_nak,
    [ROCE_FINDING_RNR_EXHAUSTED] = &as_rnr,
    [ROCE_FINDING_RNR_RECOVERED] = &as_rnr,
    [ROCE_FINDING_RNR_UNRESOLVED] = &as_rnr,
    [ROCE_FINDING_TERMINATE] = &as_terminate,
    [ROCE_FINDING_PFC_STORM] = &as_pause,
    [ROCE_FINDING_PFC_IGNORED] = &as_pause,
    [ROCE_FINDING_PFC_PAUSE] = &as_pause,
    [ROCE_FINDING_GLOBAL_PAUSE] = &as_pause,
    [ROCE_FINDING_NVME_UNANSWERED] = &as_nvme,
    [ROCE_FINDING_NVME_ERROR] = &as_nvme,
    [ROCE_FINDING_STORAGE_TARGET] = &as_tail,
    [ROCE_FINDING_STORAGE_NETWORK] = &as_tail,
    [ROCE_FINDING_STORAGE_UNCLEAR] = &as_tail,
    [ROCE_FINDING_CLOCK_OFFSET] = &as_clock,
    [ROCE_FINDING_CLOCK_ORDER] = &as_clock,
    [ROCE_FINDING_CLOCK_COARSE] = &as_clock,
    [ROCE_FINDING_CLOCK_STEP] = &as_clock,
    [ROCE_FINDING_CLOCK_STRAY] = &as_clock,
    [ROCE_FINDING_SHORT_SNAPLEN] = &as_cut,
    [ROCE_FINDING_CM_REJECTED] = &as_setup,
    [ROCE_FINDING_CM_RETRY] = &as_setup,
    [ROCE_FINDING_ICRC_MISCOMPUTED] = &as_crc,
    [ROCE_FINDING_ICRC_CORRUPTED] = &as_crc,
    [ROCE_FINDING_ICRC_UNEXPLAINED] = &as_crc,
    [ROCE_FINDING_ICRC_REWRITTEN] = &as_crc,
    [ROCE_FINDING_BAD_MPA_CRC] = &as_crc,
    [ROCE_FINDING_NO_RDMA] = &as_nothing,
#define RULE(name, id, party, needs) [ROCE_FINDING_##name] = &as_breach,
#include "engine/rules.def"
    [ROCE_FINDING_OPCODE_ORDER] = &as_violation,
    [ROCE_FINDING_PAYLOAD_SIZE] = &as_violation,
    [ROCE_FINDING_RETH_LENGTH] = &as_violation,
    [ROCE_FINDING_PAD] = &as_violation,
    [ROCE_FINDING_PSN_REUSED] = &as_violation,
    [ROCE_FINDING_MSN] = &as_msn,
    [ROCE_FINDING_QOS_LOSSY_CLASS] = &as_lossy_class,
    [ROCE_FINDING_QOS_UNPAUSED] = &as_dcbx,
    [ROCE_FINDING_QOS_DCBX] = &as_dcbx,
    [ROCE_FINDING_QOS_LINK_PARTNERS] = &as_dcbx,
    [ROCE_FINDING_MPA_FRAMING] = &as_framing,
    [ROCE_FINDING_TCP_RETRANSMISSION] = &as_nothing,
    [ROCE_FINDING_ECN_WITHOUT_CNP] = &as_congestion,
    [ROCE_FINDING_CONGESTION] = &as_congestion,
    [ROCE_FINDING_SEQUENCE_GAP] = &as_gap,
    [ROCE_FINDING_CAPTURE_GAP] = &as_share,
    [ROCE_FINDING_CAPTURE_DROPS] = &as_share,
    [ROCE_FINDING_MIRROR_DROPS] = &as_share,
    [ROCE_FINDING_DUPLICATES] = &as_share,
    [ROCE_FINDING_STREAM_GAP] = &as_stream_gap,
    [ROCE_FINDING_ONE_DIRECTION] = &as_one_direction,
    [ROCE_FINDING_SAMPLED] = &as_sampled,
    [ROCE_FINDING_SAMPLED_NAK] = &as_nothing,
    [ROCE_FINDING_SAMPLED_RNR] = &as_nothing,
    [ROCE_FINDING_DROP_FOR_BUFFER] = &as_drop,
    [ROCE_FINDING_DROP_FOR_SIZE] = &as_drop,
    [ROCE_FINDING_SWITCH_DROP] = &as_drop,
    [ROCE_FINDING_LOW_ENTROPY] = &as_entropy,
    [ROCE_FINDING_QOS_PEERS] = &as_class,
};
/* clang-format on */

const struct shape *roce_facts_shape(enum roce_finding_kind kind)
{
    return facts_shapes[kind] ? facts_shapes[kind] : &as_nothing;
}
