/* Reads one group of capture files, and leaves the result of each point in it. */
#ifndef ROCE_CLI_REPORT_READING_H
#define ROCE_CLI_REPORT_READING_H

#include "pipeline.h"
#include "report/series.h"
#include "report_groups.h"
#include "report_window.h"

/* What all readings of one report have in common. */
struct request {
    const struct settings *settings;
    const struct groups *groups;
    const struct spool *spool;
    enum roce_series_depth depth;
    struct roce_selection graphed;
    bool is_for_series;           /* which a point then gets wherever it stands */
    struct joint_progress *joint; /* NULL if there is only one group */
};

/* One point. Its engines are gone by the end, unless it has series or is the only one. */
struct analysis {
    struct roce_engine *engine;
    struct roce_snapshot *whole;
    struct report_window window; /* all zeros without --from or --to */
    struct roce_series *series;

    struct roce_stream_point origin;
    struct roce_point point;      /* but for its name. Its snapshot is `whole` without a window */
    struct roce_scope scope;      /* while it has its engines */
    struct roce_window_view view; /* with a window; it has no labels */
};

/* All zeros is closed. */
struct reading {
    size_t point_count;
    struct analysis *analyses[ROCE_STREAM_POINTS];
    struct roce_inputs inputs; /* which owns the files' problems and the interfaces' names */
};

/* False after a message; close it either way. */
bool reading_run(struct reading *reading, const struct request *request, size_t place,
                 unsigned threads);
void reading_discard(struct reading *reading);

#endif
