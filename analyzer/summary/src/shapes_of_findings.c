/* Occurrences, digests and findings. */
#include "shapes.h"

/* clang-format off */
static const char *const severity_names[] = {
    [ROCE_SEVERITY_NONE] = "none",
    [ROCE_SEVERITY_INFO] = "info",
    [ROCE_SEVERITY_WARNING] = "warning",
    [ROCE_SEVERITY_ERROR] = "error",
};
const struct shape as_severity = NAMES(severity_names);

static const char *const spread_shape_names[] = {
    [ROCE_SPREAD_NO_HOSTS] = "no-hosts",
    [ROCE_SPREAD_ONE_WAY] = "one-way",
    [ROCE_SPREAD_PAIR] = "pair",
    [ROCE_SPREAD_MANY] = "many",
    [ROCE_SPREAD_TO] = "to",
    [ROCE_SPREAD_FROM] = "from",
    [ROCE_SPREAD_TO_OR_FROM] = "to-or-from",
};
static const struct shape as_spread_shape = NAMES(spread_shape_names);

static const struct shape as_cost = RECORD(
    FIELD(roce_cost, packets, as_number),
    FIELD(roce_cost, resent_packets, as_number),
    FIELD(roce_cost, resent_bytes, as_number),
    FIELD(roce_cost, time_ns, as_known_time));

static const struct shape as_traffic = RECORD(
    FIELD(roce_traffic, source_qpn, as_known_psn),
    FIELD(roce_traffic, destination_qpn, as_known_psn),
    FIELD(roce_traffic, source_port, as_known_port),
    FIELD(roce_traffic, priority, as_known_priority),
    FIELD(roce_traffic, over_tcp, as_flag));

/* The kind comes first, since the facts are read by it. */
static const struct shape as_occurrence = RECORD(
    FIELD(roce_occurrence, kind, as_finding_kind),
    FIELD(roce_occurrence, severity, as_severity),
    FIELD(roce_occurrence, count, as_number),
    FIELD(roce_occurrence, time_ns, as_known_time),
    ARRAY(roce_occurrence, frames, as_number),
    FIELD(roce_occurrence, flow, as_bits),
    FIELD(roce_occurrence, connection, as_number),
    FIELD(roce_occurrence, has_hosts, as_flag),
    FIELD(roce_occurrence, source, as_address),
    FIELD(roce_occurrence, destination, as_address),
    FIELD(roce_occurrence, traffic, as_traffic),
    FIELD(roce_occurrence, cost, as_cost),
    {.key = "facts", .layout = LAYOUT_FACTS});

const struct shape as_digest = RECORD(
    FIELD(roce_digest, worst, as_occurrence),
    FIELD(roce_digest, occurrences, as_number),
    FIELD(roce_digest, count, as_number),
    FIELD(roce_digest, first_ns, as_known_time),
    FIELD(roce_digest, last_ns, as_known_time),
    FIELD(roce_digest, cost, as_cost));

static const struct shape as_spread = RECORD(
    FIELD(roce_spread, shape, as_spread_shape),
    FIELD(roce_spread, host, as_address),
    FIELD(roce_spread, other, as_address),
    FIELD(roce_spread, count, as_number),
    FIELD(roce_spread, out_of, as_number));

const struct shape as_finding = RECORD(
    FIELD(roce_finding, kind, as_finding_kind),
    FIELD(roce_finding, severity, as_severity),
    FIELD(roce_finding, count, as_number),
    FIELD(roce_finding, first_ns, as_known_time),
    FIELD(roce_finding, last_ns, as_known_time),
    FIELD(roce_finding, cost, as_cost),
    FIELD(roce_finding, worst, as_occurrence),
    FIELD(roce_finding, spread, as_spread),
    FIELD(roce_finding, connection_total, as_number),
    LIST(roce_finding, frames, as_number, frame_count),
    FIELD(roce_finding, occurrence_total, as_number),
    LIST(roce_finding, occurrences, as_occurrence, occurrence_count));
/* clang-format on */
