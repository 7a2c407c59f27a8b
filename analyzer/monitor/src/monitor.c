/* The loop that joins the parts. */
#include "monitor/monitor.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/time.h"
#include "metrics.h"
#include "recorder.h"
#include "server.h"

#define LOOK_NS          ROCE_SECOND
#define LAST_PATIENCE_MS 2000

/* Finding the causes costs up to a hundred times what a look at the findings does. */
#define CAUSES_REST_FACTOR 40

struct roce_monitor {
    struct roce_monitor_options options;
    struct roce_session *session;
    struct roce_session_status status;
    int64_t look_due_ns;
    int64_t causes_due_ns;
    roce_finding_set harmless; /* as of the last look for causes */
    int stream_error;          /* the last that was warned of */
    bool stream_has_failed;
    bool is_short_of_memory; /* for a look at the findings */

    struct point_names points;
    struct watch watch;
    struct cause_watch causes;
    struct job_counters jobs;
    struct stream stream;
    struct recorder recorder;
    struct counters counters;
    struct server server;
    struct roce_printer page_printer;
};

static void tell(void *context, const struct news *news)
{
    struct roce_monitor *monitor = context;
    roce_stream_news(&monitor->stream, news, &monitor->status);
    if (news->type != NEWS_SUPPRESSED)
        roce_recorder_consider(&monitor->recorder, news->occurrence, news->detail);
}

static void tell_cause(void *context, const struct cause_news *news)
{
    roce_stream_cause(&((struct roce_monitor *)context)->stream, news);
}

static void on_occurrence(void *context, const struct roce_occurrence *occurrence)
{
    roce_watch_hear(&((struct roce_monitor *)context)->watch, occurrence);
}

static void on_evicted(void *context, const struct roce_event *event)
{
    struct roce_monitor *monitor = context;
    if (monitor->options.listen_fd >= 0)
        roce_counters_keep_evicted(&monitor->counters, event);
}

static void follow_status(struct roce_monitor *monitor)
{
    struct roce_session_status before = monitor->status;
    roce_session_status(monitor->session, &monitor->status);

    for (size_t i = 0; i < monitor->status.interface_count; i++) {
        const struct roce_live_interface *now = &monitor->status.interfaces[i];
        if (now->problem[0] && strcmp(now->problem, before.interfaces[i].problem) != 0)
            monitor->options.warn("%s", now->problem);
        else if (now->state != before.interfaces[i].state)
            monitor->options.warn("interface %s %s %s", now->interface.name,
                                  now->state == ROCE_LINK_VANISHED ? "has" : "is",
                                  roce_link_state_name(now->state));
    }
}

static bool write_page(void *context, FILE *page)
{
    struct roce_monitor *monitor = context;
    struct metrics metrics = {
        .status = &monitor->status,
        .counters = &monitor->counters,
        .points = &monitor->points,
        .watch = &monitor->watch,
        .causes = &monitor->causes,
        .jobs = &monitor->jobs,
        .lost_lines = monitor->stream.lost_lines,
        .saved_files = monitor->recorder.saved,
        .failed_saves = monitor->recorder.failed,
    };
    follow_status(monitor);
    if (!monitor->status.is_divided && !roce_counters_update(&monitor->counters, monitor->session))
        return false;
    roce_printer_to_file(&monitor->page_printer, page);
    roce_metrics_write(&monitor->page_printer, &metrics);
    return roce_printer_flush(&monitor->page_printer);
}

struct roce_monitor *roce_monitor_new(void)
{
    struct roce_monitor *monitor = calloc(1, sizeof *monitor);
    if (monitor)
        monitor->watch.wake_fd = -1;
    return monitor;
}

void roce_monitor_free(struct roce_monitor *monitor)
{
    if (!monitor)
        return;
    roce_server_stop(&monitor->server);
    roce_counters_destroy(&monitor->counters);
    if (monitor->watch.wake_fd >= 0)
        close(monitor->watch.wake_fd);
    free(monitor);
}

static void on_event(void *monitor, const struct roce_event *event)
{
    if (event->kind == ROCE_EVENT_OCCURRENCE)
        on_occurrence(monitor, event->occurrence);
    else
        on_evicted(monitor, event);
}

