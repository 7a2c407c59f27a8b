#include "upper/upper.h"

#include "files/files.h"
#include "nccl/nccl.h"
#include "nvme/nvme.h"

/* A protocol without a row here only gets its name. */
static const struct upper_ops *const layers[] = {
    &nccl_ops, /* first, since a SEND makes it let go of a connection that it only suspected */
    &nvme_ops.upper,
    &nfs_ops.upper,
    &smb_ops.upper,
};

static const struct upper_ops *layer_for(enum roce_protocol protocol)
{
    for (size_t i = 0; i < ROCE_COUNT(layers); i++) {
        if (layers[i]->protocol == protocol)
            return layers[i];
    }
    return NULL;
}

static void count_misfit(struct half *half)
{
    if (++half->misfits >= (half->pair->channels ? MISFITS_BESIDE_NCCL : MISFITS_MAX))
        half->watch = 0;
}

static bool offer_to_layers(struct step *step, struct half *half, const struct message_event *send)
{
    if (half->transport != ROCE_TRANSPORT_RC && half->transport != ROCE_TRANSPORT_IWARP)
        return false;
    for (size_t i = 0; i < ROCE_COUNT(layers); i++) {
        const struct upper_ops *owner = upper_layer_of(half);

        if ((!owner || owner == layers[i]) && layers[i]->take_send(step, half, send))
            return true;
    }
    return false;
}

static void on_send(struct step *step, struct half *half, const struct message_event *send)
{
    if (offer_to_layers(step, half, send) || half_protocol(half))
        return;

    enum roce_protocol protocol = roce_protocol_of(&send->content);
    if (protocol || half->upper)
        upper_settle(step->shard, half, protocol);
    else
        count_misfit(half);
}

static void on_first_transfer(struct step *step, struct half *half,
                              const struct message_event *event)
{
    if (event->is_write && nccl_take_write(step, half, event))
        return;
    /* An unpaired half may be an NVMe target, so its transfers are no misfits. */
    if (half->peer)
        count_misfit(half);
}

void upper_on_message(struct step *step, struct half *half, const struct message_event *event)
{
    if (event->kind == MESSAGE_SEND)
        on_send(step, half, event);
    else if (half->upper)
        half->upper->ops->on_message(step, half, event);
    else if (event->edges & ROCE_OP_FIRST)
        on_first_transfer(step, half, event);
}

void upper_on_service(struct step *step, struct half *client, struct roce_service service)
{
    const struct upper_ops *layer = layer_for(service.protocol);

    if (!service.protocol || half_protocol(client))
        return;
    client->protocol = (uint8_t)service.protocol;
    if (layer && (!upper_layer_of(client) || upper_layer_of(client) == layer))
        layer->on_service(step, client, service);
    else
        upper_settle(step->shard, client, service.protocol);
}

void upper_on_paired(struct step *step, struct half *half)
{
    struct half *peer = half->peer;
    enum roce_protocol named =
        layer_for(half->protocol) || !half->protocol ? peer->protocol : half->protocol;

    if (named && !layer_for(named))
        upper_settle(step->shard, half, named);
    else if (half->upper && peer->upper && half->upper->ops != peer->upper->ops)
        upper_settle(step->shard, half, ROCE_PROTOCOL_UNKNOWN);
    else if (upper_layer_of(half))
        upper_layer_of(half)->on_paired(step, half);
}
