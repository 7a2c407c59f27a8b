/* rocescope top */
#include <stdlib.h>
#include <unistd.h>

#include "base/time.h"
#include "live_options.h"
#include "live_points.h"
#include "settings.h"
#include "tui/top.h"
#include "values.h"

#define LEAST_INTERVAL_NS (20 * ROCE_MILLISECOND)
#define MOST_INTERVAL_NS  (3600 * ROCE_SECOND)
#define LEAST_RING        (UINT64_C(64) << 10)
#define MOST_RING         (UINT64_C(16) << 30)

/* A file can wait while its frames are copied whole, and a link cannot. */
#define FILE_RING        (256 << 20)
#define LIVE_RING        (64 << 20)
#define LIVE_SNAP_LENGTH 384 /* holds a CM message inside a mirror's tunnel */

struct top_options {
    struct roce_top_options top;
    uint64_t ring_bytes;
};

static const char *set_interval(void *target, const char *value)
{
    int64_t *ns = &((struct top_options *)target)->top.interval_ns;
    return parse_seconds(value, ns) && *ns >= LEAST_INTERVAL_NS && *ns <= MOST_INTERVAL_NS
               ? NULL
               : "expected a time from 20ms to 1h";
}

static const char *set_ring(void *target, const char *value)
{
    return parse_size(value, LEAST_RING, MOST_RING, &((struct top_options *)target)->ring_bytes)
               ? NULL
               : "expected a size from 64K to 16G";
}

static const char *use_ascii(void *target, const char *value)
{
    (void)value;
    ((struct top_options *)target)->top.unicode = false;
    return NULL;
}

static const char *use_no_color(void *target, const char *value)
{
    (void)value;
    ((struct top_options *)target)->top.color = false;
    return NULL;
}

static enum exit_status show(struct roce_session *session, const struct settings *settings,
                             struct roce_top_options *options)
{
    struct roce_capture_error error;

    options->paths = settings->live.paths;
    options->path_count = settings->live.session.path_count;
    options->speed = settings->live.session.speed;
    options->decode = settings->decode;
    if (!start_session(session, settings))
        return STATUS_FAILED;
    if (!roce_top_run(session, options, &error))
        return fail("%s", error.message);
    return conclude_session(session);
}

static enum exit_status open_and_show(struct settings *settings, struct roce_top_options *options)
{
    enum exit_status status;
    uint32_t *file_groups;

    if (!find_file_groups(settings, &file_groups))
        return STATUS_FAILED;
    settings->live.session.file_groups = file_groups;

    struct roce_session *session = open_session(settings, &status);
    if (session) {
        status = show(session, settings, options);
        roce_session_close(session);
    }
    free(file_groups);
    return status;
}

static enum exit_status run(int argc, char **argv)
{
    const char *no_color = getenv("NO_COLOR");
    struct top_options options = {
        .top = {.interval_ns = ROCE_SECOND, .color = !no_color || !*no_color, .unicode = true}};
    struct settings settings;
    enum exit_status status;
    if (!parse_options(&top_command, argc, argv, &settings, &options, &status))
        return status;

    struct roce_session_options *source = &settings.live.session;
    bool is_live = source->live.name_count > 0;
    if ((is_live || source->path_count > 0) && !isatty(STDOUT_FILENO))
        return fail("top needs a terminal; without one, use 'rocescope monitor'%s",
                    is_live ? "" : " or 'rocescope report'");
    source->recent_bytes = options.ring_bytes ? options.ring_bytes
                           : is_live          ? LIVE_RING
                                              : FILE_RING;
    source->may_start_over = true;
    source->recent_snap_length = is_live ? LIVE_SNAP_LENGTH : 0;

    if (!is_live && !roce_top_prepare(&options.top, source))
        return fail("out of memory");
    status = open_and_show(&settings, &options.top);
    free(options.top.fine_history);
    return status;
}

const struct command top_command = {
    .name = "top",
    .summary = "Watch an interface, or browse a capture, on a full screen",
    .operands = "-i INTERFACE | -r FILE",
    .description =
        "Shows connections, pauses, findings and their causes as they happen, down to single "
        "packets. Its\nkeys are on the bottom bar, and ? explains them all.\n",
    .examples = "  rocescope top -i eth0\n"
                "  rocescope top -i tap0 -i tap1 --link-speed 400G\n"
                "  rocescope top -r capture.pcap\n"
                "  rocescope top -r host0.pcap -r host1.pcap\n"
                "  rocescope top -r capture.pcap --speed 0.01\n"
                "  ssh host tcpdump -i eth0 -U -w - | rocescope top -r -\n",
    .options =
        (const struct option_spec[]){
            {"interval", 'd', "TIME", "Between updates (default: 1s)", .apply = set_interval},
            {"ring", 0, "SIZE",
             "Memory for the recent packets that are shown and saved (default: 64M; for a file, "
             "256M)",
             .apply = set_ring},
            {"ascii", 0, NULL, "Draw with ASCII only", .apply = use_ascii},
            {"no-color", 0, NULL, "Draw without colour, as NO_COLOR does", .apply = use_no_color},
            {0},
        },
    .shared = {&capture_options, &analysis_options, &input_options},
    .run = run,
};
