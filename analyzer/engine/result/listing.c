#include "listing.h"

#include "base/prefetch.h"

#define LIST_LEAD ((size_t)2)

static int by_number(const void *left, const void *right)
{
    return ROCE_ORDER(((const struct listed *)left)->number,
                      ((const struct listed *)right)->number);
}

/* Once memory has run out, the tickets may have missed a pairing. */
static bool is_leader(const struct flows *flows, uint32_t slot)
{
    return flows_half_at(flows, slot) && flows_half_at(flows, slot)->leads;
}

/* While no connection has been evicted, each number is its own place in the list. */
bool list_connections(struct roce_snapshot *snapshot, const struct point *point)
{
    const struct numbering *numbering = &point->numbering;
    size_t room = point_connections(point);
    size_t last = numbering->last - numbering->withdrawn.count;
    bool dense = !snapshot->totals.evicted && !numbering->out_of_memory && last <= room;
    struct listed *listed = allocate(room, sizeof *listed);
    size_t count = 0;

    snapshot->connections->listed = listed;
    for (unsigned shard = 0; listed && shard < ROCE_SHARDS; shard++) {
        const struct ticket *tickets = numbering->tickets[shard].items;

        for (uint32_t slot = 0; slot < numbering->tickets[shard].count; slot++) {
            if (!tickets[slot].value || !tickets[slot].leads ||
                (numbering->out_of_memory && !is_leader(point->shards[shard], slot)))
                continue;
            uint32_t number = numbering_of_ticket(numbering, tickets[slot].value);
            listed[dense ? number - 1 : count] = (struct listed){
                .leader = slab_at(&point->shards[shard]->halves, slot), .number = number};
            count++;
        }
    }
    if (listed && !dense)
        qsort(listed, count, sizeof *listed, by_number);
    snapshot->connection_count = count;
    return listed != NULL;
}

static void prefetch_owned(const struct point *point, const struct half *half)
{
    if (half->work)
        roce_prefetch_range(half->work, 6 * (size_t)ROCE_CACHE_LINE);
    if (half->cold)
        roce_prefetch_range(half->cold, sizeof *half->cold);
    roce_prefetch(half->pair->addresses);
    roce_prefetch(&half_path(half)->source_mac);
    flows_prefetch_trail(point->shards[flow_shard(half_flow(half))], half);
}

/* Follows one more pointer as a connection comes nearer: to halves, state and latencies. */
void prefetch_listed(const struct roce_snapshot *snapshot, size_t index)
{
    const struct listed *listed = snapshot->connections->listed + index;

    if (index + 4 * LIST_LEAD >= snapshot->connection_count)
        return;
    roce_prefetch_range(listed[4 * LIST_LEAD].leader, sizeof(struct half));
    if (listed[3 * LIST_LEAD].leader->peer)
        roce_prefetch_range(listed[3 * LIST_LEAD].leader->peer, sizeof(struct half));

    const struct half *soon = listed[2 * LIST_LEAD].leader;
    prefetch_owned(snapshot->connections->point, soon);
    if (soon->peer)
        prefetch_owned(snapshot->connections->point, soon->peer);

    const struct work *work = listed[LIST_LEAD].leader->work;
    if (work)
        roce_prefetch(work->latency[ROCE_LATENCY_ACK].few);
}

void roce_snapshot_connection(const struct roce_snapshot *snapshot, size_t index,
                              struct roce_connection *connection)
{
    const struct roce_connection_list *list = snapshot->connections;

    if (snapshot->copies) {
        *connection = snapshot->copies[index];
        return;
    }
    const struct listed *listed = &list->listed[index];
    prefetch_listed(snapshot, index);
    point_view_connection(list->point, listed->leader, connection);
    connection->number = listed->number;
    connection->findings = listed->findings;
    connection->severity = listed->severity;
}

struct roce_trail roce_snapshot_trail(const struct roce_snapshot *snapshot, size_t index,
                                      unsigned end)
{
    const struct roce_connection_list *list = snapshot->connections;

    if (snapshot->copies)
        return snapshot->trails ? snapshot->trails[2 * index + end] : (struct roce_trail){0};
    const struct half *half = end ? list->listed[index].leader->peer : list->listed[index].leader;
    return half ? flows_trail(list->point->shards[flow_shard(half_flow(half))], half)
                : (struct roce_trail){0};
}

static bool copy_trails(struct roce_snapshot *snapshot)
{
    snapshot->trails = allocate(2 * snapshot->connection_count, sizeof *snapshot->trails);
    for (size_t i = 0; snapshot->trails && i < 2 * snapshot->connection_count; i++) {
        struct roce_trail trail = roce_snapshot_trail(snapshot, i / 2, i % 2);
        size_t size = trail.sample_count * sizeof *trail.samples;
        struct roce_sample *samples = size ? malloc(size) : NULL;

        if (size && !samples)
            return false;
        trail.samples = size ? memcpy(samples, trail.samples, size) : NULL;
        snapshot->trails[i] = trail;
    }
    return snapshot->trails != NULL;
}

bool copy_connections(struct roce_snapshot *snapshot, bool with_trails)
{
    if (with_trails && !copy_trails(snapshot))
        return false;
    struct roce_connection *copies = allocate(snapshot->connection_count, sizeof *copies);

    for (size_t i = 0; copies && i < snapshot->connection_count; i++)
        roce_snapshot_connection(snapshot, i, &copies[i]);
    snapshot->copies = copies;
    release_listing(snapshot);
    return copies != NULL;
}

void release_listing(struct roce_snapshot *snapshot)
{
    if (snapshot->connections)
        free(snapshot->connections->listed);
    free(snapshot->connections);
    snapshot->connections = NULL;
}
