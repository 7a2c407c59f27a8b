/* When to look for a half's peer, and what follows from finding it. */
#include <stdlib.h>

#include "findings/rules.h"
#include "pair/backlog.h"
#include "pair/candidates.h"
#include "pair/ports.h"
#include "state.h"

/*
 * A capture's first responses may answer requests from before it began, and then suit the wrong
 * QP. After this many, or this long, the right one has been seen too.
 */
#define SETTLED_RESPONSES 4
#define SETTLED_NS        (10 * MILLISECONDS)

/* Each pair found at the end may leave another half with a single candidate. */
#define FINAL_PASSES               8
#define FINAL_COMPARISONS_PER_HALF 64

void pairing_prefetch(struct roce_engine *engine, const struct roce_packet *packet)
{
    const struct hosts *hosts = hosts_get(engine, &packet->source, &packet->destination);
    unsigned direction = path_direction(&packet->source, &packet->destination);

    if (!hosts)
        return;
    roce_prefetch(port_bucket(engine, hosts, direction, packet->source_port));
    roce_prefetch(psn_bucket(engine, hosts, direction, packet->psn >> PSN_BUCKET_BITS));
    roce_prefetch(port_bucket(engine, hosts, hosts_reverse(hosts, direction), packet->source_port));
}

void pairing_enter(struct roce_engine *engine, struct half *half)
{
    struct path *path = half_path(half);

    list_push(&path->unpaired, &half->by_hosts);
    path->unpaired_count++;
    if (half_has_port(half))
        list_push(port_bucket(engine, half->hosts, half->direction, half->source_port),
                  &half->by_port);
}

void pairing_forget(struct half *half)
{
    half_path(half)->unpaired_count -= half->by_hosts.link != NULL;
    half_path(half)->unpaired_responders -= half->backlog != NULL;
    half_path(half)->unpaired_requesters -= half->by_psn.link != NULL;
    list_remove(&half->by_hosts);
    list_remove(&half->by_port);
    list_remove(&half->by_psn);
    free(half->backlog);
    half->backlog = NULL;
}

void pairing_note_requester(struct half *half, uint32_t first_psn)
{
    struct path *path = half_path(half);
    int32_t distance = psn_distance(path->last_first_psn, first_psn);

    path->requesters_in_step += path->requesters++ && abs(distance) < 1 << PSN_BUCKET_BITS;
    path->last_first_psn = first_psn;
}

void pairing_follow_request(struct roce_engine *engine, struct half *half, uint32_t psn)
{
    uint16_t bucket = (uint16_t)(psn >> PSN_BUCKET_BITS);

    if (half->by_psn.link && half->psn_bucket == bucket)
        return;
    half->psn_bucket = bucket;
    half_path(half)->unpaired_requesters += !half->by_psn.link;
    list_push(psn_bucket(engine, half->hosts, half->direction, bucket), &half->by_psn);
}

/* `step` is the packet in hand, or NULL; if it is the newest response, it gets its verdict. */
static void replay(struct roce_engine *engine, struct step *step, struct half *responder)
{
    const struct backlog *backlog = responder->backlog;
    uint64_t kept = 0;

    if (!backlog)
        return;
    for (uint32_t i = 0; i < backlog->count; i++) {
        const struct response *response = &backlog->items[i];
        struct step past = {
            .engine = engine, .now_ns = response->time_ns, .frame = response->frame};

        tracker_response(step && step->frame == response->frame ? step : &past, responder->peer,
                         response);
        kept += response->packets;
    }
    engine->capture.over_limit[ROCE_LIMIT_RESPONSES] += backlog->total - kept;
}

static void share_mtu(struct half *from, struct half *to)
{
    if (from->mtu && (!to->mtu || (to->mtu_unseen && !from->mtu_unseen))) {
        tracker_set_mtu(to, from->mtu);
        to->mtu_unseen = from->mtu_unseen;
    }
}

void pairing_connect(struct roce_engine *engine, struct step *step, struct half *half,
                     struct half *peer, enum roce_pairing how)
{
    if (half_has_port(half) &&
        port_from_both_qps(half->key.qpn, peer->key.qpn) == half->source_port)
        half->hosts->pairs_by_formula++;
    else if (half_has_port(half))
        half->hosts->pairs_against_formula++;
    half_join(engine, half, peer, how);
    share_mtu(half, peer);
    share_mtu(peer, half);
    replay(engine, step, peer);
    replay(engine, step, half);
    pairing_forget(half);
    pairing_forget(peer);
}

static bool try_responder(struct roce_engine *engine, struct step *step, struct half *half,
                          bool settled)
{
    struct half *by_psn = only_psn_match(engine, half);
    struct half *peer = peer_by_formula(engine, half);

    if (!peer)
        peer = peer_by_equal_port(engine, half);
    if (!peer && by_psn && psn_match_is_safe(engine, half, by_psn, settled))
        peer = by_psn;
    if (peer)
        pairing_connect(engine, step, half, peer,
                        peer == by_psn ? ROCE_PAIRED_PSN : ROCE_PAIRED_PORT);
    return peer != NULL;
}

static bool open_backlog(struct roce_engine *engine, struct half *half)
{
    half->backlog = calloc(1, sizeof *half->backlog);
    if (!engine_check(engine, half->backlog))
        return false;
    half_path(half)->unpaired_responders++;
    if (half_has_port(half) && half_return_path(half)->unpaired_count) {
        bool echoed = port_is_echoed(engine, half);

        half->hosts->ports_echoed += echoed;
        half->hosts->ports_not_echoed += !echoed;
    }
    return true;
}

