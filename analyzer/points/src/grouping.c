/* First sources are chained into rotated sets, and then chains are paired into taps. */
#include "points/grouping.h"

#include "base/array.h"
#include "base/macros.h"
#include "kinship.h"

/* Sources that continue one another. */
struct chain {
    struct roce_profile whole;
    size_t first; /* its earliest member */
    bool is_paired;
};

struct grouping {
    struct roce_member *members;
    size_t count;
    struct chain *chains;
    size_t chain_count;
};

struct start {
    int64_t time_ns;
    size_t member;
};

const char *roce_formation_name(unsigned bit)
{
    static const char *const names[ROCE_FORMATIONS] = {"rotation", "tap",  "interface",
                                                       "session",  "user", "summary"};
    return names[bit];
}

bool roce_ends_matter(const struct roce_profile *a, const struct roce_profile *b)
{
    return a->rdma_packets && b->rdma_packets && roce_may_share_place(a, b);
}

static void unite(struct grouping *grouping, size_t one, size_t other, unsigned formation)
{
    struct roce_member *members = grouping->members;
    const size_t kept = ROCE_MIN(members[one].leader, members[other].leader);
    const size_t gone = ROCE_MAX(members[one].leader, members[other].leader);

    members[kept].formation |= members[gone].formation | formation;
    for (size_t i = gone; i < grouping->count; i++)
        if (members[i].leader == gone)
            members[i].leader = kept;
}

/* Of several that it could continue, the one that ended last; or else the number of chains. */
static size_t chain_before(const struct grouping *grouping, const struct roce_profile *next)
{
    const struct chain *chains = grouping->chains;
    size_t best = grouping->chain_count;

    for (size_t i = 0; i < grouping->chain_count; i++)
        if ((best > i || chains[i].whole.last_ns > chains[best].whole.last_ns) &&
            roce_continues(&chains[i].whole, next))
            best = i;
    return best;
}

static void add_to_chain(struct grouping *grouping, size_t member)
{
    const struct roce_profile *profile = grouping->members[member].profile;
    const size_t place = chain_before(grouping, profile);
    struct chain *chain = &grouping->chains[place];

    if (place < grouping->chain_count) {
        unite(grouping, chain->first, member, ROCE_FORMED_BY_ROTATION);
    } else {
        grouping->chain_count++;
        chain->first = member;
    }
    roce_profile_merge(&chain->whole, profile);
}

static int by_time(const void *first, const void *second)
{
    const struct start *a = first;
    const struct start *b = second;

    return a->time_ns != b->time_ns ? ROCE_ORDER(a->time_ns, b->time_ns)
                                    : ROCE_ORDER(a->member, b->member);
}

/* A short source may lack what would have tied it to its neighbour, and a whole chain has that. */
static void join_chains(struct grouping *grouping)
{
    const size_t count = grouping->chain_count;

    grouping->chain_count = ROCE_MIN(count, 1);
    for (const struct chain *next = grouping->chains + 1; next < grouping->chains + count; next++) {
        const size_t place = chain_before(grouping, &next->whole);
        struct chain *chain = &grouping->chains[place];

        if (place < grouping->chain_count) {
            unite(grouping, chain->first, next->first, ROCE_FORMED_BY_ROTATION);
            roce_profile_merge(&chain->whole, &next->whole);
        } else {
            grouping->chain_count++;
            memmove(chain, next, sizeof *chain);
        }
    }
}

static void make_chains(struct grouping *grouping, struct start *starts)
{
    for (size_t i = 0; i < grouping->count; i++)
        starts[i] = (struct start){grouping->members[i].profile->first_ns, i};
    qsort(starts, grouping->count, sizeof *starts, by_time);
    for (size_t i = 0; i < grouping->count; i++)
        if (grouping->members[starts[i].member].profile->rdma_packets)
            add_to_chain(grouping, starts[i].member);
}

static bool are_mirrored(const struct grouping *grouping, const struct chain *a,
                         const struct chain *b)
{
    (void)grouping;
    return roce_mirror_each_other(&a->whole, &b->whole);
}

/*
 * Such as mirrors of what two routed ports receive. Two uplinks can look the same, but if those
 * hosts' packets were captured nowhere else, only the two together show a connection.
 */
static bool are_all_there_is(const struct grouping *grouping, const struct chain *a,
                             const struct chain *b)
{
    if (!roce_answer_each_other(&a->whole, &b->whole))
        return false;
    for (struct chain *it = grouping->chains; it < grouping->chains + grouping->chain_count; it++)
        if (it != a && it != b && roce_share_hosts(&it->whole, &a->whole))
            return false;
    return true;
}

/* Chains are in order of time, so of several that fit, the first began nearest to it. */
static void pair_chains(struct grouping *grouping,
                        bool (*fit)(const struct grouping *, const struct chain *,
                                    const struct chain *))
{
    struct chain *end = grouping->chains + grouping->chain_count;

    for (struct chain *a = grouping->chains; a < end; a++) {
        for (struct chain *b = a + 1; b < end && !a->is_paired; b++) {
            if (b->is_paired || !roce_may_be_halves(&a->whole, &b->whole) || !fit(grouping, a, b))
                continue;
            a->is_paired = b->is_paired = true;
            unite(grouping, a->first, b->first, ROCE_FORMED_AS_TAP);
        }
    }
}

static bool is_collectors(const struct roce_member *member)
{
    return member->profile->sflow_datagrams && !member->profile->rdma_packets;
}

/* Samples name their switch, so it matters not which file or collector has them. */
static void join_collectors(struct grouping *grouping)
{
    size_t first = grouping->count;

    for (size_t i = 0; i < grouping->count; i++) {
        if (is_collectors(&grouping->members[i]) && first < i)
            unite(grouping, first, i, ROCE_FORMED_BY_ROTATION);
        else if (is_collectors(&grouping->members[i]))
            first = i;
    }
}

static void adopt_idle_members(struct grouping *grouping)
{
    const struct roce_member *members = grouping->members;

    for (size_t i = 1; i < grouping->chain_count; i++)
        if (members[grouping->chains[i].first].leader != members[grouping->chains[0].first].leader)
            return;
    for (size_t i = 0, first = SIZE_MAX; i < grouping->count; i++) {
        if (grouping->chain_count && is_collectors(&members[i]))
            continue;
        first = ROCE_MIN(first, i);
        if (members[i].leader != members[first].leader)
            unite(grouping, first, i, 0);
    }
}

bool roce_group(struct roce_member *members, size_t count)
{
    struct chain *chains = calloc(count + 1, sizeof *chains);
    struct grouping grouping = {members, count, chains, 0};
    struct start *starts = calloc(count + 1, sizeof *starts);
    const bool has_memory = chains && starts;

    for (size_t i = 0; i < count; i++)
        members[i] = (struct roce_member){members[i].profile, .leader = i};
    if (has_memory) {
        make_chains(&grouping, starts);
        if (grouping.chain_count < count)
            join_chains(&grouping);
        pair_chains(&grouping, are_mirrored);
        pair_chains(&grouping, are_all_there_is);
        join_collectors(&grouping);
        adopt_idle_members(&grouping);
    }
    free(chains);
    free(starts);
    return has_memory;
}
