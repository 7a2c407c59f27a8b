/* What the parts of a window share. "Own" is the window's engine, and "whole" the capture's. */
#ifndef ROCE_REPORT_WINDOW_STATE_H
#define ROCE_REPORT_WINDOW_STATE_H

#include "base/array.h"
#include "base/macros.h"
#include "report/window.h"

#define RECENT_FLOWS 4096

/* One direction of a connection, by its names in the two engines. */
struct twin {
    roce_flow own;
    roce_flow whole;
};

/* That a connection has a finding in the window. */
struct mark {
    roce_flow flow;  /* of the whole analysis */
    uint32_t number; /* the same, once that has finished; or in place of the flow */
    enum roce_finding_kind kind;
    enum roce_severity severity;
};

struct roce_window {
    struct roce_engine *engine;
    struct roce_window_view view;
    uint64_t first_frame;

    struct roce_array twins;
    size_t settled_twins;           /* how many there were when repeats were last taken out */
    roce_flow recent[RECENT_FLOWS]; /* these have a twin already */
    struct roce_array marks;
    struct roce_array digests; /* of the occurrences that touch it */
    size_t settled_digests;
    roce_finding_set summed;                     /* the kinds that were taken from the own engine */
    uint64_t announced[ROCE_FINDING_KIND_COUNT]; /* occurrences, in the window or not */
    struct roce_finding findings[ROCE_FINDING_KIND_COUNT]; /* by kind; in the end, worst first */

    struct roce_snapshot *own;
    struct roce_snapshot shown; /* the same, with the findings above */
    struct roce_label *labels;  /* in the order of `own`; in the end, by number */
    uint32_t *numbers;          /* holds the findings' lists of connections */
};

/* The name that the whole analysis has for a flow of the window's engine, or 0. */
roce_flow roce_window_whole_flow(const struct roce_window *window, roce_flow flow);

void roce_window_add_digest(struct roce_window *window, const struct roce_occurrence *occurrence);

/* In this order. False if memory is short. */
bool roce_window_settle_findings(struct roce_window *window, const struct roce_engine *engine,
                                 const struct roce_snapshot *of_whole);
bool roce_window_label_connections(struct roce_window *window, const struct roce_engine *whole,
                                   const struct roce_snapshot *of_whole);

#endif
