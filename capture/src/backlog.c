#include "backlog.h"

#include "base/macros.h"
#include "base/time.h"

/* The earliest time that the tap can still bring. */
static int64_t next_time(const struct roce_backlog *backlog)
{
    if (roce_backlog_is_empty(backlog))
        return backlog->settled_ns;
    const struct roce_run *run = &backlog->runs[backlog->emptied % ROCE_BACKLOG_RUNS];
    int64_t time_ns = run->frames[backlog->taken].time_ns;

    /* After the clock is set back, what came before must not wait for it to catch up. */
    return time_ns > backlog->now_ns + ROCE_SECOND ? 0 : time_ns;
}

/* The backlog whose next frame may leave, or NULL. Others have nothing before `*until_ns`. */
static struct roce_backlog *find_due(const struct roce_backlogs *backlogs, int64_t *until_ns)
{
    struct roce_backlog *earliest = NULL;
    int64_t earliest_ns = INT64_MAX;
    int64_t others_ns = INT64_MAX;

    for (size_t i = 0; i < backlogs->count; i++) {
        int64_t time_ns = next_time(&backlogs->all[i]);

        if (!roce_backlog_is_empty(&backlogs->all[i]) && time_ns < earliest_ns) {
            others_ns = ROCE_MIN(others_ns, earliest_ns);
            earliest = &backlogs->all[i];
            earliest_ns = time_ns;
        } else {
            others_ns = ROCE_MIN(others_ns, time_ns);
        }
    }
    *until_ns = others_ns;
    return earliest_ns <= others_ns ? earliest : NULL;
}

/* Moves the next frame, and those behind it in its run up to a time. Returns their bytes. */
static size_t move_frames(struct roce_backlogs *backlogs, struct roce_backlog *backlog,
                          int64_t until_ns, struct roce_batch_storage *storage)
{
    struct roce_run *run = &backlog->runs[backlog->emptied % ROCE_BACKLOG_RUNS];
    size_t bytes = 0;

    if (run->held_by != backlogs->batch_serial)
        roce_batch_hold(storage, run->chunk);
    run->held_by = backlogs->batch_serial;
    do {
        struct roce_frame *frame = &storage->frames[storage->batch.count++];

        *frame = run->frames[backlog->taken++];
        frame->number = ++backlogs->last_number;
        bytes += frame->captured_length;
    } while (backlog->taken < run->count && run->frames[backlog->taken].time_ns <= until_ns);

    if (backlog->taken == run->count) {
        roce_chunk_drop(run->chunk);
        run->chunk = NULL;
        backlog->taken = 0;
        backlog->emptied++;
    }
    return bytes;
}

void roce_backlogs_merge(struct roce_backlogs *backlogs, struct roce_batch_storage *storage)
{
    struct roce_batch *batch = &storage->batch;
    struct roce_backlog *due;
    int64_t until_ns;

    backlogs->batch_serial++;
    for (size_t bytes = 0; bytes < ROCE_BATCH_BYTES &&
                           batch->count + ROCE_RUN_FRAMES <= ROCE_BATCH_FRAMES &&
                           (due = find_due(backlogs, &until_ns));)
        bytes += move_frames(backlogs, due, until_ns, storage);

    batch->settled_ns = INT64_MAX;
    for (size_t i = 0; i < backlogs->count; i++)
        batch->settled_ns = ROCE_MIN(batch->settled_ns, next_time(&backlogs->all[i]));
}
