/* The tables of causes, hosts and points. Columns have the names of the JSON report's keys. */
#include "csv_tables.h"
#include "internal.h"
#include "places.h"
#include "report/wording.h"

static void write_address(struct csv *csv, const char *name, const struct roce_address *address)
{
    roce_csv_text(csv, name, address ? roce_address_text(address).text : NULL);
}

static void write_host_list(struct csv *csv, const char *name, const struct roce_host_list *hosts)
{
    struct csv_list list = {0};
    for (uint32_t i = 0; i < hosts->count; i++)
        roce_csv_list_add(&list, roce_address_text(&hosts->addresses[i]).text);
    roce_csv_text(csv, name, list.text);
}

/* A name may hold spaces, so each of the two points has a column. */
static void write_place(struct csv *csv, const struct roce_fabric *fabric,
                        const struct roce_cause *cause)
{
    write_address(csv, "host", cause->has_host ? &cause->host : NULL);
    for (uint32_t i = 0; i < ROCE_CAUSE_POINTS; i++)
        roce_csv_text(csv, i ? "second_point" : "point", roce_cause_point(fabric, cause, i));
}

static void write_evidence(struct csv *csv, const struct roce_cause *cause)
{
    bool has_loss = roce_cause_has_loss(cause);
    bool has_example = cause->connection_total > 0;
    struct csv_list explains = {0};
    struct csv_list connections = {0};

    ROCE_FOR_EACH_KIND(kind, cause->explains)
        roce_csv_list_add(&explains, roce_finding_name(kind).text);
    for (uint32_t i = 0; i < cause->connection_count; i++)
        roce_csv_list_add_number(&connections, cause->connections[i]);

    roce_csv_text(csv, "explains", explains.text);
    roce_csv_known(csv, "loss_losses", has_loss ? (int64_t)cause->evidence.events : ROCE_UNKNOWN);
    roce_csv_known(csv, "loss_packets", has_loss ? (int64_t)cause->evidence.out_of : ROCE_UNKNOWN);
    write_address(csv, "example_source", has_example ? &cause->example.source : NULL);
    write_address(csv, "example_destination", has_example ? &cause->example.destination : NULL);
    roce_csv_known(csv, "example_source_port",
                   has_example ? cause->example.source_port : ROCE_UNKNOWN);
    roce_csv_uint(csv, "connection_total", cause->connection_total);
    roce_csv_text(csv, "connections", connections.text);
    write_host_list(csv, "senders", &cause->senders);
    write_host_list(csv, "bystanders", &cause->bystanders);
    write_host_list(csv, "capture_at", &cause->capture_at);
}

static void write_cause(struct csv *csv, const struct roce_report *report,
                        const struct roce_cause *cause)
{
    const struct roce_fabric *fabric = report->fabric;
    bool has_words = !csv->is_heading;

    roce_csv_text(csv, "id", roce_cause_id(cause));
    roce_csv_text(csv, "severity", roce_severity_name(cause->severity));
    write_place(csv, fabric, cause);
    roce_csv_text(csv, "title", has_words ? roce_cause_title(fabric, cause).text : NULL);
    roce_csv_moment(csv, report, "since_ns", "since_s", cause->since_ns);
    roce_csv_cost(csv, &cause->cost);
    write_evidence(csv, cause);
    roce_csv_text(csv, "summary", has_words ? roce_cause_summary(fabric, cause).text : NULL);
    roce_csv_text(csv, "advice", has_words ? roce_cause_advice(fabric, cause).text : NULL);
    roce_csv_end_row(csv);
}

void roce_csv_causes(struct roce_printer *printer, const struct roce_report *report,
                     const struct roce_series *series)
{
    struct csv csv = {printer, .is_heading = true};
    (void)series;

    write_cause(&csv, report, &(struct roce_cause){0});
    for (size_t i = 0; report->fabric && i < report->fabric->cause_count; i++)
        if (roce_scope_has_cause(&report->scope, &report->fabric->causes[i]))
            write_cause(&csv, report, &report->fabric->causes[i]);
}

