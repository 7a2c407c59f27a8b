#include "view_points.h"

#include <stdlib.h>

static char *name_of(const struct roce_session *session, const struct roce_stream_point *origin)
{
    const struct roce_session_options *options = &session->options;

    if (session->point_count > 1 || !options->path_count)
        return strdup(origin->name);
    return roce_name_of_file(strcmp(options->paths[0], "-") == 0 ? "stdin" : options->paths[0]);
}

/* A live capture has run until now, however long its link has been quiet. */
static int64_t stop_of(const struct roce_session *session, size_t index)
{
    if (session->type == &roce_interface_source)
        return ROCE_MAX(session->now_ns, 0);
    return session->point_count > 1 ? session->points[index].stopped_ns : session->stopped_ns;
}

static bool take_point(struct view_points *points, const struct roce_session *session,
                       const struct roce_view *view, size_t index)
{
    const struct roce_stream_point origin = roce_router_point(session->router, index);
    const uint64_t given_speed = session->options.engine.link_speed;

    points->namings[index].name = name_of(session, &origin);
    points->described[index] =
        (struct roce_input_point){NULL, origin.formation, view->inputs.file_count};
    points->all[index] = (struct roce_point){
        .snapshot = points->count > 1 ? roce_snapshot_take(session->points[index].engine,
                                                           ROCE_SNAPSHOT_COPY_TRAILS)
                                      : view->snapshot,
        /* A mirror's frames arrive on another link than the one that they passed. */
        .speed = given_speed || origin.is_mirrored
                     ? given_speed
                     : roce_pipeline_facts(session->pipeline, index).speed,
        .stopped_ns = stop_of(session, index),
    };
    return points->namings[index].name && points->all[index].snapshot;
}

bool roce_view_points_take(struct view_points *points, const struct roce_session *session,
                           struct roce_view *view)
{
    const size_t count = ROCE_MAX(session->point_count, 1);

    points->all = calloc(count, sizeof *points->all);
    points->described = calloc(count, sizeof *points->described);
    points->namings = calloc(count, sizeof *points->namings);
    if (!points->all || !points->described || !points->namings)
        return false;
    points->count = count;
    for (size_t i = 0; i < count; i++)
        if (!take_point(points, session, view, i))
            return false;
    if (!roce_make_names_unique(points->namings, count))
        return false;
    for (size_t i = 0; i < count; i++)
        points->all[i].name = points->described[i].name = points->namings[i].name;
    for (size_t i = 0; i < view->inputs.file_count; i++)
        view->inputs.files[i].point_count = (uint32_t)count;
    view->inputs.point_count = count;
    view->inputs.points = points->described;
    return true;
}

void roce_view_points_free(struct view_points *points)
{
    for (size_t i = 0; i < points->count; i++) {
        free(points->namings[i].name);
        if (points->count > 1)
            roce_snapshot_free(points->all[i].snapshot);
    }
    free(points->all);
    free(points->described);
    free(points->namings);
}
