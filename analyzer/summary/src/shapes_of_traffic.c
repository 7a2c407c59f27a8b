/* Connections, their trails and their storage queues. */
#include "engine/sequence.h"
#include "shapes.h"

/* clang-format off */
static const struct shape as_known_dscp = RANGE(ROCE_UNKNOWN, ROCE_DSCP_COUNT - 1, ROCE_UNKNOWN);
static const struct shape as_known_flag = RANGE(ROCE_UNKNOWN, 1, ROCE_UNKNOWN);
static const struct shape as_end_index = RANGE(0, 1, 0);

static const char *const transport_names[] = {
    [ROCE_TRANSPORT_NONE] = "none",
    [ROCE_TRANSPORT_RC] = "rc",
    [ROCE_TRANSPORT_UC] = "uc",
    [ROCE_TRANSPORT_RD] = "rd",
    [ROCE_TRANSPORT_UD] = "ud",
    [ROCE_TRANSPORT_XRC] = "xrc",
    [ROCE_TRANSPORT_IWARP] = "iwarp",
};
static const struct shape as_transport = NAMES(transport_names);

static const char *const carrier_names[] = {
    [ROCE_CARRIER_NONE] = "none",
    [ROCE_CARRIER_ROCEV2_IPV4] = "rocev2-ipv4",
    [ROCE_CARRIER_ROCEV2_IPV6] = "rocev2-ipv6",
    [ROCE_CARRIER_ROCEV1] = "rocev1",
    [ROCE_CARRIER_INFINIBAND] = "infiniband",
    [ROCE_CARRIER_IWARP] = "iwarp",
};
const struct shape as_carrier = NAMES(carrier_names);

static const char *const pairing_names[] = {
    [ROCE_PAIRED_NOT] = "not",
    [ROCE_PAIRED_CM] = "cm",
    [ROCE_PAIRED_PSN] = "psn",
    [ROCE_PAIRED_PORT] = "port",
    [ROCE_PAIRED_ELIMINATION] = "elimination",
    [ROCE_PAIRED_TCP] = "tcp",
};
static const struct shape as_pairing = NAMES(pairing_names);

static const char *const protocol_names[] = {
    [ROCE_PROTOCOL_UNKNOWN] = "unknown",
    [ROCE_PROTOCOL_NVME] = "nvme",
    [ROCE_PROTOCOL_NFS] = "nfs",
    [ROCE_PROTOCOL_SMB_DIRECT] = "smb-direct",
    [ROCE_PROTOCOL_ISER] = "iser",
    [ROCE_PROTOCOL_LUSTRE] = "lustre",
    [ROCE_PROTOCOL_IPOIB] = "ipoib",
    [ROCE_PROTOCOL_NCCL] = "nccl",
};
static const struct shape as_protocol = NAMES(protocol_names);

static const char *const verb_names[] = {
    [ROCE_VERB_SEND] = "send",
    [ROCE_VERB_WRITE] = "write",
    [ROCE_VERB_READ] = "read",
    [ROCE_VERB_ATOMIC] = "atomic",
};
static const struct shape as_verb = NAMES(verb_names);

static const char *const latency_kind_names[] = {
    [ROCE_LATENCY_ACK] = "ack",
    [ROCE_LATENCY_READ] = "read",
};
static const struct shape as_latency_kind = NAMES(latency_kind_names);

static const char *const activity_names[] = {
    [ROCE_TIME_SENDING] = "sending",
    [ROCE_TIME_RECOVERING] = "recovering",
    [ROCE_TIME_RNR] = "rnr",
    [ROCE_TIME_PAUSED] = "paused",
    [ROCE_TIME_IDLE] = "idle",
};
static const struct shape as_activity = NAMES(activity_names);

static const char *const command_kind_names[] = {
    [ROCE_COMMAND_READ] = "read",
    [ROCE_COMMAND_WRITE] = "write",
    [ROCE_COMMAND_ADMIN] = "admin",
    [ROCE_COMMAND_OTHER] = "other",
};
static const struct shape as_command_kind = NAMES(command_kind_names);

