/* `report --from --to`: runs the second engine of report/window.h beside a point's own. */
#ifndef ROCE_CLI_REPORT_WINDOW_H
#define ROCE_CLI_REPORT_WINDOW_H

#include "pipeline/pipeline.h"
#include "report/window.h"
#include "settings.h"

/* All zeros is closed. */
struct report_window {
    struct roce_engine *whole;
    struct roce_engine *engine;
    struct roce_window *window;
    bool is_placed;
    bool is_introduced[ROCE_MAX_INTERFACES]; /* the engine knows its link and speed */
};

/* Before the point's engine is fed. False if memory is short. */
bool report_window_open(struct report_window *window, struct roce_engine *whole,
                        const struct settings *settings);
void report_window_close(struct report_window *window);

/* Before the first packet, or else the conclusion. */
void report_window_place(struct report_window *window, struct span span);

/* Each of the point's packets, from the pipeline's hook. */
void report_window_feed(struct report_window *window, const struct roce_pipeline *pipeline,
                        const struct roce_packet *packet, const struct roce_verdict *whole);

/* Once the point's engine has finished, and with its result. False if memory is short. */
bool report_window_conclude(struct report_window *window, uint64_t drops,
                            const struct roce_snapshot *whole,
                            const struct roce_selection *selection, struct roce_scope *scope);

/* A silence inside the capture is worth a report, but a window beside it gets a message. */
bool report_window_lies_in_capture(const struct roce_window_view *view);

#endif
