/* One connection in full. */
#include <inttypes.h>

#include "report/wording.h"
#include "sampling.h"
#include "text.h"

const char *const roce_activity_headings[ROCE_ACTIVITY_COUNT] = {
    [ROCE_TIME_SENDING] = "Sending", [ROCE_TIME_RECOVERING] = "Recovering",
    [ROCE_TIME_RNR] = "RNR wait",    [ROCE_TIME_PAUSED] = "Paused",
    [ROCE_TIME_IDLE] = "Idle",
};

static void write_end(struct page *page, const struct roce_end *end, bool iwarp, const char *point,
                      const char *label)
{
    roce_page_add(page, "%s", roce_address_text(&end->address).text);
    if (end->qpn >= 0)
        roce_page_item(page, "QP %" PRId32 " (0x%" PRIx32 ")", end->qpn, (uint32_t)end->qpn);
    if (end->source_port >= 0)
        roce_page_item(page, "%s port %" PRId32, iwarp ? "TCP" : "source", end->source_port);
    if (end->first_psn >= 0)
        roce_page_item(page, "first PSN %" PRId32, end->first_psn);
    if (end->dscp >= 0)
        roce_page_item(page, "DSCP %d", end->dscp);
    if (end->priority >= 0)
        roce_page_item(page, "priority %d", end->priority);
    if (end->ecn_capable >= 0)
        roce_page_item(page, "ECN %s", end->ecn_capable ? "on" : "off");
    if (point)
        roce_page_add(page, "; as seen at point %s", point);
    roce_page_end(page, label);
}

static void write_path(struct page *page, const struct roce_connection *connection)
{
    bool iwarp = connection->transport == ROCE_TRANSPORT_IWARP;
    roce_page_add(page, "%s over %s", roce_transport_name(connection->transport),
                  iwarp ? "TCP" : roce_carrier_name(connection->carrier));
    if (iwarp)
        roce_page_item(page, "%s, %s", connection->setup.mpa_crc ? "CRC" : "no CRC",
                       connection->setup.mpa_markers ? "markers" : "no markers");
    if (connection->vni >= 0)
        roce_page_item(page, "VNI %" PRId32, connection->vni);
    if (connection->outer_vlan >= 0)
        roce_page_item(page, "outer VLAN %" PRId32, connection->outer_vlan);
    if (connection->vlan >= 0)
        roce_page_item(page, "VLAN %" PRId32, connection->vlan);
    if (connection->path_mtu > 0)
        roce_page_item(page, "path MTU %" PRId32, connection->path_mtu);
    roce_page_end(page, "Transport");
    if (connection->protocol)
        roce_page_text(page, "Carries", "%s", roce_protocol_name(connection->protocol));
}

static void write_pairing(struct page *page, const struct roce_connection *connection)
{
    static const char *const evidence[] = {
        [ROCE_PAIRED_NOT] = "no: nothing in the capture ties this direction to a reverse one",
        [ROCE_PAIRED_CM] = "by the connection manager's exchange",
        [ROCE_PAIRED_PSN] = "by the PSNs that were acknowledged",
        [ROCE_PAIRED_PORT] = "by the UDP source port that both directions use",
        [ROCE_PAIRED_ELIMINATION] = "by elimination: no other QP between these hosts fits",
        [ROCE_PAIRED_TCP] = "by the TCP connection",
    };
    if (connection->transport != ROCE_TRANSPORT_UD)
        roce_page_text(page, "Paired", "%s", evidence[connection->paired_by]);
}

static void write_setup(struct page *page, const struct roce_connection *connection)
{
    const struct roce_setup *setup = &connection->setup;
    if (!setup->seen) {
        if (connection->transport != ROCE_TRANSPORT_UD)
            roce_page_text(page, "Set-up", "not seen: before the capture%s",
                           connection->transport == ROCE_TRANSPORT_IWARP ? ""
                                                                         : ", or made without CM");
        return;
    }
    if (connection->transport == ROCE_TRANSPORT_IWARP)
        roce_page_add(page, "by MPA revision %u", setup->mpa_revision);
    else
        roce_page_add(page, "by CM");
    if (setup->request_frame)
        roce_page_add(page, " in frame %" PRIu64, setup->request_frame);
    if (setup->port >= 0)
        roce_page_item(page, "port %" PRId32, setup->port);
    if (setup->retry_count >= 0)
        roce_page_item(page, "retry count %d", setup->retry_count);
    if (setup->ack_timeout_ns > 0)
        roce_page_item(page, "ACK timeout %s", roce_duration_text(setup->ack_timeout_ns).text);
    if (setup->disconnected)
        roce_page_add(page, "; later disconnected");
    roce_page_end(page, "Set-up");
}

/* Counters that are zero at both ends are left out: the point is to see the others. */
static void counter_rows(struct table *table, const struct roce_connection *connection)
{
    struct roce_counters both = roce_connection_counters(connection);
    for (const struct roce_metric *metric = roce_metrics; metric < roce_metrics + roce_metric_count;
         metric++) {
        uint32_t bit = ROCE_METRIC_BIT_AT(metric->offset);
        if (roce_metric_value(metric, &both) == 0 && !(both.unknown & bit))
            continue;
        bool in_bytes = strstr(metric->key, "bytes") != NULL;
        roce_cell(table, roce_metric_meaning(metric));
        for (const struct roce_end *end = connection->ends; end < connection->ends + 2; end++) {
            uint64_t value = roce_metric_value(metric, &end->counters);
            roce_cell(table, end->counters.unknown & bit
                                 ? "-"
                                 : roce_about(end->counters.estimated,
                                              (in_bytes ? roce_bytes_text : roce_count_text)(value))
                                       .text);
        }
    }
}

