/* The taps of all interfaces as one source. Any thread reads a tap into its backlog. */
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/macros.h"
#include "base/time.h"
#include "tap.h"

#define MOST_TAPS ((size_t)ROCE_LIVE_MAX_INTERFACES * ROCE_LIVE_MAX_SHARES)

/* While frames wait in any backlog, quiet taps must keep showing that they have nothing earlier. */
#define NAP_MS 5

/* A host that cannot keep up would never read as far as the moment of the stop. */
#define LONGEST_DRAIN_NS (5 * ROCE_SECOND)

/* Enough for a full backlog and the batches under way. */
#define KEPT_CHUNKS ((size_t)2 * ROCE_BACKLOG_RUNS)

/* A tap, with the buffers that it reads into. */
struct intake {
    struct roce_tap *tap;
    struct roce_chunk *chunks[KEPT_CHUNKS];
    int64_t stop_ns; /* how far to read once the capture stops */
    bool has_stopped;
    bool is_claimed; /* by a thread that preloads; under the backlogs' lock */
};

struct roce_live {
    /* Threads that preload share this. Whoever has it alone may use all taps and backlogs. */
    pthread_rwlock_t taps_lock;
    pthread_mutex_t backlogs_lock;
    struct roce_backlogs backlogs; /* one for each intake */
    struct intake intakes[MOST_TAPS];

    int wake_fd;
    atomic_bool stopping;
    int64_t drain_due_ns; /* 0 until the stop is noticed */
};

/* The first that is free, since that is the likeliest to be in the cache. With a hold, or NULL. */
static struct roce_chunk *free_chunk(struct intake *intake)
{
    for (struct roce_chunk **chunk = intake->chunks; chunk < intake->chunks + KEPT_CHUNKS;
         chunk++) {
        if (!*chunk)
            *chunk = roce_chunk_allocate(ROCE_TAP_CHUNK_BYTES);
        if (*chunk && !roce_chunk_is_shared(*chunk))
            return roce_chunk_hold(*chunk);
    }
    return roce_chunk_allocate(ROCE_TAP_CHUNK_BYTES);
}

/* Without memory, frames stay with the kernel, which counts those that it has to drop. */
static void read_run(struct intake *intake, struct roce_run *run)
{
    run->chunk = free_chunk(intake);
    run->held_by = 0;
    if (run->chunk)
        roce_tap_read(intake->tap, run);
    if (run->chunk && run->count == 0) {
        roce_chunk_drop(run->chunk);
        run->chunk = NULL;
    }
}

static void publish(const struct intake *intake, struct roce_backlog *backlog,
                    const struct roce_run *run)
{
    backlog->filled += run && run->chunk;
    backlog->now_ns = roce_tap_now(intake->tap);
    backlog->settled_ns = intake->has_stopped ? INT64_MAX : intake->tap->settled_ns;
}

static struct roce_run *room_for(struct roce_live *live, size_t index)
{
    return live->intakes[index].has_stopped ? NULL : roce_backlog_room(&live->backlogs.all[index]);
}

/* The tap that has been read least far holds the merge up. Returns MOST_TAPS if none is free. */
static size_t claim_laggard(struct roce_live *live, struct roce_run **run)
{
    const struct roce_backlog *backlogs = live->backlogs.all;
    size_t laggard = MOST_TAPS;

    pthread_mutex_lock(&live->backlogs_lock);
    for (size_t i = 0; i < live->backlogs.count; i++)
        if (!live->intakes[i].is_claimed && room_for(live, i) &&
            (laggard == MOST_TAPS || backlogs[i].settled_ns < backlogs[laggard].settled_ns))
            laggard = i;
    if (laggard < MOST_TAPS) {
        live->intakes[laggard].is_claimed = true;
        *run = room_for(live, laggard);
    }
    pthread_mutex_unlock(&live->backlogs_lock);
    return laggard;
}

void roce_live_preload(struct roce_live *live)
{
    struct roce_run *run = NULL;

    if (pthread_rwlock_tryrdlock(&live->taps_lock) != 0)
        return;
    size_t index = claim_laggard(live, &run);

    if (run) {
        read_run(&live->intakes[index], run);
        pthread_mutex_lock(&live->backlogs_lock);
        publish(&live->intakes[index], &live->backlogs.all[index], run);
        live->intakes[index].is_claimed = false;
        pthread_mutex_unlock(&live->backlogs_lock);
    }
    pthread_rwlock_unlock(&live->taps_lock);
}

static bool merge(struct roce_live *live, struct roce_batch *batch)
{
    pthread_mutex_lock(&live->backlogs_lock);
    roce_backlogs_merge(&live->backlogs, roce_batch_storage(batch));
    pthread_mutex_unlock(&live->backlogs_lock);
    return batch->count > 0;
}

