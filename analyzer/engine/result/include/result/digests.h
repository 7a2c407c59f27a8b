/* A digest for each half and kind of finding, so that another point's view can replace a half's. */
#ifndef RESULT_DIGESTS_H
#define RESULT_DIGESTS_H

#include "result/numbering.h"
#include "store/table.h"

/* All zeros is empty. */
struct digests {
    struct slab slab; /* a free slot has no occurrences */
    struct table index;
    bool out_of_memory;
};

void digests_add(struct digests *digests, const struct roce_digest *digest);
/* The half is gone: its digests of these kinds go into those of no half. */
void digests_retire(struct digests *digests, roce_flow flow, roce_finding_set kinds);
void digests_copy(struct digests *copy, const struct digests *digests);
void digests_destroy(struct digests *digests);

/* False if memory is short. */
bool digests_list(const struct digests *digests, const struct numbering *numbering,
                  roce_finding_set withheld, struct roce_snapshot *snapshot);

#endif
