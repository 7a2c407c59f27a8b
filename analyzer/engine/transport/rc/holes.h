/* The READ and atomic replies that later responses have passed over, as ranges of PSNs. */
#ifndef RC_HOLES_H
#define RC_HOLES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "engine/caps.h"

struct hole {
    int64_t start;
    int64_t end;
    int64_t time_ns; /* of the response that showed it */
    uint64_t frame;
    int64_t passed_ns; /* since when a later message's response has been seen, or 0 */
    uint16_t ip_id;
    bool asked_again;
};

struct holes {
    uint32_t count;
    uint32_t capacity;
    struct hole items[]; /* ascending */
};

/* Doubles the room, of which all beyond HOLES_ASSURED is `charged`. NULL if memory is short. */
struct holes *holes_grow(struct holes *holes, size_t *charged);
void holes_free(struct holes *holes, size_t *charged);

static inline bool holes_full(const struct holes *holes)
{
    return holes->count == holes->capacity;
}

/* Both need room for one more range. A new hole lies beyond all others. */
void holes_add(struct holes *holes, const struct hole *hole);
void holes_fill(struct holes *holes, int64_t psn);

/* The first hole that overlaps start..end-1, or NULL. `holes` may be NULL. */
struct hole *holes_within(struct holes *holes, int64_t start, int64_t end);

/* Forgets all before `psn`, and returns how many PSNs that was. */
uint64_t holes_drop_before(struct holes *holes, int64_t psn);

#endif
