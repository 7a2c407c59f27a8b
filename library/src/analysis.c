/* An analysis, from its first frame to its end. */
#include <stdlib.h>

#include "arguments.h"
#include "errors.h"
#include "files.h"
#include "state.h"

const char *roce_version(void)
{
    return ROCE_VERSION;
}

void roce_catch_truncation(void)
{
    /* Files are read and not mapped, so there is no SIGBUS to catch. */
}

static struct roce_analysis *create(const struct options *options, struct roce_error *error)
{
    struct roce_analysis *analysis = calloc(1, sizeof *analysis);
    struct roce_engine *engine = analysis ? roce_engine_create(&options->engine) : NULL;
    if (!engine) {
        free(analysis);
        set_out_of_memory(error);
        return NULL;
    }
    analysis->decode = options->decode;
    analysis->engine = engine;
    analysis->report.inputs = (struct roce_inputs){
        .link_speed = options->engine.link_speed,
        .ignored = options->engine.ignored,
        .icrc_skipped = options->decode.skip_crc,
    };
    return analysis;
}

struct roce_analysis *roce_analysis_open(const char *const *paths, size_t count,
                                         const struct roce_analysis_options *options,
                                         struct roce_error *error)
{
    struct options taken;
    if (!take_options(options, &taken, error))
        return NULL;
    struct roce_analysis *analysis = create(&taken, error);
    if (!analysis)
        return NULL;
    analysis->files = files_open(paths, count, &taken, analysis->engine, error);
    if (analysis->files)
        return analysis;
    roce_analysis_free(analysis);
    return NULL;
}

struct roce_analysis *roce_analysis_new(const struct roce_analysis_options *options,
                                        struct roce_error *error)
{
    struct options taken;
    if (!take_options(options, &taken, error))
        return NULL;
    if (taken.filter) {
        set_error(error, ROCE_ERROR_USAGE, "filter applies only to files");
        return NULL;
    }
    return create(&taken, error);
}

void roce_analysis_free(struct roce_analysis *analysis)
{
    if (!analysis)
        return;
    json_decref(analysis->connection);
    json_decref(analysis->summary);
    roce_fabric_free(analysis->fabric);
    if (analysis->snapshot)
        roce_snapshot_free(analysis->snapshot);
    files_close(analysis->files);
    roce_engine_destroy(analysis->engine);
    free(analysis);
}

static void count_drops(struct roce_analysis *analysis, uint64_t drops)
{
    if (drops == 0)
        return;
    analysis->drops = roce_add_within_range(analysis->drops, drops);
    roce_engine_set_capture_drops(analysis->engine, analysis->drops);
}

static struct roce_pkt *judge(struct roce_analysis *analysis, const struct roce_frame *frame,
                              uint64_t drops)
{
    struct roce_pkt *pkt = &analysis->pkt;

    roce_decode(&analysis->decode, frame, &pkt->decoded);
    roce_engine_feed(analysis->engine, &pkt->decoded, &pkt->verdict);
    roce_verdict_apply(&pkt->verdict, &pkt->decoded);
    pkt->frame = (struct roce_raw_frame){
        .size = sizeof pkt->frame,
        .data = frame->data,
        .captured_length = frame->captured_length,
        .wire_length = frame->wire_length,
        .link_type = frame->link_type,
        .interface = frame->interface,
        .time_ns = frame->time_ns,
        .number = frame->number,
        .drops = drops,
    };
    return pkt;
}

struct roce_pkt *roce_analysis_next(struct roce_analysis *analysis)
{
    if (!analysis->files || analysis->finished)
        return NULL;

    uint64_t drops = 0;
    const struct roce_frame *frame = files_next(analysis->files, &drops);
    return frame ? judge(analysis, frame, drops) : NULL;
}

struct roce_pkt *roce_analysis_feed(struct roce_analysis *analysis,
                                    const struct roce_raw_frame *frame, struct roce_error *error)
{
    struct roce_frame taken;
    uint64_t drops;

    if (analysis->files || analysis->finished) {
        set_error(error, ROCE_ERROR_USAGE, "cannot feed an analysis that %s",
                  analysis->files ? "reads files" : "has finished");
        return NULL;
    }
    if (!take_frame(frame, analysis->pkt.frame.number, &taken, &drops, error))
        return NULL;
    count_drops(analysis, drops);
    return judge(analysis, &taken, drops);
}

static bool check_complete(const struct roce_inputs *inputs, struct roce_error *error)
{
    for (size_t i = 0; i < inputs->file_count; i++)
        if (inputs->files[i].problem)
            return set_error(error, ROCE_ERROR_INCOMPLETE, "%s", inputs->files[i].problem);
    if (inputs->out_of_memory)
        return set_error(error, ROCE_ERROR_INCOMPLETE,
                         "memory ran out, so the figures are incomplete; lower max_connections");
    return true;
}

/* False if memory is short. */
static bool conclude(struct roce_analysis *analysis)
{
    if (analysis->files) {
        files_feed_rest(analysis->files);
        analysis->point.stopped_ns = files_finish(analysis->files);
    } else {
        roce_engine_finish(analysis->engine);
    }
    analysis->snapshot = roce_snapshot_take(analysis->engine, ROCE_SNAPSHOT_BORROW);
    return analysis->snapshot != NULL;
}

static bool sort_if_need_be(struct roce_analysis *analysis)
{
    if (!analysis->files || !files_can_do_better(analysis->files, analysis->snapshot))
        return true;
    roce_snapshot_free(analysis->snapshot);
    analysis->snapshot = NULL;
    return files_start_over(analysis->files, &analysis->engine) && conclude(analysis);
}

bool roce_analysis_finish(struct roce_analysis *analysis, struct roce_error *error)
{
    struct roce_inputs *inputs = &analysis->report.inputs;

    if (analysis->finished)
        return set_error(error, ROCE_ERROR_USAGE, "the analysis has finished already");
    analysis->finished = true;
    if (!conclude(analysis) || !sort_if_need_be(analysis))
        return set_out_of_memory(error);
    inputs->out_of_memory = roce_engine_out_of_memory(analysis->engine);
    if (analysis->files && !files_describe(analysis->files, inputs, error))
        return false;
    return gather_results(analysis, error) && check_complete(inputs, error);
}
