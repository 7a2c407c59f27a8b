#include "engine_stages.h"

#include <stdlib.h>

struct roce_engine_batch {
    struct roce_prepared prepared[ROCE_ENGINE_BATCH_MAX];
    struct roce_packet packets[ROCE_ENGINE_BATCH_MAX];
    struct roce_bulk bulk;
    struct roce_engine *engine;
    void (*on_verdict)(void *, const struct roce_verdict *);
    void *context;
};

struct roce_engine_batch *roce_engine_batch_new(struct roce_engine *engine)
{
    struct roce_engine_batch *batch =
        aligned_alloc(_Alignof(struct roce_engine_batch), sizeof *batch);

    if (batch) {
        batch->engine = engine;
        batch->on_verdict = NULL;
    }
    return batch;
}

void roce_engine_batch_free(struct roce_engine_batch *batch)
{
    free(batch);
}

void roce_engine_batch_listen(struct roce_engine_batch *batch,
                              void (*on_verdict)(void *, const struct roce_verdict *),
                              void *context)
{
    batch->on_verdict = on_verdict;
    batch->context = context;
}

void roce_engine_prepare(struct roce_engine_batch *batch, const struct roce_decode_options *options,
                         const struct roce_frame *frames, size_t count)
{
    batch->bulk = (struct roce_bulk){options, frames, batch->packets, batch->prepared, count};
    if (batch->on_verdict) {
        for (size_t i = 0; i < count; i++)
            roce_decode(options, &frames[i], &batch->packets[i]);
        return;
    }
    roce_engine_prepare_frames(batch->engine, &batch->bulk);
    roce_engine_map_ahead(batch->engine);
}

bool roce_engine_follow_links(struct roce_engine_batch *batch)
{
    (void)batch;
    return false;
}

void roce_engine_analyse(struct roce_engine_batch *batch, unsigned shard)
{
    (void)batch;
    (void)shard;
}

void roce_engine_deliver(struct roce_engine_batch *batch)
{
    (void)batch;
}

void roce_engine_feed_alone(struct roce_engine_batch *batch)
{
    if (!batch->on_verdict)
        roce_engine_feed_prepared(batch->engine, &batch->bulk);
    for (size_t i = 0; batch->on_verdict && i < batch->bulk.count; i++) {
        struct roce_verdict verdict;

        roce_engine_feed(batch->engine, &batch->packets[i], &verdict);
        batch->on_verdict(batch->context, &verdict);
    }
}