static const char *const span_names[] = {
    [ROCE_SPAN_LATENCY] = "latency",
    [ROCE_SPAN_WAIT] = "wait",
    [ROCE_SPAN_TRANSFER] = "transfer",
    [ROCE_SPAN_UNCLEAR] = "unclear",
    [ROCE_SPAN_AFTER_DATA] = "after_data",
};
static const struct shape as_span = NAMES(span_names);

static const char *const side_names[] = {
    [ROCE_BLAME_TARGET] = "target",
    [ROCE_BLAME_NETWORK] = "network",
    [ROCE_BLAME_UNCLEAR] = "unclear",
};
static const struct shape as_side = NAMES(side_names);

static const struct shape as_work = RECORD(
    FIELD(roce_work, messages, as_number),
    FIELD(roce_work, bytes, as_number));

const struct shape as_counters = FIELDS(FORM_METRICS,
    KEYED(roce_counters, completed, as_work, as_verb),
    FIELD(roce_counters, samples, as_number),
    FIELD(roce_counters, estimated, as_flag));

static const struct shape as_latency = RECORD(
    FIELD(roce_latency, samples, as_number),
    FIELD(roce_latency, min_ns, as_wait),
    FIELD(roce_latency, mean_ns, as_wait),
    FIELD(roce_latency, p50_ns, as_wait),
    FIELD(roce_latency, p90_ns, as_wait),
    FIELD(roce_latency, p99_ns, as_wait),
    FIELD(roce_latency, max_ns, as_wait));

static const struct shape as_end = RECORD(
    FIELD(roce_end, address, as_address),
    FIELD(roce_end, qpn, as_known_psn),
    FIELD(roce_end, source_port, as_known_port),
    FIELD(roce_end, first_psn, as_known_psn),
    FIELD(roce_end, dscp, as_known_dscp),
    FIELD(roce_end, priority, as_known_priority),
    FIELD(roce_end, ecn_capable, as_known_flag),
    FIELD(roce_end, counters, as_counters),
    FIELD(roce_end, goodput, as_rate),
    KEYED(roce_end, latency, as_latency, as_latency_kind),
    KEYED(roce_end, time_ns, as_known_time, as_activity),
    FIELD(roce_end, cnp_delay_ns, as_known_time),
    FIELD(roce_end, rate_before_cnp, as_rate),
    FIELD(roce_end, rate_after_cnp, as_rate));

static const struct shape as_setup = RECORD(
    FIELD(roce_setup, seen, as_flag),
    FIELD(roce_setup, disconnected, as_flag),
    FIELD(roce_setup, retry_count, as_known),
    FIELD(roce_setup, mpa_revision, as_number),
    FIELD(roce_setup, mpa_crc, as_flag),
    FIELD(roce_setup, mpa_markers, as_flag),
    FIELD(roce_setup, port, as_known_port),
    FIELD(roce_setup, ack_timeout_ns, as_known_time),
    FIELD(roce_setup, request_frame, as_number));

const struct shape as_connection = RECORD(
    FIELD(roce_connection, number, as_number),
    ARRAY(roce_connection, flows, as_bits),
    FIELD(roce_connection, transport, as_transport),
    FIELD(roce_connection, carrier, as_carrier),
    FIELD(roce_connection, paired_by, as_pairing),
    FIELD(roce_connection, protocol, as_protocol),
    FIELD(roce_connection, vlan, as_known),
    FIELD(roce_connection, outer_vlan, as_known),
    FIELD(roce_connection, vni, as_known),
    FIELD(roce_connection, path_mtu, as_known),
    FIELD(roce_connection, first_frame, as_number),
    FIELD(roce_connection, first_ns, as_time),
    FIELD(roce_connection, last_ns, as_time),
    FIELD(roce_connection, setup, as_setup),
    FIELD(roce_connection, findings, as_finding_set),
    FIELD(roce_connection, severity, as_severity),
    ARRAY(roce_connection, ends, as_end));

