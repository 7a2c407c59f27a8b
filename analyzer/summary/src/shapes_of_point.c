/* A point, its inputs, its totals and its links. */
#include "shapes.h"

/* clang-format off */
static const char *const limit_names[] = {
    [ROCE_LIMIT_PAUSE] = "pause",
    [ROCE_LIMIT_DCBX] = "dcbx",
    [ROCE_LIMIT_ERSPAN] = "erspan",
    [ROCE_LIMIT_STATIONS] = "stations",
    [ROCE_LIMIT_CM] = "cm",
    [ROCE_LIMIT_REQUESTS] = "requests",
    [ROCE_LIMIT_RESPONSES] = "responses",
    [ROCE_LIMIT_STRICT] = "strict",
    [ROCE_LIMIT_SFLOW] = "sflow",
};
static const struct shape as_limit = NAMES(limit_names);

static const char *const other_names[] = {
    [ROCE_OTHER_LINK_TYPE] = "link-type",
    [ROCE_OTHER_ETHERNET] = "ethernet",
    [ROCE_OTHER_ARP] = "arp",
    [ROCE_OTHER_LLDP] = "lldp",
    [ROCE_OTHER_TCP] = "tcp",
    [ROCE_OTHER_UDP] = "udp",
    [ROCE_OTHER_ICMP] = "icmp",
    [ROCE_OTHER_FRAGMENT] = "fragment",
    [ROCE_OTHER_IP] = "ip",
    [ROCE_OTHER_INFINIBAND] = "infiniband",
    [ROCE_OTHER_TOO_DEEP] = "too-deep",
    [ROCE_OTHER_UNREADABLE] = "unreadable",
    [ROCE_OTHER_MACSEC] = "macsec",
    [ROCE_OTHER_ESP] = "esp",
    [ROCE_OTHER_ROCE_PORT] = "roce-port",
    [ROCE_OTHER_MRC] = "mrc",
    [ROCE_OTHER_UET] = "uet",
    [ROCE_OTHER_TRIMMED] = "trimmed",
    [ROCE_OTHER_SFLOW] = "sflow",
};
static const struct shape as_other = NAMES(other_names);

static const char *const wrappers_names[] = {
    [ROCE_WRAPPER_VLAN] = "vlan",
    [ROCE_WRAPPER_QINQ] = "qinq",
    [ROCE_WRAPPER_ERSPAN1] = "erspan1",
    [ROCE_WRAPPER_ERSPAN2] = "erspan2",
    [ROCE_WRAPPER_ERSPAN3] = "erspan3",
    [ROCE_WRAPPER_GRE] = "gre",
    [ROCE_WRAPPER_GRE_8949] = "gre-8949",
    [ROCE_WRAPPER_TZSP] = "tzsp",
    [ROCE_WRAPPER_VXLAN] = "vxlan",
    [ROCE_WRAPPER_GENEVE] = "geneve",
    [ROCE_WRAPPER_SRV6] = "srv6",
    [ROCE_WRAPPER_IP_IN_IP] = "ip-in-ip",
    [ROCE_WRAPPER_MPLS] = "mpls",
    [ROCE_WRAPPER_PBB] = "pbb",
    [ROCE_WRAPPER_ARISTA] = "arista",
    [ROCE_WRAPPER_VN_TAG] = "vn-tag",
    [ROCE_WRAPPER_E_TAG] = "e-tag",
    [ROCE_WRAPPER_MACSEC] = "macsec",
    [ROCE_WRAPPER_CISCO_METADATA] = "cisco-metadata",
};
static const struct shape as_wrappers = NAME_SET(wrappers_names);

/* In the order of the bits of enum roce_withheld. */
static const char *const withheld_names[ROCE_WITHHELD_COUNT] = {
    "latency", "rates", "shares", "timeouts", "sequence", "naks", "work",
};
static const struct shape as_withheld = NAME_SET(withheld_names);

const struct shape as_heading = RECORD(
    FIELD(heading, version, as_number),
    FIELD(heading, written_by, as_text));

const struct shape as_point = RECORD(
    FIELD(roce_point, name, as_text),
    FIELD(roce_point, speed, as_number),
    FIELD(roce_point, stopped_ns, as_time));

