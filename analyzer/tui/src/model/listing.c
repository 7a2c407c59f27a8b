#include "model/listing.h"

#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/bytes.h"
#include "base/end.h"

/* Groups by their addresses, with open addressing. Under a host, the second address is zero. */
struct group_index {
    struct row **slots;
    size_t mask;
    uint64_t seed;
    size_t count;
};

bool query_is_same(const struct query *a, const struct query *b)
{
    return strcmp(a->filter, b->filter) == 0 && a->grouping == b->grouping && a->sort == b->sort &&
           a->ascending == b->ascending;
}

static void select_rows(struct listing *listing)
{
    const struct sample *sample = listing->sample;
    struct search search;

    search_parse(&search, listing->query.filter, sample->rows, sample->row_count);
    for (const struct row *row = sample->rows; row < ROCE_END(sample->rows, sample->row_count);
         row++)
        if (search_matches(&search, row))
            listing->rows[listing->count++].row = row;
    listing->matches = listing->count;
}

static void join_group(struct listing *listing, struct group_index *index, const struct row *row,
                       const struct roce_address *addresses)
{
    size_t at = XXH3_64bits_withSeed(addresses, sizeof row->addresses, index->seed) & index->mask;

    for (; index->slots[at]; at = (at + 1) & index->mask) {
        if (memcmp(index->slots[at]->addresses, addresses, sizeof row->addresses) == 0) {
            row_merge(index->slots[at], row);
            return;
        }
    }
    struct row *group = index->slots[at] = &listing->groups[index->count++];
    *group = *row;
    group->flow = 0;
    memcpy(group->addresses, addresses, sizeof group->addresses);
}

static void join_groups(struct listing *listing, struct group_index *index, const struct row *row)
{
    int order = memcmp(&row->addresses[0], &row->addresses[1], sizeof *row->addresses);
    struct roce_address lower = row->addresses[order > 0];
    struct roce_address higher = row->addresses[order <= 0];

    if (listing->query.grouping == GROUP_PAIR) {
        join_group(listing, index, row, (struct roce_address[2]){lower, higher});
        return;
    }
    join_group(listing, index, row, (struct roce_address[2]){lower});
    if (order != 0)
        join_group(listing, index, row, (struct roce_address[2]){higher});
}

static bool group_rows(struct listing *listing)
{
    size_t most = 2 * listing->count + 1;
    struct group_index index = {.seed = (uint64_t)roce_steady_time()};

    while (index.mask < 2 * most)
        index.mask = index.mask << 1 | 1;
    index.slots = calloc(index.mask + 1, sizeof(struct row *));
    listing->groups = malloc(most * sizeof *listing->groups); /* little of it is ever touched */

    bool has_memory = index.slots && listing->groups;
    for (size_t i = 0; has_memory && i < listing->count; i++)
        join_groups(listing, &index, listing->rows[i].row);
    listing->count = index.count;
    for (size_t i = 0; i < index.count; i++) {
        listing->rows[i].row = &listing->groups[i];
        if (!listing->sample->has_current_rates)
            row_average(&listing->groups[i]);
    }
    free(index.slots);
    return has_memory;
}

/* Lowest first. What is unknown comes last either way, and among equals the busiest is first. */
static void set_keys(struct listed_row *listed, const struct query *query)
{
    const struct row *row = listed->row;
    uint64_t flip = query->ascending ? 0 : UINT64_MAX;
    int64_t value = row->values[query->sort];

    if (query->sort == COLUMN_END_A || query->sort == COLUMN_END_B) {
        const uint8_t *address = row->addresses[query->sort - COLUMN_END_A].bytes;
        listed->keys[0] = roce_be64(address) ^ flip;
        listed->keys[1] = roce_be64(address + 8) ^ flip;
        listed->keys[2] = (uint64_t)value ^ flip;
    } else {
        listed->keys[0] = value < 0;
        listed->keys[1] = (uint64_t)value ^ flip;
        listed->keys[2] = ~(uint64_t)ROCE_MAX(row->values[COLUMN_RATE], 0);
    }
}

static int by_keys(const void *left, const void *right)
{
    const struct listed_row *a = left;
    const struct listed_row *b = right;

    for (size_t i = 0; i < ROCE_COUNT(a->keys); i++)
        if (a->keys[i] != b->keys[i])
            return a->keys[i] < b->keys[i] ? -1 : 1;
    return (a->row > b->row) - (a->row < b->row);
}

struct listing *listing_build(struct sample *sample, const struct query *query)
{
    struct listing *listing = calloc(1, sizeof *listing);
    if (!listing)
        return NULL;
    listing->sample = sample_retain(sample);
    listing->query = *query;

    /* A connection can bring two hosts. */
    listing->rows = calloc(2 * sample->row_count + 1, sizeof *listing->rows);
    if (listing->rows)
        select_rows(listing);
    if (!listing->rows || (query->grouping != GROUP_NONE && !group_rows(listing))) {
        listing_free(listing);
        return NULL;
    }
    for (size_t i = 0; i < listing->count; i++)
        set_keys(&listing->rows[i], query);
    qsort(listing->rows, listing->count, sizeof *listing->rows, by_keys);
    return listing;
}

void listing_free(struct listing *listing)
{
    if (!listing)
        return;
    sample_release(listing->sample);
    free(listing->groups);
    free(listing->rows);
    free(listing);
}

bool listing_find(const struct listing *listing, const struct row *row, size_t *index)
{
    for (size_t i = 0; i < listing->count; i++) {
        if (row_is_same(listing->rows[i].row, row)) {
            *index = i;
            return true;
        }
    }
    return false;
}
