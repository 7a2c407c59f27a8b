/* An array that grows at its end. All zeros is empty, and free(array.items) ends it. */
#ifndef ROCE_BASE_ARRAY_H
#define ROCE_BASE_ARRAY_H

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

struct roce_array {
    void *items;
    size_t count;
    size_t capacity;
    bool out_of_memory; /* an item was left out */
};

/* Items must all have one size. Earlier ones may move. */
static inline bool roce_array_grow(struct roce_array *array, size_t size)
{
    size_t capacity = 2 * array->capacity + 16;
    void *items = reallocarray(array->items, capacity, size);

    if (!items) {
        array->out_of_memory = true;
        return false;
    }
    array->items = items;
    array->capacity = capacity;
    return true;
}

static inline bool roce_array_add(struct roce_array *array, const void *item, size_t size)
{
    if (array->count == array->capacity && !roce_array_grow(array, size))
        return false;
    memcpy((char *)array->items + array->count++ * size, item, size);
    return true;
}

static inline void roce_array_sort(struct roce_array *array, size_t size,
                                   int (*compare)(const void *, const void *))
{
    if (array->count > 1)
        qsort(array->items, array->count, size, compare);
}

/* For comparison functions. */
#define ROCE_ORDER(a, b) (((a) > (b)) - ((a) < (b)))

#endif
