#include "findings/rules.h"
#include "state.h"
#include "store/hash.h"

/* Host pairs without a connection (management traffic, DC) that may pile up between sweeps. */
#define SWEEP_INTERVAL 65536

void hosts_sweep(struct roce_engine *engine)
{
    struct hosts_table *table = &engine->hosts;

    for (uint32_t slot = 0; slot < table->slab.slots; slot++) {
        struct hosts *hosts = hosts_at(table, slot);

        if (!hosts || hosts->references)
            continue;
        survey_hosts(&engine->ledger, hosts);
        table_remove(&table->table, hosts->hash, slot);
        slab_give(&table->slab, slot);
    }
    table->sweep_at = table->slab.used + table->slab.used / 4;
}

static struct hosts *create(struct roce_engine *engine, uint32_t hash)
{
    struct hosts_table *table = &engine->hosts;
    uint32_t slot;

    if (table->slab.used >= table->sweep_at + SWEEP_INTERVAL)
        hosts_sweep(engine);

    struct hosts *hosts = slab_take(&table->slab, &slot);

    if (!hosts)
        return NULL;
    if (!table_insert(&table->table, hash, slot)) {
        slab_give(&table->slab, slot);
        return NULL;
    }
    hosts->slot = slot;
    hosts->hash = hash;
    hosts->used = true;
    return hosts;
}

struct hosts *hosts_get(struct roce_engine *engine, const struct roce_address *a,
                        const struct roce_address *b)
{
    bool swap = path_direction(a, b);
    struct roce_address addresses[2] = {swap ? *b : *a, swap ? *a : *b};
    uint32_t hash =
        (uint32_t)XXH3_64bits_withSeed(addresses, sizeof addresses, engine->options.hash_seed);
    struct hosts *hosts;

    for (struct table_cursor at = table_seek(hash); table_next(&engine->hosts.table, &at);) {
        hosts = slab_at(&engine->hosts.slab, at.slot);
        roce_prefetch_range(hosts, sizeof *hosts);
        if (memcmp(hosts->addresses, addresses, sizeof addresses) == 0)
            return hosts;
    }
    hosts = create(engine, hash);
    if (hosts)
        memcpy(hosts->addresses, addresses, sizeof addresses);
    engine_check(engine, hosts);
    return hosts;
}

struct path *hosts_observe(struct roce_engine *engine, struct hosts *hosts,
                           const struct roce_packet *packet)
{
    unsigned direction = path_direction(&packet->source, &packet->destination);
    struct path *path = &hosts->paths[direction];
    const struct path *back = &hosts->paths[hosts_reverse(hosts, direction)];

    if (!path->seen) {
        path->seen = true;
        path->scope = packet->scope;
        path->interface = packet->frame.interface;
        path->source_mac = roce_source_mac(packet);
        path->dest_mac = roce_dest_mac(packet);
        path->first_frame = packet->frame.number;
        path->first_ns = packet->frame.time_ns;
        pauses_note_station(engine, path->source_mac);
        pauses_note_station(engine, path->dest_mac);
    }
    path->several_scopes |= path->scope != packet->scope;
    if (back->seen) {
        engine->hosts.two_way = true;
        pauses_note_interfaces(&engine->pauses, packet->frame.interface, back->interface);
    }
    return path;
}

void path_add_port(struct path *path, uint16_t port)
{
    path->halves_with_port++;
    if (path->port_count > PATH_FEW_PORTS)
        return;
    for (unsigned i = 0; i < path->port_count; i++) {
        if (path->ports[i] == port)
            return;
    }
    if (path->port_count < PATH_FEW_PORTS)
        path->ports[path->port_count] = port;
    path->port_count++;
}
