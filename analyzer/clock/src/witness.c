#include "witness.h"

#define MOST_RARITY 31

void witness_destroy(struct witness *witness)
{
    free(witness->marks.items);
}

void witness_glimpse(struct witness *witness, const struct mark *mark)
{
    uint64_t bit = UINT64_C(1) << mark->hosts % 64;

    if (mark->role == MARK_REQUEST)
        witness->requesters[mark->direction] |= bit;
    else if (mark->role == MARK_ANSWER)
        witness->responders[mark->direction] |= bit;
}

bool witness_saw_both_directions(const struct witness *witness)
{
    return (witness->requesters[0] & witness->responders[1]) ||
           (witness->requesters[1] & witness->responders[0]);
}

static bool is_kept(const struct witness *witness, const struct mark *mark)
{
    uint32_t hash = (mark->subject ^ (uint32_t)mark->hosts) * UINT32_C(0x9E3779B9);

    return hash <= UINT32_MAX >> witness->rarity;
}

void witness_add(struct witness *witness, const struct mark *mark)
{
    witness_glimpse(witness, mark);
    if (mark->role != MARK_OTHER && !witness_is_full(witness) && is_kept(witness, mark))
        roce_array_add(&witness->marks, mark, sizeof *mark);
}

void witness_thin(struct witness *witness)
{
    struct mark *marks = witness->marks.items;
    size_t kept = 0;

    if (witness->rarity == MOST_RARITY)
        return;
    witness->rarity++;
    for (size_t i = 0; i < witness->marks.count; i++) {
        if (is_kept(witness, &marks[i]))
            marks[kept++] = marks[i];
    }
    witness->marks.count = kept;
}
