/*
 * The command tracker that the storage protocols share. A protocol's layer turns SENDs into
 * commands and completions, and leaves the rest of an upper layer's work to this.
 */
#ifndef STORAGE_STORAGE_H
#define STORAGE_STORAGE_H

#include "core/upper_layer.h"
#include "storage/queue.h"

/* The hooks may be NULL. */
struct storage_ops {
    struct upper_ops upper;
    /* Finishes a command whose meaning depends on its queue. */
    void (*on_command)(struct queue *queue, const struct queue_event *event,
                       struct open_command *open);
    /* `open` is NULL for a completion whose command is not known. */
    void (*on_completion)(const struct step *step, struct half *host,
                          const struct open_command *open, const struct queue_event *event);
    void (*check_open)(const struct step *step, struct half *host);
};

/* On a half that carries a storage protocol, or may. */
struct storage {
    struct upper upper;
    struct queue *queue; /* if it is the host's */
    /* What it sent while it had no peer, to be matched once it has one. */
    struct queue_event *journal;
    uint32_t journal_count;
    uint32_t journal_capacity;
    bool is_sending;    /* a command or completion, whose last packet is yet to come */
    uint32_t to_come;   /* of an SMB message, in later SENDs */
    uint32_t write_key; /* of the WRITE under way, whose later packets do not repeat them */
    uint64_t write_address;
};

static inline struct storage *storage_of(const struct half *half)
{
    return (struct storage *)half->upper;
}

static inline struct queue *queue_of(const struct half *half)
{
    return half && half->upper ? storage_of(half)->queue : NULL;
}

/* Of a connection, the half that sends the commands. */
static inline struct half *host_end_of(const struct half *half)
{
    return queue_of(half) ? (struct half *)half : half->peer;
}

/* Gives the half a queue, unless it has one. NULL if memory is short. */
struct queue *storage_open(const struct storage_ops *ops, struct shard *shard, struct half *host);

/* Whether the half can be the one that sends commands, or completions. */
bool storage_may_send(const struct half *half, enum event_kind kind);

/* For a SEND that holds such an event. False if memory is short. */
bool storage_take(const struct storage_ops *ops, struct step *step, struct half *half,
                  const struct message_event *send, struct queue_event event);

void storage_on_message(struct step *step, struct half *half, const struct message_event *event);
void storage_on_ack(struct step *step, struct half *half, struct place place);
void storage_on_flags(struct step *step, struct half *half);
void storage_on_paired(struct step *step, struct half *half);
void storage_advance(struct step *step, struct half *half);
void storage_conclude(struct step *step, struct half *half);
void storage_release(struct shard *shard, struct half *half);
bool storage_on_snapshot(const struct half *half, struct roce_snapshot *snapshot, size_t index,
                         uint32_t number);
void storage_review(const struct step *step, struct half *half);

/* The members of struct upper_ops that every storage protocol has in common. */
#define STORAGE_UPPER_OPS                                                                          \
    .on_message = storage_on_message, .on_flags = storage_on_flags,                                \
    .on_paired = storage_on_paired, .advance = storage_advance, .conclude = storage_conclude,      \
    .release = storage_release, .on_snapshot = storage_on_snapshot, .on_ack = storage_on_ack,      \
    .review = storage_review

#endif
