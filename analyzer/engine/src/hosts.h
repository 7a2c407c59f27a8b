/* What is known of the traffic between two addresses, whichever QPs carry it. */
#ifndef ENGINE_HOSTS_H
#define ENGINE_HOSTS_H

#include "dissector/icrc.h"
#include "dissector/packet.h"
#include "store/list.h"
#include "store/slab.h"
#include "store/table.h"

struct roce_engine;

#define PATH_FEW_PORTS 8

struct icrc_failures {
    uint64_t packets;
    uint64_t frame;
    int64_t time_ns;
    uint32_t seen; /* in that frame */
    uint32_t expected;
    enum roce_icrc_mistake mistake;
};

/* One direction. */
struct path {
    struct list_node *unpaired;
    uint32_t unpaired_count;
    uint32_t unpaired_responders;
    uint32_t unpaired_requesters;
    uint32_t halves; /* of connections, ever */
    uint32_t halves_with_port;
    uint32_t requesters;
    uint32_t requesters_in_step; /* that began near the PSN of the one before */
    uint32_t last_first_psn;
    uint16_t ports[PATH_FEW_PORTS];
    uint8_t port_count; /* stops one above PATH_FEW_PORTS */
    bool seen;
    bool several_scopes;
    bool good_icrc;
    bool answers_untracked; /* it carries responses of RD or DC */
    bool sprays;            /* some QP varies its source port */
    uint16_t interface;
    uint64_t scope;
    uint64_t source_mac;
    uint64_t dest_mac;
    uint64_t first_frame;
    int64_t first_ns;
    uint64_t data_marks; /* CE marks that ought to draw a CNP */
    uint64_t cnps;
    struct icrc_failures icrc;
};

struct hosts {
    struct roce_address addresses[2]; /* ascending; paths[n] is what addresses[n] sends */
    struct path paths[2];
    int64_t disturbed_ns; /* the last NAK or resend */
    uint32_t slot;
    uint32_t hash;
    uint32_t references;
    uint32_t ports_echoed; /* responders whose source port a requester opposite also has */
    uint32_t ports_not_echoed;
    uint32_t pairs_by_formula;
    uint32_t pairs_against_formula;
    bool acknowledged; /* some request between them was */
    bool used;
};

struct hosts_table {
    struct slab slab;
    struct table table;
    uint32_t sweep_at; /* the count at which to drop those that no half refers to */
    bool two_way;      /* some pair of hosts was seen in both directions */
};

static inline unsigned path_direction(const struct roce_address *source,
                                      const struct roce_address *destination)
{
    return memcmp(source, destination, sizeof *source) > 0;
}

/* Between two QPs of one address, both directions are the same path. */
static inline unsigned hosts_reverse(const struct hosts *hosts, unsigned direction)
{
    return roce_address_equal(&hosts->addresses[0], &hosts->addresses[1]) ? 0 : !direction;
}

static inline struct hosts *hosts_at(const struct hosts_table *table, uint32_t slot)
{
    struct hosts *hosts = slab_at(&table->slab, slot);

    return hosts->used ? hosts : NULL;
}

/* Finds or creates; NULL if memory is short. */
struct hosts *hosts_get(struct roce_engine *engine, const struct roce_address *a,
                        const struct roce_address *b);

/* Notes the link that a packet travelled on, and returns its path. */
struct path *hosts_observe(struct roce_engine *engine, struct hosts *hosts,
                           const struct roce_packet *packet);
void path_add_port(struct path *path, uint16_t port);

/* Drops the host pairs that no half refers to, and keeps their findings. */
void hosts_sweep(struct roce_engine *engine);

#endif
