/*
 * Finding a packet's partner. Without IPv4 IDs, a packet and its resends are the same bytes, so
 * each capture may have several candidates. They are paired in order, leaving out those without
 * which the delays look most like the delays of the packets before them.
 */
#include <math.h>

#include "state.h"

#define CANDIDATES 8

/* A pair costs at most 1, so pairing two packets always beats leaving both out. */
#define COST_OF_LEAVING_OUT 0.55F
#define COST_OF_BEING_EARLY 0.3F

/* A packet may seem to arrive this long before it left, as timestamps jitter. */
#define JITTER_NS (5 * MICROSECONDS)

struct candidates {
    size_t count;
    struct entry *entries[CANDIDATES];
};

bool roce_compare_alike(const struct entry *a, const struct entry *b)
{
    unsigned both = a->flags & b->flags;

    if (!same_sequence(a, b) || a->opcode != b->opcode || a->length != b->length ||
        a->ip_id != b->ip_id)
        return false;
    if ((a->flags | b->flags) & ENTRY_DAMAGED)
        return true;
    if ((both & ENTRY_HAS_DETAIL) && a->detail != b->detail)
        return false;
    /* The ICRC covers the source port, which some devices rewrite. */
    return !(both & ENTRY_INTACT) || a->content == b->content || a->source_port != b->source_port;
}

static void gather(const struct waitlist *waitlist, struct entry *from, const struct entry *like,
                   struct candidates *candidates)
{
    candidates->count = 0;
    for (struct entry *entry = from; entry && candidates->count < CANDIDATES;
         entry = waitlist_newer(waitlist, entry))
        if (!(entry->flags & ENTRY_MATCHED) && roce_compare_alike(entry, like))
            candidates->entries[candidates->count++] = entry;
}

/* Grows ever more slowly, so that one long delay weighs less than many that are a little off. */
static float cost_of_pair(const struct direction *direction, int64_t lag_ns, int64_t horizon_ns)
{
    float surprise = (float)llabs(lag_ns - direction->recent_lag_ns) / RESOLUTION_NS;
    float cost = log2f(1 + surprise) / log2f(2 + (float)horizon_ns / RESOLUTION_NS);
    int64_t earliest_ns = ROCE_MIN(delay_of(direction, direction->recent_lag_ns), 0) - JITTER_NS;

    if (direction->view.upstream != ROCE_SIDE_UNKNOWN && delay_of(direction, lag_ns) < earliest_ns)
        cost += COST_OF_BEING_EARLY;
    return fminf(cost, 1);
}

/* It is free for a duplicate, and for one whose partner may lie beyond the other list's end. */
static float cost_of_leaving_out(const struct entry *entry, size_t next_of_others)
{
    return (entry->flags & ENTRY_COPY) || next_of_others == CANDIDATES ? 0 : COST_OF_LEAVING_OUT;
}

/* The usual edit distance, from the lists' ends. Returns the partner of the first of `own`. */
static struct entry *align(const struct comparer *comparer, enum tier tier, enum roce_side tap,
                           const struct candidates *own, const struct candidates *others)
{
    const struct direction *direction = direction_of(comparer, own->entries[0]);
    float rest[CANDIDATES + 2][CANDIDATES + 2] = {{0}};
    struct entry *partner = NULL;

    for (size_t i = own->count + 1; i-- > 0;) {
        for (size_t j = others->count + 1; j-- > 0;) {
            struct entry *a = i < own->count ? own->entries[i] : NULL;
            struct entry *b = j < others->count ? others->entries[j] : NULL;
            float without_a = a ? rest[i + 1][j] + cost_of_leaving_out(a, j) : INFINITY;
            float without_b = b ? rest[i][j + 1] + cost_of_leaving_out(b, i) : INFINITY;
            float paired = INFINITY;

            if (a && b) {
                int64_t lag_ns = (b->time_ns - a->time_ns) * (tap == ROCE_SIDE_FIRST ? 1 : -1);
                paired = rest[i + 1][j + 1] +
                         cost_of_pair(direction, lag_ns, comparer->horizons_ns[tier]);
            }
            rest[i][j] = a || b ? fminf(paired, fminf(without_a, without_b)) : 0;
            if (i == 0 && b && rest[i][j] == paired)
                partner = b;
            else if (i == 0 && rest[i][j] == without_a)
                partner = NULL;
        }
    }
    return partner;
}

/* Damage to a header hides a packet from the search, but leaves it the ICRC that it set out with.
 */
static struct entry *find_by_icrc(const struct comparer *comparer, enum tier tier,
                                  enum roce_side other, const struct entry *entry)
{
    const struct waitlist *waitlist = &comparer->waitlists[tier][other];
    uint64_t count = ROCE_MIN(comparer->damaged[other].count, DAMAGED_KEPT);

    for (size_t i = 0; i < count && (entry->flags & ENTRY_INTACT); i++) {
        const struct entry *damaged = &comparer->damaged[other].ring[i];
        if (damaged->content != entry->content || roce_compare_alike(damaged, entry))
            continue;
        for (struct entry *e = waitlist_oldest_like(waitlist, damaged); e;
             e = waitlist_newer(waitlist, e))
            if (e->frame == damaged->frame && !(e->flags & ENTRY_MATCHED))
                return e;
    }
    return NULL;
}

struct entry *roce_compare_partner(const struct comparer *comparer, enum tier tier,
                                   enum roce_side tap, struct entry *entry)
{
    const struct waitlist *waitlist = &comparer->waitlists[tier][other_tap(tap)];
    struct entry *damaged = find_by_icrc(comparer, tier, other_tap(tap), entry);
    struct candidates others;
    struct candidates own;

    gather(waitlist, waitlist_oldest_like(waitlist, entry), entry, &others);
    if (others.count == 0)
        return damaged;
    gather(&comparer->waitlists[tier][tap], entry, entry, &own);
    if (own.count == 0)
        return NULL;
    if (ROCE_LIKELY(own.count == 1 && others.count == 1 &&
                    !((entry->flags | others.entries[0]->flags) & ENTRY_COPY)))
        return others.entries[0];

    struct entry *partner = align(comparer, tier, tap, &own, &others);
    return partner ? partner : damaged;
}
