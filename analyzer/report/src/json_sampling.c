/* What the samples are, the switches' ports, and a connection's way through them. */
#include "base/end.h"
#include "internal.h"
#include "report/json.h"
#include "sampling.h"

static void write_sflow(struct roce_printer *printer, const struct roce_sflow_counts *sflow)
{
    if (!sflow->datagrams) {
        roce_json_null(printer, "sflow");
        return;
    }
    roce_json_object(printer, "sflow");
    roce_json_uint(printer, "agents", sflow->agents);
    roce_json_uint(printer, "datagrams", sflow->datagrams);
    roce_json_uint(printer, "lost_datagrams", sflow->lost_datagrams);
    roce_json_uint(printer, "repeated_datagrams", sflow->repeated_datagrams);
    roce_json_object(printer, "damaged_datagrams");
    for (unsigned fault = ROCE_SFLOW_SOUND + 1; fault < ROCE_SFLOW_FAULT_COUNT; fault++)
        roce_json_uint(printer, roce_sflow_fault_key(fault), sflow->damaged[fault]);
    roce_json_end_object(printer);
    roce_json_uint(printer, "flow_samples", sflow->flow_samples);
    roce_json_uint(printer, "rdma_samples", sflow->rdma_samples);
    roce_json_uint(printer, "counter_samples", sflow->counter_samples);
    roce_json_uint(printer, "drop_reports", sflow->drop_reports);
    roce_json_end_object(printer);
}

void roce_json_sampling(struct roce_printer *printer, const struct roce_report *report)
{
    const struct roce_capture_counts *capture = &report->scope.snapshot->capture;

    if (!capture->sample_rate && !capture->sflow.datagrams) {
        roce_json_null(printer, "sampling");
        return;
    }
    roce_json_object(printer, "sampling");
    roce_json_nonzero(printer, "rate", capture->sample_rate);
    roce_json_array(printer, "classes");
    for (size_t dscp = 0; report->fabric && dscp < ROCE_DSCP_COUNT; dscp++) {
        if (!report->fabric->sampled_packets[dscp])
            continue;
        roce_json_object(printer, NULL);
        roce_json_uint(printer, "dscp", dscp);
        roce_json_uint(printer, "estimated_packets", report->fabric->sampled_packets[dscp]);
        roce_json_end_object(printer);
    }
    roce_json_end_array(printer);
    write_sflow(printer, &capture->sflow);
    roce_json_end_object(printer);
}

static void write_gauge(struct roce_printer *printer, const char *key,
                        const struct roce_gauge *gauge)
{
    if (!gauge->samples) {
        roce_json_null(printer, key);
        return;
    }
    roce_json_object(printer, key);
    roce_json_uint(printer, "samples", gauge->samples);
    roce_json_uint(printer, "mean", gauge->sum / gauge->samples);
    roce_json_uint(printer, "max", gauge->most);
    roce_json_end_object(printer);
}

void roce_json_port(struct roce_printer *printer, const struct roce_port_view *port)
{
    const struct roce_port_row *row = port->row;

    roce_json_object(printer, "port");
    roce_json_address(printer, "agent", &row->agent);
    roce_json_uint(printer, "if_index", row->index);
    roce_json_nonzero(printer, "sample_rate", row->sample_rate);
    for (unsigned side = 0; side < ROCE_PORT_SIDES; side++) {
        roce_json_object(printer, side == ROCE_PORT_IN ? "in" : "out");
        roce_json_uint(printer, "samples", row->traffic[side].samples);
        roce_json_uint(printer, "marked_samples", row->traffic[side].marked_samples);
        roce_json_uint(printer, "flows", port->flows[side]);
        roce_json_end_object(printer);
    }
    roce_json_uint(printer, "drop_reports", row->drop_reports);
    write_gauge(printer, "queue_bytes", &row->queue_bytes);
    write_gauge(printer, "transit_ns", &row->transit_ns);
    roce_json_object(printer, "counters");
    roce_json_nonzero(printer, "interval_ns", (uint64_t)row->counted_ns);
    for (unsigned i = 0; i < ROCE_PORT_COUNTER_COUNT; i++)
        roce_json_known(printer, roce_port_counter_key(i), row->counters[i]);
    roce_json_end_object(printer);
    roce_json_end_object(printer);
}

void roce_json_path(struct roce_printer *printer, struct roce_path path)
{
    roce_json_array(printer, "path");
    for (const struct roce_crossing *it = path.crossings; it < ROCE_END(path.crossings, path.count);
         it++) {
        roce_json_object(printer, NULL);
        roce_json_address(printer, "agent", &it->agent);
        roce_json_nonzero(printer, "input", it->ports[ROCE_PORT_IN]);
        roce_json_nonzero(printer, "output", it->ports[ROCE_PORT_OUT]);
        roce_json_uint(printer, "hop_limit", it->hop_limit);
        roce_json_uint(printer, "samples", it->traffic.samples);
        roce_json_uint(printer, "marked_samples", it->traffic.marked_samples);
        roce_json_end_object(printer);
    }
    roce_json_end_array(printer);
}