struct roce_subscriber roce_monitor_subscriber(struct roce_monitor *monitor)
{
    return (struct roce_subscriber){ROCE_EVENT_BIT(ROCE_EVENT_OCCURRENCE) |
                                        ROCE_EVENT_BIT(ROCE_EVENT_EVICTED),
                                    on_event, monitor};
}

bool roce_monitor_prepare(struct roce_monitor *monitor, struct roce_session *session,
                          const struct roce_monitor_options *options,
                          struct roce_capture_error *error)
{
    monitor->options = *options;
    monitor->session = session;
    monitor->stream.fd = options->stream_fd;
    monitor->stream.points = &monitor->points;
    monitor->watch.tell = tell;
    monitor->watch.context = monitor;
    monitor->watch.lines_per_minute = ROCE_MAX(options->lines_per_minute, 1);
    monitor->watch.wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    monitor->causes.tell = tell_cause;
    monitor->causes.context = monitor;
    monitor->causes.timeout_ns = options->cause_timeout_ns;
    monitor->harmless = roce_fabric_harmless(NULL);
    monitor->recorder.options = &monitor->options;
    monitor->recorder.session = session;
    monitor->recorder.stream = &monitor->stream;
    monitor->server = (struct server){.write_page = write_page, .context = monitor};

    if (monitor->watch.wake_fd >= 0 && roce_counters_init(&monitor->counters, options->max_pairs) &&
        (options->listen_fd < 0 || roce_server_start(&monitor->server, options->listen_fd)))
        return true;
    snprintf(error->message, sizeof error->message, "cannot start the monitor: %s",
             strerror(errno));
    return false;
}

/* By processor time, so that a busy machine does not put the next look off for minutes. */
static struct roce_view *view_with_causes(struct roce_monitor *monitor)
{
    int64_t began_ns = roce_time_on(CLOCK_THREAD_CPUTIME_ID);
    struct roce_view *view = roce_session_view(monitor->session, ROCE_VIEW_CONNECTIONS);
    int64_t cost_ns = roce_time_on(CLOCK_THREAD_CPUTIME_ID) - began_ns;

    monitor->causes_due_ns = roce_steady_time() + cost_ns * CAUSES_REST_FACTOR;
    monitor->look_due_ns = roce_steady_time() + LOOK_NS;
    if (view)
        monitor->harmless = roce_fabric_harmless(view->fabric);
    else
        monitor->options.warn("there is not enough memory to look for causes");
    return view;
}

static struct roce_view *view_of_findings(struct roce_monitor *monitor)
{
    int64_t began_ns = roce_steady_time();
    struct roce_view *view = roce_session_view(monitor->session, ROCE_VIEW_SUMMARY);
    int64_t rest_ns = (roce_steady_time() - began_ns) * REST_FACTOR;

    monitor->look_due_ns = began_ns + ROCE_MAX(rest_ns, LOOK_NS);
    if (!view)
        return NULL;
    ROCE_FOR_EACH_KIND(kind, monitor->harmless)
        roce_snapshot_demote(view->snapshot, kind);
    return view;
}

/* With several points, only a fabric can tell which counts and events are the same. */
static bool follow_points(struct roce_monitor *monitor, const struct roce_view *view, bool last)
{
    monitor->points.count = view->fabric->point_count;
    for (size_t i = 0; i < monitor->points.count; i++)
        snprintf(monitor->points.of[i], POINT_NAME_SIZE, "%s", view->fabric->points[i].point->name);
    roce_watch_collect(&monitor->watch, monitor->session, last);
    return monitor->options.listen_fd < 0 ||
           roce_counters_merge(&monitor->counters, monitor->session, view);
}

