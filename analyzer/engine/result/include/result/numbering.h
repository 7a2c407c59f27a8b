/*
 * Connection numbers without holes, in the order of the connections' first packets over all shards.
 * Every half draws a ticket when it is opened. When two halves pair, the later ticket is withdrawn,
 * and a number is a ticket less those withdrawn before it.
 */
#ifndef RESULT_NUMBERING_H
#define RESULT_NUMBERING_H

#include "core/step.h"

struct ticket {
    uint32_t serial; /* of the half that holds it */
    uint32_t value;  /* 0 for none */
    bool leads;
};

/* All zeros is empty. */
struct numbering {
    struct roce_array tickets[ROCE_SHARDS]; /* by the half's slot */
    struct roce_array withdrawn;            /* values, ascending */
    uint32_t last;
    size_t slots; /* in all shards */
    bool out_of_memory;
};

void numbering_open(struct numbering *numbering, roce_flow flow);
void numbering_pair(struct numbering *numbering, roce_flow leader, roce_flow other);
/* The connection is gone, and later ones move up to its number. `peer` may be 0. */
void numbering_withdraw(struct numbering *numbering, roce_flow flow, roce_flow peer);
/* The half is gone, and its number stays taken. */
void numbering_forget(struct numbering *numbering, roce_flow flow);

/* 0 for a flow that is gone, or is no connection. */
uint32_t numbering_of_flow(const struct numbering *numbering, roce_flow flow);
uint32_t numbering_of_ticket(const struct numbering *numbering, uint32_t value);

void numbering_destroy(struct numbering *numbering);

#endif