/* Only numbers and flags can be stored as steps. */
static const struct shape as_sample = RECORD(
    FIELD(roce_sample, time_ns, as_time),
    FIELD(roce_sample, psn, as_psn),
    FIELD(roce_sample, ip_id, as_number),
    FIELD(roce_sample, opcode, as_number),
    FIELD(roce_sample, notified, as_flag),
    FIELD(roce_sample, own_rate, as_number),
    FIELD(roce_sample, from_rate, as_number),
    FIELD(roce_sample, to_rate, as_number));

const struct shape as_trail = RECORD(
    FIELD(roce_trail, source_mac, as_mac),
    FIELD(roce_trail, dest_mac, as_mac),
    FIELD(roce_trail, hop_limit, as_number),
    FIELD(roce_trail, first_ns, as_time),
    FIELD(roce_trail, last_ns, as_time),
    KEYED(roce_trail, episodes, as_number, as_first_copy),
    {.key = "samples", .shape = &as_sample, .layout = LAYOUT_SAMPLES});

static const struct shape as_storage_work = RECORD(
    FIELD(roce_storage_work, commands, as_number),
    FIELD(roce_storage_work, completed, as_number),
    FIELD(roce_storage_work, failed, as_number),
    FIELD(roce_storage_work, bytes, as_number),
    FIELD(roce_storage_work, min_size, as_known),
    FIELD(roce_storage_work, mean_size, as_known),
    FIELD(roce_storage_work, max_size, as_known),
    FIELD(roce_storage_work, milli_iops, as_known),
    KEYED(roce_storage_work, times, as_latency, as_span),
    KEYED(roce_storage_work, spent_ns, as_time, as_side));

static const struct shape as_operation = RECORD(
    FIELD(roce_command_type, protocol, as_protocol),
    FIELD(roce_command_type, code, as_number),
    FIELD(roce_command_type, variant, as_number),
    FIELD(roce_command_type, admin, as_flag));

static const struct shape as_spent = RANGE(0, ELAPSED_MAX, 0);

const struct shape as_timed_command = RECORD(
    FIELD(roce_timed_command, id, as_bits),
    FIELD(roce_timed_command, frame, as_number),
    FIELD(roce_timed_command, completion_frame, as_number),
    FIELD(roce_timed_command, time_ns, as_time),
    KEYED(roce_timed_command, spent_ns, as_spent, as_side),
    FIELD(roce_timed_command, length, as_number),
    FIELD(roce_timed_command, operation, as_operation),
    FIELD(roce_timed_command, kind, as_command_kind));

static const struct shape as_bucket_number = RANGE(0, ROCE_LATENCY_BUCKETS - 1, 0);

static const struct shape as_bucket = RECORD(
    FIELD(roce_storage_bucket, count, as_number),
    FIELD(roce_storage_bucket, bucket, as_bucket_number),
    FIELD(roce_storage_bucket, kind, as_command_kind));

const struct shape as_storage_queue = RECORD(
    FIELD(roce_storage_queue, connection, as_number),
    FIELD(roce_storage_queue, near_target, as_flag),
    FIELD(roce_storage_queue, host_end, as_end_index),
    FIELD(roce_storage_queue, id, as_known),
    FIELD(roce_storage_queue, open, as_number),
    FIELD(roce_storage_queue, max_depth, as_number),
    FIELD(roce_storage_queue, milli_depth, as_known),
    FIELD(roce_storage_queue, duration_ns, as_known_time),
    FIELD(roce_storage_queue, unmatched_completions, as_number),
    KEYED(roce_storage_queue, work, as_storage_work, as_command_kind),
    LIST(roce_storage_queue, slowest, as_timed_command, slowest_count),
    LIST(roce_storage_queue, buckets, as_bucket, bucket_count));
/* clang-format on */
