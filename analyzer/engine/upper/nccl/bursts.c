/* Following a channel's offers and the data that fills them, and summing up each burst. */
#include "channel.h"
#include "core/transport.h"

#define FIRST_BURSTS 4

static struct roce_burst *newest(const struct channel *channel)
{
    return channel->view.burst_count ? burst_at(channel, channel->view.burst_count - 1) : NULL;
}

/* Only a circle that has not turned yet can grow in place. */
static void make_room(struct shard *shard, struct channel *channel)
{
    uint32_t more = ROCE_MAX(channel->capacity, FIRST_BURSTS);
    size_t bytes = more * sizeof *channel->bursts;

    if (channel->view.forgotten || channel->capacity >= CHANNEL_BURSTS ||
        (channel->capacity >= CHANNEL_BURSTS_ASSURED &&
         shard->burst_bytes + bytes > SHARD_BURST_BYTES))
        return;
    struct roce_burst *bursts =
        reallocarray(channel->bursts, channel->capacity + more, sizeof *bursts);
    if (!shard_check(shard, bursts))
        return;
    channel->bursts = bursts;
    channel->capacity += more;
    shard->burst_bytes += bytes;
}

void channel_drop_bursts(struct shard *shard, struct channel *channel)
{
    shard->burst_bytes -= channel->capacity * sizeof *channel->bursts;
    free(channel->bursts);
}

/* A receiver that is slow to take packets from its adapter is as slow to acknowledge them. */
int64_t channel_taken(const struct channel *channel)
{
    int64_t taken_ns = newest(channel)->taken_ns;

    LIST_FOR_EACH(node, channel->senders) {
        const struct half *half = LIST_OWNER(node, struct nccl, in_channel)->half;

        if (taken_ns && !channel->repeats)
            taken_ns = ROCE_MAX(taken_ns, half->ops->last_answer(half));
    }
    return taken_ns;
}

static void begin_burst(const struct step *step, struct channel *channel)
{
    if (newest(channel))
        newest(channel)->taken_ns = channel_taken(channel);
    /* No adapter falls silent in mid-message, so the capture has missed that one's end. */
    LIST_FOR_EACH(node, channel->senders)
        LIST_OWNER(node, struct nccl, in_channel)->is_filling = false;
    channel->filling = 0;
    if (channel->view.burst_count == channel->capacity)
        make_room(step->shard, channel);
    if (!channel->capacity)
        return;
    if (channel->view.burst_count < channel->capacity)
        channel->view.burst_count++;
    else
        channel->view.forgotten++;
    *newest(channel) = (struct roce_burst){.frame = step->frame, .offered_ns = step->now_ns};
    channel->view.last_ns = step->now_ns;
}

static int64_t take_time(const struct step *step, struct channel *channel)
{
    int64_t passed = elapsed(channel->view.last_ns, step->now_ns);

    channel->view.last_ns = ROCE_MAX(channel->view.last_ns, step->now_ns);
    return passed;
}

static void book_time(const struct step *step, struct channel *channel)
{
    struct roce_burst *burst = newest(channel);
    int64_t passed = take_time(step, channel);

    if (burst && channel->filling)
        add_time(&burst->sending_ns, passed);
    else if (burst && channel->filled == channel->offered)
        add_time(&burst->unready_ns, passed);
}

static void note_rank(struct roce_channel *view, int32_t rank)
{
    for (uint32_t i = 0; i < view->rank_count; i++) {
        if (view->ranks[i] == rank)
            return;
    }
    if (rank != ROCE_NCCL_NO_RANK && view->rank_count < ROCE_COUNT(view->ranks))
        view->ranks[view->rank_count++] = rank;
}

/*
 * A receiver offers a buffer as soon as it has emptied one, or when it enters a collective. So
 * silence alone sets the bursts apart, and a message that the capture missed does not join two.
 */
void channel_offer(struct step *step, struct channel *channel, const struct roce_nccl_offer *offer)
{
    if (!newest(channel) || elapsed(channel->view.last_ns, step->now_ns) >= CHANNEL_QUIET_NS)
        begin_burst(step, channel);
    book_time(step, channel);
    channel->offered++;
    channel->elements = offer->count;
    for (uint32_t i = 0; i < offer->decoded; i++) {
        const struct roce_nccl_element *element = &offer->elements[i];

        channel->offers[channel->offer_count++ % CHANNEL_OFFERS] =
            (struct offer){element->address,
                           element->room,
                           {element->keys[0], element->keys[1]},
                           channel->offered,
                           step->frame};
        channel->view.room = ROCE_MAX(channel->view.room, element->room);
        note_rank(&channel->view, element->rank);
    }
    if (!offer->decoded)
        channel->offers[channel->offer_count++ % CHANNEL_OFFERS] =
            (struct offer){.serial = channel->offered, .frame = step->frame};
}

static bool goes_to(const struct message_event *write, const struct offer *offer)
{
    return offer->address && (write->key == offer->keys[0] || write->key == offer->keys[1]) &&
           write->address - offer->address < ROCE_MAX(offer->room, 1);
}

/* Buffers are used again, so it takes the oldest that fits, from `serial` on. */
static const struct offer *find_from(const struct channel *channel, uint64_t serial,
                                     const struct message_event *write)
{
    uint64_t first = channel->offer_count - ROCE_MIN(channel->offer_count, CHANNEL_OFFERS);

    for (uint64_t i = first; i < channel->offer_count; i++) {
        const struct offer *offer = &channel->offers[i % CHANNEL_OFFERS];

        if (offer->serial >= serial && (!write || goes_to(write, offer)))
            return offer;
    }
    return NULL;
}

