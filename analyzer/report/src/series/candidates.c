#include "series/candidates.h"

#include "base/macros.h"

bool roce_candidates_init(struct candidates *candidates)
{
    candidates->slab.object_size = sizeof(struct candidate);
    return table_init(&candidates->by_flow);
}

void roce_candidates_destroy(struct candidates *candidates)
{
    table_destroy(&candidates->by_flow);
    slab_destroy(&candidates->slab);
}

void roce_candidates_give_trace(struct candidates *candidates, struct candidate *candidate)
{
    if (candidate->trace || (!candidates->free_count && candidates->traces_used == TRACES))
        return;
    candidate->trace = candidates->free_count ? candidates->free[--candidates->free_count]
                                              : &candidates->traces[candidates->traces_used++];
    memcpy(candidate->trace->flows, candidate->flows, sizeof candidate->flows);
}

static void take_trace(struct candidates *candidates, struct candidate *candidate)
{
    if (!candidate->trace)
        return;
    memset(candidate->trace, 0, offsetof(struct trace, points));
    candidates->free[candidates->free_count++] = candidate->trace;
    candidate->trace = NULL;
}

static void leave_top(struct candidates *candidates, enum merit merit, struct candidate *candidate)
{
    struct top_k_list *top = &candidates->tops[merit];

    for (size_t i = 0; i < top->count; i++)
        if (top->members[i] == candidate)
            top->members[i] = top->members[--top->count];
    top->bar = 0;
    candidate->tops &= (uint8_t) ~(1U << merit);
    if (!candidate->tops)
        take_trace(candidates, candidate);
}

static struct candidate *weakest_of(const struct top_k_list *top, enum merit merit)
{
    struct candidate *weakest = top->members[0];

    for (size_t i = 1; i < top->count; i++)
        if (top->members[i]->scores[merit] < weakest->scores[merit])
            weakest = top->members[i];
    return weakest;
}

/* A narrow lead is not worth the history that the loser has gathered. */
static bool make_room(struct candidates *candidates, enum merit merit, uint64_t score)
{
    struct top_k_list *top = &candidates->tops[merit];

    if (top->count < TOP_K_SIZE)
        return true;

    struct candidate *weakest = weakest_of(top, merit);
    uint64_t bar = weakest->scores[merit] + (weakest->scores[merit] & COUNT_MASK) / 4;

    if (score > bar)
        leave_top(candidates, merit, weakest);
    top->bar = bar;
    return score > bar;
}

void roce_candidates_challenge(struct candidates *candidates, struct candidate *candidate)
{
    for (enum merit merit = 0; merit < MERITS; merit++) {
        struct top_k_list *top = &candidates->tops[merit];
        uint64_t score = candidate->scores[merit];

        if (candidate->tops >> merit & 1 || score <= top->bar ||
            !make_room(candidates, merit, score))
            continue;
        top->members[top->count++] = candidate;
        candidate->tops |= (uint8_t)(1U << merit);
        roce_candidates_give_trace(candidates, candidate);
    }
}

static void set_flow(struct candidates *candidates, uint32_t slot, size_t side, roce_flow flow)
{
    struct candidate *candidate = slab_at(&candidates->slab, slot);

    if (candidate->flows[side])
        table_remove(&candidates->by_flow, hash_of_flow(candidate->flows[side]), slot);
    if (flow && !table_insert(&candidates->by_flow, hash_of_flow(flow), slot))
        candidates->out_of_memory = true;
    candidate->flows[side] = flow;
    if (candidate->trace)
        candidate->trace->flows[side] = flow;
}

void roce_candidates_forget(struct candidates *candidates, roce_flow flow)
{
    uint32_t slot;
    struct candidate *candidate = flow ? candidate_of(candidates, flow, &slot) : NULL;

    if (!candidate)
        return;
    for (enum merit merit = 0; merit < MERITS; merit++)
        if (candidate->tops >> merit & 1)
            leave_top(candidates, merit, candidate);
    take_trace(candidates, candidate);
    set_flow(candidates, slot, 0, 0);
    set_flow(candidates, slot, 1, 0);
    slab_give(&candidates->slab, slot);
}

static void absorb(struct candidate *candidate, const struct candidate *other)
{
    uint64_t trouble = candidate->scores[MERIT_TROUBLE];
    uint64_t other_trouble = other->scores[MERIT_TROUBLE];

    candidate->scores[MERIT_NAMED] |= other->scores[MERIT_NAMED];
    candidate->scores[MERIT_TROUBLE] =
        ROCE_MAX(trouble, other_trouble) + (ROCE_MIN(trouble, other_trouble) & COUNT_MASK);
    candidate->scores[MERIT_BYTES] += other->scores[MERIT_BYTES];
    candidate->host_selected |= other->host_selected;
    candidate->qp_selected |= other->qp_selected;
}

static size_t points_held(const struct candidate *candidate)
{
    return candidate->trace ? 1 + candidate->trace->count : 0;
}

struct candidate *roce_candidates_unite(struct candidates *candidates, roce_flow flow,
                                        roce_flow peer)
{
    const roce_flow flows[2] = {flow, peer};
    uint32_t slots[2] = {0};
    struct candidate *found[2] = {candidate_of(candidates, flow, &slots[0]),
                                  peer ? candidate_of(candidates, peer, &slots[1]) : NULL};

    if (!found[0] && !found[1]) {
        found[0] = slab_take(&candidates->slab, &slots[0]);
        if (!found[0]) {
            candidates->out_of_memory = true;
            return NULL;
        }
        set_flow(candidates, slots[0], 0, flow);
    }
    if (!peer || found[0] == found[1])
        return found[0];

    /* Two traces cannot be joined, so the longer one stays. */
    size_t stays = !found[0] || (found[1] && points_held(found[1]) > points_held(found[0]));

    if (found[!stays]) {
        absorb(found[stays], found[!stays]);
        roce_candidates_forget(candidates, flows[!stays]);
    }
    set_flow(candidates, slots[stays], found[stays]->flows[0] == flows[stays], flows[!stays]);
    return found[stays];
}
