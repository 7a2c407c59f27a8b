/*
 * The caps on memory and effort; docs/limits.md says what happens beyond each. A cap belongs to a
 * half, a pair of hosts or a shard, so the number of threads never moves it.
 */
#ifndef ROCE_ENGINE_CAPS_H
#define ROCE_ENGINE_CAPS_H

/* Host pairs are divided among this many shards, whatever the number of threads. */
#define ROCE_SHARDS 16

#define DEFAULT_MAX_CONNECTIONS 1000000
/* Finding the oldest takes a pass over the table, so one pass evicts this part of it. */
#define EVICTED_SHARE 16

/* For each half */

#define WINDOW_PACKETS          65536 /* over 5 ms in flight at 400 Gb/s */
#define WINDOW_PACKETS_UNPAIRED 4096  /* it may never see an ACK */
#define WINDOW_PAGES            8192
#define WINDOW_PAGES_ASSURED    2 /* whatever its shard has left */
#define HOLES_ASSURED           64
#define HOLES_MAX               4096 /* while they are young enough to be filled by late packets */
#define GAPS_LOCATED            12
#define RECENT_GAPS             4
#define BACKLOG_SIZE            16 /* ACKs are cumulative, so the first few and the newest */
#define BACKLOG_FIRST           4  /* stand for all */
#define STREAM_HELD_BYTES       (4u << 20)
#define STREAM_READS            1024 /* awaiting their responses */
#define QUEUE_MAX_OPEN          1024
#define JOURNAL_MAX             256
#define HALF_CROSSINGS          32 /* ways through a switch, by sFlow */
#define TRAIL_SAMPLES           64
#define TRAIL_ACK_SAMPLES       16 /* which only serve to set the clocks */
#define TRAIL_LEVEL             3  /* one packet in 2^this is sampled, at first */
#define TRAIL_LEVEL_MAX         8
#define TRAIL_OPENING           8
#define TRAIL_OPENING_HALVES    2

/* For each half, in a strict analysis */

#define LEDGER_ENTRIES         65536 /* request packets */
#define LEDGER_ENTRIES_FIRST   8
#define LEDGER_ENTRIES_ASSURED 32   /* whatever its shard has left */
#define LEDGER_ENTRIES_KEPT    1024 /* when they are acknowledged */
#define WAITING_PACKETS        8192 /* for the half to be paired */

/* For each pair of hosts */

#define PAIR_PAGES_ASSURED  16
#define SIBLINGS_ASKED      256  /* about a QP that has died */
#define RECENT_PACKETS      8192 /* remembered for MIRROR_SKEW_NS, to recognise copies */
#define RECENT_PACKETS_LONG 128  /* remembered for PROVEN_COPY_NS, whatever the shard has left */
#define ICRC_DIAGNOSES      16   /* each takes a dozen CRCs, and a sender repeats its mistake */
/* However ambiguous a capture is, pairing costs no more comparisons than these. */
#define COMPARISONS_AT_START       2000000
#define COMPARISONS_PER_PACKET     1
#define FINAL_COMPARISONS_PER_HALF 64

/* For each of NCCL's channels */

#define CHANNEL_OFFERS         64 /* eight steps, of up to eight buffers */
#define CHANNEL_BURSTS         1024
#define CHANNEL_BURSTS_ASSURED 32
#define PAIR_CHANNELS_SEARCHED 1024

/* For each shard */

#define SHARD_WINDOW_BYTES          (16u << 20)
#define SHARD_WINDOW_BYTES_UNPAIRED (4u << 20) /* so that they cannot starve the rest */
#define SHARD_RECENT_BYTES          (4u << 20)
#define SHARD_HELD_BYTES            (16u << 20)
#define SHARD_STREAM_READS          (1u << 16)
#define SHARD_STORAGE_BYTES         (16u << 20)
#define SHARD_BURST_BYTES           (16u << 20)
#define SHARD_AUDIT_BYTES           (64u << 20)
#define SHARD_CM_ATTEMPTS           16384
#define SHARD_SPARE_PAIRS           1024 /* without a connection, between two sweeps */

/* On searches and small tables */

/* Each pair found at the end may leave another half with a single candidate. */
#define FINAL_PASSES 8
/* A bucket is this long only if one packet is repeated over and over in other VLANs. */
#define LONGEST_SEARCH    16
#define QUEUE_STRAYS      8  /* completions kept in case their commands turn up */
#define TOP_K             8  /* hosts that a finding counts */
#define STREAM_RECENT     32 /* segments remembered */
#define STREAM_CANDIDATES 8  /* for the next FPDU after a hole */
/* Bounds the work on data that is full of things that look like headers. */
#define TRIES_PER_CHUNK 32
#define PATH_FEW_PORTS  8  /* source ports that are told apart */
#define INKLINGS        64 /* TCP flows of a shard that may turn out to be iWARP */

/* For the links */

#define PAUSE_TIMERS        16384
#define RECENT_STRETCHES    16 /* for each priority */
#define RECENT_PAUSE_FRAMES 16 /* to recognise copies */
#define STATIONS_MAX        262144
#define DCBX_PARTNERS       64
#define MIRROR_SESSIONS     256
#define SFLOW_ENTRIES       65536 /* agents, and as many ports */
#define PROBED_PACKETS      32768 /* to tell a sample from a complete capture */
#define PASSAGES_KEPT       16    /* frames, over which a sample measures its link's rate */

#endif
