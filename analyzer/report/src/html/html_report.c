/* Fills the page's template: the JSON report, cut to size, and the series beside it. */
#include <errno.h>
#include <stdlib.h>

#include "html/html.h"
#include "internal.h"
#include "nic_sections.h"
#include "places.h"
#include "report/contents.h"
#include "report/nics.h"
#include "report/storage.h"
#include "report/wording.h"
#include "text.h"

#define REPORT_ROWS         200 /* connections, beside the featured ones, unless --top is given */
#define LIST_ROWS           200 /* of files, interfaces, pauses, DCBX and queues */
#define FINDING_CONNECTIONS 100
#define ADAPTER_ROWS        64
#define HOST_ROWS           1000

/*
 * No graph is begun once the data is this long. That leaves room under 5 MB for the last graph and
 * the rest of the page.
 */
#define DATA_BUDGET 4300000
#define ROWS_BUDGET 1000000 /* longer rows make the file larger, and take no graph's room */

/* In JSON, "<" occurs only in strings. Without it nothing can end the element or open a comment. */
static ssize_t write_escaped(void *cookie, const char *bytes, size_t length)
{
    struct html_element *element = cookie;
    for (size_t i = 0; i < length; i++) {
        const char *escape = NULL;
        if (bytes[i] == '<')
            escape = element->is_script ? "\\u003c" : "&lt;";
        else if (bytes[i] == '&' && !element->is_script)
            escape = "&amp;";
        size_t size = escape ? strlen(escape) : 1;
        roce_print_bytes(element->page, escape ? escape : &bytes[i], size);
        element->length += size;
    }
    return (ssize_t)length;
}

static int most_xoff_first(const void *first, const void *second)
{
    const struct roce_pause_row *a = first;
    const struct roce_pause_row *b = second;
    if (a->xoff != b->xoff)
        return a->xoff < b->xoff ? 1 : -1;
    if (a->source != b->source)
        return a->source < b->source ? -1 : 1;
    return a->priority - b->priority;
}

static size_t count_queues(const struct roce_scope *scope)
{
    size_t count = 0;
    for (size_t i = 0; i < scope->snapshot->queue_count; i++)
        count += roce_scope_has_queue(scope, &scope->snapshot->queues[i]);
    return count;
}

/* Fills `hosts` with up to HOST_ROWS, the troubled and the busiest first, and cuts the causes. */
static bool shorten_fabric(struct roce_fabric *fabric, struct roce_host_view *hosts)
{
    struct roce_ranking ranking;

    fabric->cause_count = ROCE_MIN(fabric->cause_count, HTML_CAUSES);
    fabric->job_count = 0; /* roce_html_jobs() has them */
    if (!fabric->hosts)
        return true;
    if (!roce_ranking_init(&ranking, ROCE_MIN(fabric->host_count, HOST_ROWS)))
        return false;
    for (size_t i = 0; i < fabric->host_count; i++)
        roce_ranking_offer(&ranking, roce_host_score(&fabric->hosts[i]), i);
    roce_ranking_sort(&ranking);
    for (size_t i = 0; i < ranking.count; i++)
        hosts[i] = fabric->hosts[ranking.ranks[i].index];
    fabric->hosts = hosts;
    fabric->host_count = ranking.count;
    roce_ranking_free(&ranking);
    return true;
}

/* The same for the adapters. Causes go on pointing at the fabric's own. */
static bool shorten_adapters(struct roce_fabric *fabric, struct roce_nic_view *nics)
{
    struct roce_ranking ranking;

    if (!fabric->nics)
        return true;
    if (!roce_ranking_init(&ranking, ROCE_MIN(fabric->nic_count, ADAPTER_ROWS)))
        return false;
    for (size_t i = 0; i < fabric->nic_count; i++)
        roce_ranking_offer(&ranking, roce_nic_score(fabric, &fabric->nics[i]), i);
    roce_ranking_sort(&ranking);
    for (size_t i = 0; i < ranking.count; i++)
        nics[i] = fabric->nics[ranking.ranks[i].index];
    fabric->nics = nics;
    fabric->nic_count = ranking.count;
    roce_ranking_free(&ranking);
    return true;
}

