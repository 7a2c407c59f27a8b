/* Which halves a pause is meant for, how long they waited, and which did not. */
#include "state.h"

/* A connection that was silent for much longer than the pause had nothing to send anyway. */
#define WAITED_FACTOR   2
#define WAITED_SLACK_NS MILLISECONDS

enum addressed {
    ADDRESSED_NO,
    ADDRESSED_MAYBE,
    ADDRESSED_YES,
};

/* Each direction of the link has a capture interface of its own. */
static const struct interface *one_way_interface(const struct roce_engine *engine, uint16_t number)
{
    const struct interface *interfaces = engine->pauses.interfaces;
    const struct interface *own = &interfaces[number % ROCE_MAX_INTERFACES];

    if (!own->partner || own->both_ways || engine->duplicates.across_interfaces)
        return NULL;
    return interfaces[(own->partner - 1) % ROCE_MAX_INTERFACES].both_ways ? NULL : own;
}

bool pause_direction_known(const struct roce_engine *engine, const struct pause_timer *timer)
{
    return timer->on_data_frames || one_way_interface(engine, timer->interface);
}

/* A pause stops what flows towards its sender. */
static enum addressed addressed(const struct roce_engine *engine, const struct pause_timer *timer,
                                const struct half *half)
{
    const struct path *path = half_path(half);
    const struct interface *interface;

    if (half->carrier == ROCE_CARRIER_INFINIBAND)
        return ADDRESSED_NO;
    if (timer->row.source && path->dest_mac == timer->row.source)
        return ADDRESSED_YES;
    if (path->source_mac == timer->row.source || (timer->on_data_frames && path->dest_mac))
        return ADDRESSED_NO;
    interface = one_way_interface(engine, timer->interface);
    if (!interface)
        return ADDRESSED_MAYBE;
    return path->interface == interface->partner - 1 ? ADDRESSED_YES : ADDRESSED_NO;
}

/* The recent stretches of the half's priority, then those of the whole link. */
static const struct stretch *stretch_at(const struct pauses *pauses, const struct half *half,
                                        unsigned index)
{
    unsigned priority =
        index < RECENT_STRETCHES ? half->priority % ROCE_PRIORITIES : ROCE_PRIORITY_ALL;

    return &pauses->recent[priority][index % RECENT_STRETCHES];
}

static uint32_t row_ending_after(const struct stretch *row, int64_t time_ns)
{
    uint32_t found = 0;

#pragma GCC unroll 16
    for (unsigned i = RECENT_STRETCHES; i-- > 0;)
        found = 2 * found + (row[i].end_ns > time_ns);
    return found;
}

/* A bit for each stretch_at() that ends after the time. One that was never used ends at 0. */
static uint32_t stretches_after(const struct pauses *pauses, const struct half *half,
                                int64_t time_ns)
{
    const struct stretch *of_link = stretch_at(pauses, half, RECENT_STRETCHES);
    uint32_t found = row_ending_after(stretch_at(pauses, half, 0), time_ns);

    return of_link->timer ? found | row_ending_after(of_link, time_ns) << RECENT_STRETCHES : found;
}

static const struct stretch *first_of(const struct pauses *pauses, const struct half *half,
                                      uint32_t stretches)
{
    return stretch_at(pauses, half, (unsigned)__builtin_ctz(stretches));
}

static int64_t overlap_with(const struct roce_engine *engine, const struct stretch *stretch,
                            const struct half *half, int64_t from_ns, int64_t to_ns)
{
    int64_t overlap =
        elapsed(ROCE_MAX(stretch->start_ns, from_ns), ROCE_MIN(stretch->end_ns, to_ns));

    if (!overlap)
        return 0;

    enum addressed how = addressed(engine, stretch->timer, half);
    bool sat_it_out = from_ns <= stretch->start_ns + engine->options.pause_reaction_ns &&
                      to_ns >= stretch->end_ns &&
                      overlap * 2 >= stretch->end_ns - stretch->start_ns;

    return how == ADDRESSED_YES || (how == ADDRESSED_MAYBE && sat_it_out) ? overlap : 0;
}

