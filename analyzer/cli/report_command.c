/* rocescope report */
#include "output.h"
#include "pipeline.h"
#include "values.h"

struct format {
    const char *name;
    void (*write)(struct roce_printer *printer, const struct roce_report *report);
};

static const struct format formats[] = {
    {"text", roce_report_text},
    {"json", roce_report_json},
};

struct report_options {
    size_t format;
    struct roce_order order; /* without a name unless given */
    size_t top;
    enum roce_severity fail_on;
};

static const char *format_at(size_t index)
{
    return index < ROCE_COUNT(formats) ? formats[index].name : NULL;
}

static const char *set_format(void *target, const char *value)
{
    return choose(format_at, value, &((struct report_options *)target)->format);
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
    uint64_t top = ROCE_TOP_ALL;
    if (strcmp(value, "all") != 0 && !parse_number(value, 1, SIZE_MAX, &top))
        return "expected a number from 1, or all";
    ((struct report_options *)target)->top = top;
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

/* Returns whether a finding reaches --fail-on. */
static bool write_report(struct output *output, const struct pipeline *pipeline,
                         const struct roce_snapshot *snapshot, const struct report_options *options)
{
    const struct roce_selection *selection = &pipeline->settings->selection;
    struct roce_report report = {
        .scope = roce_scope_of(snapshot, selection),
        .inputs = pipeline->inputs,
        .order = options->order.name ? &options->order : NULL,
        .top = options->top,
        .color = output->color,
    };
    formats[options->format].write(&output->printer, &report);
    if (roce_selection_narrows(selection) && report.scope.connection_count == 0)
        warning("no connection matches the selection");
    if (options->fail_on != ROCE_SEVERITY_NONE && roce_has_untimed_pauses(snapshot))
        warning("--fail-on cannot judge these pauses in full without --link-speed");
    return options->fail_on != ROCE_SEVERITY_NONE &&
           roce_scope_severity(&report.scope) >= options->fail_on;
}

static enum exit_status analyse(struct pipeline *pipeline, const struct report_options *options)
{
    struct output output;
    if (!output_open(&output, pipeline->settings))
        return STATUS_FAILED;
    if (!pipeline_run(pipeline, &(struct pipeline_hooks){0})) {
        output_abandon(&output);
        return STATUS_FAILED;
    }
    struct roce_snapshot *snapshot = roce_snapshot_take(pipeline->engine, ROCE_SNAPSHOT_BORROW);
    if (!snapshot) {
        output_abandon(&output);
        return fail("out of memory");
    }
    bool failing = write_report(&output, pipeline, snapshot, options);
    roce_snapshot_free(snapshot);
    if (!output_close(&output))
        return STATUS_FAILED;

    enum exit_status status = pipeline_conclude(pipeline);
    return status == STATUS_DONE && failing ? STATUS_FINDING : status;
}

static enum exit_status run(int argc, char **argv)
{
    struct settings settings;
    struct report_options options = {0};
    enum exit_status status;
    if (!parse_options(&report_command, argc, argv, &settings, &options, &status))
        return status;

    struct pipeline pipeline;
    if (!pipeline_open(&pipeline, &settings))
        return STATUS_FAILED;
    status = analyse(&pipeline, &options);
    pipeline_close(&pipeline);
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
        "it leaves\none connection, that is shown in full.\n",
    .examples = "  rocescope report capture.pcap\n"
                "  rocescope report --link-speed 100G tx.pcapng rx.pcapng\n"
                "  rocescope report --qp 192.0.2.1/0x14 capture.pcap\n"
                "  rocescope report --sort timeouts --top 20 capture.pcap\n"
                "  rocescope report --fail-on warning --ignore low-entropy capture.pcap\n"
                "  tcpdump -i mlx5_0 -U -w - | rocescope report --format json -o report.json -\n",
    .options =
        (const struct option_spec[]){
            {"format", 0, "FORMAT", "text (default) or json", .apply = set_format},
            {"top", 0, "N|all", "Rows in each list (default: 10 in text, all in JSON)",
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
    .shared = {&selection_options, &analysis_options, &input_options, &output_options},
    .run = run,
};
