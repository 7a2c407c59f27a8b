#include "internal.h"
#include "places.h"
#include "report/json.h"
#include "report/wording.h"

void roce_json_identity(struct roce_printer *printer, enum roce_finding_kind kind,
                        enum roce_severity severity, uint64_t count)
{
    roce_json_name(printer, "id", roce_finding_types[kind].id);
    roce_json_name(printer, "cause", roce_finding_types[kind].cause);
    roce_json_name(printer, "severity", roce_severity_name(severity));
    roce_json_uint(printer, "count", count);
}

static void write_frames(struct roce_printer *printer, const uint64_t *frames, size_t limit)
{
    roce_json_array(printer, "frames");
    for (size_t i = 0; i < limit && frames[i]; i++)
        roce_json_uint(printer, NULL, frames[i]);
    roce_json_end_array(printer);
}

void roce_json_cost(struct roce_printer *printer, const struct roce_cost *cost)
{
    roce_json_object(printer, "cost");
    roce_json_uint(printer, "packets", cost->packets);
    roce_json_uint(printer, "resent_packets", cost->resent_packets);
    roce_json_uint(printer, "resent_bytes", cost->resent_bytes);
    roce_json_known(printer, "time_ns", cost->time_ns);
    roce_json_end_object(printer);
}

/* Over TCP there are ports in place of QP numbers. */
static void write_traffic(struct roce_printer *printer, const struct roce_occurrence *occurrence)
{
    static const struct roce_traffic none = {ROCE_UNKNOWN, ROCE_UNKNOWN,
                                             .source_port = ROCE_UNKNOWN};
    const struct roce_traffic *traffic = occurrence->has_hosts ? &occurrence->traffic : &none;
    bool over_tcp = traffic->over_tcp;

    roce_json_known(printer, "source_qpn", over_tcp ? ROCE_UNKNOWN : traffic->source_qpn);
    roce_json_known(printer, "destination_qpn", over_tcp ? ROCE_UNKNOWN : traffic->destination_qpn);
    roce_json_known(printer, "source_port", over_tcp ? traffic->source_qpn : traffic->source_port);
    roce_json_known(printer, "destination_port",
                    over_tcp ? traffic->destination_qpn : ROCE_UNKNOWN);
}

void roce_json_occurrence_members(struct roce_printer *printer,
                                  const struct roce_occurrence *occurrence, const char *detail)
{
    bool has_hosts = occurrence->has_hosts;

    roce_json_identity(printer, occurrence->kind, occurrence->severity, occurrence->count);
    roce_json_known(printer, "start_ns", occurrence->time_ns);
    roce_json_nonzero(printer, "connection", occurrence->connection);
    roce_json_address(printer, "source", has_hosts ? &occurrence->source : NULL);
    roce_json_address(printer, "destination", has_hosts ? &occurrence->destination : NULL);
    write_traffic(printer, occurrence);
    write_frames(printer, occurrence->frames, ROCE_OCCURRENCE_FRAMES);
    roce_json_cost(printer, &occurrence->cost);
    roce_json_string(printer, "detail", detail);
}

static void write_occurrence(struct roce_printer *printer, const struct roce_report *report,
                             const struct roce_occurrence *occurrence)
{
    roce_json_object(printer, NULL);
    roce_json_occurrence_members(printer, occurrence, roce_occurrence_detail(occurrence).text);
    roce_json_point(printer, roce_point_name(report, occurrence->point));
    roce_json_end_object(printer);
}

static void write_status(struct roce_printer *printer, const struct roce_finding_type *type)
{
    if (type->status == 0) {
        roce_json_null(printer, "status");
        return;
    }
    roce_json_object(printer, "status");
    roce_json_known(printer, "code", type->status);
    roce_json_name(printer, "name", type->status_name);
    roce_json_end_object(printer);
}

void roce_json_finding(struct roce_printer *printer, const struct roce_report *report,
                       const struct roce_finding *finding)
{
    const struct roce_finding_type *type = &roce_finding_types[finding->kind];
    struct finding_frames frames = roce_finding_frames(report, finding);

    roce_json_object(printer, NULL);
    roce_json_identity(printer, finding->kind, finding->severity, finding->count);
    roce_json_string(printer, "title", roce_placed_heading(report, finding).text);
    roce_json_string(printer, "summary", roce_finding_summary(finding).text);
    roce_json_string(printer, "advice", roce_finding_advice(finding).text);
    roce_json_string(printer, "counters", roce_finding_counters(finding->kind));
    write_status(printer, type);
    roce_json_address(printer, "host", roce_finding_host(finding));
    roce_json_known(printer, "first_ns", finding->first_ns);
    roce_json_known(printer, "last_ns", finding->last_ns);
    roce_json_cost(printer, &finding->cost);
    write_frames(printer, frames.numbers, frames.count);
    roce_json_point(printer, frames.point);

    roce_json_array(printer, "connections");
    for (size_t i = 0; i < finding->connection_count; i++)
        roce_json_uint(printer, NULL, finding->connections[i]);
    roce_json_end_array(printer);

    roce_json_uint(printer, "occurrence_total", finding->occurrence_total);
    roce_json_array(printer, "occurrences");
    for (size_t i = 0; i < finding->occurrence_count; i++)
        if (roce_scope_has_occurrence(&report->scope, &finding->occurrences[i]))
            write_occurrence(printer, report, &finding->occurrences[i]);
    roce_json_end_array(printer);
    roce_json_end_object(printer);
}
