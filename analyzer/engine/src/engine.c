/* The engine's life, and the sorting of frames by kind. */
#include <stdlib.h>

#include "state.h"

#define DEFAULT_MAX_CONNECTIONS 1000000

/* Half of the shortest ACK timeout that is of any use, 2^8 units. */
#define DEFAULT_MIN_TIMEOUT_NS (500 * MICROSECONDS)

/* A port stops within a few microseconds; the rest allows for the mirror's queue and clock. */
#define DEFAULT_PAUSE_REACTION_NS (50 * MICROSECONDS)

/* The least that switches' PFC watchdogs are usually set to. */
#define DEFAULT_STORM_NS (100 * MILLISECONDS)

void roce_engine_default_options(struct roce_engine_options *options)
{
    *options = (struct roce_engine_options){
        .max_connections = DEFAULT_MAX_CONNECTIONS,
        .min_timeout_ns = DEFAULT_MIN_TIMEOUT_NS,
        .pause_reaction_ns = DEFAULT_PAUSE_REACTION_NS,
        .storm_ns = DEFAULT_STORM_NS,
    };
    memset(options->dscp_priority, ROCE_UNKNOWN, sizeof options->dscp_priority);
}

struct roce_engine *roce_engine_create(const struct roce_engine_options *options)
{
    struct roce_engine *engine = calloc(1, sizeof *engine);

    if (!engine)
        return NULL;
    engine->options = *options;
    engine->options.max_connections = ROCE_MAX(options->max_connections, 1);
    engine->capture.first_ns = engine->capture.last_ns = ROCE_UNKNOWN;
    engine->halves.slab.object_size = sizeof(struct half);
    engine->hosts.slab.object_size = sizeof(struct hosts);
    engine->ledger.engine = engine;
    for (unsigned opcode = 0; opcode <= UINT8_MAX; opcode++)
        engine->roles[opcode] = role_of((uint8_t)opcode);
    dcbx_init(&engine->dcbx, options);
    if (table_init(&engine->halves.table) && table_init(&engine->hosts.table) &&
        pauses_init(&engine->pauses))
        return engine;
    roce_engine_destroy(engine);
    return NULL;
}

void roce_engine_destroy(struct roce_engine *engine)
{
    if (!engine)
        return;
    halves_destroy(engine);
    slab_destroy(&engine->hosts.slab);
    table_destroy(&engine->hosts.table);
    window_pool_destroy(&engine->windows);
    pauses_destroy(&engine->pauses);
    ledger_destroy(&engine->ledger);
    free(engine);
}

void engine_feed(struct roce_engine *engine, const struct roce_packet *packet,
                 const struct roce_prepared *prepared, struct roce_verdict *verdict)
{
    struct roce_capture_counts *capture = &engine->capture;
    struct step step = {.engine = engine,
                        .packet = packet,
                        .prepared = prepared,
                        .verdict = verdict,
                        .now_ns = packet->frame.time_ns,
                        .frame = packet->frame.number};

    if (ROCE_UNLIKELY(packet->flags & ROCE_PACKET_MIRROR_SEQUENCE))
        mirror_observe(engine, packet);
    engine_count_frame(engine, step.frame, step.now_ns, packet->frame.wire_length);
    capture->wrappers |= packet->wrappers;
    if (ROCE_UNLIKELY(packet->flags & ROCE_PACKET_MALFORMED)) {
        capture->malformed_packets++;
        step.flags |= ROCE_VERDICT_MALFORMED;
    }
    if (ROCE_LIKELY(packet->kind == ROCE_KIND_TRANSPORT)) {
        engine_count_rdma(engine, packet->carrier, packet->flags & ROCE_PACKET_CUT);
        transport_feed(&step);
    } else if (packet->kind == ROCE_KIND_PAUSE) {
        pauses_feed(&step);
    } else if (packet->kind == ROCE_KIND_TCP && iwarp_feed(&step)) {
        capture->rdma_packets++;
        capture->carriers[ROCE_CARRIER_IWARP]++;
        capture->truncated_packets += (packet->flags & ROCE_PACKET_CUT) != 0;
    } else {
        capture->others[packet->other]++;
        if (packet->kind == ROCE_KIND_LLDP)
            dcbx_feed(&step);
    }
    if (verdict)
        verdict->flags = step.flags;
}

void roce_engine_feed(struct roce_engine *engine, const struct roce_packet *packet,
                      struct roce_verdict *verdict)
{
    static const struct roce_verdict nothing_known = {
        .source_qp = ROCE_UNKNOWN,
        .priority = ROCE_UNKNOWN,
        .relative_psn = ROCE_UNKNOWN,
        .message = ROCE_UNKNOWN,
        .bytes_in_flight = ROCE_UNKNOWN,
        .latency_ns = ROCE_UNKNOWN,
        .pause_ns = ROCE_UNKNOWN,
    };

    struct roce_prepared prepared;

    if (verdict)
        *verdict = nothing_known;
    engine_prepare(engine, packet, &prepared, 1);
    engine_feed(engine, packet, &prepared, verdict);
}

void roce_engine_map_ahead(struct roce_engine *engine)
{
    slab_map_ahead(&engine->halves.slab);
}

void roce_engine_set_link_speed(struct roce_engine *engine, uint16_t interface, uint64_t speed)
{
    if (interface < ROCE_MAX_INTERFACES)
        engine->pauses.interfaces[interface].speed = speed;
}

void roce_engine_set_capture_drops(struct roce_engine *engine, uint64_t drops)
{
    engine->capture.dropped_packets = drops;
}

static void advance_half(struct roce_engine *engine, struct half *half, int64_t now_ns)
{
    if (!half->peer)
        pairing_retry_if_quiet(engine, half, now_ns);
    if (half->stream)
        iwarp_advance(engine, half, now_ns);
    if (half->upper)
        storage_advance(engine, half, now_ns);
    if (half->tracker.held_up)
        tracker_give_up_waiting(engine, half, now_ns);
    if (half->trouble)
        recovery_conclude_if_quiet(engine, half, now_ns);
}

void roce_engine_advance(struct roce_engine *engine, int64_t now_ns)
{
    engine->now_ns = ROCE_MAX(engine->now_ns, now_ns);
    for (uint32_t slot = 0; slot < engine->halves.slab.slots; slot++) {
        struct half *half = half_at(&engine->halves, slot);

        if (half && !half->replaced)
            advance_half(engine, half, now_ns);
    }
    pauses_conclude(engine, now_ns);
    if (engine->options.idle_timeout_ns > 0) {
        evict_idle(engine, now_ns - engine->options.idle_timeout_ns);
        hosts_sweep(engine);
    }
}

void roce_engine_finish(struct roce_engine *engine)
{
    engine->now_ns = ROCE_MAX(engine->now_ns, engine->capture.last_ns);
    pairing_finish(engine);
    for (uint32_t slot = 0; slot < engine->halves.slab.slots; slot++) {
        struct half *half = half_at(&engine->halves, slot);

        halves_prefetch(&engine->halves, slot);
        if (half && half->leads)
            half_conclude(engine, half);
    }
    pauses_conclude(engine, INT64_MAX);
}

bool roce_engine_out_of_memory(const struct roce_engine *engine)
{
    return engine->out_of_memory || engine->ledger.out_of_memory;
}
