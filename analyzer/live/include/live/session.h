/*
 * A running analysis. Threads of its own read interfaces or files and feed an engine for each
 * point; any other thread may ask for copies of the results, and takes as long over them as it
 * likes.
 *
 *     session = roce_session_open(&options, &error);
 *     roce_session_start(session, &error);
 *     while (wanted) {
 *         view = roce_session_view(session, ROCE_VIEW_CONNECTIONS);
 *         show(view);
 *         roce_view_free(view);
 *     }
 *     roce_session_close(session);
 *
 * The session's threads take no signals from outside.
 */
#ifndef ROCE_LIVE_SESSION_H
#define ROCE_LIVE_SESSION_H

#include "capture/live.h"
#include "engine/events.h"
#include "report/report.h"

#define ROCE_SESSION_EVENTS 1024

/* Give interfaces or files. Whatever this points to must outlive the session. */
struct roce_session_options {
    struct roce_live_options live;
    /* A UDP socket for sFlow, which becomes the session's and stands for the one interface. */
    bool has_socket;
    int socket;

    const char *const *paths;
    size_t path_count;
    const uint32_t *file_groups; /* as for roce_router_group_files(); NULL takes them for one */
    double speed; /* for files: 1 is the pace at which they were recorded, and 0 is at once */
    bool may_start_over; /* with a reset, where files that were read at once need sorting */

    unsigned threads; /* 0 is 1 */
    const char *filter;
    size_t recent_bytes;         /* memory for the most recent frames; 0 keeps none */
    uint32_t recent_snap_length; /* of those that show no trouble; 0 keeps them whole */
    size_t pinned_bytes; /* more memory, in which the frames around trouble stay for longer */
    struct roce_decode_options decode;
    struct roce_engine_options engine;
    /*
     * Runs while nobody else has the lock. With several points it hears of no evictions, and of an
     * occurrence only when the next view is taken, if that finds its point to speak for the flow.
     */
    struct roce_subscriber subscriber;
    void (*on_reset)(void *context); /* may be NULL; runs with the lock and its context */
};

enum roce_session_state {
    ROCE_SESSION_RUNNING,
    ROCE_SESSION_ENDED, /* the files are read or it was stopped, and the analysis is concluded */
};

struct roce_session_status {
    enum roce_session_state state;
    bool is_live;
    bool is_divided; /* into several points, or will be; it stays so until a reset */
    uint32_t resets; /* counts start again, and flows lose their meaning, when this changes */
    /* On the frames' clock, and going on while the link is quiet. ROCE_UNKNOWN until known. */
    int64_t now_ns;
    uint64_t packets;
    uint64_t drops;                /* over all interfaces */
    struct roce_progress progress; /* through files */
    /* Those of files are always up, and any beyond this array are left out. */
    size_t interface_count;
    struct roce_live_interface interfaces[ROCE_LIVE_MAX_INTERFACES];
    char problem[1024]; /* why a file ended early, or empty; not escaped */
    bool out_of_memory;
};

struct roce_session;

/* Opens the sources, which is all that takes privileges. Returns NULL and fills `error`. */
struct roce_session *roce_session_open(const struct roce_session_options *options,
                                       struct roce_capture_error *error);
bool roce_session_start(struct roce_session *session, struct roce_capture_error *error);

/* Reads what has been captured, ends the threads and concludes. The results stay available. */
void roce_session_stop(struct roce_session *session);

/* Stops it if need be. Views and recordings outlive it. */
void roce_session_close(struct roce_session *session);

/* Forgets all connections, findings, counts and recent frames. False if memory is short. */
bool roce_session_reset(struct roce_session *session);

/*
 * For poll(): becomes readable when the session ends or an interface changes its state, and stays
 * so until the next roce_session_status().
 */
int roce_session_descriptor(const struct roce_session *session);

/* Cheap, however many connections there are. */
void roce_session_status(struct roce_session *session, struct roce_session_status *status);

/* Everything at one moment. `fabric`, its snapshot and `inputs` make a struct roce_report. */
struct roce_view {
    struct roce_session_status status;
    struct roce_snapshot *snapshot; /* the first point's */
    struct roce_fabric *fabric;     /* NULL in a summary */
    /* With several points: the packets of no connection, tracked or forgotten. */
    struct roce_counters unconnected;
    struct roce_inputs inputs;
    /* How much of each finding's count was in events. The rest is under way, or has no episodes. */
    uint64_t ended[ROCE_FINDING_KIND_COUNT][ROCE_SEVERITY_ERROR + 1];
};

enum roce_view_depth {
    ROCE_VIEW_SUMMARY,     /* for one point: lists no connections, which is much faster */
    ROCE_VIEW_CONNECTIONS, /* and the causes, which are found once the analysis goes on again */
};

/* Visits every connection, and frames wait in the kernel meanwhile. NULL if memory is short. */
struct roce_view *roce_session_view(struct roce_session *session, enum roce_view_depth depth);
void roce_view_free(struct roce_view *view);

/*
 * The first point's engine itself, for roce_engine_histogram() and the like. Analysis waits until
 * the unlock, so do no I/O in between, and call nothing else of the session but the next.
 */
const struct roce_engine *roce_session_lock(struct roce_session *session);
void roce_session_unlock(struct roce_session *session);

/* With the lock: the engine that has this flow, or else the first. */
const struct roce_engine *roce_session_engine_of(const struct roce_session *session,
                                                 roce_flow flow);

/*
 * Copies up to `limit` episodes that have ended, oldest first, and moves `cursor`, which starts at
 * 0. The last ROCE_SESSION_EVENTS are kept; the cursor also moves over any that were missed.
 */
size_t roce_session_events(struct roce_session *session, uint64_t *cursor,
                           struct roce_occurrence *events, size_t limit);

struct roce_recorded_frame {
    struct roce_frame frame; /* for roce_decode() */
    struct roce_verdict verdict;
};

/* A copy of recent frames, oldest first. */
struct roce_recording {
    size_t count;
    struct roce_recorded_frame *frames;
    size_t interface_count;
    struct roce_interface interfaces[ROCE_LIVE_MAX_INTERFACES];
};

/* All zeros is every frame that is kept. */
struct roce_recent_query {
    roce_flow flows[2];   /* as in struct roce_connection; both 0 for any frame */
    uint64_t first_frame; /* by number */
    uint64_t last_frame;
    size_t limit; /* only the newest so many */
    /* A further test, or NULL. It runs with the lock. */
    bool (*wanted)(const void *context, const struct roce_recorded_frame *frame);
    const void *context;
};

/* Takes the lock in short turns. NULL if memory is short. */
struct roce_recording *roce_session_recent(struct roce_session *session,
                                           const struct roce_recent_query *query);
void roce_recording_free(struct roce_recording *recording);

/*
 * Writes pcapng, whole or not at all, with the verdicts as packet comments. `comment` describes
 * the file and may be NULL. Returns false and fills `error` on failure.
 */
bool roce_recording_save(const struct roce_recording *recording, const char *path,
                         const char *comment, struct roce_capture_error *error);

/* The same to a stream, which stays the caller's. Sets errno on failure. */
bool roce_recording_write(const struct roce_recording *recording, FILE *file, const char *comment);

#endif
