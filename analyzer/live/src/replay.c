/* Files as a session's source: at once, or at a multiple of the pace at which they were made. */
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "clock/timekeeper.h"
#include "state.h"

#define SHORTEST_WAIT_MS 10 /* frames that fall due meanwhile go in together */
#define LONGEST_WAIT_MS  100

struct replay {
    struct roce_session *session;
    struct roce_reader *reader;
    struct roce_timekeeper *timekeeper;
    struct roce_batch *batch; /* which goes to the pipeline in parts, as its frames fall due */
    size_t played;            /* of its frames */
    int wake_fd;
    bool was_read_through;

    /* On the capture's clock, but for the one that says otherwise. */
    bool has_origin;
    int64_t origin_ns; /* the first frame's time */
    int64_t origin_steady_ns;
    int64_t now_ns;
    int64_t advanced_ns;
};

/* Read at once, a file gets the very analysis that a report gives it. */
static bool keeps_time(const struct replay *replay)
{
    const struct roce_session_options *options = &replay->session->options;
    bool has_pipe = replay->batch->progress.total == 0;

    return options->speed > 0 || has_pipe || options->engine.idle_timeout_ns;
}

static bool is_tick_due(const struct replay *replay, int64_t now_ns)
{
    return now_ns - replay->advanced_ns >= TICK_NS && keeps_time(replay);
}

static void tick(struct replay *replay)
{
    struct roce_session *session = replay->session;

    replay->advanced_ns = replay->now_ns;
    roce_session_lock(session);
    session->now_ns = replay->now_ns;
    roce_session_advance(session);
    roce_session_unlock(session);
}

/* The time in the capture that the replay should have reached. */
static int64_t due_time(const struct replay *replay)
{
    double speed = replay->session->options.speed;
    double passed = (double)(roce_steady_time() - replay->origin_steady_ns) * speed;
    if (speed <= 0 || passed >= (double)(ROCE_TIME_MAX - replay->origin_ns))
        return ROCE_TIME_MAX;
    return replay->origin_ns + (int64_t)passed;
}

static void wait_for(struct replay *replay, int64_t frame_ns)
{
    double wait_ms =
        (double)(frame_ns - due_time(replay)) / replay->session->options.speed / ROCE_MILLISECOND;

    poll(&(struct pollfd){.fd = replay->wake_fd, .events = POLLIN}, 1,
         (int)ROCE_MIN(ROCE_MAX(wait_ms, SHORTEST_WAIT_MS), LONGEST_WAIT_MS));
}

/* Moves the clock over the frames that are due, as far as the next tick, and returns how many. */
static size_t play(struct replay *replay, const struct roce_frame *frames, size_t count)
{
    if (!replay->has_origin) {
        replay->has_origin = true;
        replay->origin_ns = replay->advanced_ns = replay->now_ns = frames->time_ns;
        replay->origin_steady_ns = roce_steady_time();
    }
    if (frames->time_ns > due_time(replay))
        wait_for(replay, frames->time_ns);

    const int64_t due_ns = due_time(replay);
    size_t due = 0;

    for (; due < count && frames[due].time_ns <= due_ns && !is_tick_due(replay, replay->now_ns);
         due++)
        replay->now_ns = ROCE_MAX(replay->now_ns, frames[due].time_ns);
    if (due == 0)
        replay->now_ns = ROCE_MAX(replay->now_ns, due_ns);
    return due;
}

static void set_faults(void *context, const struct roce_clock_faults *faults)
{
    struct roce_session *session = context;

    roce_session_lock(session);
    roce_session_set_faults(session, faults);
    roce_session_unlock(session);
}