/* Every list that can grow with the capture is cut, and write_totals() has its true length. */
static void write_short_report(struct roce_printer *printer, const struct roce_report *whole)
{
    struct roce_report report = *whole;
    struct roce_snapshot snapshot = *whole->scope.snapshot;
    struct roce_finding *findings = calloc(snapshot.finding_count + 1, sizeof *findings);
    struct roce_pause_row *pauses = calloc(snapshot.pause_count + 1, sizeof *pauses);
    struct roce_host_view *hosts = calloc(HOST_ROWS, sizeof *hosts);
    struct roce_nic_view *nics = calloc(ADAPTER_ROWS, sizeof *nics);
    struct roce_fabric fabric = whole->fabric ? *whole->fabric : (struct roce_fabric){0};

    if (findings && pauses && hosts && nics && shorten_fabric(&fabric, hosts) &&
        shorten_adapters(&fabric, nics)) {
        size_t kept = 0;
        for (size_t i = 0; i < snapshot.finding_count; i++) {
            findings[kept] = snapshot.findings[i];
            findings[kept].connection_count =
                ROCE_MIN(findings[kept].connection_count, FINDING_CONNECTIONS);
            kept += roce_scope_has_finding(&whole->scope, &snapshot.findings[i]);
        }
        for (size_t i = 0; i < snapshot.pause_count; i++)
            pauses[i] = snapshot.pauses[i];
        qsort(pauses, snapshot.pause_count, sizeof *pauses, most_xoff_first);
        snapshot.findings = findings;
        snapshot.finding_count = kept;
        snapshot.pauses = pauses;
        snapshot.pause_count = ROCE_MIN(snapshot.pause_count, LIST_ROWS);
        snapshot.dcbx_count = ROCE_MIN(snapshot.dcbx_count, LIST_ROWS);
        report.storage_rows = LIST_ROWS;
        report.scope.snapshot = &snapshot;
        report.fabric = &fabric;
        report.inputs.file_count = ROCE_MIN(report.inputs.file_count, LIST_ROWS);
        report.inputs.interface_count = ROCE_MIN(report.inputs.interface_count, LIST_ROWS);
        report.inputs.skipped_count = ROCE_MIN(report.inputs.skipped_count, LIST_ROWS);
        report.top = report.top ? report.top : REPORT_ROWS;
        roce_json_raw(printer, "report", "");
        roce_report_json(printer, &report);
        roce_print_char(printer, ',');
    } else {
        printer->error = ENOMEM;
    }
    free(findings);
    free(pauses);
    free(hosts);
    free(nics);
}

static void write_totals(struct roce_printer *printer, const struct roce_report *report)
{
    const struct roce_snapshot *snapshot = report->scope.snapshot;

    roce_json_object(printer, "whole");
    roce_json_bool(printer, "complete", roce_inputs_complete(&report->inputs));
    roce_json_bool(printer, "narrowed", roce_selection_narrows(report->scope.selection));
    roce_json_bool(printer, "untimed_pauses", roce_has_untimed_pauses(snapshot));
    roce_json_uint(printer, "files", report->inputs.file_count);
    roce_json_uint(printer, "interfaces", report->inputs.interface_count);
    roce_json_uint(printer, "pause", snapshot->pause_count);
    roce_json_uint(printer, "adapters", report->fabric ? report->fabric->nic_count : 0);
    roce_json_uint(printer, "dcbx", snapshot->dcbx_count);
    roce_json_uint(printer, "queues", count_queues(&report->scope));
    roce_json_uint(printer, "connections", snapshot->connection_count);
    roce_json_uint(printer, "selected", report->scope.connection_count);
    roce_json_array(printer, "finding_connections");
    for (size_t i = 0; i < snapshot->finding_count; i++)
        if (roce_scope_has_finding(&report->scope, &snapshot->findings[i]))
            roce_json_uint(printer, NULL, snapshot->findings[i].connection_count);
    roce_json_end_array(printer);
    roce_json_array(printer, "ignored");
    ROCE_FOR_EACH_KIND(kind, report->inputs.ignored)
        roce_json_name(printer, NULL, roce_finding_name(kind).text);
    roce_json_end_array(printer);
    roce_json_end_object(printer);
}

static void write_metrics(struct roce_printer *printer)
{
    roce_json_array(printer, "metrics");
    for (size_t i = 0; i < roce_metric_count; i++) {
        roce_json_object(printer, NULL);
        roce_json_name(printer, "key", roce_metrics[i].key);
        roce_json_string(printer, "heading", roce_metric_heading(&roce_metrics[i]));
        roce_json_string(printer, "meaning", roce_metric_meaning(&roce_metrics[i]));
        roce_json_end_object(printer);
    }
    roce_json_end_array(printer);
}

static void write_paragraph(struct roce_printer *printer, const char *label, const char *text)
{
    roce_json_array(printer, NULL);
    roce_json_string(printer, NULL, label);
    roce_json_string(printer, NULL, text);
    roce_json_end_array(printer);
}

