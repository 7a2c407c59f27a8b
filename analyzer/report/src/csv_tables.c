/* The tables of --format csv. Columns have the names of the JSON report's keys. */
#include <errno.h>

#include "csv_tables.h"
#include "internal.h"
#include "nic_sections.h"
#include "places.h"
#include "report/wording.h"
#include "series/series.h"

#define LISTED_NUMBERS 100 /* in one cell */

void roce_csv_moment(struct csv *csv, const struct roce_report *report, const char *ns_name,
                     const char *offset_name, int64_t ns)
{
    roce_csv_known(csv, ns_name, ns);
    if (ns < 0)
        roce_csv_text(csv, offset_name, NULL);
    else
        roce_csv_seconds(csv, offset_name, ns - roce_scope_origin(&report->scope));
}

void roce_csv_cost(struct csv *csv, const struct roce_cost *cost)
{
    roce_csv_uint(csv, "cost_packets", cost->packets);
    roce_csv_uint(csv, "cost_resent_packets", cost->resent_packets);
    roce_csv_uint(csv, "cost_resent_bytes", cost->resent_bytes);
    roce_csv_known(csv, "cost_time_ns", cost->time_ns);
}

static void write_work(struct csv *csv, const struct roce_counters *counters)
{
    for (enum roce_verb verb = 0; verb < ROCE_VERB_COUNT; verb++) {
        csv->prefixes[1] = roce_verb_name(verb);
        roce_csv_uint(csv, "_messages", counters->completed[verb].messages);
        roce_csv_uint(csv, "_bytes", counters->completed[verb].bytes);
    }
    csv->prefixes[1] = NULL;
}

void roce_csv_latency(struct csv *csv, const struct roce_latency *latency)
{
    roce_csv_known(csv, "min_ns", latency->min_ns);
    roce_csv_known(csv, "mean_ns", latency->mean_ns);
    roce_csv_known(csv, "p50_ns", latency->p50_ns);
    roce_csv_known(csv, "p90_ns", latency->p90_ns);
    roce_csv_known(csv, "p99_ns", latency->p99_ns);
    roce_csv_known(csv, "max_ns", latency->max_ns);
}

static void write_latency(struct csv *csv, const char *prefix, const struct roce_latency *latency)
{
    csv->prefixes[1] = prefix;
    roce_csv_uint(csv, "samples", latency->samples);
    roce_csv_latency(csv, latency);
    csv->prefixes[1] = NULL;
}

static void write_identity(struct csv *csv, const struct roce_end *end)
{
    roce_csv_text(csv, "address", roce_address_text(&end->address).text);
    roce_csv_known(csv, "qpn", end->qpn);
    roce_csv_known(csv, "source_port", end->source_port);
}

static void write_figures(struct csv *csv, const struct roce_end *end)
{
    roce_csv_known(csv, "first_psn", end->first_psn);
    roce_csv_known(csv, "dscp", end->dscp);
    roce_csv_known(csv, "priority", end->priority);
    roce_csv_bool(csv, "ecn_capable", end->ecn_capable);
    for (const struct roce_metric *it = roce_metrics; it < roce_metrics + roce_metric_count; it++)
        roce_csv_uint(csv, it->key, roce_metric_value(it, &end->counters));
    write_work(csv, &end->counters);
    roce_csv_known(csv, "goodput_bps", end->goodput);
    write_latency(csv, "ack_latency_", &end->latency[ROCE_LATENCY_ACK]);
    write_latency(csv, "read_latency_", &end->latency[ROCE_LATENCY_READ]);
    for (enum roce_activity activity = 0; activity < ROCE_ACTIVITY_COUNT; activity++) {
        csv->prefixes[1] = roce_activity_name(activity);
        roce_csv_known(csv, "_ns", end->time_ns[activity]);
    }
    csv->prefixes[1] = NULL;
    roce_csv_known(csv, "cnp_delay_ns", end->cnp_delay_ns);
}

