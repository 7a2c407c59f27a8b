/* A session's life. */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "state.h"

bool roce_session_refuse(struct roce_capture_error *error, int error_number)
{
    snprintf(error->message, sizeof error->message, "cannot start the analysis: %s",
             strerror(error_number));
    return false;
}

bool roce_session_spawn(pthread_t *thread, void *(*run)(void *), void *argument,
                        struct roce_capture_error *error)
{
    sigset_t blocked;
    sigset_t previous;

    /* Faults belong to the thread that causes them, and blocked they would be fatal. */
    sigfillset(&blocked);
    sigdelset(&blocked, SIGBUS);
    sigdelset(&blocked, SIGSEGV);
    pthread_sigmask(SIG_SETMASK, &blocked, &previous);
    int failure = pthread_create(thread, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return !failure || roce_session_refuse(error, failure);
}

static bool equip(struct roce_session *session, struct roce_capture_error *error)
{
    session->news_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (session->news_fd < 0)
        return roce_session_refuse(error, errno);
    session->engine = roce_session_new_engine(session);
    session->files = calloc(session->options.path_count + 1, sizeof *session->files);
    if (!session->engine || !session->files ||
        !roce_recent_init(&session->recent, &session->options))
        return roce_session_refuse(error, ENOMEM);
    return session->type->open(session, error);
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
    pthread_mutex_init(&session->turnstile, NULL);
    pthread_mutex_init(&session->lock, NULL);
    if (equip(session, error))
        return session;
    roce_session_close(session);
    return NULL;
}

bool roce_session_start(struct roce_session *session, struct roce_capture_error *error)
{
    return session->type->start(session, error);
}

void roce_session_stop(struct roce_session *session)
{
    if (atomic_exchange(&session->stopping, true))
        return;
    session->type->stop(session);
    roce_session_lock(session);
    roce_session_conclude(session);
    roce_session_unlock(session);
}

void roce_session_close(struct roce_session *session)
{
    if (!session)
        return;
    if (session->source) {
        if (!atomic_exchange(&session->stopping, true))
            session->type->stop(session);
        session->type->close(session);
    }
    if (session->news_fd >= 0)
        close(session->news_fd);
    roce_engine_destroy(session->engine);
    roce_recent_destroy(&session->recent);
    pthread_mutex_destroy(&session->turnstile);
    pthread_mutex_destroy(&session->lock);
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
    struct roce_engine *fresh = roce_session_new_engine(session);
    if (!fresh)
        return false;

    roce_session_lock(session);
    struct roce_engine *old = session->engine;
    session->engine = fresh;
    restart_counts(session);
    roce_recent_clear(&session->recent);
    roce_session_tell_interfaces(session);
    roce_session_unlock(session);

    roce_engine_destroy(old);
    return true;
}

int roce_session_descriptor(const struct roce_session *session)
{
    return session->news_fd;
}

const struct roce_engine *roce_session_lock(struct roce_session *session)
{
    pthread_mutex_lock(&session->turnstile);
    pthread_mutex_lock(&session->lock);
    pthread_mutex_unlock(&session->turnstile);
    return session->engine;
}

void roce_session_unlock(struct roce_session *session)
{
    pthread_mutex_unlock(&session->lock);
}
