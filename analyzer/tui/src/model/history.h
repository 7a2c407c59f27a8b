/* What happened when, in capture time: the source of the rates, sparklines and strips. */
#ifndef ROCE_TUI_HISTORY_H
#define ROCE_TUI_HISTORY_H

#include "live/session.h"

#define FINE_SPANS    256
#define HISTORY_SPANS 512 /* room for those, and for what came before them */
#define HISTORY_LANES 64  /* pairs of a pause sender and a priority */

enum series {
    SERIES_BYTES,
    SERIES_GOODPUT,
    SERIES_PACKETS,
    SERIES_RESENT,
    SERIES_NAKS,
    SERIES_DROPS,
    SERIES_MARKS,
    SERIES_CNPS,
    SERIES_PAUSED, /* in seconds, so that its rate is a share; of the lane that was paused most */
    SERIES_LANE_PAUSED,
    SERIES_LANE_XOFF = SERIES_LANE_PAUSED + HISTORY_LANES,
    SERIES_COUNT = SERIES_LANE_XOFF + HISTORY_LANES,
};

struct span {
    int64_t start_ns;
    int64_t end_ns;
    float amounts[SERIES_COUNT];
};

struct lane {
    uint64_t source;
    uint8_t priority;
};

/* All zeros is empty. */
struct history {
    bool started;
    int64_t start_ns;
    int64_t end_ns;
    int64_t detailed_ns; /* after history_refine(): from here on, it follows single packets */
    double totals[SERIES_COUNT];
    size_t lane_count;
    struct lane lanes[HISTORY_LANES];
    size_t span_count;
    struct span spans[HISTORY_SPANS]; /* each starts where the one before ends */
};

/*
 * Adds the time up to `now_ns`, with what has changed since the last call. When it is full, a
 * history that has to stay `whole` gets coarser, and any other forgets.
 */
void history_record(struct history *history, const struct roce_snapshot *snapshot, int64_t now_ns,
                    bool whole);

/*
 * A file that is read at once is gone before many samples can be taken. This replaces what the
 * session's recent frames cover by FINE_SPANS spans made from those frames.
 */
void history_refine(struct history *history, struct roce_session *session,
                    const struct roce_decode_options *decode);

/* For history_refine(): forgets all after `ns`, and leaves FINE_SPANS spans free. */
void history_cut(struct history *history, int64_t ns);

/* The lane's index, or -1 if it has none. */
int history_lane(const struct history *history, uint64_t source, unsigned priority);

/* Amounts a second, or -1 where nothing was measured: in the last span, and in `count` parts. */
double history_latest(const struct history *history, unsigned series);
void history_rates(const struct history *history, unsigned series, int64_t from_ns, double *rates,
                   int count);

#endif
