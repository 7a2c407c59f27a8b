/*
 * A point's result at one moment. Taking a snapshot changes nothing in the engine. One can also be
 * put together from malloc()'s memory, with `copies` and without `connections`.
 */
#ifndef ROCE_ENGINE_SNAPSHOT_H
#define ROCE_ENGINE_SNAPSHOT_H

#include "dissector/dcbx.h"
#include "engine/channel.h"
#include "engine/engine.h"
#include "engine/sampling.h"
#include "engine/trail.h"

/* The caps whose overflow shows in no other figure. */
enum roce_limit {
    ROCE_LIMIT_PAUSE,
    ROCE_LIMIT_DCBX,
    ROCE_LIMIT_ERSPAN,
    ROCE_LIMIT_STATIONS,
    ROCE_LIMIT_CM,
    ROCE_LIMIT_REQUESTS,
    ROCE_LIMIT_RESPONSES,
    ROCE_LIMIT_STRICT,
    ROCE_LIMIT_SFLOW,
    ROCE_LIMIT_COUNT,
};

struct roce_capture_counts {
    uint64_t packets;
    uint64_t bytes; /* on the wire */
    uint64_t rdma_packets;
    uint64_t truncated_packets; /* RDMA packets that the capture cut */
    struct roce_cut_facts cut;  /* inside their transport headers */
    uint64_t duplicate_packets;
    uint64_t malformed_packets;
    uint64_t dropped_packets; /* by the capture's own account */
    uint64_t mirror_drops;    /* by the gaps in ERSPAN sequence numbers */
    int64_t first_ns;         /* of any frame; ROCE_UNKNOWN without one */
    int64_t last_ns;
    uint32_t wrappers;                     /* bits of enum roce_wrapper */
    uint64_t carriers[ROCE_CARRIER_COUNT]; /* RDMA packets */
    uint64_t others[ROCE_OTHER_COUNT];     /* the rest, pause frames aside */
    uint64_t over_limit[ROCE_LIMIT_COUNT];
    uint32_t sample_rate; /* one packet in so many, the fewest where that varies; or 0 */
    struct roce_sflow_counts sflow;
};

static inline void roce_capture_count_rdma(struct roce_capture_counts *counts, uint8_t carrier,
                                           bool cut)
{
    counts->rdma_packets++;
    counts->carriers[carrier]++;
    counts->truncated_packets += cut;
}

void roce_capture_counts_add(struct roce_capture_counts *sum,
                             const struct roce_capture_counts *more);

/* Duplicates are in none of these. Evicted connections are in all. */
struct roce_totals {
    struct roce_counters counters; /* with the packets that belong to no connection */
    uint64_t connections;          /* UD flows are listed, but not counted */
    uint64_t unpaired;             /* of those */
    uint64_t evicted;              /* connections and UD flows no longer listed */
    uint64_t pause_frames;
    uint64_t management_packets;
    uint64_t icrc_ok;
    uint64_t icrc_unchecked; /* cut, or not checked */
    uint64_t vcrc_bad;
    uint64_t mpa_crc_bad;
    uint64_t fecn;
    uint64_t opcodes[256];
};

void roce_totals_add(struct roce_totals *sum, const struct roce_totals *more);

/* One sender's pauses of a priority on a link. Times are ROCE_UNKNOWN without a link speed. */
struct roce_pause_row {
    uint64_t source;  /* MAC */
    uint8_t priority; /* or ROCE_PRIORITY_ALL */
    uint16_t link;
    uint32_t point; /* where several are merged */
    uint64_t xoff;
    uint64_t xon;
    uint64_t quanta;   /* asked for, summed */
    int64_t paused_ns; /* a timer that still runs counts to its end */
    int64_t longest_ns;
    int64_t observed_ns; /* what paused_ns is a share of: the capture, and that timer's rest */
    uint64_t ignored_packets;
    bool direction_known;
};

