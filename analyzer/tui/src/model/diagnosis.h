/*
 * The causes and the points at one moment. Finding them costs far more than a sample does, so
 * several samples may share one. It never changes once taken.
 */
#ifndef ROCE_TUI_DIAGNOSIS_H
#define ROCE_TUI_DIAGNOSIS_H

#include <stdatomic.h>

#include "live/session.h"
#include "model/shown_jobs.h"

#define SHOWN_CAUSES 100

/* Numbers of connections change, so one is found again by its ends. */
struct victim {
    struct roce_address addresses[2];
    int32_t numbers[2]; /* QPs or TCP ports */
};

struct symptom {
    enum roce_finding_kind kind;
    enum roce_severity severity;
    uint64_t count;
};

struct shown_cause {
    struct roce_cause facts;
    struct roce_phrase title; /* with its place */
    struct roce_sentence summary;
    struct roce_sentence cost;
    struct roce_sentence advice;
    size_t victim_count;
    struct victim victims[ROCE_CAUSE_CONNECTIONS]; /* the worst hit first */
    size_t symptom_count;
    struct symptom symptoms[ROCE_FINDING_KIND_COUNT]; /* worst first */
};

struct shown_point {
    struct roce_phrase name;
    struct roce_point_view view; /* without its `point` */
    int64_t current_rates[2];    /* since the diagnosis before; or ROCE_UNKNOWN */
};

struct diagnosis {
    atomic_uint references;
    uint64_t packets;
    int64_t now_ns;
    roce_finding_set harmless;
    size_t cause_total;
    size_t cause_count;
    struct shown_cause *causes;
    size_t point_count;
    struct shown_point *points;
    struct shown_jobs jobs;

    struct roce_view *merged; /* with several points, samples are made from this; else NULL */
};

/* Has one reference. `earlier` may be NULL. NULL if memory is short. */
struct diagnosis *diagnosis_take(struct roce_session *session, const struct diagnosis *earlier);

/* Both take NULL. */
struct diagnosis *diagnosis_retain(struct diagnosis *diagnosis);
void diagnosis_release(struct diagnosis *diagnosis);

#endif
