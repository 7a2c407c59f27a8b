/* Who sent how much to whom, over all connections in the scope. */
#include <errno.h>
#include <stdlib.h>

#include "html/html.h"

#define MATRIX_HOSTS 32 /* the rest share one more row and column */

struct host {
    struct roce_address address;
    uint64_t bytes; /* sent and received */
};

#define METRICS (offsetof(struct roce_counters, completed) / sizeof(uint64_t))

struct cell {
    struct roce_counters sum;
    struct roce_rank most[METRICS];
};

struct matrix {
    size_t total;
    size_t count;
    struct host *hosts; /* the busiest `count`, by address */
    struct cell cells[MATRIX_HOSTS + 1][MATRIX_HOSTS + 1];
};

static int by_address(const void *first, const void *second)
{
    return memcmp(first, second, sizeof(struct roce_address));
}

static int busiest_first(const void *first, const void *second)
{
    uint64_t a = ((const struct host *)first)->bytes;
    uint64_t b = ((const struct host *)second)->bytes;
    return a == b ? by_address(first, second) : (a < b) - (a > b);
}

static void merge_hosts(struct matrix *matrix)
{
    size_t distinct = 0;
    qsort(matrix->hosts, matrix->total, sizeof *matrix->hosts, by_address);
    for (size_t i = 0; i < matrix->total; i++) {
        if (distinct > 0 && by_address(&matrix->hosts[distinct - 1], &matrix->hosts[i]) == 0)
            matrix->hosts[distinct - 1].bytes += matrix->hosts[i].bytes;
        else
            matrix->hosts[distinct++] = matrix->hosts[i];
    }
    matrix->total = distinct;
}

static void list_hosts(struct matrix *matrix, const struct roce_connection *connection,
                       size_t index)
{
    (void)index;
    uint64_t bytes = roce_order_score(&roce_order_bytes, connection);
    for (size_t end = 0; end < 2; end++)
        matrix->hosts[matrix->total++] = (struct host){connection->ends[end].address, bytes};
}

static size_t place_of(const struct matrix *matrix, const struct roce_address *address)
{
    const struct host *host =
        bsearch(address, matrix->hosts, matrix->count, sizeof *matrix->hosts, by_address);
    return host ? (size_t)(host - matrix->hosts) : matrix->count;
}

static void add_to_cell(struct cell *cell, const struct roce_counters *counters, size_t index)
{
    roce_counters_add(&cell->sum, counters);
    for (size_t i = 0; i < METRICS; i++) {
        uint64_t value = roce_metric_value(&roce_metrics[i], counters);
        if (value > cell->most[i].score)
            cell->most[i] = (struct roce_rank){value, index};
    }
}

static void add_to_cells(struct matrix *matrix, const struct roce_connection *connection,
                         size_t index)
{
    size_t first = place_of(matrix, &connection->ends[0].address);
    size_t second = place_of(matrix, &connection->ends[1].address);
    add_to_cell(&matrix->cells[first][second], &connection->ends[0].counters, index);
    add_to_cell(&matrix->cells[second][first], &connection->ends[1].counters, index);
}

static void keep_tops(const struct matrix *matrix, struct html_listing *listing)
{
    for (size_t from = 0; from <= MATRIX_HOSTS; from++)
        for (size_t to = 0; to <= MATRIX_HOSTS; to++)
            for (size_t i = 0; i < METRICS; i++)
                if (matrix->cells[from][to].most[i].score)
                    html_keep(listing, matrix->cells[from][to].most[i].index, HTML_ROW);
}

static void visit(struct matrix *matrix, const struct roce_scope *scope,
                  void (*visitor)(struct matrix *, const struct roce_connection *, size_t))
{
    for (size_t i = 0; i < scope->snapshot->connection_count; i++) {
        struct roce_connection connection;
        roce_scope_connection(scope, i, &connection);
        if (roce_selection_matches(scope->selection, &connection))
            visitor(matrix, &connection, i);
    }
}

static void write_matrix(struct roce_printer *printer, const struct matrix *matrix)
{
    size_t size = matrix->count + (matrix->total > matrix->count);

    roce_json_object(printer, "matrix");
    roce_json_uint(printer, "host_total", matrix->total);
    roce_json_array(printer, "hosts");
    for (size_t i = 0; i < size; i++)
        roce_json_address(printer, NULL, i < matrix->count ? &matrix->hosts[i].address : NULL);
    roce_json_end_array(printer);
    roce_json_object(printer, "cells");
    for (const struct roce_metric *it = roce_metrics; it < roce_metrics + roce_metric_count; it++) {
        roce_json_array(printer, it->key);
        for (size_t i = 0; i < size * size; i++)
            roce_json_uint(printer, NULL,
                           roce_metric_value(it, &matrix->cells[i / size][i % size].sum));
        roce_json_end_array(printer);
    }
    roce_json_end_object(printer);
    roce_json_end_object(printer);
}

void roce_html_matrix(struct roce_printer *printer, const struct roce_scope *scope,
                      struct html_listing *listing)
{
    struct matrix *matrix = calloc(1, sizeof *matrix);
    struct host *hosts = calloc(2 * scope->connection_count + 1, sizeof *hosts);

    if (matrix && hosts) {
        matrix->hosts = hosts;
        visit(matrix, scope, list_hosts);
        merge_hosts(matrix);
        qsort(hosts, matrix->total, sizeof *hosts, busiest_first);
        matrix->count = ROCE_MIN(matrix->total, MATRIX_HOSTS);
        qsort(hosts, matrix->count, sizeof *hosts, by_address);
        visit(matrix, scope, add_to_cells);
        keep_tops(matrix, listing);
        write_matrix(printer, matrix);
    } else {
        printer->error = ENOMEM;
    }
    free(hosts);
    free(matrix);
}
