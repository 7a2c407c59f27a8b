/* rocescope report */
#include "assertions.h"
#include "output.h"
#include "report_logs.h"
#include "report_result.h"

static void write_text(struct roce_printer *printer, const struct roce_report *report,
                       const struct roce_series *series)
{
    (void)series;
    roce_report_text(printer, report);
}

static void write_json(struct roce_printer *printer, const struct roce_report *report,
                       const struct roce_series *series)
{
    (void)series;
    roce_report_json(printer, report);
}

static void write_junit(struct roce_printer *printer, const struct roce_report *report,
                        const struct roce_series *series)
{
    (void)series;
    roce_report_junit(printer, report);
}

static const struct roce_writer formats[] = {
    {"text", ROCE_SERIES_NONE, write_text},
    {"json", ROCE_SERIES_NONE, write_json},
    {"csv", ROCE_SERIES_NONE, NULL}, /* each table has its own writer */
    {"html", ROCE_SERIES_PACKETS, roce_report_html},
    {"summary", ROCE_SERIES_NONE, NULL}, /* is of the points, and not of the report */
    {"junit", ROCE_SERIES_NONE, write_junit},
};

struct report_options {
    size_t format;
    const struct roce_writer *table; /* NULL unless given */
    struct roce_order order;         /* without a name unless given */
    size_t top;
    struct assertions assertions;
    struct grouping_options grouping;
    struct given_logs logs;
    bool verbose;
};

static const char *format_at(size_t index)
{
    return index < ROCE_COUNT(formats) ? formats[index].name : NULL;
}

static const char *set_format(void *target, const char *value)
{
    return choose(format_at, value, &((struct report_options *)target)->format);
}

static const char *table_at(size_t index)
{
    const struct roce_writer *table = roce_csv_table_at(index);
    return table ? table->name : NULL;
}

static const char *set_table(void *target, const char *value)
{
    size_t index;
    const char *problem = choose(table_at, value, &index);
    ((struct report_options *)target)->table = roce_csv_table_at(index);
    return problem;
}

static const char *order_at(size_t index)
{
    struct roce_order order;
    return roce_order_at(index, &order) ? order.name : NULL;
}

static const char *set_order(void *target, const char *value)
{
    size_t index;
    const char *problem = choose(order_at, value, &index);
    roce_order_at(index, &((struct report_options *)target)->order);
    return problem;
}

static const char *set_top(void *target, const char *value)
{
    return set_row_count(&((struct report_options *)target)->top, value);
}

static const char *set_verbose(void *target, const char *value)
{
    (void)value;
    ((struct report_options *)target)->verbose = true;
    return NULL;
}

static const char *add_fail_on(void *target, const char *value)
{
    return assertions_add(&((struct report_options *)target)->assertions, value, false);
}

static const char *add_expectation(void *target, const char *value)
{
    return assertions_add(&((struct report_options *)target)->assertions, value, true);
}

static const char *add_point(void *target, const char *value)
{
    return add_given_point(&((struct report_options *)target)->grouping, value);
}

static const char *set_one_point(void *target, const char *value)
{
    (void)value;
    ((struct report_options *)target)->grouping.is_one_point = true;
    return NULL;
}

static const char *add_log(void *target, const char *value)
{
    return add_given_log(&((struct report_options *)target)->logs, value);
}

struct job {
    struct report_options options;
    struct settings settings;
    const struct roce_writer *writer;
    struct given_files files;
    struct groups groups;
    struct given_dumps dumps;
    struct request request;
    struct points points;
    struct report_result result;
};

/* Returns whether the run fails. */
static bool write_report(struct output *output, const struct job *job)
{
    const struct report_options *options = &job->options;
    struct roce_report report = job->result.report;
    const struct roce_snapshot *snapshot = report.scope.snapshot;

    report.order = options->order.name ? &options->order : NULL;
    report.top = options->top;
    report.color = output->color;
    report.brief = !options->verbose && !options->top && !options->order.name;
    report.width = output->width;
    if (job->writer->write)
        job->writer->write(&output->printer, &report, job->result.series);
    if (roce_selection_narrows(&job->settings.selection) && report.scope.connection_count == 0)
        warning("no connection matches the selection");
    if (assertions_have_severity(&options->assertions) && roce_has_untimed_pauses(snapshot) &&
        !(snapshot->withheld & ROCE_WITHHELD_SHARES))
        warning("--fail-on cannot judge these pauses in full without --link-speed");
    return !assertions_hold(&report);
}

