/* What holds of the engine's results, whatever it was fed. */
#include "report/wording.h"
#include "twins.h"

/* No input is long enough to count this far, so such a count has wrapped below zero. */
#define WRAPPED (UINT64_C(1) << 56)

static void check_counters(const struct roce_counters *counters)
{
    for (size_t i = 0; i < roce_metric_count; i++)
        REQUIRE(roce_metric_value(&roce_metrics[i], counters) < WRAPPED);
    for (size_t verb = 0; verb < ROCE_VERB_COUNT; verb++)
        REQUIRE(counters->completed[verb].messages < WRAPPED &&
                counters->completed[verb].bytes < WRAPPED);
    REQUIRE(counters->retransmitted_packets <= counters->packets);
    REQUIRE(counters->out_of_order_packets <= counters->packets);
    REQUIRE(counters->ecn_ce <= counters->packets && counters->icrc_bad <= counters->packets);
}

static void check_times(const struct roce_end *end, int64_t duration_ns)
{
    int64_t left = duration_ns;

    if (end->time_ns[ROCE_TIME_IDLE] == ROCE_UNKNOWN)
        return;
    for (size_t activity = 0; activity < ROCE_ACTIVITY_COUNT; activity++) {
        if (activity == ROCE_TIME_PAUSED && end->time_ns[activity] == ROCE_UNKNOWN)
            continue; /* for want of a link speed */
        REQUIRE(end->time_ns[activity] >= 0 && end->time_ns[activity] <= left);
        left -= end->time_ns[activity];
    }
    REQUIRE(left == 0);
}

void check_connection(const struct roce_connection *connection)
{
    REQUIRE(connection->number > 0 && connection->flows[0]);
    REQUIRE(connection->first_ns >= 0 && connection->first_ns <= connection->last_ns);
    for (size_t i = 0; i < ROCE_COUNT(connection->ends); i++) {
        const struct roce_end *end = &connection->ends[i];

        check_counters(&end->counters);
        check_times(end, connection->last_ns - connection->first_ns);
        REQUIRE(end->goodput >= ROCE_UNKNOWN && end->cnp_delay_ns >= ROCE_UNKNOWN);
        REQUIRE(end->rate_before_cnp >= ROCE_UNKNOWN && end->rate_after_cnp >= ROCE_UNKNOWN);
    }
}

static void check_cost(const struct roce_cost *cost)
{
    REQUIRE(cost->packets < WRAPPED && cost->resent_packets < WRAPPED);
    REQUIRE(cost->resent_bytes < WRAPPED && cost->time_ns >= ROCE_UNKNOWN);
}

void check_occurrence(const struct roce_occurrence *occurrence, uint64_t frames)
{
    REQUIRE(occurrence->kind < ROCE_FINDING_KIND_COUNT);
    REQUIRE(occurrence->count < WRAPPED);

    struct roce_sentence detail = roce_occurrence_detail(occurrence);
    REQUIRE(*detail.text && strlen(detail.text) < sizeof detail.text - 1);
    check_cost(&occurrence->cost);
    for (size_t i = 0; i < ROCE_OCCURRENCE_FRAMES; i++)
        REQUIRE(occurrence->frames[i] <= frames);
}

static void check_finding(const struct roce_snapshot *snapshot, const struct roce_finding *finding)
{
    struct roce_connection connection;
    size_t index;

    REQUIRE(finding->count > 0 && finding->count < WRAPPED &&
            roce_finding_summary(finding).text[0]);
    REQUIRE(finding->first_ns <= finding->last_ns);
    REQUIRE(finding->occurrence_count <= finding->occurrence_total);
    check_cost(&finding->cost);
    for (size_t i = 0; i < finding->occurrence_count; i++)
        check_occurrence(&finding->occurrences[i], snapshot->capture.packets);
    for (size_t i = 1; i < finding->frame_count; i++)
        REQUIRE(finding->frames[i - 1] < finding->frames[i]);
    for (size_t i = 0; i < finding->connection_count; i++) {
        REQUIRE(i == 0 || finding->connections[i - 1] < finding->connections[i]);
        REQUIRE(roce_find_connection(&(struct roce_scope){.snapshot = snapshot},
                                     finding->connections[i], &index, &connection));
    }
}

static void check_connections(const struct roce_snapshot *snapshot)
{
    struct roce_counters sum = {0};
    uint32_t number = 0;

    for (size_t i = 0; i < snapshot->connection_count; i++) {
        struct roce_connection connection;

        roce_snapshot_connection(snapshot, i, &connection);
        check_connection(&connection);
        REQUIRE(connection.number > number);
        number = connection.number;
        roce_counters_add(&sum, &connection.ends[0].counters);
        roce_counters_add(&sum, &connection.ends[1].counters);
    }
    for (size_t i = 0; i < roce_metric_count; i++)
        REQUIRE(roce_metric_value(&roce_metrics[i], &sum) <=
                roce_metric_value(&roce_metrics[i], &snapshot->totals.counters));
}

void check_snapshot(const struct roce_engine *engine, enum roce_snapshot_mode mode, uint64_t frames)
{
    struct roce_snapshot *snapshot = roce_snapshot_take(engine, mode);

    REQUIRE(snapshot);
    REQUIRE(snapshot->capture.packets == frames && snapshot->capture.rdma_packets <= frames);
    REQUIRE(snapshot->totals.counters.estimated
                ? snapshot->totals.counters.samples <=
                      snapshot->capture.rdma_packets + snapshot->capture.sflow.rdma_samples
                : snapshot->totals.counters.packets <= snapshot->capture.rdma_packets);
    REQUIRE(snapshot->totals.unpaired <= snapshot->totals.connections);
    check_counters(&snapshot->totals.counters);
    check_connections(snapshot);
    for (size_t i = 0; i < snapshot->finding_count; i++)
        check_finding(snapshot, &snapshot->findings[i]);
    for (size_t i = 0; i < snapshot->pause_count; i++) {
        const struct roce_pause_row *row = &snapshot->pauses[i];

        REQUIRE(row->longest_ns >= ROCE_UNKNOWN && row->longest_ns <= row->paused_ns);
    }
    roce_snapshot_free(snapshot);
}
