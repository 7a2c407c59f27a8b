/* The names of sFlow's drop reasons, faults and counters. */
#include "base/macros.h"
#include "dissector/sflow.h"

/* The reasons that a switch may have for RDMA. The rest are for other protocols, or for hosts. */
static const struct reason {
    uint32_t code;
    enum roce_drop_class drop_class;
    const char *text;
} reasons[] = {
    {0, ROCE_DROP_OTHERWISE, "network unreachable"},
    {1, ROCE_DROP_OTHERWISE, "host unreachable"},
    {4, ROCE_DROP_FOR_SIZE, "fragmentation needed"},
    {6, ROCE_DROP_OTHERWISE, "no route to the network"},
    {7, ROCE_DROP_OTHERWISE, "unknown host"},
    {9, ROCE_DROP_OTHERWISE, "a route that rejects"},
    {13, ROCE_DROP_OTHERWISE, "administratively prohibited"},
    {256, ROCE_DROP_OTHERWISE, "no reason given"},
    {257, ROCE_DROP_OTHERWISE, "TTL exceeded"},
    {258, ROCE_DROP_OTHERWISE, "an ACL"},
    {259, ROCE_DROP_FOR_BUFFER, "no buffer space"},
    {260, ROCE_DROP_FOR_BUFFER, "RED"},
    {261, ROCE_DROP_FOR_BUFFER, "traffic shaping"},
    {262, ROCE_DROP_FOR_SIZE, "packet too big"},
    {264, ROCE_DROP_OTHERWISE, "VLAN tag mismatch"},
    {265, ROCE_DROP_OTHERWISE, "ingress VLAN filter"},
    {266, ROCE_DROP_OTHERWISE, "spanning tree"},
    {267, ROCE_DROP_OTHERWISE, "no port to flood to"},
    {268, ROCE_DROP_OTHERWISE, "loopback filter"},
    {269, ROCE_DROP_OTHERWISE, "a black-hole route"},
    {275, ROCE_DROP_OTHERWISE, "corrupt IP header"},
    {279, ROCE_DROP_OTHERWISE, "unresolved neighbour"},
    {281, ROCE_DROP_OTHERWISE, "not routable"},
    {282, ROCE_DROP_OTHERWISE, "decapsulation error"},
    {284, ROCE_DROP_OTHERWISE, "a layer 2 error"},
    {285, ROCE_DROP_OTHERWISE, "a layer 3 error"},
    {286, ROCE_DROP_OTHERWISE, "a layer 3 exception"},
    {287, ROCE_DROP_FOR_BUFFER, "a buffer limit"},
    {288, ROCE_DROP_OTHERWISE, "a tunnel error"},
    {291, ROCE_DROP_OTHERWISE, "MLAG port isolation"},
    {292, ROCE_DROP_OTHERWISE, "a black-hole neighbour"},
    {301, ROCE_DROP_OTHERWISE, "egress VLAN filter"},
    {302, ROCE_DROP_OTHERWISE, "reverse path check"},
    {303, ROCE_DROP_OTHERWISE, "split horizon"},
    {305, ROCE_DROP_OTHERWISE, "destination MAC filter"},
    {306, ROCE_DROP_OTHERWISE, "a black-hole next hop"},
};

static struct reason reason_of(uint32_t code)
{
    for (size_t i = 0; i < ROCE_COUNT(reasons); i++) {
        if (reasons[i].code == code)
            return reasons[i];
    }
    return (struct reason){code, ROCE_DROP_OTHERWISE, NULL};
}

enum roce_drop_class roce_drop_class_of(uint32_t reason)
{
    return reason_of(reason).drop_class;
}

const char *roce_drop_reason_text(uint32_t reason)
{
    return reason_of(reason).text;
}

static const struct {
    const char *key;
    const char *text;
} faults[ROCE_SFLOW_FAULT_COUNT] = {
    [ROCE_SFLOW_CUT] = {"cut", "cut short by the capture"},
    [ROCE_SFLOW_BAD_VERSION] = {"version", "not of version 5"},
    [ROCE_SFLOW_BAD_HEADER] = {"header", "without a valid header"},
    [ROCE_SFLOW_BAD_LENGTH] = {"length", "with samples that run past the end"},
    [ROCE_SFLOW_BAD_SAMPLE] = {"sample", "with a sample too short for its records"},
};

const char *roce_sflow_fault_text(enum roce_sflow_fault fault)
{
    return faults[fault].text;
}

const char *roce_sflow_fault_key(enum roce_sflow_fault fault)
{
    return faults[fault].key;
}

const char *roce_port_counter_key(enum roce_port_counter counter)
{
    static const char *const keys[ROCE_PORT_COUNTER_COUNT] = {
        "in_octets",  "out_octets",   "in_discards",     "in_errors",  "out_discards",
        "out_errors", "pfc_requests", "pfc_indications", "pfc_storms",
    };

    return keys[counter];
}
