/* rocescope diff */
#include "output.h"
#include "report/diff.h"
#include "report_result.h"
#include "values.h"

#define CHANGE_BIT(change) (1u << ROCE_CHANGE_##change)
#define MOST_PERCENT       1000

static const struct {
    const char *name;
    void (*write)(struct roce_printer *printer, const struct roce_diff_report *report);
} formats[] = {{"text", roce_diff_text}, {"json", roce_diff_json}};

/* The verdicts that give status 1. */
static const struct {
    const char *name;
    unsigned verdicts;
} gates[] = {
    {"worse", CHANGE_BIT(WORSE)},
    {"change", CHANGE_BIT(WORSE) | CHANGE_BIT(BETTER)},
    {"not-better", CHANGE_BIT(WORSE) | CHANGE_BIT(UNCLEAR)},
    {"never", 0},
};

struct diff_options {
    size_t format;
    size_t gate;
    size_t top;
    double tolerance;
};

static const char *format_at(size_t index)
{
    return index < ROCE_COUNT(formats) ? formats[index].name : NULL;
}

static const char *set_format(void *target, const char *value)
{
    return choose(format_at, value, &((struct diff_options *)target)->format);
}

static const char *gate_at(size_t index)
{
    return index < ROCE_COUNT(gates) ? gates[index].name : NULL;
}

static const char *set_gate(void *target, const char *value)
{
    return choose(gate_at, value, &((struct diff_options *)target)->gate);
}

static const char *set_top(void *target, const char *value)
{
    return set_row_count(&((struct diff_options *)target)->top, value);
}

static const char *set_tolerance(void *target, const char *value)
{
    double percent;

    if (!parse_percent(value, &percent) || percent > MOST_PERCENT)
        return "expected a percentage, such as 5 or 2.5%";
    ((struct diff_options *)target)->tolerance = percent / 100;
    return NULL;
}

/* One operand, on the way that `report` takes. */
struct run {
    struct settings settings;
    struct given_files files;
    struct groups groups;
    struct given_dumps dumps;
    struct request request;
    struct points points;
    struct report_result result;
};

static bool find_inputs(struct run *run, const struct settings *settings, enum roce_run which)
{
    static const struct grouping_options by_traffic;

    run->settings = *settings;
    run->settings.paths = &settings->paths[which];
    run->settings.path_count = 1;
    return given_files_open(&run->files, &run->settings, &by_traffic) &&
           groups_find(&run->groups, &run->files, &run->settings, &by_traffic) &&
           given_files_tell_skipped(&run->files) && dumps_read(&run->dumps, &run->files);
}

/* A test that captured nothing must not pass for one in which nothing changed. */
static bool analyse(struct run *run)
{
    run->request = (struct request){&run->settings, &run->groups, &run->files.spool,
                                    .depth = ROCE_SERIES_NONE};
    if (!points_analyse(&run->points, &run->request, &run->files) ||
        !report_result_make(&run->result, &run->points, &run->dumps, &run->request))
        return false;
    if (run->points.inputs.interrupted) {
        fail("interrupted");
        return false;
    }
    if (run->result.fabric->snapshot->connection_count)
        return true;
    conclude_inputs(&run->points.inputs);
    fail("%s: there is no RDMA connection to compare; 'rocescope report' says what it holds",
         run->settings.paths[0]);
    return false;
}

static void close_run(struct run *run)
{
    report_result_free(&run->result);
    points_close(&run->points);
    dumps_close(&run->dumps);
    groups_close(&run->groups);
    given_files_close(&run->files);
}

/* It must replace no file of either run. */
static bool open_output(struct output *output, const struct settings *settings,
                        const struct run *runs)
{
    struct settings of_output = *settings;
    struct roce_array paths = {0};

    for (const struct run *run = runs; run < runs + ROCE_RUNS; run++)
        for (size_t i = 0; i < run->groups.path_count; i++)
            roce_array_add(&paths, &run->groups.paths[i], sizeof *run->groups.paths);
    of_output.paths = paths.items;
    of_output.path_count = paths.count;
    if (paths.out_of_memory)
        fail("out of memory");

    const bool is_open = !paths.out_of_memory && output_open(output, &of_output);

    free(paths.items);
    return is_open;
}

