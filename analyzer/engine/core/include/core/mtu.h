/* Arithmetic on path MTUs. */
#ifndef CORE_MTU_H
#define CORE_MTU_H

#include "core/prepared.h"

#define MTU_MIN 256
#define MTU_MAX 4096

static inline bool is_mtu(uint32_t size)
{
    return size >= MTU_MIN && size <= MTU_MAX && !(size & (size - 1));
}

static inline bool is_plain_write_only(uint8_t opcode)
{
    return verb_of(opcode) == ROCE_VERB_WRITE && !takes_receive(opcode) &&
           (traits_of(opcode) & ROCE_OP_FIRST) && (traits_of(opcode) & ROCE_OP_LAST);
}

/* The MTU at which `packets` packets carry `bytes`, or 0. */
static inline uint16_t mtu_of(uint64_t bytes, int64_t packets)
{
    uint64_t size = packets > 0 && bytes % (uint64_t)packets == 0 ? bytes / (uint64_t)packets : 0;

    return size <= MTU_MAX && is_mtu((uint32_t)size) ? (uint16_t)size : 0;
}

static inline uint32_t packets_for(uint32_t length, unsigned mtu)
{
    return length ? (length - 1) / mtu + 1 : 1;
}

#endif
