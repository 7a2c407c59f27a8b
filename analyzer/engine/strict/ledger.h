/* One requester's PSN space: the requests that passed, and how far they are acknowledged. */
#ifndef STRICT_LEDGER_H
#define STRICT_LEDGER_H

#include "core/step.h"

enum exhibit_flag {
    EXHIBIT_ASKS = 1 << 0,    /* for an answer */
    EXHIBIT_FLAWED = 1 << 1,  /* its receiver must drop or refuse it */
    EXHIBIT_DAMAGED = 1 << 2, /* so none of its values can be trusted */
    EXHIBIT_CHARGED = 1 << 3, /* its transport has raised a violation for it already */
};

/* A packet, as far as the rules need it. A frame of 0 is none. */
struct exhibit {
    int64_t time_ns;
    uint64_t frame;
    uint64_t address;
    uint32_t rkey;
    uint32_t length; /* in its RETH */
    uint32_t psn;
    uint32_t msn;
    uint32_t digest;
    uint16_t digested; /* digests compare only if this is equal */
    uint16_t payload;
    uint8_t opcode;
    uint8_t syndrome;
    uint8_t flags;
};

struct entry {
    int64_t psn;
    struct exhibit request; /* the first copy without a flaw, or else the first */
    uint32_t span;          /* of a READ, if its replies showed it before the MTU was known */
    uint32_t replies;
    uint32_t result; /* the digest of an atomic's */
    uint8_t result_digested;
    bool is_refused; /* by an RNR NAK */
    bool is_resent;
    bool is_named; /* by a plain ACK of this very PSN */
};

/* A NAK that the requester has yet to act on. */
struct demand {
    struct exhibit nak;
    int64_t psn;
    struct exhibit defied_by; /* the first request that went on regardless */
};

struct ledger {
    struct entry *entries; /* by PSN */
    uint32_t count;
    uint32_t capacity;

    bool has_start;
    bool is_announced;   /* `first` is CM's */
    bool is_from_start;  /* `first` is the connection's own, by CM or by the MSN */
    bool has_resends;    /* ever */
    int64_t first;       /* PSN */
    int64_t kept_from;   /* the entries before this PSN are forgotten */
    int64_t acked;       /* the first PSN that is not acknowledged */
    int64_t last_psn;    /* of the last request to pass */
    uint32_t open;       /* messages that have passed and are not acknowledged */
    bool is_pipelined;   /* it has begun a message with another open */
    int64_t response_ns; /* the last */
    int64_t longest_latency_ns;

    /* The responder has completed from `least` to `most` messages before `acked`. */
    bool has_msn;
    int64_t msn_least;
    int64_t msn_most;
    uint32_t last_msn;
    uint32_t completed_since; /* that one */

    struct demand sequence;
    struct demand rnr;
    struct demand fatal;
    struct exhibit first_rnr; /* since the last round: later ones need not restart the wait */
    struct exhibit last_nak;  /* of a gap, until a second one would have a reason */
    bool rnr_may_be_lost;     /* something else may have brought the resend about */
    bool was_excused;         /* for that, the last time */
    bool has_loss;            /* some round of resends was not for an RNR NAK */

    /* The rounds of resends since the last progress. */
    int64_t round_psn;
    uint32_t retries;
    uint32_t rnr_retries;
};

static inline bool is_read(uint8_t opcode)
{
    return verb_of(opcode) == ROCE_VERB_READ;
}

static inline const struct entry *ledger_end(const struct ledger *ledger)
{
    return ledger->count ? ledger->entries + ledger->count : NULL;
}

static inline bool ledger_has_rounds(const struct ledger *ledger)
{
    return ledger->retries || ledger->rnr_retries;
}

void ledger_start(struct ledger *ledger, int64_t psn);

/* The first entry that begins after `psn`, or NULL. */
struct entry *ledger_after(const struct ledger *ledger, int64_t psn);

/* The entry that takes `psn`, or NULL. Without an MTU, a READ is taken to be as long as can be. */
struct entry *ledger_find(const struct ledger *ledger, int64_t psn, unsigned mtu);
int64_t entry_end(const struct ledger *ledger, const struct entry *entry, unsigned mtu);
/* One past the last PSN that has been requested. */
int64_t ledger_front(const struct ledger *ledger, unsigned mtu);

static inline int64_t ledger_unwrap(const struct ledger *ledger, uint32_t psn)
{
    return psn_unwrap(ledger->count ? ledger->entries[ledger->count - 1].psn : ledger->first, psn);
}

/* False if a cap or the memory forbids it. */
bool ledger_grow(struct shard *shard, struct ledger *ledger);
void ledger_forget(struct ledger *ledger, uint32_t count);
/* There must be room. */
void ledger_insert(struct ledger *ledger, int64_t psn, const struct exhibit *request);
/* Leaves it as before its first request. */
void ledger_clear(struct shard *shard, struct ledger *ledger);

#endif