/* The last that a link partner announced. */
struct roce_dcbx_row {
    uint64_t source; /* MAC */
    uint16_t interface;
    uint64_t frame;
    int64_t time_ns;
    struct roce_dcbx dcbx;
};

#define ROCE_OTHER_ROWS 20

/* The frames of one EtherType, IP protocol, port or link type that were not analysed. */
struct roce_other_row {
    uint64_t packets; /* may be too low where there are hundreds of such numbers */
    uint16_t number;
    uint8_t other; /* enum roce_other */
};

struct roce_snapshot {
    struct roce_capture_counts capture;
    struct roce_totals totals;
    unsigned withheld;       /* bits of enum roce_withheld */
    size_t connection_count; /* see roce_snapshot_connection() */
    size_t other_row_count;
    struct roce_other_row other_rows[ROCE_OTHER_ROWS]; /* the busiest, in that order */
    size_t pause_count;
    struct roce_pause_row *pauses; /* by source, priority and link */
    size_t dcbx_count;
    struct roce_dcbx_row *dcbx;
    size_t port_count; /* these two are from sFlow, in no order; a merged snapshot has neither */
    struct roce_port_row *ports;
    size_t crossing_count;
    struct roce_crossing *crossings;
    size_t queue_count;
    struct roce_storage_queue *queues; /* in the order of their connections */
    size_t channel_count;
    struct roce_channel *channels; /* likewise; a merged snapshot has none */
    size_t burst_count;
    struct roce_burst *bursts; /* by channel and time */
    size_t finding_count;
    struct roce_finding *findings; /* worst first */
    size_t digest_count;
    struct roce_digest *digests; /* by connection number; 0 is for none, or an evicted one */

    /* Read these through the functions below. */
    struct roce_connection_list *connections; /* while they are the engine's */
    struct roce_connection *copies;
    struct roce_trail *trails; /* two for each of the copies, which own their samples; or NULL */
};

static inline bool roce_is_sampled(const struct roce_snapshot *snapshot)
{
    return snapshot->withheld & ROCE_WITHHELD_WORK;
}

/* Also where sFlow has had no RDMA to sample. */
static inline bool roce_has_only_samples(const struct roce_snapshot *snapshot)
{
    return roce_is_sampled(snapshot) ||
           (snapshot->capture.sflow.datagrams && !snapshot->capture.rdma_packets);
}

enum roce_snapshot_mode {
    /* Connections are read from the engine when asked for: do not feed it meanwhile. */
    ROCE_SNAPSHOT_BORROW,
    /* Connections are copied, and the snapshot is independent of the engine. */
    ROCE_SNAPSHOT_COPY,
    /* The same, with their trails, which take up to 3 KiB for each connection. */
    ROCE_SNAPSHOT_COPY_TRAILS,
};

/* NULL if memory is short. */
struct roce_snapshot *roce_snapshot_take(const struct roce_engine *engine,
                                         enum roce_snapshot_mode mode);
void roce_snapshot_free(struct roce_snapshot *snapshot);

/* Connections are in the order of their numbers. */
void roce_snapshot_connection(const struct roce_snapshot *snapshot, size_t index,
                              struct roce_connection *connection);

/* Of what one end sent; all zeros if the snapshot has no trails. The samples stay the snapshot's.
 */
struct roce_trail roce_snapshot_trail(const struct roce_snapshot *snapshot, size_t index,
                                      unsigned end);

/* For one that was put together: makes its findings from its digests. False if memory is short. */
bool roce_snapshot_gather_findings(struct roce_snapshot *snapshot);

/* For one that has its findings, without their connections: ranks them, and lists those. */
bool roce_snapshot_link_findings(struct roce_snapshot *snapshot);

/* Takes these kinds out of its findings, digests and connections. False if memory is short. */
bool roce_snapshot_drop_findings(struct roce_snapshot *snapshot, roce_finding_set kinds);

/* Makes a finding a mere note, also in the severities of its connections. */
void roce_snapshot_demote(struct roce_snapshot *snapshot, enum roce_finding_kind kind);

#endif
