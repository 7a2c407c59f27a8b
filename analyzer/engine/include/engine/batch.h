/*
 * Feeding the engine from several threads. A batch of frames passes four stages:
 *
 *     prepare -> follow links -> analyse, once for each shard -> deliver
 *
 * Any number of batches may be prepared at once. Each later stage, and each shard, takes the
 * batches one at a time and in order, but different stages and shards may run at the same time.
 * No other call on the engine may overlap a batch that is between its last three stages.
 */
#ifndef ROCE_ENGINE_BATCH_H
#define ROCE_ENGINE_BATCH_H

#include "engine/caps.h"
#include "engine/engine.h"

#define ROCE_ENGINE_BATCH_MAX 8192

struct roce_engine_batch;

/* NULL if memory is short. A batch can be used again and again, but only with its own engine. */
struct roce_engine_batch *roce_engine_batch_new(struct roce_engine *engine);
void roce_engine_batch_free(struct roce_engine_batch *batch);

/* The frames, at most ROCE_ENGINE_BATCH_MAX, must stay valid until the batch is delivered. */
void roce_engine_prepare(struct roce_engine_batch *batch, const struct roce_decode_options *options,
                         const struct roce_frame *frames, size_t count);

/*
 * False, with nothing done, if the batch has sFlow or might take the engine to its cap on
 * connections. Both need all shards, so then wait until all earlier batches are delivered, and call
 * roce_engine_feed_alone() in place of the three stages.
 */
bool roce_engine_follow_links(struct roce_engine_batch *batch);
void roce_engine_analyse(struct roce_engine_batch *batch, unsigned shard);
void roce_engine_deliver(struct roce_engine_batch *batch);

/* All that is left to do for a prepared batch, while no other is under way. */
void roce_engine_feed_alone(struct roce_engine_batch *batch);

#endif
