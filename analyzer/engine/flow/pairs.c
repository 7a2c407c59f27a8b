/* The table of host pairs. */
#include "copies.h"
#include "rules/rules.h"

void flows_sweep_pairs(struct flows *flows)
{
    struct step step = step_now(&flows->shard);

    for (uint32_t slot = 0; slot < flows->pairs.slots; slot++) {
        struct pair *pair = flows_pair_at(flows, slot);

        if (!pair || pair->references)
            continue;
        rules_review_pair(&step, pair);
        copies_forget(flows, pair);
        table_remove(&flows->pair_index, pair->hash, slot);
        slab_give(&flows->pairs, slot);
    }
    flows->pairs_after_sweep = flows->pairs.used;
}

static struct pair *create(struct flows *flows, uint32_t hash)
{
    uint32_t slot;

    if (flows->pairs.used >= flows->pairs_after_sweep / 4 * 5 + SHARD_SPARE_PAIRS)
        flows_sweep_pairs(flows);
    struct pair *pair = slab_take(&flows->pairs, &slot);
    if (!pair)
        return NULL;
    if (!table_insert(&flows->pair_index, hash, slot)) {
        slab_give(&flows->pairs, slot);
        return NULL;
    }
    pair->hash = hash;
    pair->used = true;
    return pair;
}

struct pair *pair_get(struct flows *flows, const struct roce_address *a,
                      const struct roce_address *b)
{
    bool swap = path_direction(a, b);
    struct roce_address addresses[2] = {swap ? *b : *a, swap ? *a : *b};
    uint32_t hash =
        (uint32_t)hash_ends(flows->shard.options->hash_seed, &addresses[0], &addresses[1], 0, 0);
    struct pair *pair;

    for (struct table_cursor at = table_seek(hash); table_next(&flows->pair_index, &at);) {
        pair = slab_at(&flows->pairs, at.slot);
        if (memcmp(pair->addresses, addresses, sizeof addresses) == 0)
            return pair;
    }
    pair = create(flows, hash);
    if (pair)
        memcpy(pair->addresses, addresses, sizeof addresses);
    shard_check(&flows->shard, pair);
    return pair;
}

struct path *pair_observe(const struct step *step, struct pair *pair, unsigned direction)
{
    const struct roce_packet *packet = step->packet;
    struct path *path = &pair->paths[direction];

    if (!path->seen) {
        path->seen = true;
        path->scope = packet->scope;
        path->interface = packet->frame.interface;
        path->source_mac = roce_source_mac(packet);
        path->dest_mac = roce_dest_mac(packet);
        path->hop_limit = packet->hop_limit;
        path->first_frame = step->frame;
        path->first_ns = step->now_ns;
    }
    path->several_scopes |= path->scope != packet->scope;
    pair_note_interface(step, pair, direction);
    return path;
}

bool path_may_have_port(const struct path *path, uint16_t port)
{
    if (path->port_count > PATH_FEW_PORTS)
        return true;
    for (unsigned i = 0; i < path->port_count; i++) {
        if (path->ports[i] == port)
            return true;
    }
    return false;
}

void path_add_port(struct path *path, uint16_t port)
{
    path->halves_with_port++;
    if (path_may_have_port(path, port))
        return;
    if (path->port_count < PATH_FEW_PORTS)
        path->ports[path->port_count] = port;
    path->port_count++;
}
