/* rocescope extract */
#include <unistd.h>

#include "extract/plan.h"
#include "extract_file.h"
#include "interrupt.h"
#include "paths.h"
#include "pipeline.h"
#include "report/typed.h"
#include "spool.h"
#include "values.h"

#define DEFAULT_MARGIN_NS 10000000

struct extract {
    struct roce_extract_request request;
    bool has_margin;

    struct settings settings; /* with the spool's paths, if there is one */
    struct spool spool;
    struct roce_plan *plan; /* NULL if each packet shows by itself whether it is wanted */
    struct pipeline pipeline;
    struct output output;
    struct extract_file file;

    struct span span;
    uint64_t packets_read;
    uint64_t chosen; /* packets, without those that only come along */
    bool skipped_numbered;
    bool kept_numbered;
};

static const char *add_finding(void *target, const char *value)
{
    roce_finding_set kinds = means_all(value) ? roce_findings_all() : roce_parse_finding(value);
    roce_findings_merge(&((struct extract *)target)->request.findings, kinds);
    return roce_findings_any(kinds)
               ? NULL
               : "expected all, or an id from the report, such as packet-loss:after-tap";
}

static const char *set_margin(void *target, const char *value)
{
    struct extract *extract = target;
    extract->has_margin = true;
    return parse_duration(value, &extract->request.margin_ns)
               ? NULL
               : "expected a time with its unit, such as 500us, 1.5ms or 2s";
}

static const char *set_headers_only(void *target, const char *value)
{
    (void)value;
    ((struct extract *)target)->file.rewriter.headers_only = true;
    return NULL;
}

static const char *set_unwrap(void *target, const char *value)
{
    (void)value;
    ((struct extract *)target)->file.rewriter.unwrap = true;
    return NULL;
}

static uint16_t link_of(const struct extract *extract, const struct roce_packet *packet)
{
    return roce_pipeline_interfaces(extract->pipeline.stages)[packet->frame.interface].local_index;
}

static void observe(void *context, const struct roce_packet *packet,
                    const struct roce_verdict *verdict)
{
    const struct extract *extract = context;

    roce_plan_observe(extract->plan, packet, verdict, link_of(extract, packet));
}

/* Ctrl-C is the usual end of a pipe, whereas files can be read again for a whole extract. */
static bool run_through(struct pipeline *pipeline, const struct pipeline_hooks *hooks)
{
    const struct settings *settings = pipeline->settings;
    bool reads_pipe = count_pipes(settings->paths, settings->path_count) > 0;

    if (!pipeline_run(pipeline, hooks))
        return false;
    if (!was_interrupted() || reads_pipe)
        return true;
    fail("interrupted before the extract was whole");
    return false;
}

static void explain_absence(roce_finding_set present, bool narrowed)
{
    char names[1024];
    struct roce_printer printer;
    const char *separator = "";

    roce_printer_to_string(&printer, names, sizeof names);
    for (unsigned kind = 0; kind < ROCE_FINDING_KIND_COUNT; kind++) {
        const struct roce_finding_type *type = &roce_finding_types[kind];
        if (!roce_findings_have(present, kind))
            continue;
        roce_print(&printer, separator);
        roce_print(&printer, type->id);
        roce_print(&printer, type->cause ? ":" : "");
        roce_print(&printer, type->cause ? type->cause : "");
        separator = ", ";
    }
    roce_printer_flush(&printer);
    fail("%s no such finding; the capture's findings are: %s",
         narrowed ? "the selected connections have" : "there is",
         roce_findings_any(present) ? names : "none");
}

static bool accept_plan(const struct extract *extract, const struct roce_plan_summary *summary)
{
    bool narrowed = roce_selection_narrows(extract->request.selection);

    if (narrowed && summary->connections == 0) {
        fail("no connection matches the selection; 'rocescope report --top all' lists them");
        return false;
    }
    if (roce_findings_any(extract->request.findings) && !roce_findings_any(summary->found)) {
        explain_absence(summary->present, narrowed);
        return false;
    }
    for (unsigned kind = 0; kind < ROCE_FINDING_KIND_COUNT; kind++)
        if (roce_findings_have(summary->abridged, kind))
            warning("only the first %d occurrences of %s are extracted", ROCE_FINDING_OCCURRENCES,
                    roce_finding_types[kind].id);
    return true;
}

/* The pipeline would name a pipe's copy in its message. */
static bool inputs_are_captures(const struct extract *extract)
{
    struct roce_capture_error error;
    struct roce_reader *reader = roce_reader_open(extract->spool.paths, extract->spool.count,
                                                  extract->settings.filter, &error);
    if (!reader) {
        fail("%s", spool_explain(&extract->spool, error.message).message);
        return false;
    }
    roce_reader_close(reader);
    return true;
}