static void write_unknown(struct csv *csv, const struct roce_end *end)
{
    struct csv_list keys;

    keys.length = 0;
    keys.text[0] = '\0';
    for (const struct roce_metric *it = roce_metrics; it < roce_metrics + roce_metric_count; it++)
        if (end->counters.unknown & ROCE_METRIC_BIT_AT(it->offset))
            roce_csv_list_add(&keys, it->key);
    roce_csv_text(csv, "unknown", keys.text);
}

static void write_ends(struct csv *csv, const struct roce_connection *connection,
                       void (*write)(struct csv *, const struct roce_end *))
{
    for (size_t end = 0; end < 2; end++) {
        csv->prefixes[0] = end == 0 ? "a_" : "b_";
        write(csv, &connection->ends[end]);
    }
    csv->prefixes[0] = NULL;
}

static void write_connection(struct csv *csv, const struct roce_report *report, size_t index,
                             const struct roce_connection *connection)
{
    struct csv_list findings;
    findings.length = 0;
    findings.text[0] = '\0';
    ROCE_FOR_EACH_KIND(kind, connection->findings)
        roce_csv_list_add(&findings, roce_finding_name(kind).text);

    roce_csv_uint(csv, "id", connection->number);
    write_ends(csv, connection, write_identity);
    roce_csv_text(csv, "transport", roce_transport_name(connection->transport));
    roce_csv_text(csv, "carrier", roce_carrier_name(connection->carrier));
    roce_csv_text(csv, "protocol", roce_protocol_name(connection->protocol));
    roce_csv_text(csv, "severity",
                  connection->severity ? roce_severity_name(connection->severity) : NULL);
    roce_csv_text(csv, "findings", findings.text);
    roce_csv_text(csv, "paired_by", roce_pairing_name(connection->paired_by));
    roce_csv_known(csv, "vlan", connection->vlan);
    roce_csv_known(csv, "outer_vlan", connection->outer_vlan);
    roce_csv_known(csv, "vni", connection->vni);
    roce_csv_known(csv, "path_mtu", connection->path_mtu);
    roce_csv_uint(csv, "first_frame", connection->first_frame);
    roce_csv_moment(csv, report, "start_ns", "start_s", connection->first_ns);
    roce_csv_known(csv, "duration_ns", connection->last_ns - connection->first_ns);
    write_ends(csv, connection, write_figures);
    write_ends(csv, connection, write_unknown);
    for (size_t end = 0; end < 2; end++)
        roce_csv_text(csv, end ? "b_point" : "a_point", roce_end_point_name(report, index, end));
    roce_csv_bool(csv, "estimated", roce_connection_counters(connection).estimated);
    roce_csv_end_row(csv);
}

static void write_connections(struct roce_printer *printer, const struct roce_report *report,
                              const struct roce_series *series)
{
    const struct roce_scope *scope = &report->scope;
    struct csv csv = {printer, .is_heading = true};
    struct roce_connection connection = {0};
    struct roce_ranking_request request = {.order =
                                               report->order ? report->order : &roce_order_bytes};
    bool ranked = report->order || report->top;
    (void)series;

    if (ranked && !roce_rank_scope(scope, report->top ? report->top : ROCE_TOP_ALL, &request, 1)) {
        printer->error = ENOMEM;
        return;
    }
    write_connection(&csv, report, 0, &connection);
    size_t count = ranked ? request.ranking.count : scope->snapshot->connection_count;
    for (size_t i = 0; i < count && !printer->error; i++) {
        size_t index = ranked ? request.ranking.ranks[i].index : i;
        roce_scope_connection(scope, index, &connection);
        if (roce_selection_matches(scope->selection, &connection))
            write_connection(&csv, report, index, &connection);
    }
    roce_ranking_free(&request.ranking);
}

