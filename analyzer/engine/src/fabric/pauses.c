/* Following each sender's pause timers. A new frame replaces the timer; it does not add to it. */
#include "findings/rules.h"
#include "state.h"
#include "store/hash.h"

/* No link that carries PFC is slower, so XOFFs further apart than it allows are not one run. */
#define SLOWEST_LINK 1000000000u

bool pauses_init(struct pauses *pauses)
{
    pauses->timers.object_size = sizeof(struct pause_timer);
    pauses->stations.object_size = sizeof(uint64_t);
    return table_init(&pauses->timer_index) && table_init(&pauses->station_index);
}

void pauses_destroy(struct pauses *pauses)
{
    slab_destroy(&pauses->timers);
    slab_destroy(&pauses->stations);
    table_destroy(&pauses->timer_index);
    table_destroy(&pauses->station_index);
}

static uint32_t hash_of(const struct roce_engine *engine, uint64_t word)
{
    return (uint32_t)XXH3_64bits_withSeed(&word, sizeof word, engine->options.hash_seed);
}

static bool is_station(const struct roce_engine *engine, uint64_t mac)
{
    const struct pauses *pauses = &engine->pauses;

    for (struct table_cursor at = table_seek(hash_of(engine, mac));
         table_next(&pauses->station_index, &at);) {
        if (*(const uint64_t *)slab_at(&pauses->stations, at.slot) == mac)
            return true;
    }
    return false;
}

void pauses_note_station(struct roce_engine *engine, uint64_t mac)
{
    struct pauses *pauses = &engine->pauses;
    uint32_t slot;

    if (!mac || is_station(engine, mac))
        return;
    if (pauses->stations.used == STATIONS_MAX) {
        engine->capture.over_limit[ROCE_LIMIT_STATIONS]++;
        return;
    }

    uint64_t *station = slab_take(&pauses->stations, &slot);

    if (engine_check(engine,
                     station && table_insert(&pauses->station_index, hash_of(engine, mac), slot)))
        *station = mac;
}

static void note_partner(struct interface *interface, uint16_t own, uint16_t partner)
{
    interface->both_ways |=
        own == partner || (interface->partner && interface->partner != partner + 1);
    interface->partner = (uint16_t)(partner + 1);
}

void pauses_note_interfaces(struct pauses *pauses, uint16_t one_way, uint16_t other_way)
{
    note_partner(&pauses->interfaces[one_way % ROCE_MAX_INTERFACES], one_way, other_way);
    note_partner(&pauses->interfaces[other_way % ROCE_MAX_INTERFACES], other_way, one_way);
}

static struct pause_timer *timer_of(struct roce_engine *engine, uint64_t source, uint8_t priority)
{
    struct pauses *pauses = &engine->pauses;
    uint32_t hash = hash_of(engine, source << 8 | priority);
    struct pause_timer *timer;
    uint32_t slot;

    for (struct table_cursor at = table_seek(hash); table_next(&pauses->timer_index, &at);) {
        timer = slab_at(&pauses->timers, at.slot);
        if (timer->row.source == source && timer->row.priority == priority)
            return timer;
    }
    if (pauses->timers.used == PAUSE_ROWS_MAX)
        return NULL;
    timer = slab_take(&pauses->timers, &slot);
    if (!engine_check(engine, timer && table_insert(&pauses->timer_index, hash, slot)))
        return NULL;
    timer->row.source = source;
    timer->row.priority = priority;
    return timer;
}

static void close_stretch(struct roce_engine *engine, struct pause_timer *timer)
{
    if (!timer->stretch_open)
        return;
    judge_stretch(&engine->ledger, timer);
    timer->row.longest_ns =
        ROCE_MAX(timer->row.longest_ns, elapsed(timer->start_ns, timer->until_ns));
    timer->stretch_open = false;
}

static void publish_stretch(struct pauses *pauses, struct pause_timer *timer)
{
    uint8_t priority = timer->row.priority;
    struct stretch *stretch = &pauses->recent[priority][timer->stretch_index];

    if (stretch->timer != timer || stretch->start_ns != timer->start_ns) {
        timer->stretch_index = pauses->recent_count[priority]++ % RECENT_STRETCHES;
        stretch = &pauses->recent[priority][timer->stretch_index];
    }
    *stretch = (struct stretch){timer, timer->start_ns, timer->until_ns};
    for (unsigned paused = 0; paused < ROCE_PRIORITIES; paused++) {
        if (priority == paused || priority == ROCE_PRIORITY_ALL)
            pauses->until_ns[paused] = ROCE_MAX(pauses->until_ns[paused], timer->until_ns);
    }
}

