/* What the parts of a session share. */
#ifndef ROCE_LIVE_STATE_H
#define ROCE_LIVE_STATE_H

#include <pthread.h>
#include <stdatomic.h>

#include "base/time.h"
#include "echoes.h"
#include "live/session.h"
#include "pipeline/pipeline.h"
#include "recent.h"

#define TICK_NS ROCE_SECOND

/* Where frames come from. */
struct source_type {
    bool (*open)(struct roce_session *session, struct roce_pipeline_source *source,
                 struct roce_capture_error *error);
    /* Tells the session of its inputs, before the run and after it. */
    void (*describe)(struct roce_session *session);
    /* Makes the run end soon, once `stopping` is set. */
    void (*stop)(struct roce_session *session);
    void (*close)(struct roce_session *session);
};

extern const struct source_type roce_file_source;
extern const struct source_type roce_interface_source;

/* What a reset takes off an interface's counts. */
struct drop_base {
    uint64_t drops;
    uint64_t kernel_drops;
    uint64_t interface_drops;
};

struct session_point {
    struct roce_session *session;
    struct roce_engine *engine;
    int64_t stopped_ns; /* as the files say, once they are read */
    struct roce_counters evicted;
    struct past_echoes past_echoes;
};

struct roce_session {
    struct roce_session_options options;
    const struct source_type *type;
    void *source;
    int news_fd;
    atomic_bool stopping;

    struct roce_pipeline *pipeline;
    pthread_t thread;
    bool is_running;

    /* All below is for the pipeline's hooks, and for whoever has the lock, which holds them off. */
    struct roce_router *router;
    atomic_size_t point_count; /* rises while earlier batches are being delivered */
    struct session_point points[ROCE_STREAM_POINTS];
    struct echoes echoes;
    struct roce_clock_faults clock_faults;
    enum roce_session_state state;
    uint32_t resets;
    int64_t now_ns;
    uint64_t packets;
    struct roce_progress progress;
    struct roce_input_file *files; /* one for each path */
    bool cut_short;                /* the files were not read to their end */

    size_t interface_count;
    struct roce_live_interface interfaces[ROCE_MAX_INTERFACES];
    struct drop_base drop_bases[ROCE_MAX_INTERFACES];

    struct recent recent;
    struct roce_array unsorted; /* struct roce_recorded_frame: a batch's, point by point */
    uint64_t event_count;
    uint64_t first_event; /* since the last reset */
    struct roce_occurrence events[ROCE_SESSION_EVENTS];
    uint64_t ended[ROCE_FINDING_KIND_COUNT][ROCE_SEVERITY_ERROR + 1];
};

static inline bool roce_session_is_divided(const struct roce_session *session)
{
    return session->point_count > 1 || session->options.file_groups;
}

/* These two need the lock. */
void roce_session_publish(struct roce_session *session, const struct roce_occurrence *occurrence);
struct roce_live_interface roce_session_interface(const struct roce_session *session, size_t index);

/* An engine that reports to the session, or NULL. */
struct roce_engine *roce_session_new_engine(struct roce_session *session, size_t point);
struct roce_pipeline_hooks roce_session_hooks(struct roce_session *session);

/* points.c. All but the first need the lock, and act on every engine. */
struct roce_pipeline_points roce_session_points(struct roce_session *session);
void roce_session_advance(struct roce_session *session); /* to `now_ns` */
void roce_session_set_faults(struct roce_session *session, const struct roce_clock_faults *faults);
void roce_session_finish(struct roce_session *session);
void roce_session_drop_points(struct roce_session *session); /* once the pipeline has */

/* Returns false and fills `error`. */
bool roce_session_refuse(struct roce_capture_error *error, int error_number);

#endif
