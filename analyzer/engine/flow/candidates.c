#include "candidates.h"

#include "ports.h"

/* A response trails its requester's newest packet by at most this many PSN buckets. */
#define BUCKETS_IN_FLIGHT 4

struct matches {
    struct half *half; /* the last that fits */
    struct half *doubtful_half;
    unsigned counts[FIT_YES + 1];
};

static struct list_node **bucket_in(struct list_node **buckets, const struct pair *pair,
                                    unsigned direction, uint32_t value)
{
    uint64_t path = hash_add(pair->hash, (uint64_t)direction << 32);

    return &buckets[(path + value) % PAIRING_BUCKETS];
}

struct list_node **port_bucket(struct flows *flows, const struct pair *pair, unsigned direction,
                               uint16_t port)
{
    return bucket_in(flows->pairing->by_port, pair, direction, port);
}

struct list_node **psn_bucket(struct flows *flows, const struct pair *pair, unsigned direction,
                              uint32_t bucket)
{
    return bucket_in(flows->pairing->by_psn, pair, direction, bucket);
}

static bool spend_comparison(const struct flows *flows, struct pair *pair)
{
    uint64_t for_finish =
        flows->finishing ? (uint64_t)pair->references * FINAL_COMPARISONS_PER_HALF : 0;

    if (pair->comparisons >=
        COMPARISONS_AT_START + for_finish + (uint64_t)COMPARISONS_PER_PACKET * pair->recent.count)
        return false;
    pair->comparisons++;
    return true;
}

static unsigned opposite(const struct half *half)
{
    return pair_reverse(half->pair, half->direction);
}

/* A mirror often tags one direction only, and routing may give each its own VLAN or VNI. */
static bool scopes_agree(const struct half *a, const struct half *b)
{
    return a->scope == b->scope || (!half_path(a)->several_scopes && !half_path(b)->several_scopes);
}

/* A bucket may also hold halves of other paths, which must not count in any way. */
static bool is_opposite(const struct half *half, const struct half *other)
{
    return other->pair == half->pair && other->direction == opposite(half);
}

static bool could_be_peers(const struct half *half, const struct half *other)
{
    return other != half && is_opposite(half, other) && other->transport == half->transport &&
           scopes_agree(half, other);
}

static bool contradicts(const struct half *responder, const struct half *requester)
{
    return backlog_of(responder) && rc_is_requester(requester) &&
           backlog_fit(backlog_of(responder), requester) == FIT_NO;
}

static enum fit fit_of(const struct half *half, const struct half *other)
{
    enum fit fit = backlog_fit(backlog_of(half), other);

    return fit != FIT_NO && contradicts(other, half) ? FIT_NO : fit;
}

/* The unpaired halves opposite with a source port; false if they are too many to mean anything. */
static bool on_port(struct flows *flows, const struct half *half, uint16_t port,
                    struct half *found[FEW_HALVES], unsigned *count)
{
    unsigned visited = 0;

    *count = 0;
    /* The bucket of a port that nobody uses may be that of one that thousands share. */
    if (!path_may_have_port(half_return_path(half), port))
        return true;
    LIST_FOR_EACH(node, *port_bucket(flows, half->pair, opposite(half), port)) {
        struct half *other = HALF_AT(node, by_port);

        if (!is_opposite(half, other) || other->source_port != port)
            continue;
        if (++visited > FEW_HALVES)
            return false;
        if (could_be_peers(half, other) && half_has_port(other))
            found[(*count)++] = other;
    }
    return true;
}

bool port_is_echoed(struct flows *flows, const struct half *half)
{
    struct half *found[FEW_HALVES];
    unsigned count;

    return !on_port(flows, half, half->source_port, found, &count) || count > 0;
}

static bool is_consistent(const struct half *half, const struct half *other)
{
    return !contradicts(half, other) && !contradicts(other, half);
}

static bool ports_are_diverse(const struct half *half)
{
    return half_return_path(half)->port_count > 1;
}

