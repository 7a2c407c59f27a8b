/* What the first and last packets of a file, an interface or a mirror session say of its place. */
#ifndef ROCE_POINTS_PROFILE_H
#define ROCE_POINTS_PROFILE_H

#include "dissector/packet.h"

/* So many RDMA packets make a source's head. */
#define ROCE_PROFILE_HEAD 1024
#define ROCE_SKETCH_ITEMS 64

struct roce_sketch_item {
    uint64_t key; /* a hash. Where there are two directions, they differ in the lowest bit */
    union {
        uint64_t looks; /* a few bits for each set of MACs and TTL that a path had */
        struct {
            uint32_t first; /* positions in a flow, which wrap */
            uint32_t last;
        };
    };
};

/* The lowest keys, ascending, so that two sources keep the same ones of those that they share. */
struct roce_sketch {
    uint32_t count;
    struct roce_sketch_item items[ROCE_SKETCH_ITEMS];
};

/* All zeros has seen nothing. */
struct roce_profile {
    uint64_t frames;
    uint64_t rdma_packets;
    uint64_t sflow_datagrams;
    int64_t first_ns; /* of any frame */
    int64_t last_ns;
    uint16_t iwarp_ports[2]; /* of the last segment that opened like iWARP */
    bool is_two_way;

    struct roce_sketch stations; /* MACs, as senders and as receivers */
    struct roce_sketch wires;    /* from one MAC to another */
    struct roce_sketch paths;    /* from one address to another */
    struct roce_sketch steady;   /* flows whose positions never go back, such as ACKs */
    struct roce_sketch resent;   /* the other flows */
};

/* Returns whether the packet is RDMA. */
bool roce_profile_note(struct roce_profile *profile, const struct roce_packet *packet);

/* Adds what a source has seen that comes after it, or beside it. */
void roce_profile_merge(struct roce_profile *profile, const struct roce_profile *more);

#endif
