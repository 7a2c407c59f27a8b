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
    free(counters->ends.items);
    free(counters->queues.items);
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

/* An end that only receives datagrams has nothing to its name. */
static bool has_counts(const struct roce_end *end)
{
    static const struct roce_counters nothing;
    return memcmp(&end->counters, &nothing, offsetof(struct roce_counters, unknown)) != 0;
}

static struct pair *pair_of(struct counters *counters, const struct roce_connection *connection,
                            unsigned side)
{
    struct pair_key key = {connection->ends[side].address, connection->ends[!side].address};
    return find_pair(counters, &key);
}

/* Under the session's lock; or with `sight`, for a connection that is being evicted. */
static struct traffic_counts counts_of(const struct roce_session *session,
                                       const struct roce_last_sight *sight,
                                       const struct roce_connection *connection, unsigned side)
{
    struct traffic_counts counts = {.counters = connection->ends[side].counters};
    roce_flow flow = connection->flows[side];
    struct roce_histogram histogram;

    for (unsigned kind = 0; kind < ROCE_LATENCY_KINDS; kind++) {
        if (!connection->ends[side].latency[kind].samples)
            continue;
        if (sight)
            roce_counts_add_histogram(&counts.round_trips[kind], &sight->round_trips[side][kind]);
        else if (roce_engine_histogram(roce_session_engine_of(session, flow), flow, kind,
                                       &histogram))
            roce_counts_add_histogram(&counts.round_trips[kind], &histogram);
    }
    return counts;
}

static void add_words(void *sum, const void *more, size_t size)
{
    for (size_t i = 0; i < size / sizeof(uint64_t); i++)
        ((uint64_t *)sum)[i] += ((const uint64_t *)more)[i];
}

static void add_counts(struct traffic_counts *sum, struct traffic_counts more)
{
    roce_counters_add(&sum->counters, &more.counters);
    add_words(sum->round_trips, more.round_trips, sizeof more.round_trips);
}

static struct target *find_target(struct counters *counters,
                                  const struct roce_connection *connection,
                                  const struct roce_storage_queue *queue)
{
    const struct roce_address *address = &connection->ends[!queue->host_end].address;

    for (size_t i = 1; i <= counters->target_count; i++) {
        if (counters->targets[i].protocol == queue->protocol &&
            roce_address_equal(&counters->targets[i].address, address))
            return &counters->targets[i];
    }
    if (counters->target_count == MAX_TARGETS)
        return &counters->targets[0];

    struct target *target = &counters->targets[++counters->target_count];
    target->address = *address;
    target->protocol = queue->protocol;
    return target;
}

static void add_queue(struct storage_counts *sum, const struct roce_storage_queue *queue)
{
    for (unsigned kind = 0; kind < ROCE_COMMAND_KINDS; kind++) {
        struct roce_histogram histogram = {0};

        roce_storage_add_latencies(&histogram, queue, kind);
        roce_counts_add_histogram(&sum->latency[kind], &histogram);
        add_words(sum->spent_ns[kind], queue->work[kind].spent_ns, sizeof sum->spent_ns[kind]);
    }
}

void roce_counters_keep_evicted(struct counters *counters, const struct roce_event *event)
{
    const struct roce_storage_queue *queue = event->last_sight->queue;

    for (unsigned side = 0; side < 2; side++) {
        if (has_counts(&event->evicted->ends[side]))
            add_counts(&pair_of(counters, event->evicted, side)->evicted,
                       counts_of(NULL, event->last_sight, event->evicted, side));
    }
    if (queue)
        add_queue(&find_target(counters, event->evicted, queue)->evicted, queue);
    counters->gone_connections++;
}

static void sum_targets(struct counters *counters, const struct roce_snapshot *snapshot)
{
    for (size_t i = 0; i <= counters->target_count; i++)
        counters->targets[i].now = counters->targets[i].evicted;
    for (size_t i = 0; i < snapshot->queue_count; i++) {
        const struct roce_storage_queue *queue = &snapshot->queues[i];
        struct roce_connection connection;

        roce_snapshot_connection(snapshot, queue->index, &connection);
        add_queue(&find_target(counters, &connection, queue)->now, queue);
    }
    counters->shown_targets = counters->target_count + 1;
}

