/* The slow path of a TCP segment, which matters only if its connection carries iWARP. */
#include "dissector/tcp.h"
#include "copies.h"
#include "iwarp/iwarp.h"
#include "trail.h"
#include "upper/upper.h"

static struct half *create_half(const struct step *step, const struct half_key *key)
{
    struct half *half = half_create(step, key);

    if (half) {
        half->ops = &iwarp_ops;
        half->carrier = ROCE_CARRIER_IWARP;
    }
    return half;
}

/* Returns the half that the segment is in, or NULL. */
static struct half *open_connection(struct step *step, const struct half_key *out)
{
    const struct roce_packet *packet = step->packet;
    struct flows *flows = flows_of(step);
    struct half_key back = {packet->destination, packet->source, packet->scope, packet->source_port,
                            packet->dest_port | KEY_TCP};

    if (memcmp(out, &back, sizeof back) == 0)
        return NULL;
    make_room_for_connection(flows);

    struct half *half = create_half(step, out);
    struct half *peer = half ? create_half(step, &back) : NULL;
    if (!peer || !iwarp_open(step, half, peer)) {
        if (half)
            flows_remove(flows, half);
        if (peer)
            flows_remove(flows, peer);
        return NULL;
    }
    half_enrol(step, half, ROCE_TRANSPORT_IWARP);
    half_enrol(step, peer, ROCE_TRANSPORT_IWARP);
    half_join(step, half, peer, ROCE_PAIRED_TCP);
    return half;
}

static struct half *half_of_segment(struct step *step)
{
    struct flows *flows = flows_of(step);
    struct half_key key = key_of(step->packet);
    struct half *half = flows->streams ? half_find(flows, &key, step->prepared->identity) : NULL;

    if (half && !iwarp_starts_anew(step, half))
        return half;
    if (half)
        half_replace(flows, half);
    if (!roce_tcp_may_open_iwarp(step->packet))
        return NULL;
    if (!flows->inklings)
        flows->inklings = calloc(1, sizeof *flows->inklings);
    if (!shard_check(step->shard, flows->inklings) || !iwarp_probe_segment(step, flows->inklings))
        return NULL;
    return open_connection(step, &key);
}

static void count_segment(struct step *step, struct half *half)
{
    const struct roce_packet *packet = step->packet;

    copies_remember(flows_of(step), half->pair, step->prepared);
    if (!half->packets)
        pair_observe(step, half->pair, half->direction);
    int64_t previous_ns = half->last_ns;
    half_follow_ip_id(half, packet->ip_id);
    half_count_packet(half, packet->length, packet->payload_length, step->now_ns);
    half_follow_class(step, half, false);
    trail_follow(step, half, previous_ns);
}

struct half *on_tcp_segment(struct step *step)
{
    const struct roce_packet *packet = step->packet;
    struct roce_capture_counts *capture = &flows_of(step)->capture;
    struct half *half = half_of_segment(step);

    step->traits = half && iwarp_carries_data(step, half) ? ROCE_OP_REQUEST : 0;
    if (step->traits) {
        roce_capture_count_rdma(capture, ROCE_CARRIER_IWARP, packet->flags & ROCE_PACKET_CUT);
        if (!iwarp_is_behind(step, half) || !copies_check(step, half->pair, half))
            count_segment(step, half);
    } else {
        capture->others[packet->other]++;
        others_count(&flows_of(step)->tcp_ports, packet->other, packet->other_number);
    }
    if (!half)
        return NULL;
    half->ops->on_packet(step, half);
    if (step->flags && half->upper)
        half->upper->ops->on_flags(step, half);
    if (roce_tcp_of(packet).flags & (ROCE_TCP_FIN | ROCE_TCP_RST))
        upper_conclude(step, half);
    return half;
}
