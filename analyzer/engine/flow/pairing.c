/* When to look for a half's peer, and what follows from finding it. */

#include "candidates.h"
#include "ports.h"

void pairing_enter(const struct step *step, struct half *half)
{
    struct flows *flows = flows_of(step);
    struct path *path = half_path(half);
    uint32_t slot;

    if (!flows->pairing)
        flows->pairing = calloc(1, sizeof *flows->pairing);
    struct unpaired *unpaired = flows->pairing ? slab_take(&flows->unpaired, &slot) : NULL;
    if (!shard_check(step->shard, unpaired))
        return;
    *unpaired = (struct unpaired){.half = half, .since_frame = step->frame, .slot = slot};
    half->unpaired = unpaired;
    list_push(&path->unpaired, &unpaired->by_path);
    path->unpaired_count++;
    if (half_has_port(half))
        list_push(port_bucket(flows, half->pair, half->direction, half->source_port),
                  &unpaired->by_port);
}

void pairing_forget(struct flows *flows, struct half *half)
{
    struct unpaired *unpaired = half->unpaired;
    struct path *path = half_path(half);

    if (!unpaired)
        return;
    path->unpaired_count--;
    path->unpaired_responders -= unpaired->backlog != NULL;
    path->unpaired_requesters -= unpaired->by_psn.link != NULL;
    list_remove(&unpaired->by_path);
    list_remove(&unpaired->by_port);
    list_remove(&unpaired->by_psn);
    free(unpaired->backlog);
    slab_give(&flows->unpaired, unpaired->slot);
    half->unpaired = NULL;
}

void pairing_note_requester(struct half *half, uint32_t first_psn)
{
    struct path *path = half_path(half);
    int32_t distance = psn_distance(path->last_first_psn, first_psn);

    path->requesters_in_step += path->requesters++ && abs(distance) < 1 << PSN_BUCKET_BITS;
    path->last_first_psn = first_psn;
}

void pairing_follow_request(struct flows *flows, struct half *half, uint32_t psn)
{
    struct list_node *node = half->unpaired ? &half->unpaired->by_psn : NULL;
    uint16_t bucket = (uint16_t)(psn >> PSN_BUCKET_BITS);

    if (!node || (node->link && half->psn_bucket == bucket))
        return;
    half->psn_bucket = bucket;
    half_path(half)->unpaired_requesters += !node->link;
    list_push(psn_bucket(flows, half->pair, half->direction, bucket), node);
}

/* If the step's packet is the newest response, it gets its verdict. */
static void replay(struct step *step, struct half *responder)
{
    const struct backlog *backlog = backlog_of(responder);
    uint64_t kept = 0;

    if (!backlog)
        return;
    for (uint32_t i = 0; i < backlog->count; i++) {
        const struct response *response = &backlog->items[i];
        struct step past = step_at(step->shard, response->time_ns, response->frame);
        bool in_hand = step->packet && step->frame == response->frame;

        rc_apply_response(in_hand ? step : &past, responder->peer, response);
        kept += response->packets;
    }
    step->shard->over_limit[ROCE_LIMIT_RESPONSES] += backlog->total - kept;
}

/* A half that CM has only just made comes after any that has been waiting. */
static uint64_t since_frame(const struct half *half)
{
    return half->unpaired ? half->unpaired->since_frame : UINT64_MAX;
}

void pairing_connect(struct step *step, struct half *half, struct half *peer, enum roce_pairing how)
{
    if (half_has_port(half) && port_from_both_qps(half->qpn, peer->qpn) == half->source_port)
        half->pair->paired_by_formula++;
    else if (half_has_port(half))
        half->pair->paired_against_formula++;
    if (since_frame(half) <= since_frame(peer))
        half_join(step, half, peer, how);
    else
        half_join(step, peer, half, how);
    rc_share_mtu(half, peer);
    rc_share_mtu(peer, half);
    replay(step, peer);
    replay(step, half);
    pairing_forget(flows_of(step), half);
    pairing_forget(flows_of(step), peer);
}

static const struct response *last_nak(const struct backlog *backlog)
{
    for (uint32_t i = backlog ? backlog->count : 0; i-- > 0;) {
        if (response_is_nak(&backlog->items[i]))
            return &backlog->items[i];
    }
    return NULL;
}

/*
 * Twins keep in step, so if the capture has missed one's first requests, its answers fit the
 * other's. Another port hints at that, and the missed twin will soon show itself.
 */
static bool may_answer_twin(const struct step *step, const struct half *half,
                            const struct half *match)
{
    const struct backlog *backlog = backlog_of(half);

    return step->packet && (step->traits & ROCE_OP_RESPONSE) && !last_nak(backlog) &&
           half_has_port(half) && half_has_port(match) && half->source_port != match->source_port &&
           backlog->total < BACKLOG_SIZE && elapsed(half->first_ns, step->now_ns) < SETTLED_NS &&
           !backlog_starts_with(backlog, match);
}

static bool try_responder(struct step *step, struct half *half, bool settled)
{
    struct half *by_psn = only_psn_match(flows_of(step), half);
    struct half *peer = peer_by_formula(flows_of(step), half);

    if (!peer)
        peer = peer_by_equal_port(flows_of(step), half);
    if (!peer && by_psn && !may_answer_twin(step, half, by_psn) &&
        psn_match_is_safe(flows_of(step), half, by_psn, settled))
        peer = by_psn;
    if (peer)
        pairing_connect(step, half, peer, peer == by_psn ? ROCE_PAIRED_PSN : ROCE_PAIRED_PORT);
    return peer != NULL;
}

