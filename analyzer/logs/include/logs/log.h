/*
 * The failed work completions in the output of a job. Bytes go in, in pieces of any size, and the
 * distinct errors come out. It has no I/O, and its memory does not grow with the log.
 */
#ifndef ROCE_LOGS_LOG_H
#define ROCE_LOGS_LOG_H

#include "dissector/address.h"
#include "engine/units.h"

#define ROCE_LOG_FAILURES 1024 /* distinct ones that are kept */
#define ROCE_LOG_FLUSHES  256  /* beside those, so that they crowd out no failure */
#define ROCE_LOG_NAME     65

#define ROCE_STATUS_FLUSHED 5

enum roce_log_program {
    ROCE_LOG_NCCL,
    ROCE_LOG_UCX,
    ROCE_LOG_PERFTEST,
    ROCE_LOG_MLX5,
    ROCE_LOG_OPEN_MPI,
    ROCE_LOG_SPDK,
    ROCE_LOG_NVME,
};

/* What the lines say of one end. All zeros is nothing, since no connection has the QP 0. */
struct roce_log_end {
    struct roce_address address;
    uint32_t first_qpn; /* these differ where it is one of perftest's several QPs */
    uint32_t last_qpn;
    char host[ROCE_LOG_NAME];
};

struct roce_log_error {
    enum roce_log_program program;
    int status; /* of the work completion, or ROCE_UNKNOWN */
    struct roce_log_end local;
    struct roce_log_end remote;
    struct roce_address setup_peer; /* NCCL's TCP peer, which may be on another network */
    char device[ROCE_LOG_NAME];
    bool is_dc;

    const char *file; /* these two are of the first time */
    uint64_t line;
    uint64_t count;
};

struct roce_log_contents {
    size_t file_count;
    const char *first_file;
    uint64_t line_count;
    size_t error_count;
    struct roce_log_error *errors; /* in the order in which they were complete */
    uint64_t failures;             /* these two count repeats, and those that were not kept */
    uint64_t flushes;
    uint64_t failures_left_out;
};

struct roce_log;

/* NULL if memory is short. Nothing else can fail. */
struct roce_log *roce_log_new(void);
void roce_log_free(struct roce_log *log);

/* One file after the other. Its name must outlive the log. */
void roce_log_begin(struct roce_log *log, const char *file);
void roce_log_feed(struct roce_log *log, const char *bytes, size_t length);
void roce_log_end(struct roce_log *log);

const struct roce_log_contents *roce_log_contents(const struct roce_log *log);

static inline bool roce_log_knows(const struct roce_address *address)
{
    return !roce_address_equal(address, &(struct roce_address){0});
}

/* As ibv_wc_status_str() words it, or NULL. */
const char *roce_status_text(int status);

/* Whether an adapter finds this in its own host, and not in what a peer answers. */
bool roce_status_is_local(int status);

#endif
