/* What the engine measures of NVMe-oF, NFS and SMB Direct. Each connection carries one queue. */
#ifndef ROCE_ENGINE_STORAGE_H
#define ROCE_ENGINE_STORAGE_H

#include "dissector/storage.h"
#include "engine/latency.h"

/* Whose time it is. */
enum roce_blame {
    ROCE_BLAME_TARGET,
    ROCE_BLAME_NETWORK,
    ROCE_BLAME_UNCLEAR, /* silence, far from the target: it may have sent something that was lost */
    ROCE_BLAME_COUNT,
};

/* "target", "network" or "unclear". */
const char *roce_blame_name(enum roce_blame side);

enum roce_span {
    ROCE_SPAN_LATENCY, /* from a command to its completion */
    ROCE_SPAN_WAIT,    /* these three add up to it, and are in the order of the sides */
    ROCE_SPAN_TRANSFER,
    ROCE_SPAN_UNCLEAR,
    ROCE_SPAN_AFTER_DATA, /* from the last data that the target READ to the completion */
    ROCE_SPAN_COUNT,
};

/* Signed values may be ROCE_UNKNOWN. */
struct roce_storage_work {
    uint64_t commands;
    uint64_t completed; /* of those, with any status */
    uint64_t failed;
    uint64_t bytes; /* of those that succeeded */
    int64_t min_size;
    int64_t mean_size;
    int64_t max_size;
    int64_t milli_iops; /* completions in 1,000 seconds, over the queue's duration */
    struct roce_latency times[ROCE_SPAN_COUNT];
    uint64_t spent_ns[ROCE_BLAME_COUNT]; /* the latencies, summed */
};

struct roce_timed_command {
    uint64_t id;
    uint64_t frame;
    uint64_t completion_frame;
    int64_t time_ns;
    int64_t spent_ns[ROCE_BLAME_COUNT];
    uint32_t length;
    struct roce_command_type operation;
    uint8_t kind;
};

static inline int64_t roce_command_latency(const struct roce_timed_command *command)
{
    return command->spent_ns[ROCE_BLAME_TARGET] + command->spent_ns[ROCE_BLAME_NETWORK] +
           command->spent_ns[ROCE_BLAME_UNCLEAR];
}

/* A bucket of the histogram of one kind's latencies, by which queues are summed. */
struct roce_storage_bucket {
    uint32_t count;
    uint16_t bucket;
    uint8_t kind;
};

#define ROCE_SLOWEST_COMMANDS 5
#define ROCE_STORAGE_BUCKETS  128

struct roce_storage_queue {
    size_t index;        /* for roce_snapshot_connection() */
    uint32_t connection; /* its number */
    uint32_t point;      /* whose frames `slowest` has, where several points are merged */
    uint8_t protocol;    /* its connection's */
    uint8_t host_end;    /* which of its ends sends the commands */
    bool near_target;    /* the capture was taken next to it */
    int32_t id;          /* NVMe's, where 0 is the admin queue; or ROCE_UNKNOWN */
    uint32_t open;       /* commands that await their completions */
    uint32_t max_depth;  /* 0 if completions cannot be seen */
    int64_t milli_depth; /* a thousand times the mean depth; or ROCE_UNKNOWN */
    int64_t duration_ns; /* from its first command to its last command or completion */
    uint64_t unmatched_completions;
    struct roce_storage_work work[ROCE_COMMAND_KINDS];
    uint32_t slowest_count;
    struct roce_timed_command slowest[ROCE_SLOWEST_COMMANDS]; /* the slowest first */
    uint32_t bucket_count; /* of those that are not empty; neighbours are joined to fit */
    struct roce_storage_bucket buckets[ROCE_STORAGE_BUCKETS];
};

/* Adds the latencies of one kind of the queue's commands. */
void roce_storage_add_latencies(struct roce_histogram *sum, const struct roce_storage_queue *queue,
                                enum roce_command_kind kind);

enum roce_capsule_kind {
    ROCE_CAPSULE_NONE,
    ROCE_CAPSULE_COMMAND,
    ROCE_CAPSULE_COMPLETION,
    ROCE_CAPSULE_UNMATCHED, /* a completion whose command is not known */
};

/* In a verdict: the last command or completion that a packet brought. */
struct roce_capsule {
    uint64_t id;
    uint64_t command_frame; /* from here on, of a completion; times may be ROCE_UNKNOWN */
    int64_t latency_ns;
    int64_t network_ns; /* of that, so far */
    int64_t after_data_ns;
    uint32_t status;
    bool failed;
    uint8_t kind;
    struct roce_command_type operation; /* only its protocol, if the command is not known */
};

#endif
