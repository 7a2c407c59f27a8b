#include "report/ranking.h"

#include <stdlib.h>

#include "base/macros.h"

static uint64_t id_score(const struct roce_connection *connection)
{
    return UINT32_MAX - connection->number;
}

static uint64_t bytes_score(const struct roce_connection *connection)
{
    return connection->ends[0].counters.wire_bytes + connection->ends[1].counters.wire_bytes;
}

static uint64_t goodput_score(const struct roce_connection *connection)
{
    return (uint64_t)ROCE_MAX(connection->ends[0].goodput, 0) +
           (uint64_t)ROCE_MAX(connection->ends[1].goodput, 0);
}

static uint64_t messages_score(const struct roce_connection *connection)
{
    return roce_counters_work(&connection->ends[0].counters).messages +
           roce_counters_work(&connection->ends[1].counters).messages;
}

int64_t roce_connection_p99(const struct roce_connection *connection)
{
    int64_t worst = ROCE_UNKNOWN;
    for (size_t end = 0; end < 2; end++)
        for (size_t kind = 0; kind < ROCE_LATENCY_KINDS; kind++)
            worst = ROCE_MAX(worst, connection->ends[end].latency[kind].p99_ns);
    return worst;
}

static uint64_t latency_score(const struct roce_connection *connection)
{
    return (uint64_t)(roce_connection_p99(connection) - ROCE_UNKNOWN);
}

static uint64_t duration_score(const struct roce_connection *connection)
{
    return (uint64_t)ROCE_MAX(connection->last_ns - connection->first_ns, 0);
}

/* The worst finding decides; then the time lost; then the number of mishaps. */
static uint64_t trouble_score(const struct roce_connection *connection)
{
    enum {
        EVENT_BITS = 24,
        TIME_BITS = 38,
    };
    if (connection->severity < ROCE_SEVERITY_WARNING)
        return 0;

    uint64_t events = 0;
    uint64_t lost_us = 0;
    for (size_t i = 0; i < 2; i++) {
        const struct roce_end *end = &connection->ends[i];
        events += end->counters.retransmitted_packets + end->counters.nak_sequence +
                  end->counters.nak_rnr + end->counters.cnp + end->counters.icrc_bad;
        for (size_t activity = ROCE_TIME_RECOVERING; activity <= ROCE_TIME_PAUSED; activity++)
            lost_us += (uint64_t)ROCE_MAX(end->time_ns[activity], 0) / 1000;
    }
    return (uint64_t)connection->severity << (TIME_BITS + EVENT_BITS) |
           ROCE_MIN(lost_us, (UINT64_C(1) << TIME_BITS) - 1) << EVENT_BITS |
           ROCE_MIN(events, (UINT64_C(1) << EVENT_BITS) - 1);
}

const struct roce_order roce_order_id = {.name = "id", .score = id_score};
const struct roce_order roce_order_bytes = {.name = "bytes", .score = bytes_score};
const struct roce_order roce_order_trouble = {.name = "trouble", .score = trouble_score};

static const struct roce_order *const orders[] = {
    &roce_order_bytes,
    &(const struct roce_order){.name = "goodput", .score = goodput_score},
    &(const struct roce_order){.name = "messages", .score = messages_score},
    &(const struct roce_order){.name = "latency", .score = latency_score},
    &(const struct roce_order){.name = "duration", .score = duration_score},
    &roce_order_trouble,
    &roce_order_id,
};

bool roce_order_at(size_t index, struct roce_order *order)
{
    if (index < ROCE_COUNT(orders)) {
        *order = *orders[index];
        return true;
    }
    index -= ROCE_COUNT(orders);
    if (index >= roce_metric_count)
        return false;
    *order = (struct roce_order){.name = roce_metrics[index].key, .metric = &roce_metrics[index]};
    return true;
}

uint64_t roce_order_score(const struct roce_order *order, const struct roce_connection *connection)
{
    if (!order->metric)
        return order->score(connection);
    return roce_metric_value(order->metric, &connection->ends[0].counters) +
           roce_metric_value(order->metric, &connection->ends[1].counters);
}

bool roce_ranking_init(struct roce_ranking *ranking, size_t limit)
{
    *ranking = (struct roce_ranking){.limit = limit};
    ranking->ranks = calloc(ROCE_MAX(limit, 1), sizeof *ranking->ranks);
    return ranking->ranks != NULL;
}

void roce_ranking_free(struct roce_ranking *ranking)
{
    free(ranking->ranks);
    ranking->ranks = NULL;
}

static bool is_worse(struct roce_rank a, struct roce_rank b)
{
    return a.score != b.score ? a.score < b.score : a.index > b.index;
}

/* Until they are sorted, the ranks are a heap with the worst at its root. */
static void push(struct roce_ranking *ranking, struct roce_rank rank)
{
    size_t at = ranking->count++;
    for (; at > 0 && is_worse(rank, ranking->ranks[(at - 1) / 2]); at = (at - 1) / 2)
        ranking->ranks[at] = ranking->ranks[(at - 1) / 2];
    ranking->ranks[at] = rank;
}

static void replace_root(struct roce_rank *heap, size_t count, struct roce_rank rank)
{
    size_t at = 0;
    for (size_t child = 1; child < count; child = 2 * at + 1) {
        if (child + 1 < count && is_worse(heap[child + 1], heap[child]))
            child++;
        if (!is_worse(heap[child], rank))
            break;
        heap[at] = heap[child];
        at = child;
    }
    heap[at] = rank;
}

void roce_ranking_offer(struct roce_ranking *ranking, uint64_t score, size_t index)
{
    struct roce_rank rank = {score, index};
    ranking->offered++;
    if (ranking->count < ranking->limit)
        push(ranking, rank);
    else if (ranking->count > 0 && is_worse(ranking->ranks[0], rank))
        replace_root(ranking->ranks, ranking->count, rank);
}

void roce_ranking_sort(struct roce_ranking *ranking)
{
    for (size_t count = ranking->count; count-- > 1;) {
        struct roce_rank last = ranking->ranks[count];
        ranking->ranks[count] = ranking->ranks[0];
        replace_root(ranking->ranks, count, last);
    }
}
