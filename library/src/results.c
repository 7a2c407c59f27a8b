/*
 * Results are read back from the JSON report's own writers, so that a key has one definition and a
 * new one needs no change here. Connections are taken one at a time, since there may be a million.
 */
#include <errno.h>
#include <stdlib.h>

#include "errors.h"
#include "internal.h"
#include "report/json.h"
#include "state.h"

/* The name of the point where no file gives it one. */
#define FED_POINT "capture"

static const struct roce_selection everything;

static void write_summary(struct roce_analysis *analysis, size_t index)
{
    struct roce_snapshot unlisted = *analysis->snapshot;
    struct roce_report report = analysis->report;

    (void)index;
    unlisted.connection_count = 0;
    report.scope.snapshot = &unlisted;
    roce_report_json(&analysis->printer, &report);
}

static void write_connection(struct roce_analysis *analysis, size_t index)
{
    struct roce_connection connection;

    roce_snapshot_connection(analysis->snapshot, index, &connection);
    roce_json_connection(&analysis->printer, &connection);
    roce_json_end_line(&analysis->printer);
}

static json_t *read_back(struct roce_analysis *analysis,
                         void (*write)(struct roce_analysis *, size_t), size_t index,
                         struct roce_error *error)
{
    char *text = NULL;
    size_t length = 0;
    json_t *value = NULL;

    FILE *memory = open_memstream(&text, &length);
    if (memory) {
        roce_printer_to_file(&analysis->printer, memory);
        write(analysis, index);
        bool written = roce_printer_flush(&analysis->printer);
        if (fclose(memory) == 0 && written)
            value = json_loadb(text, length, 0, NULL);
        free(text);
    }
    if (!value)
        set_out_of_memory(error);
    return value;
}

static bool find_causes(struct roce_analysis *analysis)
{
    const struct roce_inputs *inputs = &analysis->report.inputs;
    struct roce_point *point = &analysis->point;

    *point = (struct roce_point){.name = inputs->point_count ? inputs->points->name : FED_POINT,
                                 .snapshot = analysis->snapshot,
                                 .speed = inputs->link_speed,
                                 .stopped_ns = point->stopped_ns};
    if (!point->speed && inputs->interface_count)
        point->speed = inputs->interfaces->speed;
    analysis->report.fabric = analysis->fabric = roce_fabric_new(point, 1);
    return analysis->fabric != NULL;
}

bool gather_results(struct roce_analysis *analysis, struct roce_error *error)
{
    if (!find_causes(analysis))
        return set_out_of_memory(error);
    analysis->report.scope = roce_scope_of(analysis->snapshot, &everything);
    analysis->summary = read_back(analysis, write_summary, 0, error);
    if (!analysis->summary)
        return false;
    /* An empty list would read as a capture without connections. */
    json_object_del(analysis->summary, "connections");
    return true;
}

static bool check_results(const struct roce_analysis *analysis, struct roce_error *error)
{
    return analysis->summary || set_error(error, ROCE_ERROR_USAGE,
                                          "there are no results, since roce_analysis_finish() %s",
                                          analysis->finished ? "failed" : "was not called");
}

const struct roce_record *roce_analysis_summary(const struct roce_analysis *analysis)
{
    return (const struct roce_record *)analysis->summary;
}

size_t roce_analysis_connection_count(const struct roce_analysis *analysis)
{
    return analysis->summary ? analysis->snapshot->connection_count : 0;
}

const struct roce_record *roce_analysis_connection(struct roce_analysis *analysis, size_t index,
                                                   struct roce_error *error)
{
    if (!check_results(analysis, error))
        return NULL;
    if (index >= analysis->snapshot->connection_count) {
        set_error(error, ROCE_ERROR_USAGE, "no connection has the index %zu; there are %zu", index,
                  analysis->snapshot->connection_count);
        return NULL;
    }
    json_decref(analysis->connection);
    analysis->connection = read_back(analysis, write_connection, index, error);
    return (const struct roce_record *)analysis->connection;
}

bool roce_analysis_report(struct roce_analysis *analysis, const char *format, FILE *file,
                          struct roce_error *error)
{
    struct roce_printer *printer = &analysis->printer;

    if (!check_results(analysis, error))
        return false;
    if (!format || !file)
        return set_error(error, ROCE_ERROR_USAGE, "the format or the file is NULL");
    roce_printer_to_file(printer, file);
    if (strcmp(format, "text") == 0)
        roce_report_text(printer, &analysis->report);
    else if (strcmp(format, "json") == 0)
        roce_report_json(printer, &analysis->report);
    else
        return set_error(error, ROCE_ERROR_USAGE, "format '%s': expected text or json", format);

    if (roce_printer_flush(printer))
        return true;
    if (printer->error == ENOMEM)
        return set_out_of_memory(error);
    return set_error(error, ROCE_ERROR_OUTPUT, "cannot write the report: %s",
                     strerror(printer->error));
}
