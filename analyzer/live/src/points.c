/* The engines that a session has for its points, beside the one that gets every frame. */
#include "state.h"

static struct roce_engine *new_engine(void *context, size_t point)
{
    struct roce_session *session = context;
    struct roce_engine *engine =
        point == session->point_count ? roce_engine_create(&session->options.engine) : NULL;

    if (!engine)
        return NULL;
    roce_engine_set_clock_faults(engine, &session->clock_faults);
    session->points[session->point_count++] = (struct session_point){.engine = engine};
    return engine;
}

struct roce_pipeline_points roce_session_points(struct roce_session *session)
{
    return (struct roce_pipeline_points){session->router, new_engine, session,
                                         .is_filtered = session->options.filter != NULL,
                                         .keeps_whole = true};
}

void roce_session_advance(struct roce_session *session)
{
    roce_engine_advance(session->engine, session->now_ns);
    for (size_t i = 0; i < session->point_count; i++)
        roce_engine_advance(session->points[i].engine, session->now_ns);
}

void roce_session_set_faults(struct roce_session *session, const struct roce_clock_faults *faults)
{
    session->clock_faults = *faults;
    roce_engine_set_clock_faults(session->engine, faults);
    for (size_t i = 0; i < session->point_count; i++)
        roce_engine_set_clock_faults(session->points[i].engine, faults);
}

static int64_t finish(struct roce_session *session, struct roce_engine *engine, size_t point)
{
    return roce_finish_at_stop(engine, roce_pipeline_facts(session->pipeline, point).stopped_ns,
                               &session->clock_faults);
}

void roce_session_finish(struct roce_session *session)
{
    session->stopped_ns = finish(session, session->engine, 0);
    for (size_t i = 0; i < session->point_count; i++)
        session->points[i].stopped_ns = finish(session, session->points[i].engine, i);
}

void roce_session_drop_points(struct roce_session *session)
{
    while (session->point_count)
        roce_engine_destroy(session->points[--session->point_count].engine);
}
