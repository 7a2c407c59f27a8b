#include "compare/comparison.h"

#include <stddef.h>

const char *roce_side_name(enum roce_side tap)
{
    return tap == ROCE_SIDE_UNKNOWN ? NULL : tap == ROCE_SIDE_FIRST ? "first" : "second";
}

const char *roce_fate_name(enum roce_fate fate)
{
    static const char *const names[ROCE_FATE_COUNT] = {
        [ROCE_FATE_MATCHED] = "matched",
        [ROCE_FATE_LOST] = "lost",
        [ROCE_FATE_MISSED_DOWNSTREAM] = "missed_downstream",
        [ROCE_FATE_MISSED_UPSTREAM] = "missed_upstream",
        [ROCE_FATE_UNKNOWN] = "unknown",
        [ROCE_FATE_OUTSIDE_OVERLAP] = "outside_overlap",
        [ROCE_FATE_REORDERED] = "reordered",
        [ROCE_FATE_CORRUPTED] = "corrupted",
        [ROCE_FATE_CE_MARKED] = "ce_marked",
        [ROCE_FATE_DSCP_CHANGED] = "dscp_changed",
    };
    return names[fate];
}