/* Under the session's lock. */
static void sum_pairs(struct counters *counters, const struct roce_session *session,
                      const struct roce_snapshot *snapshot)
{
    for (size_t i = 0; i <= counters->pair_count; i++)
        counters->pairs[i].now = counters->pairs[i].evicted;
    for (size_t i = 0; i < snapshot->connection_count; i++) {
        struct roce_connection connection;
        roce_snapshot_connection(snapshot, i, &connection);
        for (unsigned side = 0; side < 2; side++) {
            if (has_counts(&connection.ends[side]))
                add_counts(&pair_of(counters, &connection, side)->now,
                           counts_of(session, NULL, &connection, side));
        }
    }
    counters->shown_pairs = counters->pair_count + 1;
}

static struct pause_series *find_pause(struct counters *counters, const struct roce_pause_row *row)
{
    struct pause_series *end = counters->pauses + counters->pause_count;
    for (struct pause_series *series = counters->pauses; series < end; series++)
        if (series->priority == row->priority &&
            (series->is_other || (series->source == row->source && series->link == row->link &&
                                  series->point == row->point)))
            return series;
    *end = (struct pause_series){.source = row->source,
                                 .point = row->point,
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

static void update_highest(struct counters *counters, const struct roce_snapshot *snapshot,
                           const struct roce_totals *totals)
{
    struct overall_counts now = {
        .counters = totals->counters,
        .connections = totals->connections,
        .evicted = totals->evicted,
        .truncated_packets = snapshot->capture.truncated_packets,
        .duplicate_packets = snapshot->capture.duplicate_packets,
        .malformed_packets = snapshot->capture.malformed_packets,
        .mirror_drops = snapshot->capture.mirror_drops,
    };
    keep_highest(&counters->overall, &now, sizeof now);
    keep_highest(&counters->sflow, &snapshot->capture.sflow, sizeof counters->sflow);
    counters->sample_rate = snapshot->capture.sample_rate;
    counters->active_connections = snapshot->connection_count;
    for (size_t i = 0; i < counters->shown_pairs; i++)
        keep_highest(&counters->pairs[i].highest, &counters->pairs[i].now,
                     sizeof(struct traffic_counts));
    for (size_t i = 0; i < counters->shown_targets; i++)
        keep_highest(&counters->targets[i].highest, &counters->targets[i].now,
                     sizeof(struct storage_counts));
    update_pauses(counters, snapshot);
}

/* The live connections and the evicted ones must be of one moment, or some would count twice. */
bool roce_counters_update(struct counters *counters, struct roce_session *session)
{
    const struct roce_engine *engine = roce_session_lock(session);
    struct roce_snapshot *snapshot = roce_snapshot_take(engine, ROCE_SNAPSHOT_BORROW);
    if (snapshot) {
        sum_pairs(counters, session, snapshot);
        sum_targets(counters, snapshot);
    }
    roce_session_unlock(session);
    if (!snapshot)
        return false;

    update_highest(counters, snapshot, &snapshot->totals);
    roce_snapshot_free(snapshot);
    return true;
}

/* Names what one end sends, whichever point it is taken from. Has no padding. */
struct end_key {
    struct pair_key hosts;
    int32_t source_number; /* only where several senders may share a destination */
    int32_t destination_number;
};

struct tracked_end {
    struct end_key key;
    int64_t first_ns;
    int64_t last_ns;
    bool leads;
    struct pair *pair;
    struct traffic_counts counts;
};

static struct end_key key_of(const struct roce_connection *connection, unsigned side)
{
    const struct roce_end *from = &connection->ends[side];
    const struct roce_end *to = &connection->ends[!side];
    const struct pair_key hosts = {from->address, to->address};

    if (connection->transport == ROCE_TRANSPORT_IWARP)
        return (struct end_key){hosts, from->source_port, to->source_port};
    return (struct end_key){hosts, roce_is_datagram(connection->transport) ? from->qpn : 0,
                            to->qpn};
}

static int by_key_and_time(const void *left, const void *right)
{
    const struct tracked_end *a = left;
    const struct tracked_end *b = right;
    const int order = memcmp(&a->key, &b->key, sizeof a->key);

    /* QP numbers come again, so only ends whose lives overlap are the same. */
    return order ? order : (a->first_ns > b->last_ns) - (a->last_ns < b->first_ns);
}

static int by_key_and_start(const void *left, const void *right)
{
    const struct tracked_end *a = left;
    const struct tracked_end *b = right;
    const int order = memcmp(&a->key, &b->key, sizeof a->key);

    return order ? order : ROCE_ORDER(a->first_ns, b->first_ns);
}

static void *find_end(const struct roce_array *ends, const void *end, size_t size)
{
    return ends->count ? bsearch(end, ends->items, ends->count, size, by_key_and_time) : NULL;
}

static struct roce_array list_ends(struct counters *counters, const struct roce_session *session,
                                   const struct roce_snapshot *snapshot)
{
    struct roce_array ends = {0};

    for (size_t i = 0; i < 2 * snapshot->connection_count; i++) {
        const unsigned side = i % 2;
        struct roce_connection it;

        roce_snapshot_connection(snapshot, i / 2, &it);
        if (!has_counts(&it.ends[side]))
            continue;
        const struct tracked_end end = {key_of(&it, side),
                                        it.first_ns,
                                        it.last_ns,
                                        side == 0,
                                        pair_of(counters, &it, side),
                                        counts_of(session, NULL, &it, side)};
        roce_array_add(&ends, &end, sizeof end);
    }
    roce_array_sort(&ends, sizeof(struct tracked_end), by_key_and_start);
    return ends;
}

/* Each point forgets a connection by itself, so it is gone only when it has left the fabric. */
static bool retire_the_gone(struct counters *counters, const struct roce_session *session,
                            const struct roce_snapshot *snapshot)
{
    const struct tracked_end *before = counters->ends.items;
    struct roce_array now = list_ends(counters, session, snapshot);

    for (size_t i = 0; i < counters->ends.count && !now.out_of_memory; i++) {
        struct tracked_end *same = find_end(&now, &before[i], sizeof *before);

        /* Its point may have let its histograms go since the view was taken. */
        if (same) {
            keep_highest(same->counts.round_trips, before[i].counts.round_trips,
                         sizeof same->counts.round_trips);
            continue;
        }
        add_counts(&before[i].pair->evicted, before[i].counts);
        counters->gone_connections += before[i].leads;
    }
    free(counters->ends.items);
    counters->ends = now;
    return !now.out_of_memory;
}

/* The host's end of a queue. */
struct tracked_queue {
    struct tracked_end end;
    struct target *target;
    struct storage_counts counts;
};

static bool retire_queues(struct counters *counters, const struct roce_snapshot *snapshot)
{
    const struct tracked_queue *before = counters->queues.items;
    struct roce_array now = {0};

    for (size_t i = 0; i < snapshot->queue_count; i++) {
        const struct roce_storage_queue *queue = &snapshot->queues[i];
        struct roce_connection it;

        roce_snapshot_connection(snapshot, queue->index, &it);
        struct tracked_queue tracked = {
            {key_of(&it, queue->host_end), it.first_ns, .last_ns = it.last_ns},
            .target = find_target(counters, &it, queue)};
        add_queue(&tracked.counts, queue);
        roce_array_add(&now, &tracked, sizeof tracked);
    }
    roce_array_sort(&now, sizeof *before, by_key_and_start);
    for (size_t i = 0; i < counters->queues.count && !now.out_of_memory; i++) {
        if (!find_end(&now, &before[i], sizeof *before))
            add_words(&before[i].target->evicted, &before[i].counts, sizeof before->counts);
    }
    free(counters->queues.items);
    counters->queues = now;
    return !now.out_of_memory;
}

bool roce_counters_merge(struct counters *counters, struct roce_session *session,
                         const struct roce_view *view)
{
    const struct roce_snapshot *snapshot = view->fabric->snapshot;
    struct roce_totals totals = {.counters = view->unconnected};

    roce_session_lock(session);
    bool retired = retire_the_gone(counters, session, snapshot);
    sum_pairs(counters, session, snapshot);
    roce_session_unlock(session);
    if (!retired || !retire_queues(counters, snapshot))
        return false;
    sum_targets(counters, snapshot);
    for (size_t i = 0; i < counters->shown_pairs; i++)
        roce_counters_add(&totals.counters, &counters->pairs[i].now.counters);
    totals.evicted = counters->gone_connections;
    totals.connections = totals.evicted + snapshot->totals.connections - snapshot->totals.evicted;
    update_highest(counters, snapshot, &totals);
    return true;
}
