/*
 * A channel belongs to the half that carries its clear-to-sends. The halves that carry its data
 * find it by the addresses that they write to, so it needs no pairing, and may have several QPs.
 */
#ifndef NCCL_CHANNEL_H
#define NCCL_CHANNEL_H

#include "nccl/nccl.h"

struct offer {
    uint64_t address; /* 0 if the capture has cut it off */
    uint64_t room;
    uint32_t keys[2];
    uint64_t serial; /* of its clear-to-send, from 1 */
    uint64_t frame;
};

struct channel {
    struct list_node in_pair;
    struct list_node *senders;
    struct half *receiver;
    struct roce_channel view;

    /* What speaks for its being NCCL's. */
    uint64_t slot;  /* the address of the last clear-to-send */
    uint64_t index; /* that it had, or 0 */
    uint32_t steps;
    uint32_t answers;
    bool is_certain;
    bool was_hit;
    bool began_in_silence;

    struct offer offers[CHANNEL_OFFERS]; /* the last few, in a circle */
    uint64_t offer_count;
    uint64_t offered; /* these two count clear-to-sends */
    uint64_t filled;
    uint32_t elements; /* in the last one */
    bool lacks_data;   /* since the last gap, not all was resent */
    bool repeats;      /* it has timed out, though all its data had passed */
    uint32_t filling;  /* senders that are in the middle of a message */

    struct roce_burst *bursts; /* a circle too, once it is full */
    uint32_t capacity;
};

/* A half's state. The receiver's owns the channel, and a sender's may outlive it. */
struct nccl {
    struct upper upper;
    struct channel *channel;
    struct half *half;
    struct list_node in_channel;
    uint64_t serial; /* of the offer that it is filling, or 0 */
    uint32_t last_psn;
    uint32_t final_psn; /* of the newest WRITE whose first packet was seen */
    bool is_filling;
};

static inline struct nccl *nccl_of(const struct half *half)
{
    return half && half->upper && half->upper->ops == &nccl_ops ? (struct nccl *)half->upper : NULL;
}

static inline struct channel *channel_received_by(const struct half *half)
{
    struct channel *channel = nccl_of(half) ? nccl_of(half)->channel : NULL;

    return channel && channel->receiver == half ? channel : NULL;
}

/* `age` is 0 for the oldest that is kept. */
static inline struct roce_burst *burst_at(const struct channel *channel, uint32_t age)
{
    return &channel->bursts[(channel->view.forgotten + age) % channel->capacity];
}

/* bursts.c */
void channel_offer(struct step *step, struct channel *channel, const struct roce_nccl_offer *offer);
/* The recent offer that the WRITE goes to, or NULL. */
const struct offer *channel_find(const struct channel *channel, const struct message_event *write);
void channel_write(struct step *step, struct nccl *sender, const struct message_event *write);
void channel_on_flags(const struct step *step, const struct nccl *nccl);
/* The newest burst's `taken_ns`. */
int64_t channel_taken(const struct channel *channel);
void channel_drop_bursts(struct shard *shard, struct channel *channel);

/* view.c */
bool nccl_on_snapshot(const struct half *half, struct roce_snapshot *snapshot, size_t index,
                      uint32_t number);

#endif
