/* A connection as JSON. Keys are literals throughout, since this runs for every connection. */
#include "internal.h"
#include "places.h"
#include "report/json.h"
#include "sampling.h"

ROCE_INLINE void write_work(struct roce_printer *printer, const char *verb,
                            const struct roce_work *work)
{
    roce_json_object(printer, verb);
    roce_json_uint(printer, "messages", work->messages);
    roce_json_uint(printer, "bytes", work->bytes);
    roce_json_end_object(printer);
}

void roce_json_counters(struct roce_printer *printer, const struct roce_counters *counters)
{
    _Static_assert(ROCE_VERB_COUNT == 4, "each verb has a line below");
    roce_json_object(printer, "completed");
    write_work(printer, "send", &counters->completed[ROCE_VERB_SEND]);
    write_work(printer, "write", &counters->completed[ROCE_VERB_WRITE]);
    write_work(printer, "read", &counters->completed[ROCE_VERB_READ]);
    write_work(printer, "atomic", &counters->completed[ROCE_VERB_ATOMIC]);
    roce_json_end_object(printer);

#define WRITE_METRIC(key) roce_json_uint(printer, #key, counters->key);
    ROCE_METRICS(WRITE_METRIC)
#undef WRITE_METRIC

    /* A count is always a number, so those that the capture cannot give are named apart. */
    if (!counters->unknown)
        return;
    roce_json_array(printer, "unknown");
    for (const struct roce_metric *it = roce_metrics; it < roce_metrics + roce_metric_count; it++)
        if (counters->unknown & ROCE_METRIC_BIT_AT(it->offset))
            roce_json_name(printer, NULL, it->key);
    roce_json_end_array(printer);
}

ROCE_INLINE void write_latency(struct roce_printer *printer, const char *key,
                               const struct roce_latency *latency)
{
    if (latency->samples == 0) {
        roce_json_null(printer, key);
        return;
    }
    roce_json_object(printer, key);
    roce_json_uint(printer, "samples", latency->samples);
    roce_json_known(printer, "min_ns", latency->min_ns);
    roce_json_known(printer, "mean_ns", latency->mean_ns);
    roce_json_known(printer, "p50_ns", latency->p50_ns);
    roce_json_known(printer, "p90_ns", latency->p90_ns);
    roce_json_known(printer, "p99_ns", latency->p99_ns);
    roce_json_known(printer, "max_ns", latency->max_ns);
    roce_json_end_object(printer);
}

void roce_json_latency(struct roce_printer *printer, const char *key,
                       const struct roce_latency *latency)
{
    write_latency(printer, key, latency);
}

static void write_time(struct roce_printer *printer, const int64_t *time_ns)
{
    _Static_assert(ROCE_ACTIVITY_COUNT == 5, "each activity has a line below");
    if (time_ns[ROCE_TIME_SENDING] < 0) {
        roce_json_null(printer, "time");
        return;
    }
    roce_json_object(printer, "time");
    roce_json_known(printer, "sending_ns", time_ns[ROCE_TIME_SENDING]);
    roce_json_known(printer, "recovering_ns", time_ns[ROCE_TIME_RECOVERING]);
    roce_json_known(printer, "rnr_ns", time_ns[ROCE_TIME_RNR]);
    roce_json_known(printer, "paused_ns", time_ns[ROCE_TIME_PAUSED]);
    roce_json_known(printer, "idle_ns", time_ns[ROCE_TIME_IDLE]);
    roce_json_end_object(printer);
}

static void write_congestion(struct roce_printer *printer, const struct roce_end *end)
{
    if (end->cnp_delay_ns < 0 && end->rate_before_cnp < 0 && end->rate_after_cnp < 0) {
        roce_json_null(printer, "congestion");
        return;
    }
    roce_json_object(printer, "congestion");
    roce_json_known(printer, "cnp_delay_ns", end->cnp_delay_ns);
    roce_json_known(printer, "rate_before_bps", end->rate_before_cnp);
    roce_json_known(printer, "rate_after_bps", end->rate_after_cnp);
    roce_json_end_object(printer);
}

