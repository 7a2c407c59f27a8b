/* The connection table. */
#include "pairing.h"
#include "trail.h"
#include "upper/upper.h"

_Static_assert(ROCE_SHARDS <= 1 << (32 - HALF_SLOT_BITS), "a half's id has room for its shard");

struct half *half_find(const struct flows *flows, const struct half_key *key, uint64_t identity)
{
    for (struct table_cursor at = table_seek((uint32_t)identity);
         table_next(&flows->half_index, &at);) {
        struct half *half = slab_at(&flows->halves, at.slot);

        if (half->qpn == key->qpn && half->source_qpn == key->source_qpn &&
            half->scope == key->scope && roce_address_equal(half_source(half), &key->source) &&
            roce_address_equal(half_destination(half), &key->destination))
            return half;
    }
    return NULL;
}

struct half *half_lookup(const struct flows *flows, const struct half_key *key)
{
    return half_find(flows, key, identity_of(flows->shard.options->hash_seed, key));
}

struct half *half_create(const struct step *step, const struct half_key *key)
{
    struct flows *flows = flows_of(step);
    struct pair *pair = pair_get(flows, &key->source, &key->destination);
    uint64_t identity = identity_of(flows->shard.options->hash_seed, key);
    uint32_t slot;
    struct half *half = pair ? slab_take(&flows->halves, &slot) : NULL;

    if (!half || slot > HALF_SLOT_MASK ||
        !table_insert(&flows->half_index, (uint32_t)identity, slot)) {
        if (half)
            slab_give(&flows->halves, slot);
        flows->shard.out_of_memory = true;
        return NULL;
    }
    if (++flows->last_serial == 0)
        flows->last_serial = 1;
    half->identity = identity;
    half->scope = key->scope;
    half->qpn = key->qpn;
    half->source_qpn = key->source_qpn;
    half->id = flows->number << HALF_SLOT_BITS | slot;
    half->serial = flows->last_serial;
    half->pair = pair;
    half->direction = (uint8_t)path_direction(&key->source, &key->destination);
    half->first_frame = step->frame;
    half->first_ns = half->last_ns = step->now_ns;
    half->leads = true;
    half->sample_level = trail_first_level(half_path(half));
    half->watch = ROCE_OP_FIRST;
    pair->references++;
    flows->connections++;
    flows->streams += (key->source_qpn & KEY_TCP) != 0;
    return half;
}

void half_enrol(const struct step *step, struct half *half, enum roce_transport transport)
{
    half->transport = (uint8_t)transport;
    half->numbered = true;
    if (!roce_is_datagram(transport))
        half_path(half)->halves++;
    step_publish(step, half,
                 (struct roce_event){.kind = ROCE_EVENT_OPENED,
                                     .opened = {*half_source(half), *half_destination(half),
                                                half->qpn, transport}});
}

void half_join(struct step *step, struct half *leader, struct half *other, enum roce_pairing how)
{
    leader->peer = other;
    other->peer = leader;
    leader->paired_by = other->paired_by = (uint8_t)how;
    other->leads = false;
    flows_of(step)->connections--;
    step_publish(step, leader,
                 (struct roce_event){.kind = ROCE_EVENT_PAIRED, .peer = half_flow(other)});
    upper_on_paired(step, leader);
}

void half_follow_class(const struct step *step, struct half *half, bool has_data)
{
    const struct roce_packet *packet = step->packet;
    struct census *census = &flows_of(step)->census;
    uint64_t signature = step->prepared->signature ? step_signature(step) : 0;

    if (signature && signature == half->signature && has_data == half->has_data)
        return;
    census_count(census, half, -1);
    half->has_data = has_data;
    half->qos_flags = packet->flags & (ROCE_PACKET_TAGGED | ROCE_PACKET_HAS_CLASS);
    half->traffic_class = packet->traffic_class;
    half->pcp = packet->pcp;
    half->priority = timeline_priority(step->shard->timeline, packet);
    half->signature = is_undecided(half) || step_is_strict(step) ? 0 : signature;
    census_count(census, half, 1);
    pair_note_interface(step, half->pair, half->direction);
}

static void take_out_of_table(struct flows *flows, struct half *half)
{
    if (!half || half->replaced)
        return;
    half->replaced = half->pair->has_strays = true;
    half->signature = 0;
    pairing_forget(flows, half);
    table_remove(&flows->half_index, (uint32_t)half->identity, half->id & HALF_SLOT_MASK);
}

void half_replace(struct flows *flows, struct half *half)
{
    flows_conclude(flows, half);
    take_out_of_table(flows, half);
    take_out_of_table(flows, half->peer);
}

void half_release_work(struct shard *shard, struct half *half)
{
    if (!half->work)
        return;
    for (unsigned kind = 0; kind < ROCE_LATENCY_KINDS; kind++)
        samples_destroy(&half->work->latency[kind]);
    half->ops->release(shard, half);
    half->work = NULL;
}

static void free_half(struct flows *flows, struct half *half)
{
    take_out_of_table(flows, half);
    census_count(&flows->census, half, -1);
    half_release_work(&flows->shard, half);
    upper_release(&flows->shard, half);
    strict_release(&flows->shard, half);
    trail_release(flows, half);
    if (half->cold) {
        free(half->cold->held);
        free(half->cold->progress);
    }
    free(half->cold);
    free(half->setup);
    half->pair->references--;
    flows->streams -= (half->source_qpn & KEY_TCP) != 0;
    slab_give(&flows->halves, half->id & HALF_SLOT_MASK);
}

void flows_remove(struct flows *flows, struct half *half)
{
    if (half->peer)
        free_half(flows, half->peer);
    free_half(flows, half);
    flows->connections--;
}