/* How far the capture and the counters can be believed, in the text report's own words. */
static void write_caveats(struct roce_printer *printer, const struct roce_report *report)
{
    struct page page = {printer, .divert = write_paragraph};
    struct roce_report brief = *report;

    brief.brief = true;
    roce_json_array(printer, "caveats");
    roce_text_trust(&page, &brief);
    if (roce_has_analysed(report->scope.snapshot))
        roce_text_hidden_pauses(&page, &brief, "Pauses");
    roce_json_end_array(printer);
    roce_json_array(printer, "counter_notes");
    roce_text_counters(&page, report);
    roce_json_end_array(printer);
}

/* Returns by how much the rows of connections and jobs exceed their budget. */
static size_t write_rows(struct html_element *element, const struct roce_report *report,
                         const struct roce_series *series)
{
    struct roce_printer *printer = &element->printer;
    struct html_listing listing;
    size_t length = 0;

    if (roce_html_list(&listing, report, series)) {
        roce_html_matrix(printer, &report->scope, &listing);
        roce_html_featured(printer, report, &listing);
        size_t before = html_length(element);
        roce_html_rows(printer, &report->scope, &listing);
        roce_html_jobs(printer, report);
        length = html_length(element) - before;
    } else {
        printer->error = ENOMEM;
    }
    free(listing.details);
    return length - ROCE_MIN(length, ROWS_BUDGET);
}

static void write_data(struct html_element *element, const struct roce_report *report,
                       const struct roce_series *series)
{
    struct roce_printer *printer = &element->printer;

    roce_json_object(printer, NULL);
    roce_json_name(printer, "version", ROCE_VERSION);
    write_short_report(printer, report);
    write_totals(printer, report);
    write_metrics(printer);
    roce_html_fabric(printer, report);
    write_caveats(printer, report);
    size_t excess = write_rows(element, report, series);
    roce_html_views(element, report, series,
                    DATA_BUDGET + (report->top > REPORT_ROWS ? html_length(element) : excess));
    roce_json_end_object(printer);
    roce_json_end_line(printer);
}

/* For viewers that run no script, as many ticket systems' previews. */
static void write_text(struct html_element *element, const struct roce_report *report,
                       const struct roce_series *series)
{
    struct roce_report plain = {report->scope, report->fabric, report->inputs, .log = report->log,
                                .order = report->order};
    (void)series;
    roce_report_text(&element->printer, &plain);
}

static void write_notice(struct html_element *element, const struct roce_report *report,
                         const struct roce_series *series)
{
    (void)report;
    (void)series;
    roce_print(&element->printer, roce_page_notice);
}

static const struct slot {
    const char *name;
    const char *verbatim;
    void (*write)(struct html_element *, const struct roce_report *, const struct roce_series *);
    bool is_script;
} slots[] = {
    {"{{style}}", .verbatim = roce_page_style},
    {"{{library}}", .verbatim = roce_page_library},
    {"{{script}}", .verbatim = roce_page_script},
    {"{{notice}}", .write = write_notice},
    {"{{text}}", .write = write_text},
    {"{{data}}", .write = write_data, .is_script = true},
};

static void fill(struct roce_printer *page, const struct slot *slot,
                 const struct roce_report *report, const struct roce_series *series)
{
    if (slot->verbatim) {
        roce_print(page, slot->verbatim);
        return;
    }
    struct html_element element = {.page = page, .is_script = slot->is_script};
    FILE *file = fopencookie(&element, "w", (cookie_io_functions_t){.write = write_escaped});
    if (!file) {
        page->error = ENOMEM;
        return;
    }
    setvbuf(file, NULL, _IONBF, 0);
    roce_printer_to_file(&element.printer, file);
    slot->write(&element, report, series);
    if (!roce_printer_flush(&element.printer))
        page->error = element.printer.error;
    fclose(file);
}

static const struct slot *slot_at(const char *text)
{
    for (const struct slot *slot = slots; slot < slots + ROCE_COUNT(slots); slot++)
        if (strncmp(text, slot->name, strlen(slot->name)) == 0)
            return slot;
    return NULL;
}

void roce_report_html(struct roce_printer *printer, const struct roce_report *report,
                      const struct roce_series *series)
{
    if (series->out_of_memory)
        printer->error = ENOMEM;
    for (const char *text = roce_page_html; *text && !printer->error;) {
        const struct slot *slot = slot_at(text);
        if (slot)
            fill(printer, slot, report, series);
        else
            roce_print_char(printer, *text);
        text += slot ? strlen(slot->name) : 1;
    }
}
