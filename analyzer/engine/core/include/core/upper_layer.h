/*
 * What an upper layer is to the rest of the engine. It sees messages, and owns its state.
 * `half->watch` holds the traits of the requests that it wants to hear of: at first ROCE_OP_FIRST,
 * while the protocol is unknown, and none once nobody is interested.
 */
#ifndef CORE_UPPER_LAYER_H
#define CORE_UPPER_LAYER_H

#include "core/step.h"

/* A layer's state for a half begins with this, and the layer sets `ops`. */
struct upper {
    const struct upper_ops *ops;
};

/*
 * None may be NULL, but the last two and `on_service` of a protocol that CM never names.
 * `on_service` and `take_send` are called before the layer has any state, and create it. The rest
 * are called only if the half, or its peer, has that state.
 */
struct upper_ops {
    enum roce_protocol protocol;
    /* A connection request has named the protocol, which `client->protocol` now holds. */
    void (*on_service)(struct step *step, struct half *client, struct roce_service service);
    /* Any SEND of a connection that no other layer has. False if it is none of this protocol's. */
    bool (*take_send)(struct step *step, struct half *half, const struct message_event *event);
    /* All other message events. */
    void (*on_message)(struct step *step, struct half *half, const struct message_event *event);
    /* A packet whose verdict has flags. */
    void (*on_flags)(struct step *step, struct half *half);
    void (*on_paired)(struct step *step, struct half *half);
    void (*advance)(struct step *step, struct half *half);
    /* The connection has ended, or will not be seen again. */
    void (*conclude)(struct step *step, struct half *half);
    void (*release)(struct shard *shard, struct half *half);
    /* `half` leads the connection at `index` of the snapshot. False if memory is short. */
    bool (*on_snapshot)(const struct half *half, struct roce_snapshot *snapshot, size_t index,
                        uint32_t number);
    /* More of what the half sent has arrived. It must watch ROCE_OP_LAST to hear of all. */
    void (*on_ack)(struct step *step, struct half *half, struct place place);
    /* Raises the findings that sum up a state, for a snapshot or before an eviction. */
    void (*review)(const struct step *step, struct half *half);
};

static inline bool upper_wants_acks(const struct half *half)
{
    return half->upper && half->upper->ops->on_ack;
}

/* `half` may be NULL. */
static inline void upper_release(struct shard *shard, struct half *half)
{
    if (!half || !half->upper)
        return;
    half->upper->ops->release(shard, half);
    half->upper = NULL;
}

/* Ends all interest in a connection, which is then known to carry `protocol`, or not known. */
static inline void upper_settle(struct shard *shard, struct half *half, enum roce_protocol protocol)
{
    half->protocol = (uint8_t)protocol;
    half->watch = 0;
    upper_release(shard, half);
    upper_release(shard, half->peer);
    if (half->peer)
        half->peer->watch = 0;
}

#endif
