/* A channel as snapshots show it. */
#include "channel.h"
#include "core/transport.h"

static bool awaits_ack(const struct half *half)
{
    return half->peer && half->ops->awaits_answer(half);
}

/* The capture has missed the end of a message that has been acknowledged, and perhaps one more. */
static uint64_t missed_at_end(const struct nccl *sender)
{
    const struct half *half = sender->half;

    if (!half->peer || awaits_ack(half) || !half->ops->has_gaps(half))
        return 0;
    return (uint64_t)sender->is_filling +
           (psn_distance(sender->last_psn, half->peer->response_psn) > 0);
}

static struct roce_channel view_of(const struct channel *channel)
{
    struct roce_channel view = channel->view;
    uint64_t open = channel->offered - channel->filled;

    view.awaits_ack = awaits_ack(channel->receiver);
    LIST_FOR_EACH(node, channel->senders) {
        const struct nccl *sender = LIST_OWNER(node, struct nccl, in_channel);

        open -= ROCE_MIN(open, missed_at_end(sender));
        view.awaits_ack |=
            awaits_ack(sender->half) || (sender->is_filling && !missed_at_end(sender));
    }
    /* Data that could not be tied to the offers may have filled them all. */
    if (!channel->senders && channel->receiver->peer && channel->receiver->peer->payload_bytes &&
        channel->offered > ROCE_NCCL_STEPS)
        open = 0;
    view.open = (uint32_t)ROCE_MIN(open, UINT32_MAX);
    return view;
}

/* The arrays double whenever their counts reach a power of two. */
static bool make_room(void *items, size_t count, size_t size)
{
    void *larger = count & (count - 1) ? *(void **)items
                                       : reallocarray(*(void **)items, count ? 2 * count : 1, size);

    if (larger)
        *(void **)items = larger;
    return larger;
}

bool nccl_on_snapshot(const struct half *half, struct roce_snapshot *snapshot, size_t index,
                      uint32_t number)
{
    const struct channel *own = channel_received_by(half);
    const struct channel *channel = own ? own : channel_received_by(half->peer);

    if (!channel || !channel->receiver->protocol || !channel->view.burst_count)
        return true;
    struct roce_channel view = view_of(channel);
    view.index = index;
    view.connection = number;
    view.receiver_end = !own;
    view.first_burst = snapshot->burst_count;
    for (uint32_t age = 0; age < view.burst_count; age++) {
        if (!make_room(&snapshot->bursts, snapshot->burst_count, sizeof *snapshot->bursts))
            return false;
        snapshot->bursts[snapshot->burst_count++] = *burst_at(channel, age);
    }
    snapshot->bursts[snapshot->burst_count - 1].taken_ns = channel_taken(channel);
    if (!make_room(&snapshot->channels, snapshot->channel_count, sizeof view))
        return false;
    snapshot->channels[snapshot->channel_count++] = view;
    return true;
}
