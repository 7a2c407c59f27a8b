#include "counters.h"

#include <stdlib.h>

bool roce_counters_init(struct counters *counters, size_t max_pairs)
{
    counters->max_pairs = max_pairs;
    counters->pairs = calloc(max_pairs + 1, sizeof *counters->pairs);
    counters->pairs_by_key = calloc(max_pairs + 1, sizeof *counters->pairs_by_key);
    return counters->pairs && counters->pairs_by_key;
}

void roce_counters_destroy(struct counters *counters)
{
    free(counters->pairs);
    free(counters->pairs_by_key);
}

static void keep_highest(void *highest, const void *now, size_t size)
{
    for (size_t offset = 0; offset < size; offset += sizeof(uint64_t)) {
        uint64_t *kept = (uint64_t *)((char *)highest + offset);
        uint64_t value;
        memcpy(&value, (const char *)now + offset, sizeof value);
        *kept = ROCE_MAX(*kept, value);
    }
}

static struct pair *find_pair(struct counters *counters, const struct pair_key *key)
{
    uint32_t *by_key = counters->pairs_by_key;
    size_t low = 0;
    for (size_t high = counters->pair_count; low < high;) {
        size_t middle = (low + high) / 2;
        int order = memcmp(key, &counters->pairs[by_key[middle]].key, sizeof *key);
        if (order == 0)
            return &counters->pairs[by_key[middle]];
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    if (counters->pair_count == counters->max_pairs)
        return &counters->pairs[0];

    memmove(&by_key[low + 1], &by_key[low], (counters->pair_count - low) * sizeof *by_key);
    by_key[low] = (uint32_t)++counters->pair_count;
    counters->pairs[by_key[low]].key = *key;
    return &counters->pairs[by_key[low]];
}

/* NULL for an end with nothing to its name, such as one that only receives datagrams. */
static struct pair *pair_of(struct counters *counters, const struct roce_connection *connection,
                            unsigned side)
{
    static const struct roce_counters nothing;
    if (memcmp(&connection->ends[side].counters, &nothing,
               offsetof(struct roce_counters, unknown)) == 0)
        return NULL;
    struct pair_key key = {connection->ends[side].address, connection->ends[!side].address};
    return find_pair(counters, &key);
}

/* A mean in whole nanoseconds, times weeks of samples, would swamp one scrape's growth. */
static uint64_t latency_sum(const struct roce_engine *engine,
                            const struct roce_connection *connection, unsigned side, unsigned kind)
{
    const struct roce_latency *latency = &connection->ends[side].latency[kind];
    struct roce_histogram histogram;
    if (engine && latency->samples > 1 &&
        roce_engine_histogram(engine, connection->flows[side], kind, &histogram))
        return histogram.sum_ns;
    return latency->samples * (uint64_t)latency->mean_ns;
}

/* `engine` is NULL for a connection that is being evicted. */
static void add_connection(struct counters *counters, const struct roce_engine *engine,
                           const struct roce_connection *connection)
{
    for (unsigned side = 0; side < 2; side++) {
        struct pair *pair = pair_of(counters, connection, side);
        if (!pair)
            continue;
        struct traffic_counts *sum = engine ? &pair->now : &pair->evicted;
        roce_counters_add(&sum->counters, &connection->ends[side].counters);
        for (unsigned kind = 0; kind < ROCE_LATENCY_KINDS; kind++) {
            sum->latency_samples[kind] += connection->ends[side].latency[kind].samples;
            sum->latency_ns[kind] += latency_sum(engine, connection, side, kind);
        }
    }
}

void roce_counters_keep_evicted(struct counters *counters, const struct roce_connection *connection)
{
    add_connection(counters, NULL, connection);
}

static void sum_pairs(struct counters *counters, const struct roce_engine *engine,
                      const struct roce_snapshot *snapshot)
{
    for (size_t i = 0; i <= counters->pair_count; i++)
        counters->pairs[i].now = counters->pairs[i].evicted;
    for (size_t i = 0; i < snapshot->connection_count; i++) {
        struct roce_connection connection;
        roce_snapshot_connection(snapshot, i, &connection);
        add_connection(counters, engine, &connection);
    }
    counters->shown_pairs = counters->pair_count + 1;
}

static struct pause_series *find_pause(struct counters *counters, const struct roce_pause_row *row)
{
    struct pause_series *end = counters->pauses + counters->pause_count;
    for (struct pause_series *series = counters->pauses; series < end; series++)
        if (series->priority == row->priority &&
            (series->is_other || (series->source == row->source && series->link == row->link)))
            return series;
    *end = (struct pause_series){.source = row->source,
                                 .link = row->link,
                                 .priority = row->priority,
                                 .is_other = counters->pause_count++ >= MAX_PAUSE_ROWS};
    return end;
}

static void update_pauses(struct counters *counters, const struct roce_snapshot *snapshot)
{
    for (size_t i = 0; i < snapshot->pause_count; i++) {
        const struct roce_pause_row *row = &snapshot->pauses[i];
        struct pause_series *series = find_pause(counters, row);
        series->now.xoff += row->xoff;
        series->now.xon += row->xon;
        series->now.quanta += row->quanta;
        series->now.ignored_packets += row->ignored_packets;
        series->now.paused_ns += (uint64_t)ROCE_MAX(row->paused_ns, 0);
        series->has_time |= row->paused_ns != ROCE_UNKNOWN;
    }
    for (size_t i = 0; i < counters->pause_count; i++) {
        struct pause_series *series = &counters->pauses[i];
        keep_highest(&series->highest, &series->now, sizeof series->now);
        series->now = (struct pause_counts){0};
    }
}

static void update_overall(struct counters *counters, const struct roce_snapshot *snapshot)
{
    struct overall_counts now = {
        .counters = snapshot->totals.counters,
        .connections = snapshot->totals.connections,
        .evicted = snapshot->totals.evicted,
        .truncated_packets = snapshot->capture.truncated_packets,
        .duplicate_packets = snapshot->capture.duplicate_packets,
        .malformed_packets = snapshot->capture.malformed_packets,
        .mirror_drops = snapshot->capture.mirror_drops,
    };
    keep_highest(&counters->overall, &now, sizeof now);
    counters->active_connections = snapshot->connection_count;
}

/* The live connections and the evicted ones must be of one moment, or some would count twice. */
bool roce_counters_update(struct counters *counters, struct roce_session *session)
{
    const struct roce_engine *engine = roce_session_lock(session);
    struct roce_snapshot *snapshot = roce_snapshot_take(engine, ROCE_SNAPSHOT_BORROW);
    if (snapshot)
        sum_pairs(counters, engine, snapshot);
    roce_session_unlock(session);
    if (!snapshot)
        return false;

    for (struct pair *pair = counters->pairs; pair < counters->pairs + counters->shown_pairs;
         pair++)
        keep_highest(&pair->highest, &pair->now, sizeof pair->now);
    update_pauses(counters, snapshot);
    update_overall(counters, snapshot);
    roce_snapshot_free(snapshot);
    return true;
}
