#include "view_points.h"

#include <stdlib.h>

static char *name_in_group(const char *path, const struct roce_stream_point *origin)
{
    char *file = roce_name_of_file(path);
    char *name = NULL;

    if (!file || origin->is_whole_file)
        return file;
    if (asprintf(&name, "%s-%s", file, origin->name) < 0)
        name = NULL;
    free(file);
    return name;
}

static char *name_of(const struct roce_session *session, const struct roce_stream_point *origin)
{
    const struct roce_session_options *options = &session->options;

    if (options->file_groups)
        return name_in_group(options->paths[origin->file], origin);
    if (session->point_count > 1 || !options->path_count)
        return strdup(origin->name);
    return roce_name_of_file(strcmp(options->paths[0], "-") == 0 ? "stdin" : options->paths[0]);
}

/* A live capture has run until now, however long its link has been quiet. */
static int64_t stop_of(const struct roce_session *session, size_t index)
{
    if (session->type == &roce_interface_source)
        return ROCE_MAX(session->now_ns, 0);
    return session->points[index].stopped_ns;
}

static bool take_point(struct view_points *points, const struct roce_session *session,
                       const struct roce_view *view, size_t index)
{
    const struct roce_stream_point origin = roce_router_point(session->router, index);
    const uint64_t given_speed = session->options.engine.link_speed;

    points->namings[index].name = name_of(session, &origin);
    if (session->options.file_groups)
        points->namings[index].path = session->options.paths[origin.file];
    points->described[index] = (struct roce_input_point){.formation = origin.formation};
    points->all[index] = (struct roce_point){
        .snapshot =
            index ? roce_snapshot_take(session->points[index].engine, ROCE_SNAPSHOT_COPY_TRAILS)
                  : view->snapshot,
        /* A mirror's frames arrive on another link than the one that they passed. */
        .speed = given_speed || origin.is_mirrored || roce_has_only_samples(view->snapshot)
                     ? given_speed
                     : roce_pipeline_facts(session->pipeline, index).speed,
        .stopped_ns = stop_of(session, index),
    };
    return points->namings[index].name && points->all[index].snapshot;
}

/* Nothing tells whether two points saw the same ones, so the most that any has seen counts. */
static void add_unconnected(struct roce_counters *most, const struct session_point *point,
                            const struct roce_snapshot *snapshot)
{
    const struct roce_counters *all = &snapshot->totals.counters;
    struct roce_counters connected = point->evicted;

    for (size_t i = 0; i < snapshot->connection_count; i++) {
        roce_counters_add(&connected, &snapshot->copies[i].ends[0].counters);
        roce_counters_add(&connected, &snapshot->copies[i].ends[1].counters);
    }
    /* CNPs that come without their connection are counted where that is. */
    if (!snapshot->totals.management_packets && all->cnp > connected.cnp)
        return;
#define KEEP_MOST(key)                                                                             \
    most->key = ROCE_MAX(most->key, all->key - ROCE_MIN(all->key, connected.key));
    ROCE_METRICS(KEEP_MOST)
#undef KEEP_MOST
}

/* Without groups, every file has every point. */
static void assign_files(struct view_points *points, const struct roce_session *session,
                         struct roce_inputs *inputs)
{
    const uint32_t *groups = session->options.file_groups;

    for (uint32_t point = 0; point < points->count; point++) {
        const size_t first_file = roce_router_point(session->router, point).file;

        for (size_t i = 0; i < inputs->file_count; i++) {
            struct roce_input_file *file = &inputs->files[i];

            if (groups && groups[i] != groups[first_file])
                continue;
            file->first_point = file->point_count ? file->first_point : point;
            file->point_count += file->first_point + file->point_count == point;
            points->described[point].file_count++;
        }
    }
}

bool roce_view_points_take(struct view_points *points, const struct roce_session *session,
                           struct roce_view *view)
{
    const size_t count = session->point_count;

    points->all = calloc(count, sizeof *points->all);
    points->described = calloc(count, sizeof *points->described);
    points->namings = calloc(count, sizeof *points->namings);
    if (!points->all || !points->described || !points->namings)
        return false;
    points->count = count;
    for (size_t i = 0; i < count; i++)
        if (!take_point(points, session, view, i))
            return false;
    for (size_t i = 0; view->status.is_divided && i < count; i++) {
        roce_echoes_remove(&session->points[i].past_echoes, points->all[i].snapshot);
        add_unconnected(&view->unconnected, &session->points[i], points->all[i].snapshot);
    }
    if (!roce_make_names_unique(points->namings, count))
        return false;
    for (size_t i = 0; i < count; i++)
        points->all[i].name = points->described[i].name = points->namings[i].name;
    assign_files(points, session, &view->inputs);
    view->inputs.point_count = count;
    view->inputs.points = points->described;
    return true;
}

void roce_view_points_free(struct view_points *points)
{
    for (size_t i = 0; i < points->count; i++) {
        free(points->namings[i].name);
        if (i > 0)
            roce_snapshot_free(points->all[i].snapshot);
    }
    free(points->all);
    free(points->described);
    free(points->namings);
}
