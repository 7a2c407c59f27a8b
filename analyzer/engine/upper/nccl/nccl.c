/* Recognising clear-to-sends, and finding the halves that answer them. */
#include "channel.h"

static struct nccl *join(struct shard *shard, struct half *half, struct channel *channel)
{
    struct nccl *nccl = malloc(sizeof *nccl);

    if (!shard_check(shard, nccl))
        return NULL;
    *nccl = (struct nccl){.upper.ops = &nccl_ops, .channel = channel, .half = half};
    half->upper = &nccl->upper;
    return nccl;
}

static int64_t last_data_to(const struct half *half)
{
    const struct path *back = half_return_path(half);

    return half->peer ? half->peer->last_ns : ROCE_MAX(back->first_ns, back->last_stray_write_ns);
}

static struct channel *open_channel(const struct step *step, struct half *half)
{
    struct shard *shard = step->shard;
    struct channel *channel = calloc(1, sizeof *channel);

    if (!shard_check(shard, channel) || !join(shard, half, channel)) {
        free(channel);
        return NULL;
    }
    channel->receiver = half;
    channel->began_in_silence = elapsed(last_data_to(half), step->now_ns) >= CHANNEL_QUIET_NS;
    list_push(&half->pair->channels, &channel->in_pair);

    return channel;
}

static void release(struct shard *shard, struct half *half)
{
    struct channel *channel = channel_received_by(half);
    struct nccl *nccl = nccl_of(half);

    while (channel && channel->senders) {
        LIST_OWNER(channel->senders, struct nccl, in_channel)->channel = NULL;
        list_remove(channel->senders);
    }
    if (channel) {
        list_remove(&channel->in_pair);
        channel_drop_bursts(shard, channel);
        free(channel);
    } else if (nccl->channel) {
        nccl->channel->filling -= nccl->is_filling;
        list_remove(&nccl->in_channel);
    }
    half->watch &= ROCE_OP_FIRST;
    free(nccl);
}

/* The less the capture has of the clear-to-sends, the more of the pattern it takes. */
static void confirm(struct channel *channel)
{
    bool by_content = channel->is_certain && (channel->steps || channel->was_hit);
    bool by_address = channel->was_hit && channel->steps && channel->answers;
    bool by_pattern = channel->view.layout == ROCE_NCCL_CUT &&
                      channel->steps >= NCCL_PATTERN_STEPS &&
                      channel->answers >= NCCL_PATTERN_STEPS;

    if (channel->receiver->protocol || !(by_content || by_address || by_pattern))
        return;
    channel->receiver->protocol = ROCE_PROTOCOL_NCCL;
    LIST_FOR_EACH(node, channel->senders)
        LIST_OWNER(node, struct nccl, in_channel)->half->protocol = ROCE_PROTOCOL_NCCL;
}

static void refuse(struct shard *shard, struct half *half)
{
    if (half->protocol)
        return;
    upper_release(shard, half);
    half->non_offers += half->non_offers < MISFITS_MAX;
}

/* The index moves with the slot, but does not start over. */
static bool follows(const struct channel *channel, const struct roce_nccl_offer *offer, int slots)
{
    uint64_t moved = offer->is_certain ? offer->elements->index - channel->index : (uint64_t)slots;

    return slots && moved && offer->layout == channel->view.layout &&
           (slots < 0 || moved == (uint64_t)slots);
}

/* The two ports of a merged adapter take turns, so each has every other slot. */
static bool take_offer(struct step *step, struct half *half, const struct message_event *write)
{
    struct channel *channel = channel_received_by(half);
    struct roce_nccl_offer offer;

    if (!roce_nccl_offer_decode(&write->content, &offer) || write->has_immediate)
        return false;
    int slots = channel ? roce_nccl_slots_between(write->length, channel->slot, write->address) : 0;
    if (channel && !half->protocol && !follows(channel, &offer, slots))
        return false;
    if (!channel && !(channel = open_channel(step, half)))
        return false;

    channel->view.layout = ROCE_MAX(channel->view.layout, offer.layout);
    channel->slot = write->address;
    channel->index = offer.decoded ? offer.elements->index : 0;
    channel->steps += channel->steps < UINT32_MAX && (slots == 1 || (slots == 2 && offer.decoded));
    channel->is_certain |= offer.is_certain;
    channel_offer(step, channel, &offer);
    confirm(channel);
    /* In mid-stream, the data that came before any offer may have been given up on. */
    if (half->peer && !half->peer->upper) {
        half->peer->watch |= ROCE_OP_FIRST;
        half->peer->misfits = 0;
    }
    if (step->verdict)
        step->verdict->is_clear_to_send = half->protocol || offer.is_certain;
    return true;
}