static bool is_summary_format(const struct job *job)
{
    return strcmp(job->writer->name, "summary") == 0;
}

/* A summary is written before the fabric is made, which would change a lone point's findings. */
static bool find_result(struct job *job, struct output *output)
{
    const struct settings *settings = &job->settings;

    job->request = (struct request){settings, &job->groups, &job->files.spool, job->writer->needs,
                                    .graphed = settings->selection};
    /* With a window or several points, connections learn their numbers only at the end. */
    if (window_narrows(&settings->window) || job->groups.count > 1)
        job->request.graphed.number_count = 0;
    return points_analyse(&job->points, &job->request, &job->files) &&
           (!is_summary_format(job) || points_summarise(&job->points, &output->printer)) &&
           report_result_make(&job->result, &job->points, &job->dumps, &job->request) &&
           report_result_answer(&job->result, job->options.logs.log);
}

static enum exit_status analyse(struct job *job)
{
    struct settings of_output = job->settings;
    struct output output;

    of_output.paths = job->groups.paths;
    of_output.path_count = job->groups.path_count;
    if (!(is_summary_format(job) ? output_open_summary : output_open)(&output, &of_output))
        return STATUS_FAILED;
    if (output.is_terminal && job->writer->write == roce_report_html) {
        output_abandon(&output);
        return fail("will not write a page of HTML to a terminal; add -o report.html");
    }
    job->result.report.assertions = job->options.assertions.items;
    job->result.report.assertion_count = job->options.assertions.count;
    if (!find_result(job, &output) || !assertions_make_sense(&job->result.report)) {
        output_abandon(&output);
        return STATUS_FAILED;
    }
    bool failing = write_report(&output, job);
    if (!output_close(&output))
        return STATUS_FAILED;

    enum exit_status status = conclude_inputs(&job->points.inputs);
    return status == STATUS_DONE && failing ? STATUS_FINDING : status;
}

static enum exit_status run_job(struct job *job)
{
    struct report_options *options = &job->options;

    job->writer = &formats[options->format];
    if (strcmp(job->writer->name, "csv") == 0)
        job->writer = options->table ? options->table : roce_csv_table_at(0);
    else if (options->table)
        return fail("--table needs --format csv");
    if (is_summary_format(job) && roce_selection_narrows(&job->settings.selection))
        return fail("a summary holds every connection; select them when it is read");
    if (options->logs.values.count && job->writer->write != write_text &&
        job->writer->write != write_json && job->writer->write != roce_report_html)
        return fail("--log needs --format text, json or html");
    if (window_is_reversed(&job->settings.window))
        return fail("--from is later than --to");
    if (!given_files_open(&job->files, &job->settings, &options->grouping) ||
        !given_logs_read(&options->logs, &job->settings) ||
        !groups_find(&job->groups, &job->files, &job->settings, &options->grouping) ||
        !given_files_tell_skipped(&job->files) || !dumps_read(&job->dumps, &job->files))
        return STATUS_FAILED;
    if (!job->groups.count && (is_summary_format(job) || window_narrows(&job->settings.window)))
        return fail("counter dumps have no packets for a summary, --from or --to; add a capture");
    if (is_summary_format(job) && job->dumps.nic_count)
        notice("a summary holds no counters; give the dumps to report together with it");
    return analyse(job);
}

/* The process is about to end, which frees a large table much faster than walking it does. */
#ifdef ROCE_SANITIZED
#define CHECKS_LEAKS true
#else
#define CHECKS_LEAKS false
#endif

static enum exit_status run(int argc, char **argv)
{
    struct job job = {0};
    enum exit_status status;

