/* rocescope report */
#include "output.h"
#include "pipeline.h"
#include "report/series.h"
#include "report_window.h"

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

static const struct roce_writer formats[] = {
    {"text", ROCE_SERIES_NONE, write_text},
    {"json", ROCE_SERIES_NONE, write_json},
    {"csv", ROCE_SERIES_NONE, NULL}, /* each table has its own writer */
    {"html", ROCE_SERIES_PACKETS, roce_report_html},
};

struct report_options {
    size_t format;
    const struct roce_writer *table; /* NULL unless given */
    struct roce_order order;         /* without a name unless given */
    size_t top;
    enum roce_severity fail_on;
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

static const char *failing_severity_at(size_t index)
{
    size_t severity = ROCE_SEVERITY_WARNING + index;
    return severity <= ROCE_SEVERITY_ERROR ? roce_severity_name(severity) : NULL;
}

static const char *set_fail_on(void *target, const char *value)
{
    size_t index;
    const char *problem = choose(failing_severity_at, value, &index);
    ((struct report_options *)target)->fail_on = ROCE_SEVERITY_WARNING + index;
    return problem;
}

struct job {
    struct report_options options;
    const struct roce_writer *writer;
    struct roce_series *series; /* NULL unless the writer needs any */
    struct roce_selection graphed;
    struct pipeline pipeline;
    struct report_window window;    /* all zeros without --from or --to */
    struct roce_snapshot *snapshot; /* of the whole capture */
    struct roce_point point;
    struct roce_fabric *fabric;
};

/* Returns whether a finding reaches --fail-on. */
static bool write_report(struct output *output, const struct job *job,
                         const struct roce_scope *scope)
{
    const struct roce_snapshot *snapshot = scope->snapshot;
    const struct pipeline *pipeline = &job->pipeline;
    const struct report_options *options = &job->options;
    const struct roce_selection *selection = &pipeline->settings->selection;
    struct roce_report report = {
        .scope = *scope,
        .fabric = job->fabric,
        .inputs = pipeline->inputs,
        .order = options->order.name ? &options->order : NULL,
        .top = options->top,
        .color = output->color,
        .brief = !options->verbose && !options->top && !options->order.name,
        .width = output->width,
    };
    if (job->series)
        roce_series_finish(job->series, &report.scope);
    job->writer->write(&output->printer, &report, job->series);
    if (roce_selection_narrows(selection) && report.scope.connection_count == 0)
        warning("no connection matches the selection");
    if (options->fail_on != ROCE_SEVERITY_NONE && roce_has_untimed_pauses(snapshot) &&
        !(snapshot->withheld & ROCE_WITHHELD_SHARES))
        warning("--fail-on cannot judge these pauses in full without --link-speed");
    return options->fail_on != ROCE_SEVERITY_NONE &&
           roce_scope_severity(&report.scope) >= options->fail_on;
}

static void discard_results(struct job *job)
{
    roce_fabric_free(job->fabric);
    job->fabric = NULL;
    roce_snapshot_free(job->snapshot);
    roce_series_destroy(job->series);
    report_window_close(&job->window);
    job->snapshot = NULL;
    job->series = NULL;
}

/* False if memory is short. */
static bool subscribe(struct job *job, struct pipeline_hooks *hooks)
{
    const struct settings *settings = job->pipeline.settings;
    struct roce_engine *of_figures = job->pipeline.engine;

    if (window_narrows(&settings->window)) {
        if (!report_window_open(&job->window, &job->pipeline, hooks))
            return false;
        of_figures = job->window.engine;
    }
    if (job->writer->needs == ROCE_SERIES_NONE)
        return true;
    job->series = roce_series_create(job->writer->needs, &job->graphed, &settings->decode);
    return job->series && roce_series_subscribe(job->series, of_figures);
}

/* Reads the input once. False after a message. */
static bool read_through(struct job *job)
{
    struct pipeline_hooks hooks = {0};

    if (subscribe(job, &hooks)) {
        if (!pipeline_run(&job->pipeline, &hooks))
            return false;
        job->snapshot = roce_snapshot_take(job->pipeline.engine, ROCE_SNAPSHOT_BORROW);
    }
    if (!job->snapshot)
        fail("out of memory");
    return job->snapshot != NULL;
}

/* False after a message. */
static bool find_scope(struct job *job, struct roce_scope *scope)
{
    struct pipeline *pipeline = &job->pipeline;

    if (!read_through(job))
        return false;
    if (pipeline_can_do_better(pipeline, job->snapshot)) {
        discard_results(job);
        if (!pipeline_start_over(pipeline) || !read_through(job))
            return false;
    }
    if (job->window.engine)
        return report_window_conclude(&job->window, job->snapshot, scope);
    const struct roce_inputs *inputs = &pipeline->inputs;
    job->point = (struct roce_point){inputs->files->name, job->snapshot, inputs->link_speed, 0};
    if (!job->point.speed && inputs->interface_count)
        job->point.speed = inputs->interfaces->speed;
    job->fabric = roce_fabric_new(&job->point, 1);
    if (!job->fabric) {
        fail("out of memory");
        return false;
    }
    *scope = roce_scope_of(job->snapshot, &pipeline->settings->selection);
    return true;
}

static enum exit_status analyse(struct job *job)
{
    struct pipeline *pipeline = &job->pipeline;
    struct output output;
    if (!output_open(&output, pipeline->settings))
        return STATUS_FAILED;
    if (output.is_terminal && job->writer->write == roce_report_html) {
        output_abandon(&output);
        return fail("will not write a page of HTML to a terminal; add -o report.html");
    }
    struct roce_scope scope;
    if (!find_scope(job, &scope)) {
        output_abandon(&output);
        return STATUS_FAILED;
    }
    bool failing = write_report(&output, job, &scope);
    if (!output_close(&output))
        return STATUS_FAILED;