/* All its cells are empty for NULL. */
static void write_load(struct csv *csv, const char *prefix, const struct roce_load *load)
{
    csv->prefixes[0] = prefix;
    roce_csv_known(csv, "packets", load ? (int64_t)load->packets : ROCE_UNKNOWN);
    roce_csv_known(csv, "wire_bytes", load ? (int64_t)load->wire_bytes : ROCE_UNKNOWN);
    roce_csv_known(csv, "mean_bps", load ? load->mean_rate : ROCE_UNKNOWN);
    roce_csv_known(csv, "busy_bps", load ? load->busy_rate : ROCE_UNKNOWN);
    csv->prefixes[0] = NULL;
}

static void write_host(struct csv *csv, const struct roce_fabric *fabric,
                       const struct roce_host_view *host)
{
    write_address(csv, "address", &host->address);
    roce_csv_text(csv, "point",
                  host->point == ROCE_NO_POINT ? (host->port ? host->port->name : NULL)
                                               : fabric->points[host->point].point->name);
    roce_csv_known(csv, "speed_bps", host->speed);
    roce_csv_uint(csv, "connections", host->connections);
    write_load(csv, "sent_", &host->sent);
    write_load(csv, "received_", &host->received);
    roce_csv_uint(csv, "xoff_sent", host->xoff_sent);
    roce_csv_bool(csv, "estimated", host->counters.estimated);
    roce_csv_end_row(csv);
}

void roce_csv_hosts(struct roce_printer *printer, const struct roce_report *report,
                    const struct roce_series *series)
{
    const struct roce_fabric *fabric = report->fabric;
    struct csv csv = {printer, .is_heading = true};
    (void)series;

    write_host(&csv, fabric, &(struct roce_host_view){.point = ROCE_NO_POINT});
    for (size_t i = 0; fabric && i < fabric->host_count; i++)
        write_host(&csv, fabric, &fabric->hosts[i]);
}

static void write_clock(struct csv *csv, const struct roce_fabric *fabric,
                        const struct roce_point_view *view)
{
    bool has_clock = !csv->is_heading && roce_point_has_clock(fabric, view);

    roce_csv_signed(csv, "clock_offset_ns", has_clock ? &view->clock_offset_ns : NULL);
    roce_csv_signed(csv, "clock_drift_ppb", has_clock ? &view->clock_drift_ppb : NULL);
    roce_csv_text(csv, "clock_reference",
                  has_clock ? fabric->points[view->reference].point->name : NULL);
}

static void write_point(struct csv *csv, const struct roce_report *report,
                        const struct roce_point_view *view, const struct roce_port_view *port)
{
    const struct roce_snapshot *snapshot = port ? NULL : view->point->snapshot;

    roce_csv_text(csv, "name", port ? port->name : view->point->name);
    write_address(csv, "host", view->has_host ? &view->host : NULL);
    write_clock(csv, report->fabric, view);
    roce_csv_known(csv, "speed_bps", view->speed);
    roce_csv_uint(csv, "packets",
                  port ? view->directions[0].packets + view->directions[1].packets
                       : snapshot->capture.packets);
    roce_csv_uint(csv, "connections",
                  port ? ROCE_MAX(port->flows[0], port->flows[1]) : snapshot->totals.connections);
    write_load(csv, "a_", &view->directions[0]);
    write_load(csv, "b_", view->direction_count > 1 ? &view->directions[1] : NULL);
    roce_csv_uint(csv, "xoff", view->xoff);
    roce_csv_known(csv, "paused_ns", view->paused_ns);
    roce_csv_bool(csv, "estimated", port || roce_is_sampled(snapshot));
    roce_csv_end_row(csv);
}

void roce_csv_points(struct roce_printer *printer, const struct roce_report *report,
                     const struct roce_series *series)
{
    struct roce_snapshot nothing = {0};
    struct csv csv = {printer, .is_heading = true};
    (void)series;

    write_point(&csv, report,
                &(struct roce_point_view){.point = &(struct roce_point){.snapshot = &nothing}},
                NULL);
    for (size_t i = 0; report->fabric && i < report->fabric->point_count; i++)
        write_point(&csv, report, &report->fabric->points[i], NULL);
    for (size_t i = 0; report->fabric && i < report->fabric->port_count; i++) {
        struct roce_point_view view = roce_port_as_point(&report->fabric->ports[i]);

        write_point(&csv, report, &view, &report->fabric->ports[i]);
    }
}
