/* The stages of a batch, for an engine that has only one shard's worth of them: all run alone. */
#ifndef ROCE_PIPELINE_ENGINE_STAGES_H
#define ROCE_PIPELINE_ENGINE_STAGES_H

#include "engine/engine.h"

#define ROCE_SHARDS           16
#define ROCE_ENGINE_BATCH_MAX 8192

struct roce_engine_batch;

struct roce_engine_batch *roce_engine_batch_new(struct roce_engine *engine);
void roce_engine_batch_free(struct roce_engine_batch *batch);
void roce_engine_batch_listen(struct roce_engine_batch *batch,
                              void (*on_verdict)(void *, const struct roce_verdict *),
                              void *context);
void roce_engine_prepare(struct roce_engine_batch *batch, const struct roce_decode_options *options,
                         const struct roce_frame *frames, size_t count);
bool roce_engine_follow_links(struct roce_engine_batch *batch);
void roce_engine_analyse(struct roce_engine_batch *batch, unsigned shard);
void roce_engine_deliver(struct roce_engine_batch *batch);
void roce_engine_feed_alone(struct roce_engine_batch *batch);

#endif
