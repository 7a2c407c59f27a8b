/* rocescope compare */
#include <errno.h>
#include <unistd.h>

#include "base/array.h"
#include "compare/compare.h"
#include "output.h"
#include "pipeline.h"
#include "pipeline/threads.h"
#include "progress.h"
#include "report/comparison.h"
#include "spool.h"
#include "values.h"

#define NS_PER_SECOND     INT64_C(1000000000)
#define DEFAULT_WINDOW_NS NS_PER_SECOND
#define LONGEST_WINDOW_NS (NS_PER_SECOND * 24 * 60 * 60)
#define DEFAULT_TOP       10

/* Each capture is read twice, as a rule. */
#define USUAL_READINGS 4

enum format {
    FORMAT_TEXT,
    FORMAT_JSON,
};

struct tap {
    struct roce_reader *reader;
    struct roce_timekeeper *timekeeper;
    bool is_sorted; /* the timekeeper reads the file itself from now on */
    struct roce_progress progress;
};

struct compare {
    size_t format;
    size_t top;
    struct roce_compare_options options;
    struct settings settings;

    struct spool spool;
    struct tap taps[ROCE_SIDE_COUNT];
    struct output output;
    struct progress progress;
    uint64_t bytes_read;
    uint64_t packets_read;
    struct roce_array examples[ROCE_FATE_COUNT];
    FILE *changed; /* JSON lists them after the missing ones, and there may be millions */
};

static const char *format_at(size_t index)
{
    static const char *const names[] = {[FORMAT_TEXT] = "text", [FORMAT_JSON] = "json"};
    return index < ROCE_COUNT(names) ? names[index] : NULL;
}

static const char *set_format(void *target, const char *value)
{
    return choose(format_at, value, &((struct compare *)target)->format);
}

static const char *set_top(void *target, const char *value)
{
    return set_row_count(&((struct compare *)target)->top, value);
}

static const char *set_window(void *target, const char *value)
{
    int64_t *ns = &((struct compare *)target)->options.window_ns;
    return parse_duration(value, ns) && *ns > 0 && *ns <= LONGEST_WINDOW_NS
               ? NULL
               : "expected a time above zero and up to a day, such as 50ms or 5s";
}

static const char *tap_at(size_t index)
{
    return index < ROCE_SIDE_COUNT ? roce_side_name(index) : NULL;
}

static const char *set_upstream(void *target, const char *value)
{
    size_t index;
    const char *problem = choose(tap_at, value, &index);
    ((struct compare *)target)->options.upstream = index;
    return problem;
}

static void close_tap(struct tap *tap)
{
    roce_timekeeper_free(tap->timekeeper);
    if (tap->reader)
        roce_reader_close(tap->reader);
    *tap = (struct tap){0};
}

static const struct roce_source_info *source_of(const struct compare *compare, enum roce_side tap)
{
    return roce_reader_source(compare->taps[tap].reader, 0);
}

static bool reopen(struct compare *compare, enum roce_side which, struct roce_capture_error *error)
{
    struct tap *tap = &compare->taps[which];
    const char *const *path = &compare->spool.paths[which];

    if (tap->reader && source_of(compare, which)->state == ROCE_SOURCE_UNUSABLE) {
        snprintf(error->message, sizeof error->message, "%s", source_of(compare, which)->problem);
        return false;
    }
    tap->progress = (struct roce_progress){0};
    if (tap->is_sorted)
        return roce_timekeeper_rewind(tap->timekeeper);
    close_tap(tap);
    tap->reader = roce_reader_open(path, 1, compare->settings.filter, error);
    if (tap->reader)
        tap->timekeeper = roce_timekeeper_new(&(struct roce_timekeeper_options){
            tap->reader, path, compare->settings.filter, .decode = compare->options.decode});
    return tap->timekeeper != NULL;
}

static bool open_tap(void *context, enum roce_side which, struct roce_pipeline_source *source)
{
    struct compare *compare = context;
    struct roce_capture_error error = {.message = "out of memory"};

    if (reopen(compare, which, &error)) {
        *source = roce_timekeeper_source(compare->taps[which].timekeeper);
        return true;
    }
    progress_clear(&compare->progress);
    fail("%s", spool_explain(&compare->spool, error.message).message);
    return false;
}