static enum exit_status conclude(const struct extract *extract, struct pipeline *pipeline)
{
    bool damaged = false;
    for (size_t i = 0; i < pipeline->inputs.file_count; i++) {
        const char **problem = &pipeline->inputs.files[i].problem;
        if (*problem)
            warning("%s", spool_explain(&extract->spool, *problem).message);
        damaged |= *problem != NULL;
        *problem = NULL;
    }
    return pipeline_conclude(pipeline) == STATUS_DONE && !damaged ? STATUS_DONE : STATUS_INCOMPLETE;
}

/* Runs the open pipeline for a new plan. False after a message. */
static bool observe_all(struct extract *extract)
{
    roce_plan_free(extract->plan);
    extract->plan = roce_plan_new(&extract->request);
    if (!extract->plan) {
        fail("out of memory");
        return false;
    }
    struct roce_subscriber subscriber = roce_plan_subscriber(extract->plan);

    roce_engine_subscribe(extract->pipeline.engine, &subscriber);
    return run_through(&extract->pipeline, &(struct pipeline_hooks){extract, .packet = observe});
}

/* So the findings and the connections' numbers are those of the report. False after a message. */
static bool observe_in_best_order(struct extract *extract)
{
    struct pipeline *pipeline = &extract->pipeline;

    if (!observe_all(extract))
        return false;
    struct roce_snapshot *snapshot = roce_snapshot_take(pipeline->engine, ROCE_SNAPSHOT_BORROW);

    if (!snapshot) {
        fail("out of memory");
        return false;
    }
    bool again = pipeline_can_do_better(pipeline, snapshot);

    roce_snapshot_free(snapshot);
    return !again || (pipeline_start_over(pipeline) && observe_all(extract));
}

static bool settle_plan(struct extract *extract)
{
    struct pipeline *pipeline = &extract->pipeline;
    struct roce_plan_summary summary;

    if (pipeline->inputs.out_of_memory ||
        !roce_plan_settle(extract->plan, pipeline->engine, &summary)) {
        fail("out of memory");
        return false;
    }
    if (accept_plan(extract, &summary))
        return true;
    conclude(extract, pipeline);
    return false;
}

/* Leaves the pipeline open for a run that is just like the plan's, or closed after a message. */
static bool make_plan(struct extract *extract)
{
    struct settings *settings = &extract->settings;
    struct pipeline *pipeline = &extract->pipeline;

    if (!spool_open(&extract->spool, settings->paths, settings->path_count) ||
        !inputs_are_captures(extract))
        return false;
    settings->paths = extract->spool.paths;
    if (!pipeline_open(pipeline, settings))
        return false;

    bool made = observe_in_best_order(extract) && settle_plan(extract);
    bool is_sorted = pipeline->is_sorted;

    if (made && is_sorted && pipeline_start_over(pipeline))
        return true;
    pipeline_close(pipeline);
    return made && !is_sorted && pipeline_open(pipeline, settings);
}

static bool is_about_link(const struct roce_packet *packet)
{
    return packet->kind == ROCE_KIND_PAUSE || packet->kind == ROCE_KIND_LLDP;
}

static bool is_wanted(const struct extract *extract, const struct roce_packet *packet,
                      const struct roce_verdict *verdict)
{
    int64_t time_ns = packet->frame.time_ns;
    if (time_ns < extract->span.from_ns || time_ns > extract->span.to_ns)
        return false;
    if (extract->plan)
        return roce_plan_includes(extract->plan, packet, verdict, link_of(extract, packet));
    return is_about_link(packet) ||
           roce_selection_matches_packet(extract->request.selection, packet, verdict);
}

static void copy_packet(void *context, const struct roce_packet *packet,
                        const struct roce_verdict *verdict)
{
    struct extract *extract = context;
    bool numbered = packet->flags & ROCE_PACKET_MIRROR_SEQUENCE;

    if (extract->packets_read++ == 0)
        extract->span = window_span(&extract->settings.window, packet->frame.time_ns);
    if (!is_wanted(extract, packet, verdict)) {
        extract->skipped_numbered |= numbered;
        return;
    }
    const struct roce_finding_type *finding =
        extract->plan ? roce_plan_evidence(extract->plan, packet->frame.number) : NULL;
    extract->kept_numbered |= numbered;
    extract->chosen +=
        finding || !is_about_link(packet) || !roce_selection_narrows(extract->request.selection);
    extract_file_write(&extract->file, extract->pipeline.stages, packet, verdict, finding);
}

static bool keep_going(void *context)
{
    const struct extract *extract = context;
    return !extract->file.problem && !extract->file.stream_failed;
}

