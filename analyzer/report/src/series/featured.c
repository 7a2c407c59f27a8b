/* Which connections the page lists, and which of those get a graph. */
#include "internal.h"
#include "places.h"
#include "series/series.h"

static uint64_t mishaps_of(const struct roce_counters *sum)
{
    return sum->retransmitted_packets + sum->nak_sequence + sum->nak_rnr + sum->nak_fatal;
}

uint64_t roce_mishap_score(const struct roce_connection *connection)
{
    struct roce_counters sum = roce_connection_counters(connection);
    return roce_place_score(connection->severity, mishaps_of(&sum));
}

/* The connections that findings link to: each finding's first, then each one's second. */
static size_t list_named(const struct roce_scope *scope, size_t *indexes)
{
    const struct roce_snapshot *snapshot = scope->snapshot;
    struct roce_connection found;
    size_t count = 0;

    for (size_t turn = 0; turn < ROCE_FINDING_OCCURRENCES; turn++) {
        for (size_t i = 0; i < snapshot->finding_count && count < NAMED_ROWS; i++) {
            const struct roce_finding *finding = &snapshot->findings[i];
            const struct roce_occurrence *occurrence = &finding->occurrences[turn];
            count += turn < finding->occurrence_count && occurrence->connection &&
                     roce_scope_has_occurrence(scope, occurrence) &&
                     roce_find_connection(scope, occurrence->connection, &indexes[count], &found);
        }
    }
    return count;
}

static void feature(struct roce_series *series, size_t index)
{
    for (size_t i = 0; i < series->featured_count; i++)
        if (series->featured[i].index == index)
            return;
    series->featured[series->featured_count++] = (struct featured){.index = index};
}

/* First those that the tracer covers; then, while it has room, any whose last packets it may have.
 */
static void gather_traces(struct roce_series *series, const struct roce_scope *scope)
{
    for (int any = 0; any < 2; any++) {
        for (size_t i = 0; i < series->featured_count; i++) {
            struct featured *featured = &series->featured[i];
            struct roce_connection connection;
            roce_scope_connection(scope, featured->index, &connection);
            if (!featured->trace && (any || roce_tracer_covers(series->tracer, &connection)))
                featured->trace = roce_tracer_adopt(series->tracer, &connection);
        }
    }
    roce_tracer_drain(series->tracer);
}

enum coverage {
    COVERS_STORY, /* all its resends and NAKs; or, where it had none, most of its packets */
    COVERS_PART,
    COVERS_NOTHING,
};

static enum coverage coverage_of(const struct trace *trace,
                                 const struct roce_connection *connection)
{
    struct roce_counters sum = roce_connection_counters(connection);
    uint64_t trouble = mishaps_of(&sum);
    uint64_t traced = 0;
    uint64_t traced_trouble = 0;

    for (enum point_kind kind = 0; kind < POINT_KINDS; kind++) {
        traced += trace->offered[kind];
        traced_trouble += kind >= POINT_RESENT ? trace->offered[kind] : 0;
    }
    if (traced == 0)
        return COVERS_NOTHING;
    return (trouble ? traced_trouble >= trouble : traced > sum.packets / 2) ? COVERS_STORY
                                                                            : COVERS_PART;
}

/* Leaves their traces to the most wanted connections, preferring graphs that tell the story. */
static void give_graphs(struct roce_series *series, const struct roce_scope *scope)
{
    bool given[FEATURED_LIMIT] = {false};
    size_t graphs = 0;

    for (enum coverage coverage = 0; coverage < COVERS_NOTHING; coverage++) {
        for (size_t i = 0; i < series->featured_count && graphs < GRAPHS; i++) {
            const struct featured *featured = &series->featured[i];
            struct roce_connection connection;
            roce_scope_connection(scope, featured->index, &connection);
            if (featured->trace && coverage_of(featured->trace, &connection) == coverage) {
                given[i] = true;
                graphs++;
            }
        }
    }
    for (size_t i = 0; i < series->featured_count; i++)
        if (!given[i])
            series->featured[i].trace = NULL;
}

bool roce_feature_connections(struct roce_series *series, const struct roce_scope *scope)
{
    static const struct roce_order by_mishaps = {.score = roce_mishap_score};
    struct roce_ranking_request requests[] = {
        {.order = &by_mishaps, .skip_zero = true},
        {.order = &roce_order_trouble, .skip_zero = true},
        {.order = &roce_order_bytes},
    };
    size_t named[NAMED_ROWS];
    size_t named_count = list_named(scope, named);
    if (!roce_rank_scope(scope, RANKED_ROWS, requests, ROCE_COUNT(requests)))
        return false;

    /* In turns, so that each list is served wherever the page runs out of room. */
    for (size_t turn = 0; turn < RANKED_ROWS; turn++) {
        if (turn < named_count)
            feature(series, named[turn]);
        for (size_t i = 0; i < ROCE_COUNT(requests); i++)
            if (turn < requests[i].ranking.count)
                feature(series, requests[i].ranking.ranks[turn].index);
    }
    for (size_t i = 0; i < ROCE_COUNT(requests); i++)
        roce_ranking_free(&requests[i].ranking);
    gather_traces(series, scope);
    give_graphs(series, scope);
    return true;
}
