/* The adapters' counters, as evidence beside the points. */
#ifndef FABRIC_NICS_H
#define FABRIC_NICS_H

#include "blame.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): `it` is declared here */
#define FOR_EACH_NIC(it, model)                                                                    \
    for (struct roce_nic_view *it = (model)->fabric->nics;                                         \
         it < (model)->fabric->nics + (model)->fabric->nic_count; it++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* nics.c. The first runs before flows are traced, and the second once they are measured. */
void tie_nics_by_address(struct model *model);
void set_nics_beside_capture(struct model *model);

/* NULL if it is tied to none. */
static inline const struct host *host_of_nic(const struct model *model,
                                             const struct roce_nic_view *view)
{
    return view->has_host ? host_at(model, find_host(model, &view->host)) : NULL;
}

/* Whether the capture has the packets that it counted, so that the rules for those can judge. */
static inline bool is_in_sight(const struct roce_nic_view *view)
{
    return view->coverage == ROCE_COVERAGE_SAME || view->coverage == ROCE_COVERAGE_CAPTURE_LONGER;
}

/* What the host's adapter counted between its dumps; 0 where that is not known. */
static inline uint64_t counted_at(const struct host *host, enum roce_nic_event event)
{
    return host->view.nic ? roce_nic_count(host->view.nic->nic, event) : 0;
}

/* counted_hosts.c: what the rules share */
struct draft draft_counted(struct model *model, enum roce_cause_kind kind,
                           enum roce_severity severity, const struct roce_nic_view *view,
                           enum roce_nic_event event);
/* Puts the cause at the adapter that it was drafted with. */
void name_nic(const struct model *model, struct draft *draft);
/* A cause at this adapter, of a kind that has its bit in `kinds`; or NULL. */
struct draft *cause_at(const struct model *model, const struct roce_nic_view *view, unsigned kinds);
bool is_frequent(const struct roce_nic *nic, uint64_t count);

/* The rules, which find_causes() runs among those for the points. */
void lend_pauses(struct model *model); /* counted_hosts.c */
void find_counted_pauses(struct model *model);
void find_counted_deafness(struct model *model);
void find_counted_links(struct model *model);
void cite_counters(struct model *model);
void find_counted_crowds(struct model *model); /* counted_fabric.c */
void add_counted_symptoms(struct model *model);

#endif