static bool open_backlog(struct step *step, struct half *half)
{
    struct backlog *backlog = malloc(sizeof *backlog);

    if (!shard_check(step->shard, backlog))
        return false;
    memset(backlog, 0, offsetof(struct backlog, items));
    half->unpaired->backlog = backlog;
    half_path(half)->unpaired_responders++;
    if (half_has_port(half) && half_return_path(half)->unpaired_count) {
        bool echoed = port_is_echoed(flows_of(step), half);

        half->pair->ports_echoed += echoed;
        half->pair->ports_not_echoed += !echoed;
    }
    return true;
}

static void on_response(struct step *step, struct half *half, const struct response *response)
{
    if (!backlog_of(half) && !open_backlog(step, half))
        return;

    struct backlog *backlog = backlog_of(half);
    bool urgent = response_is_nak(response);

    backlog_add(backlog, response);
    if (!half_return_path(half)->unpaired_count ||
        (!urgent && backlog->total < backlog->next_attempt))
        return;
    backlog->next_attempt = backlog->total + backlog->total / 4;
    try_responder(step, half,
                  urgent || backlog->count >= SETTLED_RESPONSES ||
                      elapsed(half->first_ns, step->now_ns) >= SETTLED_NS);
}

void pairing_on_packet(struct step *step, struct half *half)
{
    struct response response = response_of(step->packet);

    if (step->traits & ROCE_OP_REQUEST)
        pairing_follow_request(flows_of(step), half, step->packet->psn);
    else if (response_is_usable(step->packet))
        on_response(step, half, &response);
}

/* Tries the unpaired responders opposite, if they are few, until one turns out to be its peer. */
static void try_requester(struct step *step, struct half *half)
{
    const struct path *back = half_return_path(half);
    struct half *responders[FEW_HALVES];
    unsigned count = 0;

    if (!back->unpaired_responders || back->unpaired_count > FEW_HALVES)
        return;
    LIST_FOR_EACH(node, back->unpaired)
        responders[count++] = HALF_AT(node, by_path);
    for (unsigned i = 0; i < count && !half->peer; i++) {
        if (backlog_of(responders[i]))
            try_responder(step, responders[i], true);
    }
}

/* A NAK for the very PSN that a requester goes back to explains that, even if it pairs nothing. */
static void borrow_nak(const struct step *step, struct half *half)
{

    const struct response *best = NULL;
    unsigned visited = 0;

    LIST_FOR_EACH(node, half_return_path(half)->unpaired) {
        const struct response *nak = last_nak(backlog_of(HALF_AT(node, by_path)));

        if (++visited > FEW_HALVES)
            break;
        if (nak && nak->psn == step->packet->psn && !response_is_fatal(nak) &&
            nak->frame > rc_round_frame(half) && (!best || nak->frame > best->frame))
            best = nak;
    }
    if (best) {
        struct step past = step_at(step->shard, best->time_ns, best->frame);

        rc_borrow_nak(&past, half, best);
    }
}

void pairing_hurry(struct step *step, struct half *half)
{
    if (backlog_of(half))
        try_responder(step, half, true);
    if (!half->peer)
        try_requester(step, half);
    if (!half->peer && (step->traits & ROCE_OP_REQUEST))
        borrow_nak(step, half);
}

bool pairing_has_newcomer_for(const struct step *step, const struct half *half)
{
    if (!half_return_path(half)->unpaired_count)
        return false;

    struct response response = response_of(step->packet);
    struct backlog backlog = {0};
    struct half probe = {.scope = half->scope,
                         .pair = half->pair,
                         .direction = half->direction,
                         .transport = half->transport,
                         .unpaired = &(struct unpaired){.backlog = &backlog}};

    backlog_add(&backlog, &response);
    const struct half *match = only_psn_match(flows_of(step), &probe);
    return match && match->first_ns > half->last_ns && backlog_starts_with(&backlog, match);
}

static bool try_settled(struct step *step, struct half *half)
{
    if (!half->unpaired || !half_return_path(half)->unpaired_count)
        return false;
    if (backlog_of(half))
        return try_responder(step, half, true);

    struct half *peer = peer_by_formula(flows_of(step), half);

    if (peer && backlog_of(peer))
        return try_responder(step, peer, true);
    if (peer)
        pairing_connect(step, half, peer, ROCE_PAIRED_PORT);
    return peer != NULL;
}

void pairing_retry_if_quiet(struct step *step, struct half *half)
{
    if (elapsed(half->first_ns, step->now_ns) >= SETTLED_NS)
        try_settled(step, half);
}

static void eliminate(struct step *step, struct half *half)
{
    struct half *peer = half->unpaired ? peer_by_elimination(half) : NULL;

    if (peer)
        pairing_connect(step, half, peer, ROCE_PAIRED_ELIMINATION);
}

/* A fatal NAK speaks for itself, even if the request that it refuses was never found. */
static void raise_orphan(struct step *step, struct half *half)
{
    for (uint32_t i = 0; backlog_of(half) && i < backlog_of(half)->count; i++) {
        const struct response *response = &backlog_of(half)->items[i];

        if (response_is_fatal(response)) {
            rc_raise_fatal_nak(step, NULL, half, response);
            return;
        }
    }
}

void pairing_last_chance(struct step *step, struct half *half)
{
    if (!try_settled(step, half))
        try_requester(step, half);
    eliminate(step, half);
    raise_orphan(step, half);
}

void pairing_finish(struct flows *flows)
{
    struct step step = step_now(&flows->shard);
    bool progress = true;

    flows->finishing = true;
    for (unsigned pass = 0; progress && flows->unpaired.used && pass < FINAL_PASSES; pass++) {
        progress = false;
        for (uint32_t slot = 0; slot < flows->halves.slots; slot++) {
            struct half *half = flows_half_at(flows, slot);

            progress |= half && try_settled(&step, half);
        }
    }
}