static struct half *peer_by_both_qps(struct flows *flows, const struct half *half)
{
    const struct pair *pair = half->pair;
    struct half *found[FEW_HALVES];
    struct half *match = NULL;
    unsigned count;
    unsigned consistent = 0;

    if (!on_port(flows, half, half->source_port, found, &count))
        return NULL;
    for (unsigned i = 0; i < count; i++) {
        if (!is_consistent(half, found[i]))
            continue;
        consistent++;
        if (port_from_both_qps(half->qpn, found[i]->qpn) != half->source_port)
            continue;
        if (match)
            return NULL;
        match = found[i];
    }

    /* One candidate in 16,384 meets the formula by luck, so it must be known to be in use. */
    bool in_use = ports_are_diverse(half) && pair->paired_by_formula > pair->paired_against_formula;

    return consistent == 1 || in_use ? match : NULL;
}

static struct half *peer_by_own_qp(struct flows *flows, const struct half *half,
                                   enum own_port_scheme scheme)
{
    struct half *found[FEW_HALVES];
    struct half *match = NULL;
    unsigned count;

    if (!on_port(flows, half, port_from_own_qp(scheme, half->qpn), found, &count))
        return NULL;
    for (unsigned i = 0; i < count; i++) {
        if (port_from_own_qp(scheme, found[i]->qpn) != half->source_port ||
            !is_consistent(half, found[i]))
            continue;
        if (match)
            return NULL;
        match = found[i];
    }
    return match;
}

struct half *peer_by_formula(struct flows *flows, const struct half *half)
{
    struct half *peer = half_has_port(half) ? peer_by_both_qps(flows, half) : NULL;

    for (unsigned scheme = 0; !peer && half_has_port(half) && scheme < OWN_PORT_SCHEMES; scheme++)
        peer = peer_by_own_qp(flows, half, scheme);
    return peer;
}

static bool ports_are_symmetric(const struct half *half)
{
    const struct pair *pair = half->pair;

    return half_has_port(half) && ports_are_diverse(half) && pair->ports_echoed >= 2 &&
           (uint64_t)pair->ports_not_echoed * EXCEPTION_RATIO <= pair->ports_echoed;
}

struct half *peer_by_equal_port(struct flows *flows, const struct half *half)
{
    const struct path *path = half_return_path(half);
    struct half *found[FEW_HALVES];
    struct half *match = NULL;
    unsigned count;

    /* Where QPs share a few ports, an equal one is little evidence. */
    if (!backlog_of(half) || !ports_are_symmetric(half) ||
        (path->port_count <= PATH_FEW_PORTS && path->port_count < path->halves_with_port) ||
        !on_port(flows, half, half->source_port, found, &count))
        return NULL;
    for (unsigned i = 0; i < count; i++) {
        if (fit_of(half, found[i]) == FIT_NO)
            continue;
        if (match)
            return NULL;
        match = found[i];
    }
    return match && fit_of(half, match) >= FIT_DOUBTFUL ? match : NULL;
}

/* False once the search is known to be ambiguous. */
static bool compare(struct flows *flows, const struct half *half, struct half *other,
                    struct matches *matches)
{
    if (!spend_comparison(flows, half->pair))
        return false;

    enum fit fit = could_be_peers(half, other) ? fit_of(half, other) : FIT_NO;

    matches->counts[fit]++;
    if (fit == FIT_YES)
        matches->half = other;
    if (fit == FIT_DOUBTFUL)
        matches->doubtful_half = other;
    return matches->counts[FIT_YES] < 2 && !matches->counts[FIT_NEAR];
}

