#include <math.h>

#include "internal.h"
#include "report/json.h"
#include "words.h"

#define SCHEMA 1

/* Times and rates are whole numbers, as in a report. null for a negative value. */
static void write_number(struct roce_printer *printer, const char *key, double value)
{
    if (value < 0 || !isfinite(value))
        roce_json_null(printer, key);
    else
        roce_json_raw(printer, key, roce_phrase("%.*g,", value < 1e6 ? 6 : 17, value).text);
}

static void write_judgement(struct roce_printer *printer, enum roce_change change,
                            enum roce_doubt doubt)
{
    roce_json_name(printer, "change", doubt ? NULL : roce_change_names[change]);
    roce_json_name(printer, "not_judged", roce_doubt_words[doubt].key);
}

static void write_measures(struct roce_printer *printer, const struct roce_diff_row *row)
{
    roce_json_array(printer, "in");
    for (enum roce_run run = 0; run < ROCE_RUNS; run++)
        if (row->is_in[run])
            roce_json_name(printer, NULL, roce_run_names[run]);
    roce_json_end_array(printer);
    roce_json_object(printer, "measures");
    for (enum roce_measure it = 0; it < ROCE_MEASURE_COUNT; it++) {
        const struct roce_figure *figure = &row->figures[it];

        if (!roce_shows_measure(row, it))
            continue;
        roce_json_object(printer, roce_measure_words[it].key);
        for (enum roce_run run = 0; run < ROCE_RUNS; run++) {
            const double value = figure->values[run] * roce_measure_words[it].scale;

            write_number(printer, roce_run_names[run],
                         it < ROCE_MEASURE_RESENDS ? round(value) : value);
        }
        write_number(printer, "margin", figure->margin > 0 ? figure->margin : ROCE_UNKNOWN);
        write_judgement(printer, figure->change, figure->doubt);
        roce_json_end_object(printer);
    }
    roce_json_end_object(printer);
}

static void write_run(struct roce_printer *printer, const struct roce_diff_report *report,
                      enum roce_run run)
{
    const struct roce_fabric *fabric = report->diff->runs[run];

    roce_json_object(printer, roce_run_names[run]);
    roce_json_string(printer, "name", report->names[run]);
    roce_json_bool(printer, "complete", report->complete[run]);
    roce_json_uint(printer, "points", fabric->point_count);
    roce_json_uint(printer, "hosts", fabric->host_count);
    roce_json_uint(printer, "connections", fabric->snapshot->totals.connections);
    roce_json_uint(printer, "packets", fabric->snapshot->totals.counters.packets);
    roce_json_end_object(printer);
}

static void write_trouble(struct roce_printer *printer, const struct roce_diff *diff,
                          const struct roce_trouble *trouble)
{
    static const char *const states[] = {
        [ROCE_TROUBLE_NEW] = "new", [ROCE_TROUBLE_GONE] = "gone", [ROCE_TROUBLE_STAYS] = "stays"};
    const struct roce_finding *finding = trouble->finding;
    const enum roce_severity before = trouble->severities[ROCE_BEFORE];

    roce_json_object(printer, NULL);
    roce_json_name(printer, "state", states[trouble->state]);
    write_judgement(printer, trouble->change, trouble->doubt);
    roce_json_name(printer, "severity_before", before ? roce_severity_name(before) : NULL);
    if (finding) {
        roce_json_identity(printer, finding->kind, finding->severity, finding->count);
        roce_json_string(printer, "summary", roce_finding_summary(finding).text);
        roce_json_bool(printer, "explained", trouble->is_explained);
    } else {
        roce_json_cause_members(printer, diff->runs[trouble->run], trouble->cause);
    }
    roce_json_end_object(printer);
}

static void write_troubles(struct roce_printer *printer, const struct roce_diff *diff, bool causes)
{
    roce_json_array(printer, causes ? "causes" : "findings");
    for (size_t i = 0; i < diff->trouble_count; i++)
        if ((diff->troubles[i].cause != NULL) == causes)
            write_trouble(printer, diff, &diff->troubles[i]);
    roce_json_end_array(printer);
}

static void write_job(struct roce_printer *printer, const struct roce_diff_job *job)
{
    const struct roce_job *latest = job->jobs[job->jobs[ROCE_AFTER] ? ROCE_AFTER : ROCE_BEFORE];

    roce_json_object(printer, NULL);
    roce_json_name(printer, "pattern", roce_pattern_name(latest->pattern));
    roce_json_array(printer, "ranks");
    for (uint32_t i = 0; i < latest->member_count; i++)
        roce_json_address(printer, NULL, &latest->members[i].address);
    roce_json_end_array(printer);
    roce_json_nonzero(printer, "operation_bytes", job->operation_bytes);
    write_measures(printer, &job->row);
    roce_json_end_object(printer);
}

static void write_target(struct roce_printer *printer, const struct roce_diff_target *target)
{
    roce_json_object(printer, NULL);
    roce_json_address(printer, "address", &target->address);
    roce_json_name(printer, "protocol", roce_protocol_name(target->protocol));
    write_measures(printer, &target->row);
    roce_json_end_object(printer);
}

static void write_pair(struct roce_printer *printer, const struct roce_diff_pair *pair)
{
    roce_json_object(printer, NULL);
    roce_json_address(printer, "source", &pair->source);
    roce_json_address(printer, "destination", &pair->destination);
    write_measures(printer, &pair->row);
    roce_json_end_object(printer);
}

void roce_diff_json(struct roce_printer *printer, const struct roce_diff_report *report)
{
    const struct roce_diff *diff = report->diff;
    const size_t top = report->top ? report->top : SIZE_MAX;

    roce_json_object(printer, NULL);
    roce_json_uint(printer, "schema", SCHEMA);
    roce_json_name(printer, "verdict", roce_change_names[diff->verdict]);
    roce_json_bool(printer, "mixed", diff->is_mixed);
    roce_json_string(printer, "summary", roce_diff_summary(diff).text);
    write_run(printer, report, ROCE_BEFORE);
    write_run(printer, report, ROCE_AFTER);
    write_troubles(printer, diff, true);
    write_troubles(printer, diff, false);
    roce_json_object(printer, "all");
    roce_json_uint(printer, "pairs", diff->pair_count);
    roce_json_uint(printer, "shared_pairs", diff->shared_pairs);
    write_measures(printer, &diff->all);
    roce_json_end_object(printer);
    roce_json_array(printer, "jobs");
    for (size_t i = 0; i < diff->job_count; i++)
        write_job(printer, &diff->jobs[i]);
    roce_json_end_array(printer);
    roce_json_array(printer, "targets");
    for (size_t i = 0; i < diff->target_count; i++)
        write_target(printer, &diff->targets[i]);
    roce_json_end_array(printer);
    roce_json_array(printer, "pairs");
    for (size_t i = 0; i < ROCE_MIN(diff->pair_count, top); i++)
        write_pair(printer, &diff->pairs[i]);
    roce_json_end_array(printer);
    roce_json_end_object(printer);
    roce_json_end_line(printer);
}
