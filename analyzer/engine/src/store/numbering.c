#include "store/numbering.h"

#include <stdlib.h>
#include <string.h>

static uint32_t withdrawn_before(const struct numbering *numbering, uint32_t ticket)
{
    uint32_t low = 0;
    uint32_t high = numbering->count;

    while (low < high) {
        uint32_t middle = low + (high - low) / 2;

        if (numbering->withdrawn[middle] < ticket)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool numbering_withdraw(struct numbering *numbering, uint32_t ticket)
{
    if (ticket == numbering->last) {
        numbering->last--;
        return true;
    }
    if (numbering->count == numbering->capacity) {
        uint32_t capacity = numbering->capacity ? numbering->capacity * 2 : 64;
        uint32_t *larger = realloc(numbering->withdrawn, capacity * sizeof *larger);

        if (!larger)
            return false;
        numbering->withdrawn = larger;
        numbering->capacity = capacity;
    }

    uint32_t at = withdrawn_before(numbering, ticket);
    uint32_t *place = numbering->withdrawn + at;

    memmove(place + 1, place, (numbering->count++ - at) * sizeof *place);
    *place = ticket;
    return true;
}

uint32_t numbering_number(const struct numbering *numbering, uint32_t ticket)
{
    return ticket - withdrawn_before(numbering, ticket);
}

void numbering_restart(struct numbering *numbering)
{
    numbering->last -= numbering->count;
    numbering->count = 0;
}

void numbering_destroy(struct numbering *numbering)
{
    free(numbering->withdrawn);
}