static void write_end(struct roce_printer *printer, const struct roce_end *end, bool iwarp,
                      const char *point, struct roce_path path)
{
    roce_json_object(printer, NULL);
    roce_json_address(printer, "address", &end->address);
    roce_json_point(printer, point);
    if (iwarp) {
        roce_json_known(printer, "port", end->source_port);
    } else {
        roce_json_known(printer, "qpn", end->qpn);
        roce_json_known(printer, "source_port", end->source_port);
        roce_json_known(printer, "first_psn", end->first_psn);
    }
    roce_json_known(printer, "dscp", end->dscp);
    roce_json_known(printer, "priority", end->priority);
    if (end->ecn_capable < 0)
        roce_json_null(printer, "ecn_capable");
    else
        roce_json_bool(printer, "ecn_capable", end->ecn_capable);
    roce_json_counters(printer, &end->counters);
    roce_json_known(printer, "goodput_bps", end->goodput);
    write_latency(printer, "ack_latency", &end->latency[ROCE_LATENCY_ACK]);
    write_latency(printer, "read_latency", &end->latency[ROCE_LATENCY_READ]);
    write_time(printer, end->time_ns);
    write_congestion(printer, end);
    if (end->counters.estimated) {
        roce_json_uint(printer, "samples", end->counters.samples);
        roce_json_raw(printer, "estimated", "[" ESTIMATED_COUNTERS ",\"goodput_bps\"],");
    }
    if (path.count)
        roce_json_path(printer, path);
    roce_json_end_object(printer);
}

static void write_setup(struct roce_printer *printer, const struct roce_setup *setup)
{
    if (!setup->seen) {
        roce_json_null(printer, "setup");
        return;
    }
    roce_json_object(printer, "setup");
    roce_json_nonzero(printer, "request_frame", setup->request_frame);
    roce_json_known(printer, "port", setup->port);
    roce_json_known(printer, "retry_count", setup->retry_count);
    roce_json_known(printer, "ack_timeout_ns", setup->ack_timeout_ns);
    roce_json_bool(printer, "disconnected", setup->disconnected);
    roce_json_end_object(printer);
}

static void write_mpa(struct roce_printer *printer, const struct roce_setup *setup)
{
    roce_json_object(printer, "mpa");
    roce_json_nonzero(printer, "revision", setup->mpa_revision);
    roce_json_bool(printer, "crc", setup->mpa_crc);
    roce_json_bool(printer, "markers", setup->mpa_markers);
    roce_json_end_object(printer);
}

static void write_finding_names(struct roce_printer *printer, roce_finding_set findings)
{
    roce_json_array(printer, "findings");
    ROCE_FOR_EACH_KIND(kind, findings)
        roce_json_name(printer, NULL, roce_finding_name(kind).text);
    roce_json_end_array(printer);
}

static void write_connection(struct roce_printer *printer, const struct roce_connection *connection,
                             const char *const *points, const struct roce_path *paths)
{
    bool has_severity = connection->severity != ROCE_SEVERITY_NONE;

    roce_json_object(printer, NULL);
    roce_json_uint(printer, "id", connection->number);
    roce_json_name(printer, "transport", roce_transport_name(connection->transport));
    roce_json_name(printer, "carrier", roce_carrier_name(connection->carrier));
    roce_json_name(printer, "protocol", roce_protocol_name(connection->protocol));
    roce_json_name(printer, "paired_by", roce_pairing_name(connection->paired_by));
    roce_json_known(printer, "vlan", connection->vlan);
    roce_json_known(printer, "outer_vlan", connection->outer_vlan);
    roce_json_known(printer, "vni", connection->vni);
    roce_json_known(printer, "path_mtu", connection->path_mtu);
    roce_json_uint(printer, "first_frame", connection->first_frame);
    roce_json_known(printer, "start_ns", connection->first_ns);
    roce_json_known(printer, "duration_ns", connection->last_ns - connection->first_ns);
    write_setup(printer, &connection->setup);
    if (connection->transport == ROCE_TRANSPORT_IWARP)
        write_mpa(printer, &connection->setup);
    roce_json_name(printer, "severity",
                   has_severity ? roce_severity_name(connection->severity) : NULL);
    write_finding_names(printer, connection->findings);
    roce_json_array(printer, "ends");
    for (size_t i = 0; i < ROCE_COUNT(connection->ends); i++)
        write_end(printer, &connection->ends[i], connection->transport == ROCE_TRANSPORT_IWARP,
                  points[i], paths[i]);
    roce_json_end_array(printer);
    roce_json_end_object(printer);
}

void roce_json_connection(struct roce_printer *printer, const struct roce_connection *connection)
{
    write_connection(printer, connection, (const char *[]){NULL, NULL},
                     (const struct roce_path[2]){{0}});
}

void roce_json_listed_connection(struct roce_printer *printer, const struct roce_report *report,
                                 size_t index, const struct roce_connection *connection)
{
    const char *points[] = {roce_end_point_name(report, index, 0),
                            roce_end_point_name(report, index, 1)};
    const struct roce_path paths[] = {roce_end_path(report, connection, 0),
                                      roce_end_path(report, connection, 1)};

    write_connection(printer, connection, points, paths);
}
