#include "core/paused.h"

#include "core/occurrence.h"

enum addressed {
    ADDRESSED_NO,
    ADDRESSED_MAYBE,
    ADDRESSED_YES,
};

/* One of the timeline's recent stretches. */
struct pause {
    const struct stretch *stretch;
    int64_t start_ns;
    int64_t end_ns;
};

/* A pause stops what flows towards its sender, on its own link. */
static enum addressed addressed(const struct stretch *stretch, const struct half *half)
{
    const struct path *path = half_path(half);

    if (half->carrier == ROCE_CARRIER_INFINIBAND ||
        (stretch->link_has_data && !(half->pair->links & set_bit(stretch->link))))
        return ADDRESSED_NO;
    if (stretch->source && path->dest_mac == stretch->source)
        return ADDRESSED_YES;
    if (path->source_mac == stretch->source || (stretch->from_station && path->dest_mac))
        return ADDRESSED_NO;
    if (!pair_is_split(half->pair))
        return ADDRESSED_MAYBE;
    if (half_return_path(half)->interfaces & set_bit(stretch->interface))
        return ADDRESSED_YES;
    return path->interfaces & set_bit(stretch->interface) ? ADDRESSED_NO : ADDRESSED_MAYBE;
}

static uint32_t ending_after(const int64_t *ends_ns, int64_t time_ns)
{
    uint32_t found = 0;

#pragma GCC unroll 16
    for (unsigned i = RECENT_STRETCHES; i-- > 0;)
        found = 2 * found + (ends_ns[i] > time_ns);
    return found;
}

/* A bit for each stretch that ends after the time: the half's priority's, then the whole link's. */
static uint32_t pauses_after(const struct timeline *timeline, const struct half *half,
                             int64_t time_ns)
{
    const int64_t *of_link = timeline->ends_ns[ROCE_PRIORITY_ALL];

    if (!timeline_paused_since(timeline, half->priority, time_ns))
        return 0;
    uint32_t found = ending_after(timeline->ends_ns[half->priority % ROCE_PRIORITIES], time_ns);
    return of_link[0] ? found | ending_after(of_link, time_ns) << RECENT_STRETCHES : found;
}

static struct pause first_of(const struct timeline *timeline, const struct half *half,
                             uint32_t pauses)
{
    unsigned bit = (unsigned)__builtin_ctz(pauses);
    unsigned row = bit < RECENT_STRETCHES ? half->priority % ROCE_PRIORITIES : ROCE_PRIORITY_ALL;
    const struct stretch *stretch = &timeline->stretches[row][bit % RECENT_STRETCHES];

    return (struct pause){stretch, stretch->start_ns,
                          timeline->ends_ns[row][bit % RECENT_STRETCHES]};
}

static int64_t overlap_with(const struct shard *shard, struct pause pause, const struct half *half,
                            int64_t from_ns, int64_t to_ns)
{
    int64_t overlap = elapsed(ROCE_MAX(pause.start_ns, from_ns), ROCE_MIN(pause.end_ns, to_ns));

    if (!overlap)
        return 0;
    enum addressed how = addressed(pause.stretch, half);
    bool sat_it_out = from_ns <= pause.start_ns + shard->options->pause_reaction_ns &&
                      to_ns >= pause.end_ns && overlap * 2 >= pause.end_ns - pause.start_ns;
    return how == ADDRESSED_YES || (how == ADDRESSED_MAYBE && sat_it_out) ? overlap : 0;
}

int64_t paused_between(const struct shard *shard, const struct half *half, int64_t from_ns,
                       int64_t to_ns)
{
    int64_t sum = 0;

    for (uint32_t left = pauses_after(shard->timeline, half, from_ns); left; left &= left - 1)
        sum += overlap_with(shard, first_of(shard->timeline, half, left), half, from_ns, to_ns);
    return ROCE_MIN(sum, elapsed(from_ns, to_ns));
}

static bool is_storm(const struct shard *shard, struct pause pause)
{
    return pause.end_ns - pause.start_ns >= shard->options->storm_ns;
}

bool silenced_by_storm(const struct shard *shard, const struct half *half)
{
    uint32_t left = half->has_data ? pauses_after(shard->timeline, half, half->last_ns) : 0;

    for (; left; left &= left - 1) {
        struct pause pause = first_of(shard->timeline, half, left);

        if (is_storm(shard, pause) && elapsed(half->last_ns, pause.start_ns) <= WAITED_SLACK_NS &&
            overlap_with(shard, pause, half, half->last_ns, pause.end_ns))
            return true;
    }
    return false;
}

