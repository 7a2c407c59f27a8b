/* Remembering finished requests for a while, so that a resend can name its original. */
#include "tracker.h"

#define LEAST_CAPACITY 64

/* A ring in PSN order. */
struct originals {
    uint32_t capacity;
    uint64_t count;
    struct original items[];
};

static const struct original *item(const struct originals *originals, uint64_t position)
{
    return &originals->items[position & (originals->capacity - 1)];
}

static uint64_t oldest(const struct originals *originals)
{
    return originals->count - ROCE_MIN(originals->count, originals->capacity);
}

static struct originals *grown(struct originals *old, uint32_t capacity)
{
    struct originals *larger = malloc(sizeof *larger + capacity * sizeof *larger->items);

    if (!larger)
        return NULL;
    *larger = (struct originals){capacity, 0};
    for (uint64_t at = old ? oldest(old) : 0; old && at < old->count; at++)
        larger->items[larger->count++] = *item(old, at);
    free(old);
    return larger;
}

void originals_add(struct shard *shard, struct tracker *tracker, const struct sent *finished)
{
    struct originals *originals = tracker->originals;

    /* A requester goes back no further than it had packets in flight. */
    if (!originals || originals->capacity < 2 * tracker->window.count) {
        originals = grown(originals, originals ? 2 * originals->capacity : LEAST_CAPACITY);
        if (!shard_check(shard, originals))
            return;
        tracker->originals = originals;
    }
    originals->items[originals->count++ & (originals->capacity - 1)] =
        (struct original){finished->psn, finished->frame, finished->span, finished->message};
}

struct original originals_find(const struct tracker *tracker, int64_t psn)
{
    const struct sent *sent = window_find(&tracker->window, psn);
    const struct originals *originals = tracker->originals;

    if (sent)
        return (struct original){sent->psn, sent->frame, sent->span, sent->message};
    for (uint64_t low = originals ? oldest(originals) : 0, high = originals ? originals->count : 0;
         low < high;) {
        uint64_t middle = low + (high - low) / 2;
        const struct original *original = item(originals, middle);

        if (psn < original->psn)
            high = middle;
        else if (psn >= original->psn + original->span)
            low = middle + 1;
        else
            return *original;
    }
    return (struct original){0};
}

void relate_to_request(struct step *step, const struct half *sender, enum roce_relation relation,
                       int64_t psn, int64_t latency_ns)
{
    const struct half *requester = relation == ROCE_RELATION_RESENDS ? sender : sender->peer;
    struct original original = originals_find(tracker_of(requester), psn);

    if (!original.frame)
        return;
    step_relate(step, sender, relation, original.frame, latency_ns);
    if (step->verdict)
        step->verdict->message = original.message;
}
