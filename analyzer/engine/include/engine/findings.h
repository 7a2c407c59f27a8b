/* Findings: what went wrong, where, and what it cost. report/wording.h puts them into words. */
#ifndef ROCE_ENGINE_FINDINGS_H
#define ROCE_ENGINE_FINDINGS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "dissector/address.h"
#include "engine/facts.h"

enum roce_severity {
    ROCE_SEVERITY_NONE, /* of a connection without findings */
    ROCE_SEVERITY_INFO,
    ROCE_SEVERITY_WARNING,
    ROCE_SEVERITY_ERROR,
};

/* One for each id and cause, in the order in which findings of equal severity are ranked. */
enum roce_finding_kind {
    ROCE_FINDING_NO_RDMA,
#define RULE(name, id, party, needs) ROCE_FINDING_##name,
#include "engine/rules.def"
    ROCE_FINDING_NEVER_ANSWERED,
    ROCE_FINDING_MTU_BLACK_HOLE,
    ROCE_FINDING_PATH_LOST,
    ROCE_FINDING_ACKS_LOST,
    ROCE_FINDING_DROPPED_FOR_ICRC,
    ROCE_FINDING_INCOMPLETE_RESEND,
    ROCE_FINDING_INVALID_REQUEST,
    ROCE_FINDING_REMOTE_ACCESS,
    ROCE_FINDING_REMOTE_OPERATION,
    ROCE_FINDING_RNR_EXHAUSTED,
    ROCE_FINDING_TERMINATE,
    ROCE_FINDING_PFC_STORM,
    ROCE_FINDING_NVME_UNANSWERED,
    ROCE_FINDING_NVME_ERROR,
    ROCE_FINDING_STORAGE_TARGET, /* these three are in the order of enum roce_blame */
    ROCE_FINDING_STORAGE_NETWORK,
    ROCE_FINDING_STORAGE_UNCLEAR,
    ROCE_FINDING_CLOCK_OFFSET, /* these five are in the order of the clock's faults in trust.h */
    ROCE_FINDING_CLOCK_ORDER,
    ROCE_FINDING_CLOCK_COARSE,
    ROCE_FINDING_CLOCK_STEP,
    ROCE_FINDING_CLOCK_STRAY,
    ROCE_FINDING_SHORT_SNAPLEN,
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
    ROCE_FINDING_PSN_REUSED,
    ROCE_FINDING_QOS_LOSSY_CLASS,
    ROCE_FINDING_QOS_UNPAUSED,
    ROCE_FINDING_MPA_FRAMING,
    ROCE_FINDING_DROP_FOR_SIZE,
    ROCE_FINDING_SWITCH_DROP,
    ROCE_FINDING_DROP_FOR_BUFFER,
    ROCE_FINDING_TIMEOUT,
    ROCE_FINDING_LOSS_BEFORE_TAP,
    ROCE_FINDING_LOSS_AFTER_TAP,
    ROCE_FINDING_LOSS_UNPLACED,
    ROCE_FINDING_SAMPLED_NAK,
    ROCE_FINDING_TCP_RETRANSMISSION,
    ROCE_FINDING_RNR_RECOVERED,
    ROCE_FINDING_RNR_UNRESOLVED,
    ROCE_FINDING_SAMPLED_RNR,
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
    ROCE_FINDING_SAMPLED,
    ROCE_FINDING_ICRC_REWRITTEN,
    ROCE_FINDING_LOW_ENTROPY,
    ROCE_FINDING_KIND_COUNT,
};

static inline bool roce_is_storage_latency(enum roce_finding_kind kind)
{
    return kind >= ROCE_FINDING_STORAGE_TARGET && kind <= ROCE_FINDING_STORAGE_UNCLEAR;
}

#define ROCE_FINDING_SET_WORDS ((ROCE_FINDING_KIND_COUNT + 63) / 64)

/* One bit for each kind. Zeros are the empty set. */
typedef struct {
    uint64_t words[ROCE_FINDING_SET_WORDS];
} roce_finding_set;

static inline bool roce_findings_have(roce_finding_set set, enum roce_finding_kind kind)
{
    return set.words[kind / 64] >> kind % 64 & 1;
}

static inline void roce_findings_add(roce_finding_set *set, enum roce_finding_kind kind)
{
    set->words[kind / 64] |= (uint64_t)1 << kind % 64;
}

static inline void roce_findings_remove(roce_finding_set *set, enum roce_finding_kind kind)
{
    set->words[kind / 64] &= ~((uint64_t)1 << kind % 64);
}

static inline void roce_findings_merge(roce_finding_set *set, roce_finding_set more)
{
    for (size_t i = 0; i < ROCE_FINDING_SET_WORDS; i++)
        set->words[i] |= more.words[i];
}

static inline roce_finding_set roce_findings_common(roce_finding_set a, roce_finding_set b)
{
    for (size_t i = 0; i < ROCE_FINDING_SET_WORDS; i++)
        a.words[i] &= b.words[i];
    return a;
}

static inline roce_finding_set roce_findings_without(roce_finding_set a, roce_finding_set b)
{
    for (size_t i = 0; i < ROCE_FINDING_SET_WORDS; i++)
        a.words[i] &= ~b.words[i];
    return a;
}

static inline roce_finding_set roce_findings_all(void)
{
    roce_finding_set set = {0};

    for (unsigned kind = 0; kind < ROCE_FINDING_KIND_COUNT; kind++)
        roce_findings_add(&set, kind);
    return set;
}

