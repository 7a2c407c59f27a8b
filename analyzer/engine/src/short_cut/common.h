/*
 * What the short cut of steady.h does for any packet. In this folder, a function named take_*
 * either takes a packet, or declines it and changes nothing. All are inline for the sake of the one
 * loop that calls them.
 */
#ifndef ENGINE_SHORT_CUT_COMMON_H
#define ENGINE_SHORT_CUT_COMMON_H

#include "steady.h"

/* A step without its packet. */
static inline struct step step_of(struct roce_engine *engine, const struct roce_prepared *packet)
{
    return (struct step){.engine = engine,
                         .prepared = packet,
                         .now_ns = packet->time_ns,
                         .frame = prepared_frame(engine, packet),
                         .traits = traits_of(packet->opcode)};
}

static inline void count_packet(struct half *half, const struct roce_prepared *packet)
{
    half_count_packet(half, packet->length, packet->payload, packet->time_ns);
    half_follow_ip_id(half, packet->ip_id);
}

/* Time that runs backwards or leaps is left to the general path. */
static inline bool is_in_time(const struct tracker *tracker, const struct roce_prepared *packet)
{
    return (uint64_t)(packet->time_ns - tracker->clock_ns) <= ELAPSED_MAX;
}

static inline void advance_clock(struct tracker *tracker, int64_t now_ns, bool busy)
{
    add_time(&tracker->busy_ns, (now_ns - tracker->clock_ns) * busy);
    tracker->clock_ns = now_ns;
}

#endif
