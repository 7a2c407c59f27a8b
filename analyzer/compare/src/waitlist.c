#include "waitlist.h"

#include <stdlib.h>

#define INITIAL_SIZE 256
#define LARGEST_SIZE (UINT32_C(1) << 30)

static void append(struct waitlist *waitlist, const struct entry *entry)
{
    uint32_t mask = waitlist->size - 1;
    uint32_t slot = (waitlist->head + waitlist->count++) & mask;
    struct bucket *bucket = waitlist_bucket(waitlist, entry);
    uint32_t distance = bucket->newest ? (slot + 1 - bucket->newest) & mask : 0;

    waitlist->entries[slot] = *entry;
    waitlist->entries[slot].newer = 0;
    waitlist->entries[slot].older = distance;
    if (bucket->newest)
        waitlist->entries[bucket->newest - 1].newer = distance;
    else
        bucket->oldest = slot + 1;
    bucket->newest = slot + 1;
}

static bool grow(struct waitlist *waitlist)
{
    if (waitlist->size == LARGEST_SIZE)
        return false;

    uint32_t size = waitlist->size ? 2 * waitlist->size : INITIAL_SIZE;
    struct waitlist larger = {calloc(size, sizeof *larger.entries),
                              calloc((size_t)size * BUCKETS_PER_ENTRY, sizeof *larger.buckets),
                              .size = size};
    if (!larger.entries || !larger.buckets) {
        roce_waitlist_free(&larger);
        return false;
    }
    for (uint32_t i = 0; i < waitlist->count; i++)
        append(&larger, &waitlist->entries[(waitlist->head + i) & (waitlist->size - 1)]);
    roce_waitlist_free(waitlist);
    waitlist->entries = larger.entries;
    waitlist->buckets = larger.buckets;
    waitlist->size = size;
    waitlist->head = 0;
    return true;
}

bool roce_waitlist_push(struct waitlist *waitlist, const struct entry *entry)
{
    if (waitlist->count == waitlist->size && !grow(waitlist))
        return false;
    append(waitlist, entry);
    return true;
}

void roce_waitlist_pop(struct waitlist *waitlist)
{
    struct entry *head = &waitlist->entries[waitlist->head];
    struct bucket *bucket = waitlist_bucket(waitlist, head);
    struct entry *next = waitlist_newer(waitlist, head);

    if (next) {
        next->older = 0;
        bucket->oldest = (uint32_t)(next - waitlist->entries) + 1;
    } else {
        *bucket = (struct bucket){0};
    }
    waitlist->head = (waitlist->head + 1) & (waitlist->size - 1);
    waitlist->count--;
}

void roce_waitlist_free(struct waitlist *waitlist)
{
    free(waitlist->entries);
    free(waitlist->buckets);
}
