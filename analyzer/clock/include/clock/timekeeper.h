/*
 * Stands between a reader and the pipeline, and watches the timestamps. It mends a wild timestamp,
 * and a clock that is set back, as the frames go by. Frames out of order, and directions that have
 * different clocks, take a second reading, which gives and numbers the frames in order of time.
 *
 *     run(roce_timekeeper_source(keeper));
 *     if (roce_timekeeper_plan(keeper, snapshot) && roce_timekeeper_rewind(keeper))
 *         run(roce_timekeeper_source(keeper));    with a new engine
 */
#ifndef ROCE_CLOCK_TIMEKEEPER_H
#define ROCE_CLOCK_TIMEKEEPER_H

#include "engine/snapshot.h"
#include "pipeline/pipeline.h"

/* Whatever this points to must outlive the timekeeper. */
struct roce_timekeeper_options {
    struct roce_reader *reader; /* that has not been read from */
    const char *const *paths;   /* as it was opened with */
    const char *filter;
    struct roce_decode_options decode;
    bool is_prompt;    /* on a pipe, hands frames on without waiting to see those behind them */
    bool only_watches; /* leaves every frame the time that it has in its file */
    /* May be NULL. Called from `take`, before a batch that the engine should judge differently. */
    void (*on_faults)(void *context, const struct roce_clock_faults *faults);
    void *context;
};

struct roce_timekeeper;

/* NULL if memory is short. */
struct roce_timekeeper *roce_timekeeper_new(const struct roce_timekeeper_options *options);
void roce_timekeeper_free(struct roce_timekeeper *keeper);

/* Valid until the next rewind. */
struct roce_pipeline_source roce_timekeeper_source(struct roce_timekeeper *keeper);

/* For a stream of several points. Their clocks may well differ, so no direction is moved. */
void roce_timekeeper_allow_offsets(struct roce_timekeeper *keeper);

/* Once a reading is over: for the engine, before it finishes. */
const struct roce_clock_faults *roce_timekeeper_conclude(struct roce_timekeeper *keeper);

/*
 * Once, after that and with the first reading's result: whether a second reading would do better.
 * Never for pipes. For a sound capture the answer costs nothing.
 */
bool roce_timekeeper_plan(struct roce_timekeeper *keeper, const struct roce_snapshot *snapshot);

/* Starts the planned reading, as often as wanted. False if the files cannot be opened again. */
bool roce_timekeeper_rewind(struct roce_timekeeper *keeper);

#endif