const struct shape as_inputs = RECORD(
    FIELD(roce_inputs, filter, as_text),
    FIELD(roce_inputs, link_speed, as_number),
    FIELD(roce_inputs, ignored, as_finding_set),
    FIELD(roce_inputs, icrc_skipped, as_flag),
    FIELD(roce_inputs, strict, as_flag),
    FIELD(roce_inputs, interrupted, as_flag),
    FIELD(roce_inputs, out_of_memory, as_flag));

const struct shape as_file = RECORD(
    FIELD(roce_input_file, name, as_text),
    FIELD(roce_input_file, format, as_text),
    FIELD(roce_input_file, compression, as_text),
    FIELD(roce_input_file, problem, as_text));

const struct shape as_interface = RECORD(
    FIELD(roce_input_interface, name, as_text),
    FIELD(roce_input_interface, speed, as_number),
    FIELD(roce_input_interface, drops, as_known),
    FIELD(roce_input_interface, snap_length, as_number),
    FIELD(roce_input_interface, link_type, as_number));

static const char *const damage_names[] = {
    [ROCE_SFLOW_SOUND] = "none",
    [ROCE_SFLOW_CUT] = "cut",
    [ROCE_SFLOW_BAD_VERSION] = "version",
    [ROCE_SFLOW_BAD_HEADER] = "header",
    [ROCE_SFLOW_BAD_LENGTH] = "length",
    [ROCE_SFLOW_BAD_SAMPLE] = "sample",
};
static const struct shape as_damage = NAMES(damage_names);

static const struct shape as_sflow = RECORD(
    FIELD(roce_sflow_counts, agents, as_number),
    FIELD(roce_sflow_counts, datagrams, as_number),
    FIELD(roce_sflow_counts, lost_datagrams, as_number),
    FIELD(roce_sflow_counts, repeated_datagrams, as_number),
    KEYED(roce_sflow_counts, damaged, as_number, as_damage),
    FIELD(roce_sflow_counts, flow_samples, as_number),
    FIELD(roce_sflow_counts, rdma_samples, as_number),
    FIELD(roce_sflow_counts, counter_samples, as_number),
    FIELD(roce_sflow_counts, drop_reports, as_number));

static const struct shape as_capture = RECORD(
    FIELD(roce_capture_counts, packets, as_number),
    FIELD(roce_capture_counts, bytes, as_number),
    FIELD(roce_capture_counts, rdma_packets, as_number),
    FIELD(roce_capture_counts, truncated_packets, as_number),
    FIELD(roce_capture_counts, cut, as_cut),
    FIELD(roce_capture_counts, duplicate_packets, as_number),
    FIELD(roce_capture_counts, malformed_packets, as_number),
    FIELD(roce_capture_counts, dropped_packets, as_number),
    FIELD(roce_capture_counts, mirror_drops, as_number),
    FIELD(roce_capture_counts, first_ns, as_known_time),
    FIELD(roce_capture_counts, last_ns, as_known_time),
    FIELD(roce_capture_counts, wrappers, as_wrappers),
    KEYED(roce_capture_counts, carriers, as_number, as_carrier),
    KEYED(roce_capture_counts, others, as_number, as_other),
    KEYED(roce_capture_counts, over_limit, as_number, as_limit),
    FIELD(roce_capture_counts, sample_rate, as_number),
    FIELD(roce_capture_counts, sflow, as_sflow));

static const struct shape as_totals = RECORD(
    FIELD(roce_totals, counters, as_counters),
    FIELD(roce_totals, connections, as_number),
    FIELD(roce_totals, unpaired, as_number),
    FIELD(roce_totals, evicted, as_number),
    FIELD(roce_totals, pause_frames, as_number),
    FIELD(roce_totals, management_packets, as_number),
    FIELD(roce_totals, icrc_ok, as_number),
    FIELD(roce_totals, icrc_unchecked, as_number),
    FIELD(roce_totals, vcrc_bad, as_number),
    FIELD(roce_totals, mpa_crc_bad, as_number),
    FIELD(roce_totals, fecn, as_number),
    ARRAY(roce_totals, opcodes, as_number));

static const struct shape as_other_row = RECORD(
    FIELD(roce_other_row, packets, as_number),
    FIELD(roce_other_row, number, as_number),
    FIELD(roce_other_row, other, as_other));

