/*
 * Between which stops a flow's packets were lost. Only a loss that made a requester go back counts,
 * so what a tap drops by itself does not. Such a packet passes every point up to where it is lost.
 */
#include "blame.h"

static uint64_t missing_at(const struct visit *visit)
{
    return (uint64_t)visit->trail.episodes[ROCE_COPY_MISSING] +
           visit->trail.episodes[ROCE_COPY_DAMAGED];
}

/* The request got through, and its answer was lost on the way back. */
static uint64_t answers_lost_at(const struct visit *visit)
{
    return (uint64_t)visit->trail.episodes[ROCE_COPY_ANSWERED] +
           visit->trail.episodes[ROCE_COPY_REPLY_MISSING];
}

static uint64_t passed_at(const struct visit *visit)
{
    return visit->trail.episodes[ROCE_COPY_PASSED] + answers_lost_at(visit);
}

/* Then it was late, and not lost. */
static bool all_got_through(const struct flow *flow, uint32_t from, uint32_t to)
{
    if (!from || to > flow->path_length || from >= to)
        return false;
    const struct visit *a = &flow->visits[from - 1];
    const struct visit *b = &flow->visits[to - 1];
    return a->packets + a->resent == b->packets + b->resent && !a->unseen && !b->unseen &&
           a->damaged == b->damaged;
}

static void add_loss(struct model *model, struct flow *flow, uint32_t from, uint32_t to,
                     uint64_t count)
{
    if (count && from < to && !all_got_through(flow, from, to))
        model_add(model, &model->losses, &(struct loss){flow, from, to, count, false},
                  sizeof(struct loss));
}

static bool covers(const struct flow *flow, const struct visit *visit)
{
    const struct visit *owner = flow->owner;

    return reaches((double)visit->packets, (double)owner->packets, COVERING_PERCENT) ||
           reaches((double)(visit->trail.last_ns - visit->trail.first_ns),
                   (double)(owner->trail.last_ns - owner->trail.first_ns), COVERING_PERCENT);
}

/* The flow's stop at a point, or `otherwise`. */
static uint32_t stop_at(const struct flow *flow, const struct visit *visit, uint32_t otherwise)
{
    for (uint32_t i = 0; visit && i < flow->path_length; i++) {
        if (flow->visits[i].point == visit->point)
            return i + 1;
    }
    return otherwise;
}

/* An answer passes the points nearer the responder, and not the others. Returns how many. */
static uint64_t place_answers(struct model *model, const struct flow *flow)
{
    struct flow *back = flow->peer;
    const struct visit *nearer = NULL;
    uint64_t placed = 0;
    uint64_t unseen = 0;

    for (const struct visit *it = flow->visits; back && it < flow->visits + flow->path_length;
         it++) {
        uint64_t answered = ROCE_MAX(it->trail.episodes[ROCE_COPY_ANSWERED], placed);

        if (!it->is_paired || !covers(flow, it))
            continue;
        add_loss(model, back, stop_at(back, it, 0), stop_at(back, nearer, back->path_length + 1),
                 answered - placed);
        placed = answered;
        unseen = it->trail.episodes[ROCE_COPY_REPLY_MISSING];
        nearer = it;
    }
    if (nearer)
        add_loss(model, back, 0, stop_at(back, nearer, back->path_length + 1), unseen);
    return placed + unseen;
}

/* How many of a flow's lost requests a visit shows to have passed it, and not to have reached it.
 */
struct sight {
    uint64_t passed;
    uint64_t missing;
};

/* A tap that drops packets will now and then drop the very one that the network goes on to lose. */
static bool misses_one_by_chance(const struct site *site)
{
    const struct roce_snapshot *snapshot = site->snapshot;

    for (size_t i = 0; snapshot->totals.counters.unseen_packets && i < snapshot->finding_count;
         i++) {
        if (snapshot->findings[i].kind == ROCE_FINDING_LOSS_BEFORE_TAP)
            return snapshot->findings[i].count == 1;
    }
    return false;
}

