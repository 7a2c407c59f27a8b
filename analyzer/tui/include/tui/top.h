/* The full-screen analyzer. */
#ifndef ROCE_TUI_TOP_H
#define ROCE_TUI_TOP_H

#include "live/session.h"

struct roce_top_options {
    const char *const *paths; /* these four as the session was given them */
    size_t path_count;
    double speed;
    struct roce_decode_options decode;

    int64_t interval_ns; /* between samples; longer where taking one is costly */
    bool color;          /* both only if the terminal can */
    bool unicode;

    struct fine_history
        *fine_history; /* from roce_top_prepare(), or NULL; the caller's to free() */
};

/* Before a session on files is opened: has it gather their history. False if memory is short. */
bool roce_top_prepare(struct roce_top_options *options, struct roce_session_options *session);

/*
 * Shows a session that has been started on standard output, which must be a terminal, until the
 * user or a signal ends it. Handles the process's signals meanwhile, and leaves the terminal as it
 * was. Returns false and fills `error` on failure.
 */
bool roce_top_run(struct roce_session *session, const struct roce_top_options *options,
                  struct roce_capture_error *error);

#endif