/* The other parts of a message that is split over QPs come after the first has filled its offer. */
const struct offer *channel_find(const struct channel *channel, const struct message_event *write)
{
    const struct offer *offer = find_from(channel, channel->filled + 1, write);

    return offer ? offer : find_from(channel, 1, write);
}

/* Without addresses, one QP fills the offers in their order. */
static const struct offer *offer_for(const struct channel *channel,
                                     const struct message_event *write)
{
    const struct offer *next = find_from(channel, channel->filled + 1, NULL);

    if (next && !next->address)
        return next;
    return channel->view.qps > 1 ? channel_find(channel, write)
                                 : find_from(channel, channel->filled + 1, write);
}

static void begin_write(struct step *step, struct nccl *sender, const struct message_event *write)
{
    struct channel *channel = sender->channel;
    const struct offer *offer = offer_for(channel, write);
    uint32_t payload = step->prepared->payload;

    sender->final_psn =
        step->prepared->psn + (payload && write->length ? (write->length - 1) / payload : 0);

    /* After a group of buffers, the last WRITE only has their sizes. */
    if (newest(channel) && (offer || channel->elements < 2 || !write->has_immediate))
        newest(channel)->bytes += write->length;
    if (!offer)
        return;
    channel->was_hit |= offer->address != 0;
    /* Without addresses, any WRITE would fill an offer, until the pattern shows that it is one. */
    if (offer->serial != sender->serial && (offer->address || channel->receiver->protocol) &&
        step_wants_relations(step))
        step_relate(step, sender->half, ROCE_RELATION_FILLS, offer->frame, ROCE_UNKNOWN);
    sender->serial = offer->serial;
}

/* Offers are filled in order, so any before this one had answers that the capture missed. */
static void end_message(struct nccl *sender)
{
    struct channel *channel = sender->channel;
    uint64_t serial =
        sender->serial || channel->view.qps > 1 ? sender->serial : channel->filled + 1;

    channel->filled = ROCE_MAX(channel->filled, ROCE_MIN(serial, channel->offered));
    channel->answers += channel->answers < UINT32_MAX;
    sender->serial = 0;
}

static void note_data(const struct step *step, const struct channel *channel)
{
    struct roce_burst *burst = newest(channel);

    if (!burst)
        return;
    burst->first_data_ns = burst->first_data_ns ? burst->first_data_ns : step->now_ns;
    burst->last_data_ns = ROCE_MAX(burst->last_data_ns, step->now_ns);
    if (!channel->repeats)
        burst->taken_ns = burst->last_data_ns;
}

/* Data after silence, with no buffer on offer, follows offers that the capture missed. */
static bool has_missed_entry(const struct step *step, const struct channel *channel)
{
    return channel->view.qps == 1 && !channel->filling && channel->filled == channel->offered &&
           elapsed(channel->view.last_ns, step->now_ns) >= CHANNEL_QUIET_NS;
}

/* The capture has missed the end of one message and the start of the next. */
static bool is_of_later_message(const struct step *step, const struct nccl *sender)
{
    return sender->serial && sender->channel->elements < 2 &&
           psn_distance(sender->final_psn, step->prepared->psn) > 0;
}

void channel_write(struct step *step, struct nccl *sender, const struct message_event *write)
{
    struct channel *channel = sender->channel;
    /* A packet that others have overtaken may be of a message that has ended. */
    bool is_late = step->flags & (ROCE_VERDICT_OUT_OF_ORDER | ROCE_VERDICT_RETRANSMISSION);

    if (!is_late && has_missed_entry(step, channel))
        begin_burst(step, channel);
    book_time(step, channel);
    channel->repeats = false;
    note_data(step, channel);
    if (write->edges & ROCE_OP_FIRST)
        begin_write(step, sender, write);
    else if (!is_late && is_of_later_message(step, sender))
        end_message(sender);
    if (write->has_immediate && (sender->serial || !is_late))
        end_message(sender);
    bool is_filling = !write->has_immediate && (sender->is_filling || !is_late);
    channel->filling = channel->filling - sender->is_filling + is_filling;
    sender->is_filling = is_filling;
    sender->last_psn = is_late ? sender->last_psn : step->prepared->psn;
}

void channel_on_flags(const struct step *step, const struct nccl *nccl)
{
    struct channel *channel = nccl->channel;
    bool is_data = channel->receiver != nccl->half;

    channel->lacks_data |= is_data && (step->flags & ROCE_VERDICT_GAP);
    if (!(step->flags & ROCE_VERDICT_RETRANSMISSION))
        return;
    int64_t passed = take_time(step, channel);

    if (newest(channel))
        add_time(&newest(channel)->recovering_ns, passed);
    if (!is_data)
        return;
    /* If the resend after a NAK is lost too, no second NAK follows, and all the rest is in vain. */
    channel->lacks_data |= step->refills && (step->flags & ROCE_VERDICT_TIMEOUT);
    if (step->flags & ROCE_VERDICT_TIMEOUT)
        channel->repeats = !channel->lacks_data && channel->filled == channel->offered;
    /* The receiver has thrown away what followed the gap, so all of that must come again. */
    channel->lacks_data &= psn_distance(nccl->last_psn, step->prepared->psn) < 0;
    note_data(step, channel);
}
