/* rocescope monitor */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/time.h"
#include "live_points.h"
#include "monitor/monitor.h"
#include "monitor_outlets.h"
#include "shortage.h"
#include "values.h"

#define MEBIBYTE (UINT64_C(1) << 20)

#define DEFAULT_LINES_PER_MINUTE 10
#define DEFAULT_CAUSE_TIMEOUT_NS (300 * ROCE_SECOND)
#define DEFAULT_MAX_PAIRS        256
#define DEFAULT_SAVE_QUOTA       (1024 * MEBIBYTE)
#define DEFAULT_SAVE_BUFFER      (128 * MEBIBYTE)
#define DEFAULT_SAVE_INTERVAL_NS (60 * ROCE_SECOND)

#define MOST_LINES_PER_MINUTE 1000000
#define MOST_PAIRS            100000
#define LEAST_SAVE_QUOTA      (MEBIBYTE / 16)
#define LEAST_SAVE_SNAP       64

struct monitor_options {
    struct roce_monitor_options monitor;
    int64_t duration_ns;
    const char *report_path;
    struct listen_address address;
    uint64_t save_buffer;
    uint64_t save_snap_length;
};

static struct roce_recorder_options *recorder_options(void *target)
{
    return &((struct monitor_options *)target)->monitor.recorder;
}

static const char *set_duration(void *target, const char *value)
{
    int64_t *ns = &((struct monitor_options *)target)->duration_ns;
    return parse_seconds(value, ns) && *ns > 0 ? NULL : "expected a time, such as 30, 90s or 12h";
}

static const char *set_report(void *target, const char *value)
{
    ((struct monitor_options *)target)->report_path = value;
    return *value ? NULL : "expected a file name";
}

static const char *set_rate_limit(void *target, const char *value)
{
    uint64_t lines;
    if (!parse_count(value, 1, MOST_LINES_PER_MINUTE, &lines))
        return "expected a number from 1 to 1000000";
    ((struct monitor_options *)target)->monitor.lines_per_minute = (unsigned)lines;
    return NULL;
}

static const char *set_cause_timeout(void *target, const char *value)
{
    int64_t *ns = &((struct monitor_options *)target)->monitor.cause_timeout_ns;
    return parse_seconds(value, ns) && *ns >= ROCE_SECOND ? NULL
                                                          : "expected a time from 1s, such as 10m";
}

static const char *set_listen(void *target, const char *value)
{
    return parse_listen_address(value, &((struct monitor_options *)target)->address)
               ? NULL
               : "expected a port, or an IP address and a port: 9791, 0.0.0.0:9791 or [::1]:9791";
}

static const char *set_max_pairs(void *target, const char *value)
{
    uint64_t count;
    if (!parse_count(value, 0, MOST_PAIRS, &count))
        return "expected a number from 0 to 100000";
    ((struct monitor_options *)target)->monitor.max_pairs = count;
    return NULL;
}

static const char *set_save_directory(void *target, const char *value)
{
    recorder_options(target)->directory = value;
    return *value ? NULL : "expected a directory";
}

static const char *severity_at(size_t index)
{
    size_t severity = ROCE_SEVERITY_INFO + index;
    return severity <= ROCE_SEVERITY_ERROR ? roce_severity_name(severity) : NULL;
}

static const char *set_save_on(void *target, const char *value)
{
    size_t index;
    const char *problem = choose(severity_at, value, &index);
    recorder_options(target)->least_severity = ROCE_SEVERITY_INFO + index;
    return problem;
}

static const char *set_save_quota(void *target, const char *value)
{
    return parse_size(value, LEAST_SAVE_QUOTA, INT64_MAX, &recorder_options(target)->quota_bytes)
               ? NULL
               : "expected a size from 64K, such as 500M or 10G";
}

static const char *set_save_interval(void *target, const char *value)
{
    return parse_seconds(value, &recorder_options(target)->interval_ns)
               ? NULL
               : "expected a time, such as 10s or 1h";
}