static void await_frames(struct roce_live *live, int64_t until_ns)
{
    struct pollfd waits[1 + MOST_TAPS];
    int timeout_ms = live->stopping ? NAP_MS : roce_milliseconds_until(until_ns);

    waits[0] = (struct pollfd){live->stopping ? -1 : live->wake_fd, POLLIN, 0};
    for (size_t i = 0; i < live->backlogs.count; i++) {
        const struct roce_tap *tap = live->intakes[i].tap;
        bool can_read = room_for(live, i);

        if (can_read && tap->has_more)
            return;
        if (!roce_backlog_is_empty(&live->backlogs.all[i]))
            timeout_ms = ROCE_MIN(timeout_ms, NAP_MS);
        waits[1 + i] = (struct pollfd){can_read ? roce_tap_descriptor(tap) : -1, POLLIN, 0};
    }
    poll(waits, 1 + live->backlogs.count, timeout_ms);
}

static void read_all(struct roce_live *live)
{
    for (size_t i = 0; i < live->backlogs.count; i++) {
        struct roce_run *run = room_for(live, i);

        if (run)
            read_run(&live->intakes[i], run);
        publish(&live->intakes[i], &live->backlogs.all[i], run);
    }
}

/* Stops each tap that has read what was captured before the stop. Returns whether all have. */
static bool drain(struct roce_live *live)
{
    const bool begins = !live->drain_due_ns;
    const int64_t steady_ns = roce_steady_time();
    bool drained = true;

    if (begins)
        live->drain_due_ns = steady_ns + LONGEST_DRAIN_NS;
    for (size_t i = 0; i < live->backlogs.count; i++) {
        struct intake *intake = &live->intakes[i];

        if (begins)
            intake->stop_ns = roce_tap_now(intake->tap);
        intake->has_stopped |=
            steady_ns > live->drain_due_ns || intake->tap->settled_ns >= intake->stop_ns;
        publish(intake, &live->backlogs.all[i], NULL);
        drained &= intake->has_stopped;
    }
    return drained;
}

bool roce_live_take(struct roce_live *live, struct roce_batch *batch, int64_t until_ns)
{
    roce_batch_release(batch);
    if (!live->stopping && merge(live, batch))
        return true;

    pthread_rwlock_wrlock(&live->taps_lock);
    bool drained = live->stopping && drain(live);

    if (!merge(live, batch) && !drained) {
        await_frames(live, until_ns);
        read_all(live);
        merge(live, batch);
    }
    pthread_rwlock_unlock(&live->taps_lock);
    return !drained || batch->count > 0;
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

void roce_live_check(struct roce_live *live, struct roce_live_interface *interfaces)
{
    pthread_rwlock_wrlock(&live->taps_lock);
    for (size_t i = 0; i < live->backlogs.count; i++) {
        struct roce_tap *tap = live->intakes[i].tap;
        struct roce_live_interface *sum = &interfaces[tap->status.interface.index];

        roce_tap_check(tap);
        if (tap->share == 0)
            *sum = tap->status;
        else
            add_share(sum, &tap->status);
    }
    pthread_rwlock_unlock(&live->taps_lock);
}

void roce_live_stop(struct roce_live *live)
{
    live->stopping = true;
    eventfd_write(live->wake_fd, 1);
}

static bool refuse(struct roce_capture_error *error)
{
    snprintf(error->message, sizeof error->message, "cannot capture: %s", strerror(errno));
    return false;
}

static bool open_taps(struct roce_live *live, const struct roce_live_options *options,
                      size_t shares, const char *filter, struct roce_capture_error *error)
{
    live->wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    live->backlogs.all = calloc(options->name_count * shares, sizeof *live->backlogs.all);
    if (live->wake_fd < 0 || !live->backlogs.all)
        return refuse(error);
    for (size_t i = 0; i < options->name_count; i++) {
        struct roce_tap *taps[ROCE_LIVE_MAX_SHARES];
        size_t count = roce_tap_open(taps, shares, options, i, filter, error);

        if (count == 0)
            return false;
        for (size_t share = 0; share < count; share++)
            live->intakes[live->backlogs.count++].tap = taps[share];
    }
    return true;
}

struct roce_live *roce_live_open(const struct roce_live_options *options, size_t shares,
                                 const char *filter, struct roce_capture_error *error)
{
    struct roce_live *live = calloc(1, sizeof *live);

    if (!live) {
        refuse(error);
        return NULL;
    }
    live->taps_lock = (pthread_rwlock_t)PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
    pthread_mutex_init(&live->backlogs_lock, NULL);
    if (open_taps(live, options, ROCE_MIN(ROCE_MAX(shares, 1), ROCE_LIVE_MAX_SHARES), filter,
                  error))
        return live;
    roce_live_close(live);
    return NULL;
}

void roce_live_close(struct roce_live *live)
{
    if (!live)
        return;
    for (size_t i = 0; i < live->backlogs.count; i++) {
        roce_tap_close(live->intakes[i].tap);
        for (size_t k = 0; k < KEPT_CHUNKS; k++)
            roce_chunk_drop(live->intakes[i].chunks[k]);
        for (size_t k = 0; k < ROCE_BACKLOG_RUNS; k++)
            roce_chunk_drop(live->backlogs.all[i].runs[k].chunk);
    }
    if (live->wake_fd >= 0)
        close(live->wake_fd);
    pthread_rwlock_destroy(&live->taps_lock);
    pthread_mutex_destroy(&live->backlogs_lock);
    free(live->backlogs.all);
    free(live);
}
