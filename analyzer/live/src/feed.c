/* What a session keeps of all that passes through its pipeline. */
#include "state.h"

static void pass_on(const struct roce_session *session, const struct roce_event *event)
{
    const struct roce_subscriber *subscriber = &session->options.subscriber;

    if (subscriber->kinds & ROCE_EVENT_BIT(event->kind))
        subscriber->on_event(subscriber->context, event);
}

void roce_session_publish(struct roce_session *session, const struct roce_occurrence *occurrence)
{
    session->events[session->event_count++ % ROCE_SESSION_EVENTS] = *occurrence;
    session->ended[occurrence->kind][occurrence->severity] += occurrence->count;
    pass_on(session, &(struct roce_event){ROCE_EVENT_OCCURRENCE, .time_ns = occurrence->time_ns,
                                          .flow = occurrence->flow, .occurrence = occurrence});
}

/* One that finds no room still shows in the next view, as its finding's growth. */
static void on_occurrence(void *context, const struct roce_event *event)
{
    struct session_point *point = context;
    struct roce_session *session = point->session;
    struct roce_occurrence occurrence = *event->occurrence;

    occurrence.point = (uint32_t)(point - session->points);
    if (!roce_session_is_divided(session))
        roce_session_publish(session, &occurrence);
    else if (session->echoes.held.count < HELD_EVENTS)
        roce_array_add(&session->echoes.held, &occurrence, sizeof occurrence);
}

static void on_evicted(void *context, const struct roce_event *event)
{
    struct session_point *point = context;
    const struct roce_counters counters = roce_connection_counters(event->evicted);

    roce_counters_add(&point->evicted, &counters);
    if (!roce_session_is_divided(point->session))
        pass_on(point->session, event);
}

static void on_packet(void *context, const struct roce_event *event)
{
    struct roce_session *session = context;
    const struct roce_packet_event *packet = &event->packet;

    if (session->point_count == 1)
        roce_recent_add(&session->recent, packet->frame, packet->verdict);
    else
        roce_array_add(&session->unsorted,
                       &(struct roce_recorded_frame){*packet->frame, *packet->verdict},
                       sizeof(struct roce_recorded_frame));
}

struct roce_engine *roce_session_new_engine(struct roce_session *session, size_t point)
{
    const uint32_t packets = session->options.recent_bytes ? ROCE_EVENT_BIT(ROCE_EVENT_PACKET) : 0;
    const uint32_t occurrences = ROCE_EVENT_BIT(ROCE_EVENT_OCCURRENCE);
    const uint32_t evictions = ROCE_EVENT_BIT(ROCE_EVENT_EVICTED);
    const struct roce_subscriber *other = &session->options.subscriber;
    const struct roce_subscriber subscribers[] = {
        {occurrences, on_occurrence, &session->points[point]},
        {evictions, on_evicted, &session->points[point]},
        {packets, on_packet, session},
        {other->kinds & ~(occurrences | evictions), other->on_event, other->context},
    };
    struct roce_engine_options options = session->options.engine;

    _Static_assert(ROCE_STREAM_POINTS <= UINT8_MAX + 1, "an engine's point is a byte");
    options.point = (uint8_t)point;
    struct roce_engine *engine = roce_engine_create(&options);

    /* A new engine has room for more subscribers than these. */
    for (size_t i = 0; engine && i < ROCE_COUNT(subscribers); i++)
        if (subscribers[i].kinds)
            roce_engine_subscribe(engine, &subscribers[i]);
    return engine;
}

static int by_number(const void *left, const void *right)
{
    return ROCE_ORDER(((const struct roce_recorded_frame *)left)->frame.number,
                      ((const struct roce_recorded_frame *)right)->frame.number);
}

static void record_in_order(struct roce_session *session)
{
    const struct roce_recorded_frame *frames = session->unsorted.items;

    roce_array_sort(&session->unsorted, sizeof *frames, by_number);
    for (size_t i = 0; i < session->unsorted.count; i++)
        roce_recent_add(&session->recent, &frames[i].frame, &frames[i].verdict);
    session->unsorted.count = 0;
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
    record_in_order(session);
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
