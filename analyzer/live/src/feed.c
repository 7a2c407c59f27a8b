/* Between the sources and the engine. */
#include <sys/eventfd.h>

#include "state.h"

static void on_occurrence(void *context, const struct roce_occurrence *occurrence)
{
    struct roce_session *session = context;
    const struct roce_listener *listener = &session->options.engine.listener;

    session->events[session->event_count++ % ROCE_SESSION_EVENTS] = *occurrence;
    session->ended[occurrence->kind][occurrence->severity] += occurrence->count;
    if (listener->occurrence)
        listener->occurrence(listener->context, occurrence);
}

static void on_link(void *context, const struct roce_link *link)
{
    const struct roce_session *session = context;
    const struct roce_listener *listener = &session->options.engine.listener;
    listener->link(listener->context, link);
}

static void on_evicted(void *context, const struct roce_connection *connection)
{
    const struct roce_session *session = context;
    const struct roce_listener *listener = &session->options.engine.listener;
    listener->evicted(listener->context, connection);
}

struct roce_engine *roce_session_new_engine(struct roce_session *session)
{
    struct roce_engine_options options = session->options.engine;
    options.listener = (struct roce_listener){
        .context = session,
        .occurrence = on_occurrence,
        .link = options.listener.link ? on_link : NULL,
        .evicted = options.listener.evicted ? on_evicted : NULL,
    };
    return roce_engine_create(&options);
}

void roce_session_feed(struct roce_session *session, const struct roce_packet *packets,
                       size_t count)
{
    if (session->recent.all.size == 0) {
        roce_engine_feed_batch(session->engine, packets, count);
    } else {
        for (size_t i = 0; i < count; i++) {
            struct roce_verdict verdict;
            roce_engine_feed(session->engine, &packets[i], &verdict);
            roce_recent_add(&session->recent, &packets[i].frame, &verdict);
        }
    }
    for (size_t i = 0; i < count; i++)
        session->interfaces[packets[i].frame.interface].packets++;
    session->packets += count;
}

struct roce_live_interface roce_session_interface(const struct roce_session *session, size_t index)
{
    struct roce_live_interface since_reset = session->interfaces[index];
    const struct drop_base *base = &session->drop_bases[index];

    since_reset.interface.drops -= base->drops;
    since_reset.kernel_drops -= base->kernel_drops;
    since_reset.interface_drops -= base->interface_drops;
    return since_reset;
}

void roce_session_tell_interfaces(struct roce_session *session)
{
    uint64_t drops = 0;
    for (size_t i = 0; i < session->interface_count; i++) {
        const struct roce_interface *interface = &session->interfaces[i].interface;
        if (interface->bits_per_second)
            roce_engine_set_link_speed(session->engine, (uint16_t)i, interface->bits_per_second);
        drops += interface->drops - session->drop_bases[i].drops;
    }
    roce_engine_set_capture_drops(session->engine, drops);
}

void roce_session_conclude(struct roce_session *session)
{
    if (session->state == ROCE_SESSION_ENDED)
        return;
    roce_engine_finish(session->engine);
    session->state = ROCE_SESSION_ENDED;
    eventfd_write(session->news_fd, 1);
}
