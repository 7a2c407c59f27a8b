/* What is kept of a request packet. */
#ifndef ENGINE_RECORD_H
#define ENGINE_RECORD_H

#include "engine/engine.h"
#include "track/window.h"

static inline void record_packet(struct sent *sent, const struct roce_prepared *packet,
                                 uint64_t frame, int64_t psn, uint32_t span, uint32_t message)
{
    sent->psn = psn;
    sent->time_ns = packet->time_ns;
    sent->frame = frame;
    sent->address = packet->address;
    sent->rkey = packet->rkey;
    sent->dma_length = packet->dma_length;
    sent->span = span;
    sent->message = message;
    sent->payload = packet->payload;
    sent->ip_id = packet->ip_id;
    sent->round = 0;
    sent->opcode = packet->opcode;
    sent->flags = 0;
}

#endif
