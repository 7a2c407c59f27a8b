/* What the engine measures of NCCL. A channel takes one rank's data to another, over one or more
 * QPs. */
#ifndef ROCE_ENGINE_CHANNEL_H
#define ROCE_ENGINE_CHANNEL_H

#include <stddef.h>

#include "dissector/nccl.h"

/* A run of traffic that begins with a clear-to-send after silence, as when its receiver enters a
 * collective. */
struct roce_burst {
    uint64_t frame;
    int64_t offered_ns;
    int64_t first_data_ns; /* these two are 0 without data; resends count as data */
    int64_t last_data_ns;
    int64_t
        taken_ns; /* the last data, or its ACK, but for what was only repeated for want of that */
    uint64_t bytes;
    int64_t sending_ns; /* in the middle of a message */
    int64_t unready_ns; /* with no buffer on offer */
    int64_t recovering_ns;
};

struct roce_channel {
    size_t index;         /* for roce_snapshot_connection() */
    uint32_t connection;  /* its number; it is the one that carries the clear-to-sends */
    uint8_t receiver_end; /* which of its ends sends them */
    enum roce_nccl_layout layout;
    uint32_t rank_count;
    int32_t ranks[ROCE_NCCL_ELEMENTS_MAX]; /* that send on it */
    uint64_t room;                         /* the most that was offered at once, or 0 */
    uint32_t qps;                          /* that carry its data */
    bool began_earlier;                    /* it had sent data before its first burst */
    bool awaits_ack;                       /* or the rest of a message */
    uint32_t open;                         /* offers that no data has filled */
    int64_t last_ns;
    uint64_t forgotten; /* bursts before those that are kept */
    size_t first_burst; /* in the snapshot's */
    uint32_t burst_count;
};

#endif
