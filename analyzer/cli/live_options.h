/* What the commands that run a session share: their options, and the way from those to a start. */
#ifndef ROCE_CLI_LIVE_OPTIONS_H
#define ROCE_CLI_LIVE_OPTIONS_H

#include "live/session.h"
#include "options.h"

/* The member `live` of struct settings. All zeros is the default. */
struct live_settings {
    struct roce_session_options session; /* but for what struct settings holds itself */
    const char *paths[ROCE_LIVE_MAX_INTERFACES];
    const char *user;
    const char *sflow; /* as typed. It stands as an interface too, by this name: */
    struct roce_text sflow_name;
    bool idle_timeout_given;
};

/* -i, -r, --speed, --buffer, --snaplen and so on. Goes with input_options and analysis_options. */
extern const struct option_group capture_options;

/*
 * Opens what the settings name, which must outlive the session. Returns NULL, with `status` set,
 * after a message, or after listing the interfaces because none was named.
 */
struct roce_session *open_session(const struct settings *settings, enum exit_status *status);

/* Reading files takes no privileges, so then the user stays who they are unless told otherwise. */
bool session_drops_privileges(const struct settings *settings);

/* Gives up privileges and starts the session. False after a message. */
bool start_session(struct roce_session *session, const struct settings *settings);

/* Stops it, and warns of what kept it from being complete. STATUS_DONE or STATUS_INCOMPLETE. */
enum exit_status conclude_session(struct roce_session *session);

#endif
