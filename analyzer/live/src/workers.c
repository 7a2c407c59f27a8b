/*
 * Interfaces as a session's source. Each worker reads and decodes its share of every interface
 * without the lock, then takes the lock and merges whatever any lane has ready.
 */
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "lanes.h"

/* While packets wait in any lane, quiet lanes must keep showing that they have nothing earlier. */
#define NAP_MS 5

/* A host that cannot keep up would never read as far as the moment of the stop. */
#define LONGEST_DRAIN_NS (5 * ROCE_SECOND)

/* Advancing the engine visits every connection. On an idle link it gets this small a share of the
 * time. */
#define IDLE_REST 400

enum rest {
    AWAKE,
    NAPPING,
    SLEEPING, /* until a frame or the next tick */
};

struct worker {
    struct crew *crew;
    pthread_t thread;
    int wake_fd;
    struct lane *lanes[ROCE_LIVE_MAX_INTERFACES];
    size_t lane_count;
    int64_t tick_due_ns;
    int64_t drain_due_ns; /* 0 until the session stops */

    /* Under the session's lock. */
    enum rest rest;
    bool lacks_room;
};

struct crew {
    struct roce_session *session;
    struct lanes lanes;
    struct worker workers[ROCE_LIVE_MAX_SHARES];
    size_t count;
    size_t started;
    uint64_t advanced_packets; /* the session's count at the last advance */
    int64_t rested_ns;         /* when the next is due even without a packet */
};

static bool read_lane(struct lane *lane, const struct roce_decode_options *options)
{
    struct decoded_batch *batch = &lane->batches[lane->read % LANE_BATCHES];
    if (lane->has_stopped || lane->read == lane->room || !roce_tap_read(lane->tap, &batch->raw))
        return false;
    for (size_t i = 0; i < batch->raw.count; i++)
        roce_decode(options, &batch->raw.frames[i], &batch->packets[i]);
    lane->read++;
    return true;
}

/* Returns whether all of the worker's lanes have read what was captured before the stop. */
static bool drain(struct worker *worker)
{
    if (!worker->drain_due_ns) {
        worker->drain_due_ns = roce_steady_time() + LONGEST_DRAIN_NS;
        for (size_t i = 0; i < worker->lane_count; i++)
            worker->lanes[i]->stop_ns = roce_tap_now(worker->lanes[i]->tap);
    }
    bool overdue = roce_steady_time() > worker->drain_due_ns;
    bool drained = true;
    for (size_t i = 0; i < worker->lane_count; i++) {
        struct lane *lane = worker->lanes[i];
        lane->has_stopped |= overdue || roce_tap_settled(lane->tap) >= lane->stop_ns;
        drained &= lane->has_stopped;
    }
    return drained;
}

static void publish(struct lane *lane)
{
    lane->filled = lane->read;
    lane->now_ns = roce_tap_now(lane->tap);
    lane->settled_ns = lane->has_stopped ? INT64_MAX : roce_tap_settled(lane->tap);
}

/* An interface is as bad as the worst of its shares, and has dropped what all of them have. */
static void add_share(struct roce_live_interface *sum, const struct roce_live_interface *share)
{
    sum->kernel_drops += share->kernel_drops;
    sum->interface_drops += share->interface_drops;
    sum->interface.drops += share->interface.drops;
    if (share->state > sum->state) {
        sum->state = share->state;
        memcpy(sum->problem, share->problem, sizeof sum->problem);
    }
}

/* An interface's lanes follow each other, starting with the first worker's. */
static void sum_up_interfaces(struct crew *crew)
{
    struct roce_session *session = crew->session;
    for (size_t i = 0; i < crew->lanes.count;) {
        struct roce_live_interface sum = crew->lanes.all[i++]->status;
        for (; i < crew->lanes.count && crew->lanes.all[i]->worker > 0; i++)
            add_share(&sum, &crew->lanes.all[i]->status);

        struct roce_live_interface *known = &session->interfaces[sum.interface.index];
        if (sum.state != known->state)
            eventfd_write(session->news_fd, 1);
        sum.packets = known->packets;
        *known = sum;
    }
    roce_session_tell_interfaces(session);
}

