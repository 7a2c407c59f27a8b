/* A map from 64-bit hashes, which stand for their keys, to numbers. It only grows. */
#ifndef COMPARE_INDEX_H
#define COMPARE_INDEX_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#define NOT_FOUND UINT32_MAX

struct index_slot {
    uint64_t key;
    uint32_t value; /* plus one; 0 is empty */
};

/* All zeros is empty, and free(index.slots) ends it. */
struct index {
    struct index_slot *slots;
    size_t size; /* a power of two */
    size_t count;
};

static inline uint32_t index_find(const struct index *index, uint64_t key)
{
    for (size_t at = key; index->size; at++) {
        const struct index_slot *slot = &index->slots[at & (index->size - 1)];
        if (slot->key == key || !slot->value)
            return slot->value - 1;
    }
    return NOT_FOUND;
}

/* For a key that is not there yet. False if memory is short. */
bool roce_index_add(struct index *index, uint64_t key, uint32_t value);

#endif