static bool compare_all(struct flows *flows, const struct half *half, struct matches *matches)
{
    const struct path *path = half_return_path(half);
    uint32_t bucket = backlog_newest(backlog_of(half))->psn >> PSN_BUCKET_BITS;

    if (path->unpaired_count <= FEW_HALVES) {
        LIST_FOR_EACH(node, path->unpaired) {
            if (!compare(flows, half, HALF_AT(node, by_path), matches))
                return false;
        }
        return true;
    }
    for (uint32_t i = 0; i <= BUCKETS_IN_FLIGHT + 1; i++) {
        uint32_t near = (bucket - 1 + i) & PSN_MASK >> PSN_BUCKET_BITS;

        LIST_FOR_EACH(node, *psn_bucket(flows, half->pair, opposite(half), near)) {
            struct half *other = HALF_AT(node, by_psn);

            if (is_opposite(half, other) && other->psn_bucket == near &&
                !compare(flows, half, other, matches))
                return false;
        }
    }
    return true;
}

struct half *only_psn_match(struct flows *flows, const struct half *half)
{
    struct matches matches = {0};

    if (!backlog_of(half) || !compare_all(flows, half, &matches))
        return NULL;
    if (matches.half)
        return matches.half;
    return matches.counts[FIT_DOUBTFUL] == 1 ? matches.doubtful_half : NULL;
}

/* QPs that start from one PSN, usually 0, stay close to each other. */
static bool psns_may_coincide(const struct half *half)
{
    return half_return_path(half)->requesters_in_step ||
           backlog_newest(backlog_of(half))->psn < 1u << PSN_BUCKET_BITS;
}

/* More responders than requesters, or one with as good a occurrence, show that a requester is
 * unseen. */
static bool has_rival(struct flows *flows, const struct half *half, const struct half *match)
{
    uint32_t psn = backlog_newest(backlog_of(half))->psn;

    if (half_path(half)->unpaired_responders > half_return_path(half)->unpaired_requesters &&
        psns_may_coincide(half))
        return true;
    LIST_FOR_EACH(node, half_path(half)->unpaired) {
        const struct half *rival = HALF_AT(node, by_path);

        if (!spend_comparison(flows, half->pair))
            return true;
        if (rival != half && backlog_of(rival) && could_be_peers(rival, match) &&
            psn_distance(psn, backlog_newest(backlog_of(rival))->psn) >= 0 &&
            fit_of(rival, match) >= FIT_DOUBTFUL)
            return true;
    }
    return false;
}

/* Where QPs are in step, one match proves little unless both halves are seen from their start. */
static bool is_convincing(const struct half *half, const struct half *match)
{
    bool is_alone = half_path(half)->halves == 1 && half_path(match)->halves == 1;
    unsigned hits = backlog_hits(backlog_of(half), match);

    return hits >= (is_alone ? 1 : CONVINCING_HITS) || backlog_starts_with(backlog_of(half), match);
}

bool psn_match_is_safe(struct flows *flows, const struct half *half, const struct half *match,
                       bool settled)
{
    const struct path *path = half_return_path(half);
    bool ports_differ =
        half_has_port(half) && half_has_port(match) && half->source_port != match->source_port;

    /* Where each QP starts at a random PSN, a match is no luck. */
    if (path->requesters > 2 &&
        (uint64_t)path->requesters_in_step * EXCEPTION_RATIO < path->requesters)
        return true;
    if (ports_differ && ports_are_symmetric(half))
        return false;
    if (has_rival(flows, half, match))
        return false;
    if (psns_may_coincide(half) && !is_convincing(half, match))
        return false;
    return settled || (!ports_differ && path->unpaired_requesters == 1 &&
                       backlog_starts_with(backlog_of(half), match));
}

struct half *peer_by_elimination(const struct half *half)
{
    const struct path *back = half_return_path(half);

    if (half_path(half)->halves != 1 || back->halves != 1 || !back->unpaired)
        return NULL;

    struct half *other = HALF_AT(back->unpaired, by_path);

    if (!could_be_peers(half, other) || !is_consistent(half, other))
        return NULL;
    if ((backlog_of(half) && rc_is_requester(other)) ||
        (backlog_of(other) && rc_is_requester(half)))
        return other;

    /* Two RC halves that do not answer each other are two connections, each seen one way. */
    if (half_is_reliable(half))
        return NULL;
    return half_has_port(half) && half_has_port(other) && half->source_port != other->source_port
               ? NULL
               : other;
}