static bool can_do_better(void *context, enum roce_side which, const struct roce_snapshot *snapshot)
{
    struct tap *tap = &((struct compare *)context)->taps[which];

    roce_timekeeper_conclude(tap->timekeeper);
    if (!roce_timekeeper_plan(tap->timekeeper, snapshot))
        return false;
    return tap->is_sorted = true;
}

static void show_progress(void *context, enum roce_side which, const struct roce_batch *batch)
{
    struct compare *compare = context;
    struct tap *tap = &compare->taps[which];

    compare->bytes_read += batch->progress.done - tap->progress.done;
    compare->packets_read += batch->count;
    tap->progress = batch->progress;
    progress_update(
        &compare->progress,
        (struct roce_progress){compare->bytes_read, USUAL_READINGS * tap->progress.total},
        compare->packets_read);
}

static void keep_example(struct compare *compare, const struct roce_difference *difference)
{
    for (unsigned fate = 0; fate < ROCE_FATE_COUNT; fate++)
        if ((difference->fates >> fate & 1) && fate != ROCE_FATE_OUTSIDE_OVERLAP &&
            !difference->is_elsewhere && compare->examples[fate].count < compare->top)
            roce_array_add(&compare->examples[fate], difference, sizeof *difference);
}

static bool on_missing(void *context, const struct roce_difference *difference)
{
    struct compare *compare = context;
    if (compare->format == FORMAT_JSON)
        roce_comparison_json_missing(&compare->output.printer, difference);
    else
        keep_example(compare, difference);
    return !compare->output.printer.error;
}

static void on_changed(void *context, const struct roce_difference *difference)
{
    struct compare *compare = context;
    if (compare->format == FORMAT_JSON)
        fwrite(difference, sizeof *difference, 1, compare->changed);
    else
        keep_example(compare, difference);
}

static bool start_json(struct compare *compare)
{
    int fd = open_scratch_file();
    if (fd < 0)
        return false;
    compare->changed = fdopen(fd, "w+");
    if (!compare->changed) {
        close(fd);
        fail("out of memory");
        return false;
    }
    roce_comparison_json_start(&compare->output.printer);
    return true;
}

static bool finish_json(struct compare *compare, const struct roce_comparison_report *report)
{
    struct roce_printer *printer = &compare->output.printer;
    struct roce_difference difference;

    roce_comparison_json_between(printer);
    bool rewound = fseek(compare->changed, 0, SEEK_SET) == 0;
    while (rewound && fread(&difference, sizeof difference, 1, compare->changed) == 1)
        roce_comparison_json_changed(printer, &difference);
    if (!rewound || ferror(compare->changed)) {
        fail("cannot keep the changed packets in a temporary file: %s; set TMPDIR",
             strerror(errno));
        return false;
    }
    roce_comparison_json_finish(printer, report);
    return true;
}

static bool write_report(struct compare *compare, const struct roce_comparison *comparison)
{
    struct roce_comparison_report report = {comparison, .top = compare->top,
                                            .color = compare->output.color};

    for (unsigned tap = 0; tap < ROCE_SIDE_COUNT; tap++) {
        const char *path = compare->settings.paths[tap];
        report.names[tap] = strcmp(path, "-") == 0 ? "standard input" : path;
        report.complete[tap] = source_of(compare, tap)->state != ROCE_SOURCE_DAMAGED;
    }
    if (compare->format == FORMAT_JSON)
        return finish_json(compare, &report);
    for (unsigned fate = 0; fate < ROCE_FATE_COUNT; fate++) {
        report.examples[fate].items = compare->examples[fate].items;
        report.examples[fate].count = compare->examples[fate].count;
    }
    roce_comparison_text(&compare->output.printer, &report);
    return true;
}

