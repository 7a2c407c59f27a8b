/* Where rules record what they found. All occurrences of one kind become one finding. */
#ifndef ENGINE_LEDGER_H
#define ENGINE_LEDGER_H

#include "base/macros.h"
#include "half.h"

#define TOP_HOSTS 8

/* The most frequent of an unbounded set, in fixed space ("space saving"). */
struct top_hosts {
    struct {
        struct roce_address address;
        uint64_t count;
        uint64_t inherited; /* from the host that it displaced */
    } entries[TOP_HOSTS];
};

struct tally {
    struct roce_finding finding; /* less its spread, frames and list of connections */
    uint64_t with_hosts;         /* the part of the count that is in the next three */
    struct top_hosts sources;
    struct top_hosts destinations;
    struct top_hosts either;
};

struct mark {
    roce_finding_set kinds;
    enum roce_severity severity;
};

struct ledger {
    const struct roce_engine *engine;
    struct tally *tallies[ROCE_FINDING_KIND_COUNT];
    struct mark *marks; /* by the half's slot */
    uint32_t capacity;
    bool provisional; /* a snapshot's copy: it tells the listener nothing */
    bool out_of_memory;
};

/* An occurrence being put together. */
struct claim {
    struct roce_occurrence occurrence;
    const struct half *half;
    bool surveyed; /* it sums up the capture so far, and is no event */
};

/* A claim about the traffic that `half` sends; `half` may be NULL. */
void claim_init(struct claim *claim, enum roce_finding_kind kind, const struct half *half,
                int64_t time_ns);
void claim_add_frame(struct claim *claim, uint64_t frame);
void claim_set_hosts(struct claim *claim, const struct roce_address *source,
                     const struct roce_address *destination);

/* Counts the occurrence, keeps it if it is among the first or the worst, and tells the listener. */
void ledger_raise(struct ledger *ledger, struct claim *claim);

/* Ties a half to a finding that is raised elsewhere. */
void ledger_mark(struct ledger *ledger, const struct half *half, enum roce_finding_kind kind,
                 enum roce_severity severity);
struct mark ledger_connection_mark(const struct ledger *ledger, const struct half *half);

bool ledger_reset_slot(struct ledger *ledger, uint32_t slot);
bool ledger_copy(struct ledger *copy, const struct ledger *ledger);
void ledger_destroy(struct ledger *ledger);

/* spread.c */
struct roce_spread tally_spread(const struct tally *tally);

#endif