int64_t pauses_overlap(const struct roce_engine *engine, const struct half *half, int64_t from_ns,
                       int64_t to_ns)
{
    const struct pauses *pauses = &engine->pauses;
    int64_t sum = 0;

    if (!pauses_since(pauses, half->priority, from_ns))
        return 0;
    for (uint32_t left = stretches_after(pauses, half, from_ns); left; left &= left - 1)
        sum += overlap_with(engine, first_of(pauses, half, left), half, from_ns, to_ns);
    return ROCE_MIN(sum, elapsed(from_ns, to_ns));
}

static bool is_storm(const struct roce_engine *engine, const struct stretch *stretch)
{
    return stretch->end_ns - stretch->start_ns >= engine->options.storm_ns;
}

bool pauses_storm_silenced(const struct roce_engine *engine, const struct half *half)
{
    const struct pauses *pauses = &engine->pauses;

    if (!half->has_data || !pauses_since(pauses, half->priority, half->last_ns))
        return false;
    for (uint32_t left = stretches_after(pauses, half, half->last_ns); left; left &= left - 1) {
        const struct stretch *stretch = first_of(pauses, half, left);

        if (is_storm(engine, stretch) &&
            elapsed(half->last_ns, stretch->start_ns) <= WAITED_SLACK_NS &&
            overlap_with(engine, stretch, half, half->last_ns, stretch->end_ns))
            return true;
    }
    return false;
}

static bool defies(const struct step *step, const struct stretch *stretch,
                   const struct half *sender)
{
    int64_t late_ns = step->now_ns - stretch->start_ns;

    return (step->traits & (ROCE_OP_REQUEST | ROCE_OP_REPLY)) && step->now_ns < stretch->end_ns &&
           late_ns > step->engine->options.pause_reaction_ns &&
           addressed(step->engine, stretch->timer, sender) == ADDRESSED_YES;
}

static void count_defiance(struct step *step, const struct stretch *stretch,
                           const struct half *sender)
{
    struct pause_timer *timer = stretch->timer;

    if (!timer->ignored.count)
        timer->ignored_xoff_frame = timer->stretch_frame;
    sighting_add(&timer->ignored, 1, step->frame, step->now_ns);
    timer->ignored_longest_ns =
        ROCE_MAX(timer->ignored_longest_ns, step->now_ns - stretch->start_ns);
    step->flags |= ROCE_VERDICT_DURING_PAUSE;
    ledger_mark(&step->engine->ledger, sender, ROCE_FINDING_PFC_IGNORED, ROCE_SEVERITY_WARNING);
}

static void add_kinds(roce_finding_set *kinds, const struct roce_engine *engine,
                      const struct stretch *stretch)
{
    bool global = stretch->timer->row.priority == ROCE_PRIORITY_ALL;

    roce_findings_add(kinds, global ? ROCE_FINDING_GLOBAL_PAUSE : ROCE_FINDING_PFC_PAUSE);
    if (is_storm(engine, stretch))
        roce_findings_add(kinds, ROCE_FINDING_PFC_STORM);
}

void pauses_hold_up(struct step *step, struct half *requester, const struct half *sender, bool busy)
{
    struct roce_engine *engine = step->engine;
    struct tracker *tracker = &requester->tracker;
    int64_t gap = elapsed(tracker->clock_ns, step->now_ns);
    int64_t waited = 0;
    roce_finding_set kinds = {0};

    for (uint32_t left = stretches_after(&engine->pauses, sender, tracker->clock_ns); left;
         left &= left - 1) {
        const struct stretch *stretch = first_of(&engine->pauses, sender, left);

        if (defies(step, stretch, sender))
            count_defiance(step, stretch, sender);
        /* A packet that passes during a pause has not waited for it. */
        if (stretch->end_ns > step->now_ns)
            continue;

        int64_t overlap = overlap_with(engine, stretch, sender, tracker->clock_ns, step->now_ns);

        waited += overlap;
        if (overlap)
            add_kinds(&kinds, engine, stretch);
    }
    waited = ROCE_MIN(waited, gap);
    if (!waited || (step->flags & ROCE_VERDICT_RETRANSMISSION) ||
        (!busy && gap > WAITED_FACTOR * waited + WAITED_SLACK_NS))
        return;
    add_time(&tracker->paused_ns, waited);
    add_time(&tracker->busy_ns, busy ? 0 : waited);
    ROCE_FOR_EACH_KIND(kind, kinds) {

        ledger_mark(&engine->ledger, requester, kind,
                    kind == ROCE_FINDING_PFC_STORM ? ROCE_SEVERITY_ERROR : ROCE_SEVERITY_INFO);
    }
}
