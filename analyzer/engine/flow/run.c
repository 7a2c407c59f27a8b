/* A packet's whole way through a shard. */
#include "copies.h"
#include "lookahead.h"
#include "pairing.h"
#include "trail.h"

static void fill_verdict(const struct step *step, const struct half *half)
{
    const struct roce_packet *packet = step->packet;
    struct roce_verdict *verdict = step->verdict;

    verdict->flags |= step->flags;
    if (half)
        verdict->flow = half_flow(half);
    if (roce_has_header(packet, ROCE_HEADER_DETH))
        verdict->source_qp = (int32_t)packet->source_qp;
    else if (half && half->peer && half->carrier != ROCE_CARRIER_IWARP)
        verdict->source_qp = (int32_t)half->peer->qpn;
    if (half || packet->kind == ROCE_KIND_TRANSPORT)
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

ROCE_NOINLINE static void take_slow(struct step *step, const struct packet_source *source)
{
    const struct prepared *prepared = step->prepared;
    struct roce_packet packet;

    step->packet = decoded_of(source, prepared);
    if (!step->packet) {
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

/* A trail is added to so seldom that no cache has it, so a row's samples are fetched together. */
static void add_to_trails(struct step *step, const struct prepared *packets,
                          const struct guess *guesses, const uint8_t *sampled, size_t count)
{
    const struct flows *flows = flows_of(step);

    for (size_t i = 0; i < count; i++)
        roce_prefetch(kept_of(flows, guesses[sampled[i]].half));
    for (size_t i = 0; i < count; i++)
        trail_prefetch(flows, guesses[sampled[i]].half);
    for (size_t i = 0; i < count; i++) {
        step_enter(step, &packets[sampled[i]], NULL);
        trail_follow(step, guesses[sampled[i]].half, guesses[sampled[i]].previous_ns);
    }
}

/* The flow's part of the fast path. Only the slow path reads what this writes, so it may wait. */
ROCE_NOINLINE static void remember(struct step *step, const struct prepared *packets,
                                   const struct guess *guesses, size_t count)
{
    struct flows *flows = flows_of(step);
    struct roce_totals *totals = &flows->shard.totals;
    uint8_t sampled[ROW_PACKETS];
    size_t sampled_count = 0;
    size_t good_icrcs = 0;

    _Static_assert(ROW_PACKETS <= UINT8_MAX + 1, "a byte holds a packet's place in its row");
    for (size_t i = 0; i < count; i++) {
        const struct prepared *packet = &packets[i];
        struct half *half = guesses[i].half;

        totals->opcodes[packet->opcode]++;
        good_icrcs += packet->flags & PREPARED_GOOD_ICRC;
        copies_remember(flows, half->pair, packet);
        if (ROCE_UNLIKELY(!half->peer && half->psn_bucket != packet->psn >> PSN_BUCKET_BITS))
            pairing_follow_request(flows, half, packet->psn);
        sampled[sampled_count] = (uint8_t)i;
        sampled_count += is_sampled(packet->psn, half->sample_level);
    }
    totals->icrc_ok += good_icrcs;
    totals->icrc_unchecked += count - good_icrcs;
    add_to_trails(step, packets, guesses, sampled, sampled_count);
}

/*
 * Returns how many packets it took. The fast path knows a half by the 64 bits of its key's seeded
 * hash. The slow path compares the key itself; here a million connections have a chance of one in
 * 10^7 that two are mixed up.
 */
static size_t take_fast(struct step *step, const struct packet_source *source,
                        const struct prepared *packets, struct guess *guesses, size_t count)
{
    size_t taken = rc_take_fast(step, packets, guesses, count, source->verdicts);

    if (taken)
        remember(step, packets, guesses, taken);
    for (size_t i = 0; source->verdicts && i < taken; i++) {
        struct roce_verdict *verdict = &source->verdicts[packets[i].index];
        const struct half *half = guesses[i].half;

        verdict->flow = half_flow(half);
        verdict->source_qp = half->peer ? (int32_t)half->peer->qpn : ROCE_UNKNOWN;
        verdict->priority = signature_priority(packets[i].signature, step->shard->timeline);
    }
    return taken;
}

static void analyse_row(struct step *step, const struct packet_source *source,
                        const struct prepared *packets, size_t count)
{
    struct flows *flows = flows_of(step);
    struct guess guesses[ROW_PACKETS];

    look_ahead(flows, packets, count, guesses);
    for (size_t at = 0; at < count;) {
        size_t taken = take_fast(step, source, packets + at, guesses + at, count - at);

        at += taken;
        if (at == count || guess_again(flows, &packets[at], &guesses[at]))
            continue;
        /* After two packets on the slow path, those just ahead are likely to take it too. */
        if (!taken && at + SLOW_LEAD < count)
            fetch_for_slow_path(source, &packets[at + SLOW_LEAD], guesses[at + SLOW_LEAD].half);
        step_enter(step, &packets[at++], source->verdicts);
        take_slow(step, source);
    }
}

void flows_run(struct flows *flows, const struct packet_source *source,
               const struct prepared *packets, size_t count)
{
    const struct prepared *resting = flows->shard.current;
    struct step step = {.shard = &flows->shard};

    flows->passages = source->passages;
    for (size_t first = 0; first < count; first += ROW_PACKETS)
        analyse_row(&step, source, packets + first, ROCE_MIN(count - first, ROW_PACKETS));
    flows->shard.current = resting;
}
