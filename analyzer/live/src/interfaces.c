/* Interfaces, or a socket that sFlow is sent to, as a session's source. */
#include <errno.h>
#include <stdlib.h>
#include <sys/eventfd.h>

#include "capture/datagrams.h"
#include "state.h"

/* Advancing the engine visits every connection. On an idle link it gets 1/400 of the time. */
#define IDLE_REST 400

struct capture {
    struct roce_session *session;
    struct roce_live *live;
    struct roce_datagrams *datagrams; /* in its place */
    int64_t tick_due_ns;
    uint64_t advanced_packets; /* the session's count at the last advance */
    int64_t rested_ns;         /* when the next is due even without a packet */
};

static void advance(struct capture *capture)
{
    struct roce_session *session = capture->session;
    int64_t began_ns = roce_steady_time();

    if (session->packets == capture->advanced_packets && began_ns < capture->rested_ns)
        return;
    roce_session_advance(session);
    capture->advanced_packets = session->packets;
    capture->rested_ns = began_ns + (roce_steady_time() - began_ns) * IDLE_REST;
}

static void check_interfaces(struct capture *capture)
{
    struct roce_session *session = capture->session;
    struct roce_live_interface found[ROCE_LIVE_MAX_INTERFACES];

    if (capture->datagrams)
        roce_datagrams_check(capture->datagrams, found);
    else
        roce_live_check(capture->live, found);
    roce_session_lock(session);
    session->interface_count = session->options.live.name_count;
    for (size_t i = 0; i < session->interface_count; i++) {
        struct roce_live_interface *known = &session->interfaces[i];

        if (found[i].state != known->state)
            eventfd_write(session->news_fd, 1);
        found[i].packets = known->packets;
        *known = found[i];
        roce_pipeline_change_interface(session->pipeline, &known->interface);
    }
    if (session->now_ns > 0 && !session->stopping)
        advance(capture);
    roce_session_unlock(session);
}

static void preload(void *context, struct roce_batch *batch, uint64_t serial)
{
    (void)batch;
    (void)serial;
    roce_live_preload(((struct capture *)context)->live);
}

/* The tick comes before the wait, for then the session knows how far the last batch settled. */
static bool take(void *context, struct roce_batch *batch)
{
    struct capture *capture = context;
    int64_t steady_ns = roce_steady_time();

    if (steady_ns >= capture->tick_due_ns) {
        capture->tick_due_ns = steady_ns - steady_ns % TICK_NS + TICK_NS;
        check_interfaces(capture);
    }
    return capture->datagrams ? roce_datagrams_take(capture->datagrams, batch, capture->tick_due_ns)
                              : roce_live_take(capture->live, batch, capture->tick_due_ns);
}

static bool open_interfaces(struct roce_session *session, struct roce_pipeline_source *source,
                            struct roce_capture_error *error)
{
    const struct roce_session_options *options = &session->options;
    struct capture *capture = session->source = calloc(1, sizeof *capture);

    if (!capture)
        return roce_session_refuse(error, ENOMEM);
    capture->session = session;
    if (options->has_socket) {
        capture->datagrams = roce_datagrams_open(options->socket, ROCE_SFLOW_PORT, &options->live);
        *source = (struct roce_pipeline_source){capture, .take = take, .is_paced = true};
        return capture->datagrams || roce_session_refuse(error, errno);
    }
    capture->live = roce_live_open(&options->live, options->threads, options->filter, error);
    *source = (struct roce_pipeline_source){capture, options->threads > 1 ? preload : NULL, take,
                                            .is_paced = true};
    return capture->live != NULL;
}

static void describe_interfaces(struct roce_session *session)
{
    check_interfaces(session->source);
}

static void stop_interfaces(struct roce_session *session)
{
    struct capture *capture = session->source;

    if (capture->datagrams)
        roce_datagrams_stop(capture->datagrams);
    else
        roce_live_stop(capture->live);
}

static void close_interfaces(struct roce_session *session)
{
    roce_live_close(((struct capture *)session->source)->live);
    roce_datagrams_close(((struct capture *)session->source)->datagrams);
    free(session->source);
}

const struct source_type roce_interface_source = {open_interfaces, describe_interfaces,
                                                  stop_interfaces, close_interfaces};
