/*
 * Which packets belong to the chosen connections and findings. Connections pair and get their
 * numbers late, so a plan is made in one run of the engine, and applied in a second that is alike.
 */
#ifndef ROCE_EXTRACT_PLAN_H
#define ROCE_EXTRACT_PLAN_H

#include "engine/events.h"
#include "report/selection.h"

struct roce_extract_request {
    const struct roce_selection *selection; /* must outlive the plan */
    roce_finding_set findings;              /* none for whole connections */
    int64_t margin_ns;                      /* before and after an occurrence */
};

struct roce_plan_summary {
    uint64_t connections;      /* that match the selection */
    roce_finding_set present;  /* all findings of the capture */
    roce_finding_set found;    /* those of the request that have an occurrence in the selection */
    roce_finding_set abridged; /* those of which the engine kept only the first occurrences */
};

struct roce_plan;

/* NULL if memory is short. */
struct roce_plan *roce_plan_new(const struct roce_extract_request *request);
void roce_plan_free(struct roce_plan *plan);

/* The first run: give the engine this subscriber, and show the plan every packet with its link: its
 * interface's local index. */
struct roce_subscriber roce_plan_subscriber(struct roce_plan *plan);
void roce_plan_observe(struct roce_plan *plan, const struct roce_packet *packet,
                       const struct roce_verdict *verdict, uint16_t link);

/* After roce_engine_finish(). False if memory ran out at any point. */
bool roce_plan_settle(struct roce_plan *plan, const struct roce_engine *engine,
                      struct roce_plan_summary *summary);

/* The second run. */
bool roce_plan_includes(const struct roce_plan *plan, const struct roce_packet *packet,
                        const struct roce_verdict *verdict, uint16_t link);

/* The finding that names this frame as evidence, or NULL. */
const struct roce_finding_type *roce_plan_evidence(const struct roce_plan *plan, uint64_t frame);

#endif
