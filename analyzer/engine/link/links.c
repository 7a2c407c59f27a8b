/* Which interfaces are one link, and which MAC addresses send data. */
#include "link/links.h"

#include "store/hash.h"

#define DSCPS_PER_PRIORITY 8

bool links_init(struct links *links, const struct roce_engine_options *options,
                struct link_listener listener)
{
    links->options = options;
    links->listener = listener;
    links->timers.object_size = sizeof(struct pause_timer);
    links->stations.object_size = sizeof(uint64_t);
    for (uint16_t interface = 0; interface < ROCE_MAX_INTERFACES; interface++)
        links_join_interface(links, interface, interface);
    for (unsigned dscp = 0; dscp < ROCE_DSCP_COUNT; dscp++) {
        bool given = options->dscp_priority[dscp] >= 0;

        links->timeline.priority_of_dscp[dscp] =
            given ? (uint8_t)options->dscp_priority[dscp] % ROCE_PRIORITIES
                  : (uint8_t)(dscp / DSCPS_PER_PRIORITY);
    }
    links->probe.is_decided = options->sample_rate || options->strict;
    links->timeline.sample_rate = options->sample_rate > 1 ? options->sample_rate : 0;
    return agents_init(&links->agents, options->hash_seed) && table_init(&links->timer_index) &&
           table_init(&links->station_index);
}

void links_destroy(struct links *links)
{
    probe_end(&links->probe);
    agents_destroy(&links->agents);
    slab_destroy(&links->timers);
    slab_destroy(&links->stations);
    table_destroy(&links->timer_index);
    table_destroy(&links->station_index);
}

void links_join_interface(struct links *links, uint16_t interface, uint16_t link)
{
    links->link_of_interface[interface] = link;
    links->timeline.link_of_interface[interface] = link % SET_BITS;
}

void links_change(struct links *links, const struct timeline_change *change)
{
    timeline_apply(&links->timeline, change);
    if (links->changes && !roce_array_add(links->changes, change, sizeof *change))
        links->out_of_memory = true;
}

static uint32_t hash_of(const struct links *links, uint64_t mac)
{
    return (uint32_t)hash_two(links->options->hash_seed, mac, 0);
}

bool links_have_station(const struct links *links, uint64_t mac)
{
    for (struct table_cursor at = table_seek(hash_of(links, mac));
         table_next(&links->station_index, &at);) {
        if (*(const uint64_t *)slab_at(&links->stations, at.slot) == mac)
            return true;
    }
    return false;
}

void links_note_station(struct links *links, uint16_t interface, uint64_t mac)
{
    uint32_t slot;

    links->has_data[links->link_of_interface[interface % ROCE_MAX_INTERFACES]] = true;
    if (!mac || links_have_station(links, mac))
        return;
    if (links->stations.used == STATIONS_MAX) {
        links->over_limit[ROCE_LIMIT_STATIONS]++;
        return;
    }
    uint64_t *station = slab_take(&links->stations, &slot);
    if (station && table_insert(&links->station_index, hash_of(links, mac), slot))
        *station = mac;
    else
        links->out_of_memory = true;
}