    enum exit_status status = pipeline_conclude(pipeline);
    return status == STATUS_DONE && failing ? STATUS_FINDING : status;
}

/* The process is about to end, which frees a large table much faster than walking it does. */
#ifdef ROCE_SANITIZED
#define CHECKS_LEAKS true
#else
#define CHECKS_LEAKS false
#endif

static enum exit_status run(int argc, char **argv)
{
    struct settings settings;
    struct job job = {0};
    enum exit_status status;
    if (!parse_options(&report_command, argc, argv, &settings, &job.options, &status))
        return status;

    job.writer = &formats[job.options.format];
    if (!job.writer->write)
        job.writer = job.options.table ? job.options.table : roce_csv_table_at(0);
    else if (job.options.table)
        return fail("--table needs --format csv");

    if (window_is_reversed(&settings.window))
        return fail("--from is later than --to");

    /* A window's connections learn their numbers only at the end. */
    job.graphed = settings.selection;
    if (window_narrows(&settings.window))
        job.graphed.number_count = 0;

    status = STATUS_FAILED;
    if (pipeline_open(&job.pipeline, &settings)) {
        status = analyse(&job);
        discard_results(&job);
        if (CHECKS_LEAKS)
            pipeline_close(&job.pipeline);
    }
    return status;
}

const struct command report_command = {
    .name = "report",
    .summary = "Say what a capture holds, what went wrong in it and what to check",
    .operands = "FILE...",
    .description =
        "Says what a capture holds, what went wrong in it and what to check. A FILE is pcap or "
        "pcapng, plain\nor compressed; - is standard input. Several are merged by time. Ctrl-C "
        "gives the report so far.\n\n"
        "A selection narrows the connections, the findings and --fail-on, but not the totals. If "
        "it leaves\none connection, that is shown in full. --from and --to narrow the figures too; "
        "the rest of\nthe capture is still read, so that their edges raise no findings.\n",
    .examples = "  rocescope report capture.pcap\n"
                "  rocescope report --link-speed 100G tx.pcapng rx.pcapng\n"
                "  rocescope report --qp 192.0.2.1/0x14 capture.pcap\n"
                "  rocescope report --host 192.0.2.0/24 --from 1.5 --to 2 capture.pcap\n"
                "  rocescope report --sort timeouts --top 20 capture.pcap\n"
                "  rocescope report --fail-on warning --ignore low-entropy capture.pcap\n"
                "  rocescope report --format html -o report.html capture.pcap\n"
                "  rocescope report --format csv --table timeline capture.pcap\n"
                "  tcpdump -i mlx5_0 -U -w - | rocescope report --format json -o report.json -\n",
    .options =
        (const struct option_spec[]){
            {"verbose", 'v', NULL,
             "After the verdict, give every section; --top and --sort imply it",
             .apply = set_verbose},
            {"format", 0, "FORMAT", "text (default), json, csv or html", .apply = set_format,
             .formats = format_at},
            {"table", 0, "TABLE",
             "For CSV: connections (default), findings, pause, timeline, causes, hosts or points",
             .apply = set_table},
            {"top", 0, "N|all", "Rows in each list (default: 10 in text, all in JSON and CSV)",
             .apply = set_top},
            {"sort", 0, "KEY",
             "Order connections by bytes (default), goodput, messages, latency, duration, "
             "trouble, id, or a counter's JSON key, such as timeouts",
             .apply = set_order},
            {"fail-on", 0, "SEVERITY",
             "warning or error: exit with status 1 if a finding is at least this bad",
             .apply = set_fail_on},
            {0},
        },
    .shared = {&selection_options, &window_options, &analysis_options, &input_options,
               &output_options},
    .run = run,
};
