/*
 * The page's connections. Each has a short row with what the table shows, and those that a reader
 * is led to have all their figures. Beyond the cap on rows, the top of every column stays.
 */
#include <errno.h>
#include <stdlib.h>

#include "base/bytes.h"
#include "html/html.h"
#include "internal.h"
#include "places.h"

#define COLUMN_TOP     500
#define LINKED_IN_FULL 200
#define LINKS          16 /* at most, in any one list of a cause or a finding */

static uint64_t naks(const struct roce_connection *connection)
{
    struct roce_counters sum = roce_connection_counters(connection);
    return sum.nak_sequence + sum.nak_rnr + sum.nak_fatal;
}

/* Within a subnet, the last bytes of an address decide. */
static uint64_t end_order(const struct roce_end *end)
{
    uint32_t number = (uint32_t)(end->qpn < 0 ? end->source_port : end->qpn);
    return (uint64_t)roce_be32(end->address.bytes + 12) << 32 | number;
}

static uint64_t by_from(const struct roce_connection *connection)
{
    return end_order(&connection->ends[0]);
}

static uint64_t by_to(const struct roce_connection *connection)
{
    return end_order(&connection->ends[1]);
}

static uint64_t by_type(const struct roce_connection *connection)
{
    const char *name = roce_transport_name(connection->transport);
    return roce_place_score((unsigned char)name[0] | 0x20,
                            (uint64_t)name[1] << 8 | connection->protocol);
}

/* The table's columns are these, and those that --sort knows. */
static bool column_at(size_t index, struct roce_order *order)
{
    static uint64_t (*const scores[])(const struct roce_connection *) = {roce_mishap_score, naks,
                                                                         by_from, by_to, by_type};
    if (index >= ROCE_COUNT(scores))
        return roce_order_at(index - ROCE_COUNT(scores), order);
    *order = (struct roce_order){.score = scores[index]};
    return true;
}

struct column_top {
    struct roce_order order;
    struct roce_ranking most;
    struct roce_ranking least; /* of those above 0, which for a latency means known */
};

static void keep_ranked(struct html_listing *listing, struct roce_ranking *ranking)
{
    for (size_t i = 0; i < ranking->count; i++)
        html_keep(listing, ranking->ranks[i].index, HTML_ROW);
    roce_ranking_free(ranking);
}

static void rank_columns(const struct roce_scope *scope, struct column_top *columns, size_t count)
{
    for (size_t i = 0; i < scope->snapshot->connection_count; i++) {
        struct roce_connection connection;
        roce_scope_connection(scope, i, &connection);
        if (!roce_selection_matches(scope->selection, &connection))
            continue;
        for (struct column_top *it = columns; it < columns + count; it++) {
            uint64_t score = roce_order_score(&it->order, &connection);
            roce_ranking_offer(&it->most, score, i);
            if (score && !it->order.metric)
                roce_ranking_offer(&it->least, ~score, i);
        }
    }
}

static bool keep_tops(struct html_listing *listing, const struct roce_scope *scope)
{
    size_t count = 0;
    for (struct roce_order order; column_at(count, &order);)
        count++;
    struct column_top *columns = calloc(count + 1, sizeof *columns);
    bool has_memory = columns != NULL;

    for (size_t i = 0; has_memory && i < count; i++)
        has_memory = column_at(i, &columns[i].order) &&
                     roce_ranking_init(&columns[i].most, COLUMN_TOP) &&
                     roce_ranking_init(&columns[i].least, COLUMN_TOP);
    if (has_memory)
        rank_columns(scope, columns, count);
    for (size_t i = 0; columns && i < count; i++) {
        keep_ranked(listing, &columns[i].most);
        keep_ranked(listing, &columns[i].least);
    }
    free(columns);
    return has_memory;
}

static void keep_linked(struct html_listing *listing, const struct roce_scope *scope,
                        uint32_t number)
{
    struct roce_connection connection;
    size_t index;

    if (!roce_find_connection(scope, number, &index, &connection) ||
        listing->details[index] == HTML_IN_FULL)
        return;
    html_keep(listing, index, listing->linked++ < LINKED_IN_FULL ? HTML_IN_FULL : HTML_ROW);
}

/* In turns, so that every cause and finding has its first connections in full. */
static void keep_evidence(struct html_listing *listing, const struct roce_report *report)
{
    const struct roce_scope *scope = &report->scope;
    const struct roce_fabric *fabric = report->fabric;

    for (size_t turn = 0; turn < LINKS; turn++) {
        for (size_t i = 0; fabric && i < ROCE_MIN(fabric->cause_count, HTML_CAUSES); i++)
            if (turn < fabric->causes[i].connection_count)
                keep_linked(listing, scope, fabric->causes[i].connections[turn]);
        for (size_t i = 0; i < scope->snapshot->finding_count; i++) {
            const struct roce_finding *finding = &scope->snapshot->findings[i];
            if (turn < finding->occurrence_count)
                keep_linked(listing, scope, finding->occurrences[turn].connection);
            if (turn < finding->connection_count)
                keep_linked(listing, scope, finding->connections[turn]);
        }
    }
}

