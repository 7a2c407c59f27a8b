/*
 * Counts as Prometheus needs them: under a bounded set of labels, and never falling. The engine's
 * own can fall a little, as when two halves pair or an XON ends a pause early, and Prometheus would
 * take that for a restart. So each count here is the highest that it has been.
 */
#ifndef ROCE_MONITOR_COUNTERS_H
#define ROCE_MONITOR_COUNTERS_H

#include "base/array.h"
#include "dissector/pause.h"
#include "histogram.h"
#include "live/session.h"

#define MAX_PAUSE_ROWS 128
#define MAX_TARGETS    128

/* The structs of counts hold nothing but uint64_t. */
struct traffic_counts {
    struct roce_counters counters;
    struct histogram_counts round_trips[ROCE_LATENCY_KINDS];
};

struct storage_counts {
    struct histogram_counts latency[ROCE_COMMAND_KINDS];
    uint64_t spent_ns[ROCE_COMMAND_KINDS][ROCE_BLAME_COUNT];
};

struct pause_counts {
    uint64_t xoff;
    uint64_t xon;
    uint64_t quanta;
    uint64_t ignored_packets;
    uint64_t paused_ns;
};

struct overall_counts {
    struct roce_counters counters;
    uint64_t connections;
    uint64_t evicted;
    uint64_t truncated_packets;
    uint64_t duplicate_packets;
    uint64_t malformed_packets;
    uint64_t mirror_drops;
};

struct pair_key {
    struct roce_address source;
    struct roce_address destination;
};

struct pair {
    struct pair_key key;
    struct traffic_counts evicted; /* under the session's lock */
    struct traffic_counts now;
    struct traffic_counts highest;
};

struct target {
    struct roce_address address;
    enum roce_protocol protocol;
    struct storage_counts evicted; /* under the session's lock */
    struct storage_counts now;
    struct storage_counts highest;
};

struct pause_series {
    uint64_t source;
    uint32_t point;
    uint16_t link;
    uint8_t priority;
    bool is_other; /* for all senders beyond the limit */
    bool has_time;
    struct pause_counts now;
    struct pause_counts highest;
};

struct counters {
    size_t max_pairs;
    struct pair *pairs; /* the first is for all beyond the limit; the rest keep their places */
    size_t shown_pairs; /* as of the last update */

    struct target targets[MAX_TARGETS + 1]; /* as for the pairs */
    size_t shown_targets;

    /* Under the session's lock. */
    size_t target_count;
    size_t pair_count;
    uint32_t *pairs_by_key;

    /* With several points: the ends in the last view, and how many connections have left since. */
    struct roce_array ends;
    struct roce_array queues;
    uint64_t gone_connections;

    struct overall_counts overall;
    size_t active_connections;
    uint32_t sample_rate;
    struct roce_sflow_counts sflow;
    size_t pause_count;
    struct pause_series pauses[MAX_PAUSE_ROWS + ROCE_PRIORITY_ALL + 1];
};

/* The first three return false if memory is short. The third is for several points. */
bool roce_counters_init(struct counters *counters, size_t max_pairs);
bool roce_counters_update(struct counters *counters, struct roce_session *session);
bool roce_counters_merge(struct counters *counters, struct roce_session *session,
                         const struct roce_view *view);
void roce_counters_destroy(struct counters *counters);

/* For the subscriber. */
void roce_counters_keep_evicted(struct counters *counters, const struct roce_event *event);

#endif