static void work_rows(struct table *table, const struct roce_connection *connection)
{
    struct roce_counters both = roce_connection_counters(connection);
    for (unsigned verb = 0; verb < ROCE_VERB_COUNT; verb++) {
        if (both.completed[verb].messages == 0)
            continue;
        roce_cell(table, roce_phrase("Messages completed: %s", roce_verb_headings[verb]).text);
        for (const struct roce_end *end = connection->ends; end < connection->ends + 2; end++) {
            const struct roce_work *work = &end->counters.completed[verb];
            struct roce_phrase done = roce_phrase("%s (%s)", roce_count_text(work->messages).text,
                                                  roce_bytes_text(work->bytes).text);
            roce_cell(table, work->messages ? done.text : "0");
        }
    }
    roce_cell(table, "Goodput");
    for (const struct roce_end *end = connection->ends; end < connection->ends + 2; end++)
        roce_cell(table, roce_about(end->counters.estimated, roce_rate_text(end->goodput)).text);
}

static void figure_rows(struct table *table, const void *connection)
{
    counter_rows(table, connection);
    work_rows(table, connection);
}

static void latency_rows(struct table *table, const void *context)
{
    static const char *const kinds[] = {
        [ROCE_LATENCY_ACK] = "request to ACK",
        [ROCE_LATENCY_READ] = "READ or atomic to response",
    };
    const struct roce_connection *connection = context;
    for (size_t end = 0; end < ROCE_COUNT(connection->ends); end++) {
        for (size_t kind = 0; kind < ROCE_LATENCY_KINDS; kind++) {
            const struct roce_latency *it = &connection->ends[end].latency[kind];
            const int64_t times[] = {it->min_ns, it->mean_ns, it->p50_ns,
                                     it->p90_ns, it->p99_ns,  it->max_ns};
            if (it->samples == 0)
                continue;
            roce_cell(table, roce_phrase("%c: %s", "AB"[end], kinds[kind]).text);
            roce_cell(table, roce_count_text(it->samples).text);
            for (size_t i = 0; i < ROCE_COUNT(times); i++)
                roce_cell(table, roce_duration_text(times[i]).text);
        }
    }
}

static void write_latency(struct page *page, const struct roce_connection *connection)
{
    static const struct column columns[] = {
        {"Round trip from here", COLUMN_LEFT},
        {"Samples", 0},
        {"Min", 0},
        {"Mean", COLUMN_SPARE},
        {"p50", 0},
        {"p90", 0},
        {"p99", 0},
        {"Max", 0},
    };
    if (roce_connection_p99(connection) < 0)
        return;
    roce_page_blank(page);
    roce_table(page, columns, ROCE_COUNT(columns), latency_rows, connection);
}

static void time_rows(struct table *table, const void *context)
{
    const struct roce_connection *connection = context;
    uint64_t duration = (uint64_t)(connection->last_ns - connection->first_ns);
    for (size_t activity = 0; activity < ROCE_ACTIVITY_COUNT; activity++) {
        roce_cell(table, roce_activity_headings[activity]);
        for (const struct roce_end *end = connection->ends; end < connection->ends + 2; end++) {
            int64_t ns = end->time_ns[activity];
            roce_cell(table, roce_duration_text(ns).text);
            roce_cell(table, ns < 0 ? "" : roce_share_text((uint64_t)ns, duration).text);
        }
    }
}

static void write_time(struct page *page, const struct roce_connection *connection)
{
    static const struct column columns[] = {
        {"Where the time went", COLUMN_LEFT}, {"End A", COLUMN_OPTIONAL},
        {"Share", COLUMN_OPTIONAL},           {"End B", COLUMN_OPTIONAL},
        {"Share", COLUMN_OPTIONAL},
    };
    if (!roce_has_time(connection, 0) && !roce_has_time(connection, 1))
        return;
    roce_page_blank(page);
    roce_table(page, columns, ROCE_COUNT(columns), time_rows, connection);
}

void roce_text_connection(struct page *page, const struct roce_report *report, size_t index)
{
    static const struct column columns[] = {{"", COLUMN_LEFT}, {"End A", 0}, {"End B", 0}};
    struct roce_connection connection;
    roce_scope_connection(&report->scope, index, &connection);

    roce_page_heading(page, "Connection %" PRIu32, connection.number);
    for (size_t end = 0; end < ROCE_COUNT(connection.ends); end++)
        write_end(page, &connection.ends[end], connection.transport == ROCE_TRANSPORT_IWARP,
                  roce_end_point_name(report, index, end), end ? "End B" : "End A");
    write_path(page, &connection);
    for (size_t end = 0; end < ROCE_COUNT(connection.ends); end++)
        roce_text_path(page, report, &connection, end);
    if (roce_connection_counters(&connection).estimated)
        roce_page_text(page, "Samples", "%s from A and %s from B; ~ marks an estimate",
                       roce_count_text(connection.ends[0].counters.samples).text,
                       roce_count_text(connection.ends[1].counters.samples).text);
    write_pairing(page, &connection);
    write_setup(page, &connection);
    roce_page_add(page, "%s from %s (frame %" PRIu64,
                  roce_duration_text(connection.last_ns - connection.first_ns).text,
                  roce_offset_text(report, connection.first_ns).text, connection.first_frame);
    roce_page_point(page, roce_end_point_name(report, index, 0));
    roce_page_text(page, "Active", ")");
    roce_page_finding_names(page, connection.findings);
    roce_page_end_styled(page, "Findings", roce_severity_style(connection.severity));

    roce_page_blank(page);
    roce_table(page, columns, ROCE_COUNT(columns), figure_rows, &connection);
    write_latency(page, &connection);
    write_time(page, &connection);
}
