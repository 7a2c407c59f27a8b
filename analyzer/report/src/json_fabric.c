/* The causes, points and hosts. */
#include "internal.h"
#include "nic_sections.h"
#include "places.h"
#include "report/json.h"
#include "report/wording.h"
#include "sampling.h"

void roce_json_point(struct roce_printer *printer, const char *name)
{
    if (name)
        roce_json_string(printer, "point", name);
}

static void write_hosts(struct roce_printer *printer, const char *key,
                        const struct roce_host_list *list)
{
    roce_json_array(printer, key);
    for (uint32_t i = 0; i < list->count; i++)
        roce_json_address(printer, NULL, &list->addresses[i]);
    roce_json_end_array(printer);
}

static void write_example(struct roce_printer *printer, const struct roce_cause *cause)
{
    if (!cause->connection_total) {
        roce_json_null(printer, "example");
        return;
    }
    roce_json_object(printer, "example");
    roce_json_address(printer, "source", &cause->example.source);
    roce_json_address(printer, "destination", &cause->example.destination);
    roce_json_known(printer, "source_port", cause->example.source_port);
    roce_json_end_object(printer);
}

static void write_loss(struct roce_printer *printer, const struct roce_cause *cause)
{
    if (!roce_cause_has_loss(cause)) {
        roce_json_null(printer, "loss");
        return;
    }
    roce_json_object(printer, "loss");
    roce_json_uint(printer, "losses", cause->evidence.events);
    roce_json_uint(printer, "packets", cause->evidence.out_of);
    roce_json_end_object(printer);
}

void roce_json_cause_members(struct roce_printer *printer, const struct roce_fabric *fabric,
                             const struct roce_cause *cause)
{
    roce_json_name(printer, "id", roce_cause_id(cause));
    roce_json_name(printer, "severity", roce_severity_name(cause->severity));
    roce_json_address(printer, "host", cause->has_host ? &cause->host : NULL);
    roce_json_array(printer, "points");
    for (uint32_t i = 0; roce_cause_point(fabric, cause, i); i++)
        roce_json_string(printer, NULL, roce_cause_point(fabric, cause, i));
    roce_json_end_array(printer);
    roce_json_string(printer, "title", roce_cause_title(fabric, cause).text);
    roce_json_string(printer, "summary", roce_cause_summary(fabric, cause).text);
    roce_json_string(printer, "advice", roce_cause_advice(fabric, cause).text);
    roce_json_array(printer, "explains");
    ROCE_FOR_EACH_KIND(kind, cause->explains)
        roce_json_name(printer, NULL, roce_finding_name(kind).text);
    roce_json_end_array(printer);
    roce_json_nonzero(printer, "since_ns", (uint64_t)ROCE_MAX(cause->since_ns, 0));
    roce_json_cost(printer, &cause->cost);
    write_loss(printer, cause);
    write_example(printer, cause);
    roce_json_cause_counter(printer, cause);
    roce_json_uint(printer, "connection_total", cause->connection_total);
    roce_json_array(printer, "connections");
    for (uint32_t i = 0; i < cause->connection_count; i++)
        roce_json_uint(printer, NULL, cause->connections[i]);
    roce_json_end_array(printer);
    write_hosts(printer, "senders", &cause->senders);
    write_hosts(printer, "bystanders", &cause->bystanders);
    write_hosts(printer, "capture_at", &cause->capture_at);
}

void roce_json_causes(struct roce_printer *printer, const struct roce_report *report)
{
    const struct roce_fabric *fabric = report->fabric;

    roce_json_array(printer, "causes");
    for (size_t i = 0; fabric && i < fabric->cause_count; i++) {
        if (!roce_scope_has_cause(&report->scope, &fabric->causes[i]))
            continue;
        roce_print_char(printer, '\n');
        roce_json_object(printer, NULL);
        roce_json_cause_members(printer, fabric, &fabric->causes[i]);
        roce_json_end_object(printer);
    }
    roce_json_end_array(printer);
}

