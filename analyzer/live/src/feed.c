/* What a session keeps of all that passes through its pipeline. */
#include "state.h"

static void on_occurrence(void *context, const struct roce_event *event)
{
    struct roce_session *session = context;
    const struct roce_occurrence *occurrence = event->occurrence;

    session->events[session->event_count++ % ROCE_SESSION_EVENTS] = *occurrence;
    session->ended[occurrence->kind][occurrence->severity] += occurrence->count;
}

static void on_packet(void *recent, const struct roce_event *event)
{
    roce_recent_add(recent, event->packet.frame, event->packet.verdict);
}

struct roce_engine *roce_session_new_engine(struct roce_session *session)
{
    const uint32_t packets = session->options.recent_bytes ? ROCE_EVENT_BIT(ROCE_EVENT_PACKET) : 0;
    const struct roce_subscriber subscribers[] = {
        {ROCE_EVENT_BIT(ROCE_EVENT_OCCURRENCE), on_occurrence, session},
        {packets, on_packet, &session->recent},
        session->options.subscriber,
    };
    struct roce_engine *engine = roce_engine_create(&session->options.engine);

    /* A new engine has room for more subscribers than these. */
    for (size_t i = 0; engine && i < ROCE_COUNT(subscribers); i++)
        if (subscribers[i].kinds)
            roce_engine_subscribe(engine, &subscribers[i]);
    return engine;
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
    return (struct roce_pipeline_hooks){session, .on_batch = on_batch};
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
