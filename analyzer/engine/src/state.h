/* The engine's state, and the packet that is passing through it. */
#ifndef ENGINE_STATE_H
#define ENGINE_STATE_H

#include "clock.h"
#include "engine/snapshot.h"
#include "fabric/dcbx_log.h"
#include "fabric/duplicates.h"
#include "fabric/mirror.h"
#include "fabric/pauses.h"
#include "findings/ledger.h"
#include "half.h"
#include "iwarp/iwarp.h"
#include "pair/pairing.h"
#include "pair/setup.h"
#include "storage/storage.h"
#include "track/roles.h"

struct roce_engine {
    struct roce_engine_options options;
    struct roce_capture_counts capture;
    struct roce_totals totals; /* less what the halves hold */
    int64_t now_ns;            /* of the last packet, or of the caller's clock */
    uint64_t last_frame;
    bool out_of_memory;
    uint32_t detours; /* how many packets have lately not taken the short cut */

    struct role roles[UINT8_MAX + 1]; /* by opcode */
    struct halves halves;
    struct hosts_table hosts;
    struct window_pool windows;
    struct pairing pairing;
    struct attempts attempts;
    struct duplicates duplicates;
    struct mirror mirror;
    struct dcbx_log dcbx;
    struct pauses pauses;
    struct ledger ledger;
    struct iwarp iwarp;
    struct storage storage;
    struct trouble scrap;
};

struct step {
    struct roce_engine *engine;
    const struct roce_packet *packet; /* NULL on the short cut */
    const struct roce_prepared *prepared;
    struct roce_verdict *verdict; /* NULL if nobody asked, or while older packets are replayed */
    int64_t now_ns;
    uint64_t frame;
    unsigned traits;
    uint32_t flags; /* the verdict's */
    bool damaged;   /* a bad ICRC among good ones */
};

/* Passes on what an allocation returned, and remembers a failure. */
static inline bool engine_check(struct roce_engine *engine, bool allocated)
{
    engine->out_of_memory |= !allocated;
    return allocated;
}

static inline bool step_wants_links(const struct step *step)
{
    return step->verdict || step->engine->options.listener.link;
}

/* Tells the verdict and the listener how this packet relates to an earlier one. */
void step_relate(struct step *step, const struct half *sender, enum roce_relation relation,
                 uint64_t earlier_frame, int64_t latency_ns);

static inline struct path *half_path(const struct half *half)
{
    return &half->hosts->paths[half->direction];
}

static inline struct path *half_return_path(const struct half *half)
{
    return &half->hosts->paths[hosts_reverse(half->hosts, half->direction)];
}

/* Whether the capture may simply lack the answers to a half's requests, or not know them as such.
 */
static inline bool half_is_blind(const struct half *half)
{
    return !half->peer &&
           (!half_return_path(half)->seen || half_return_path(half)->unpaired_responders);
}

/* Moves a requester's clock on to a packet of `sender`, and books the time in between. */
static inline void tracker_tick(struct step *step, struct half *requester,
                                const struct half *sender)
{
    struct tracker *tracker = &requester->tracker;

    if (ROCE_UNLIKELY(pauses_since(&step->engine->pauses, sender->priority, tracker->clock_ns)))
        pauses_hold_up(step, requester, sender, tracker_is_busy(tracker));
    tracker_advance_clock(tracker, step->now_ns);
}

static inline void engine_count_frame(struct roce_engine *engine, uint64_t number, int64_t time_ns,
                                      uint32_t wire_length)
{
    struct roce_capture_counts *capture = &engine->capture;

    engine->now_ns = time_ns;
    engine->last_frame = number;
    /* Unsigned, so that the first frame is also below ROCE_UNKNOWN. */
    if (ROCE_UNLIKELY((uint64_t)time_ns < (uint64_t)capture->first_ns))
        capture->first_ns = time_ns;
    capture->last_ns = ROCE_MAX(capture->last_ns, time_ns);
    capture->packets++;
    capture->bytes += wire_length;
}

static inline void engine_count_rdma(struct roce_engine *engine, uint8_t carrier, bool cut)
{
    engine->capture.rdma_packets++;
    engine->capture.carriers[carrier]++;
    engine->capture.truncated_packets += cut;
}

/* engine.c: the general path, for any packet. */
void engine_feed(struct roce_engine *engine, const struct roce_packet *packet,
                 const struct roce_prepared *prepared, struct roce_verdict *verdict);

/* prepare.c */
void engine_prepare(const struct roce_engine *engine, const struct roce_packet *packets,
                    struct roce_prepared *prepared, size_t count);
struct half_key key_of(const struct roce_packet *packet);
uint64_t address_hash(const struct roce_engine *engine, const struct half_key *key);
uint64_t half_identity(const struct half_key *key, uint64_t address_hash);

/* transport.c */
void transport_feed(struct step *step);

/* Runs a packet that is known to be no duplicate through its half. */
void transport_track(struct step *step, struct half *half);
struct half *transport_open(struct step *step, const struct half_key *key);

/* eviction.c */
void evict_for_room(struct roce_engine *engine);
void evict_idle(struct roce_engine *engine, int64_t before_ns);

/* The end of a connection: nothing more will be seen of it. */
void half_conclude(struct roce_engine *engine, struct half *half);

#endif
