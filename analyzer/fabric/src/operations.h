/* The bursts of a job, on their way to being operations. */
#ifndef FABRIC_OPERATIONS_H
#define FABRIC_OPERATIONS_H

#include "jobs.h"

/* A burst, by the reference clock. */
struct piece {
    struct lane *lane;
    const struct roce_burst *burst;
    int64_t offered_ns;
    int64_t last_ns;
    int64_t stay_ns; /* when its receiver's quiet period before it ended */
    uint32_t operation;
    bool is_open;   /* its receiver still waits */
    bool is_midway; /* the capture began after its receiver had entered */
};

/* timing.c: fills in one operation, and adds to its members' times. */
void time_operation(struct model *model, struct crew *crew, struct roce_operation *operation,
                    const struct piece *first, const struct piece *end);
void sum_up_operations(struct model *model, struct crew *crew);

#endif
