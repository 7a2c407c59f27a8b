/* Findings: what went wrong, where, what it cost and what to check. */
#ifndef ROCE_ENGINE_FINDINGS_H
#define ROCE_ENGINE_FINDINGS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "dissector/address.h"

enum roce_severity {
    ROCE_SEVERITY_NONE, /* of a connection without findings */
    ROCE_SEVERITY_INFO,
    ROCE_SEVERITY_WARNING,
    ROCE_SEVERITY_ERROR,
};

/* One for each id and cause, in the order in which findings of equal severity are ranked. */
enum roce_finding_kind {
    ROCE_FINDING_NEVER_ANSWERED,
    ROCE_FINDING_MTU_BLACK_HOLE,
    ROCE_FINDING_PATH_LOST,
    ROCE_FINDING_ACKS_LOST,
    ROCE_FINDING_INVALID_REQUEST,
    ROCE_FINDING_REMOTE_ACCESS,
    ROCE_FINDING_REMOTE_OPERATION,
    ROCE_FINDING_RNR_EXHAUSTED,
    ROCE_FINDING_TERMINATE,
    ROCE_FINDING_PFC_STORM,
    ROCE_FINDING_NVME_UNANSWERED,
    ROCE_FINDING_NVME_ERROR,
    ROCE_FINDING_CM_REJECTED,
    ROCE_FINDING_ICRC_MISCOMPUTED,
    ROCE_FINDING_ICRC_CORRUPTED,
    ROCE_FINDING_ICRC_UNEXPLAINED,
    ROCE_FINDING_BAD_MPA_CRC,
    ROCE_FINDING_OPCODE_ORDER,
    ROCE_FINDING_PAYLOAD_SIZE,
    ROCE_FINDING_RETH_LENGTH,
    ROCE_FINDING_PAD,
    ROCE_FINDING_MSN,
    ROCE_FINDING_MPA_FRAMING,
    ROCE_FINDING_TIMEOUT,
    ROCE_FINDING_LOSS_BEFORE_TAP,
    ROCE_FINDING_LOSS_AFTER_TAP,
    ROCE_FINDING_LOSS_UNPLACED,
    ROCE_FINDING_TCP_RETRANSMISSION,
    ROCE_FINDING_RNR_RECOVERED,
    ROCE_FINDING_RNR_UNRESOLVED,
    ROCE_FINDING_REORDERING,
    ROCE_FINDING_PFC_IGNORED,
    ROCE_FINDING_PFC_PAUSE,
    ROCE_FINDING_GLOBAL_PAUSE,
    ROCE_FINDING_ECN_WITHOUT_CNP,
    ROCE_FINDING_CONGESTION,
    ROCE_FINDING_QOS_PEERS,
    ROCE_FINDING_QOS_DCBX,
    ROCE_FINDING_QOS_LINK_PARTNERS,
    ROCE_FINDING_CM_RETRY,
    ROCE_FINDING_UNEXPLAINED_RESEND,
    ROCE_FINDING_SEQUENCE_GAP,
    ROCE_FINDING_CAPTURE_GAP,
    ROCE_FINDING_STREAM_GAP,
    ROCE_FINDING_CAPTURE_DROPS,
    ROCE_FINDING_MIRROR_DROPS,
    ROCE_FINDING_ONE_DIRECTION,
    ROCE_FINDING_DUPLICATES,
    ROCE_FINDING_ICRC_REWRITTEN,
    ROCE_FINDING_LOW_ENTROPY,
    ROCE_FINDING_KIND_COUNT,
};

/* One bit for each kind. */
typedef uint64_t roce_finding_set;
_Static_assert(ROCE_FINDING_KIND_COUNT <= 64, "a roce_finding_set has a bit for each kind");

static inline roce_finding_set roce_finding_bit(enum roce_finding_kind kind)
{
    return (roce_finding_set)1 << kind;
}

struct roce_finding_type {
    const char *id;
    const char *cause; /* or NULL */
    const char *title; /* a few words */
    const char *advice;
    const char *counters;        /* the mlx5 counters that should agree, or NULL */
    enum roce_severity severity; /* the highest; a mild case is ROCE_SEVERITY_INFO */
    int status;                  /* the work completion status that the requester sees, or 0 */
    const char *status_name;
};

extern const struct roce_finding_type roce_finding_types[ROCE_FINDING_KIND_COUNT];

const char *roce_severity_name(enum roce_severity severity);

/* The kinds that "ID" or "ID:CAUSE" names; none if it is unknown. */
roce_finding_set roce_finding_lookup(const char *name);

/* Names one direction of a connection for as long as the engine keeps it. 0 is none. */
typedef uint64_t roce_flow;

#define ROCE_OCCURRENCE_FRAMES 4
#define ROCE_DETAIL_SIZE       480

/* What something cost. */
struct roce_cost {
    uint64_t packets; /* lost, late, unseen or otherwise affected */
    uint64_t resent_packets;
    uint64_t resent_bytes;
    int64_t time_ns; /* to recover, or spent waiting; ROCE_UNKNOWN if not measured */
};

/* One episode of a finding. */
struct roce_occurrence {
    enum roce_finding_kind kind;
    enum roce_severity severity;
    uint64_t count;
    int64_t time_ns;                         /* when it began */
    uint64_t frames[ROCE_OCCURRENCE_FRAMES]; /* the evidence in order, then zeros */
    roce_flow flow;
    uint32_t connection; /* its number, or 0 */
    bool has_hosts;
    struct roce_address source; /* of the traffic that suffered */
    struct roce_address destination;
    struct roce_cost cost;
    char detail[ROCE_DETAIL_SIZE]; /* one sentence */
};

#define ROCE_FINDING_FRAMES      12
#define ROCE_FINDING_OCCURRENCES 16
#define ROCE_SUMMARY_SIZE        800

/* All occurrences of one kind. */
struct roce_finding {
    enum roce_finding_kind kind;
    enum roce_severity severity;
    uint64_t count;
    int64_t first_ns;
    int64_t last_ns;
    struct roce_cost cost; /* summed */
    char summary[ROCE_SUMMARY_SIZE];

    bool has_host; /* most occurrences have this host in common */
    struct roce_address host;

    size_t frame_count;
    uint64_t frames[ROCE_FINDING_FRAMES]; /* the first, ascending */
    size_t connection_count;
    uint32_t *connections; /* numbers, ascending; evicted connections are left out */
    uint64_t occurrence_total;
    size_t occurrence_count;
    struct roce_occurrence occurrences[ROCE_FINDING_OCCURRENCES]; /* the first */
};

#endif
