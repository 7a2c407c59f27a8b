/* Copies of a session's results. */
#include <stdlib.h>
#include <sys/eventfd.h>

#include "view_points.h"

/* A view with what its inputs point to. */
struct view {
    struct roce_view public;
    struct view_points points;
    struct roce_array held; /* the occurrences that its snapshots have, and that are not told */
    char *filter;
    struct roce_input_interface interfaces[ROCE_LIVE_MAX_INTERFACES];
    struct roce_input_file files[];
};

static void describe(const struct roce_session *session, struct roce_session_status *status)
{
    *status = (struct roce_session_status){
        .state = session->state,
        .is_live = session->type == &roce_interface_source,
        .is_divided = roce_session_is_divided(session),
        .resets = session->resets,
        .now_ns = session->now_ns,
        .packets = session->packets,
        .progress = session->progress,
        .interface_count = ROCE_MIN(session->interface_count, ROCE_LIVE_MAX_INTERFACES),
        .out_of_memory =
            session->unsorted.out_of_memory || roce_pipeline_lost_frames(session->pipeline),
    };
    for (size_t i = 0; i < session->point_count; i++)
        status->out_of_memory |= roce_engine_out_of_memory(session->points[i].engine);
    for (size_t i = 0; i < status->interface_count; i++)
        status->interfaces[i] = roce_session_interface(session, i);
    for (size_t i = 0; i < session->interface_count; i++)
        status->drops += session->interfaces[i].interface.drops - session->drop_bases[i].drops;
    for (size_t i = 0; i < session->options.path_count && !status->problem[0]; i++)
        if (session->files[i].problem)
            snprintf(status->problem, sizeof status->problem, "%s", session->files[i].problem);
}

void roce_session_status(struct roce_session *session, struct roce_session_status *status)
{
    eventfd_t news;
    eventfd_read(session->news_fd, &news);
    roce_session_lock(session);
    describe(session, status);
    roce_session_unlock(session);
}

static char *copy_text(const char *text, bool *failed)
{
    char *copy = text ? strdup(text) : NULL;
    *failed |= text && !copy;
    return copy;
}

static bool describe_inputs(const struct roce_session *session, struct view *view)
{
    const struct roce_session_options *options = &session->options;
    const struct roce_session_status *status = &view->public.status;
    bool failed = false;

    view->filter = copy_text(options->filter, &failed);
    view->public.inputs = (struct roce_inputs){
        .file_count = options->path_count,
        .files = view->files,
        .interface_count = status->interface_count,
        .interfaces = view->interfaces,
        .filter = view->filter,
        .link_speed = options->engine.link_speed,
        .ignored = options->engine.ignored,
        .strict = options->engine.strict,
        .icrc_skipped = options->decode.skip_crc,
        .interrupted = session->cut_short,
        .out_of_memory = status->out_of_memory,
    };
    for (size_t i = 0; i < options->path_count; i++) {
        view->files[i] = session->files[i];
        view->files[i].name = copy_text(session->files[i].name, &failed);
        view->files[i].problem = copy_text(session->files[i].problem, &failed);
    }
    for (size_t i = 0; i < status->interface_count; i++)
        view->interfaces[i] = roce_describe_interface(&status->interfaces[i].interface);
    return !failed;
}

/* Tells the occurrences that are no echoes. False if memory is short. */
static bool release_held(struct roce_session *session, struct view *view)
{
    struct roce_occurrence *held = view->held.items;
    struct ruling ruling = {0};
    const bool is_made = roce_ruling_make(&ruling, view->public.fabric);

    roce_session_lock(session);
    if (is_made && session->resets == view->public.status.resets) {
        for (size_t i = 0; i < view->held.count; i++)
            if (roce_ruling_upholds(&ruling, &held[i]))
                roce_session_publish(session, &held[i]);
        memcpy(view->public.ended, session->ended, sizeof session->ended);
        free(session->echoes.heard.items);
        session->echoes.heard = ruling.echoes;
        ruling.echoes = (struct roce_array){0};
    }
    roce_session_unlock(session);
    roce_ruling_free(&ruling);
    return is_made;
}

static void take_held(struct roce_session *session, struct view *view)
{
    struct claim *heard = session->echoes.heard.items;

    view->held = session->echoes.held;
    session->echoes.held = (struct roce_array){0};
    for (size_t i = 0; i < session->echoes.heard.count; i++) {
        struct session_point *point = &session->points[heard[i].point];

        if (roce_engine_connection_number(point->engine, heard[i].flow))
            continue;
        point->past_echoes.counts[heard[i].kind] += heard[i].count;
        heard[i].count = 0;
    }
}

struct roce_view *roce_session_view(struct roce_session *session, enum roce_view_depth depth)
{
    struct view *view = calloc(1, sizeof *view + session->options.path_count * sizeof *view->files);
    if (!view)
        return NULL;

    struct roce_view *result = &view->public;
    bool is_summary = depth == ROCE_VIEW_SUMMARY;
    const struct roce_engine *engine = roce_session_lock(session);
    describe(session, &result->status);
    bool described = describe_inputs(session, view);
    memcpy(result->ended, session->ended, sizeof result->ended);
    if (!is_summary)
        take_held(session, view);
    result->snapshot =
        roce_snapshot_take(engine, is_summary ? ROCE_SNAPSHOT_BORROW : ROCE_SNAPSHOT_COPY_TRAILS);
    described = described && result->snapshot &&
                (is_summary || roce_view_points_take(&view->points, session, result));
    roce_session_unlock(session);

    if (described && !is_summary)
        result->fabric = roce_fabric_new(view->points.all, view->points.count);
    if (result->fabric && result->status.is_divided)
        described = release_held(session, view);
    if (!described || (!is_summary && !result->fabric)) {
        roce_view_free(result);
        return NULL;
    }
    /* Only the connections of a borrowed snapshot lead back to the engine. */
    if (is_summary)
        result->snapshot->connection_count = 0;
    return result;
}

void roce_view_free(struct roce_view *view)
{
    if (!view)
        return;
    for (size_t i = 0; i < view->inputs.file_count; i++) {
        free((char *)view->inputs.files[i].name);
        free((char *)view->inputs.files[i].problem);
    }
    free(((struct view *)view)->filter);
    free(((struct view *)view)->held.items);
    roce_fabric_free(view->fabric);
    roce_view_points_free(&((struct view *)view)->points);
    roce_snapshot_free(view->snapshot);
    free(view);
}

size_t roce_session_events(struct roce_session *session, uint64_t *cursor,
                           struct roce_occurrence *events, size_t limit)
{
    size_t count = 0;
    roce_session_lock(session);
    *cursor = ROCE_MAX(*cursor, session->first_event);
    if (session->event_count - *cursor > ROCE_SESSION_EVENTS)
        *cursor = session->event_count - ROCE_SESSION_EVENTS;
    while (count < limit && *cursor < session->event_count)
        events[count++] = session->events[(*cursor)++ % ROCE_SESSION_EVENTS];
    roce_session_unlock(session);
    return count;
}