static void write_finding(struct csv *csv, const struct roce_report *report,
                          const struct roce_finding *finding)
{
    const struct roce_finding_type *type = &roce_finding_types[finding->kind];
    const struct roce_address *host = roce_finding_host(finding);
    struct finding_frames first = roce_finding_frames(report, finding);
    struct csv_list frames = {0};
    struct csv_list connections = {0};
    for (size_t i = 0; i < first.count; i++)
        roce_csv_list_add_number(&frames, first.numbers[i]);
    for (size_t i = 0; i < ROCE_MIN(finding->connection_count, LISTED_NUMBERS); i++)
        roce_csv_list_add_number(&connections, finding->connections[i]);

    roce_csv_text(csv, "id", type->id);
    roce_csv_text(csv, "cause", type->cause);
    roce_csv_text(csv, "severity", roce_severity_name(finding->severity));
    roce_csv_uint(csv, "count", finding->count);
    roce_csv_text(csv, "title", roce_finding_heading(finding).text);
    roce_csv_text(csv, "host", host ? roce_address_text(host).text : NULL);
    roce_csv_moment(csv, report, "first_ns", "first_s", finding->first_ns);
    roce_csv_moment(csv, report, "last_ns", "last_s", finding->last_ns);
    roce_csv_cost(csv, &finding->cost);
    roce_csv_uint(csv, "occurrence_total", finding->occurrence_total);
    roce_csv_uint(csv, "connection_total", finding->connection_count);
    roce_csv_text(csv, "connections", connections.text);
    roce_csv_text(csv, "frames", frames.text);
    roce_csv_text(csv, "status", type->status ? type->status_name : NULL);
    roce_csv_text(csv, "summary", roce_finding_summary(finding).text);
    roce_csv_text(csv, "advice", roce_finding_advice(finding).text);
    roce_csv_text(csv, "counters", roce_finding_counters(finding->kind));
    roce_csv_text(csv, "point", first.point);
    roce_csv_end_row(csv);
}

static void write_findings(struct roce_printer *printer, const struct roce_report *report,
                           const struct roce_series *series)
{
    static const struct roce_finding none;
    const struct roce_snapshot *snapshot = report->scope.snapshot;
    struct csv csv = {printer, .is_heading = true};
    (void)series;

    write_finding(&csv, report, &none);
    for (size_t i = 0; i < snapshot->finding_count; i++)
        if (roce_scope_has_finding(&report->scope, &snapshot->findings[i]))
            write_finding(&csv, report, &snapshot->findings[i]);
}

static void write_pause(struct csv *csv, const struct roce_report *report,
                        const struct roce_pause_row *row)
{
    const struct roce_address *host = roce_pause_host(report, row);

    roce_csv_text(csv, "source", roce_mac_text(row->source).text);
    if (row->priority == ROCE_PRIORITY_ALL)
        roce_csv_text(csv, "priority", "all");
    else
        roce_csv_uint(csv, "priority", row->priority);
    roce_csv_uint(csv, "xoff", row->xoff);
    roce_csv_uint(csv, "xon", row->xon);
    roce_csv_uint(csv, "quanta", row->quanta);
    roce_csv_known(csv, "paused_ns", row->paused_ns);
    roce_csv_known(csv, "longest_ns", row->longest_ns);
    roce_csv_known(csv, "observed_ns", row->observed_ns);
    roce_csv_bool(csv, "direction_known", row->direction_known);
    roce_csv_uint(csv, "ignored_packets", row->ignored_packets);
    roce_csv_text(csv, "host", host ? roce_address_text(host).text : NULL);
    roce_csv_text(csv, "point", roce_point_name(report, row->point));
    roce_csv_end_row(csv);
}

static void write_pauses(struct roce_printer *printer, const struct roce_report *report,
                         const struct roce_series *series)
{
    const struct roce_snapshot *snapshot = report->scope.snapshot;
    struct csv csv = {printer, .is_heading = true};
    (void)series;

    write_pause(&csv, report, &(struct roce_pause_row){0});
    for (size_t i = 0; i < snapshot->pause_count; i++)
        write_pause(&csv, report, &snapshot->pauses[i]);
}

struct timeline_table {
    struct csv csv;
    const struct roce_report *report;
    const struct timeline *timeline;
    const struct roce_snapshot *snapshot;
    const char *point; /* NULL unless there are several */
    bool untimed[PAUSE_CLASSES];
};

