/* Feeding packets in bulk: by the short cut of steady.h, or else by the general path. */
#include "lookahead.h"
#include "short_cut/requests.h"
#include "short_cut/responses.h"

#define PREPARED_AT_ONCE 256

/* Counting reads the packets again, which should find them still in the nearest cache. */
#define LONGEST_RUN 32

struct progress {
    const struct roce_bulk *bulk;
    const struct roce_packet *packet;      /* the next that was kept */
    const struct roce_prepared *uncounted; /* the first of a run that took the short cut */
};

/*
 * The half is known by the 64 bits of its key's seeded hash. The general path compares the key
 * itself; here a million connections have a chance of one in 10^7 that two are mixed up.
 */
static inline bool take_short_cut(struct roce_engine *engine, struct half *half,
                                  const struct roce_prepared *packet)
{
    if (!packet->habit || !half || half->identity != packet->identity ||
        half->has_good_icrc < (packet->flags & PREPARED_GOOD_ICRC))
        return false;
    if (!(packet->flags & (PREPARED_RESPONSE | PREPARED_NO_DATA)))
        return take_payload(engine, half, packet);
    if (!(packet->flags & PREPARED_LAST) && take_part_of_reply(engine, half, packet))
        return true;
    return packet->flags & PREPARED_RESPONSE ? take_response(engine, half, packet)
                                             : take_read(engine, half, packet);
}

/*
 * The engine's own counts are kept for a run at a time, which lets them stay in registers. None of
 * these packets can be the capture's earliest, for each is later than another of its connection.
 */
static void count_up_to(struct roce_engine *restrict engine, struct progress *progress,
                        const struct roce_prepared *end)
{
    const struct roce_prepared *run = progress->uncounted;
    struct roce_capture_counts *capture = &engine->capture;
    const uint64_t count = (uint64_t)(end - run);
    int64_t latest_ns = 0;
    uint64_t bytes = 0;
    uint64_t good = 0;
    uint64_t cut = 0;

    if (!count)
        return;
    progress->uncounted = end;
    for (const struct roce_prepared *packet = run; packet < end; packet++) {
        latest_ns = ROCE_MAX(latest_ns, packet->time_ns);
        bytes += packet->wire_length;
        good += (packet->flags & PREPARED_GOOD_ICRC) != 0;
        cut += (packet->flags & PREPARED_CUT) != 0;
        capture->carriers[habit_carrier(packet->habit)]++;
        engine->totals.opcodes[packet->opcode]++;
        duplicates_remember(&engine->duplicates, packet, packet->fingerprint);
    }
    engine->now_ns = end[-1].time_ns;
    engine->last_frame = prepared_frame(engine, &end[-1]);
    capture->last_ns = ROCE_MAX(capture->last_ns, latest_ns);
    capture->packets += count;
    capture->bytes += bytes;
    capture->rdma_packets += count;
    capture->truncated_packets += cut;
    engine->totals.icrc_ok += good;
    engine->totals.icrc_unchecked += count - good;
}

/* A payload that was not kept is one that a glance knew: over IPv4, with its ICRC already checked.
 */
static void decode_again(const struct roce_bulk *bulk, const struct roce_prepared *prepared,
                         struct roce_packet *packet)
{
    static const struct roce_decode_options unchecked = {.skip_crc = true};
    const struct roce_frame *frame = &bulk->frames[prepared - bulk->prepared];

    roce_decode(prepared->flags & PREPARED_NO_DATA ? bulk->options : &unchecked, frame, packet);
    if (prepared->flags & PREPARED_GOOD_ICRC)
        packet->icrc_status = ROCE_CRC_OK;
}

static void feed_in_full(struct roce_engine *engine, struct progress *progress,
                         const struct roce_prepared *prepared)
{
    const struct roce_bulk *bulk = progress->bulk;
    struct roce_packet packet;

    count_up_to(engine, progress, prepared);
    progress->uncounted = prepared + 1;
    engine->detours++;
    if (prepared->flags & PREPARED_KEPT) {
        roce_prefetch_range(progress->packet + 1, 2 * sizeof packet);
        engine_feed(engine, progress->packet++, prepared, NULL);
    } else {
        decode_again(bulk, prepared, &packet);
        engine_feed(engine, &packet, prepared, NULL);
    }
}

/* What is left to do for a packet that took the short cut, if it was kept or came from a mirror. */
static inline void pass_by(struct roce_engine *engine, struct progress *progress,
                           const struct roce_prepared *prepared)
{
    if (prepared->flags & PREPARED_MIRROR_NEXT) {
        engine->mirror.last->next++;
    } else if (prepared->flags & PREPARED_MIRROR_OTHER) {
        count_up_to(engine, progress, prepared);
        mirror_observe(engine, progress->packet);
    }
    progress->packet += (prepared->flags & PREPARED_KEPT) != 0;
}

static inline bool may_cut_short(const struct roce_engine *engine,
                                 const struct roce_prepared *packet)
{
    return !(packet->flags & PREPARED_MIRROR_NEXT) || engine->mirror.last;
}

static inline void feed_group(struct roce_engine *engine, struct progress *progress,
                              struct half *const *guesses, size_t first)
{
    const struct roce_prepared *prepared = progress->bulk->prepared + first;
    const struct roce_prepared *end = prepared + ROCE_MIN(progress->bulk->count - first, GROUP);

    for (; prepared < end; prepared++, guesses++) {
        if (!may_cut_short(engine, prepared) || !take_short_cut(engine, *guesses, prepared))
            feed_in_full(engine, progress, prepared);
        else if (prepared->flags & (PREPARED_KEPT | PREPARED_MIRROR_NEXT))
            pass_by(engine, progress, prepared);
    }
    engine->detours -= engine->detours / DETOUR_MEMORY;
    if (end - progress->uncounted >= LONGEST_RUN)
        count_up_to(engine, progress, end);
}

static void feed_all(struct roce_engine *engine, const struct roce_bulk *bulk,
                     const struct roce_packet *packets)
{
    const size_t lead = LEAD_PACKETS * GROUP;
    struct progress progress = {bulk, packets, bulk->prepared};
    struct lookahead ahead = {.bulk = bulk};

    for (size_t newest = 0; newest < bulk->count + lead; newest += GROUP) {
        /* Links are told of every packet, and without a guess each takes the general path. */
        if (!engine->options.listener.link)
            look_ahead(engine, &ahead, newest);
        if (newest >= lead)
            feed_group(engine, &progress, group_at(&ahead, newest - lead)->guesses, newest - lead);
    }
    count_up_to(engine, &progress, bulk->prepared + bulk->count);
}

void roce_engine_feed_prepared(struct roce_engine *engine, const struct roce_bulk *bulk)
{
    feed_all(engine, bulk, bulk->packets);
}

void roce_engine_feed_batch(struct roce_engine *engine, const struct roce_packet *packets,
                            size_t count)
{
    struct roce_prepared prepared[PREPARED_AT_ONCE];

    for (size_t first = 0; first < count; first += PREPARED_AT_ONCE) {
        struct roce_bulk bulk = {.prepared = prepared,
                                 .count = ROCE_MIN(count - first, PREPARED_AT_ONCE)};

        engine_prepare(engine, packets + first, prepared, bulk.count);
        feed_all(engine, &bulk, packets + first);
    }
}
