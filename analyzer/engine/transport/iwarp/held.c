#include "held.h"

#include <stdlib.h>

/* Covers a segment's entry and its copy's header, and makes the limits bound their number. */
#define HELD_OVERHEAD 256

#define LEAST_CAPACITY 4

/* How many of the segments begin at or before `sequence`. */
static uint32_t count_up_to(const struct held *held, uint32_t sequence)
{
    uint32_t low = 0;
    uint32_t high = held->count;

    while (low < high) {
        uint32_t middle = low + (high - low) / 2;

        if (sequence_distance(held->entries[held->first + middle].sequence, sequence) >= 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool held_covers(const struct held *held, const struct chunk *chunk)
{
    uint32_t before = count_up_to(held, chunk->sequence);

    return before &&
           sequence_distance(chunk_end(chunk), held->entries[held->first + before - 1].reach) >= 0;
}

static bool make_room(struct held *held)
{
    if (held->first + held->count < held->capacity)
        return true;

    uint32_t capacity = ROCE_MAX(2 * held->count, LEAST_CAPACITY);
    struct held_entry *entries = reallocarray(NULL, capacity, sizeof *entries);

    if (!entries)
        return false;
    if (held->count)
        memcpy(entries, held->entries + held->first, held->count * sizeof *entries);
    free(held->entries);
    *held = (struct held){entries, 0, held->count, capacity, held->bytes};
    return true;
}

static struct chunk *copy_of(const struct chunk *chunk)
{
    struct chunk *copy = malloc(sizeof *copy + chunk->captured);

    if (!copy)
        return NULL;
    *copy = *chunk;
    if (chunk->captured)
        copy->bytes = memcpy(copy + 1, chunk->bytes, chunk->captured);
    return copy;
}

/* No segment before it reaches as far, or it would have been covered. */
static void insert(struct held *held, struct chunk *chunk)
{
    struct held_entry *entries = held->entries + held->first;
    uint32_t at = count_up_to(held, chunk->sequence);
    uint32_t end = chunk_end(chunk);

    memmove(entries + at + 1, entries + at, (held->count++ - at) * sizeof *entries);
    entries[at] = (struct held_entry){chunk->sequence, end, chunk};
    while (++at < held->count && sequence_distance(entries[at].reach, end) > 0)
        entries[at].reach = end;
}

bool held_add(struct shard *shard, struct held *held, const struct chunk *chunk)
{
    uint32_t cost = chunk->captured + HELD_OVERHEAD;

    if (held_covers(held, chunk))
        return true;
    if (held->bytes + cost > STREAM_HELD_BYTES || shard->held_bytes + cost > SHARD_HELD_BYTES)
        return false;

    struct chunk *copy = make_room(held) ? copy_of(chunk) : NULL;

    if (!copy)
        return shard_check(shard, false);
    insert(held, copy);
    held->bytes += cost;
    shard->held_bytes += cost;
    return true;
}

struct chunk *held_take(struct shard *shard, struct held *held)
{
    struct chunk *chunk = held->entries[held->first++].chunk;

    held->bytes -= chunk->captured + HELD_OVERHEAD;
    shard->held_bytes -= chunk->captured + HELD_OVERHEAD;
    if (!--held->count) {
        free(held->entries);
        *held = (struct held){0};
    }
    return chunk;
}

void held_release(struct shard *shard, struct held *held)
{
    while (held->count)
        free(held_take(shard, held));
    free(held->entries);
    *held = (struct held){0};
}