static void set_timer(const struct step *step, struct pause_timer *timer, int64_t length_ns)
{
    int64_t now_ns = ROCE_MAX(step->now_ns, timer->stretch_open ? timer->start_ns : 0);
    bool running = timer->stretch_open && now_ns <= timer->until_ns;

    if (running) {
        timer->row.paused_ns -= ROCE_MIN(timer->until_ns - now_ns, timer->row.paused_ns);
    } else {
        close_stretch(step->engine, timer);
        if (!length_ns)
            return;
        timer->stretch_open = true;
        timer->stretch_frame = step->frame;
        timer->stretch_xoffs = 0;
        timer->start_ns = now_ns;
    }
    timer->stretch_xoffs += length_ns != 0;
    timer->until_ns = now_ns + length_ns;
    add_time(&timer->row.paused_ns, length_ns);
    publish_stretch(&step->engine->pauses, timer);
    if (!length_ns)
        close_stretch(step->engine, timer);
}

static void follow_run(const struct step *step, struct pause_timer *timer, uint16_t quanta)
{
    struct xoff_run *run = &timer->run;
    uint64_t gap_ns = (uint64_t)ROCE_MAX(elapsed(run->end_ns, step->now_ns), 1);
    uint64_t top_speed = (uint64_t)timer->last_quanta * ROCE_QUANTUM_BITS * SECONDS / gap_ns;

    if (top_speed < SLOWEST_LINK)
        *run = (struct xoff_run){0, step->frame, step->now_ns, step->now_ns, UINT64_MAX};
    else
        run->top_speed = ROCE_MIN(run->top_speed, top_speed);
    run->frames += quanta != 0;
    run->end_ns = step->now_ns;
    if (run->end_ns - run->start_ns > timer->longest_run.end_ns - timer->longest_run.start_ns)
        timer->longest_run = *run;
    timer->last_quanta = quanta;
    timer->speed_missing = true;
    if (quanta)
        step->engine->pauses.untimed |=
            timer->row.priority == ROCE_PRIORITY_ALL ? UINT8_MAX : 1 << timer->row.priority;
}

static int64_t pause_length_ns(uint16_t quanta, uint64_t speed)
{
    uint64_t ns = ((uint64_t)quanta * ROCE_QUANTUM_BITS * SECONDS + speed / 2) / speed;

    return quanta ? (int64_t)ROCE_MIN(ROCE_MAX(ns, 1), ELAPSED_MAX) : 0;
}

static void apply(const struct step *step, struct pause_timer *timer, uint16_t quanta,
                  uint64_t speed)
{
    if (quanta && !timer->row.xoff) {
        timer->first_frame = step->frame;
        timer->first_ns = step->now_ns;
    }
    timer->row.xoff += quanta != 0;
    timer->row.xon += quanta == 0;
    timer->row.quanta += quanta;
    timer->interface = step->packet->frame.interface;
    timer->on_data_frames = timer->on_data_frames || is_station(step->engine, timer->row.source);
    if (speed)
        set_timer(step, timer, pause_length_ns(quanta, speed));
    else
        follow_run(step, timer, quanta);
}

void pauses_feed(struct step *step)
{
    struct roce_engine *engine = step->engine;
    uint16_t interface = step->packet->frame.interface % ROCE_MAX_INTERFACES;
    uint64_t speed = engine->options.link_speed ? engine->options.link_speed
                                                : engine->pauses.interfaces[interface].speed;
    uint64_t source = roce_source_mac(step->packet);
    struct roce_pause pause;
    bool over_limit = false;

    roce_pause_decode(step->packet, &pause);
    engine->totals.pause_frames++;
    for (uint8_t priority = 0; priority <= ROCE_PRIORITY_ALL; priority++) {
        if (!(pause.enabled >> priority & 1))
            continue;

        struct pause_timer *timer = timer_of(engine, source, priority);

        if (timer)
            apply(step, timer, pause.quanta[priority], speed);
        else
            over_limit = true;
        if (step->verdict && speed)
            step->verdict->pause_ns =
                ROCE_MAX(step->verdict->pause_ns, pause_length_ns(pause.quanta[priority], speed));
    }
    engine->capture.over_limit[ROCE_LIMIT_PAUSE] += over_limit;
}

void pauses_conclude(struct roce_engine *engine, int64_t now_ns)
{
    for (uint32_t slot = 0; slot < engine->pauses.timers.slots; slot++) {
        struct pause_timer *timer = slab_at(&engine->pauses.timers, slot);

        if (timer->until_ns < now_ns)
            close_stretch(engine, timer);
    }
}

struct roce_pause_row pauses_row(const struct roce_engine *engine, const struct pause_timer *timer)
{
    struct roce_pause_row row = timer->row;
    int64_t end_ns = ROCE_MAX(ROCE_MAX(engine->capture.last_ns, engine->now_ns), timer->until_ns);

    if (timer->stretch_open)
        row.longest_ns = ROCE_MAX(row.longest_ns, elapsed(timer->start_ns, timer->until_ns));
    if (timer->speed_missing)
        row.paused_ns = row.longest_ns = ROCE_UNKNOWN;
    row.observed_ns = end_ns - engine->capture.first_ns;
    row.ignored_packets = timer->ignored.count;
    row.direction_known = timer->on_data_frames || is_station(engine, row.source) ||
                          pause_direction_known(engine, timer);
    return row;
}
