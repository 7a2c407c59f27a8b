/* Files as a session's source: at once, or at a multiple of the pace at which they were made. */
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <unistd.h>

#include "state.h"

#define PACKETS_IN_A_TURN 128
#define SHORTEST_WAIT_MS  10 /* frames that fall due meanwhile go in together */
#define LONGEST_WAIT_MS   100

struct replay {
    struct roce_session *session;
    struct roce_reader *reader;
    struct roce_batch *batch;
    pthread_t thread;
    bool started;
    int wake_fd;
    bool has_pipe;

    bool has_origin;
    int64_t origin_ns; /* the first frame's time */
    int64_t origin_steady_ns;
    int64_t advanced_ns;
    struct roce_packet packets[PACKETS_IN_A_TURN];
};

/* The reader's strings last until it is next read or closed, and a problem's until the close. */
static void note_files(struct replay *replay, bool at_end)
{
    for (size_t i = 0; i < roce_reader_source_count(replay->reader); i++) {
        const struct roce_source_info *source = roce_reader_source(replay->reader, i);
        replay->session->files[i] = (struct roce_input_file){
            .name = source->name,
            .format = source->format,
            .compression = source->compression,
            .problem = at_end && source->state > ROCE_SOURCE_COMPLETE ? source->problem : NULL,
        };
    }
}

static void note_batch(struct replay *replay)
{
    struct roce_session *session = replay->session;
    const struct roce_batch *batch = replay->batch;

    roce_session_lock(session);
    for (size_t i = 0; i < batch->changed_interface_count; i++) {
        const struct roce_interface *changed = &batch->changed_interfaces[i];
        session->interfaces[changed->index].interface = *changed;
        session->interfaces[changed->index].kernel_drops = changed->drops;
        session->interface_count = ROCE_MAX(session->interface_count, changed->index + 1U);
    }
    if (batch->changed_interface_count)
        roce_session_tell_interfaces(session);
    session->progress = batch->progress;
    roce_session_unlock(session);
}

/* Needs the lock. Read at once, a file gets the very analysis that a report gives it. */
static void move_clock(struct replay *replay, int64_t now_ns)
{
    struct roce_session *session = replay->session;
    const struct roce_session_options *options = &session->options;
    bool keeps_time = options->speed > 0 || replay->has_pipe || options->engine.idle_timeout_ns;

    session->now_ns = ROCE_MAX(session->now_ns, now_ns);
    if (keeps_time && session->now_ns - replay->advanced_ns >= TICK_NS) {
        replay->advanced_ns = session->now_ns;
        roce_engine_advance(session->engine, session->now_ns);
    }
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

static void wait_for(struct replay *replay, int64_t frame_ns, int64_t due_ns)
{
    struct roce_session *session = replay->session;
    roce_session_lock(session);
    move_clock(replay, due_ns);
    roce_session_unlock(session);

    double wait_ms = (double)(frame_ns - due_ns) / session->options.speed / ROCE_MILLISECOND;
    poll(&(struct pollfd){.fd = replay->wake_fd, .events = POLLIN}, 1,
         (int)ROCE_MIN(ROCE_MAX(wait_ms, SHORTEST_WAIT_MS), LONGEST_WAIT_MS));
}

/* Returns how many of the frames were due. */
static size_t play(struct replay *replay, const struct roce_frame *frames, size_t count)
{
    struct roce_session *session = replay->session;
    if (!replay->has_origin) {
        replay->has_origin = true;
        replay->origin_ns = replay->advanced_ns = frames->time_ns;
        replay->origin_steady_ns = roce_steady_time();
    }
    int64_t due_ns = due_time(replay);
    size_t due = 0;
    for (; due < ROCE_MIN(count, PACKETS_IN_A_TURN) && frames[due].time_ns <= due_ns; due++)
        roce_decode(&session->options.decode, &frames[due], &replay->packets[due]);
    if (due == 0) {
        wait_for(replay, frames->time_ns, due_ns);
        return 0;
    }
    roce_session_lock(session);
    roce_session_feed(session, replay->packets, due);
    move_clock(replay, frames[due - 1].time_ns);
    roce_session_unlock(session);
    return due;
}

static void *run(void *argument)
{
    struct replay *replay = argument;
    struct roce_session *session = replay->session;
    const struct roce_batch *batch = replay->batch;

    while (!session->stopping && roce_reader_read(replay->reader, replay->batch)) {
        note_batch(replay);
        for (size_t done = 0; done < batch->count && !session->stopping;)
            done += play(replay, batch->frames + done, batch->count - done);
    }
    if (session->stopping)
        return NULL;
    roce_session_lock(session);
    note_files(replay, true);
    if (session->progress.total)
        session->progress.done = session->progress.total;
    roce_session_conclude(session);
    roce_session_unlock(session);
    return NULL;
}

static bool is_pipe(const char *path)
{
    struct stat status;
    int result = strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, &status) : stat(path, &status);
    return result == 0 && !S_ISREG(status.st_mode);
}

static bool open_files(struct roce_session *session, struct roce_capture_error *error)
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
    for (size_t i = 0; i < options->path_count; i++)
        replay->has_pipe |= is_pipe(options->paths[i]);
    replay->reader = roce_reader_open(options->paths, options->path_count, options->filter, error);
    if (replay->reader)
        note_files(replay, false);
    return replay->reader != NULL;
}

static bool start_files(struct roce_session *session, struct roce_capture_error *error)
{
    struct replay *replay = session->source;
    replay->started = roce_session_spawn(&replay->thread, run, replay, error);
    return replay->started;
}

static void stop_files(struct roce_session *session)
{
    struct replay *replay = session->source;
    if (!replay->started)
        return;
    eventfd_write(replay->wake_fd, 1);
    roce_reader_abandon_pipes(replay->reader);
    pthread_join(replay->thread, NULL);

    roce_session_lock(session);
    session->cut_short = session->state != ROCE_SESSION_ENDED;
    roce_session_unlock(session);
}

static void close_files(struct roce_session *session)
{
    struct replay *replay = session->source;
    if (replay->batch)
        roce_batch_free(replay->batch);
    if (replay->reader)
        roce_reader_close(replay->reader);
    if (replay->wake_fd >= 0)
        close(replay->wake_fd);
    free(replay);
}

const struct source_type roce_file_source = {open_files, start_files, stop_files, close_files};
