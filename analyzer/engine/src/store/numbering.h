/*
 * Connection numbers without holes. Every half draws a ticket with its first packet. When two
 * halves pair, the later ticket is withdrawn, and a number is a ticket less those withdrawn before.
 */
#ifndef ENGINE_NUMBERING_H
#define ENGINE_NUMBERING_H

#include <stdbool.h>
#include <stdint.h>

struct numbering {
    uint32_t last;
    uint32_t *withdrawn; /* ascending */
    uint32_t count;
    uint32_t capacity;
};

static inline uint32_t numbering_draw(struct numbering *numbering)
{
    return ++numbering->last;
}

bool numbering_withdraw(struct numbering *numbering, uint32_t ticket);
uint32_t numbering_number(const struct numbering *numbering, uint32_t ticket);

/* Forgets the withdrawn tickets, once the caller has replaced every ticket by its number. */
void numbering_restart(struct numbering *numbering);
void numbering_destroy(struct numbering *numbering);

#endif
