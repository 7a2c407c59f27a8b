/* A packet's whole way through a shard. */
#include "copies.h"
#include "lookahead.h"
#include "pairing.h"
#include "trail.h"

/*
 * The fast path knows a half by the 64 bits of its key's seeded hash. The slow path compares the
 * key itself; here a million connections have a chance of one in 10^7 that two are mixed up.
 */
static inline bool take_fast(struct flows *flows, struct step *step, struct half *half)
{
    const struct prepared *packet = step->prepared;
    bool good_icrc = packet->flags & PREPARED_GOOD_ICRC;

    if (!packet->signature || !half || half->identity != packet->identity || !half->signature ||
        half->has_good_icrc < good_icrc)
        return false;
    int64_t previous_ns = half->last_ns;
    if (!half->ops->take_fast(step, half))
        return false;
    trail_follow(step, half, previous_ns);
    flows->shard.totals.opcodes[packet->opcode]++;
    flows->shard.totals.icrc_ok += good_icrc;
    flows->shard.totals.icrc_unchecked += !good_icrc;
    copies_remember(flows, half->pair, packet);
    if (ROCE_UNLIKELY(!half->peer))
        pairing_follow_request(flows, half, packet->psn);
    return true;
}

static void fill_verdict(const struct step *step, const struct half *half)
{
    const struct roce_packet *packet = step->packet;
    struct roce_verdict *verdict = step->verdict;

    verdict->flags |= step->flags;
    if (half)
        verdict->flow = half_flow(half);
    if (packet && roce_has_header(packet, ROCE_HEADER_DETH))
        verdict->source_qp = (int32_t)packet->source_qp;
    else if (half && half->peer && half->carrier != ROCE_CARRIER_IWARP)
        verdict->source_qp = (int32_t)half->peer->qpn;
    if (!packet)
        verdict->priority = signature_priority(step->prepared->signature, step->shard->timeline);
    else if (half || packet->kind == ROCE_KIND_TRANSPORT)
        verdict->priority = timeline_priority(step->shard->timeline, packet);
}

/* A packet that no half has taken may still be addressed to one. */
static void check_strictly(struct step *step, struct half *half)
{
    struct half_key key = key_of(step->packet);
    bool is_held = half && (step->traits & ROCE_OP_REQUEST) && cold_or_none(half)->held;

    if (step->packet->kind == ROCE_KIND_TRANSPORT && !(step->flags & ROCE_VERDICT_DUPLICATE))
        strict_on_packet(step, half ? half : half_lookup(flows_of(step), &key), is_held);
}

__attribute__((noinline)) static void take_slow(struct step *step,
                                                const struct packet_source *source)
{
    const struct prepared *prepared = step->prepared;
    struct roce_packet packet;

    if (prepared->flags & PREPARED_DECODED) {
        step->packet = &source->decoded[prepared->decoded];
    } else {
        /* The fast decoder has checked the ICRC already. */
        roce_decode(&(struct roce_decode_options){.skip_crc = true},
                    &source->frames[prepared->index], &packet);
        if (prepared->flags & PREPARED_GOOD_ICRC)
            packet.icrc_status = ROCE_CRC_OK;
        step->packet = &packet;
    }
    struct half *half = step->packet->kind == ROCE_KIND_TCP  ? on_tcp_segment(step)
                        : step->shard->timeline->sample_rate ? on_mirrored_sample(step)
                                                             : on_transport_packet(step);
    if (step_is_strict(step))
        check_strictly(step, half);
    if (step->verdict)
        fill_verdict(step, half);
    step->packet = NULL;
    step->damaged = false;
}

static inline void analyse_packet(struct flows *flows, struct step *step,
                                  const struct packet_source *source, const struct prepared *packet,
                                  struct half *half)
{
    flows->shard.current = step->prepared = packet;
    step->now_ns = packet->time_ns;
    step->frame = packet->frame;
    step->traits = packet->role.traits;
    step->flags = 0;
    if (source->verdicts)
        step->verdict = &source->verdicts[packet->index];

    if (ROCE_UNLIKELY(!half))
        half = guess_half(flows, packet);
    if (!take_fast(flows, step, half))
        take_slow(step, source);
    else if (step->verdict)
        fill_verdict(step, half);
}

void flows_run(struct flows *flows, const struct packet_source *source,
               const struct prepared *packets, size_t count)
{
    const struct prepared *resting = flows->shard.current;
    struct step step = {.shard = &flows->shard};
    struct half *guesses[LOOKAHEAD];

    flows->passages = source->passages;

    for (size_t first = 0; first < count; first += LOOKAHEAD) {
        size_t group = ROCE_MIN(count - first, LOOKAHEAD);

        look_ahead(flows, packets + first, group, guesses);
        for (size_t i = 0; i < group; i++)
            analyse_packet(flows, &step, source, &packets[first + i], guesses[i]);
    }
    flows->shard.current = resting;
}
