/* A stream with several points: their engines, and each one's share of batches and interfaces. */
#include "pipeline/inputs.h"
#include "state.h"

void roce_shares_add_engines(struct roce_pipeline *pipeline, size_t point_count)
{
    const struct roce_pipeline_points *points = &pipeline->options.points;
    struct roce_shares *shares = pipeline->shares;

    while (point_count > 1 && shares->engine_count < point_count) {
        const size_t point = shares->engine_count++;
        const bool is_own = point == 0;
        struct roce_engine *engine =
            is_own ? pipeline->options.engine : points->new_engine(points->context, point);

        if (engine && (is_own || roce_pipeline_subscribe(pipeline, engine)))
            shares->engines[point] = engine;
    }
}

static struct roce_engine_batch *analysis_of(struct roce_worker *worker, size_t point)
{
    const struct roce_pipeline *pipeline = worker->pipeline;
    struct roce_engine *engine = pipeline->shares->engines[point];
    struct roce_engine_batch **analysis = &worker->division->analyses[point];

    if (engine == pipeline->options.engine)
        return worker->analysis;
    if (engine && !*analysis)
        *analysis = roce_engine_batch_new(engine);
    return *analysis;
}

void roce_shares_prepare(struct roce_worker *worker)
{
    struct roce_division *division = worker->division;
    const struct roce_routing *labels = &division->labels;

    worker->parts = division->parts;
    for (size_t point = 0; point < labels->point_count; point++) {
        const struct roce_frame *frames = labels->frames + labels->starts[point];
        const size_t count = labels->starts[point + 1] - labels->starts[point];
        struct roce_engine_batch *analysis = count ? analysis_of(worker, point) : NULL;

        /* Packets are shown by their place in the batch, so none after a hole can be. */
        if (count && !analysis) {
            worker->pipeline->lost_frames = true;
            return;
        }
        if (!count)
            continue;
        roce_engine_prepare(analysis, &worker->pipeline->options.decode, frames, count);
        worker->parts[worker->part_count++] =
            (struct roce_part){analysis, point, frames[count - 1].time_ns, false};
    }
}

static bool is_divided(const struct roce_pipeline *pipeline)
{
    return pipeline->shares && pipeline->shares->told_count > 0;
}

static bool uses(const struct roce_pipeline *pipeline, size_t point, size_t interface)
{
    return !is_divided(pipeline) || (pipeline->shares->uses[point][interface / ROCE_WORD_BITS] >>
                                         interface % ROCE_WORD_BITS &
                                     1);
}

static bool counts_drops(const struct roce_pipeline *pipeline, size_t point, size_t interface)
{
    return !is_divided(pipeline) ||
           ROCE_MAX(pipeline->shares->first_users[interface], 1) == point + 1;
}

struct roce_point_facts roce_pipeline_facts(const struct roce_pipeline *pipeline, size_t point)
{
    struct roce_point_facts facts = {0};

    for (size_t i = 0; i < pipeline->told.count; i++) {
        const struct roce_interface *interface = &pipeline->told.all[i];

        if (counts_drops(pipeline, point, i))
            facts.drops = roce_add_within_range(facts.drops, interface->drops);
        if (!uses(pipeline, point, i))
            continue;
        facts.speed = ROCE_MAX(facts.speed, roce_add_within_range(0, interface->bits_per_second));
        facts.stopped_ns = ROCE_MAX(facts.stopped_ns, interface->stopped_ns);
    }
    /* Statistics from the middle of a capture say nothing of its end. */
    if (facts.stopped_ns < pipeline->last_ns[point])
        facts.stopped_ns = 0;
    return facts;
}

/* An engine that has once been told of drops allows for them, whatever their count becomes. */
static void tell_drops(const struct roce_pipeline *pipeline, size_t point,
                       struct roce_engine *engine)
{
    uint64_t counted = 0;

    for (size_t i = 0; i < pipeline->told.count; i++) {
        const uint64_t drops = pipeline->told.all[i].drops;

        if (uses(pipeline, point, i))
            roce_engine_set_capture_drops(engine, drops);
        if (counts_drops(pipeline, point, i))
            counted = roce_add_within_range(counted, drops);
    }
    roce_engine_set_capture_drops(engine, counted);
}

/* Returns whether any of it is news. */
static bool note_uses(struct roce_shares *shares, const struct roce_routing *labels)
{
    bool is_news = false;

    for (size_t i = 0; i < labels->strand_count; i++) {
        const struct roce_strand *strand = &labels->strands[i];
        uint64_t *word = &shares->uses[strand->point][strand->interface / ROCE_WORD_BITS];
        const uint64_t bit = UINT64_C(1) << strand->interface % ROCE_WORD_BITS;

        if ((*word & bit) || strand->from_frame == UINT64_MAX)
            continue;
        is_news = true;
        *word |= bit;
        if (!shares->first_users[strand->interface])
            shares->first_users[strand->interface] = strand->point + 1;
    }
    return is_news;
}

static void introduce_engines(struct roce_pipeline *pipeline, size_t point_count)
{
    struct roce_shares *shares = pipeline->shares;

    while (point_count > 1 && shares->told_count < point_count) {
        struct roce_engine *engine = shares->engines[shares->told_count++];

        if (engine)
            roce_interfaces_introduce(pipeline->told.all, pipeline->told.count, engine);
        if (engine && !pipeline->options.points.is_filtered)
            roce_engine_share_stream(engine);
    }
}

void roce_shares_update(struct roce_pipeline *pipeline, const struct roce_interface *changed,
                        size_t count, const struct roce_routing *labels)
{
    struct roce_shares *shares = pipeline->shares;
    const bool has_new_use = labels && note_uses(shares, labels);

    if (labels)
        introduce_engines(pipeline, labels->point_count);
    roce_interfaces_update(&pipeline->told, changed, count,
                           is_divided(pipeline) ? NULL : pipeline->options.engine);
    for (size_t point = 0; shares && (count || has_new_use) && point < shares->told_count;
         point++) {
        if (!shares->engines[point])
            continue;
        roce_interfaces_introduce(changed, count, shares->engines[point]);
        tell_drops(pipeline, point, shares->engines[point]);
    }
}

void roce_shares_clear(struct roce_pipeline *pipeline)
{
    if (!pipeline->shares || !pipeline->shares->engine_count)
        return;
    for (unsigned i = 0; i < pipeline->worker_count; i++) {
        struct roce_engine_batch **analyses = pipeline->workers[i].division->analyses;

        for (size_t point = 0; point < pipeline->shares->engine_count; point++) {
            roce_engine_batch_free(analyses[point]);
            analyses[point] = NULL;
        }
    }
    *pipeline->shares = (struct roce_shares){0};
}
