/* `report --from --to`: runs the second engine of report/window.h beside the pipeline's. */
#ifndef ROCE_CLI_REPORT_WINDOW_H
#define ROCE_CLI_REPORT_WINDOW_H

#include "pipeline.h"
#include "report/window.h"

/* All zeros is closed. */
struct report_window {
    struct pipeline *pipeline;
    struct roce_engine *engine;
    struct roce_window *window;
    bool is_placed;
    bool is_introduced[ROCE_MAX_INTERFACES]; /* the engine knows its link and speed */
};

/* Once the pipeline is open: sets the hooks to run it with. False if memory is short. */
bool report_window_open(struct report_window *window, struct pipeline *pipeline,
                        struct pipeline_hooks *hooks);
void report_window_close(struct report_window *window);

/* Once the pipeline has run, and with its result. False after a message. */
bool report_window_conclude(struct report_window *window, const struct roce_snapshot *whole,
                            struct roce_scope *scope);

#endif
