/* Looking things up in a profile's sketches. */
#ifndef ROCE_POINTS_SKETCH_H
#define ROCE_POINTS_SKETCH_H

#include <stddef.h>

#include "points/profile.h"

/* Each look sets so many bits, and two paths that have as many in common share a look. */
#define LOOK_BITS 4

#define FOR_EACH_ITEM(item, sketch)                                                                \
    for (const struct roce_sketch_item *(item) = (sketch)->items;                                  \
         (item) < (sketch)->items + (sketch)->count; (item)++)

/* Of the first key that is not lower. */
static inline uint32_t sketch_place(const struct roce_sketch *sketch, uint64_t key)
{
    uint32_t low = 0;

    for (uint32_t high = sketch->count; low < high;) {
        uint32_t middle = (low + high) / 2;

        if (sketch->items[middle].key < key)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static inline const struct roce_sketch_item *sketch_find(const struct roce_sketch *sketch,
                                                         uint64_t key)
{
    uint32_t at = sketch_place(sketch, key);

    return at < sketch->count && sketch->items[at].key == key ? &sketch->items[at] : NULL;
}

#endif
