/* Storage queues, summed by their targets. */
#ifndef ROCE_REPORT_STORAGE_H
#define ROCE_REPORT_STORAGE_H

#include "report/selection.h"

#define ROCE_SLOWEST_LISTED 10

/* One kind of command at one target. Signed values may be ROCE_UNKNOWN. */
struct roce_storage_target {
    struct roce_address address;
    enum roce_protocol protocol;
    enum roce_command_kind kind;
    uint64_t queues; /* that had such commands */
    uint64_t commands;
    uint64_t completed;
    uint64_t failed;
    uint64_t bytes;
    int64_t milli_iops;
    struct roce_latency latency;
    uint64_t spent_ns[ROCE_BLAME_COUNT];
};

/* Both point into the snapshot. */
struct roce_slow_command {
    const struct roce_storage_queue *queue;
    const struct roce_timed_command *command;
};

struct roce_storage {
    size_t target_count;
    struct roce_storage_target *targets; /* by address, protocol and kind; to be freed */
    size_t slowest_count;
    struct roce_slow_command slowest[ROCE_SLOWEST_LISTED]; /* the slowest first */
};

bool roce_scope_has_queue(const struct roce_scope *scope, const struct roce_storage_queue *queue);

/* Of the scope's queues. False, with nothing in it, if memory is short. */
bool roce_storage_of(const struct roce_scope *scope, struct roce_storage *storage);

static inline uint64_t roce_target_time(const struct roce_storage_target *target)
{
    return target->spent_ns[ROCE_BLAME_TARGET] + target->spent_ns[ROCE_BLAME_NETWORK] +
           target->spent_ns[ROCE_BLAME_UNCLEAR];
}

/* The operation's name, or else its kind's. */
const char *roce_command_name(const struct roce_timed_command *command);

#endif
