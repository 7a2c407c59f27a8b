#include "internal.h"
#include "report/comparison.h"
#include "report/json.h"

#define SCHEMA 1

void roce_comparison_json_start(struct roce_printer *printer)
{
    roce_json_object(printer, NULL);
    roce_json_uint(printer, "schema", SCHEMA);
    roce_json_array(printer, "missing");
}

static void write_packet(struct roce_printer *printer, const struct roce_difference *difference)
{
    roce_json_name(printer, "upstream", roce_side_name(difference->upstream));
    roce_json_address(printer, "source", &difference->source);
    roce_json_address(printer, "destination", &difference->destination);
    if (difference->is_tcp) {
        roce_json_uint(printer, "dest_port", difference->target);
        roce_json_uint(printer, "tcp_sequence", difference->sequence);
    } else {
        roce_json_uint(printer, "dest_qp", difference->target);
        roce_json_uint(printer, "psn", difference->sequence);
        roce_json_uint(printer, "opcode", difference->opcode);
    }
}

void roce_comparison_json_missing(struct roce_printer *printer,
                                  const struct roce_difference *difference)
{
    enum roce_side tap = difference->at[ROCE_SIDE_FIRST].frame ? ROCE_SIDE_FIRST : ROCE_SIDE_SECOND;
    enum roce_fate fate = (enum roce_fate)__builtin_ctz(difference->fates);

    roce_json_object(printer, NULL);
    roce_json_name(printer, "only_in", roce_side_name(tap));
    roce_json_uint(printer, "frame", difference->at[tap].frame);
    roce_json_known(printer, "time_ns", difference->at[tap].time_ns);
    roce_json_name(printer, "fate", roce_fate_name(fate));
    roce_json_bool(printer, "outside_overlap", fate == ROCE_FATE_OUTSIDE_OVERLAP);
    roce_json_bool(printer, "resent", difference->resent);
    write_packet(printer, difference);
    roce_json_end_object(printer);
}

void roce_comparison_json_between(struct roce_printer *printer)
{
    roce_json_end_array(printer);
    roce_json_array(printer, "changed");
}

void roce_comparison_json_changed(struct roce_printer *printer,
                                  const struct roce_difference *difference)
{
    roce_json_object(printer, NULL);
    roce_json_array(printer, "changes");
    for (unsigned fate = 0; fate < ROCE_FATE_COUNT; fate++)
        if (difference->fates >> fate & 1)
            roce_json_name(printer, NULL, roce_fate_name(fate));
    roce_json_end_array(printer);
    for (unsigned tap = 0; tap < ROCE_SIDE_COUNT; tap++) {
        roce_json_object(printer, roce_side_name(tap));
        roce_json_uint(printer, "frame", difference->at[tap].frame);
        roce_json_known(printer, "time_ns", difference->at[tap].time_ns);
        roce_json_uint(printer, "dscp", difference->at[tap].dscp);
        roce_json_end_object(printer);
    }
    write_packet(printer, difference);
    roce_json_end_object(printer);
}

static void write_capture(struct roce_printer *printer, const struct roce_comparison_report *report,
                          enum roce_side tap)
{
    const struct roce_side_summary *summary = &report->comparison->taps[tap];

    roce_json_object(printer, roce_side_name(tap));
    roce_json_string(printer, "name", report->names[tap]);
    roce_json_bool(printer, "complete", report->complete[tap]);
    roce_json_uint(printer, "packets", summary->packets);
    roce_json_uint(printer, "rdma_packets", summary->rdma_packets);
    roce_json_uint(printer, "duplicate_packets", summary->duplicates);
    roce_json_uint(printer, "only_here", summary->only_here);
    roce_json_uint(printer, "before_overlap", summary->before_other);
    roce_json_uint(printer, "after_overlap", summary->after_other);
    roce_json_bool(printer, "drops_packets", summary->drops_packets);
    roce_json_known(printer, "first_ns", summary->first_ns);
    roce_json_known(printer, "last_ns", summary->last_ns);
    roce_json_end_object(printer);
}

static void write_clock(struct roce_printer *printer, const struct roce_clock *clock)
{
    char offset[32];
    char drift[32];

    snprintf(offset, sizeof offset, "%lld,", (long long)clock->offset_ns);
    snprintf(drift, sizeof drift, "%lld,", (long long)(clock->drift * 1e9));
    roce_json_object(printer, "clock");
    roce_json_raw(printer, "offset_ns", clock->anchors ? offset : "null,");
    roce_json_known(printer, "at_ns", clock->anchors ? clock->reference_ns : ROCE_UNKNOWN);
    roce_json_raw(printer, "drift_ppb", clock->has_drift ? drift : "null,");
    roce_json_bool(printer, "separated", clock->separated);
    roce_json_bool(printer, "steady", clock->steady);
    roce_json_uint(printer, "frames_used", clock->anchors);
    roce_json_end_object(printer);
}

static void write_fates(struct roce_printer *printer, const uint64_t fates[ROCE_FATE_COUNT])
{
    for (unsigned fate = 0; fate < ROCE_FATE_COUNT; fate++)
        roce_json_uint(printer, roce_fate_name(fate), fates[fate]);
}

static void write_direction(struct roce_printer *printer, const struct roce_direction *direction)
{
    roce_json_object(printer, NULL);
    roce_json_address(printer, "source", &direction->source);
    roce_json_address(printer, "destination", &direction->destination);
    roce_json_name(printer, "upstream", roce_side_name(direction->upstream));
    roce_json_name(printer, "upstream_by", direction->upstream_by);
    roce_json_bool(printer, "elsewhere", direction->is_elsewhere);
    write_fates(printer, direction->fates);
    roce_json_object(printer, "delay");
    roce_json_known(printer, "min_ns", direction->min_delay_ns);
    roce_json_known(printer, "mean_ns", direction->mean_delay_ns);
    roce_json_known(printer, "max_ns", direction->max_delay_ns);
    roce_json_known(printer, "spread_ns", direction->delay_spread_ns);
    roce_json_end_object(printer);
    roce_json_end_object(printer);
}

void roce_comparison_json_finish(struct roce_printer *printer,
                                 const struct roce_comparison_report *report)
{
    const struct roce_comparison *comparison = report->comparison;

    roce_json_end_array(printer);
    write_capture(printer, report, ROCE_SIDE_FIRST);
    write_capture(printer, report, ROCE_SIDE_SECOND);
    write_clock(printer, &comparison->clock);
    roce_json_known(printer, "window_ns", comparison->window_ns);
    roce_json_known(printer, "overlap_ns", comparison->overlap_ns);
    roce_json_object(printer, "totals");
    write_fates(printer, comparison->fates);
    roce_json_end_object(printer);
    roce_json_object(printer, "delay");
    roce_json_latency(printer, "first_to_second", &comparison->taps[ROCE_SIDE_FIRST].delay);
    roce_json_latency(printer, "second_to_first", &comparison->taps[ROCE_SIDE_SECOND].delay);
    roce_json_end_object(printer);
    roce_json_array(printer, "directions");
    for (size_t i = 0; i < comparison->direction_count; i++)
        write_direction(printer, &comparison->directions[i]);
    roce_json_end_array(printer);
    roce_json_end_object(printer);
    roce_json_end_line(printer);
}
