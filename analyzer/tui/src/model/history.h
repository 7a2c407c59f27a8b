/* What happened when, in capture time: the source of the rates, sparklines and strips. */
#ifndef ROCE_TUI_HISTORY_H
#define ROCE_TUI_HISTORY_H

#include "live/session.h"

#define HISTORY_SPANS   512
#define HISTORY_PAUSERS 64

enum series {
    SERIES_BYTES,
    SERIES_GOODPUT,
    SERIES_PACKETS,
    SERIES_RESENT,
    SERIES_NAKS,
    SERIES_DROPS,
    SERIES_MARKS,
    SERIES_CNPS,
    SERIES_PAUSED, /* in seconds, so that its rate is a share; of the pauser that was paused most */
    SERIES_PAUSER_PAUSED,
    SERIES_PAUSER_XOFF = SERIES_PAUSER_PAUSED + HISTORY_PAUSERS,
    SERIES_COUNT = SERIES_PAUSER_XOFF + HISTORY_PAUSERS,
};

struct span {
    int64_t start_ns;
    int64_t end_ns;
    float amounts[SERIES_COUNT];
};

/* A sender of pauses, and one priority that it pauses on one link. */
struct pauser {
    uint64_t source;
    uint8_t priority;
    uint16_t link;
    uint32_t point;
};

static inline struct pauser pauser_of(const struct roce_pause_row *row)
{
    return (struct pauser){row->source, row->priority, row->link, row->point};
}

static inline bool pauser_is_same(struct pauser a, struct pauser b)
{
    return a.source == b.source && a.priority == b.priority && a.link == b.link &&
           a.point == b.point;
}

/* All zeros is empty. */
struct history {
    bool started;
    int64_t start_ns;
    int64_t end_ns;
    double totals[SERIES_COUNT];
    size_t pauser_count;
    struct pauser pausers[HISTORY_PAUSERS];
    size_t span_count;
    struct span spans[HISTORY_SPANS]; /* each starts where the one before ends */
};

/*
 * Adds the time up to `now_ns`, with what has changed since the last call. When it is full, a
 * history that has to stay `whole` gets coarser, and any other forgets.
 */
void history_record(struct history *history, const struct roce_snapshot *snapshot, int64_t now_ns,
                    bool whole);

/* The pauser's index, or -1 if it has none. */
int history_pauser(const struct history *history, struct pauser pauser);

/* Amounts a second, or -1 where nothing was measured: in the last span, and in `count` parts. */
double history_latest(const struct history *history, unsigned series);
void history_rates(const struct history *history, unsigned series, int64_t from_ns, double *rates,
                   int count);

#endif
