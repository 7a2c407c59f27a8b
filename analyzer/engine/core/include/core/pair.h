/* What is known of the traffic between two addresses, whichever QPs carry it. */
#ifndef CORE_PAIR_H
#define CORE_PAIR_H

#include "dissector/icrc.h"
#include "engine/caps.h"
#include "store/list.h"
#include "store/sighting.h"

struct icrc_failures {
    struct sighting packets; /* its frame is the first with a known mistake, if any has one */
    uint32_t seen;           /* in that frame */
    uint32_t expected;
    enum roce_icrc_mistake mistake;
};

/* The packets that passed during a pause which may have been meant for them. */
struct unpaused {
    uint64_t xoff_frame;
    uint32_t packets;
};

/* One direction. */
struct path {
    uint64_t source_mac;
    uint64_t dest_mac;
    uint64_t interfaces; /* a set of those that it was seen on */
    uint16_t interface;  /* the first */
    uint8_t hop_limit;
    bool seen;
    bool several_scopes;
    bool good_icrc;
    bool answers_untracked; /* it carries responses of RD or DC */
    bool may_hide_naks;     /* it carries Acknowledges whose syndrome is cut off */
    bool sprays;            /* some QP varies its source port */
    uint8_t port_count;     /* stops one above PATH_FEW_PORTS */
    uint16_t ports[PATH_FEW_PORTS];
    uint64_t scope;

    struct list_node *trackers; /* of its RC requesters, the newest first */
    struct list_node *unpaired;
    uint32_t unpaired_count;
    uint32_t unpaired_responders;
    uint32_t unpaired_requesters;
    uint32_t halves; /* of connections, ever */
    uint32_t halves_with_port;
    uint32_t requesters;
    uint32_t requesters_in_step; /* that began near the PSN of the one before */
    uint32_t last_first_psn;

    uint64_t first_frame;
    int64_t first_ns;
    uint64_t data_marks; /* CE marks that ought to draw a CNP */
    uint64_t cnps;
    int64_t last_cnp_ns;
    int64_t last_stray_write_ns; /* that was offered to the upper layers, and that none took */
    struct icrc_failures icrc;
    struct unpaused unpaused;
};

/* The pair's last packets, for recognising a second copy. flow/copies.h has the details. */
struct recent_packets {
    struct recent *ring;
    uint32_t mask;
    uint32_t count;
    uint32_t indexed;
    uint32_t free_until; /* the count up to which entries are known to be old enough to go */
};

struct pair {
    _Alignas(64) struct recent_packets recent;
    uint32_t window_pages;
    struct roce_address addresses[2]; /* ascending; paths[n] is what addresses[n] sends */

    uint64_t links; /* a set of those that it was seen on */
    bool copied_across_interfaces;
    bool acknowledged; /* some request between them was */
    bool has_strays;   /* some packet that it remembers is in no half that the table has */
    bool used;
    struct path paths[2];

    int64_t disturbed_ns; /* the last NAK or resend */
    uint64_t copies;
    uint64_t comparisons; /* spent on pairing */
    uint32_t references;  /* halves */
    uint32_t hash;
    uint32_t ports_echoed; /* responders whose source port a requester opposite also has */
    uint32_t ports_not_echoed;
    uint32_t paired_by_formula;
    uint32_t paired_against_formula;
    struct list_node *channels; /* NCCL's */
};

static inline unsigned path_direction(const struct roce_address *source,
                                      const struct roce_address *destination)
{
    return memcmp(source, destination, sizeof *source) > 0;
}

/* Between two QPs of one address, both directions are the same path. */
static inline unsigned pair_reverse(const struct pair *pair, unsigned direction)
{
    return roce_address_equal(&pair->addresses[0], &pair->addresses[1]) ? 0 : !direction;
}

/* Whether each direction has capture interfaces of its own, as on a tap. */
static inline bool pair_is_split(const struct pair *pair)
{
    return pair->paths[0].seen && pair->paths[1].seen && !pair->copied_across_interfaces &&
           !(pair->paths[0].interfaces & pair->paths[1].interfaces);
}

#endif
