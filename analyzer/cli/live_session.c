/* From the settings to a running session, and its end. */
#include <stdlib.h>

#include "base/time.h"
#include "live_options.h"
#include "monitor_outlets.h"
#include "output.h"
#include "privileges.h"
#include "report/escape.h"

#define DEFAULT_IDLE_TIMEOUT_NS (300 * ROCE_SECOND)

static void print_device(const struct roce_device *device)
{
    char name[sizeof device->name * ROCE_ESCAPE_GROWTH];
    char description[sizeof device->description * ROCE_ESCAPE_GROWTH];
    int64_t speed = device->bits_per_second ? (int64_t)device->bits_per_second : ROCE_UNKNOWN;

    printf("  %-16s %-5s %10s", roce_escape(name, sizeof name, device->name),
           roce_link_state_name(device->state), roce_rate_text(speed).text);
    if (device->description[0])
        printf("  %s", roce_escape(description, sizeof description, device->description));
    putchar('\n');
}

static enum exit_status list_interfaces(void)
{
    struct roce_capture_error error;
    size_t count;
    struct roce_device *devices = roce_list_devices(&count, &error);
    if (!devices)
        return fail("%s", error.message);
    puts("Name an interface with -i, or a capture file with -r. The interfaces are:\n");
    for (size_t i = 0; i < count; i++)
        print_device(&devices[i]);
    free(devices);
    return finish_stdout();
}

/* Returns NULL if the options go together. */
static const char *find_conflict(const struct roce_session_options *options)
{
    const struct roce_live_options *live = &options->live;
    if (options->has_socket && (live->name_count > 1 || options->path_count))
        return "give --sflow, -i or -r, and only one of them";
    if (options->has_socket && (options->filter || options->speed > 0 || live->snap_length ||
                                live->time_source || live->not_promiscuous))
        return "--filter, --speed, --snaplen, --timestamps and --no-promiscuous do not apply to "
               "--sflow";
    if (live->name_count && options->path_count)
        return "give interfaces with -i or files with -r, not both";
    if (live->name_count && options->speed > 0)
        return "--speed paces a file, and does not apply to -i";
    if (options->path_count &&
        (live->buffer_bytes || live->snap_length || live->time_source || live->not_promiscuous))
        return "--buffer, --snaplen, --timestamps and --no-promiscuous do not apply to -r";
    return NULL;
}

/* False after a message. */
static bool open_socket(const char *text, struct roce_session_options *options)
{
    struct listen_address address;

    parse_listen_address(text, &address);
    options->socket = open_listener(&address, SOCK_DGRAM);
    options->recent_snap_length = 0;
    return options->socket >= 0;
}

struct roce_session *open_session(const struct settings *settings, enum exit_status *status)
{
    struct roce_session_options options = settings->live.session;
    options.paths = settings->live.paths;
    options.threads = settings->threads;
    options.filter = settings->filter;
    options.decode = settings->decode;
    options.engine = settings->engine;
    options.has_socket = settings->live.sflow != NULL;
    if (options.live.name_count && !settings->live.idle_timeout_given)
        options.engine.idle_timeout_ns = DEFAULT_IDLE_TIMEOUT_NS;

    struct roce_capture_error error;
    struct roce_session *session = NULL;
    const char *conflict = find_conflict(&options);
    if (settings->path_count)
        *status = fail("unexpected '%s'; an interface goes after -i, and a file after -r",
                       settings->paths[0]);
    else if (conflict)
        *status = fail("%s", conflict);
    else if (!options.live.name_count && !options.path_count)
        *status = list_interfaces();
    else if (options.has_socket && !open_socket(settings->live.sflow, &options))
        *status = STATUS_FAILED;
    else if (!(session = roce_session_open(&options, &error)))
        *status = fail("%s", error.message);
    return session;
}

bool session_drops_privileges(const struct settings *settings)
{
    return settings->live.session.live.name_count > 0 || settings->live.user;
}

bool start_session(struct roce_session *session, const struct settings *settings)
{
    /* Sockets that share an interface must be made anew if it vanishes and returns. */
    bool may_reopen = settings->live.session.live.name_count > 0 && settings->threads > 1 &&
                      !settings->live.sflow;
    struct account account;
    if (session_drops_privileges(settings) &&
        !(choose_account(settings->live.user, &account) && drop_privileges(&account, may_reopen)))
        return false;

    struct roce_capture_error error;
    if (roce_session_start(session, &error))
        return true;
    fail("%s", error.message);
    return false;
}

enum exit_status conclude_session(struct roce_session *session)
{
    struct roce_session_status status;
    roce_session_stop(session);
    roce_session_status(session, &status);

    if (status.problem[0])
        warning("%s", status.problem);
    if (status.is_live && status.drops)
        warning("the capture dropped %s packets; try a larger --buffer, --snaplen 256 or --threads",
                roce_count_text(status.drops).text);
    if (status.out_of_memory)
        warning("memory ran out, so the figures are incomplete; try a lower --max-connections");
    return status.problem[0] || status.out_of_memory ? STATUS_INCOMPLETE : STATUS_DONE;
}
