/* The adapters' counters in JSON and CSV. */
#include "csv.h"
#include "nic_sections.h"
#include "report/json.h"
#include "report/nics.h"

static const char *or_null(const char *text)
{
    return *text ? text : NULL;
}

static void write_event(struct roce_printer *printer, const struct roce_fabric *fabric,
                        const struct roce_nic_view *view, enum roce_nic_event event)
{
    roce_json_object(printer, NULL);
    roce_json_name(printer, "event", roce_nic_event_key(event));
    roce_json_name(printer, "title", roce_nic_event_title(event));
    roce_json_known(printer, "counted", view->nic->counts[event]);
    roce_json_known(printer, "since_boot", view->nic->totals[event]);
    roce_json_known(printer, "captured", view->seen[event]);
    if (roce_nic_agrees(view, event) < 0)
        roce_json_null(printer, "agrees");
    else
        roce_json_bool(printer, "agrees", roce_nic_agrees(view, event));
    roce_json_name(printer, "remark", roce_nic_remark(fabric, view, event));
    roce_json_end_object(printer);
}

static void write_adapter(struct roce_printer *printer, const struct roce_fabric *fabric,
                          const struct roce_nic_view *view)
{
    const struct roce_nic *nic = view->nic;

    roce_json_object(printer, NULL);
    roce_json_string(printer, "name", roce_nic_name(view).text);
    roce_json_address(printer, "host", view->has_host ? &view->host : NULL);
    roce_json_string(printer, "machine", or_null(*nic->hostname ? nic->hostname : nic->name));
    roce_json_string(printer, "device", or_null(nic->device));
    roce_json_string(printer, "interface", or_null(nic->interface));
    roce_json_uint(printer, "dumps", nic->dumps);
    roce_json_nonzero(printer, "first_ns", (uint64_t)nic->first_ns);
    roce_json_nonzero(printer, "interval_ns", (uint64_t)nic->interval_ns);
    roce_json_uint(printer, "wraps", nic->wraps);
    roce_json_bool(printer, "reset", nic->was_reset);
    roce_json_bool(printer, "cut", nic->was_cut);
    roce_json_name(printer, "coverage", roce_coverage_key(view->coverage));
    roce_json_array(printer, "counters");
    for (enum roce_nic_event event = 0; event < ROCE_NIC_EVENT_COUNT; event++)
        if (nic->totals[event] >= 0)
            write_event(printer, fabric, view, event);
    roce_json_end_array(printer);
    roce_json_end_object(printer);
}

void roce_json_adapters(struct roce_printer *printer, const struct roce_report *report)
{
    roce_json_array(printer, "adapters");
    for (size_t i = 0; report->fabric && i < report->fabric->nic_count; i++) {
        roce_print_char(printer, '\n');
        write_adapter(printer, report->fabric, &report->fabric->nics[i]);
    }
    roce_json_end_array(printer);
}

void roce_json_cause_counter(struct roce_printer *printer, const struct roce_cause *cause)
{
    const struct roce_cause_counts *counted = &cause->counted;

    if (!counted->nic) {
        roce_json_null(printer, "counter");
        return;
    }
    roce_json_object(printer, "counter");
    roce_json_string(printer, "adapter", roce_nic_name(counted->nic).text);
    roce_json_name(printer, "event", roce_nic_event_key(counted->event));
    roce_json_uint(printer, "counted", roce_nic_count(counted->nic->nic, counted->event));
    roce_json_bool(printer, "decisive", counted->is_basis);
    roce_json_end_object(printer);
}

static void write_row(struct csv *csv, const struct roce_fabric *fabric,
                      const struct roce_nic_view *view, enum roce_nic_event event)
{
    const struct roce_nic *nic = view->nic;

    roce_csv_text(csv, "name", roce_nic_name(view).text);
    roce_csv_text(csv, "host", view->has_host ? roce_address_text(&view->host).text : NULL);
    roce_csv_text(csv, "device", nic->device);
    roce_csv_text(csv, "interface", nic->interface);
    roce_csv_known(csv, "interval_ns", nic->interval_ns ? nic->interval_ns : ROCE_UNKNOWN);
    roce_csv_bool(csv, "reset", nic->was_reset);
    roce_csv_text(csv, "event", roce_nic_event_key(event));
    roce_csv_known(csv, "counted", nic->counts[event]);
    roce_csv_known(csv, "since_boot", nic->totals[event]);
    roce_csv_known(csv, "captured", view->seen[event]);
    roce_csv_bool(csv, "agrees", roce_nic_agrees(view, event));
    roce_csv_text(csv, "remark", roce_nic_remark(fabric, view, event));
    roce_csv_end_row(csv);
}

void roce_csv_counters(struct roce_printer *printer, const struct roce_report *report,
                       const struct roce_series *series)
{
    const struct roce_fabric *fabric = report->fabric;
    struct csv csv = {printer, .is_heading = true};
    (void)series;

    write_row(&csv, fabric, &(struct roce_nic_view){.nic = &(struct roce_nic){.dumps = 0}}, 0);
    for (size_t i = 0; fabric && i < fabric->nic_count; i++)
        for (enum roce_nic_event event = 0; event < ROCE_NIC_EVENT_COUNT; event++)
            if (fabric->nics[i].nic->totals[event] >= 0)
                write_row(&csv, fabric, &fabric->nics[i], event);
}