void pairing_response(struct step *step, struct half *half, const struct response *response)
{
    if (!half->backlog && !open_backlog(step->engine, half))
        return;

    struct backlog *backlog = half->backlog;
    bool urgent = response_is_nak(response);

    backlog_add(backlog, response);
    if (!half_return_path(half)->unpaired_count ||
        (!urgent && backlog->total < backlog->next_attempt))
        return;
    backlog->next_attempt = backlog->total + backlog->total / 4;
    try_responder(step->engine, step, half,
                  urgent || backlog->count >= SETTLED_RESPONSES ||
                      elapsed(half->first_ns, step->now_ns) >= SETTLED_NS);
}

/* Tries the unpaired responders opposite, if they are few, until one turns out to be its peer. */
static void try_requester(struct roce_engine *engine, struct half *half)
{
    const struct path *back = half_return_path(half);
    struct half *responders[FEW_HALVES];
    unsigned count = 0;

    if (!back->unpaired_responders || back->unpaired_count > FEW_HALVES)
        return;
    LIST_FOR_EACH(node, back->unpaired)
        responders[count++] = LIST_OWNER(node, struct half, by_hosts);
    for (unsigned i = 0; i < count && !half->peer; i++) {
        if (responders[i]->backlog)
            try_responder(engine, NULL, responders[i], true);
    }
}

static const struct response *last_nak(const struct backlog *backlog)
{
    for (uint32_t i = backlog ? backlog->count : 0; i-- > 0;) {
        if (response_is_nak(&backlog->items[i]))
            return &backlog->items[i];
    }
    return NULL;
}

/* A NAK for the very PSN that a requester goes back to explains that, even if it pairs nothing. */
static void borrow_nak(const struct step *step, struct half *half)
{
    const struct recovery *recovery = &half_troubles(half)->recovery;
    const struct response *best = NULL;
    unsigned visited = 0;

    LIST_FOR_EACH(node, half_return_path(half)->unpaired) {
        const struct response *nak = last_nak(LIST_OWNER(node, struct half, by_hosts)->backlog);

        if (++visited > FEW_HALVES)
            break;
        if (nak && nak->psn == step->packet->psn && !response_is_fatal(nak) &&
            nak->frame > recovery->episode.round_frame && (!best || nak->frame > best->frame))
            best = nak;
    }
    if (best) {
        struct step past = {.engine = step->engine, .now_ns = best->time_ns, .frame = best->frame};
        int64_t psn = psn_unwrap(half->tracker.next, best->psn);

        tracker_reach_back(&half->tracker, psn);
        recovery_nak(&past, half, psn, best);
    }
}

void pairing_hurry(struct step *step, struct half *half)
{
    if (half->backlog)
        try_responder(step->engine, NULL, half, true);
    if (!half->peer)
        try_requester(step->engine, half);
    if (!half->peer && (step->traits & ROCE_OP_REQUEST))
        borrow_nak(step, half);
}

bool pairing_has_newcomer_for(struct roce_engine *engine, const struct half *half,
                              const struct response *response)
{
    struct backlog backlog = {0};
    struct half probe = {.key = half->key,
                         .hosts = half->hosts,
                         .direction = half->direction,
                         .transport = half->transport,
                         .backlog = &backlog};

    if (!half_return_path(half)->unpaired_count)
        return false;
    backlog_add(&backlog, response);

    const struct half *match = only_psn_match(engine, &probe);

    return match && match->first_ns > half->last_ns &&
           backlog_starts_with(&backlog, &match->tracker);
}

static bool try_settled(struct roce_engine *engine, struct half *half)
{
    if (!half->by_hosts.link || !half_return_path(half)->unpaired_count)
        return false;
    if (half->backlog)
        return try_responder(engine, NULL, half, true);

    struct half *peer = peer_by_formula(engine, half);

    if (peer && peer->backlog)
        return try_responder(engine, NULL, peer, true);
    if (peer)
        pairing_connect(engine, NULL, half, peer, ROCE_PAIRED_PORT);
    return peer != NULL;
}

void pairing_retry_if_quiet(struct roce_engine *engine, struct half *half, int64_t now_ns)
{
    if (elapsed(half->first_ns, now_ns) >= SETTLED_NS)
        try_settled(engine, half);
}

static void eliminate(struct roce_engine *engine, struct half *half)
{
    struct half *peer = half->by_hosts.link ? peer_by_elimination(half) : NULL;

    if (peer)
        pairing_connect(engine, NULL, half, peer, ROCE_PAIRED_ELIMINATION);
}

/* A fatal NAK speaks for itself, even if the request that it refuses was never found. */
static void judge_orphans(struct roce_engine *engine, const struct half *half)
{
    for (uint32_t i = 0; half->backlog && i < half->backlog->count; i++) {
        const struct response *response = &half->backlog->items[i];

        if (response_is_fatal(response)) {
            judge_fatal_nak(&engine->ledger, NULL, half, response);
            return;
        }
    }
}

void pairing_last_chance(struct roce_engine *engine, struct half *half)
{
    if (!try_settled(engine, half))
        try_requester(engine, half);
    eliminate(engine, half);
    judge_orphans(engine, half);
}

void pairing_finish(struct roce_engine *engine)
{
    const struct halves *halves = &engine->halves;
    bool progress = true;

    engine->pairing.extra_comparisons += (uint64_t)halves->slab.used * FINAL_COMPARISONS_PER_HALF;
    for (unsigned pass = 0; progress && pass < FINAL_PASSES; pass++) {
        progress = false;
        for (uint32_t slot = 0; slot < halves->slab.slots; slot++) {
            struct half *half = half_at(halves, slot);

            progress |= half && !half->peer && try_settled(engine, half);
        }
    }
}