/* NULL after a message. */
static struct roce_diff *find_difference(struct run *runs, double tolerance)
{
    if (!analyse(&runs[ROCE_BEFORE]) || !analyse(&runs[ROCE_AFTER]))
        return NULL;

    struct roce_diff *diff =
        roce_diff_new(runs[ROCE_BEFORE].result.fabric, runs[ROCE_AFTER].result.fabric, tolerance);

    if (!diff)
        fail("out of memory");
    return diff;
}

static enum exit_status compare_runs(struct run *runs, const struct settings *settings,
                                     const struct diff_options *options)
{
    struct output output;

    if (!find_inputs(&runs[ROCE_BEFORE], settings, ROCE_BEFORE) ||
        !find_inputs(&runs[ROCE_AFTER], settings, ROCE_AFTER) ||
        !open_output(&output, settings, runs))
        return STATUS_FAILED;

    struct roce_diff *diff = find_difference(runs, options->tolerance);
    if (!diff) {
        output_abandon(&output);
        return STATUS_FAILED;
    }
    struct roce_diff_report report = {diff, .top = options->top, .color = output.color,
                                      .width = output.width};
    enum exit_status status =
        gates[options->gate].verdicts >> diff->verdict & 1 ? STATUS_FINDING : STATUS_DONE;

    for (enum roce_run run = 0; run < ROCE_RUNS; run++) {
        report.names[run] = settings->paths[run];
        report.complete[run] = conclude_inputs(&runs[run].points.inputs) == STATUS_DONE;
        status = report.complete[run] ? status : STATUS_INCOMPLETE;
    }
    formats[options->format].write(&output.printer, &report);
    roce_diff_free(diff);
    return output_close(&output) ? status : STATUS_FAILED;
}

static enum exit_status run_diff(int argc, char **argv)
{
    struct diff_options options = {.tolerance = ROCE_DEFAULT_TOLERANCE};
    struct run runs[ROCE_RUNS] = {0};
    struct settings settings;
    enum exit_status status;

    if (!parse_options(&diff_command, argc, argv, &settings, &options, &status))
        return status;
    if (!settings.path_count)
        return fail("no capture file given; name two runs, BEFORE and AFTER");
    if (settings.path_count != ROCE_RUNS)
        return fail("expected two runs, BEFORE and AFTER%s",
                    settings.path_count > ROCE_RUNS
                        ? "; for a run of several files, give their folder"
                        : "");
    if (strcmp(settings.paths[ROCE_BEFORE], "-") == 0 &&
        strcmp(settings.paths[ROCE_AFTER], "-") == 0)
        return fail("only one of the runs can be standard input");
    status = compare_runs(runs, &settings, &options);
    close_run(&runs[ROCE_BEFORE]);
    close_run(&runs[ROCE_AFTER]);
    return status;
}

const struct command diff_command = {
    .name = "diff",
    .summary = "Say whether a second run is better or worse than the first",
    .operands = "BEFORE AFTER",
    .description =
        "Sets two runs side by side by host pair, job and storage target, and lists the causes and "
        "findings\nthat are new or gone. Each run is a capture, a summary, or a folder of these; - "
        "is standard input.\nQP numbers may differ. A change counts only if it is larger than the "
        "noise and than the tolerance.\n\n"
        "For the same packets at two places, see 'rocescope compare'.\n",
    .examples = "  rocescope diff before.pcap after.pcap\n"
                "  rocescope diff old-firmware/ new-firmware/\n"
                "  rocescope diff --tolerance 3 --fail-on not-better old.summary new.summary\n"
                "  rocescope diff --format json -o diff.json baseline.summary tonight/\n",
    .options =
        (const struct option_spec[]){
            {"format", 0, "FORMAT", "text (default) or json", .apply = set_format,
             .formats = format_at},
            {"top", 0, "N|all", "Rows in each list (default: 5 in text, all in JSON)",
             .apply = set_top},
            {"tolerance", 0, "PERCENT",
             "The least change of goodput or operation time that counts; the other measures "
             "follow it (default: 10)",
             .apply = set_tolerance},
            {"fail-on", 0, "VERDICT",
             "When to exit with status 1: worse (default), change, not-better or never",
             .apply = set_gate},
            {0},
        },
    .shared = {&analysis_options, &input_options, &output_options},
    .run = run_diff,
};
