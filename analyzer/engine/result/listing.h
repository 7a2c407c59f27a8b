/* A snapshot's connections, in the order of their numbers. */
#ifndef RESULT_LISTING_H
#define RESULT_LISTING_H

#include "result/point.h"

struct listed {
    struct half *leader;
    uint32_t number;
    enum roce_severity severity;
    roce_finding_set findings;
};

struct roce_connection_list {
    const struct point *point;
    struct listed *listed;
};

/* Never NULL for no items, so that NULL always means failure. */
static inline void *allocate(size_t count, size_t size)
{
    return calloc(count ? count : 1, size);
}

/* Both return false if memory is short. The first leaves the findings to be filled in. */
bool list_connections(struct roce_snapshot *snapshot, const struct point *point);
bool copy_connections(struct roce_snapshot *snapshot, bool with_trails);
void release_listing(struct roce_snapshot *snapshot);

/* findings.c. These too return false if memory is short. The second comes after the first. */
bool list_findings(struct roce_snapshot *snapshot, const struct finding_table *table,
                   roce_finding_set withheld);
bool attach_connections(struct roce_snapshot *snapshot);

/* For a walk through the list: starts fetching what comes after `index`. */
void prefetch_listed(const struct roce_snapshot *snapshot, size_t index);

#endif
