/* Following each sender's pause timers. A new frame replaces the timer; it does not add to it. */
#include "engine/sequence.h"
#include "engine/thresholds.h"
#include "link/links.h"
#include "store/hash.h"

static struct pause_timer *timer_of(struct links *links, uint16_t link, uint64_t source,
                                    uint8_t priority)
{
    uint32_t hash = (uint32_t)hash_two(links->options->hash_seed, source << 8 | priority, link);
    struct pause_timer *timer;
    uint32_t slot;

    for (struct table_cursor at = table_seek(hash); table_next(&links->timer_index, &at);) {
        timer = slab_at(&links->timers, at.slot);
        if (timer->row.source == source && timer->row.priority == priority &&
            timer->row.link == link)
            return timer;
    }
    if (links->timers.used == PAUSE_TIMERS)
        return NULL;
    timer = slab_take(&links->timers, &slot);
    if (!timer || !table_insert(&links->timer_index, hash, slot)) {
        links->out_of_memory = true;
        return NULL;
    }
    timer->row = (struct roce_pause_row){.source = source, .priority = priority, .link = link};
    timer->stretch = (struct stretch){
        .source = source, .timer = (uint16_t)slot, .link = link % SET_BITS, .priority = priority};
    return timer;
}

static void end_stretch(struct links *links, struct pause_timer *timer)
{
    if (!timer->stretch_open)
        return;
    links->listener.on_stretch_end(links->listener.context, timer);
    timer->row.longest_ns =
        ROCE_MAX(timer->row.longest_ns, elapsed(timer->stretch.start_ns, timer->until_ns));
    timer->stretch_open = false;
}

static void publish_stretch(struct links *links, struct pause_timer *timer, uint64_t frame)
{
    uint8_t priority = timer->row.priority;
    const struct stretch *shown = &links->timeline.stretches[priority][timer->place];

    if (!shown->frame || shown->timer != timer->stretch.timer ||
        shown->start_ns != timer->stretch.start_ns)
        timer->place = links->stretch_count[priority]++ % RECENT_STRETCHES;
    links_change(links, &(struct timeline_change){.frame = frame,
                                                  .kind = CHANGE_STRETCH,
                                                  .place = timer->place,
                                                  .end_ns = timer->until_ns,
                                                  .stretch = timer->stretch});
}

static void set_timer(struct links *links, struct pause_timer *timer,
                      const struct roce_frame *frame, int64_t length_ns)
{
    int64_t now_ns = ROCE_MAX(frame->time_ns, timer->stretch_open ? timer->stretch.start_ns : 0);

    /* Within a coarse clock's tick, each frame is taken to come as the one before runs out. */
    now_ns = ROCE_MAX(now_ns, ROCE_MIN(timer->until_ns, now_ns + links->timeline.tick_ns));
    if (timer->stretch_open && now_ns <= timer->until_ns) {
        timer->row.paused_ns -= ROCE_MIN(timer->until_ns - now_ns, timer->row.paused_ns);
    } else {
        end_stretch(links, timer);
        if (!length_ns)
            return;
        timer->stretch_open = true;
        timer->stretch_xoffs = 0;
        timer->stretch.frame = frame->number;
        timer->stretch.start_ns = now_ns;
    }
    timer->stretch_xoffs += length_ns != 0;
    timer->until_ns = now_ns + length_ns;
    add_time(&timer->row.paused_ns, length_ns);
    publish_stretch(links, timer, frame->number);
    if (!length_ns)
        end_stretch(links, timer);
}

static void follow_run(struct links *links, struct pause_timer *timer,
                       const struct roce_frame *frame, uint16_t quanta)
{
    struct xoff_run *run = &timer->run;
    int64_t passed_ns = elapsed(run->end_ns, frame->time_ns);
    uint64_t gap_ns = (uint64_t)ROCE_MAX(passed_ns, 1);
    uint64_t top_speed = (uint64_t)timer->last_quanta * ROCE_QUANTUM_BITS * SECONDS / gap_ns;

    if (top_speed < SLOWEST_LINK)
        *run = (struct xoff_run){0, frame->number, frame->time_ns, frame->time_ns, UINT64_MAX};
    else
        run->top_speed = ROCE_MIN(run->top_speed, top_speed);
    run->frames += quanta != 0;
    run->end_ns = frame->time_ns;
    if (run->end_ns - run->start_ns > timer->longest_run.end_ns - timer->longest_run.start_ns)
        timer->longest_run = *run;
    timer->last_quanta = quanta;
    timer->speed_missing = true;
    if (quanta)
        links->untimed |=
            timer->row.priority == ROCE_PRIORITY_ALL ? UINT8_MAX : 1 << timer->row.priority;
}

