/* What the tracker's files share. */
#ifndef STORAGE_INTERNAL_H
#define STORAGE_INTERNAL_H

#include "storage/storage.h"

/* layer.c. Doubles an array within the shard's budget. NULL, with the array as it was, if not. */
void *storage_grow(struct shard *shard, void *items, uint32_t *capacity, size_t item_size);

/* queue.c. `host` has a queue. */
void queue_feed(struct step *step, struct half *host, const struct queue_event *event);
void queue_on_resend(struct step *step, struct half *host, enum party sender, struct place place);
void queue_on_ack(struct step *step, struct half *host, enum party sender, struct place place);
uint32_t queue_unanswered(const struct queue *queue);
void queue_drop_open(struct shard *shard, struct queue *queue);
void queue_destroy(struct shard *shard, struct queue *queue);

/* times.c, for a completed command. */
void times_add(struct shard *shard, struct queue *queue, const struct open_command *open);
int64_t time_after_data(const struct open_command *open);

/* tail.c. False if memory is short. */
bool tail_add(struct command_tally *tally, const struct roce_timed_command *command);

#endif