static void advance(struct crew *crew, int64_t settled_ns)
{
    int64_t began_ns = roce_steady_time();
    if (crew->session->packets == crew->advanced_packets && began_ns < crew->rested_ns)
        return;
    roce_engine_advance(crew->session->engine, settled_ns);
    crew->advanced_packets = crew->session->packets;
    crew->rested_ns = began_ns + (roce_steady_time() - began_ns) * IDLE_REST;
}

static void tick(struct worker *worker)
{
    struct crew *crew = worker->crew;
    for (size_t i = 0; i < worker->lane_count; i++)
        worker->lanes[i]->status = *roce_tap_interface(worker->lanes[i]->tap);
    sum_up_interfaces(crew);

    int64_t settled_ns = roce_lanes_settled(&crew->lanes);
    if (worker == crew->workers && settled_ns > 0 && !worker->drain_due_ns)
        advance(crew, settled_ns);
}

static bool packets_wait(const struct crew *crew)
{
    for (size_t i = 0; i < crew->lanes.count; i++)
        if (!lane_is_empty(crew->lanes.all[i]))
            return true;
    return false;
}

static bool has_full_lane(const struct worker *worker)
{
    for (size_t i = 0; i < worker->lane_count; i++)
        if (worker->lanes[i]->filled - worker->lanes[i]->emptied == LANE_BATCHES)
            return true;
    return false;
}

static void wake_those_needed(struct crew *crew, bool waiting)
{
    for (struct worker *worker = crew->workers; worker < crew->workers + crew->count; worker++) {
        bool has_room_again = worker->lacks_room && !has_full_lane(worker);
        if ((worker->rest == SLEEPING && waiting) || (worker->rest == NAPPING && has_room_again)) {
            worker->rest = AWAKE;
            eventfd_write(worker->wake_fd, 1);
        }
    }
}

/* The worker's turn with the lock. Returns how it is to rest afterwards. */
static enum rest take_turn(struct worker *worker, bool has_read, bool ticks)
{
    struct crew *crew = worker->crew;
    struct roce_session *session = crew->session;
    bool busy = has_read;

    roce_session_lock(session);
    worker->rest = AWAKE;
    for (size_t i = 0; i < worker->lane_count; i++)
        publish(worker->lanes[i]);
    roce_lanes_merge(&crew->lanes, session);
    if (ticks)
        tick(worker);

    int64_t settled_ns = roce_lanes_settled(&crew->lanes);
    if (settled_ns > 0 && settled_ns < INT64_MAX)
        session->now_ns = settled_ns;
    for (size_t i = 0; i < worker->lane_count; i++) {
        struct lane *lane = worker->lanes[i];
        busy |= lane->room != lane->emptied + LANE_BATCHES && lane->read == lane->room;
        lane->room = lane->emptied + LANE_BATCHES;
    }
    bool waiting = packets_wait(crew);
    wake_those_needed(crew, waiting);
    enum rest rest = busy ? AWAKE : waiting || worker->drain_due_ns ? NAPPING : SLEEPING;
    worker->rest = rest;
    worker->lacks_room = has_full_lane(worker);
    roce_session_unlock(session);
    return rest;
}

static void wait_for_work(struct worker *worker, enum rest rest)
{
    struct pollfd waits[1 + ROCE_LIVE_MAX_INTERFACES] = {{worker->wake_fd, POLLIN, 0}};
    for (size_t i = 0; i < worker->lane_count; i++) {
        const struct lane *lane = worker->lanes[i];
        bool can_read = !lane->has_stopped && lane->read < lane->room;
        waits[1 + i] = (struct pollfd){can_read ? roce_tap_descriptor(lane->tap) : -1, POLLIN, 0};
    }
    poll(waits, 1 + worker->lane_count,
         rest == NAPPING ? NAP_MS : roce_milliseconds_until(worker->tick_due_ns));
    eventfd_t wakes;
    if (waits[0].revents)
        eventfd_read(worker->wake_fd, &wakes);
}