    if (parse_options(&report_command, argc, argv, &job.settings, &job.options, &status))
        status = run_job(&job);
    if (CHECKS_LEAKS) {
        report_result_free(&job.result);
        points_close(&job.points);
    }
    dumps_close(&job.dumps);
    groups_close(&job.groups);
    given_files_close(&job.files);
    given_logs_close(&job.options.logs);
    free(job.options.grouping.points.items);
    return status;
}

const struct command report_command = {
    .name = "report",
    .summary = "Say what a capture holds, what went wrong in it and what to check",
    .operands = "PATH...",
    .description =
        "Says what a capture holds, what went wrong in it and what to check. A PATH is pcap or "
        "pcapng, plain\nor compressed, a summary, a dump of counters, or a folder of these; - is "
        "standard input. Files,\ninterfaces and mirror sessions are grouped into capture points by "
        "their traffic. Ctrl-C gives the\nreport so far.\n\n"
        "A selection narrows the connections, the findings and --fail-on, but not the totals. If "
        "it leaves\none connection, that is shown in full. --from and --to narrow the figures too; "
        "the rest of\nthe capture is still read, so that their edges raise no findings.\n",
    .examples =
        "  rocescope report capture.pcap\n"
        "  rocescope report captures/\n"
        "  rocescope report --point leaf1=tx.pcap,rx.pcap host*.pcap\n"
        "  rocescope report --link-speed 100G tx.pcapng rx.pcapng\n"
        "  rocescope report --log slurm-1234.out captures/\n"
        "  rocescope report --qp 192.0.2.1/0x14 capture.pcap\n"
        "  rocescope report --host 192.0.2.0/24 --from 1.5 --to 2 capture.pcap\n"
        "  rocescope report --sort timeouts --top 20 capture.pcap\n"
        "  rocescope report --fail-on warning --ignore low-entropy capture.pcap\n"
        "  rocescope report --strict --fail-on error --format junit -o rules.xml test.pcap\n"
        "  rocescope report --format html -o report.html capture.pcap\n"
        "  rocescope report --format summary -o host3.summary capture.pcap\n"
        "  rocescope report --format csv --table timeline capture.pcap\n"
        "  tcpdump -i mlx5_0 -U -w - | rocescope report --format json -o report.json -\n",
    .options =
        (const struct option_spec[]){
            {"verbose", 'v', NULL,
             "After the verdict, give every section; --top and --sort imply it",
             .apply = set_verbose},
            {"format", 0, "FORMAT", "text (default), json, csv, html, summary or junit",
             .apply = set_format, .formats = format_at},
            {"table", 0, "TABLE",
             "For CSV: connections (default), findings, pause, timeline, causes, counters, hosts, "
             "points, operations, ranks, targets or queues",
             .apply = set_table},
            {"top", 0, "N|all", "Rows in each list (default: 10 in text, all in JSON and CSV)",
             .apply = set_top},
            {"sort", 0, "KEY",
             "Order connections by bytes (default), goodput, messages, latency, duration, "
             "trouble, id, or a counter's JSON key, such as timeouts",
             .apply = set_order},
            {"fail-on", 0, "SEVERITY|ID",
             "Exit with status 1 if anything is at least this bad (warning or error), or if this "
             "finding, cause or rule is reported",
             .apply = add_fail_on, .is_list = true},
            {"expect", 0, "ID",
             "Exit with status 1 unless this is reported; it then does not count for --fail-on",
             .apply = add_expectation, .is_list = true},
            {"log", 0, "FILE",
             "Lead with why the connections failed that a job's error lines name; also a folder, "
             "or -",
             .apply = add_log},
            {"point", 0, "NAME=PATH[,PATH]", "Take these files or folders for one capture point",
             .apply = add_point},
            {"one-point", 0, NULL, "Take all input for one capture point, merged by time",
             .apply = set_one_point},
            {0},
        },
    .shared = {&selection_options, &window_options, &analysis_options, &input_options,
               &output_options},
    .run = run,
};