static void write_bucket(struct timeline_table *table, const struct bucket *bucket)
{
    struct csv *csv = &table->csv;
    int64_t width_ns = table->timeline->width_ns;
    int64_t start_ns = ROCE_MAX(bucket_start(table->timeline, bucket), 0);

    roce_csv_moment(csv, table->report, "start_ns", "start_s", start_ns);
    roce_csv_known(csv, "width_ns", width_ns);
    roce_csv_known(csv, "throughput_bps", roce_rate(bucket->values[COLUMN_WIRE_BYTES], width_ns));
    roce_csv_known(csv, "goodput_bps", roce_rate(bucket->values[COLUMN_GOODPUT_BYTES], width_ns));
    for (enum timeline_column column = 0; column < TIMELINE_COLUMNS; column++) {
        bool unknown = column >= COLUMN_PAUSED && (table->untimed[column - COLUMN_PAUSED] ||
                                                   !table->snapshot->totals.pause_frames);
        roce_csv_known(csv, roce_column_name(column).text,
                       unknown ? ROCE_UNKNOWN : (int64_t)bucket->values[column]);
    }
    if (table->point)
        roce_csv_text(csv, "point", table->point);
    roce_csv_end_row(csv);
}

/* A stall must show as rows of zeros, but a wild timestamp must not bring years of them. */
static void write_buckets(struct timeline_table table)
{
    const struct roce_snapshot *snapshot = table.snapshot;
    const struct timeline *timeline = table.timeline;
    struct bucket_run run = roce_timeline_main_run(timeline);
    struct bucket empty = {0};

    for (size_t i = 0; i < snapshot->pause_count; i++)
        table.untimed[snapshot->pauses[i].priority] |= snapshot->pauses[i].paused_ns < 0;
    if (table.csv.is_heading)
        write_bucket(&table, &empty);
    for (size_t i = 0; i < timeline->count; i++) {
        const struct bucket *bucket = &timeline->buckets[i];
        for (; i > run.first && i < run.end && empty.number < bucket->number; empty.number++)
            write_bucket(&table, &empty);
        write_bucket(&table, bucket);
        empty.number = bucket->number + 1;
    }
}

static void write_timeline(struct roce_printer *printer, const struct roce_report *report,
                           const struct roce_series *series)
{
    const struct roce_point_series *points = report->point_series;

    if (!report->point_series_count)
        write_buckets((struct timeline_table){{printer, .is_heading = true},
                                              report,
                                              &series->timeline,
                                              .snapshot = report->scope.snapshot});
    for (size_t i = 0; i < report->point_series_count; i++)
        write_buckets(
            (struct timeline_table){{printer, .is_heading = i == 0},
                                    report,
                                    &points[i].series->timeline,
                                    points[i].scope.snapshot,
                                    .point = report->fabric->points[points[i].point].point->name});
}

const struct roce_writer *roce_csv_table_at(size_t index)
{
    static const struct roce_writer tables[] = {
        {"connections", ROCE_SERIES_NONE, write_connections},
        {"findings", ROCE_SERIES_NONE, write_findings},
        {"pause", ROCE_SERIES_NONE, write_pauses},
        {"timeline", ROCE_SERIES_TIMELINE, write_timeline},
        {"causes", ROCE_SERIES_NONE, roce_csv_causes},
        {"counters", ROCE_SERIES_NONE, roce_csv_counters},
        {"hosts", ROCE_SERIES_NONE, roce_csv_hosts},
        {"points", ROCE_SERIES_NONE, roce_csv_points},
        {"operations", ROCE_SERIES_NONE, roce_csv_operations},
        {"ranks", ROCE_SERIES_NONE, roce_csv_ranks},
        {"targets", ROCE_SERIES_NONE, roce_csv_targets},
        {"queues", ROCE_SERIES_NONE, roce_csv_queues},
    };
    return index < ROCE_COUNT(tables) ? &tables[index] : NULL;
}
