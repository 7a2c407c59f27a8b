/*
 * Watches a session without a screen: streams its findings and causes, serves its metrics and saves
 * the frames around its trouble. All of that happens on the caller's thread, and none of it with
 * the session's lock.
 */
#ifndef ROCE_MONITOR_MONITOR_H
#define ROCE_MONITOR_MONITOR_H

#include "live/session.h"

struct roce_recorder_options {
    int directory_fd; /* or -1 to save nothing */
    const char *directory;
    uint64_t quota_bytes;
    enum roce_severity least_severity;
    int64_t interval_ns; /* between two files for the same finding */
};

/* Descriptors and strings stay the caller's. */
struct roce_monitor_options {
    int stream_fd;
    unsigned lines_per_minute; /* for each finding and severity */
    bool waits_for_end;        /* files from several places are being read at once */
    int64_t cause_timeout_ns;  /* without new harm, after which a cause is over */
    int listen_fd;             /* a listening socket, or -1 */
    size_t max_pairs;
    struct roce_recorder_options recorder;
    /* Says what a person should know. The arguments may hold any bytes. */
    void (*warn)(const char *format, ...) ROCE_PRINTF(1, 2);
};

struct roce_monitor;

/* NULL if memory is short. Free it only after closing the session that it has listened to. */
struct roce_monitor *roce_monitor_new(void);
void roce_monitor_free(struct roce_monitor *monitor);

/* For the session's options. */
struct roce_subscriber roce_monitor_subscriber(struct roce_monitor *monitor);

/* Before the session starts. Returns false and fills `error` on failure. */
bool roce_monitor_prepare(struct roce_monitor *monitor, struct roce_session *session,
                          const struct roce_monitor_options *options,
                          struct roce_capture_error *error);

/*
 * Returns when the session ends, memory runs out, `stop_fd` is readable, `duration_ns` has passed
 * (unless that is 0), or the stream's reader has left and nothing else is served or saved.
 */
void roce_monitor_run(struct roce_monitor *monitor, int stop_fd, int64_t duration_ns);

/*
 * Once the session has stopped: streams and saves what that concluded. False if memory was too
 * short for that, or if writing the stream has ever failed for another reason than that its reader
 * left or stalled.
 */
bool roce_monitor_finish(struct roce_monitor *monitor);

#endif
