/* The responses of a half that has no peer yet: evidence for pairing, and replayed after it. */
#ifndef RC_BACKLOG_H
#define RC_BACKLOG_H

#include "rc/rc.h"

struct backlog {
    uint32_t count;
    uint64_t total;
    uint64_t next_attempt; /* the total at which to look for the peer again */
    struct response items[BACKLOG_SIZE];
};

/* How well a backlog suits the requests of a half. */
enum fit {
    FIT_NO,
    FIT_NEAR,     /* it would, if the capture has missed or not yet shown a few requests */
    FIT_DOUBTFUL, /* the PSNs were sent, but the MSNs count other messages */
    FIT_YES,
};

static inline const struct response *backlog_newest(const struct backlog *backlog)
{
    return &backlog->items[backlog->count - 1];
}

void backlog_add(struct backlog *backlog, const struct response *response);
enum fit backlog_fit(const struct backlog *backlog, const struct half *half);

/* How many of the responses name a request that had passed before them. */
unsigned backlog_hits(const struct backlog *backlog, const struct half *half);

/* Whether the first response counts the same messages as were seen, so both begin here. */
bool backlog_starts_with(const struct backlog *backlog, const struct half *half);

#endif
