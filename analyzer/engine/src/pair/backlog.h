/* The responses of a half that has no peer yet: evidence for pairing, and replayed after it. */
#ifndef ENGINE_BACKLOG_H
#define ENGINE_BACKLOG_H

#include "track/tracker.h"

/* ACKs are cumulative, so the first few and the newest stand for all. */
#define BACKLOG_SIZE  16
#define BACKLOG_FIRST 4

struct backlog {
    uint32_t count;
    uint64_t total;
    uint64_t next_attempt; /* the total at which to look for the peer again */
    struct response items[BACKLOG_SIZE];
};

/* How well a backlog suits a requester. */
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
enum fit backlog_fit(const struct backlog *backlog, const struct tracker *requester);

/* How many of the responses name a request that had passed before them. */
unsigned backlog_hits(const struct backlog *backlog, const struct tracker *requester);

/* Whether the first response counts the same messages as were seen, so both begin here. */
bool backlog_starts_with(const struct backlog *backlog, const struct tracker *requester);

#endif
