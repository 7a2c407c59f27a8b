/* rocescope dump */
#include "flow_set.h"
#include "output.h"
#include "paths.h"
#include "pipeline.h"
#include "report/packet.h"
#include "values.h"

struct format {
    const char *name;
    void (*print)(struct roce_printer *printer, const struct roce_dump_style *style,
                  const struct roce_packet *packet, const struct roce_verdict *verdict);
};

static const struct format formats[] = {
    {"text", roce_dump_text},
    {"json", roce_dump_json},
};

struct dump {
    size_t format;
    struct roce_dump_style style;
    bool has_origin;
    bool absolute_time;
    const struct roce_selection *selection;
    const struct flow_set *flows; /* if set, this selects in place of `selection` */
    bool flush_often;
    uint64_t printed;
    struct output output;
};

static const char *format_at(size_t index)
{
    return index < ROCE_COUNT(formats) ? formats[index].name : NULL;
}

static const char *set_format(void *target, const char *value)
{
    return choose(format_at, value, &((struct dump *)target)->format);
}

static const char *set_verbose(void *target, const char *value)
{
    (void)value;
    ((struct dump *)target)->style.fields = true;
    return NULL;
}

static const char *set_absolute_time(void *target, const char *value)
{
    (void)value;
    ((struct dump *)target)->absolute_time = true;
    return NULL;
}

static bool is_selected(const struct dump *dump, const struct roce_packet *packet,
                        const struct roce_verdict *verdict)
{
    if (dump->flows)
        return flow_set_has(dump->flows, packet, verdict);
    return roce_selection_matches_packet(dump->selection, packet, verdict);
}

static void print_packet(void *context, const struct roce_packet *packet,
                         const struct roce_verdict *verdict)
{
    struct dump *dump = context;
    if (!dump->has_origin && !dump->absolute_time)
        dump->style.origin_ns = packet->frame.time_ns;
    dump->has_origin = true;
    if (!is_selected(dump, packet, verdict))
        return;
    formats[dump->format].print(&dump->output.printer, &dump->style, packet, verdict);
    dump->printed++;
}

static bool keep_going(void *context)
{
    struct dump *dump = context;
    if (dump->flush_often)
        roce_printer_flush(&dump->output.printer);
    return !dump->output.printer.error;
}

static enum exit_status print_all(struct dump *dump, struct pipeline *pipeline)
{
    const struct settings *settings = pipeline->settings;
    if (!output_open(&dump->output, settings))
        return STATUS_FAILED;
    dump->style.color = dump->output.color;
    dump->style.decode = settings->decode;
    dump->selection = &settings->selection;
    dump->flush_often = count_pipes(settings->paths, settings->path_count) > 0;

    /* Whatever reads standard output may be drawing on the same terminal. */
    struct pipeline_hooks hooks = {dump, print_packet, keep_going,
                                   .hide_progress = !settings->output_path, .keeps_times = true};
    if (!pipeline_run(pipeline, &hooks)) {
        output_abandon(&dump->output);
        return STATUS_FAILED;
    }
    if (!output_close(&dump->output))
        return STATUS_FAILED;
    if (dump->printed == 0 && roce_selection_narrows(dump->selection) &&
        !pipeline->inputs.interrupted)
        warning("no packet matches the selection");
    warn_of_clock(&pipeline->faults,
                  "dump takes the frames as they are, so its verdicts and numbers may differ");
    return pipeline_conclude(pipeline);
}

static enum exit_status open_and_print(struct dump *dump, const struct settings *settings)
{
    struct pipeline pipeline;
    struct settings relating = *settings;

    relating.engine.remember_originals = true;
    if (!pipeline_open(&pipeline, &relating))
        return STATUS_FAILED;
    enum exit_status status = print_all(dump, &pipeline);
    pipeline_close(&pipeline);
    return status;
}

static enum exit_status run(int argc, char **argv)
{
    struct settings settings;
    struct dump dump = {0};
    enum exit_status status;
    if (!parse_options(&dump_command, argc, argv, &settings, &dump, &status))
        return status;

    bool by_connection = settings.selection.qp_count || settings.selection.number_count;
    if (!by_connection)
        return open_and_print(&dump, &settings);
    if (!can_be_reread(settings.paths, settings.path_count)) {
        if (settings.selection.number_count)
            return fail("--connection needs a file: numbers are settled only at the end of the "
                        "input. On a pipe, use --qp");
        return open_and_print(&dump, &settings);
    }

    struct flow_set flows;
    if (!flow_set_select(&flows, &settings))
        return STATUS_FAILED;
    dump.flows = &flows;
    status = open_and_print(&dump, &settings);
    flow_set_free(&flows);
    return status;
}

const struct command dump_command = {
    .name = "dump",
    .summary = "Print each packet with the analysis's verdict",
    .operands = "FILE...",
    .description = "Prints a line for each packet, with the analysis's verdict in brackets. A FILE "
                   "is pcap or pcapng,\nplain or compressed; - is standard input. Several are "
                   "merged by time.\n\n"
                   "--qp and --connection print both directions of a connection, and its set-up.\n",
    .examples = "  rocescope dump capture.pcap | less\n"
                "  rocescope dump --connection 1 capture.pcap\n"
                "  rocescope dump -v --qp 0x14 capture.pcap\n"
                "  rocescope dump --format json capture.pcap | jq 'select(.verdict.flags != [])'\n",
    .options =
        (const struct option_spec[]){
            {"verbose", 'v', NULL, "Print every field too", .apply = set_verbose},
            {"format", 0, "FORMAT", "text (default), or json for JSON Lines", .apply = set_format,
             .formats = format_at},
            {"absolute-time", 0, NULL, "Count seconds from 1970 instead of from the first frame",
             .apply = set_absolute_time},
            {0},
        },
    .shared = {&selection_options, &analysis_options, &input_options, &output_options},
    .run = run,
};
