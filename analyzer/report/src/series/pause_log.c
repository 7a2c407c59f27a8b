#include "series/pause_log.h"

#include "base/macros.h"

/* Frames are captured out of order by less than this. A longer step back is another clock. */
#define DISORDER_NS 1000000000

static void drop_short_stretches(struct pause_log *log)
{
    size_t kept = 0;
    log->shortest_ns += log->shortest_ns / 4 + 1;
    for (size_t i = 0; i < log->count; i++)
        if (log->stretches[i].end_ns - log->stretches[i].start_ns >= log->shortest_ns)
            log->stretches[kept++] = log->stretches[i];
    log->count = kept;
}

static void close_stretch(struct pause_log *log, struct timeline *timeline, uint8_t priority)
{
    struct paused_priority *state = &log->priorities[priority];
    struct pause_stretch stretch = {state->start_ns, state->until_ns, priority};
    int64_t length_ns = stretch.end_ns - stretch.start_ns;

    state->sender_count = 0;
    state->start_ns = state->until_ns = 0;
    if (length_ns <= 0)
        return;
    roce_timeline_spread(timeline, COLUMN_PAUSED + priority, stretch.start_ns, stretch.end_ns);
    log->total++;
    while (log->count == PAUSE_STRETCHES && length_ns >= log->shortest_ns)
        drop_short_stretches(log);
    if (length_ns >= log->shortest_ns)
        log->stretches[log->count++] = stretch;
}

static size_t sender_of(struct paused_priority *state, uint32_t timer)
{
    size_t soonest = 0;
    for (size_t i = 0; i < state->sender_count; i++) {
        if (state->senders[i].timer == timer)
            return i;
        if (state->senders[i].until_ns < state->senders[soonest].until_ns)
            soonest = i;
    }
    return state->sender_count < PAUSE_SENDERS ? state->sender_count++ : soonest;
}

/* An XON ends the stretch only if no other sender's pause lasts longer. */
static void note_end(struct paused_priority *state, const struct roce_pause_event *pause)
{
    size_t sender = sender_of(state, pause->timer);

    state->senders[sender].timer = pause->timer;
    state->senders[sender].until_ns = pause->end_ns;
    state->until_ns = 0;
    for (size_t i = 0; i < state->sender_count; i++)
        state->until_ns = ROCE_MAX(state->until_ns, state->senders[i].until_ns);
}

/* A timer that was set at a wild time in the future runs from there, which must hide no pause. */
static struct roce_pause_event at_own_time(struct roce_pause_event pause, int64_t time_ns)
{
    if (pause.start_ns - DISORDER_NS > time_ns) {
        pause.end_ns -= pause.start_ns - time_ns;
        pause.start_ns = time_ns;
    }
    return pause;
}

void roce_pause_log_add(struct pause_log *log, struct timeline *timeline, int64_t time_ns,
                        const struct roce_pause_event *event)
{
    struct roce_pause_event pause = at_own_time(*event, time_ns);
    struct paused_priority *state = &log->priorities[pause.priority];

    if (pause.quanta)
        timeline_at(timeline, time_ns)->values[COLUMN_XOFF + pause.priority]++;
    if (pause.end_ns == ROCE_UNKNOWN)
        return;
    if (!state->sender_count || pause.start_ns > state->until_ns ||
        pause.end_ns < state->start_ns - DISORDER_NS) {
        /* An XON for a pause that is over changes nothing. */
        if (!pause.quanta)
            return;
        close_stretch(log, timeline, pause.priority);
        state->start_ns = pause.start_ns;
    }
    note_end(state, &pause);
}

void roce_pause_log_finish(struct pause_log *log, struct timeline *timeline)
{
    for (uint8_t priority = 0; priority < PAUSE_CLASSES; priority++)
        close_stretch(log, timeline, priority);
}