static void *work(void *argument)
{
    struct worker *worker = argument;
    struct roce_session *session = worker->crew->session;

    for (bool drained = false; !drained;) {
        bool has_read = false;
        for (size_t i = 0; i < worker->lane_count; i++)
            has_read |= read_lane(worker->lanes[i], &session->options.decode);
        drained = session->stopping && drain(worker);

        int64_t steady_ns = roce_steady_time();
        bool ticks = drained || steady_ns >= worker->tick_due_ns;
        if (ticks) {
            worker->tick_due_ns = steady_ns - steady_ns % TICK_NS + TICK_NS;
            for (size_t i = 0; i < worker->lane_count; i++)
                roce_tap_check(worker->lanes[i]->tap);
        }
        enum rest rest = take_turn(worker, has_read, ticks);
        if (rest != AWAKE && !drained)
            wait_for_work(worker, rest);
    }
    return NULL;
}

/* Takes the tap, even if it fails. */
static bool add_lane(struct crew *crew, size_t share, struct roce_tap *tap)
{
    struct lane *lane = calloc(1, sizeof *lane);
    if (!lane) {
        roce_tap_close(tap);
        return false;
    }
    lane->tap = tap;
    lane->worker = share;
    lane->room = LANE_BATCHES;
    lane->status = *roce_tap_interface(tap);
    crew->lanes.all[crew->lanes.count++] = lane;
    crew->workers[share].lanes[crew->workers[share].lane_count++] = lane;
    return true;
}

static bool open_interface(struct crew *crew, size_t index, struct roce_capture_error *error)
{
    const struct roce_session_options *options = &crew->session->options;
    size_t threads = ROCE_MIN(ROCE_MAX(options->threads, 1), ROCE_LIVE_MAX_SHARES);
    struct roce_tap *taps[ROCE_LIVE_MAX_SHARES];
    size_t count = roce_tap_open(taps, threads, &options->live, index, options->filter, error);
    bool equipped = true;

    for (size_t share = 0; share < count; share++)
        equipped &= add_lane(crew, share, taps[share]);
    for (; crew->count < count; crew->count++) {
        struct worker *worker = &crew->workers[crew->count];
        worker->crew = crew;
        worker->wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
        equipped &= worker->wake_fd >= 0;
    }
    return count > 0 && (equipped || roce_session_refuse(error, errno));
}

static bool open_interfaces(struct roce_session *session, struct roce_capture_error *error)
{
    struct crew *crew = session->source = calloc(1, sizeof *crew);
    if (!crew)
        return roce_session_refuse(error, ENOMEM);
    crew->session = session;
    for (size_t i = 0; i < session->options.live.name_count; i++)
        if (!open_interface(crew, i, error))
            return false;
    session->interface_count = session->options.live.name_count;
    sum_up_interfaces(crew);
    return true;
}

static bool start_workers(struct roce_session *session, struct roce_capture_error *error)
{
    struct crew *crew = session->source;
    for (; crew->started < crew->count; crew->started++) {
        struct worker *worker = &crew->workers[crew->started];
        if (!roce_session_spawn(&worker->thread, work, worker, error))
            return false;
    }
    return true;
}

static void stop_workers(struct roce_session *session)
{
    struct crew *crew = session->source;
    for (size_t i = 0; i < crew->started; i++)
        eventfd_write(crew->workers[i].wake_fd, 1);
    for (size_t i = 0; i < crew->started; i++)
        pthread_join(crew->workers[i].thread, NULL);
}

static void close_interfaces(struct roce_session *session)
{
    struct crew *crew = session->source;
    for (size_t i = 0; i < crew->lanes.count; i++) {
        roce_tap_close(crew->lanes.all[i]->tap);
        free(crew->lanes.all[i]);
    }
    for (size_t i = 0; i < crew->count; i++)
        if (crew->workers[i].wake_fd >= 0)
            close(crew->workers[i].wake_fd);
    free(crew);
}

const struct source_type roce_interface_source = {open_interfaces, start_workers, stop_workers,
                                                  close_interfaces};