const struct shape as_snapshot = RECORD(
    FIELD(roce_snapshot, capture, as_capture),
    FIELD(roce_snapshot, totals, as_totals),
    FIELD(roce_snapshot, withheld, as_withheld),
    LIST(roce_snapshot, other_rows, as_other_row, other_row_count));

const struct shape as_pause_row = RECORD(
    FIELD(roce_pause_row, source, as_mac),
    FIELD(roce_pause_row, priority, as_pause_priority),
    FIELD(roce_pause_row, link, as_number),
    FIELD(roce_pause_row, xoff, as_number),
    FIELD(roce_pause_row, xon, as_number),
    FIELD(roce_pause_row, quanta, as_number),
    FIELD(roce_pause_row, paused_ns, as_known_time),
    FIELD(roce_pause_row, longest_ns, as_known_time),
    FIELD(roce_pause_row, observed_ns, as_known_time),
    FIELD(roce_pause_row, ignored_packets, as_number),
    FIELD(roce_pause_row, direction_known, as_flag));

static const struct shape as_ets = RECORD(
    FIELD(roce_dcbx_ets, present, as_flag),
    FIELD(roce_dcbx_ets, willing, as_flag),
    ARRAY(roce_dcbx_ets, class_of_priority, as_number),
    ARRAY(roce_dcbx_ets, percent_of_class, as_number),
    ARRAY(roce_dcbx_ets, algorithm_of_class, as_number));

static const struct shape as_priority = RANGE(0, ROCE_PRIORITIES - 1, 0);

static const struct shape as_application = RECORD(
    FIELD(roce_dcbx_application, priority, as_priority),
    FIELD(roce_dcbx_application, selector, as_number),
    FIELD(roce_dcbx_application, value, as_number));

static const struct shape as_dcbx = RECORD(
    FIELD(roce_dcbx, cee, as_flag),
    FIELD(roce_dcbx, has_pfc, as_flag),
    FIELD(roce_dcbx, pfc_willing, as_flag),
    FIELD(roce_dcbx, pfc_capability, as_number),
    FIELD(roce_dcbx, pfc_enabled, as_number),
    FIELD(roce_dcbx, ets, as_ets),
    FIELD(roce_dcbx, ets_recommendation, as_ets),
    LIST(roce_dcbx, applications, as_application, application_count));

const struct shape as_dcbx_row = RECORD(
    FIELD(roce_dcbx_row, source, as_mac),
    FIELD(roce_dcbx_row, interface, as_number),
    FIELD(roce_dcbx_row, frame, as_number),
    FIELD(roce_dcbx_row, time_ns, as_time),
    FIELD(roce_dcbx_row, dcbx, as_dcbx));

static const struct shape as_port_traffic = RECORD(
    FIELD(roce_port_traffic, samples, as_number),
    FIELD(roce_port_traffic, marked_samples, as_number),
    FIELD(roce_port_traffic, packets, as_number),
    FIELD(roce_port_traffic, wire_bytes, as_number));

static const struct shape as_gauge = RECORD(
    FIELD(roce_gauge, samples, as_number),
    FIELD(roce_gauge, sum, as_number),
    FIELD(roce_gauge, most, as_number));

const struct shape as_port_row = RECORD(
    FIELD(roce_port_row, agent, as_address),
    FIELD(roce_port_row, index, as_number),
    ARRAY(roce_port_row, name, as_number),
    FIELD(roce_port_row, sample_rate, as_number),
    FIELD(roce_port_row, speed, as_known),
    ARRAY(roce_port_row, traffic, as_port_traffic),
    FIELD(roce_port_row, drop_reports, as_number),
    FIELD(roce_port_row, queue_bytes, as_gauge),
    FIELD(roce_port_row, transit_ns, as_gauge),
    FIELD(roce_port_row, counted_ns, as_time),
    ARRAY(roce_port_row, counters, as_known_time));

const struct shape as_crossing = RECORD(
    FIELD(roce_crossing, source, as_address),
    FIELD(roce_crossing, destination, as_address),
    FIELD(roce_crossing, qpn, as_psn),
    FIELD(roce_crossing, agent, as_address),
    ARRAY(roce_crossing, ports, as_number),
    FIELD(roce_crossing, hop_limit, as_number),
    FIELD(roce_crossing, traffic, as_port_traffic));
/* clang-format on */
