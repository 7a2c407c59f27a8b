#include "lane.h"

#include <stdlib.h>

#define INITIAL_SIZE 256
#define LARGEST_SIZE (UINT32_C(1) << 30)

static void append(struct lane *lane, const struct entry *entry)
{
    uint32_t mask = lane->size - 1;
    uint32_t slot = (lane->head + lane->count++) & mask;
    struct bucket *bucket = lane_bucket(lane, entry);
    uint32_t distance = bucket->newest ? (slot + 1 - bucket->newest) & mask : 0;

    lane->entries[slot] = *entry;
    lane->entries[slot].newer = 0;
    lane->entries[slot].older = distance;
    if (bucket->newest)
        lane->entries[bucket->newest - 1].newer = distance;
    else
        bucket->oldest = slot + 1;
    bucket->newest = slot + 1;
}

static bool grow(struct lane *lane)
{
    if (lane->size == LARGEST_SIZE)
        return false;

    uint32_t size = lane->size ? 2 * lane->size : INITIAL_SIZE;
    struct lane larger = {calloc(size, sizeof *larger.entries),
                          calloc((size_t)size * BUCKETS_PER_ENTRY, sizeof *larger.buckets),
                          .size = size};
    if (!larger.entries || !larger.buckets) {
        roce_lane_free(&larger);
        return false;
    }
    for (uint32_t i = 0; i < lane->count; i++)
        append(&larger, &lane->entries[(lane->head + i) & (lane->size - 1)]);
    roce_lane_free(lane);
    lane->entries = larger.entries;
    lane->buckets = larger.buckets;
    lane->size = size;
    lane->head = 0;
    return true;
}

bool roce_lane_push(struct lane *lane, const struct entry *entry)
{
    if (lane->count == lane->size && !grow(lane))
        return false;
    append(lane, entry);
    return true;
}

void roce_lane_pop(struct lane *lane)
{
    struct entry *head = &lane->entries[lane->head];
    struct bucket *bucket = lane_bucket(lane, head);
    struct entry *next = lane_newer(lane, head);

    if (next) {
        next->older = 0;
        bucket->oldest = (uint32_t)(next - lane->entries) + 1;
    } else {
        *bucket = (struct bucket){0};
    }
    lane->head = (lane->head + 1) & (lane->size - 1);
    lane->count--;
}

void roce_lane_free(struct lane *lane)
{
    free(lane->entries);
    free(lane->buckets);
}
