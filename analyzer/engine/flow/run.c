/* A packet's whole way through a shard. */
#include "base/prefetch.h"
#include "copies.h"
#include "pairing.h"

/*
 * From a hash to a half's tracker is a chain of pointers. Each link of it is fetched this many
 * packets before its turn, so that it arrives while others are analysed.
 */
enum {
    LEAD_STATE = 4,
    LEAD_HALF = 8,
    LEAD_INDEX = 16,
};

/*
 * The fast path knows a half by the 64 bits of its key's seeded hash. The slow path compares the
 * key itself; here a million connections have a chance of one in 10^7 that two are mixed up.
 */
static inline bool take_fast(struct flows *flows, struct step *step, struct half *half)
{
    const struct prepared *packet = step->prepared;
    bool good_icrc = packet->flags & PREPARED_GOOD_ICRC;

    if (!packet->signature || !half || half->identity != packet->identity || !half->signature ||
        half->has_good_icrc < good_icrc || !half->ops->take_fast(step, half))
        return false;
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
        verdict->priority =
            signature_priority(step->prepared->signature, step->shard->timeline->priority_of_dscp);
    else if (half || packet->kind == ROCE_KIND_TRANSPORT)
        verdict->priority = timeline_priority(step->shard->timeline, packet);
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
    struct half *half =
        step->packet->kind == ROCE_KIND_TCP ? on_tcp_segment(step) : on_transport_packet(step);
    if (step->verdict)
        fill_verdict(step, half);
    step->packet = NULL;
    step->damaged = false;
}

/* By the time that a guess is used, it may be any half or a free slot. */
static inline struct half *guess_half(const struct flows *flows, const struct prepared *packet)
{
    uint32_t slot;

    return table_guess(&flows->half_index, (uint32_t)packet->identity, &slot)
               ? slab_at(&flows->halves, slot)
               : NULL;
}

static inline void analyse_packet(struct flows *flows, struct step *step,
                                  const struct packet_source *source, const struct prepared *packet,
                                  struct half *half)
{
    flows->shard.current = step->prepared = packet;
    step->now_ns = packet->time_ns;
    step->frame = packet->frame;
    step->traits = traits_of(packet->opcode);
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

static inline void fetch_state(const struct half *half)
{
    if (!half || !half->work)
        return;
    roce_prefetch((const char *)(half->work + 1));
    roce_prefetch((const char *)(half->work + 1) + ROCE_CACHE_LINE);
    roce_prefetch(half->pair);
}

void flows_run(struct flows *flows, const struct packet_source *source,
               const struct prepared *packets, size_t count)
{
    const struct table *index = &flows->half_index;
    const struct prepared *resting = flows->shard.current;
    struct step step = {.shard = &flows->shard};
    struct half *guesses[2 * LEAD_HALF] = {0};

    for (size_t i = 0; i < count; i++) {
        if (i + LEAD_INDEX < count)
            roce_prefetch(&index->entries[packets[i + LEAD_INDEX].identity & index->mask]);
        if (i + LEAD_HALF < count) {
            struct half *later = guess_half(flows, &packets[i + LEAD_HALF]);

            guesses[(i + LEAD_HALF) % ROCE_COUNT(guesses)] = later;
            if (later)
                roce_prefetch_range(later, 2 * (size_t)ROCE_CACHE_LINE);
        }
        fetch_state(guesses[(i + LEAD_STATE) % ROCE_COUNT(guesses)]);
        analyse_packet(flows, &step, source, &packets[i], guesses[i % ROCE_COUNT(guesses)]);
    }
    flows->shard.current = resting;
}
