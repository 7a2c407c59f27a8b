/* The report as one JSON document, with a line for each section and each element of a list. */
#include <errno.h>

#include "caps.h"
#include "internal.h"
#include "jobs.h"
#include "nic_sections.h"
#include "places.h"
#include "report/conformance.h"
#include "report/contents.h"
#include "report/json.h"
#include "sampling.h"

#define SCHEMA_VERSION 1

static void new_line(struct roce_printer *printer)
{
    roce_print_char(printer, '\n');
}

static void write_points_of(struct roce_printer *printer, const struct roce_inputs *inputs,
                            const struct roce_input_file *file)
{
    unsigned formation = 0;

    roce_json_array(printer, "points");
    for (size_t i = file->first_point; i < file->first_point + file->point_count; i++) {
        roce_json_string(printer, NULL, inputs->points[i].name);
        formation |= inputs->points[i].formation;
    }
    roce_json_end_array(printer);
    roce_json_array(printer, "formed_by");
    for (unsigned bit = 0; bit < ROCE_FORMATIONS; bit++)
        if (formation >> bit & 1)
            roce_json_string(printer, NULL, roce_formation_name(bit));
    roce_json_end_array(printer);
}

static void write_skipped(struct roce_printer *printer, const struct roce_inputs *inputs)
{
    roce_json_array(printer, "skipped");
    for (size_t i = 0; i < inputs->skipped_count; i++) {
        roce_json_object(printer, NULL);
        roce_json_string(printer, "name", inputs->skipped[i].name);
        roce_json_string(printer, "reason", inputs->skipped[i].reason);
        roce_json_end_object(printer);
    }
    roce_json_end_array(printer);
}

static void write_inputs(struct roce_printer *printer, const struct roce_inputs *inputs)
{
    roce_json_array(printer, "files");
    for (size_t i = 0; i < inputs->file_count; i++) {
        const struct roce_input_file *file = &inputs->files[i];
        roce_json_object(printer, NULL);
        roce_json_string(printer, "name", file->name);
        roce_json_string(printer, "format", file->format);
        roce_json_string(printer, "compression", file->compression);
        roce_json_string(printer, "problem", file->problem);
        write_points_of(printer, inputs, file);
        roce_json_end_object(printer);
    }
    roce_json_end_array(printer);
    write_skipped(printer, inputs);

    roce_json_array(printer, "interfaces");
    for (size_t i = 0; i < inputs->interface_count; i++) {
        const struct roce_input_interface *interface = &inputs->interfaces[i];
        roce_json_object(printer, NULL);
        roce_json_string(printer, "name", interface->name);
        roce_json_uint(printer, "link_type", interface->link_type);
        roce_json_nonzero(printer, "snap_length", interface->snap_length);
        roce_json_nonzero(printer, "speed_bps", interface->speed);
        roce_json_known(printer, "dropped_packets", interface->drops);
        roce_json_end_object(printer);
    }
    roce_json_end_array(printer);
    roce_json_string(printer, "filter", inputs->filter);
    roce_json_nonzero(printer, "link_speed_bps", inputs->link_speed);
}

static void write_contents(struct roce_printer *printer, const struct roce_capture_counts *capture)
{
    roce_json_object(printer, "carriers");
    for (unsigned i = 0; i < ROCE_CARRIER_COUNT; i++)
        if (capture->carriers[i])
            roce_json_uint(printer, roce_carrier_name(i), capture->carriers[i]);
    roce_json_end_object(printer);

    roce_json_array(printer, "wrappers");
    for (unsigned i = 0; i < ROCE_WRAPPER_COUNT; i++)
        if (capture->wrappers >> i & 1)
            roce_json_name(printer, NULL, roce_wrapper_name(i));
    roce_json_end_array(printer);

    roce_json_object(printer, "other_packets");
    for (unsigned i = 0; i < ROCE_OTHER_COUNT; i++)
        if (capture->others[i])
            roce_json_uint(printer, roce_other_name(i), capture->others[i]);
    roce_json_end_object(printer);
}

static void write_other_rows(struct roce_printer *printer, const struct roce_snapshot *snapshot)
{
    roce_json_array(printer, "other_traffic");
    for (size_t i = 0; i < snapshot->other_row_count; i++) {
        const struct roce_other_row *row = &snapshot->other_rows[i];
        roce_json_object(printer, NULL);
        roce_json_name(printer, "kind", roce_other_row_kind(row));
        roce_json_uint(printer, "number", row->number);
        roce_json_name(printer, "name", roce_other_row_name(row));
        roce_json_name(printer, "summary", roce_other_row_text(row).text);
        roce_json_uint(printer, "packets", row->packets);
        roce_json_end_object(printer);
    }
    roce_json_end_array(printer);
}

