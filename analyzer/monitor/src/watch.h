/*
 * Decides what is news. Episodes that end arrive from the engine as events, and are limited by
 * rate. What is still going on, or has no episodes, shows only as growth between two views.
 */
#ifndef ROCE_MONITOR_WATCH_H
#define ROCE_MONITOR_WATCH_H

#include "live/session.h"

#define SEVERITIES  (ROCE_SEVERITY_ERROR + 1)
#define INBOX_SLOTS 1024

enum news_type {
    NEWS_ENDED,
    NEWS_ONGOING,
    NEWS_SUPPRESSED, /* `occurrence` has only a kind, a severity and a count */
};

struct news {
    enum news_type type;
    const struct roce_occurrence *occurrence;
    const struct roce_finding *finding; /* if ongoing */
    const char *detail;                 /* unless suppressed */
};

struct allowance {
    int64_t spent_until_ns; /* each line moves this on by its share of a minute */
    uint64_t suppressed;
    int64_t summary_due_ns;
};

/* Of one kind of finding, from view to view. */
struct growth {
    uint64_t open;     /* the part of the count that has not ended, at the last view */
    uint64_t reported; /* how much of that has been news */
    enum roce_severity severity;
    int64_t repeat_due_ns;
    int64_t reported_at_ns; /* on the frames' clock */
};

struct watch {
    void (*tell)(void *context, const struct news *news);
    void *context;
    int wake_fd; /* readable while the inbox holds something */
    unsigned lines_per_minute;

    /* Under the session's lock. */
    struct allowance allowances[ROCE_FINDING_KIND_COUNT][SEVERITIES];
    size_t inbox_count;
    struct roce_occurrence inbox[INBOX_SLOTS];

    struct roce_occurrence taken[INBOX_SLOTS];
    struct growth growths[ROCE_FINDING_KIND_COUNT];
    uint64_t counts[ROCE_FINDING_KIND_COUNT][SEVERITIES]; /* which never fall */
};

/* For the subscriber. */
void roce_watch_hear(struct watch *watch, const struct roce_occurrence *occurrence);

/* Both tell the news. `last` lets out all that was being held back. */
void roce_watch_collect(struct watch *watch, struct roce_session *session, bool last);
void roce_watch_look(struct watch *watch, const struct roce_view *view, bool last);

#endif
