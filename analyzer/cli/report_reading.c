#include "report_reading.h"

#include <stdatomic.h>

#include "interrupt.h"
#include "paths.h"

/* What a reading needs only while it lasts. */
struct run {
    struct reading *reading;
    const struct request *request;
    size_t place; /* of its group */
    struct settings settings;
    struct pipeline pipeline;
    bool is_open;
    struct roce_router *router; /* NULL where the user has said that it is one point */
    bool may_reread;
    bool wants_rerouting;
    atomic_bool out_of_memory;
    bool has_origin;
    int64_t origin_ns; /* which --from and --to count from */
};

static void release_engines(struct analysis *analysis)
{
    if (analysis->whole != analysis->point.snapshot)
        roce_snapshot_free(analysis->whole);
    roce_series_destroy(analysis->series);
    report_window_close(&analysis->window);
    roce_engine_destroy(analysis->engine);
    analysis->whole = NULL;
    analysis->series = NULL;
    analysis->engine = NULL;
}

static void discard_analyses(struct reading *reading)
{
    for (size_t i = 0; i < ROCE_STREAM_POINTS && reading->analyses[i]; i++) {
        release_engines(reading->analyses[i]);
        roce_snapshot_free(reading->analyses[i]->point.snapshot);
        free(reading->analyses[i]);
        reading->analyses[i] = NULL;
    }
    reading->point_count = 0;
}

void reading_discard(struct reading *reading)
{
    struct roce_inputs *inputs = &reading->inputs;

    discard_analyses(reading);
    for (size_t i = 0; i < inputs->file_count; i++)
        free((char *)inputs->files[i].problem);
    for (size_t i = 0; i < inputs->interface_count; i++)
        free((char *)inputs->interfaces[i].name);
    free(inputs->files);
    free(inputs->interfaces);
}

static void set_faults(struct analysis *analysis, const struct roce_clock_faults *faults)
{
    if (analysis->engine)
        roce_engine_set_clock_faults(analysis->engine, faults);
    if (analysis->window.engine)
        roce_engine_set_clock_faults(analysis->window.engine, faults);
}

/* False if memory is short. */
static bool subscribe(const struct run *run, size_t point, struct roce_engine *engine)
{
    const struct request *request = run->request;
    struct analysis *analysis = run->reading->analyses[point];

    if (window_narrows(&run->settings.window)) {
        if (!report_window_open(&analysis->window, engine, &run->settings))
            return false;
        engine = analysis->window.engine;
    }
    if (request->depth == ROCE_SERIES_NONE ||
        (run->place + point >= ROCE_SERIES_POINTS && !request->is_for_series))
        return true;
    analysis->series =
        roce_series_create(request->depth, &request->graphed, &request->settings->decode);
    return analysis->series && roce_series_subscribe(analysis->series, engine);
}

static struct roce_engine *new_engine(void *context, size_t point)
{
    struct run *run = context;
    struct analysis *analysis = run->out_of_memory ? NULL : calloc(1, sizeof *analysis);

    run->reading->analyses[point] = analysis;
    if (analysis)
        analysis->engine = roce_engine_create(&run->settings.engine);
    if (!analysis || !analysis->engine || !subscribe(run, point, analysis->engine)) {
        run->out_of_memory = true;
        return NULL;
    }
    set_faults(analysis, &run->pipeline.faults);
    return analysis->engine;
}

static void on_faults(void *context, const struct roce_clock_faults *faults)
{
    struct analysis **analyses = ((struct run *)context)->reading->analyses;

    for (size_t i = 0; i < ROCE_STREAM_POINTS && analyses[i]; i++)
        set_faults(analyses[i], faults);
}

static void place_window(const struct run *run, struct report_window *window)
{
    if (!window->is_placed)
        report_window_place(window, window_span(&run->settings.window, run->origin_ns));
}

static void on_packet(void *context, const struct roce_packet *packet,
                      const struct roce_verdict *verdict)
{
    struct run *run = context;
    const struct roce_pipeline *stages = run->pipeline.stages;
    struct report_window *window = &run->reading->analyses[roce_pipeline_point(stages)]->window;

    if (!run->has_origin)
        run->origin_ns = packet->frame.time_ns;
    run->has_origin = true;
    place_window(run, window);
    report_window_feed(window, stages, packet, verdict);
}