static void write_remark(void *printer, const char *label, const char *text)
{
    roce_json_object(printer, NULL);
    roce_json_name(printer, "label", label);
    roce_json_string(printer, "text", text);
    roce_json_end_object(printer);
}

static void write_unanalysed(struct roce_printer *printer, const struct roce_report *report)
{
    const struct roce_snapshot *snapshot = report->scope.snapshot;

    write_other_rows(printer, snapshot);
    roce_json_name(printer, "nothing_analysed",
                   roce_has_analysed(snapshot) ? NULL : roce_nothing_analysed_text(snapshot).text);
    roce_json_array(printer, "remarks");
    roce_remark_on_unanalysed(snapshot, write_remark, printer);
    roce_remark_on_absence(report, write_remark, printer);
    roce_json_end_array(printer);
}

static void write_window(struct roce_printer *printer, const struct roce_window_view *window)
{
    if (!window) {
        roce_json_known(printer, "window", ROCE_UNKNOWN);
        return;
    }
    roce_json_object(printer, "window");
    roce_json_nonzero(printer, "from_ns", (uint64_t)window->from_ns);
    roce_json_known(printer, "to_ns", window->to_ns < ROCE_TIME_MAX ? window->to_ns : ROCE_UNKNOWN);
    roce_json_object(printer, "whole");
    roce_json_uint(printer, "packets", window->whole.packets);
    roce_json_uint(printer, "rdma_packets", window->whole.rdma_packets);
    roce_json_known(printer, "start_ns", window->whole.first_ns);
    roce_json_known(printer, "duration_ns", window->whole.last_ns - window->whole.first_ns);
    roce_json_end_object(printer);
    roce_json_end_object(printer);
}

static void write_capture(struct roce_printer *printer, const struct roce_report *report)
{
    const struct roce_capture_counts *capture = &report->scope.snapshot->capture;

    roce_json_object(printer, "capture");
    roce_json_uint(printer, "packets", capture->packets);
    roce_json_uint(printer, "bytes", capture->bytes);
    roce_json_uint(printer, "rdma_packets", capture->rdma_packets);
    roce_json_uint(printer, "truncated_packets", capture->truncated_packets);
    roce_json_uint(printer, "duplicate_packets", capture->duplicate_packets);
    roce_json_uint(printer, "malformed_packets", capture->malformed_packets);
    roce_json_uint(printer, "dropped_packets", capture->dropped_packets);
    roce_json_uint(printer, "mirror_dropped_packets", capture->mirror_drops);
    roce_json_object(printer, "over_limit");
    for (enum roce_limit limit = 0; limit < ROCE_LIMIT_COUNT; limit++)
        roce_json_uint(printer, limit_words(limit)->key, capture->over_limit[limit]);
    roce_json_end_object(printer);
    roce_json_bool(printer, "complete", roce_inputs_complete(&report->inputs));
    roce_json_bool(printer, "interrupted", report->inputs.interrupted);
    roce_json_known(printer, "start_ns", capture->first_ns);
    roce_json_known(printer, "duration_ns", roce_capture_duration(report->scope.snapshot));
    roce_json_array(printer, "withheld");
    for (unsigned bit = 0; bit < ROCE_WITHHELD_COUNT; bit++)
        if (report->scope.snapshot->withheld >> bit & 1)
            roce_json_name(printer, NULL, roce_withheld_words(bit)->key);
    roce_json_end_array(printer);
    write_window(printer, report->scope.window);
    write_contents(printer, capture);
    write_unanalysed(printer, report);
    write_inputs(printer, &report->inputs);
    roce_json_end_object(printer);
}

static void write_totals(struct roce_printer *printer, const struct roce_report *report)
{
    const struct roce_totals *totals = &report->scope.snapshot->totals;

    roce_json_object(printer, "totals");
    roce_json_uint(printer, "connections", totals->connections);
    roce_json_uint(printer, "unpaired", totals->unpaired);
    roce_json_uint(printer, "evicted", totals->evicted);
    roce_json_counters(printer, &totals->counters);
    if (totals->counters.estimated)
        roce_json_raw(printer, "estimated",
                      "[" ESTIMATED_COUNTERS ",\"icrc_ok\",\"icrc_unchecked\",\"opcodes\"],");
    roce_json_uint(printer, "pause_frames", totals->pause_frames);
    roce_json_uint(printer, "management_packets", totals->management_packets);
    roce_json_uint(printer, "icrc_ok", totals->icrc_ok);
    roce_json_uint(printer, "icrc_unchecked", totals->icrc_unchecked);
    roce_json_uint(printer, "vcrc_bad", totals->vcrc_bad);
    roce_json_uint(printer, "mpa_crc_bad", totals->mpa_crc_bad);
    roce_json_uint(printer, "fecn", totals->fecn);

    if (roce_has_points(report) && !totals->counters.estimated)
        roce_json_raw(printer, "estimated", "[\"icrc_ok\",\"icrc_unchecked\",\"opcodes\"],");
    roce_json_array(printer, "opcodes");
    for (size_t opcode = 0; opcode < ROCE_COUNT(totals->opcodes); opcode++) {
        if (totals->opcodes[opcode] == 0)
            continue;
        roce_json_object(printer, NULL);
        roce_json_uint(printer, "opcode", opcode);
        roce_json_name(printer, "name", roce_opcode_name((uint8_t)opcode));
        roce_json_uint(printer, "packets", totals->opcodes[opcode]);
        roce_json_end_object(printer);
    }
    roce_json_end_array(printer);
    roce_json_end_object(printer);
}

