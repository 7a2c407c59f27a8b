/* Feeding packets in bulk: by the short cut of steady.h, or else by the general path. */
#include "lookahead.h"
#include "short_cut.h"

#define PREPARED_AT_ONCE 128

struct progress {
    const struct roce_bulk *bulk;
    const struct roce_packet *packet;      /* the next that was kept */
    const struct roce_prepared *uncounted; /* the first of a run that took the short cut */
};

/* The engine's own counts are kept for a run at a time, which lets them stay in registers. */
static void count_run(struct roce_engine *restrict engine, const struct roce_prepared *run,
                      const struct roce_prepared *end)
{
    struct roce_capture_counts *capture = &engine->capture;
    const uint64_t count = (uint64_t)(end - run);
    int64_t earliest_ns = ROCE_TIME_MAX;
    int64_t latest_ns = 0;
    uint64_t bytes = 0;
    uint64_t good = 0;
    uint64_t cut = 0;

    if (!count)
        return;
    for (const struct roce_prepared *packet = run; packet < end; packet++) {
        earliest_ns = ROCE_MIN(earliest_ns, packet->time_ns);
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
    capture->first_ns = ROCE_MIN(capture->first_ns, earliest_ns);
    capture->last_ns = ROCE_MAX(capture->last_ns, latest_ns);
    capture->packets += count;
    capture->bytes += bytes;
    capture->rdma_packets += count;
    capture->truncated_packets += cut;
    engine->totals.icrc_ok += good;
    engine->totals.icrc_unchecked += count - good;
}

static void feed_in_full(struct roce_engine *engine, struct progress *progress,
                         const struct roce_prepared *prepared)
{
    const struct roce_bulk *bulk = progress->bulk;
    struct roce_packet packet;

    count_run(engine, progress->uncounted, prepared);
    progress->uncounted = prepared + 1;
    if (prepared->flags & PREPARED_KEPT) {
        prefetch_range(progress->packet + 1, 2 * sizeof packet);
        engine_feed(engine, progress->packet++, prepared, NULL);
    } else {
        roce_decode(bulk->options, &bulk->frames[prepared - bulk->prepared], &packet);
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
        count_run(engine, progress->uncounted, prepared);
        progress->uncounted = prepared;
        mirror_observe(engine, progress->packet);
    }
    progress->packet += (prepared->flags & PREPARED_KEPT) != 0;
}

static inline bool may_cut_short(const struct roce_engine *engine,
                                 const struct roce_prepared *packet)
{
    return !(packet->flags & PREPARED_MIRROR_NEXT) || engine->mirror.last;
}

static void feed_all(struct roce_engine *engine, const struct roce_bulk *bulk,
                     const struct roce_packet *packets)
{
    const struct roce_prepared *prepared = bulk->prepared;
    const struct roce_prepared *end = prepared + bulk->count;
    struct progress progress = {bulk, packets, prepared};
    struct half *guesses[GROUP] = {0};

    while (prepared < end) {
        size_t left = (size_t)(end - prepared);

        /* Links are told of every packet, so without a guess each takes the general path. */
        if (!engine->options.listener.link)
            look_ahead(engine, prepared, left, guesses);
        for (size_t i = 0; i < ROCE_MIN(left, GROUP); i++, prepared++) {
            if (!may_cut_short(engine, prepared) || !take_short_cut(engine, guesses[i], prepared))
                feed_in_full(engine, &progress, prepared);
            else if (prepared->flags & (PREPARED_KEPT | PREPARED_MIRROR_NEXT))
                pass_by(engine, &progress, prepared);
        }
        count_run(engine, progress.uncounted, prepared);
        progress.uncounted = prepared;
    }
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
