/* A shard's life, and which stages it is made of. */
#include "copies.h"
#include "iwarp/iwarp.h"
#include "pairing.h"
#include "rules/rules.h"
#include "ud/ud.h"
#include "upper/upper.h"

/* RD's opcodes are also Mellanox DC's, whose QP numbers and PSNs follow other rules. */
static const struct transport_ops *const transports[ROCE_TRANSPORT_COUNT] = {
    [ROCE_TRANSPORT_RC] = &rc_ops,       [ROCE_TRANSPORT_XRC] = &rc_ops,
    [ROCE_TRANSPORT_UC] = &rc_ops,       [ROCE_TRANSPORT_UD] = &ud_ops,
    [ROCE_TRANSPORT_IWARP] = &iwarp_ops,
};

static void on_episode(struct step *step, struct half *half, const struct episode_event *event)
{
    const struct episode *episode = event->episode;
    /* A link in the fabric may carry no ACKs, or another connection's. There only the gap tells. */
    bool is_missing = episode->suspect.was_skipped && !episode->nak_frame;

    if (!step->review && episode->rounds && !episode->rnr.naks && !episode->suspect.reordered)
        step_cold(step, half)->episodes[is_missing ? ROCE_COPY_MISSING : episode->suspect.copy]++;
    rules_on_episode(step, half, event);
}

static const struct listeners listeners = {
    .on_episode = on_episode,
    .on_message = upper_on_message,
    .on_service = upper_on_service,
};

const struct transport_ops *ops_of_transport(enum roce_transport transport)
{
    return transports[transport];
}

bool flows_init(struct flows *flows, unsigned number)
{
    flows->number = number;
    flows->last_serial = (uint32_t)flows->shard.options->point << POINT_SERIAL_SHIFT;
    flows->shard.listeners = &listeners;
    flows->halves.object_size = sizeof(struct half);
    flows->pairs.object_size = sizeof(struct pair);
    flows->unpaired.object_size = sizeof(struct unpaired);
    return table_init(&flows->half_index) && table_init(&flows->pair_index);
}

static void forget_packets(struct flows *flows)
{
    for (uint32_t slot = 0; slot < flows->pairs.slots; slot++) {
        if (flows_pair_at(flows, slot))
            copies_forget(flows, flows_pair_at(flows, slot));
    }
}

void flows_destroy(struct flows *flows)
{
    for (uint32_t slot = 0; slot < flows->halves.slots; slot++) {
        if (flows_half_at(flows, slot))
            flows_remove(flows, flows_half_at(flows, slot));
    }
    forget_packets(flows);
    slab_destroy(&flows->halves);
    slab_destroy(&flows->pairs);
    slab_destroy(&flows->unpaired);
    table_destroy(&flows->half_index);
    table_destroy(&flows->pair_index);
    free(flows->trails.items);
    free(flows->pairing);
    free(flows->attempts);
    free(flows->inklings);
    shard_destroy(&flows->shard);
}

void flows_advance(struct flows *flows)
{
    struct step step = step_now(&flows->shard);

    for (uint32_t slot = 0; slot < flows->halves.slots; slot++) {
        struct half *half = flows_half_at(flows, slot);

        if (!half || half->replaced)
            continue;
        if (half->unpaired)
            pairing_retry_if_quiet(&step, half);
        if (half->cold)
            reuse_advance(&step, half);
        if (half->work && half->ops->advance)
            half->ops->advance(&step, half);
        if (half->upper)
            half->upper->ops->advance(&step, half);
    }
}

void flows_conclude(struct flows *flows, struct half *half)
{
    struct step step = step_now(&flows->shard);

    if (half->replaced)
        return;
    reuse_release(flows, half);
    if (half->unpaired)
        pairing_last_chance(&step, half);
    if (half->work && half->ops->conclude)
        half->ops->conclude(&step, half);
    if (half->peer && half->peer->work && half->peer->ops->conclude)
        half->peer->ops->conclude(&step, half->peer);
    upper_conclude(&step, half);
    if (step_is_strict(&step))
        strict_conclude(&step, half);
}

void flows_finish(struct flows *flows)
{
    pairing_finish(flows);
    for (uint32_t slot = 0; slot < flows->halves.slots; slot++) {
        struct half *half = flows_half_at(flows, slot);

        if (half && half->leads)
            flows_conclude(flows, half);
    }
    forget_packets(flows);
}