static void write_load(struct roce_printer *printer, const char *key, const struct roce_load *load)
{
    roce_json_object(printer, key);
    roce_json_uint(printer, "packets", load->packets);
    roce_json_uint(printer, "wire_bytes", load->wire_bytes);
    roce_json_known(printer, "mean_bps", load->mean_rate);
    roce_json_known(printer, "busy_bps", load->busy_rate);
    roce_json_end_object(printer);
}

static void write_signed(struct roce_printer *printer, const char *key, int64_t value,
                         bool is_known)
{
    roce_json_raw(printer, key, is_known ? roce_phrase("%lld,", (long long)value).text : "null,");
}

/* `port` is NULL, unless the view is of one. */
static void write_point(struct roce_printer *printer, const struct roce_fabric *fabric,
                        const struct roce_point_view *view, const struct roce_port_view *port)
{
    const struct roce_snapshot *snapshot = port ? NULL : view->point->snapshot;
    bool has_clock = roce_point_has_clock(fabric, view);

    roce_json_object(printer, NULL);
    roce_json_string(printer, "name", port ? port->name : view->point->name);
    roce_json_address(printer, "host", view->has_host ? &view->host : NULL);
    write_signed(printer, "clock_offset_ns", view->clock_offset_ns, has_clock);
    write_signed(printer, "clock_drift_ppb", view->clock_drift_ppb, has_clock);
    roce_json_string(printer, "clock_reference",
                     has_clock ? fabric->points[view->reference].point->name : NULL);
    roce_json_known(printer, "speed_bps", view->speed);
    roce_json_uint(printer, "packets",
                   port ? view->directions[0].packets + view->directions[1].packets
                        : snapshot->capture.packets);
    roce_json_uint(printer, "connections",
                   port ? ROCE_MAX(port->flows[0], port->flows[1]) : snapshot->totals.connections);
    roce_json_array(printer, "directions");
    for (uint32_t i = 0; i < view->direction_count; i++)
        write_load(printer, NULL, &view->directions[i]);
    roce_json_end_array(printer);
    roce_json_uint(printer, "xoff", view->xoff);
    roce_json_known(printer, "paused_ns", view->paused_ns);
    if (port || roce_is_sampled(snapshot))
        roce_json_bool(printer, "estimated", true);
    if (port)
        roce_json_port(printer, port);
    roce_json_end_object(printer);
}

void roce_json_points(struct roce_printer *printer, const struct roce_report *report)
{
    roce_json_array(printer, "points");
    for (size_t i = 0; report->fabric && i < report->fabric->point_count; i++) {
        roce_print_char(printer, '\n');
        write_point(printer, report->fabric, &report->fabric->points[i], NULL);
    }
    for (size_t i = 0; report->fabric && i < report->fabric->port_count; i++) {
        struct roce_point_view view = roce_port_as_point(&report->fabric->ports[i]);

        roce_print_char(printer, '\n');
        write_point(printer, report->fabric, &view, &report->fabric->ports[i]);
    }
    roce_json_end_array(printer);
}

void roce_json_hosts(struct roce_printer *printer, const struct roce_report *report)
{
    const struct roce_fabric *fabric = report->fabric;

    roce_json_array(printer, "hosts");
    for (size_t i = 0; fabric && i < fabric->host_count; i++) {
        const struct roce_host_view *host = &fabric->hosts[i];

        roce_print_char(printer, '\n');
        roce_json_object(printer, NULL);
        roce_json_address(printer, "address", &host->address);
        roce_json_string(printer, "point",
                         host->point == ROCE_NO_POINT ? (host->port ? host->port->name : NULL)
                                                      : fabric->points[host->point].point->name);
        roce_json_known(printer, "speed_bps", host->speed);
        roce_json_uint(printer, "connections", host->connections);
        write_load(printer, "sent", &host->sent);
        write_load(printer, "received", &host->received);
        roce_json_uint(printer, "xoff_sent", host->xoff_sent);
        if (host->counters.estimated)
            roce_json_bool(printer, "estimated", true);
        roce_json_end_object(printer);
    }
    roce_json_end_array(printer);
}
