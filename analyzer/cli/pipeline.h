/* Runs the capture files of a command line through the pipeline, with progress and messages. */
#ifndef ROCE_CLI_PIPELINE_H
#define ROCE_CLI_PIPELINE_H

#include "clock/timekeeper.h"
#include "pipeline/pipeline.h"
#include "progress.h"
#include "report/report.h"
#include "settings.h"

struct pipeline_hooks;

struct pipeline {
    const struct settings *settings;
    struct roce_reader *reader;
    struct roce_engine *engine;
    struct roce_pipeline *stages;       /* once it runs */
    struct roce_inputs inputs;          /* once it has run */
    const struct pipeline_hooks *hooks; /* while it runs */
    struct roce_timekeeper *timekeeper; /* once it runs */
    struct roce_clock_faults faults;    /* once it has run */
    int64_t stopped_ns;                 /* once it has run: its own engine's capture, or 0 */
    bool is_sorted;                     /* it has started over */
};

/* All zeros is valid. The hooks run one at a time, but on any thread. */
struct pipeline_hooks {
    void *context;
    /* Gets each packet in order. Without it few are decoded in full, which is faster. */
    void (*packet)(void *context, const struct roce_packet *packet,
                   const struct roce_verdict *verdict);
    /* Runs after each batch, so before any wait for more input. False stops the run. */
    bool (*between_batches)(void *context);
    /* For other engines than the pipeline's own. It runs while no batch is under way. */
    void (*on_faults)(void *context, const struct roce_clock_faults *faults);
    /* Runs at the input's end, before the clock is judged. True if it held several points. */
    bool (*on_end)(void *context);
    struct roce_pipeline_points points;
    /* For one of several runs, whose caller catches interrupts and keeps memory in reserve. */
    struct joint_progress *joint;
    bool hide_progress;
    bool keeps_times; /* as the files have them, whatever is wrong with the clock */
};

/* Opens the settings' paths. On failure, says why and leaves nothing to close. */
bool pipeline_open(struct pipeline *pipeline, const struct settings *settings);
void pipeline_close(struct pipeline *pipeline);

/*
 * Reads to the end, or until SIGINT or SIGTERM, and concludes the engine's analysis. False, after
 * a message, if there is no usable result.
 */
bool pipeline_run(struct pipeline *pipeline, const struct pipeline_hooks *hooks);

/* After a run, and with its result: whether the files can be read in a better order. */
bool pipeline_can_do_better(struct pipeline *pipeline, const struct roce_snapshot *snapshot);

/* If so: makes it ready to run again, with a new engine. False after a message. */
bool pipeline_start_over(struct pipeline *pipeline);

/* For a command that shows no findings: warns if the clock is at fault, and adds `remark`. */
void warn_of_clock(const struct roce_clock_faults *faults, const char *remark);

/* Warns of whatever kept the run from being complete. STATUS_DONE or STATUS_INCOMPLETE. */
enum exit_status conclude_inputs(const struct roce_inputs *inputs);
enum exit_status pipeline_conclude(const struct pipeline *pipeline);

#endif