static int64_t pause_length_ns(uint16_t quanta, uint64_t speed)
{
    uint64_t ns = ((uint64_t)quanta * ROCE_QUANTUM_BITS * SECONDS + speed / 2) / speed;

    return quanta ? (int64_t)ROCE_MIN(ROCE_MAX(ns, 1), ELAPSED_MAX) : 0;
}

static void apply(struct links *links, struct pause_timer *timer, const struct roce_frame *frame,
                  uint16_t quanta, uint64_t speed)
{
    struct stretch *stretch = &timer->stretch;

    if (quanta && !timer->row.xoff) {
        links->paused_links[timer->row.priority] |= set_bit(timer->row.link);
        timer->first_frame = frame->number;
        timer->first_ns = frame->time_ns;
    }
    timer->row.xoff += quanta != 0;
    timer->row.xon += quanta == 0;
    timer->row.quanta += quanta;
    stretch->interface = frame->interface;
    stretch->from_station = stretch->from_station || links_have_station(links, stretch->source);
    stretch->link_has_data = links->has_data[timer->row.link];
    if (speed)
        set_timer(links, timer, frame, pause_length_ns(quanta, speed));
    else
        follow_run(links, timer, frame, quanta);

    links->listener.on_pause(links->listener.context,
                             &(struct roce_pause_event){
                                 .timer = stretch->timer,
                                 .source = stretch->source,
                                 .link = timer->row.link,
                                 .priority = stretch->priority,
                                 .quanta = quanta,
                                 .start_ns = speed ? stretch->start_ns : ROCE_UNKNOWN,
                                 .end_ns = speed ? timer->until_ns : ROCE_UNKNOWN,
                             });
}

/*
 * Pause frames are all alike, so only the time can show a copy. Two links may pause together, and a
 * clock that counts milliseconds gives many frames one time.
 */
static bool is_copy_of(const struct links *links, const struct pause_frame *a,
                       const struct pause_frame *b)
{
    int64_t delay = llabs(a->time_ns - b->time_ns);

    if (!b->frame || a->source != b->source || memcmp(&a->pause, &b->pause, sizeof a->pause) != 0)
        return false;
    if (!delay)
        return a->time_ns % MILLISECONDS != 0 &&
               (a->source ||
                links->link_of_interface[a->interface] == links->link_of_interface[b->interface]);
    return delay <= LIKELY_COPY_NS &&
           links->link_of_interface[a->interface] == links->link_of_interface[b->interface];
}

static bool take_as_copy(struct links *links, const struct pause_frame *seen,
                         struct roce_verdict *verdict)
{
    for (uint64_t back = 1; back <= RECENT_PAUSE_FRAMES; back++) {
        struct pause_frame *earlier =
            &links->last_pauses[(links->pause_frames - back) % RECENT_PAUSE_FRAMES];

        if (is_copy_of(links, seen, earlier)) {
            verdict->flags |= ROCE_VERDICT_DUPLICATE;
            verdict->relation = ROCE_RELATION_DUPLICATES;
            verdict->related_frame = earlier->frame;
            earlier->frame = 0;
            return true;
        }
        /* After a different frame of its sender, the same frame again is news. */
        if (earlier->source == seen->source && earlier->interface == seen->interface)
            break;
    }
    return false;
}

void links_on_pause(struct links *links, const struct roce_packet *packet,
                    struct roce_verdict *verdict)
{
    uint16_t interface = packet->frame.interface % ROCE_MAX_INTERFACES;
    uint64_t speed =
        links->options->link_speed ? links->options->link_speed : links->speeds[interface];
    struct pause_frame seen = {
        roce_source_mac(packet), {0}, interface, packet->frame.time_ns, packet->frame.number};
    struct roce_verdict unasked = {0};
    bool over_limit = false;

    verdict = verdict ? verdict : &unasked;
    roce_pause_decode(packet, &seen.pause);
    if (take_as_copy(links, &seen, verdict))
        return;
    links->last_pauses[links->pause_frames++ % RECENT_PAUSE_FRAMES] = seen;
    for (uint8_t priority = 0; priority <= ROCE_PRIORITY_ALL; priority++) {
        if (!(seen.pause.enabled >> priority & 1))
            continue;
        uint16_t quanta = seen.pause.quanta[priority];
        struct pause_timer *timer =
            timer_of(links, links->link_of_interface[interface], seen.source, priority);

        if (timer)
            apply(links, timer, &packet->frame, quanta, speed);
        else
            over_limit = true;
        if (speed)
            verdict->pause_ns = ROCE_MAX(verdict->pause_ns, pause_length_ns(quanta, speed));
    }
    links->over_limit[ROCE_LIMIT_PAUSE] += over_limit;
}

void links_advance(struct links *links, int64_t now_ns)
{
    for (uint32_t slot = 0; slot < links->timers.slots; slot++) {
        struct pause_timer *timer = slab_at(&links->timers, slot);

        if (timer->until_ns < now_ns)
            end_stretch(links, timer);
    }
}
