/* A session's life. */
#include <errno.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "pipeline/threads.h"
#include "state.h"

bool roce_session_refuse(struct roce_capture_error *error, int error_number)
{
    snprintf(error->message, sizeof error->message, "cannot start the analysis: %s",
             strerror(error_number));
    return false;
}

static bool equip(struct roce_session *session, struct roce_capture_error *error)
{
    session->news_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (session->news_fd < 0)
        return roce_session_refuse(error, errno);
    for (size_t i = 0; i < ROCE_COUNT(session->points); i++)
        session->points[i].session = session;
    session->points[0].engine = roce_session_new_engine(session, 0);
    session->point_count = 1;
    session->files = calloc(session->options.path_count + 1, sizeof *session->files);
    session->router = roce_router_new(&session->options.decode, false);
    if (!session->points[0].engine || !session->files || !session->router ||
        !roce_recent_init(&session->recent, &session->options))
        return roce_session_refuse(error, ENOMEM);
    roce_router_group_files(session->router, session->options.file_groups);

    struct roce_pipeline_options options = {.engine = session->points[0].engine,
                                            .decode = session->options.decode,
                                            .threads = session->options.threads,
                                            .hooks = roce_session_hooks(session),
                                            .points = roce_session_points(session)};
    if (!session->type->open(session, &options.source, error))
        return false;
    session->pipeline = roce_pipeline_new(&options);
    if (!session->pipeline)
        return roce_session_refuse(error, ENOMEM);
    session->type->describe(session);
    return true;
}

struct roce_session *roce_session_open(const struct roce_session_options *options,
                                       struct roce_capture_error *error)
{
    struct roce_session *session = calloc(1, sizeof *session);
    if (!session) {
        roce_session_refuse(error, ENOMEM);
        return NULL;
    }
    session->options = *options;
    session->type = options->live.name_count ? &roce_interface_source : &roce_file_source;
    session->now_ns = ROCE_UNKNOWN;
    if (equip(session, error))
        return session;
    roce_session_close(session);
    return NULL;
}

static void conclude(struct roce_session *session)
{
    roce_session_lock(session);
    if (session->state != ROCE_SESSION_ENDED) {
        roce_session_finish(session);
        session->state = ROCE_SESSION_ENDED;
        eventfd_write(session->news_fd, 1);
    }
    roce_session_unlock(session);
}

static void *run(void *argument)
{
    struct roce_session *session = argument;

    roce_pipeline_run(session->pipeline);
    session->type->describe(session);
    if (!session->stopping)
        conclude(session);
    return NULL;
}

bool roce_session_start(struct roce_session *session, struct roce_capture_error *error)
{
    int failure = roce_thread_start(&session->thread, run, session);

    session->is_running = !failure;
    return !failure || roce_session_refuse(error, failure);
}

static void end_run(struct roce_session *session)
{
    if (atomic_exchange(&session->stopping, true) || !session->is_running)
        return;
    session->type->stop(session);
    pthread_join(session->thread, NULL);
}

void roce_session_stop(struct roce_session *session)
{
    end_run(session);
    conclude(session);
}

void roce_session_close(struct roce_session *session)
{
    if (!session)
        return;
    end_run(session);
    roce_pipeline_free(session->pipeline);
    if (session->source)
        session->type->close(session);
    if (session->news_fd >= 0)
        close(session->news_fd);
    roce_session_drop_points(session);
    roce_router_free(session->router);
    free(session->unsorted.items);
    roce_recent_destroy(&session->recent);
    free(session->files);
    free(session);
}

static void restart_counts(struct roce_session *session)
{
    for (size_t i = 0; i < session->interface_count; i++) {
        struct roce_live_interface *status = &session->interfaces[i];
        status->packets = 0;
        session->drop_bases[i] = (struct drop_base){status->interface.drops, status->kernel_drops,
                                                    status->interface_drops};
    }
    session->packets = 0;
    session->first_event = session->event_count;
    memset(session->ended, 0, sizeof session->ended);
    session->resets++;
}

bool roce_session_reset(struct roce_session *session)
{
    struct roce_engine *fresh = roce_session_new_engine(session, 0);
    if (!fresh)
        return false;

    roce_session_lock(session);
    bool replaced = roce_pipeline_replace_engine(session->pipeline, fresh);
    if (replaced) {
        roce_session_drop_points(session);
        session->points[session->point_count++].engine = fresh;
        roce_engine_set_clock_faults(fresh, &session->clock_faults);
        restart_counts(session);
        roce_recent_clear(&session->recent);
        if (session->options.on_reset)
            session->options.on_reset(session->options.subscriber.context);
    }
    roce_session_unlock(session);

    if (!replaced)
        roce_engine_destroy(fresh);
    return replaced;
}

int roce_session_descriptor(const struct roce_session *session)
{
    return session->news_fd;
}

const struct roce_engine *roce_session_lock(struct roce_session *session)
{
    roce_pipeline_hold(session->pipeline);
    return session->points[0].engine;
}

void roce_session_unlock(struct roce_session *session)
{
    roce_pipeline_release(session->pipeline);
}
