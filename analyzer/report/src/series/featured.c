/* Which connections the page lists, and which of those get a graph. */
#include "internal.h"
#include "series/series.h"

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
            count +=
                turn < finding->occurrence_count && occurrence->connection &&
                roce_scope_has_occurrence(scope, occurrence) &&
                roce_find_connection(snapshot, occurrence->connection, &indexes[count], &found);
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

/* First those whose packets were kept; then, if there is room, any whose last ones may be. */
static void give_graphs(struct roce_series *series, const struct roce_snapshot *snapshot)
{
    size_t graphs = 0;
    for (int any = 0; any < 2; any++) {
        for (size_t i = 0; i < series->featured_count && graphs < GRAPHS; i++) {
            struct featured *featured = &series->featured[i];
            struct roce_connection connection;
            roce_snapshot_connection(snapshot, featured->index, &connection);
            if (featured->trace || !(any || roce_tracer_covers(series->tracer, &connection)))
                continue;
            featured->trace = roce_tracer_adopt(series->tracer, &connection);
            graphs++;
        }
    }
}

bool roce_feature_connections(struct roce_series *series, const struct roce_scope *scope)
{
    struct roce_ranking_request requests[] = {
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
    give_graphs(series, scope->snapshot);
    return true;
}
