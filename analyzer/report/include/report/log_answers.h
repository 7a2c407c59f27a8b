/* What a capture shows of the errors in a job's log. */
#ifndef ROCE_REPORT_LOG_ANSWERS_H
#define ROCE_REPORT_LOG_ANSWERS_H

#include "logs/log.h"
#include "report/selection.h"

#define ROCE_LOG_CONNECTIONS 8

/* In the order in which they are told. */
enum roce_log_outcome {
    ROCE_LOG_FAILED,   /* the capture shows the connection fail */
    ROCE_LOG_LOCAL,    /* it arose inside the host, and left no sign on the wire */
    ROCE_LOG_TROUBLED, /* the connection has findings, but does not fail within the capture */
    ROCE_LOG_INTACT,
    ROCE_LOG_ABSENT,
    ROCE_LOG_UNFOLLOWED, /* its transport is not analysed */
    ROCE_LOG_UNNAMED,    /* the line names no connection */
    ROCE_LOG_FLUSHED,    /* it only follows from another error */
};

/* The connections that fit one error best. */
struct roce_log_match {
    const struct roce_log_error *error;
    enum roce_log_outcome outcome;
    uint32_t connection_total;
    uint32_t connections[ROCE_LOG_CONNECTIONS]; /* the first, by number */

    /* Of the first connection, if it failed or is troubled. The pointers may be NULL even then. */
    enum roce_finding_kind finding; /* or ROCE_FINDING_KIND_COUNT */
    const struct roce_occurrence *occurrence;
    const struct roce_cause *cause;
    unsigned fit;
};

/* The errors that have one answer. The first speaks for all. */
struct roce_log_answer {
    const struct roce_log_match *matches;
    size_t match_count;
    uint64_t times; /* with their repeats */
};

struct roce_log_answers {
    const struct roce_log_contents *log;
    const struct roce_fabric *fabric;
    size_t count;
    struct roce_log_answer *answers;
    struct roce_log_match *matches;
};

/* Looks at all connections, whatever the scope selects. NULL if memory is short. */
struct roce_log_answers *roce_answer_log(const struct roce_log_contents *log,
                                         const struct roce_scope *scope,
                                         const struct roce_fabric *fabric);
void roce_log_answers_free(struct roce_log_answers *answers);

/* Whether it is why a connection in the log failed. `answers` may be NULL. */
bool roce_log_points_to(const struct roce_log_answers *answers, const struct roce_cause *cause);

/* Whether all that names its connection is one QP number, or NCCL's TCP peer. */
static inline bool roce_log_is_vague(const struct roce_log_error *error)
{
    return !roce_log_knows(&error->remote.address) && !error->remote.first_qpn;
}

#endif
