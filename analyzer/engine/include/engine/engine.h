/*
 * The analysis engine: packets go in; verdicts, events and snapshots come out. It has no I/O,
 * clock or threads of its own, and the caller serialises calls on one engine. batch.h has
 * the way to use several threads.
 */
#ifndef ROCE_ENGINE_ENGINE_H
#define ROCE_ENGINE_ENGINE_H

#include "engine/events.h"
#include "engine/trust.h"

struct roce_engine;

#define ROCE_DSCP_COUNT 64

struct roce_engine_options {
    uint64_t link_speed;                   /* bits a second; 0 leaves it to the interfaces */
    int8_t dscp_priority[ROCE_DSCP_COUNT]; /* ROCE_UNKNOWN leaves it to DCBX, then DSCP / 8 */
    uint32_t max_connections;
    int64_t idle_timeout_ns;   /* roce_engine_advance() evicts what is idle this long; 0: never */
    int64_t min_timeout_ns;    /* the least silence after which a resend is called a timeout */
    int64_t pause_reaction_ns; /* how long packets may still pass after an XOFF */
    int64_t storm_ns;          /* an unbroken pause this long is a storm */
    /* The capture has one packet in so many. 1 is all of them, and 0 leaves it to the PSNs. */
    uint32_t sample_rate;
    roce_finding_set ignored;
    bool strict; /* the capture is complete: check every rule in rules.def, and excuse nothing */
    uint64_t hash_seed; /* give a random one; no output depends on it */
    uint8_t point;      /* engines that differ in this give their halves different flows */
    /* Lets verdicts and relations name the original of a resend that is acknowledged already. */
    bool remember_originals;
};

void roce_engine_default_options(struct roce_engine_options *options);

/* NULL if memory is short. */
struct roce_engine *roce_engine_create(const struct roce_engine_options *options);
void roce_engine_destroy(struct roce_engine *engine);

/*
 * Before the first frame, and before any batch is made. False for a ninth subscriber. Of the
 * engine's functions, a subscriber may call only roce_engine_connection_number().
 */
bool roce_engine_subscribe(struct roce_engine *engine, const struct roce_subscriber *subscriber);

/* `verdict` may be NULL; asking for one turns `remember_originals` on. Batches are faster. */
void roce_engine_feed(struct roce_engine *engine, const struct roce_packet *packet,
                      struct roce_verdict *verdict);

/*
 * The next four belong to the link stage: call them between two frames, or in a batch's turn just
 * before roce_engine_follow_links().
 *
 * Interfaces with the same `link` share their pause timers, as those of rotated files must. At
 * first each interface is a link of its own.
 */
void roce_engine_set_link(struct roce_engine *engine, uint16_t interface, uint16_t link);

/* An interface's speed in bits a second, for the packets that follow. */
void roce_engine_set_link_speed(struct roce_engine *engine, uint16_t interface, uint64_t speed);

/* How many packets the capture has dropped so far, by its own account. */
void roce_engine_set_capture_drops(struct roce_engine *engine, uint64_t drops);

/* Says that frames whose numbers are left out went to other points, and not into a filter. */
void roce_engine_share_stream(struct roce_engine *engine);

/* What is known to be wrong with the clock so far. Call it while no batch is under way. */
void roce_engine_set_clock_faults(struct roce_engine *engine,
                                  const struct roce_clock_faults *faults);

/* Raises no more findings of this kind. Call it while no batch is under way. */
void roce_engine_ignore(struct roce_engine *engine, enum roce_finding_kind kind);

/*
 * For live captures, about once a second: all packets up to `now_ns` have been fed. Concludes what
 * has gone quiet and evicts what is idle. Visits every connection.
 */
void roce_engine_advance(struct roce_engine *engine, int64_t now_ns);

/* The capture has ended: concludes all that was waiting for more evidence. */
void roce_engine_finish(struct roce_engine *engine);

/* True once an allocation has failed. The engine carries on, but its figures are incomplete. */
bool roce_engine_out_of_memory(const struct roce_engine *engine);

/* The number of the flow's connection as it stands, or 0. */
uint32_t roce_engine_connection_number(const struct roce_engine *engine, roce_flow flow);

/* Both return false if the flow is gone. The histogram is of the flow's requests. */
bool roce_engine_connection(const struct roce_engine *engine, roce_flow flow,
                            struct roce_connection *connection);
bool roce_engine_histogram(const struct roce_engine *engine, roce_flow flow,
                           enum roce_latency_kind kind, struct roce_histogram *histogram);

#endif
