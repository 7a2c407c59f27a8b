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

static size_t sender_of(struct paused_priority *state, uint64_t mac)
{
    size_t soonest = 0;
    for (size_t i = 0; i < state->sender_count; i++) {
        if (state->senders[i].mac == mac)
            return i;
        if (state->senders[i].until_ns < state->senders[soonest].until_ns)
            soonest = i;
    }
    return state->sender_count < PAUSE_SENDERS ? state->sender_count++ : soonest;
}

/* A frame replaces its sender's timer, so an XON ends the pause only if no other timer runs. */
static void set_timer(struct paused_priority *state, uint64_t mac, int64_t until_ns)
{
    size_t sender = sender_of(state, mac);
    state->senders[sender].mac = mac;
    state->senders[sender].until_ns = until_ns;
    state->until_ns = 0;
    for (size_t i = 0; i < state->sender_count; i++)
        state->until_ns = ROCE_MAX(state->until_ns, state->senders[i].until_ns);
}

static void follow(struct pause_log *log, struct timeline *timeline, uint8_t priority,
                   const struct roce_packet *packet, int64_t length_ns)
{
    struct paused_priority *state = &log->priorities[priority];
    int64_t now_ns = packet->frame.time_ns;
    bool leapt_back = now_ns < state->latest_ns - DISORDER_NS;

    if (!leapt_back)
        now_ns = ROCE_MAX(now_ns, state->latest_ns);
    if (leapt_back || now_ns > state->until_ns) {
        close_stretch(log, timeline, priority);
        state->start_ns = now_ns;
    }
    state->latest_ns = now_ns;
    set_timer(state, roce_source_mac(packet), now_ns + length_ns);
}

void roce_pause_log_add(struct pause_log *log, struct timeline *timeline,
                        const struct roce_packet *packet, const struct roce_verdict *verdict)
{
    struct roce_pause pause;
    uint16_t most = 1;

    roce_pause_decode(packet, &pause);
    for (uint8_t priority = 0; priority < PAUSE_CLASSES; priority++)
        if (pause.enabled >> priority & 1)
            most = ROCE_MAX(most, pause.quanta[priority]);

    for (uint8_t priority = 0; priority < PAUSE_CLASSES; priority++) {
        if (!(pause.enabled >> priority & 1))
            continue;
        uint16_t quanta = pause.quanta[priority];
        if (quanta)
            roce_timeline_at(timeline, packet->frame.time_ns)->values[COLUMN_XOFF + priority]++;
        /* The verdict times the frame's longest pause, and the others are in proportion. */
        if (verdict->pause_ns >= 0)
            follow(log, timeline, priority, packet,
                   verdict->pause_ns / most * quanta + verdict->pause_ns % most * quanta / most);
    }
}

void roce_pause_log_finish(struct pause_log *log, struct timeline *timeline)
{
    for (uint8_t priority = 0; priority < PAUSE_CLASSES; priority++)
        close_stretch(log, timeline, priority);
}
