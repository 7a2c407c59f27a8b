/* What the checker keeps of a half, and what its files share. */
#ifndef STRICT_AUDIT_H
#define STRICT_AUDIT_H

#include "ledger.h"
#include "strict/strict.h"

struct audit {
    struct ledger ledger;      /* of the half's requests */
    struct roce_array waiting; /* exhibits, until the half is paired */
    struct exhibit first_response;
    uint16_t first_pkey;
    uint16_t last_pkey;
    uint16_t announced_mtu;
    bool has_pkey;
    bool overflowed; /* some of its packets could not wait */
    bool is_blind;   /* the capture has cut the headers of one */
};

/* audit.c. NULL if memory is short. */
struct audit *audit_make(struct shard *shard, const struct half *half);
/* NULL if it has none, or `half` is NULL. */
struct audit *audit_of(const struct shard *shard, const struct half *half);

/* A connection, as seen from one of its two PSN spaces. */
struct inquiry {
    struct step *step;
    struct ledger *ledger;
    struct half *requester; /* its peer is the responder, if it has one */
};

/* breaches.c */

struct breach {
    enum roce_breach what;
    uint64_t seen;
    uint64_t due;
    const struct exhibit *other; /* the earlier packet that it conflicts with, or NULL */
};

/* Without a half, the hosts are those of the step's packet. */
void raise_breach(struct step *step, struct half *sender, const struct exhibit *packet,
                  struct breach breach);

static inline void blame_requester(const struct inquiry *inquiry, const struct exhibit *packet,
                                   struct breach breach)
{
    raise_breach(inquiry->step, inquiry->requester, packet, breach);
}

static inline void blame_responder(const struct inquiry *inquiry, const struct exhibit *packet,
                                   struct breach breach)
{
    raise_breach(inquiry->step, inquiry->requester->peer, packet, breach);
}

/* headers.c: the rules that one packet can break. Sets the exhibit's digest and EXHIBIT_FLAWED. */
void check_headers(struct step *step, struct half *half, struct exhibit *exhibit);

/* requester.c and responder.c */
void follow_request(const struct inquiry *inquiry, const struct exhibit *request);
void follow_response(const struct inquiry *inquiry, const struct exhibit *response);

/* debts.c: what never came. The first is for an entry that is about to be forgotten. */
void check_settled(const struct inquiry *inquiry, const struct entry *entry);
void check_debts(const struct inquiry *inquiry);

#endif