bool roce_html_list(struct html_listing *listing, const struct roce_report *report,
                    const struct roce_series *series)
{
    const struct roce_scope *scope = &report->scope;
    size_t count = scope->snapshot->connection_count;

    *listing =
        (struct html_listing){calloc(count + 1, 1), .is_cut = scope->connection_count > HTML_ROWS};
    if (!listing->details)
        return false;
    if (!listing->is_cut)
        memset(listing->details, HTML_ROW, count);
    for (size_t i = 0; i < series->featured_count; i++)
        html_keep(listing, series->featured[i].index, HTML_IN_FULL);
    keep_evidence(listing, report);
    return !listing->is_cut || keep_tops(listing, scope);
}

/* The counters come last, without the zeros at their end. */
static void write_end(struct roce_printer *printer, const struct roce_end *end)
{
    size_t count = roce_metric_count;
    while (count > 0 && roce_metric_value(&roce_metrics[count - 1], &end->counters) == 0)
        count--;

    roce_json_array(printer, NULL);
    roce_json_address(printer, NULL, &end->address);
    roce_json_known(printer, NULL, end->qpn);
    roce_json_known(printer, NULL, end->source_port);
    roce_json_known(printer, NULL, end->priority);
    roce_json_known(printer, NULL, end->goodput);
    for (size_t kind = 0; kind < ROCE_LATENCY_KINDS; kind++)
        roce_json_known(printer, NULL,
                        end->latency[kind].samples ? end->latency[kind].p99_ns : ROCE_UNKNOWN);
    roce_json_uint(printer, NULL, end->counters.unknown);
    for (size_t i = 0; i < count; i++)
        roce_json_uint(printer, NULL, roce_metric_value(&roce_metrics[i], &end->counters));
    roce_json_end_array(printer);
}

/* What neighbours mostly share is written once, as an object before the rows that it is true of. */
static void write_kind(struct roce_printer *printer, const struct roce_connection *connection)
{
    roce_json_object(printer, NULL);
    roce_json_name(printer, "transport", roce_transport_name(connection->transport));
    roce_json_name(printer, "carrier", roce_carrier_name(connection->carrier));
    roce_json_name(printer, "protocol", roce_protocol_name(connection->protocol));
    roce_json_end_object(printer);
}

static bool is_same_kind(const struct roce_connection *a, const struct roce_connection *b)
{
    return a->transport == b->transport && a->carrier == b->carrier && a->protocol == b->protocol;
}

static void write_row(struct roce_printer *printer, const struct roce_connection *connection,
                      int64_t origin_ns)
{
    roce_json_array(printer, NULL);
    roce_json_uint(printer, NULL, connection->number);
    roce_json_uint(printer, NULL, connection->first_frame);
    roce_json_known(printer, NULL, connection->first_ns - origin_ns);
    roce_json_known(printer, NULL, connection->last_ns - connection->first_ns);
    roce_json_uint(printer, NULL, connection->severity);
    for (size_t end = 0; end < ROCE_COUNT(connection->ends); end++)
        write_end(printer, &connection->ends[end]);
    ROCE_FOR_EACH_KIND(kind, connection->findings)
        roce_json_uint(printer, NULL, kind);
    roce_json_end_array(printer);
}

static bool get_listed(const struct roce_scope *scope, const struct html_listing *listing,
                       enum html_detail detail, size_t index, struct roce_connection *connection)
{
    if (listing->details[index] != detail)
        return false;
    roce_scope_connection(scope, index, connection);
    return roce_selection_matches(scope->selection, connection);
}

void roce_html_rows(struct roce_printer *printer, const struct roce_scope *scope,
                    const struct html_listing *listing)
{
    struct roce_connection connection;
    struct roce_connection kind = {0};

    roce_json_uint(printer, "column_top", COLUMN_TOP);
    roce_json_array(printer, "finding_names");
    for (enum roce_finding_kind it = 0; it < ROCE_FINDING_KIND_COUNT; it++)
        roce_json_name(printer, NULL, roce_finding_name(it).text);
    roce_json_end_array(printer);
    roce_json_array(printer, "rows");
    for (size_t i = 0; i < scope->snapshot->connection_count; i++) {
        if (!get_listed(scope, listing, HTML_ROW, i, &connection))
            continue;
        if (!kind.number || !is_same_kind(&kind, &connection)) {
            kind = connection;
            write_kind(printer, &kind);
        }
        write_row(printer, &connection, scope->snapshot->capture.first_ns);
    }
    roce_json_end_array(printer);
}

void roce_html_featured(struct roce_printer *printer, const struct roce_report *report,
                        const struct html_listing *listing)
{
    struct roce_connection connection;

    roce_json_array(printer, "featured");
    for (size_t i = 0; i < report->scope.snapshot->connection_count; i++)
        if (get_listed(&report->scope, listing, HTML_IN_FULL, i, &connection))
            roce_json_listed_connection(printer, report, i, &connection);
    roce_json_end_array(printer);
}