static bool copy_packets(struct extract *extract)
{
    struct pipeline_hooks hooks = {extract, copy_packet, keep_going,
                                   .hide_progress = !extract->settings.output_path,
                                   .keeps_times = !extract->plan};
    bool copied = run_through(&extract->pipeline, &hooks);

    extract_file_finish(&extract->file, extract->pipeline.stages);
    if (!copied)
        return false;
    if (extract->file.problem) {
        fail("%s", extract->file.problem);
    } else if (extract->chosen == 0) {
        conclude(extract, &extract->pipeline);
        fail("no packet matches, so there is nothing to extract");
    }
    return !extract->file.problem && extract->chosen > 0;
}

static void say_what_was_written(const struct extract *extract)
{
    bool thinned = extract->plan || roce_selection_narrows(extract->request.selection);
    if (thinned && extract->kept_numbered && extract->skipped_numbered &&
        !extract->file.rewriter.unwrap)
        warning("the packets left out leave gaps in the mirror's sequence numbers, which look "
                "like drops; --unwrap avoids that");
    warn_of_clock(&extract->pipeline.faults,
                  extract->plan ? "the extract has the times and the order that it gives the frames"
                                : "the extract has the frames as they are");
    if (isatty(STDERR_FILENO) && extract->settings.output_path)
        fprintf(stderr, "Extracted %s of %s packets.\n",
                roce_count_text(extract->file.packets).text,
                roce_count_text(extract->packets_read).text);
}

/* Closes or abandons the output. */
static enum exit_status write_extract(struct extract *extract)
{
    const struct roce_selection *selection = extract->request.selection;
    bool needs_plan = selection->qp_count || selection->number_count ||
                      roce_findings_any(extract->request.findings);

    if (!(needs_plan ? make_plan(extract)
                     : pipeline_open(&extract->pipeline, &extract->settings))) {
        output_abandon(&extract->output);
        return STATUS_FAILED;
    }
    enum exit_status status = STATUS_FAILED;
    if (!copy_packets(extract)) {
        output_abandon(&extract->output);
    } else if (output_close(&extract->output)) {
        say_what_was_written(extract);
        status = conclude(extract, &extract->pipeline);
    }
    pipeline_close(&extract->pipeline);
    return status;
}

static const char *wrong_usage(const struct extract *extract)
{
    if (extract->settings.path_count == 0)
        return "no capture file given; name one, or - for standard input";
    if (!extract->settings.output_path && isatty(STDOUT_FILENO))
        return "will not write a capture to a terminal; give -o OUT.pcapng";
    if (extract->has_margin && !roce_findings_any(extract->request.findings))
        return "--around needs --finding";
    if (window_is_reversed(&extract->settings.window))
        return "--from is later than --to";
    return NULL;
}

static enum exit_status run(int argc, char **argv)
{
    struct extract extract = {
        .request = {&extract.settings.selection, .margin_ns = DEFAULT_MARGIN_NS},
        .file.output = &extract.output,
    };
    enum exit_status status;
    if (!parse_options(&extract_command, argc, argv, &extract.settings, &extract, &status))
        return status;
    if (wrong_usage(&extract))
        return fail("%s", wrong_usage(&extract));
    if (!output_open_extract(&extract.output, &extract.settings))
        return STATUS_FAILED;

    extract.file.link_speed = extract.settings.engine.link_speed;
    status = write_extract(&extract);
    roce_plan_free(extract.plan);
    spool_close(&extract.spool);
    return status;
}

const struct command extract_command = {
    .name = "extract",
    .summary = "Cut out a connection, a host, a time range or a finding as pcapng",
    .operands = "FILE... -o OUT.pcapng",
    .description =
        "Writes part of a capture as pcapng, with the analysis's verdicts as packet comments. A "
        "connection\ncomes with both directions and its set-up, a finding with the moments around "
        "it, and both with the\npause and LLDP frames that bear on them. Without a selection, "
        "every packet is written.\n",
    .examples = "  rocescope extract capture.pcap --connection 1 -o connection.pcapng\n"
                "  rocescope extract capture.pcap --finding packet-loss --headers-only -o "
                "ticket.pcapng\n"
                "  rocescope extract capture.pcap --host 192.0.2.1 --from 10ms --to 0.5 -o "
                "part.pcapng\n"
                "  rocescope extract capture.pcap --unwrap | tshark -r -\n",
    .options =
        (const struct option_spec[]){
            {"finding", 0, "ID[:CAUSE]", "The moments around this finding, or all for every one",
             .apply = add_finding, .is_list = true},
            {"around", 0, "TIME", "How much to keep before and after a finding (default: 10ms)",
             .apply = set_margin},
            {"headers-only", 0, NULL, "Leave out payloads and all other application data",
             .apply = set_headers_only},
            {"unwrap", 0, NULL, "Remove the mirror's tunnel, such as ERSPAN", .apply = set_unwrap},
            {0},
        },
    .shared = {&selection_options, &window_options, &analysis_options, &input_options,
               &output_options},
    .run = run,
};
