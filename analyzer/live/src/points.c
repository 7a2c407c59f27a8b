/* A session's engines, one for each point. */
#include "state.h"

static struct roce_engine *add_point(void *context, size_t point)
{
    struct roce_session *session = context;
    struct roce_engine *engine =
        point == session->point_count ? roce_session_new_engine(session, point) : NULL;

    if (!engine)
        return NULL;
    roce_engine_set_clock_faults(engine, &session->clock_faults);
    session->points[point].engine = engine;
    session->point_count++;
    return engine;
}

struct roce_pipeline_points roce_session_points(struct roce_session *session)
{
    return (struct roce_pipeline_points){session->router, add_point, session,
                                         .is_filtered = session->options.filter != NULL};
}

const struct roce_engine *roce_session_engine_of(const struct roce_session *session, roce_flow flow)
{
    for (size_t i = 1; i < session->point_count; i++)
        if (roce_engine_connection_number(session->points[i].engine, flow))
            return session->points[i].engine;
    return session->points[0].engine;
}

void roce_session_advance(struct roce_session *session)
{
    for (size_t i = 0; i < session->point_count; i++)
        roce_engine_advance(session->points[i].engine, session->now_ns);
}

void roce_session_set_faults(struct roce_session *session, const struct roce_clock_faults *faults)
{
    session->clock_faults = *faults;
    for (size_t i = 0; i < session->point_count; i++)
        roce_engine_set_clock_faults(session->points[i].engine, faults);
}

void roce_session_finish(struct roce_session *session)
{
    for (size_t i = 0; i < session->point_count; i++) {
        struct session_point *point = &session->points[i];

        point->stopped_ns =
            roce_finish_at_stop(point->engine, roce_pipeline_facts(session->pipeline, i).stopped_ns,
                                &session->clock_faults);
    }
}

void roce_session_drop_points(struct roce_session *session)
{
    for (size_t i = 0; i < session->point_count; i++) {
        struct session_point *point = &session->points[i];

        roce_engine_destroy(point->engine);
        *point = (struct session_point){.session = session};
    }
    session->point_count = 0;
    free(session->echoes.held.items);
    free(session->echoes.heard.items);
    session->echoes = (struct echoes){0};
}
