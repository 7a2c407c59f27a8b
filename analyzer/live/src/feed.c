/* What a session keeps of all that passes through its pipeline. */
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

static void on_packet(void *context, const struct roce_packet *packet,
                      const struct roce_verdict *verdict)
{
    roce_recent_add(&((struct roce_session *)context)->recent, &packet->frame, verdict);
}

static bool on_batch(void *context, const struct roce_batch *batch)
{
    struct roce_session *session = context;

    for (size_t i = 0; i < batch->changed_interface_count; i++) {
        const struct roce_interface *changed = &batch->changed_interfaces[i];

        session->interfaces[changed->index].interface = *changed;
        session->interfaces[changed->index].kernel_drops = changed->drops;
        session->interface_count = ROCE_MAX(session->interface_count, changed->index + 1U);
    }
    for (size_t i = 0; i < batch->count; i++)
        session->interfaces[batch->frames[i].interface].packets++;
    session->packets += batch->count;
    session->progress = batch->progress;
    if (batch->settled_ns > 0 && batch->settled_ns <= ROCE_TIME_MAX)
        session->now_ns = batch->settled_ns;
    return true;
}

struct roce_pipeline_hooks roce_session_hooks(struct roce_session *session)
{
    return (struct roce_pipeline_hooks){session, session->recent.all.size ? on_packet : NULL,
                                        on_batch};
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