/* Its own QP's, if the capture has cut the addresses off. */
static struct channel *channel_written_to(const struct half *half,
                                          const struct message_event *write)
{
    struct channel *own = channel_received_by(half->peer);
    unsigned visited = 0;

    if (own && (own->view.layout == ROCE_NCCL_CUT || channel_find(own, write)))
        return own;
    LIST_FOR_EACH(node, half->pair->channels) {
        struct channel *channel = LIST_OWNER(node, struct channel, in_pair);
        const struct half *receiver = channel->receiver;

        if (++visited > PAIR_CHANNELS_SEARCHED)
            break;
        if (receiver->direction == pair_reverse(half->pair, half->direction) &&
            receiver->scope == half->scope && channel_find(channel, write))
            return channel;
    }
    return NULL;
}

static bool take_data(struct step *step, struct half *half, const struct message_event *write)
{
    struct channel *channel = channel_written_to(half, write);
    struct nccl *sender = channel ? join(step->shard, half, channel) : NULL;

    if (!sender)
        return false;
    list_push(&channel->senders, &sender->in_channel);
    channel->view.qps++;
    channel->view.began_earlier |= !channel->began_in_silence &&
                                   half->payload_bytes > write->length &&
                                   half->first_frame < channel->receiver->first_frame;
    half->watch = ROCE_OP_FIRST | ROCE_OP_LAST;
    half->protocol = channel->receiver->protocol;
    channel_write(step, sender, write);
    confirm(channel);
    return true;
}

bool nccl_take_write(struct step *step, struct half *half, const struct message_event *write)
{
    if (half->transport != ROCE_TRANSPORT_RC ||
        (half->peer && half->peer->upper && !nccl_of(half->peer)) ||
        (half_protocol(half) && half_protocol(half) != ROCE_PROTOCOL_NCCL))
        return false;
    if (half->pair->channels && take_data(step, half, write))
        return true;
    if (!half_may_offer(half, step->prepared)) {
        half_path(half)->last_stray_write_ns = step->now_ns;
        return false;
    }
    if (take_offer(step, half, write))
        return true;
    refuse(step->shard, half);
    return false;
}

static void on_message(struct step *step, struct half *half, const struct message_event *event)
{
    struct nccl *nccl = nccl_of(half);

    if (!event->is_write)
        return;
    if (!nccl->channel) {
        upper_release(step->shard, half);
    } else if (nccl->channel->receiver != half) {
        channel_write(step, nccl, event);
        confirm(nccl->channel);
    } else if (!take_offer(step, half, event)) {
        refuse(step->shard, half);
    }
}

/* NCCL has no SENDs on these connections. */
static bool take_send(struct step *step, struct half *half, const struct message_event *event)
{
    (void)event;
    if (nccl_of(half) && !half_protocol(half))
        upper_release(step->shard, half);
    if (nccl_of(half->peer) && !half_protocol(half))
        upper_release(step->shard, half->peer);
    return false;
}

static void on_flags(struct step *step, struct half *half)
{
    struct channel *channel = nccl_of(half)->channel;

    if (!channel || !(step->traits & ROCE_OP_REQUEST))
        return;
    channel_on_flags(step, nccl_of(half));
    if (step->verdict && channel->receiver == half && (step->flags & ROCE_VERDICT_RETRANSMISSION))
        step->verdict->is_clear_to_send =
            (half->protocol || channel->is_certain) && half_may_offer(half, step->prepared);
}

static void do_nothing(struct step *step, struct half *half)
{
    (void)step;
    (void)half;
}

const struct upper_ops nccl_ops = {
    .protocol = ROCE_PROTOCOL_NCCL,
    .take_send = take_send,
    .on_message = on_message,
    .on_flags = on_flags,
    .on_paired = do_nothing,
    .advance = do_nothing,
    .conclude = do_nothing,
    .release = release,
    .on_snapshot = nccl_on_snapshot,
};
