/* What the engine measures of NVMe over Fabrics. Each connection carries one queue. */
#ifndef ROCE_ENGINE_STORAGE_H
#define ROCE_ENGINE_STORAGE_H

#include "dissector/nvme.h"
#include "engine/latency.h"

enum roce_nvme_class {
    ROCE_NVME_READ,
    ROCE_NVME_WRITE,
    ROCE_NVME_ADMIN, /* and Fabrics commands, on any queue */
    ROCE_NVME_OTHER, /* the rest of an I/O queue's, such as Flush */
    ROCE_NVME_CLASS_COUNT,
};

/* "read", "write", "admin" or "other". */
const char *roce_nvme_class_name(enum roce_nvme_class kind);

enum roce_nvme_span {
    ROCE_NVME_LATENCY,  /* from a command to its completion; the next two add up to it */
    ROCE_NVME_WAIT,     /* for the target, with no data on the move */
    ROCE_NVME_TRANSFER, /* from the first packet that moves data to the last, and resends */
    ROCE_NVME_SPAN_COUNT,
};

/* Signed values may be ROCE_UNKNOWN. */
struct roce_nvme_work {
    uint64_t commands;
    uint64_t completed; /* of those, with any status */
    uint64_t failed;
    uint64_t bytes; /* of those that succeeded */
    int64_t min_size;
    int64_t mean_size;
    int64_t max_size;
    int64_t milli_iops; /* completions in 1,000 seconds, over the queue's duration */
    struct roce_latency times[ROCE_NVME_SPAN_COUNT];
};

struct roce_nvme_queue {
    size_t index;        /* for roce_snapshot_connection() */
    uint32_t connection; /* its number */
    uint8_t host_end;    /* which of its ends sends the commands */
    int32_t id;          /* 0 is the admin queue; or ROCE_UNKNOWN */
    uint32_t open;       /* commands that await their completions */
    uint32_t max_depth;  /* 0 if completions cannot be seen */
    int64_t milli_depth; /* a thousand times the mean depth; or ROCE_UNKNOWN */
    int64_t duration_ns; /* from its first command to its last command or completion */
    uint64_t unmatched_completions;
    struct roce_nvme_work work[ROCE_NVME_CLASS_COUNT];
};

enum roce_capsule_kind {
    ROCE_CAPSULE_NONE,
    ROCE_CAPSULE_COMMAND,
    ROCE_CAPSULE_COMPLETION,
    ROCE_CAPSULE_UNMATCHED, /* a completion whose command is not known */
};

/* In a verdict: the last capsule that a packet brought. */
struct roce_capsule {
    int64_t latency_ns; /* of a completion; or ROCE_UNKNOWN */
    uint16_t id;
    uint16_t status;
    uint8_t kind;
    uint8_t opcode; /* these three are for roce_nvme_command_name() */
    uint8_t fabrics_type;
    bool admin;
};

#endif