/* At the files' end: whether they are being read again, in a better order. */
static bool start_over(struct replay *replay)
{
    struct roce_session *session = replay->session;

    roce_session_lock(session);
    if (session->point_count > 1)
        roce_timekeeper_allow_offsets(replay->timekeeper);
    roce_router_rewind(session->router);
    roce_session_unlock(session);
    set_faults(session, roce_timekeeper_conclude(replay->timekeeper));
    if (!session->options.may_start_over || keeps_time(replay) || session->stopping)
        return false;

    struct roce_view *view = roce_session_view(session, ROCE_VIEW_SUMMARY);
    bool again = view && roce_timekeeper_plan(replay->timekeeper, view->snapshot) &&
                 roce_timekeeper_rewind(replay->timekeeper) && roce_session_reset(session);

    roce_view_free(view);
    replay->has_origin &= !again;
    return again;
}

static bool read_batch(struct replay *replay)
{
    struct roce_pipeline_source source = roce_timekeeper_source(replay->timekeeper);

    if (!source.take(source.context, replay->batch))
        return start_over(replay) && read_batch(replay);
    if (source.complete)
        source.complete(source.context, replay->batch);
    return true;
}

static bool take(void *context, struct roce_batch *part)
{
    struct replay *replay = context;
    const struct roce_batch *batch = replay->batch;

    if (is_tick_due(replay, replay->now_ns))
        tick(replay);
    if (replay->played == batch->count && !replay->session->stopping) {
        replay->played = 0;
        if (!read_batch(replay)) {
            replay->was_read_through = !replay->session->stopping;
            return false;
        }
    }
    if (replay->session->stopping)
        return false;

    size_t left = batch->count - replay->played;
    size_t due = left ? play(replay, batch->frames + replay->played, left) : 0;

    roce_batch_slice(part, batch, replay->played, due);
    part->settled_ns = replay->now_ns;
    replay->played += due;
    return true;
}

/* The reader's strings last until it is next read or closed, and a problem's until the close. */
static void describe_files(struct roce_session *session)
{
    const struct replay *replay = session->source;

    roce_session_lock(session);
    for (size_t i = 0; i < roce_reader_source_count(replay->reader); i++) {
        const struct roce_source_info *source = roce_reader_source(replay->reader, i);

        session->files[i] = roce_describe_source(source);
        session->files[i].problem = replay->was_read_through ? source->problem : NULL;
    }
    if (replay->was_read_through && session->progress.total)
        session->progress.done = session->progress.total;
    session->cut_short = session->stopping && !replay->was_read_through;
    roce_session_unlock(session);
}

static bool open_files(struct roce_session *session, struct roce_pipeline_source *source,
                       struct roce_capture_error *error)
{
    const struct roce_session_options *options = &session->options;
    struct replay *replay = session->source = calloc(1, sizeof *replay);
    if (!replay)
        return roce_session_refuse(error, ENOMEM);

    replay->session = session;
    replay->wake_fd = eventfd(0, EFD_CLOEXEC);
    replay->batch = roce_batch_new();
    if (replay->wake_fd < 0 || !replay->batch)
        return roce_session_refuse(error, errno);
    replay->reader = roce_reader_open(options->paths, options->path_count, options->filter, error);
    *source = (struct roce_pipeline_source){replay, .take = take, .is_paced = options->speed > 0};
    if (!replay->reader)
        return false;
    replay->timekeeper = roce_timekeeper_new(&(struct roce_timekeeper_options){
        .reader = replay->reader,
        .paths = options->paths,
        .filter = options->filter,
        .decode = options->decode,
        .is_prompt = true,
        .on_faults = set_faults,
        .context = session,
    });
    return replay->timekeeper || roce_session_refuse(error, ENOMEM);
}

static void stop_files(struct roce_session *session)
{
    struct replay *replay = session->source;

    eventfd_write(replay->wake_fd, 1);
    roce_reader_abandon_pipes(replay->reader);
}

static void close_files(struct roce_session *session)
{
    struct replay *replay = session->source;

    roce_batch_free(replay->batch);
    roce_timekeeper_free(replay->timekeeper);
    roce_reader_close(replay->reader);
    if (replay->wake_fd >= 0)
        close(replay->wake_fd);
    free(replay);
}

const struct source_type roce_file_source = {open_files, describe_files, stop_files, close_files};
