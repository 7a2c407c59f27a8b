/* A sample's rows, filtered, grouped and sorted. */
#ifndef ROCE_TUI_LISTING_H
#define ROCE_TUI_LISTING_H

#include "model/sample.h"
#include "model/search.h"

struct query {
    char filter[SEARCH_SIZE];
    enum grouping grouping;
    enum column_id sort;
    bool ascending;
};

struct listed_row {
    uint64_t keys[3];
    const struct row *row;
};

struct listing {
    struct sample *sample; /* retained */
    struct query query;
    size_t matches; /* connections */
    size_t count;
    struct listed_row *rows;
    struct row *groups;
};

bool query_is_same(const struct query *a, const struct query *b);

/* NULL if memory is short. */
struct listing *listing_build(struct sample *sample, const struct query *query);
void listing_free(struct listing *listing);

/* Where the same connection or group is. False if it is not listed. */
bool listing_find(const struct listing *listing, const struct row *row, size_t *index);

#endif