/* ACKs count too, unless their half also sends data, whose class they need not share. */
static bool flows_both_ways(const struct step *step, struct pause pause, const struct half *sender)
{
    struct unpaused *own = &half_path(sender)->unpaused;
    const struct unpaused *back = &half_return_path(sender)->unpaused;
    uint64_t xoff = pause.stretch->frame;

    if ((step->traits & (ROCE_OP_REQUEST | ROCE_OP_REPLY)) || !sender->has_data ||
        (step->prepared && step->prepared->signature &&
         signature_priority(step->prepared->signature, step->shard->timeline) == sender->priority))
        *own = (struct unpaused){xoff, (own->xoff_frame == xoff ? own->packets : 0) + 1};
    return back != own && back->xoff_frame == xoff && back->packets >= FLOWING_PACKETS;
}

/* NULL if memory is short. */
static struct defiance *defiance_of(struct step *step, struct pause pause)
{
    struct roce_array *defiances = &step->shard->defiances;

    while (defiances->count <= pause.stretch->timer) {
        if (!shard_check(step->shard,
                         roce_array_add(defiances, &(struct defiance){0}, sizeof(struct defiance))))
            return NULL;
    }
    return (struct defiance *)defiances->items + pause.stretch->timer;
}

/* For a packet that passes during a pause. If both directions flow, it matters not which is meant.
 */
static void check_defiance(struct step *step, struct pause pause, struct half *sender)
{
    if (step->now_ns - pause.start_ns <= step->shard->options->pause_reaction_ns)
        return;
    enum addressed how = addressed(pause.stretch, sender);
    bool defies =
        how == ADDRESSED_YES || (how == ADDRESSED_MAYBE && flows_both_ways(step, pause, sender));
    struct defiance *defiance = defies && (step->traits & (ROCE_OP_REQUEST | ROCE_OP_REPLY))
                                    ? defiance_of(step, pause)
                                    : NULL;

    if (!defiance)
        return;
    defiance->addressed |= how == ADDRESSED_YES;
    defiance->stretches += defiance->last_xoff_frame != pause.stretch->frame;
    defiance->last_xoff_frame = pause.stretch->frame;
    if (!defiance->packets.count)
        defiance->xoff_frame = pause.stretch->frame;
    sighting_add(&defiance->packets, 1, step->frame, step->now_ns);
    defiance->longest_ns = ROCE_MAX(defiance->longest_ns, step->now_ns - pause.start_ns);
    step->flags |= ROCE_VERDICT_DURING_PAUSE;
    step_mark(step, sender, ROCE_FINDING_PFC_IGNORED, ROCE_SEVERITY_WARNING);
}

/* The sender stopped as the pause began, and went on as it ended. */
static void check_obedience(struct step *step, struct pause pause, const struct half *sender,
                            int64_t since_ns)
{
    int64_t reaction_ns = step->shard->options->pause_reaction_ns;
    bool obeyed = pause.end_ns - pause.start_ns > reaction_ns &&
                  llabs(since_ns - pause.start_ns) <= reaction_ns &&
                  step->now_ns - pause.end_ns <= reaction_ns &&
                  half_path(sender)->unpaused.xoff_frame != pause.stretch->frame;
    struct defiance *defiance = obeyed ? defiance_of(step, pause) : NULL;

    if (defiance)
        defiance->obeyed = true;
}

static void add_kinds(const struct shard *shard, struct pause pause, roce_finding_set *kinds)
{
    bool global = pause.stretch->priority == ROCE_PRIORITY_ALL;

    roce_findings_add(kinds, global ? ROCE_FINDING_GLOBAL_PAUSE : ROCE_FINDING_PFC_PAUSE);
    if (is_storm(shard, pause))
        roce_findings_add(kinds, ROCE_FINDING_PFC_STORM);
}

int64_t book_pauses(struct step *step, struct half *requester, struct half *sender,
                    int64_t since_ns, bool busy)
{
    const struct shard *shard = step->shard;
    int64_t gap = elapsed(since_ns, step->now_ns);
    int64_t waited = 0;
    roce_finding_set kinds = {0};

    for (uint32_t left = pauses_after(shard->timeline, sender, since_ns); left; left &= left - 1) {
        struct pause pause = first_of(shard->timeline, sender, left);

        if (step->now_ns < pause.end_ns)
            check_defiance(step, pause, sender);
        /* A packet that passes during a pause has not waited for it. */
        if (pause.end_ns > step->now_ns)
            continue;
        int64_t overlap = overlap_with(shard, pause, sender, since_ns, step->now_ns);
        waited += overlap;
        if (overlap) {
            add_kinds(shard, pause, &kinds);
            check_obedience(step, pause, sender, since_ns);
        }
    }
    waited = ROCE_MIN(waited, gap);
    if (!waited || (step->flags & ROCE_VERDICT_RETRANSMISSION) ||
        (!busy && gap > WAITED_FACTOR * waited + WAITED_SLACK_NS))
        return 0;
    ROCE_FOR_EACH_KIND(kind, kinds)
        step_mark(step, requester, kind,
                  kind == ROCE_FINDING_PFC_STORM ? ROCE_SEVERITY_ERROR : ROCE_SEVERITY_INFO);
    return waited;
}