/* False after a message. Output that cannot be written is left for output_close() to explain. */
static bool compare_and_write(struct compare *compare)
{
    struct roce_compare_io io = {compare,       open_tap,   can_do_better,
                                 show_progress, on_missing, on_changed};
    struct roce_comparison comparison;
    struct roce_pipeline_source unread;
    enum roce_compare_result result;

    /* Both first, so that a mistyped second name does not wait for a long first capture. */
    if (!spool_open(&compare->spool, compare->settings.paths, ROCE_SIDE_COUNT) ||
        !open_tap(compare, ROCE_SIDE_FIRST, &unread) ||
        !open_tap(compare, ROCE_SIDE_SECOND, &unread) ||
        (compare->format == FORMAT_JSON && !start_json(compare)))
        return false;

    compare->progress =
        progress_start(compare->format == FORMAT_TEXT || compare->settings.output_path);
    do
        result = roce_compare(&compare->options, &io, &comparison);
    while (result == ROCE_COMPARE_AGAIN);
    progress_clear(&compare->progress);
    if (result == ROCE_COMPARE_OUT_OF_MEMORY)
        fail("out of memory; try a shorter --window");
    if (result != ROCE_COMPARE_DONE)
        return compare->output.printer.error != 0;

    bool written = write_report(compare, &comparison);
    free(comparison.directions);
    return written;
}

static enum exit_status conclude(const struct compare *compare)
{
    enum exit_status status = STATUS_DONE;
    for (unsigned tap = 0; tap < ROCE_SIDE_COUNT; tap++) {
        warn_of_clock(
            roce_timekeeper_conclude(compare->taps[tap].timekeeper),
            roce_phrase(
                "the %s capture is compared by the times and the order that it gives the frames",
                roce_side_name(tap))
                .text);
        if (source_of(compare, tap)->state != ROCE_SOURCE_DAMAGED)
            continue;
        warning("%s", spool_explain(&compare->spool, source_of(compare, tap)->problem).message);
        status = STATUS_INCOMPLETE;
    }
    return status;
}

static void clean_up(struct compare *compare)
{
    for (unsigned tap = 0; tap < ROCE_SIDE_COUNT; tap++)
        close_tap(&compare->taps[tap]);
    for (unsigned fate = 0; fate < ROCE_FATE_COUNT; fate++)
        free(compare->examples[fate].items);
    if (compare->changed)
        fclose(compare->changed);
    spool_close(&compare->spool);
}

static enum exit_status run(int argc, char **argv)
{
    struct compare compare = {
        .top = DEFAULT_TOP,
        .options = {.window_ns = DEFAULT_WINDOW_NS, .upstream = ROCE_SIDE_UNKNOWN},
    };
    enum exit_status status;
    if (!parse_options(&compare_command, argc, argv, &compare.settings, &compare, &status))
        return status;
    if (compare.settings.path_count == 0)
        return fail("no capture file given; name two, FIRST and SECOND");
    if (compare.settings.path_count != ROCE_SIDE_COUNT)
        return fail("expected two capture files, FIRST and SECOND, but got %zu",
                    compare.settings.path_count);
    if (!output_open(&compare.output, &compare.settings))
        return STATUS_FAILED;

    compare.options.threads =
        compare.settings.threads ? compare.settings.threads : roce_default_threads();
    compare.options.decode = compare.settings.decode;
    compare.options.hash_seed = compare.settings.engine.hash_seed;
    status = STATUS_FAILED;
    if (!compare_and_write(&compare))
        output_abandon(&compare.output);
    else if (output_close(&compare.output))
        status = conclude(&compare);
    clean_up(&compare);
    return status;
}

const struct command compare_command = {
    .name = "compare",
    .summary = "Say what happened to the same traffic between two capture points",
    .operands = "FIRST SECOND",
    .description =
        "Matches the packets of two captures, such as from either side of a switch, and says what "
        "was lost,\nreordered, corrupted or marked between them, and how long it took. The "
        "captures may differ in\nclock, TTL, VLAN, tunnel and snap length, and either may be "
        "upstream.\n",
    .examples = "  rocescope compare sender.pcap receiver.pcap\n"
                "  rocescope compare --upstream first ingress.pcap egress.pcap\n"
                "  rocescope compare --format json a.pcap b.pcap | jq '.missing[].frame'\n",
    .options =
        (const struct option_spec[]){
            {"format", 0, "FORMAT", "text (default), or json, which lists every packet",
             .apply = set_format, .formats = format_at},
            {"top", 0, "N|all", "Rows in each list of the text (default: 10)", .apply = set_top},
            {"window", 0, "TIME",
             "The longest that a packet may take between the points (default: 1s)",
             .apply = set_window},
            {"upstream", 0, "first|second",
             "The point that traffic passes first, where the packets do not show it",
             .apply = set_upstream},
            {0},
        },
    .shared = {&input_options, &output_options},
    .run = run,
};
