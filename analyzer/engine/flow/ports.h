/* How stacks choose a connection's UDP source port, which can tie its two halves together. */
#ifndef FLOW_PORTS_H
#define FLOW_PORTS_H

#include <stdbool.h>
#include <stdint.h>

#define PORT_BASE 0xC000u

/* Linux without a flow label: from both QP numbers, and the same in both directions. */
static inline uint16_t port_from_both_qps(uint32_t a, uint32_t b)
{
    uint64_t product = (uint64_t)a * b;

    product ^= product >> 20;
    product ^= product >> 40;

    uint32_t label = product & 0xFFFFF;

    return (uint16_t)(PORT_BASE + ((label & 0x3FFF) ^ label >> 14));
}

enum own_port_scheme {
    OWN_PORT_HASHED, /* older Soft-RoCE */
    OWN_PORT_PLAIN,
    OWN_PORT_SCHEMES,
};

/* Stacks that go by the sender's own QP number, so that the two directions differ. */
static inline uint16_t port_from_own_qp(enum own_port_scheme scheme, uint32_t qpn)
{
    return (uint16_t)(scheme == OWN_PORT_HASHED ? PORT_BASE + (qpn * 0x61C88647u >> 18) : qpn);
}

#endif