static void write_findings(struct roce_printer *printer, const struct roce_report *report)
{
    const struct roce_snapshot *snapshot = report->scope.snapshot;

    roce_json_array(printer, "findings");
    for (size_t i = 0; i < snapshot->finding_count; i++) {
        if (roce_scope_has_finding(&report->scope, &snapshot->findings[i])) {
            new_line(printer);
            roce_json_finding(printer, report, &snapshot->findings[i]);
        }
    }
    roce_json_end_array(printer);
}

static void write_pauses(struct roce_printer *printer, const struct roce_report *report)
{
    const struct roce_snapshot *snapshot = report->scope.snapshot;

    roce_json_array(printer, "pause");
    for (size_t i = 0; i < snapshot->pause_count; i++) {
        const struct roce_pause_row *row = &snapshot->pauses[i];
        new_line(printer);
        roce_json_object(printer, NULL);
        roce_json_name(printer, "source", roce_mac_text(row->source).text);
        roce_json_address(printer, "host", roce_pause_host(report, row));
        roce_json_point(printer, roce_point_name(report, row->point));
        if (row->priority == ROCE_PRIORITY_ALL)
            roce_json_name(printer, "priority", "all");
        else
            roce_json_uint(printer, "priority", row->priority);
        roce_json_uint(printer, "xoff", row->xoff);
        roce_json_uint(printer, "xon", row->xon);
        roce_json_uint(printer, "quanta", row->quanta);
        roce_json_known(printer, "paused_ns", row->paused_ns);
        roce_json_known(printer, "longest_ns", row->longest_ns);
        roce_json_known(printer, "observed_ns", row->observed_ns);
        roce_json_bool(printer, "direction_known", row->direction_known);
        roce_json_uint(printer, "ignored_packets", row->ignored_packets);
        roce_json_end_object(printer);
    }
    roce_json_end_array(printer);
}

static void write_pfc(struct roce_printer *printer, const struct roce_dcbx *dcbx)
{
    if (!dcbx->has_pfc) {
        roce_json_null(printer, "pfc");
        return;
    }
    roce_json_object(printer, "pfc");
    roce_json_bool(printer, "willing", dcbx->pfc_willing);
    roce_json_uint(printer, "capability", dcbx->pfc_capability);
    roce_json_array(printer, "priorities");
    for (unsigned priority = 0; priority < ROCE_PRIORITIES; priority++)
        if (dcbx->pfc_enabled >> priority & 1)
            roce_json_uint(printer, NULL, priority);
    roce_json_end_array(printer);
    roce_json_end_object(printer);
}

static void write_eight(struct roce_printer *printer, const char *key, const uint8_t *values)
{
    roce_json_array(printer, key);
    for (size_t i = 0; i < ROCE_PRIORITIES; i++)
        roce_json_uint(printer, NULL, values[i]);
    roce_json_end_array(printer);
}

static void write_ets(struct roce_printer *printer, const char *key,
                      const struct roce_dcbx_ets *ets)
{
    if (!ets->present) {
        roce_json_null(printer, key);
        return;
    }
    roce_json_object(printer, key);
    roce_json_bool(printer, "willing", ets->willing);
    write_eight(printer, "class_of_priority", ets->class_of_priority);
    write_eight(printer, "percent_of_class", ets->percent_of_class);
    roce_json_array(printer, "algorithm_of_class");
    for (size_t i = 0; i < ROCE_PRIORITIES; i++)
        roce_json_name(printer, NULL, roce_ets_algorithm_name(ets->algorithm_of_class[i]));
    roce_json_end_array(printer);
    roce_json_end_object(printer);
}