/* False if memory was too short even for the findings. */
static bool look(struct roce_monitor *monitor, bool last)
{
    const bool is_divided = monitor->status.is_divided;
    bool wants_causes = last || roce_steady_time() >= monitor->causes_due_ns;

    /* A point whose clock is far ahead comes last, and may overrule all that came before. */
    if (is_divided && (!wants_causes || (!last && monitor->options.waits_for_end))) {
        monitor->look_due_ns = roce_steady_time() + LOOK_NS;
        return true;
    }
    struct roce_view *view = wants_causes ? view_with_causes(monitor) : NULL;

    if (!view && !is_divided)
        view = view_of_findings(monitor);
    if (!view)
        return false;

    bool is_whole = !view->fabric || !view->status.is_divided || follow_points(monitor, view, last);
    if (view->fabric || !view->status.is_divided)
        roce_watch_look(&monitor->watch, view, last);
    if (view->fabric) {
        roce_causes_look(&monitor->causes, view->fabric, roce_steady_time(), last);
        roce_jobs_look(&monitor->jobs, view->fabric, view->status.now_ns, last);
    }
    roce_view_free(view);
    return is_whole;
}

static bool has_other_work(const struct roce_monitor *monitor)
{
    return monitor->options.listen_fd >= 0 || monitor->options.recorder.directory_fd >= 0;
}

static void flush_stream(struct roce_monitor *monitor, int patience_ms)
{
    roce_stream_flush(&monitor->stream, patience_ms);
    int error = monitor->stream.error;
    if (error && error != monitor->stream_error && (error != EPIPE || has_other_work(monitor)))
        monitor->options.warn("cannot write standard output: %s", strerror(error));
    monitor->stream_error = error;
    monitor->stream_has_failed |= error && error != EPIPE;
}

/* Returns the steady time by which there is more to do. */
static int64_t work(struct roce_monitor *monitor)
{
    follow_status(monitor);
    roce_watch_collect(&monitor->watch, monitor->session, false);
    if (roce_steady_time() >= monitor->look_due_ns)
        monitor->is_short_of_memory = !look(monitor, false);
    int64_t save_due_ns = roce_recorder_work(&monitor->recorder, roce_steady_time());
    flush_stream(monitor, 0);
    roce_server_work(&monitor->server);

    int64_t serve_due_ns = roce_server_due(&monitor->server);
    return ROCE_MIN(monitor->look_due_ns, ROCE_MIN(save_due_ns, serve_due_ns));
}

void roce_monitor_run(struct roce_monitor *monitor, int stop_fd, int64_t duration_ns)
{
    int64_t end_ns = duration_ns ? roce_steady_time() + duration_ns : INT64_MAX;
    while (roce_steady_time() < end_ns) {
        int64_t due_ns = work(monitor);
        /* Short of memory it would be blind to new connections; a supervisor can start another. */
        if (monitor->status.state == ROCE_SESSION_ENDED || monitor->status.out_of_memory ||
            monitor->is_short_of_memory ||
            (monitor->stream.error == EPIPE && !has_other_work(monitor)))
            return;

        struct pollfd waits[] = {
            {stop_fd, POLLIN, 0},
            {roce_session_descriptor(monitor->session), POLLIN, 0},
            {monitor->watch.wake_fd, POLLIN, 0},
            {roce_server_descriptor(&monitor->server), POLLIN, 0},
            {monitor->stream.used ? monitor->stream.fd : -1, POLLOUT, 0},
        };
        poll(waits, ROCE_COUNT(waits), roce_milliseconds_until(ROCE_MIN(due_ns, end_ns)));
        if (waits[0].revents)
            return;
    }
}

bool roce_monitor_finish(struct roce_monitor *monitor)
{
    roce_session_status(monitor->session, &monitor->status);
    roce_watch_collect(&monitor->watch, monitor->session, true);
    monitor->is_short_of_memory |= !look(monitor, true);
    if (monitor->is_short_of_memory)
        monitor->options.warn("memory ran out, so findings may be missing");
    roce_recorder_work(&monitor->recorder, INT64_MAX);
    flush_stream(monitor, LAST_PATIENCE_MS);
    roce_stream_abandon(&monitor->stream);
    if (monitor->stream.lost_lines && monitor->stream.error != EPIPE)
        monitor->options.warn("standard output did not take %s of the findings' lines",
                              roce_count_text(monitor->stream.lost_lines).text);
    return !monitor->stream_has_failed && !monitor->is_short_of_memory;
}