static const char *set_save_buffer(void *target, const char *value)
{
    return parse_size(value, MEBIBYTE, SIZE_MAX / 4,
                      &((struct monitor_options *)target)->save_buffer)
               ? NULL
               : "expected a size from 1M, such as 64M or 2G";
}

static const char *set_save_snap_length(void *target, const char *value)
{
    return parse_size(value, LEAST_SAVE_SNAP, ROCE_LIVE_MAX_SNAP,
                      &((struct monitor_options *)target)->save_snap_length)
               ? NULL
               : "expected bytes from 64 to 262144";
}

/* They stay blocked to the end, so that a second one cannot cost the report. */
static int catch_stop_signals(void)
{
    struct sigaction hangup;
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
        sigaddset(&signals, SIGHUP);
    sigprocmask(SIG_BLOCK, &signals, NULL);

    int fd = signalfd(-1, &signals, SFD_CLOEXEC);
    if (fd < 0)
        fail("cannot catch signals: %s", strerror(errno));
    return fd;
}

static void announce(const struct settings *settings, const struct monitor_options *options)
{
    const struct roce_live_options *live = &settings->live.session.live;
    for (size_t i = 0; i < live->name_count; i++)
        notice("%s on %s", settings->live.sflow ? "listening for sFlow" : "capturing",
               live->names[i]);
    if (options->address.size)
        notice("serving http://%s/metrics", listen_address_text(&options->address).text);
}

struct run {
    const struct settings *settings;
    struct monitor_options *options;
    struct roce_monitor *monitor;
    struct roce_session *session;
    int stop_fd;
    struct report_file report;
    uint32_t *file_groups;
};

static bool open_outlets(struct run *run)
{
    struct monitor_options *options = run->options;
    struct roce_recorder_options *recorder = recorder_options(options);

    if (!stdout_spares_captures())
        return false;
    if (options->address.size) {
        options->monitor.listen_fd = open_listener(&options->address, SOCK_STREAM);
        if (options->monitor.listen_fd < 0)
            return false;
    }
    if (recorder->directory) {
        recorder->directory_fd = open_save_directory(recorder->directory, run->settings);
        if (recorder->directory_fd < 0)
            return false;
    }
    return !options->report_path ||
           open_report_file(&run->report, options->report_path, run->settings);
}

static bool start(struct run *run)
{
    const struct roce_recorder_options *recorder = recorder_options(run->options);
    struct roce_capture_error error;

    if (!open_outlets(run))
        return false;
    if (!roce_monitor_prepare(run->monitor, run->session, &run->options->monitor, &error)) {
        fail("%s", error.message);
        return false;
    }
    run->stop_fd = catch_stop_signals();
    return run->stop_fd >= 0 && start_session(run->session, run->settings) &&
           (!recorder->directory ||
            check_save_directory(recorder->directory_fd, recorder->directory));
}

static enum exit_status watch(struct run *run)
{
    if (!start(run))
        return STATUS_FAILED;
    announce(run->settings, run->options);
    void *reserve = hold_reserve();
    roce_monitor_run(run->monitor, run->stop_fd, run->options->duration_ns);

    enum exit_status status = conclude_session(run->session);
    release_reserve(reserve);
    bool streamed = roce_monitor_finish(run->monitor);
    bool reported = !run->report.path || write_report_file(&run->report, run->session);
    return streamed && reported ? status : STATUS_FAILED;
}

static void clean_up(struct run *run)
{
    const struct roce_monitor_options *options = &run->options->monitor;
    const int descriptors[] = {run->stop_fd, options->listen_fd, options->recorder.directory_fd};

    abandon_report_file(&run->report);
    roce_session_close(run->session);
    roce_monitor_free(run->monitor);
    free(run->file_groups);
    for (size_t i = 0; i < ROCE_COUNT(descriptors); i++)
        if (descriptors[i] >= 0)
            close(descriptors[i]);
}

