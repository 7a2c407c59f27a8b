/*
 * A QP number that is used again. A requester that goes back to its first PSN has either missed all
 * its ACKs, or is a new run of the same program, and only the MSN of the next ACK tells. Its
 * packets are held back until then, so that each is tracked once, in the right connection.
 */
#include "pairing.h"

struct held_packet {
    struct roce_packet packet; /* without its bytes */
    struct prepared prepared;
    bool damaged;
};

struct hold {
    struct held_packets totals;
    struct held_packet items[];
};

static struct hold *hold_of(const struct half *half)
{
    return (struct hold *)cold_or_none(half)->held;
}

static struct hold *take_hold(struct half *half)
{
    struct hold *hold = hold_of(half);

    if (hold)
        half->cold->held = NULL;
    return hold;
}

/* With a NULL `half`, the packets begin a new one. */
static void track_held(struct flows *flows, struct hold *hold, struct half *half)
{
    for (uint32_t i = 0; hold && i < hold->totals.count; i++) {
        const struct held_packet *held = &hold->items[i];
        struct half_key key = key_of(&held->packet);
        struct step step = step_at(&flows->shard, held->prepared.time_ns, held->prepared.frame);

        step.packet = &held->packet;
        step.prepared = &held->prepared;
        step.traits = traits_of(held->packet.opcode);
        step.damaged = held->damaged;
        half = half ? half : half_create(&step, &key);
        if (half)
            track_packet(&step, half);
        if (half && step_is_strict(&step))
            strict_on_packet(&step, half, false);
    }
    free(hold);
}

void reuse_release(struct flows *flows, struct half *half)
{
    struct hold *own = take_hold(half);
    struct hold *peers = take_hold(half->peer);

    track_held(flows, own, half);
    track_held(flows, peers, half->peer);
}

/* A new run would have had its first ACK by now. */
void reuse_advance(struct step *step, struct half *half)
{
    const struct hold *hold = hold_of(half);

    if (hold && elapsed(hold->items[0].prepared.time_ns, step->now_ns) >= QUIET_MINIMUM_NS)
        reuse_release(flows_of(step), half);
}

static int64_t idle_ns(const struct step *step, const struct half *half)
{
    const struct hold *hold = hold_of(half);

    return elapsed(hold ? hold->items[hold->totals.count - 1].prepared.time_ns : half->last_ns,
                   step->now_ns);
}

/* The array doubles whenever the count reaches a power of two. NULL if it cannot. */
static struct hold *make_room(struct step *step, struct half *half)
{
    struct hold *hold = hold_of(half);
    uint32_t count = hold ? hold->totals.count : 0;

    if (count & (count - 1))
        return hold;
    if (count >= RESTART_PSNS || step_cold(step, half) != half->cold)
        return NULL;
    hold = realloc(hold, sizeof *hold + (count ? 2 * count : 1) * sizeof *hold->items);
    if (!shard_check(step->shard, hold))
        return NULL;
    if (!count)
        hold->totals = (struct held_packets){0};
    half->cold->held = &hold->totals;
    return hold;
}

static bool hold_back(struct step *step, struct half *half)
{
    int64_t idle = idle_ns(step, half);

    if (!hold_of(half))
        rc_close_episode(step, half);

    struct hold *hold = make_room(step, half);
    if (!hold) {
        reuse_release(flows_of(step), half);
        return false;
    }
    struct held_packet *held = &hold->items[hold->totals.count++];
    *held = (struct held_packet){*step->packet, *step->prepared, step->damaged};
    held->packet.frame.data = NULL;
    hold->totals.wire_bytes += step->packet->length;
    hold->totals.payload_bytes += step->packet->payload_length;
    half->signature = half->peer->signature = 0;
    step->flags |= packet_is_marked(step->packet) ? ROCE_VERDICT_CE : 0;
    rc_presume_resend(step, half, idle);
    return true;
}

static struct half *replace(struct step *step, struct half *half, const struct half_key *key)
{
    struct flows *flows = flows_of(step);
    struct hold *own = take_hold(half);
    struct hold *peers = take_hold(half->peer);

    step->flags |= ROCE_VERDICT_NEW_CONNECTION;
    half_replace(flows, half);
    track_held(flows, peers, NULL);
    track_held(flows, own, NULL);
    return half_lookup(flows, key);
}

static enum belonging settle_by_response(struct step *step, struct half *half)
{
    const struct hold *awaiting = hold_of(half->peer);
    int64_t idle = idle_ns(step, half);

    if (rc_response_belongs(step, half, idle, awaiting ? awaiting->totals.count : 0) ==
        BELONGS_TO_NEW)
        return BELONGS_TO_NEW;
    if (awaiting)
        reuse_release(flows_of(step), half);
    return half->peer && idle >= QP_SETUP_NS && rc_is_drained(half->peer) &&
                   pairing_has_newcomer_for(step, half)
               ? BELONGS_TO_NEW
               : BELONGS_HERE;
}

bool reuse_hold_back(struct step *step, struct half **half, const struct half_key *key)
{
    bool is_request = step->traits & ROCE_OP_REQUEST;
    enum belonging belonging;

    if (!(*half)->carrier || (*half)->ops != &rc_ops || (step->traits & ROCE_OP_CNP))
        return false;
    if (roce_opcodes[step->packet->opcode].transport != (*half)->transport)
        belonging = BELONGS_TO_NEW;
    else if (is_request)
        belonging = rc_request_belongs(step, *half, idle_ns(step, *half));
    else
        belonging = settle_by_response(step, *half);

    if (belonging == BELONGS_TO_NEW && step_is_strict(step) && !is_undecided(*half) &&
        !strict_allows_restart(step, *half, idle_ns(step, *half)))
        belonging = BELONGS_HERE;
    if (belonging == BELONGS_TO_NEW) {
        *half = replace(step, *half, key);
        return false;
    }
    return is_request && (belonging == BELONGS_UNDECIDED || hold_of(*half)) &&
           hold_back(step, *half);
}
