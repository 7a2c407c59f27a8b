#include "index.h"

#include <stdlib.h>

#define INITIAL_SIZE  64
#define SLOTS_PER_KEY 3

static void place(struct index *index, struct index_slot slot)
{
    size_t at = slot.key & (index->size - 1);
    while (index->slots[at].value)
        at = (at + 1) & (index->size - 1);
    index->slots[at] = slot;
    index->count++;
}

bool roce_index_add(struct index *index, uint64_t key, uint32_t value)
{
    if (index->count * SLOTS_PER_KEY >= index->size) {
        struct index old = *index;
        size_t size = old.size ? 2 * old.size : INITIAL_SIZE;
        struct index_slot *slots = calloc(size, sizeof *slots);
        if (!slots)
            return false;
        *index = (struct index){slots, size, 0};
        for (size_t i = 0; i < old.size; i++)
            if (old.slots[i].value)
                place(index, old.slots[i]);
        free(old.slots);
    }
    place(index, (struct index_slot){key, value + 1});
    return true;
}