static enum exit_status run_monitor(int argc, char **argv)
{
    struct monitor_options options = {
        .monitor = {.stream_fd = STDOUT_FILENO,
                    .lines_per_minute = DEFAULT_LINES_PER_MINUTE,
                    .cause_timeout_ns = DEFAULT_CAUSE_TIMEOUT_NS,
                    .listen_fd = -1,
                    .max_pairs = DEFAULT_MAX_PAIRS,
                    .recorder = {.directory_fd = -1,
                                 .quota_bytes = DEFAULT_SAVE_QUOTA,
                                 .least_severity = ROCE_SEVERITY_WARNING,
                                 .interval_ns = DEFAULT_SAVE_INTERVAL_NS},
                    .warn = warning},
        .save_buffer = DEFAULT_SAVE_BUFFER,
    };
    struct settings settings;
    enum exit_status status;
    if (!parse_options(&monitor_command, argc, argv, &settings, &options, &status))
        return status;

    struct run run = {&settings, &options, roce_monitor_new(), .stop_fd = -1};
    if (!run.monitor)
        return fail("out of memory");
    settings.live.session.subscriber = roce_monitor_subscriber(run.monitor);
    if (options.monitor.recorder.directory) {
        struct roce_session_options *session = &settings.live.session;
        session->recent_bytes = session->pinned_bytes = options.save_buffer / 2;
        session->recent_snap_length = (uint32_t)options.save_snap_length;
    }
    status = STATUS_FAILED;
    if (find_file_groups(&settings, &run.file_groups)) {
        settings.live.session.file_groups = run.file_groups;
        options.monitor.waits_for_end = run.file_groups && settings.live.session.speed == 0;
        run.session = open_session(&settings, &status);
    }
    if (run.session)
        status = watch(&run);
    clean_up(&run);
    return status;
}

const struct command monitor_command = {
    .name = "monitor",
    .summary = "Watch interfaces without a screen: findings, Prometheus metrics, flight recorder",
    .operands = "-i INTERFACE",
    .description =
        "Watches interfaces for as long as it is left to run, and writes findings and their "
        "causes to standard\noutput as JSON Lines. SIGINT and SIGTERM end it cleanly.\n",
    .examples = "  rocescope monitor -i eth2\n"
                "  rocescope monitor -i eth2 -i eth3 --duration 10m --report report.json\n"
                "  rocescope monitor -i eth2 --listen 9791 --save-dir /var/lib/rocescope\n",
    .options =
        (const struct option_spec[]){
            {"duration", 0, "TIME", "End after so many seconds, or a time such as 10m",
             .apply = set_duration},
            {"report", 0, "FILE", "At the end, write the JSON report here", .apply = set_report},
            {"rate-limit", 0, "N", "Lines a minute for each finding (default: 10)",
             .apply = set_rate_limit},
            {"cause-timeout", 0, "TIME",
             "A cause is over after so long without new harm (default: 5m)",
             .apply = set_cause_timeout},
            {"listen", 0, "[ADDRESS:]PORT",
             "Serve Prometheus metrics at /metrics, on loopback unless an address is given",
             .apply = set_listen},
            {"max-pairs", 0, "N", "Host pairs that get metrics of their own (default: 256)",
             .apply = set_max_pairs},
            {"save-dir", 0, "DIR", "Save the packets around findings here, as pcapng",
             .apply = set_save_directory},
            {"save-on", 0, "SEVERITY", "The least that is saved: info, warning (default) or error",
             .apply = set_save_on},
            {"save-quota", 0, "SIZE", "Delete old recordings to stay within this (default: 1G)",
             .apply = set_save_quota},
            {"save-interval", 0, "TIME", "Between recordings of one finding (default: 1m)",
             .apply = set_save_interval},
            {"save-buffer", 0, "SIZE", "Memory for recent packets (default: 128M)",
             .apply = set_save_buffer},
            {"save-snaplen", 0, "BYTES", "Keep only the start of packets that show no trouble",
             .apply = set_save_snap_length},
            {0},
        },
    .shared = {&capture_options, &analysis_options, &input_options},
    .run = run_monitor,
};
