#include "holes.h"

#include <stdlib.h>
#include <string.h>

#include "base/macros.h"

struct holes *holes_grow(struct holes *holes, size_t *charged)
{
    struct holes old = holes ? *holes : (struct holes){0};
    uint32_t capacity = ROCE_MAX(2 * old.capacity, HOLES_ASSURED);

    holes = realloc(holes, sizeof *holes + capacity * sizeof *holes->items);
    if (holes) {
        *holes = (struct holes){old.count, capacity};
        *charged += old.capacity * sizeof *holes->items;
    }
    return holes;
}

void holes_free(struct holes *holes, size_t *charged)
{
    if (holes)
        *charged -= (holes->capacity - HOLES_ASSURED) * sizeof *holes->items;
    free(holes);
}

void holes_add(struct holes *holes, const struct hole *hole)
{
    if (holes->count && holes->items[holes->count - 1].end == hole->start)
        holes->items[holes->count - 1].end = hole->end;
    else
        holes->items[holes->count++] = *hole;
}

struct hole *holes_within(struct holes *holes, int64_t start, int64_t end)
{
    uint32_t low = 0;

    if (!holes)
        return NULL;
    for (uint32_t high = holes->count; low < high;) {
        uint32_t middle = low + (high - low) / 2;

        if (holes->items[middle].end > start)
            high = middle;
        else
            low = middle + 1;
    }
    return low < holes->count && holes->items[low].start < end ? &holes->items[low] : NULL;
}

static size_t bytes_from(const struct holes *holes, const struct hole *hole)
{
    return (size_t)(holes->items + holes->count - hole) * sizeof *hole;
}

static void drop_if_empty(struct holes *holes, struct hole *hole)
{
    if (hole->start < hole->end)
        return;
    memmove(hole, hole + 1, bytes_from(holes, hole + 1));
    holes->count--;
}

void holes_fill(struct holes *holes, int64_t psn)
{
    struct hole *hole = holes_within(holes, psn, psn + 1);

    if (!hole)
        return;
    if (psn > hole->start) {
        memmove(hole + 1, hole, bytes_from(holes, hole));
        holes->count++;
        hole->end = psn;
        hole++;
    }
    hole->start = psn + 1;
    drop_if_empty(holes, hole);
}

uint64_t holes_drop_before(struct holes *holes, int64_t psn)
{
    uint64_t dropped = 0;

    while (holes->count && holes->items[0].start < psn) {
        struct hole *hole = &holes->items[0];
        int64_t end = ROCE_MIN(hole->end, psn);

        dropped += (uint64_t)(end - hole->start);
        hole->start = end;
        drop_if_empty(holes, hole);
    }
    return dropped;
}
