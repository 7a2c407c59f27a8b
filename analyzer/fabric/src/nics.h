/* The adapters' counters, as evidence beside the points. */
#ifndef FABRIC_NICS_H
#define FABRIC_NICS_H

#include "blame.h"

/* nics.c. The first runs before flows are traced, and the second once they are measured. */
void tie_nics_by_address(struct model *model);
void set_nics_beside_capture(struct model *model);

/* What the host's adapter counted between its dumps; 0 where that is not known. */
static inline uint64_t counted_at(const struct host *host, enum roce_nic_event event)
{
    return host->view.nic ? roce_nic_count(host->view.nic->nic, event) : 0;
}

#endif