static void write_applications(struct roce_printer *printer, const struct roce_dcbx *dcbx)
{
    roce_json_array(printer, "applications");
    for (size_t i = 0; i < dcbx->application_count; i++) {
        roce_json_object(printer, NULL);
        roce_json_name(printer, "selector", roce_selector_name(dcbx->applications[i].selector));
        roce_json_uint(printer, "value", dcbx->applications[i].value);
        roce_json_uint(printer, "priority", dcbx->applications[i].priority);
        roce_json_end_object(printer);
    }
    roce_json_end_array(printer);
}

static void write_dcbx(struct roce_printer *printer, const struct roce_report *report)
{
    const struct roce_snapshot *snapshot = report->scope.snapshot;

    roce_json_array(printer, "dcbx");
    for (size_t i = 0; i < snapshot->dcbx_count; i++) {
        const struct roce_dcbx_row *row = &snapshot->dcbx[i];
        new_line(printer);
        roce_json_object(printer, NULL);
        roce_json_name(printer, "source", roce_mac_text(row->source).text);
        roce_json_uint(printer, "interface", row->interface);
        roce_json_uint(printer, "frame", row->frame);
        roce_json_point(printer, roce_dcbx_point_name(report, i));
        roce_json_name(printer, "dialect", row->dcbx.cee ? "cee" : "ieee");
        write_pfc(printer, &row->dcbx);
        write_ets(printer, "ets", &row->dcbx.ets);
        write_ets(printer, "ets_recommendation", &row->dcbx.ets_recommendation);
        write_applications(printer, &row->dcbx);
        roce_json_end_object(printer);
    }
    roce_json_end_array(printer);
}

static void write_connection(struct roce_printer *printer, const struct roce_report *report,
                             size_t index)
{
    const struct roce_scope *scope = &report->scope;
    struct roce_connection connection;
    roce_scope_connection(scope, index, &connection);
    if (!roce_selection_matches(scope->selection, &connection))
        return;
    new_line(printer);
    roce_json_listed_connection(printer, report, index, &connection);
}

static void write_ranked(struct roce_printer *printer, const struct roce_report *report,
                         const struct roce_order *order, size_t limit)
{
    struct roce_ranking_request request = {.order = order};
    if (!roce_rank_scope(&report->scope, limit, &request, 1)) {
        printer->error = ENOMEM;
        return;
    }
    for (size_t i = 0; i < request.ranking.count && !printer->error; i++)
        write_connection(printer, report, request.ranking.ranks[i].index);
    roce_ranking_free(&request.ranking);
}

static void write_connections(struct roce_printer *printer, const struct roce_report *report)
{
    const struct roce_scope *scope = &report->scope;

    roce_json_array(printer, "connections");
    if (report->order || report->top) {
        const struct roce_order *order = report->order ? report->order : &roce_order_bytes;
        write_ranked(printer, report, order, report->top ? report->top : ROCE_TOP_ALL);
    } else {
        for (size_t i = 0; i < scope->snapshot->connection_count && !printer->error; i++)
            write_connection(printer, report, i);
    }
    roce_json_end_array(printer);
}

static void write_rules(struct roce_printer *printer, const struct roce_report *report)
{
    const struct roce_rule *rule;

    roce_json_array(printer, "rules");
    for (size_t i = 0; report->inputs.strict && (rule = roce_rule_at(i)); i++) {
        struct roce_ruling ruling = roce_ruling_on(report, rule);

        roce_json_object(printer, NULL);
        roce_json_string(printer, "id", roce_rule_id(rule));
        roce_json_string(printer, "party", roce_party_name(rule->party));
        roce_json_string(printer, "result",
                         ruling.broken      ? "broken"
                         : ruling.unchecked ? "unchecked"
                                            : "kept");
        roce_json_string(printer, "reason", ruling.unchecked);
        roce_json_end_object(printer);
    }
    roce_json_end_array(printer);
}

void roce_report_json(struct roce_printer *printer, const struct roce_report *report)
{
    /* The longest list comes last, so that the head of the output holds the answer. */
    static void (*const sections[])(struct roce_printer *, const struct roce_report *) = {
        roce_json_log,   roce_json_causes,   write_capture,  roce_json_sampling, roce_json_points,
        write_totals,    write_findings,     write_pauses,   write_dcbx,         roce_json_storage,
        roce_json_hosts, roce_json_adapters, roce_json_jobs, write_rules,        write_connections,
    };

    roce_json_object(printer, NULL);
    roce_json_uint(printer, "schema", SCHEMA_VERSION);
    for (size_t i = 0; i < ROCE_COUNT(sections); i++) {
        new_line(printer);
        sections[i](printer, report);
    }
    roce_json_end_object(printer);
    roce_json_end_line(printer);
}
