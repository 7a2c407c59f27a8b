#include "points/profile.h"

#include "base/macros.h"
#include "dissector/sflow.h"
#include "dissector/tcp.h"
#include "sketch.h"

/* A PSN goes into the upper bits, so that it wraps as TCP's numbers do. */
#define PSN_SHIFT 8

static uint64_t mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * UINT64_C(0x9E3779B97F4A7C15);
    return hash ^ hash >> 32;
}

static uint64_t hash_address(const struct roce_address *address)
{
    return mix(mix(1, roce_le64(address->bytes)), roce_le64(address->bytes + 8));
}

static uint64_t direction_key(uint64_t from, uint64_t to)
{
    return mix(mix(1, ROCE_MIN(from, to)), ROCE_MAX(from, to)) << 1 | (from > to);
}

/* The key's item, which is `fresh` if it is new; or NULL if the key is too high to be kept. */
static struct roce_sketch_item *enter(struct roce_sketch *sketch, struct roce_sketch_item fresh)
{
    uint32_t at = sketch_place(sketch, fresh.key);

    if (at == ROCE_SKETCH_ITEMS)
        return NULL;
    if (at == sketch->count || sketch->items[at].key != fresh.key) {
        sketch->count += sketch->count < ROCE_SKETCH_ITEMS;
        memmove(&sketch->items[at + 1], &sketch->items[at],
                (sketch->count - 1 - at) * sizeof fresh);
        sketch->items[at] = fresh;
    }
    return &sketch->items[at];
}

/* Returns whether the other direction is there too. */
static bool enter_direction(struct roce_sketch *sketch, struct roce_sketch_item more)
{
    struct roce_sketch_item *item = enter(sketch, more);

    if (item)
        item->looks |= more.looks;
    return sketch_find(sketch, more.key ^ 1) != NULL;
}

static void enter_position(struct roce_sketch *sketch, struct roce_sketch_item more)
{
    struct roce_sketch_item *item = enter(sketch, more);

    if (item && (int32_t)(more.last - item->last) > 0)
        item->last = more.last;
}

/* One bit in each quarter of the word. */
static uint64_t look_of(const struct roce_packet *packet, uint64_t from, uint64_t to)
{
    uint64_t hash =
        mix(mix(mix(1, from), to), (uint64_t)packet->mirror_session << 8 | packet->hop_limit);
    uint64_t look = 0;

    for (unsigned quarter = 0; quarter < LOOK_BITS; quarter++)
        look |= UINT64_C(1) << (16 * quarter + (unsigned)(hash >> 4 * quarter & 15));
    return look;
}

static void note_way(struct roce_profile *profile, const struct roce_packet *packet, uint64_t path)
{
    const uint64_t from = roce_source_mac(packet);
    const uint64_t to = roce_dest_mac(packet);

    profile->is_two_way |=
        enter_direction(&profile->paths,
                        (struct roce_sketch_item){path, .looks = look_of(packet, from, to)}) ||
        roce_address_equal(&packet->source, &packet->destination);
    if (from)
        enter(&profile->stations, (struct roce_sketch_item){.key = mix(1, from) << 1});
    if (to)
        enter(&profile->stations, (struct roce_sketch_item){.key = mix(1, to) << 1 | 1});
    if (from && to && from != to)
        profile->is_two_way |= enter_direction(
            &profile->wires, (struct roce_sketch_item){.key = direction_key(from, to)});
}

static void note_position(struct roce_sketch *sketch, uint64_t flow, uint32_t position)
{
    enter_position(sketch, (struct roce_sketch_item){flow, .first = position, .last = position});
}

static void note_transport(struct roce_profile *profile, const struct roce_packet *packet,
                           uint64_t path)
{
    const struct roce_opcode *opcode = roce_opcode_of(packet);
    const unsigned role = opcode->traits & (ROCE_OP_REQUEST | ROCE_OP_RESPONSE | ROCE_OP_REPLY);
    const bool is_ack =
        role == ROCE_OP_RESPONSE && roce_syndrome_kind(packet->syndrome) == ROCE_SYNDROME_ACK;
    const bool is_uc = opcode->transport == ROCE_TRANSPORT_UC;

    if (role && (is_uc || opcode->transport == ROCE_TRANSPORT_RC ||
                 opcode->transport == ROCE_TRANSPORT_XRC))
        note_position(is_ack || is_uc ? &profile->steady : &profile->resent,
                      mix(path, (uint64_t)role << 32 | packet->dest_qp), packet->psn << PSN_SHIFT);
}

static void note_segment(struct roce_profile *profile, const struct roce_packet *packet,
                         uint64_t path)
{
    const struct roce_tcp tcp = roce_tcp_of(packet);
    const uint64_t flow = mix(path, (uint32_t)packet->source_port << 16 | packet->dest_port);

    if (tcp.flags & ROCE_TCP_ACK)
        note_position(&profile->steady, flow, tcp.acknowledged);
}

/* Without following the stream, a segment counts if it opens like iWARP or has such a one's ports.
 */
static bool is_iwarp(struct roce_profile *profile, const struct roce_packet *packet)
{
    const uint16_t ports[2] = {ROCE_MIN(packet->source_port, packet->dest_port),
                               ROCE_MAX(packet->source_port, packet->dest_port)};
    struct roce_segment_fpdu fpdu;

    if (roce_tcp_may_open_iwarp(packet) && (roce_tcp_opens_with_mpa_key(packet) ||
                                            roce_iwarp_probe(packet, &fpdu) != ROCE_EVIDENCE_NONE))
        memcpy(profile->iwarp_ports, ports, sizeof ports);
    return ports[1] && memcmp(profile->iwarp_ports, ports, sizeof ports) == 0;
}

bool roce_profile_note(struct roce_profile *profile, const struct roce_packet *packet)
{
    const bool is_transport = packet->kind == ROCE_KIND_TRANSPORT;

    if (profile->frames++ == 0)
        profile->first_ns = packet->frame.time_ns;
    profile->last_ns = packet->frame.time_ns;
    profile->sflow_datagrams += roce_is_sflow(packet);
    if (!is_transport && !(packet->kind == ROCE_KIND_TCP && is_iwarp(profile, packet)))
        return false;

    const uint64_t path =
        direction_key(hash_address(&packet->source), hash_address(&packet->destination));

    profile->rdma_packets++;
    note_way(profile, packet, path);
    (is_transport ? note_transport : note_segment)(profile, packet, path);
    return true;
}

void roce_profile_merge(struct roce_profile *profile, const struct roce_profile *more)
{
    if (!more->frames)
        return;
    profile->first_ns =
        profile->frames ? ROCE_MIN(profile->first_ns, more->first_ns) : more->first_ns;
    profile->last_ns = ROCE_MAX(profile->last_ns, more->last_ns);
    profile->frames += more->frames;
    profile->rdma_packets += more->rdma_packets;
    profile->sflow_datagrams += more->sflow_datagrams;
    profile->is_two_way |= more->is_two_way;
    FOR_EACH_ITEM(item, &more->stations)
    enter(&profile->stations, *item);
    FOR_EACH_ITEM(item, &more->wires)
    profile->is_two_way |= enter_direction(&profile->wires, *item);
    FOR_EACH_ITEM(item, &more->paths)
    profile->is_two_way |= enter_direction(&profile->paths, *item);
    FOR_EACH_ITEM(item, &more->steady)
    enter_position(&profile->steady, *item);
    FOR_EACH_ITEM(item, &more->resent)
    enter_position(&profile->resent, *item);
}
