#include "result/numbering.h"

/* Renumbering visits every ticket, so it waits until that cost is spread over many pairings. */
#define RENUMBER_MINIMUM 1024
#define RENUMBER_SHARE   16

static struct ticket *ticket_of(const struct numbering *numbering, roce_flow flow)
{
    const struct roce_array *tickets = &numbering->tickets[flow_shard(flow) % ROCE_SHARDS];
    struct ticket *ticket =
        flow_slot(flow) < tickets->count ? (struct ticket *)tickets->items + flow_slot(flow) : NULL;

    return ticket && ticket->value && ticket->serial == flow >> 32 ? ticket : NULL;
}

static size_t withdrawn_before(const struct numbering *numbering, uint32_t value)
{
    const uint32_t *withdrawn = numbering->withdrawn.items;
    size_t low = 0;
    size_t high = numbering->withdrawn.count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (withdrawn[middle] < value)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

uint32_t numbering_of_ticket(const struct numbering *numbering, uint32_t value)
{
    return value - (uint32_t)withdrawn_before(numbering, value);
}

uint32_t numbering_of_flow(const struct numbering *numbering, roce_flow flow)
{
    const struct ticket *ticket = ticket_of(numbering, flow);

    return ticket ? numbering_of_ticket(numbering, ticket->value) : 0;
}

/* Replaces each ticket by its number. Those from before the first withdrawn one are right. */
static void renumber(struct numbering *numbering)
{
    uint32_t first = *(const uint32_t *)numbering->withdrawn.items;

    for (unsigned shard = 0; shard < ROCE_SHARDS; shard++) {
        struct ticket *tickets = numbering->tickets[shard].items;

        for (size_t slot = 0; slot < numbering->tickets[shard].count; slot++) {
            if (tickets[slot].value > first)
                tickets[slot].value = numbering_of_ticket(numbering, tickets[slot].value);
        }
    }
    numbering->last -= (uint32_t)numbering->withdrawn.count;
    numbering->withdrawn.count = 0;
}

static void withdraw(struct numbering *numbering, uint32_t value)
{
    size_t later = numbering->withdrawn.count - withdrawn_before(numbering, value);

    if (value == numbering->last) {
        numbering->last--;
        return;
    }
    if (!roce_array_add(&numbering->withdrawn, &value, sizeof value)) {
        numbering->out_of_memory = true;
        return;
    }
    uint32_t *place =
        (uint32_t *)numbering->withdrawn.items + numbering->withdrawn.count - 1 - later;
    memmove(place + 1, place, later * sizeof *place);
    *place = value;
    if (numbering->withdrawn.count > RENUMBER_MINIMUM + numbering->slots / RENUMBER_SHARE)
        renumber(numbering);
}

void numbering_open(struct numbering *numbering, roce_flow flow)
{
    struct roce_array *tickets = &numbering->tickets[flow_shard(flow)];

    for (; tickets->count <= flow_slot(flow); numbering->slots++) {
        if (!roce_array_add(tickets, &(struct ticket){0}, sizeof(struct ticket))) {
            numbering->out_of_memory = true;
            return;
        }
    }
    ((struct ticket *)tickets->items)[flow_slot(flow)] =
        (struct ticket){(uint32_t)(flow >> 32), ++numbering->last, true};
}

void numbering_pair(struct numbering *numbering, roce_flow leader, roce_flow other)
{
    struct ticket *a = ticket_of(numbering, leader);
    struct ticket *b = ticket_of(numbering, other);

    if (b)
        b->leads = false;
    if (!a || !b)
        return;
    uint32_t later = ROCE_MAX(a->value, b->value);
    a->value = b->value = ROCE_MIN(a->value, b->value);
    withdraw(numbering, later);
}

void numbering_forget(struct numbering *numbering, roce_flow flow)
{
    struct ticket *ticket = ticket_of(numbering, flow);

    if (ticket)
        *ticket = (struct ticket){0};
}

void numbering_withdraw(struct numbering *numbering, roce_flow flow, roce_flow peer)
{
    const struct ticket *ticket = ticket_of(numbering, flow);
    uint32_t value = ticket ? ticket->value : 0;

    numbering_forget(numbering, flow);
    numbering_forget(numbering, peer);
    if (value)
        withdraw(numbering, value);
}

void numbering_destroy(struct numbering *numbering)
{
    for (unsigned shard = 0; shard < ROCE_SHARDS; shard++)
        free(numbering->tickets[shard].items);
    free(numbering->withdrawn.items);
}
