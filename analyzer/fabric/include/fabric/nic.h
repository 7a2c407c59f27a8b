/* What an adapter counted, in no driver's own words. counters/dumps.h makes these from text. */
#ifndef ROCE_FABRIC_NIC_H
#define ROCE_FABRIC_NIC_H

#include <stddef.h>

#include "dissector/address.h"

enum roce_nic_event {
    /* As a requester */
    ROCE_NIC_NAKS_RECEIVED, /* sequence NAKs */
    ROCE_NIC_IMPLIED_NAKS,
    ROCE_NIC_TIMEOUTS,
    ROCE_NIC_RESEND_ROUNDS, /* after a NAK or a timeout alike */
    ROCE_NIC_RETRIES_EXCEEDED,
    ROCE_NIC_RNR_RECEIVED,
    ROCE_NIC_RNR_EXCEEDED,
    ROCE_NIC_FATAL_NAKS,
    ROCE_NIC_CNPS_RECEIVED, /* with those that it ignored */
    ROCE_NIC_CNPS_IGNORED,
    /* As a responder */
    ROCE_NIC_GAPS,
    ROCE_NIC_DUPLICATES,
    ROCE_NIC_RNR_SENT,
    ROCE_NIC_MARKS,
    ROCE_NIC_CNPS_SENT,
    ROCE_NIC_BAD_ICRC,
    /* On its link */
    ROCE_NIC_FCS_ERRORS,
    ROCE_NIC_DISCARDS,
    ROCE_NIC_LINK_DOWNS,
    ROCE_NIC_STALLS, /* it paused its link for so long that it noticed */
    ROCE_NIC_PAUSES_SENT,
    ROCE_NIC_PAUSING_NS,
    ROCE_NIC_PAUSES_RECEIVED,
    ROCE_NIC_PAUSED_NS,
    /* Its work, which is no sign of trouble */
    ROCE_NIC_WRITES_RECEIVED,
    ROCE_NIC_PACKETS_SENT,
    ROCE_NIC_PACKETS_RECEIVED,
    ROCE_NIC_EVENT_COUNT,
};

#define ROCE_NIC_FIRST_WORK ROCE_NIC_WRITES_RECEIVED
#define ROCE_NIC_ADDRESSES  16
#define ROCE_NIC_NAME_SIZE  64

/* One port of an adapter. Names may hold any bytes, and all but the first may be empty. */
struct roce_nic {
    char name[ROCE_NIC_NAME_SIZE];      /* of its machine, from --point or the files' names */
    char hostname[ROCE_NIC_NAME_SIZE];  /* from the dumps themselves */
    char device[ROCE_NIC_NAME_SIZE];    /* such as "mlx5_0/1" */
    char interface[ROCE_NIC_NAME_SIZE]; /* such as "eth2" */
    bool has_siblings;                  /* its machine has other adapters */

    uint32_t address_count;
    struct roce_address addresses[ROCE_NIC_ADDRESSES];
    bool owns_addresses; /* or else they are its machine's, and one of them is its own */

    uint32_t dumps;
    int64_t interval_ns; /* from the first dump to the last, or 0 if they are not dated */
    int64_t first_ns;    /* 0 too if their time zone is not known */
    uint64_t speed;      /* bits a second, or 0 */
    uint32_t wraps;      /* of 32-bit counters, which are made up for */
    bool was_reset;      /* so the counts are lower bounds */
    bool was_cut;        /* a dump ends in the middle, and its last number is left out */
    int16_t priority;    /* that it paused most, ROCE_PRIORITY_ALL, or ROCE_UNKNOWN */

    /* Between the dumps, and since boot as of the last. ROCE_UNKNOWN where it has no counter. */
    int64_t counts[ROCE_NIC_EVENT_COUNT];
    int64_t totals[ROCE_NIC_EVENT_COUNT];
};

/* How the time between an adapter's dumps compares with the capture of its host's traffic. */
enum roce_coverage {
    ROCE_COVERAGE_NONE,    /* there is no such traffic, or only one dump */
    ROCE_COVERAGE_SAMPLED, /* the capture has only some of the packets */
    ROCE_COVERAGE_APART,   /* they are of different times */
    ROCE_COVERAGE_UNDATED,
    ROCE_COVERAGE_DUMPS_LONGER,
    ROCE_COVERAGE_CAPTURE_LONGER,
    ROCE_COVERAGE_SAME,
};

struct roce_nic_view {
    const struct roce_nic *nic;
    bool has_host;
    struct roce_address host;
    enum roce_coverage coverage;
    bool is_tapped;                     /* a point is on its link */
    int64_t seen[ROCE_NIC_EVENT_COUNT]; /* in the capture; ROCE_UNKNOWN where that cannot tell */
};

/* Between its dumps; 0 where that is not known. */
static inline uint64_t roce_nic_count(const struct roce_nic *nic, enum roce_nic_event event)
{
    return nic->counts[event] > 0 ? (uint64_t)nic->counts[event] : 0;
}

#endif