static bool has_memory(void *context)
{
    const struct run *run = context;
    const struct roce_engine *of_window = run->reading->analyses[0]->window.engine;

    return !run->out_of_memory && !(of_window && roce_engine_out_of_memory(of_window));
}

static bool on_end(void *context)
{
    struct run *run = context;

    if (!run->router)
        return false;
    run->wants_rerouting =
        run->may_reread && !was_interrupted() && roce_router_reconsider(run->router);
    roce_router_rewind(run->router);
    return roce_router_point_count(run->router) > 1;
}

static bool is_lone(const struct run *run)
{
    return run->request->groups->count == 1 && run->reading->point_count == 1;
}

static bool take_snapshots(struct run *run)
{
    struct reading *reading = run->reading;
    const struct pipeline *pipeline = &run->pipeline;

    while (reading->point_count < ROCE_STREAM_POINTS && reading->analyses[reading->point_count])
        reading->point_count++;
    for (size_t i = 0; i < reading->point_count; i++) {
        struct analysis *analysis = reading->analyses[i];
        const struct roce_point_facts facts = roce_pipeline_facts(pipeline->stages, i);
        const bool may_borrow = is_lone(run) || analysis->window.engine;

        analysis->point.speed = facts.speed;
        analysis->point.stopped_ns =
            i ? roce_finish_at_stop(analysis->engine, facts.stopped_ns, &pipeline->faults)
              : pipeline->stopped_ns;
        analysis->whole =
            roce_snapshot_take(i ? analysis->engine : pipeline->engine,
                               may_borrow ? ROCE_SNAPSHOT_BORROW : ROCE_SNAPSHOT_COPY_TRAILS);
        if (!analysis->whole)
            return false;
    }
    return true;
}

/* Reads the input once. False after a message. */
static bool read_through(struct run *run)
{
    const struct groups *groups = run->request->groups;
    const struct pipeline_hooks hooks = {
        .context = run,
        .packet = window_narrows(&run->settings.window) ? on_packet : NULL,
        .between_batches = has_memory,
        .on_faults = on_faults,
        .on_end = on_end,
        .points = {run->router, new_engine, run, .is_filtered = run->settings.filter != NULL},
        .joint = run->request->joint,
    };

    run->has_origin = groups->count > 1 && groups->has_first;
    run->origin_ns = groups->first_ns;
    run->reading->analyses[0] = calloc(1, sizeof(struct analysis));
    if (run->reading->analyses[0] && subscribe(run, 0, run->pipeline.engine)) {
        if (!pipeline_run(&run->pipeline, &hooks))
            return false;
        if (!run->out_of_memory && take_snapshots(run))
            return true;
    }
    fail("out of memory");
    return false;
}

/* The stages go first, since they hold batches of the engines. */
static void forget_reading(struct run *run)
{
    roce_pipeline_free(run->pipeline.stages);
    run->pipeline.stages = NULL;
    discard_analyses(run->reading);
}

static bool open_and_read(struct run *run)
{
    run->is_open = pipeline_open(&run->pipeline, &run->settings);
    return run->is_open && read_through(run);
}

static bool read_well(struct run *run)
{
    if (!open_and_read(run))
        return false;
    if (run->wants_rerouting) {
        forget_reading(run);
        pipeline_close(&run->pipeline);
        if (!open_and_read(run))
            return false;
    }
    if (!pipeline_can_do_better(&run->pipeline, run->reading->analyses[0]->whole))
        return true;
    forget_reading(run);
    return pipeline_start_over(&run->pipeline) && read_through(run);
}

/* A window's findings are never worse than the whole's, and only the fabric knows what is harmless.
 */
static bool demote_harmless(const struct analysis *analysis)
{
    struct roce_point whole = {"", analysis->whole, analysis->point.speed,
                               analysis->point.stopped_ns};
    struct roce_fabric *fabric = roce_fabric_new(&whole, 1);

    roce_fabric_free(fabric);
    return fabric != NULL;
}

