/*
 * A second reading of files whose frames are out of order, or whose directions have different
 * clocks. It gives the frames in the order in which they passed, and numbers them in that order.
 */
#ifndef ROCE_CLOCK_REPAIR_H
#define ROCE_CLOCK_REPAIR_H

#include "clock/mender.h"
#include "engine/snapshot.h"

/* As for roce_reader_open(), but no pipes. All must outlive the repair. */
struct roce_repair_files {
    const char *const *paths;
    size_t count;
    const char *filter;
    const struct roce_reader *reader; /* that has read them to their end */
};

struct roce_repair;

/*
 * From the mender and the result of the first reading. NULL if there is nothing to repair, which
 * for a healthy capture is known at once, or if it cannot be done.
 */
struct roce_repair *roce_repair_plan(const struct roce_repair_files *files,
                                     struct roce_mender *mender,
                                     const struct roce_snapshot *snapshot);
void roce_repair_free(struct roce_repair *repair);

struct roce_pipeline_source roce_repair_source(struct roce_repair *repair);

/* What is wrong with the clock, for an engine that is fed from that source. */
const struct roce_clock_faults *roce_repair_faults(const struct roce_repair *repair);

#endif