/* Only with the answers in sight does every go-back show, so that what did not pass was missing. */
static struct sight sight_at(const struct model *model, const struct flow *flow, uint32_t stop,
                             uint64_t lost, uint64_t spared)
{
    const struct visit *visit = &flow->visits[stop - 1];
    uint64_t passed = ROCE_MIN(passed_at(visit) - ROCE_MIN(spared, passed_at(visit)), lost);

    if (!covers(flow, visit))
        return (struct sight){0};
    if (stop == 1 && misses_one_by_chance(&model->sites[visit->point]))
        return (struct sight){passed, 0};
    return (struct sight){passed, visit->is_paired ? lost - passed
                                                   : ROCE_MIN(missing_at(visit), lost - passed)};
}

/*
 * A requester sends all again that is not acknowledged, so its first packet may well have passed.
 * Those behind it that were lost are new to the later points, which so count fewer resends.
 */
static uint64_t place_tails(struct model *model, struct flow *flow, uint64_t count)
{
    uint32_t from = 0;

    for (uint32_t stop = 1; count && stop <= flow->path_length; stop++) {
        const struct visit *visit = &flow->visits[stop - 1];

        if (!covers(flow, visit))
            continue;
        if (from && visit->resent < flow->visits[from - 1].resent) {
            count = ROCE_MIN(count, flow->visits[from - 1].resent - visit->resent);
            add_loss(model, flow, from, stop, count);
            return count;
        }
        from = stop;
    }
    /* What reached its receiver whole was only answered late. */
    return from && model->sites[flow->visits[from - 1].point].host == flow->destination
               ? ROCE_MIN(count, flow->timeouts)
               : 0;
}

/* The losses are taken from the one that got furthest to the one that got least far. */
static void place_requests(struct model *model, struct flow *flow)
{
    /* A connection's last episode is its death, which is no mere loss. */
    uint64_t spared = place_answers(model, flow) + (flow->failure != NULL);
    uint64_t all = missing_at(flow->owner) + passed_at(flow->owner);
    uint64_t lost = all - ROCE_MIN(spared, all);
    uint64_t through = sight_at(model, flow, flow->path_length, lost, spared).passed;

    for (uint64_t done = place_tails(model, flow, through), next; done < lost; done = next) {
        uint32_t from = 0;
        uint32_t to = flow->path_length + 1;

        next = lost;
        for (uint32_t stop = flow->path_length; stop > 0 && !from; stop--) {
            struct sight sight = sight_at(model, flow, stop, lost, spared);

            if (sight.passed > done) {
                from = stop;
                next = ROCE_MIN(next, sight.passed);
            } else if (lost - sight.missing <= done) {
                to = stop;
            } else {
                next = ROCE_MIN(next, lost - sight.missing);
            }
        }
        add_loss(model, flow, from, to, next - done);
    }
}

/* UC and TCP have no episodes. A packet is lost if a later point lacks it, and shows a sign of
 * that. */
static void place_by_counts(struct model *model, struct flow *flow)
{
    for (uint32_t stop = 1; stop < flow->path_length; stop++) {
        const struct visit *from = &flow->visits[stop - 1];
        const struct visit *to = from + 1;
        uint64_t before = from->packets + from->resent;
        uint64_t signs =
            from->is_stream ? from->resent : to->unseen - ROCE_MIN(from->unseen, to->unseen);

        if (!model->sites[to->point].snapshot->capture.dropped_packets)
            add_loss(model, flow, stop, stop + 1,
                     ROCE_MIN(before - ROCE_MIN(to->packets + to->resent, before), signs));
    }
}

void place_losses(struct model *model)
{
    FOR_EACH(struct flow, flow, model->flows) {
        bool is_ours = !roce_findings_have(flow->findings, ROCE_FINDING_PFC_STORM) &&
                       !roce_findings_have(flow->findings, ROCE_FINDING_MTU_BLACK_HOLE) &&
                       !roce_findings_have(flow->findings, ROCE_FINDING_DROPPED_FOR_ICRC);

        if (flow->owner->is_unreliable || flow->owner->is_stream)
            place_by_counts(model, flow);
        else if (is_ours && (flow->trouble_ns || (flow->peer && flow->peer->trouble_ns)))
            place_requests(model, flow);
    }
}