static bool conclude_window(struct run *run, size_t point, const struct roce_selection *selection)
{
    struct analysis *analysis = run->reading->analyses[point];
    struct report_window *window = &analysis->window;

    place_window(run, window);
    if ((is_lone(run) && !demote_harmless(analysis)) ||
        !report_window_conclude(window, roce_pipeline_facts(run->pipeline.stages, point).drops,
                                analysis->whole, selection, &analysis->scope))
        return false;
    run->pipeline.inputs.out_of_memory |= roce_engine_out_of_memory(window->engine);
    analysis->view = *analysis->scope.window;
    analysis->view.labels = NULL;
    analysis->point.stopped_ns = ROCE_MIN(analysis->point.stopped_ns, analysis->view.to_ns);
    analysis->point.snapshot = roce_window_export(window->window, window->whole);
    return analysis->point.snapshot != NULL;
}

/* False if memory is short. */
static bool conclude_point(struct run *run, size_t point)
{
    const struct settings *settings = run->request->settings;
    const struct roce_selection *selection =
        is_lone(run) ? &settings->selection : &run->request->graphed;
    struct analysis *analysis = run->reading->analyses[point];

    if (run->router)
        analysis->origin = roce_router_point(run->router, point);
    /* A mirror's frames, and samples, arrive on another link than the one that they passed. */
    if (settings->engine.link_speed || analysis->origin.is_mirrored ||
        roce_has_only_samples(analysis->whole))
        analysis->point.speed = settings->engine.link_speed;
    run->pipeline.inputs.out_of_memory |= point && roce_engine_out_of_memory(analysis->engine);
    if (analysis->window.engine)
        return conclude_window(run, point, selection);
    analysis->point.snapshot = analysis->whole;
    if (analysis->series && !is_lone(run))
        analysis->scope = roce_scope_of(analysis->whole, selection);
    return true;
}

/* Takes them from the pipeline, with copies of what belongs to its reader. */
static bool keep_inputs(struct run *run)
{
    const struct group *group = &run->request->groups->all[run->place];
    struct roce_inputs *inputs = &run->reading->inputs;
    bool has_memory = true;

    *inputs = run->pipeline.inputs;
    run->pipeline.inputs = (struct roce_inputs){0};
    for (size_t i = 0; i < inputs->file_count; i++) {
        struct roce_input_file *file = &inputs->files[i];
        const char *name = group->files[i]->name;

        file->name = strcmp(name, "-") == 0 ? "standard input" : name;
        if (!file->problem)
            continue;
        file->problem = strdup(spool_explain(run->request->spool, file->problem).message);
        has_memory &= file->problem != NULL;
    }
    for (size_t i = 0; i < inputs->interface_count; i++)
        if (inputs->interfaces[i].name)
            inputs->interfaces[i].name = strdup(inputs->interfaces[i].name);
    return has_memory;
}

static bool conclude(struct run *run)
{
    bool has_memory = true;

    for (size_t i = 0; has_memory && i < run->reading->point_count; i++)
        has_memory = conclude_point(run, i);
    if (run->router && roce_router_overflowed(run->router))
        warning(
            "%s has more than %d capture points or %d interfaces and sessions, so its last point "
            "holds the rest; part it with --filter",
            run->request->groups->all[run->place].files[0]->name, ROCE_STREAM_POINTS,
            ROCE_STREAM_CHANNELS);
    if (has_memory && keep_inputs(run))
        return true;
    fail("out of memory");
    return false;
}

static void close_run(struct run *run)
{
    struct reading *reading = run->reading;

    if (run->is_open && reading->analyses[0]) {
        reading->analyses[0]->engine = run->pipeline.engine;
        run->pipeline.engine = NULL;
    }
    if (run->is_open)
        pipeline_close(&run->pipeline);
    roce_router_free(run->router);
    for (size_t i = 0; i < reading->point_count && !is_lone(run); i++)
        if (reading->analyses[i] && !reading->analyses[i]->series)
            release_engines(reading->analyses[i]);
}

bool reading_run(struct reading *reading, const struct request *request, size_t place,
                 unsigned threads)
{
    const struct group *group = &request->groups->all[place];
    const bool may_divide = !(group->formation & ROCE_FORMED_BY_USER);
    struct run run = {reading, request, place, *request->settings,
                      .may_reread = can_be_reread(group->paths, group->count)};

    run.settings.paths = group->paths;
    run.settings.path_count = group->count;
    run.settings.threads = threads;
    if (may_divide && !(run.router = roce_router_new(&run.settings.decode, run.may_reread))) {
        fail("out of memory");
        return false;
    }

    const bool done = read_well(&run) && conclude(&run);

    close_run(&run);
    return done;
}
