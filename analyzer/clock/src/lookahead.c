#include "lookahead.h"

#include <string.h>

void lookahead_destroy(struct lookahead *ahead)
{
    for (size_t i = 0; i < LOOKAHEAD_BATCHES; i++)
        roce_batch_free(ahead->batches[i]);
}

bool lookahead_take(struct lookahead *ahead, struct roce_batch *batch)
{
    struct roce_batch *oldest = ahead->batches[0];

    if (!ahead->count) {
        ahead->ended = ahead->ended || !ahead->source.take(ahead->source.context, batch);
        ahead->has_pipe |= batch->count && !batch->progress.total;
        return !ahead->ended;
    }
    roce_batch_slice(batch, oldest, 0, oldest->count);
    roce_batch_release(oldest);
    memmove(ahead->batches, ahead->batches + 1, --ahead->count * sizeof(struct roce_batch *));
    ahead->batches[ahead->count] = oldest;
    return true;
}

static bool read_on(struct lookahead *ahead)
{
    if (ahead->ended || (ahead->is_prompt && ahead->has_pipe) || ahead->count == LOOKAHEAD_BATCHES)
        return false;
    struct roce_batch **batch = &ahead->batches[ahead->count];

    if (!*batch && !(*batch = roce_batch_new()))
        return false;
    ahead->ended = !ahead->source.take(ahead->source.context, *batch);
    if (!ahead->ended && ahead->source.complete)
        ahead->source.complete(ahead->source.context, *batch);
    ahead->count += !ahead->ended;
    return !ahead->ended;
}

const struct roce_frame *lookahead_frame(struct lookahead *ahead, const struct roce_batch *batch,
                                         size_t index)
{
    for (size_t next = 0; index >= batch->count; batch = ahead->batches[next++]) {
        index -= batch->count;
        if (next == ahead->count && !read_on(ahead))
            return NULL;
    }
    return &batch->frames[index];
}
