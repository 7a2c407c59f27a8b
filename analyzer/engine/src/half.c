/* The connection table. */
#include <stdlib.h>

#include "state.h"

/* Renumbering visits every half, so it waits until that cost is spread over many pairings. */
#define RENUMBER_MINIMUM 1024
#define RENUMBER_SHARE   16

#define WALK_LEAD 8

struct half *half_of_flow(const struct halves *halves, roce_flow flow)
{
    uint32_t slot = (uint32_t)flow;
    struct half *half = slot < halves->slab.slots ? half_at(halves, slot) : NULL;

    return half && half_flow(half) == flow ? half : NULL;
}

void halves_prefetch(const struct halves *halves, uint32_t slot)
{
    if (halves->slab.slots - slot <= 2 * WALK_LEAD)
        return;

    const struct half *soon = slab_at(&halves->slab, slot + WALK_LEAD);

    roce_prefetch(slab_at(&halves->slab, slot + 2 * WALK_LEAD));
    if (!soon->leads)
        return;
    roce_prefetch_range(soon, offsetof(struct half, by_hosts));
    if (soon->peer)
        roce_prefetch_range(soon->peer, offsetof(struct half, by_hosts));
}

struct half *half_lookup(const struct roce_engine *engine, const struct half_key *key)
{
    return half_find(&engine->halves, key, half_identity(key, address_hash(engine, key)));
}

struct half *half_create(struct roce_engine *engine, const struct half_key *key,
                         const struct roce_frame *frame)
{
    struct halves *halves = &engine->halves;
    struct hosts *hosts = hosts_get(engine, &key->source, &key->destination);
    uint64_t identity = half_identity(key, address_hash(engine, key));
    uint32_t slot;
    struct half *half = hosts ? slab_take(&halves->slab, &slot) : NULL;

    if (!half) {
        engine->out_of_memory = true;
        return NULL;
    }
    if (!engine_check(engine, ledger_reset_slot(&engine->ledger, slot) &&
                                  table_insert(&halves->table, (uint32_t)identity, slot))) {
        slab_give(&halves->slab, slot);
        return NULL;
    }
    if (++halves->last_serial == 0)
        halves->last_serial = 1;
    half->key = *key;
    half->identity = identity;
    half->slot = slot;
    half->serial = halves->last_serial;
    half->hosts = hosts;
    half->direction = (uint8_t)path_direction(&key->source, &key->destination);
    half->first_frame = frame->number;
    half->first_ns = half->last_ns = frame->time_ns;
    half->leads = true;
    half->watch = ROCE_OP_FIRST;
    hosts->references++;
    halves->connections++;
    return half;
}

void half_enrol(struct roce_engine *engine, struct half *half, enum roce_transport transport)
{
    half->transport = (uint8_t)transport;
    half->ticket = numbering_draw(&engine->halves.numbering);
    if (transport != ROCE_TRANSPORT_UD)
        half_path(half)->halves++;
}

static void renumber(struct halves *halves)
{
    for (uint32_t slot = 0; slot < halves->slab.slots; slot++) {
        struct half *half = half_at(halves, slot);

        if (half)
            half->ticket = numbering_number(&halves->numbering, half->ticket);
    }
    numbering_restart(&halves->numbering);
}

static void withdraw(struct roce_engine *engine, uint32_t ticket)
{
    struct halves *halves = &engine->halves;

    engine_check(engine, numbering_withdraw(&halves->numbering, ticket));
    if (halves->numbering.count > RENUMBER_MINIMUM + halves->slab.slots / RENUMBER_SHARE)
        renumber(halves);
}

void half_join(struct roce_engine *engine, struct half *a, struct half *b, enum roce_pairing how)
{
    uint32_t later = ROCE_MAX(a->ticket, b->ticket);

    a->peer = b;
    b->peer = a;
    a->steady = b->steady = false;
    a->paired_by = b->paired_by = (uint8_t)how;
    a->leads = a->ticket != later;
    b->leads = !a->leads;
    a->ticket = b->ticket = ROCE_MIN(a->ticket, b->ticket);
    engine->halves.connections--;
    withdraw(engine, later);
    storage_join(engine, a, b);
}

void half_withdraw_number(struct roce_engine *engine, struct half *half)
{
    uint32_t ticket = half->ticket;

    half->ticket = 0;
    if (half->peer)
        half->peer->ticket = 0;
    withdraw(engine, ticket);
}

static void take_out_of_table(struct roce_engine *engine, struct half *half)
{
    if (!half || half->replaced)
        return;
    half->replaced = true;
    half->habit = 0;
    pairing_forget(half);
    table_remove(&engine->halves.table, (uint32_t)half->identity, half->slot);
}

void half_conclude(struct roce_engine *engine, struct half *half)
{
    if (half->replaced)
        return;
    if (half->stream)
        iwarp_conclude(engine, half);
    if (!half->peer)
        pairing_last_chance(engine, half);
    tracker_close(engine, half);
    if (half->peer)
        tracker_close(engine, half->peer);
    storage_conclude(engine, half);
}

void half_replace(struct roce_engine *engine, struct half *half)
{
    half_conclude(engine, half);
    take_out_of_table(engine, half);
    take_out_of_table(engine, half->peer);
}

static void release_parts(struct roce_engine *engine, struct half *half)
{
    window_release(&half->tracker.window, &engine->windows);
    for (unsigned kind = 0; kind < ROCE_LATENCY_KINDS; kind++)
        samples_destroy(&half->tracker.latency[kind]);
    if (half->trouble) {
        free(half->trouble->restart);
        free(half->trouble->holes);
        free(half->trouble);
    }
    if (half->stream)
        iwarp_release(engine, half);
    storage_release(engine, half);
    free(half->setup);
}

static void free_half(struct roce_engine *engine, struct half *half)
{
    take_out_of_table(engine, half);
    release_parts(engine, half);
    half->hosts->references--;
    slab_give(&engine->halves.slab, half->slot);
}

void half_destroy(struct roce_engine *engine, struct half *half)
{
    if (half->peer)
        free_half(engine, half->peer);
    free_half(engine, half);
    engine->halves.connections--;
}

struct trouble *half_trouble(struct roce_engine *engine, struct half *half)
{
    if (!half->trouble && !engine->out_of_memory)
        half->trouble = calloc(1, sizeof *half->trouble);
    return engine_check(engine, half->trouble) ? half->trouble : &engine->scrap;
}

const struct trouble *half_troubles(const struct half *half)
{
    static const struct trouble none;

    return half && half->trouble ? half->trouble : &none;
}

void halves_destroy(struct roce_engine *engine)
{
    struct halves *halves = &engine->halves;

    for (uint32_t slot = 0; slot < halves->slab.slots; slot++) {
        struct half *half = half_at(halves, slot);

        if (half) {
            pairing_forget(half);
            release_parts(engine, half);
        }
    }
    slab_destroy(&halves->slab);
    table_destroy(&halves->table);
    numbering_destroy(&halves->numbering);
}