/* The set's first kind from `from` on, or ROCE_FINDING_KIND_COUNT. */
static inline enum roce_finding_kind roce_findings_next(roce_finding_set set, unsigned from)
{
    for (; from < ROCE_FINDING_KIND_COUNT; from = (from | 63) + 1) {
        uint64_t rest = set.words[from / 64] >> from % 64;

        if (rest)
            return (enum roce_finding_kind)(from + (unsigned)__builtin_ctzll(rest));
    }
    return ROCE_FINDING_KIND_COUNT;
}

static inline bool roce_findings_any(roce_finding_set set)
{
    return roce_findings_next(set, 0) < ROCE_FINDING_KIND_COUNT;
}

#define ROCE_FOR_EACH_KIND(kind, set)                                                              \
    for (enum roce_finding_kind kind = roce_findings_next(set, 0);                                 \
         (kind) < ROCE_FINDING_KIND_COUNT; (kind) = roce_findings_next(set, (kind) + 1))

/* What a capture must show for a finding to be true. */
enum roce_visibility {
    ROCE_NEEDS_ORDER, /* every packet, and in its order */
    ROCE_NEEDS_ALL,
    ROCE_NEEDS_SAMPLES,
};

struct roce_finding_type {
    const char *id;
    const char *cause;           /* or NULL */
    enum roce_severity severity; /* the highest; a mild case is ROCE_SEVERITY_INFO */
    int status;                  /* the work completion status that the requester sees, or 0 */
    const char *status_name;
    enum roce_visibility needs;
};

extern const struct roce_finding_type roce_finding_types[ROCE_FINDING_KIND_COUNT];

const char *roce_severity_name(enum roce_severity severity);

/* The kinds that "ID" or "ID:CAUSE" names; none if it is unknown. */
roce_finding_set roce_finding_lookup(const char *name);

/* Names one direction of a connection for as long as the engine keeps it. 0 is none. */
typedef uint64_t roce_flow;

#define ROCE_OCCURRENCE_FRAMES 4

/* What something cost. */
struct roce_cost {
    uint64_t packets; /* lost, late, unseen or otherwise affected */
    uint64_t resent_packets;
    uint64_t resent_bytes;
    int64_t time_ns; /* to recover, or spent waiting; ROCE_UNKNOWN if not measured */
};

/* The queue pair or TCP connection whose traffic suffered. Each number may be ROCE_UNKNOWN. */
struct roce_traffic {
    int32_t source_qpn; /* over TCP, these two are the ports */
    int32_t destination_qpn;
    int32_t source_port; /* UDP, if it is the same in every packet */
    int8_t priority;
    bool over_tcp;
};

/* One instance of a finding. It is plain data, and may be copied. */
struct roce_occurrence {
    enum roce_finding_kind kind;
    enum roce_severity severity;
    uint64_t count;
    int64_t time_ns;                         /* when it began */
    uint64_t frames[ROCE_OCCURRENCE_FRAMES]; /* the evidence in order, then zeros */
    roce_flow flow;
    uint32_t connection; /* its number, or 0 */
    uint32_t point;      /* whose frames these are, where several points are merged */
    bool has_hosts;
    struct roce_address source; /* of the traffic that suffered */
    struct roce_address destination;
    struct roce_traffic traffic;
    struct roce_cost cost;
    union roce_facts facts;
};

/* All occurrences of one kind on one half, or on none. Points are merged by these. */
struct roce_digest {
    struct roce_occurrence worst;
    uint64_t occurrences;
    uint64_t count;
    int64_t first_ns;
    int64_t last_ns;
    struct roce_cost cost; /* summed */
};

#define ROCE_FINDING_FRAMES      12
#define ROCE_FINDING_OCCURRENCES 16

/* Which hosts the occurrences of a finding have in common. */
enum roce_spread_shape {
    ROCE_SPREAD_NO_HOSTS,
    ROCE_SPREAD_ONE_WAY, /* all from the host to the other */
    ROCE_SPREAD_PAIR,    /* all between the two */
    ROCE_SPREAD_MANY,    /* no host has half of them */
    ROCE_SPREAD_TO,      /* most to the host */
    ROCE_SPREAD_FROM,
    ROCE_SPREAD_TO_OR_FROM,
};

struct roce_spread {
    enum roce_spread_shape shape;
    struct roce_address host;
    struct roce_address other;
    uint64_t count; /* at least this many of the next are the host's */
    uint64_t out_of;
};

/* All occurrences of one kind. */
/* `number` is that of the occurrence's connection, or 0. */
struct roce_digest roce_digest_of(const struct roce_occurrence *occurrence, uint32_t number);
/* All zeros is an empty sum. */
void roce_digest_add(struct roce_digest *sum, const struct roce_digest *more);

struct roce_finding {
    enum roce_finding_kind kind;
    enum roce_severity severity;
    uint64_t count;
    int64_t first_ns;
    int64_t last_ns;
    struct roce_cost cost; /* summed */
    struct roce_occurrence worst;
    struct roce_spread spread;
    uint64_t connection_total; /* evicted connections included */

    size_t frame_count;
    uint64_t frames[ROCE_FINDING_FRAMES]; /* the first, ascending */
    size_t connection_count;
    uint32_t *connections; /* numbers, ascending; evicted connections are left out */
    uint64_t occurrence_total;
    size_t occurrence_count;
    struct roce_occurrence occurrences[ROCE_FINDING_OCCURRENCES]; /* the first */
};

/* The one host that most occurrences have in common, or NULL. */
static inline const struct roce_address *roce_finding_host(const struct roce_finding *finding)
{
    return finding->spread.shape > ROCE_SPREAD_MANY ? &finding->spread.host : NULL;
}

#endif
